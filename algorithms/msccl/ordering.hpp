#pragma once

#include <string>
#include <vector>

#include "algorithms/msccl/file.hpp"

// Puts each rank's concurrent thread blocks in one order, and follows each chunk through it.
//
// All ranks go in rounds. In a round every thread block goes on until it needs a message, and sends
// never block, as in MSCCL's buffered channels. At the round's end each thread block posts its
// receive if that message has been sent. If a rank waits only for messages of earlier rounds, both
// ends have posted those, so nothing can deadlock even where sends are not buffered.
namespace collinfo::inline algorithms::msccl {

struct Message {
  Rank from;
  Rank to;
  int round = -1;    // in which its receive is posted
  int sequence = 0;  // among the messages from `from` to `to` on all channels, as they are received
  int first_value = 0;  // in Ordering::payloads
};

// A step's turn. One that receives has two: it posts its receive, and is performed a round later.
struct Turn {
  const Step* step;
  int round;
  bool only_posts = false;
  int incoming = -1;  // messages
  int outgoing = -1;
  int sent_before = -1;   // by its thread block: a message that should end before a reduction
  int first_result = -1;  // of a reduction, in Ordering::values
};

// What a chunk holds: the input chunk `origin` of one rank, or of several reduced.
struct Value {
  int origin;
  Rank lowest;  // of those ranks
  // The step that put it here, and on which rank; null for an input.
  const Step* step = nullptr;
  Rank rank = no_rank;
  // What it came from; `source` is only in a reduction.
  int other = -1;
  int source = -1;
};

// Refers to its File.
struct Ordering {
  std::vector<std::vector<Turn>> turns;  // by rank
  std::vector<Message> messages;
  std::vector<Value> values;
  std::vector<int> payloads;               // the values of the messages' chunks
  std::vector<std::vector<int>> contents;  // the final values, by rank and File::index; or -1

  // MSCCL's operations commute, and the order of their operands differs by protocol. With the
  // lower ranks on the left, operands stay in rank order wherever the file's tree allows it.
  bool has_source_on_left(const Value& result) const {
    return values[result.source].lowest < values[result.other].lowest;
  }
};

// Throws WrongSchedule if the steps cannot all be performed.
Ordering order_steps(const File& file);

// "line 12 (rank 1, thread block 0, step 3)".
std::string describe_step(const File& file, Rank rank, const Step& step);

}  // namespace collinfo::inline algorithms::msccl
