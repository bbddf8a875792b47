#include "algorithms/msccl/compile.hpp"

#include <algorithm>
#include <set>

#include "algorithms/msccl/lowering.hpp"
#include "schedule/checker/checker.hpp"
#include "schedule/checker/specification.hpp"
#include "schedule/critical_path.hpp"
#include "util/hash.hpp"

namespace collinfo::inline algorithms::msccl {
namespace {

// Says which steps gave a chunk of the output a value that the checker has refused.
class Blame {
 public:
  Blame(const File& file, const Ordering& ordering) : file_(file), ordering_(ordering) {}

  std::string explain(const Problem& problem, Rank rank, int chunk) {
    const int number = ordering_.contents[rank][file_.index(rank, {'o', chunk})];
    const Operands operands = operands_of(number);
    if (repeating_) {
      return fmt::format("{}: reduces chunk {} of rank {}'s input a second time",
                         step_of(*repeating_), repeating_->origin, repeated_);
    }
    std::string wanted;
    for (const ExpectedResult& part : Specification(problem).expected_results(rank)) {
      if (!part.where.overlaps({part.where.buffer, chunk, 1})) continue;
      Operands ranks;
      for (Rank one = part.first; one < part.end; ++one) ranks.insert(one);
      wanted = describe(part.origin + chunk - part.where.offset, ranks);
    }
    const Value& value = ordering_.values[number];
    return fmt::format("rank {}: chunk {} of the output should hold {}, but holds {}; {}", rank,
                       chunk, wanted, describe(value.origin, operands), history(value));
  }

 private:
  using Operands = std::set<Rank>;

  std::string step_of(const Value& value) const {
    return describe_step(file_, value.rank, *value.step);
  }

  // Stops at the first reduction whose operands share a rank. Until then they form a tree, so this
  // takes as long as they are many.
  Operands operands_of(int number) {
    std::vector<std::pair<int, bool>> work = {{number, false}};
    std::vector<Operands> done;
    while (!work.empty() && !repeating_) {
      const auto [next, has_operands] = work.back();
      work.pop_back();
      const Value& value = ordering_.values[next];
      if (!value.step) {
        done.push_back({value.lowest});
      } else if (value.source < 0) {
        work.emplace_back(value.other, false);
      } else if (!has_operands) {
        work.insert(work.end(), {{next, true}, {value.other, false}, {value.source, false}});
      } else {
        Operands last = std::move(done.back());
        done.pop_back();
        done.back().merge(last);
        if (last.empty()) continue;
        repeating_ = &value;
        repeated_ = *last.begin();
      }
    }
    return done.back();
  }

  // "chunk 2 of ranks 0-2,5".
  static std::string describe(Count chunk, const Operands& ranks) {
    std::vector<std::string> ranges;
    for (const Rank first : ranks) {
      if (ranks.contains(first - 1)) continue;
      Rank last = first;
      while (ranks.contains(last + 1)) ++last;
      ranges.push_back(first == last ? std::to_string(first) : fmt::format("{}-{}", first, last));
    }
    return fmt::format("chunk {} of rank{} {}", chunk, ranks.size() == 1 ? "" : "s",
                       join(ranges, ","));
  }

  std::string history(const Value& last) const {
    constexpr std::size_t most = 8;
    if (!last.step) return "no step writes it";
    std::vector<std::string> lines;
    for (const Value* value = &ordering_.values[last.other]; value->step && lines.size() <= most;
         value = &ordering_.values[value->other]) {
      const std::string line = lines.size() == most ? "..." : std::to_string(value->step->line);
      if (lines.empty() || lines.back() != line) lines.push_back(line);
    }
    std::string text = step_of(last) + " writes it";
    if (lines.empty()) return text;
    return fmt::format("{}, with data from line{} {}", text, lines.size() == 1 ? "" : "s",
                       join(lines, ", "));
  }

  const File& file_;
  const Ordering& ordering_;
  const Value* repeating_ = nullptr;
  Rank repeated_ = no_rank;
};

void require_results(const File& file, const Ordering& ordering, Rank rank) {
  for (int chunk = 0; file.needs_result(rank) && chunk < file.output_chunks(); ++chunk) {
    if (ordering.contents[rank][file.index(rank, {'o', chunk})] >= 0) continue;
    throw WrongSchedule(file.collective,
                        fmt::format("rank {}: no step writes chunk {} of the output", rank, chunk));
  }
}

}  // namespace

ChunkSchedule compile(std::string_view xml) {
  const File file = parse_file(xml);
  const Ordering ordering = order_steps(file);
  ChunkSchedule schedule;
  ChunkSchedule::Facts& facts = schedule.facts;
  facts = {file.collective, file.root, file.chunks, hash_text(xml), {.ranks = file.ranks()}};
  for (Rank rank = 0; rank < file.ranks(); ++rank) {
    require_results(file, ordering, rank);
    schedule.programs.push_back(
        {lower(file, ordering, rank, false), lower(file, ordering, rank, true)});
  }

  const CollectiveTraits& kind = traits(file.collective);
  // Another root rotates the operands.
  const bool rotates = kind.reduces() && kind.rooted();
  facts.requirements.commutative = rotates;
  // The checker does not compare a scan's trees with those of reproducible mode.
  facts.reproducible = kind.reduces() && !rotates && !kind.scans();
  for (const bool in_place : {false, true}) {
    if (in_place && !kind.allows_in_place()) break;
    const Problem problem{.collective = file.collective,
                          .ranks = file.ranks(),
                          .root = file.root,
                          .units = file.chunks,
                          .in_place = in_place};
    const std::optional<Program> program = record(Schedule(schedule), problem);
    if (!program) throw InputError("it has too many operations to check");
    const CheckResult result = check(*program);
    if (const std::optional<Fault>& fault = result.fault) {
      if (in_place || fault->rank == no_rank) throw WrongSchedule(file.collective, fault->message);
      throw WrongSchedule(
          file.collective,
          Blame(file, ordering).explain(problem, fault->rank, static_cast<int>(fault->unit)));
    }
    facts.requirements.commutative |= !result.keeps_operand_order;
    facts.requirements.integers |= !result.same_bits_everywhere;
    facts.reproducible &= result.reproducible;
    if (!in_place) facts.cost = count_critical_path(*program);
  }
  return schedule;
}

}  // namespace collinfo::inline algorithms::msccl
