#include "algorithms/msccl/lowering.hpp"

#include <algorithm>
#include <climits>
#include <deque>
#include <map>
#include <numeric>
#include <utility>

namespace collinfo::inline algorithms::msccl {
namespace {

using Kind = ChunkSchedule::Instruction::Kind;
using Cells = std::vector<int>;
using Columns = std::vector<int>;

struct CellState {
  int holders = 0;      // the file's chunks that lie here, and operands of the present step
  int busy_until = -1;  // the last round of its transfers
  int receive = -1;     // a message
  int last_link = -1;   // of its transfers that may be pending
  int temporary = -1;
};

struct TransferLink {
  int message;
  int previous;
};

// It is reused only as a whole, with new cells, since their columns may differ.
struct Temporary {
  int position;
  int length;
  int first_cell = 0;
  int holders = 0;
};

Cells cells_from(int first, std::size_t count) {
  Cells cells(count);
  std::iota(cells.begin(), cells.end(), first);
  return cells;
}

class Lowerer {
 public:
  Lowerer(const File& file, const Ordering& ordering, Rank rank)
      : file_(file),
        ordering_(ordering),
        turns_(ordering.turns[rank]),
        rank_(rank),
        homes_(file.indices(rank), -1),
        places_(homes_),
        last_reads_(homes_) {}

  ChunkSchedule::RankProgram run(bool in_place) {
    find_last_reads();
    lay_out(in_place);
    for (turn_ = 0; turn_ < std::ssize(turns_); ++turn_) {
      const Turn& turn = turns_[turn_];
      round_ = turn.round;
      turn.only_posts ? post_receive(turn) : perform(turn);
    }
    round_ = INT_MAX;
    deliver();
    program_.cells[first_scratch_].position = temporary_chunks_;
    return std::move(program_);
  }

 private:
  int index(Place place) const { return file_.index(rank_, place); }

  void find_last_reads() {
    const auto mark = [this](Place place, int chunks, int turn) {
      std::fill_n(last_reads_.begin() + index(place), chunks, turn);
    };
    for (int turn = 0; turn < std::ssize(turns_); ++turn) {
      const Step& step = *turns_[turn].step;
      if (step.type->reads_source) mark(step.source, step.chunks, turn);
      if (step.type->reduces && !step.type->receives) mark(step.target, step.chunks, turn);
    }
    if (file_.needs_result(rank_)) mark({'o', 0}, file_.output_chunks(), INT_MAX);
  }

  int add_area(ChunkSchedule::Area area, int length, int position) {
    const int first = static_cast<int>(states_.size());
    const bool has_columns = area != ChunkSchedule::Area::scratch;
    for (int cell = 0; cell < length; ++cell) {
      program_.cells.push_back(
          {area, has_columns ? cell % file_.chunks : -1, cell == 0 ? position : -1});
    }
    states_.resize(first + length);
    return first;
  }

  // The caller's buffers, of which the longer comes first, and then scratch for the file's others.
  void lay_out(bool in_place) {
    using enum ChunkSchedule::Area;
    const int inputs = file_.has_input(rank_) ? file_.input_chunks() : 0;
    const int outputs = file_.needs_result(rank_) ? file_.output_chunks() : 0;
    in_place &= inputs > 0 && outputs > 0;
    const int own_block = rank_ * file_.chunks;
    int first_input = 0;
    int first_output = 0;
    if (inputs > outputs) {
      add_area(input, inputs, 0);
      if (!in_place) first_output = add_area(output, outputs, 0);
    } else {
      add_area(output, outputs, 0);
      if (!in_place) first_input = add_area(input, inputs, 0);
      if (in_place && inputs < outputs) first_input = own_block;
    }
    // In place, a scatter's root only reads.
    const bool is_read_only = in_place && file_.collective == Collective::scatter;
    if (!is_read_only) results_ = cells_from(first_output, outputs);
    std::ranges::copy(results_, homes_.begin() + index({'o', 0}));
    for (int chunk = 0; chunk < inputs; ++chunk) {
      const int at = index({'i', chunk});
      if (in_place && !is_read_only) homes_[at] = first_input + chunk;
      if (last_reads_[at] >= 0) assign(at, first_input + chunk);
    }
    first_scratch_ = add_area(scratch, static_cast<int>(std::ranges::count(homes_, -1)) + 1, 0);
    for (int next = first_scratch_; int& home : homes_) {
      if (home < 0) home = next++;
    }
  }

  void hold(int cell, int holders) {
    states_[cell].holders += holders;
    const int number = states_[cell].temporary;
    if (number < 0) return;
    Temporary& temporary = temporaries_[number];
    if ((temporary.holders += holders) == 0) unused_[temporary.length].push_back(number);
  }

  void hold(const Cells& cells, int holders) {
    for (const int cell : cells) hold(cell, holders);
  }

  void assign(int at, int cell) {
    if (cell >= 0) hold(cell, 1);
    if (places_[at] >= 0) hold(places_[at], -1);
    places_[at] = cell;
  }

  void store(Place place, const Cells& cells) {
    for (int at = index(place); const int cell : cells) {
      assign(at, last_reads_[at] > turn_ ? cell : -1);
      ++at;
    }
  }

  void forget(Place place, int chunks, bool only_dead) {
    for (int at = index(place); at < index(place) + chunks; ++at) {
      if (!only_dead || last_reads_[at] <= turn_) assign(at, -1);
    }
  }

  // The caller holds the cells, whose data has arrived.
  Cells load(int first_index, int chunks) {
    Cells cells(places_.begin() + first_index, places_.begin() + first_index + chunks);
    hold(cells, 1);
    for (const int cell : cells) wait(states_[cell].receive);
    return cells;
  }

  Columns columns_of(const Cells& cells) const {
    Columns columns;
    for (const int cell : cells) columns.push_back(program_.cells[cell].column);
    return columns;
  }

  bool follows(int cell, int before) const {
    return cell == before + 1 && program_.cells[cell].position < 0;
  }

  bool is_contiguous(const Cells& cells) const {
    return std::adjacent_find(cells.begin(), cells.end(), [this](int before, int cell) {
             return !follows(cell, before);
           }) == cells.end();
  }

  Cells homes_of(Place place, int chunks) const {
    return {homes_.begin() + index(place), homes_.begin() + index(place) + chunks};
  }

  bool may_write(int cell, int column, int own_holders) const {
    const int fixed = program_.cells[cell].column;
    return (fixed < 0 || fixed == column) && states_[cell].holders == own_holders &&
           states_[cell].busy_until < round_;
  }

  void prepare_write(int cell, int column) {
    program_.cells[cell].column = column;
    for (int& link = states_[cell].last_link; link >= 0; link = links_[link].previous) {
      wait(links_[link].message);
    }
  }

  // Makes the cells ready to be written, if all can be. Each may be its own operand.
  bool claim(const Cells& cells, const Columns& columns, const Cells& left = {},
             const Cells& right = {}) {
    if (!is_contiguous(cells)) return false;
    for (std::size_t at = 0; at < cells.size(); ++at) {
      const auto uses = [&](const Cells& operand) {
        return !operand.empty() && operand[at] == cells[at] ? 1 : 0;
      };
      if (!may_write(cells[at], columns[at], uses(left) + uses(right))) return false;
    }
    for (std::size_t at = 0; at < cells.size(); ++at) prepare_write(cells[at], columns[at]);
    hold(cells, 1);
    return true;
  }

  // The caller holds the cells.
  Cells claim_temporary(const Columns& columns) {
    const int length = static_cast<int>(columns.size());
    std::deque<int>& unused = unused_[length];
    const Cells former =
        unused.empty() ? Cells() : cells_from(temporaries_[unused.front()].first_cell, length);
    const auto is_idle = [this](int cell) { return states_[cell].busy_until < round_; };
    int number = static_cast<int>(temporaries_.size());
    if (!former.empty() && std::ranges::all_of(former, is_idle)) {
      number = unused.front();
      unused.pop_front();
      for (const int cell : former) prepare_write(cell, program_.cells[cell].column);
    } else {
      temporaries_.push_back({temporary_chunks_, length});
      temporary_chunks_ += length;
    }
    const int first = add_area(ChunkSchedule::Area::scratch, length, temporaries_[number].position);
    temporaries_[number].first_cell = first;
    for (int at = 0; at < length; ++at) {
      program_.cells[first + at].column = columns[at];
      states_[first + at].temporary = number;
    }
    Cells cells = cells_from(first, length);
    hold(cells, 1);
    return cells;
  }

  void wait(int message) {
    const auto pending = pending_.find(message);
    if (pending == pending_.end()) return;
    program_.instructions.push_back({.kind = Kind::wait, .transfer = pending->second});
    pending_.erase(pending);
  }

  void occupy(const Cells& cells, int message) {
    for (const int cell : cells) {
      CellState& state = states_[cell];
      links_.push_back({message, state.last_link});
      state.last_link = static_cast<int>(links_.size()) - 1;
      state.busy_until = std::max(state.busy_until, ordering_.messages[message].round);
    }
  }

  void post(Kind kind, int message, Rank peer, const Cells& cells) {
    program_.instructions.push_back({.kind = kind,
                                     .cells = static_cast<int>(cells.size()),
                                     .target = cells.front(),
                                     .peer = peer});
    pending_[message] = transfers_++;
  }

  // As few instructions as the cells' order allows. A copy has no `right`.
  void compute(Kind kind, const Cells& target, const Cells& left, const Cells& right = {}) {
    for (std::size_t at = 0; at < target.size(); ++at) {
      const auto goes_on = [&](const Cells& cells) {
        return cells.empty() || follows(cells[at], cells[at - 1]);
      };
      if (at > 0 && goes_on(target) && goes_on(left) && goes_on(right)) {
        ++program_.instructions.back().cells;
      } else {
        program_.instructions.push_back(
            {kind, 1, target[at], left[at], right.empty() ? -1 : right[at]});
      }
    }
  }

  // Copies those that are not there yet.
  void move(const Cells& targets, const Cells& sources) {
    Cells to;
    Cells from;
    for (std::size_t at = 0; at < targets.size(); ++at) {
      if (targets[at] == sources[at]) continue;
      prepare_write(targets[at], program_.cells[sources[at]].column);
      to.push_back(targets[at]);
      from.push_back(sources[at]);
    }
    compute(Kind::copy, to, from);
  }

  void post_receive(const Turn& turn) {
    const Step& step = *turn.step;
    const Message& message = ordering_.messages[turn.incoming];
    Columns columns;
    for (int chunk = 0; chunk < step.chunks; ++chunk) {
      const Value& value = ordering_.values[ordering_.payloads[message.first_value + chunk]];
      columns.push_back(value.origin % file_.chunks);
    }
    Cells cells;
    if (!step.type->reduces) {
      forget(step.target, step.chunks, false);
      cells = homes_of(step.target, step.chunks);
    }
    if (cells.empty() || !claim(cells, columns)) cells = claim_temporary(columns);
    post(Kind::recv, turn.incoming, message.from, cells);
    occupy(cells, turn.incoming);
    for (const int cell : cells) states_[cell].receive = turn.incoming;
    if (!step.type->reduces) store(step.target, cells);
    arrivals_[turn.incoming] = std::move(cells);
  }

  void perform(const Turn& turn) {
    const Step& step = *turn.step;
    const StepType& type = *step.type;
    Cells data;
    if (type.receives) {
      wait(turn.incoming);
      data = std::move(arrivals_.extract(turn.incoming).mapped());
    } else {
      data = load(index(type.reduces ? step.target : step.source), step.chunks);
    }
    if (type.reduces) data = reduce(turn, data);
    if (type.sends && !is_contiguous(data)) data = gather(step.source, data);
    if (type.reads_source) forget(step.source, step.chunks, true);
    if (type.reads_source && type.writes_target) store(step.target, data);
    if (type.sends) send(turn.outgoing, data);
    hold(data, -1);
  }

  // Both take the operand's cells from the caller, who then holds the result's.
  Cells reduce(const Turn& turn, const Cells& other) {
    const Step& step = *turn.step;
    // Without single copy or RDMA, a long message moves only inside its sender's MPI calls.
    if (turn.sent_before >= 0 && ordering_.messages[turn.sent_before].round < round_) {
      wait(turn.sent_before);
    }
    const Cells source = load(index(step.source), step.chunks);
    const Columns columns = columns_of(source);
    forget(step.source, step.chunks, true);
    Cells target;
    if (step.type->writes_target) {
      forget(step.target, step.chunks, false);
      // A result that is only sent on needs no lasting place.
      const auto reads = last_reads_.begin() + index(step.target);
      if (*std::max_element(reads, reads + step.chunks) > turn_) {
        target = homes_of(step.target, step.chunks);
      }
    }
    if (target.empty() || !claim(target, columns, source, other)) {
      const bool reuses = step.type->receives && claim(other, columns, source, other);
      target = reuses ? other : claim_temporary(columns);
    }
    Cells left = other;
    Cells right = source;
    for (int chunk = 0; chunk < step.chunks; ++chunk) {
      if (ordering_.has_source_on_left(ordering_.values[turn.first_result + chunk])) {
        std::swap(left[chunk], right[chunk]);
      }
    }
    compute(Kind::reduce, target, left, right);
    hold(source, -1);
    hold(other, -1);
    return target;
  }

  Cells gather(Place place, const Cells& pieces) {
    const Columns columns = columns_of(pieces);
    Cells whole = homes_of(place, static_cast<int>(pieces.size()));
    bool fits = is_contiguous(whole);
    for (std::size_t at = 0; at < whole.size(); ++at) {
      fits &= whole[at] == pieces[at] || may_write(whole[at], columns[at], 0);
    }
    if (fits) {
      hold(whole, 1);
    } else {
      whole = claim_temporary(columns);
    }
    move(whole, pieces);
    store(place, whole);
    hold(pieces, -1);
    return whole;
  }

  // Messages between two ranks have no channels here, so a send waits for those received before it.
  void send(int number, const Cells& cells) {
    const Message& message = ordering_.messages[number];
    occupy(cells, number);
    unsent_[{message.to, message.sequence}] = {number, cells};
    for (int& next = sent_[message.to]; auto ready = unsent_.extract({message.to, next}); ++next) {
      post(Kind::send, ready.mapped().first, message.to, ready.mapped().second);
    }
  }

  // A chunk that lies in another's place of the output first moves out of the way.
  void deliver() {
    if (results_.empty()) return;
    Cells sources = load(index({'o', 0}), file_.output_chunks());
    std::vector<std::size_t> blocking;
    Cells in_the_way;
    for (std::size_t at = 0; at < sources.size(); ++at) {
      const int cell = sources[at];
      if (cell == results_[at] || cell < results_.front() || cell > results_.back()) continue;
      blocking.push_back(at);
      in_the_way.push_back(cell);
    }
    if (!blocking.empty()) {
      const Cells aside = claim_temporary(columns_of(in_the_way));
      move(aside, in_the_way);
      for (std::size_t at = 0; at < blocking.size(); ++at) sources[blocking[at]] = aside[at];
    }
    move(results_, sources);
  }

  const File& file_;
  const Ordering& ordering_;
  const std::vector<Turn>& turns_;
  Rank rank_;
  int turn_ = 0;
  int round_ = 0;
  ChunkSchedule::RankProgram program_;

  // By File::index: where the file puts a chunk, where it lies, and the last turn that reads it.
  Cells homes_;
  Cells places_;
  std::vector<int> last_reads_;

  std::vector<CellState> states_;
  Cells results_;
  int first_scratch_ = 0;
  std::vector<Temporary> temporaries_;
  std::map<int, std::deque<int>> unused_;  // temporaries, by length
  int temporary_chunks_ = 0;

  int transfers_ = 0;
  std::vector<TransferLink> links_;
  std::map<int, int> pending_;                                    // transfers, by message
  std::map<int, Cells> arrivals_;                                 // the same
  std::map<std::pair<Rank, int>, std::pair<int, Cells>> unsent_;  // by peer and sequence
  std::map<Rank, int> sent_;
};

}  // namespace

ChunkSchedule::RankProgram lower(const File& file, const Ordering& ordering, Rank rank,
                                 bool in_place) {
  return Lowerer(file, ordering, rank).run(in_place);
}

}  // namespace collinfo::inline algorithms::msccl
