#include "algorithms/msccl/ordering.hpp"

#include <algorithm>
#include <map>
#include <numeric>
#include <queue>
#include <tuple>
#include <utility>

namespace collinfo::inline algorithms::msccl {
namespace {

struct BlockState {
  Rank rank;
  const ThreadBlock* block;
  int priority;
  int outgoing = -1;  // connections
  int incoming = -1;
  int next = 0;
  int sent_before = -1;             // see Turn
  bool is_listening = false;        // its next step lacks only its message
  std::multimap<int, int> waiters;  // thread blocks, by the step of this one that they wait for

  const Step& step() const { return block->steps[next]; }
  bool is_done() const { return next == std::ssize(block->steps); }
};

// One direction of a channel between two ranks.
struct Connection {
  int receiver = -1;
  std::vector<int> messages;
  std::size_t received = 0;
};

struct Sent {
  const Step* step;
  int round;
  int position;  // among its rank's sends of that round
};

class Orderer {
 public:
  explicit Orderer(const File& file) : file_(file), last_send_(file.ranks(), {nullptr, -1, 0}) {
    result_.turns.resize(file.ranks());
    for (Rank rank = 0; rank < file.ranks(); ++rank) {
      std::vector<int>& contents = result_.contents.emplace_back(file.indices(rank), -1);
      for (int chunk = 0; file.has_input(rank) && chunk < file.input_chunks(); ++chunk) {
        contents[file.index(rank, {'i', chunk})] = add_value({chunk, rank});
      }
      add_blocks(rank);
    }
  }

  Ordering run() {
    for (int block = 0; block < std::ssize(blocks_); ++block) wake(block);
    advance_all();
    while (!touched_.empty()) {
      const std::vector<std::pair<int, int>> posted = post_receives();
      ++round_;
      for (const auto& [block, message] : posted) {
        perform(block, message);
        wake(block);
        advance_all();
      }
    }
    require_finished();
    return std::move(result_);
  }

 private:
  // Of thread blocks that could go at once, the one that sends to the next rank up goes first, so
  // that not all ranks start with the same receiver.
  void add_blocks(Rank rank) {
    first_block_.push_back(static_cast<int>(blocks_.size()));
    for (const ThreadBlock& block : file_.gpus[rank].blocks) {
      BlockState state{rank, &block, block.send == no_rank ? 0 : distance(rank, block.send)};
      if (block.send != no_rank) state.outgoing = connection(rank, block.send, block.channel);
      if (block.recv != no_rank) {
        state.incoming = connection(block.recv, rank, block.channel);
        connections_[state.incoming].receiver = static_cast<int>(blocks_.size());
      }
      blocks_.push_back(std::move(state));
    }
  }

  int distance(Rank from, Rank to) const { return (to - from + file_.ranks()) % file_.ranks(); }

  int connection(Rank from, Rank to, int channel) {
    const auto [entry, added] =
        connection_numbers_.try_emplace({from, to, channel}, static_cast<int>(connections_.size()));
    if (added) connections_.emplace_back();
    return entry->second;
  }

  int add_value(const Value& value) {
    result_.values.push_back(value);
    return static_cast<int>(result_.values.size()) - 1;
  }

  void wake(int block, int sends = 0) { ready_.emplace(sends, blocks_[block].priority, block); }

  void advance_all() {
    while (!ready_.empty()) {
      const auto [sends, priority, block] = ready_.top();
      ready_.pop();
      advance(block, sends);
    }
  }

  // Thread blocks take turns to send, as they do to receive.
  void advance(int block, int sends) {
    BlockState& state = blocks_[block];
    while (!state.is_done()) {
      const Step& step = state.step();
      if (BlockState* awaited = awaited_block(state)) {
        awaited->waiters.emplace(step.after_step, block);
        return;
      }
      if (step.type->receives) {
        state.is_listening = true;
        return touched_.push_back(state.incoming);
      }
      perform(block, -1);
      if (step.type->sends) return wake(block, sends + 1);
    }
  }

  BlockState* awaited_block(const BlockState& state) {
    const Step& step = state.step();
    if (step.after_block < 0) return nullptr;
    BlockState& other = blocks_[first_block_[state.rank] + step.after_block];
    return other.next > step.after_step ? nullptr : &other;
  }

  // Returns the thread blocks with their messages, in the order in which those should arrive.
  std::vector<std::pair<int, int>> post_receives() {
    std::vector<std::pair<int, int>> posted;
    for (const int number : std::exchange(touched_, {})) {
      Connection& link = connections_[number];
      if (link.receiver < 0 || link.received == link.messages.size()) continue;
      if (!std::exchange(blocks_[link.receiver].is_listening, false)) continue;
      posted.emplace_back(link.receiver, link.messages[link.received++]);
    }
    const auto arrival = [this](const std::pair<int, int>& receive) {
      const Message& message = result_.messages[receive.second];
      const Sent& sent = sent_[receive.second];
      return std::tuple(message.to, sent.round, sent.position, distance(message.from, message.to));
    };
    std::ranges::sort(posted, {}, arrival);
    for (const auto& [block, message] : posted) post_receive(blocks_[block], message);
    return posted;
  }

  void post_receive(const BlockState& state, int number) {
    const Step& step = state.step();
    Message& message = result_.messages[number];
    const Step& send = *sent_[number].step;
    if (send.chunks != step.chunks) {
      throw wrong(state,
                  fmt::format("has cnt=\"{}\", but its message from {} has cnt=\"{}\"", step.chunks,
                              describe_step(file_, message.from, send), send.chunks));
    }
    message.round = round_;
    message.sequence = sequences_[{message.from, message.to}]++;
    result_.turns[state.rank].push_back({&step, round_, true, number});
    if (!step.type->reduces) store(state, payload_of(number, step.chunks));
  }

  std::vector<int> payload_of(int message, int chunks) const {
    const auto first = result_.payloads.begin() + result_.messages[message].first_value;
    return {first, first + chunks};
  }

  void perform(int block, int incoming) {
    BlockState& state = blocks_[block];
    const Step& step = state.step();
    const StepType& type = *step.type;
    Turn turn{&step, round_, false, incoming, -1, state.sent_before};
    std::vector<int> data;
    if (type.receives) data = payload_of(incoming, step.chunks);
    if (type.reduces) {
      if (!type.receives) data = load(state, step.target);
      turn.first_result = static_cast<int>(result_.values.size());
      reduce(state, data);
    } else if (type.reads_source) {
      data = load(state, step.source);
    }
    if (type.writes_target && type.reads_source) store(state, data);
    if (type.sends) {
      turn.outgoing = send(state, data);
      // A later send that needs no reduction may be posted early, to overlap one.
      const bool is_reduced = result_.values[data.front()].source >= 0;
      state.sent_before = round_ == 0 || is_reduced ? turn.outgoing : -1;
    }
    if (step.chunks > 0) result_.turns[state.rank].push_back(turn);

    const auto [first, last] = state.waiters.equal_range(state.next++);
    for (auto waiter = first; waiter != last; ++waiter) wake(waiter->second);
    state.waiters.erase(first, last);
  }

  std::vector<int> load(const BlockState& state, Place place) const {
    const auto first = result_.contents[state.rank].begin() + file_.index(state.rank, place);
    const auto last = first + state.step().chunks;
    const auto unset = std::find(first, last, -1);
    if (unset == last) return {first, last};
    throw wrong(state, fmt::format("reads chunk {} of buffer {} before it is set",
                                   place.chunk + (unset - first), place.buffer));
  }

  // The value with this step in its history.
  int passed_on(const BlockState& state, int value) {
    const Value before = result_.values[value];
    if (before.step == &state.step()) return value;
    return add_value({before.origin, before.lowest, &state.step(), state.rank, value});
  }

  void store(const BlockState& state, const std::vector<int>& data) {
    int index = file_.index(state.rank, state.step().target);
    for (const int value : data) result_.contents[state.rank][index++] = passed_on(state, value);
  }

  void reduce(const BlockState& state, std::vector<int>& data) {
    const Step& step = state.step();
    const std::vector<int> sources = load(state, step.source);
    for (int chunk = 0; chunk < step.chunks; ++chunk) {
      const Value source = result_.values[sources[chunk]];
      const Value other = result_.values[data[chunk]];
      if (source.origin != other.origin) {
        std::string from;
        if (other.step) from = " from " + describe_step(file_, other.rank, *other.step);
        throw wrong(state, fmt::format("reduces chunk {} of the input with chunk {}{}",
                                       source.origin, other.origin, from));
      }
      data[chunk] = add_value({source.origin, std::min(source.lowest, other.lowest), &step,
                               state.rank, data[chunk], sources[chunk]});
    }
  }

  int send(const BlockState& state, const std::vector<int>& data) {
    const int number = static_cast<int>(result_.messages.size());
    result_.messages.push_back({.from = state.rank,
                                .to = state.block->send,
                                .first_value = static_cast<int>(result_.payloads.size())});
    for (const int value : data) result_.payloads.push_back(passed_on(state, value));
    Sent& last = last_send_[state.rank];
    last = {&state.step(), round_, last.round == round_ ? last.position + 1 : 0};
    sent_.push_back(last);
    connections_[state.outgoing].messages.push_back(number);
    touched_.push_back(state.outgoing);
    return number;
  }

  WrongSchedule wrong(const BlockState& state, std::string_view what) const {
    return WrongSchedule(
        file_.collective,
        fmt::format("{}: {}", describe_step(file_, state.rank, state.step()), what));
  }

  // A receive that has no send is the cause, and the others only wait for it.
  void require_finished() {
    std::vector<bool> has_more(connections_.size());
    for (const BlockState& state : blocks_) {
      const std::vector<Step>& steps = state.block->steps;
      if (std::any_of(steps.begin() + state.next, steps.end(),
                      [](const Step& step) { return step.type->sends; })) {
        has_more[state.outgoing] = true;
      }
    }
    for (const BlockState& state : blocks_) {
      if (!state.is_listening || has_more[state.incoming]) continue;
      throw wrong(state, fmt::format("rank {} sends no message for it on channel {}",
                                     state.block->recv, state.block->channel));
    }
    for (const BlockState& state : blocks_) {
      if (state.is_done()) continue;
      const Step& step = state.step();
      throw wrong(state, state.is_listening
                             ? fmt::format("deadlock: it waits for rank {}, which waits too",
                                           state.block->recv)
                             : fmt::format("deadlock: it waits for step {} of thread block {}",
                                           step.after_step, step.after_block));
    }
    for (std::size_t number = 0; number < sent_.size(); ++number) {
      const Message& message = result_.messages[number];
      if (message.round >= 0) continue;
      throw WrongSchedule(
          file_.collective,
          fmt::format("{}: rank {} never receives its message",
                      describe_step(file_, message.from, *sent_[number].step), message.to));
    }
  }

  const File& file_;
  Ordering result_;
  int round_ = 0;
  std::vector<BlockState> blocks_;
  std::vector<int> first_block_;  // by rank
  using Ready =
      std::tuple<int, int, int>;  // its sends in a row, its priority, and the thread block
  std::priority_queue<Ready, std::vector<Ready>, std::greater<>> ready_;
  std::map<std::tuple<Rank, Rank, int>, int> connection_numbers_;
  std::vector<Connection> connections_;
  std::vector<int> touched_;  // connections that got a message or a listener in this round
  std::map<std::pair<Rank, Rank>, int> sequences_;
  std::vector<Sent> sent_;  // by message
  std::vector<Sent> last_send_;
};

}  // namespace

Ordering order_steps(const File& file) { return Orderer(file).run(); }

std::string describe_step(const File& file, Rank rank, const Step& step) {
  const std::vector<ThreadBlock>& blocks = file.gpus[rank].blocks;
  for (std::size_t id = 0; id < blocks.size(); ++id) {
    for (std::size_t number = 0; number < blocks[id].steps.size(); ++number) {
      if (&blocks[id].steps[number] != &step) continue;
      return fmt::format("line {} (rank {}, thread block {}, step {})", step.line, rank, id,
                         number);
    }
  }
  return {};
}

}  // namespace collinfo::inline algorithms::msccl
