// A repeated call is recognised by its counts and displacements. Here they change a little at a
// time, so that some ranks see a repeat and others do not.
#include <algorithm>

#include "algorithms/catalog.hpp"
#include "scenarios.hpp"

namespace collinfo::test {
namespace {

struct Variant {
  Count last_length;  // of the blocks that belong to the last rank; the others have 3 ints
  Count offset = 0;   // before the first block
  Count gap = 0;
  bool reversed = false;
};

constexpr int untouched = -1;

BufferArguments lay_out(const std::vector<Count>& lengths, const Variant& variant,
                        std::vector<int>& values) {
  BufferArguments side{nullptr, lengths.front(), MPI_INT, lengths, lengths};
  Count end = variant.offset;
  for (std::size_t index = 0; index < lengths.size(); ++index) {
    const std::size_t block = variant.reversed ? lengths.size() - 1 - index : index;
    side.displacements[block] = end;
    end += lengths[block] + variant.gap;
  }
  values.assign(end + 1, untouched);
  side.buffer = values.data();
  return side;
}

void check_call(Collective collective, MPI_Comm comm, const Variant& variant, int round) {
  const Flow flow = traits(collective).flow;
  const int rank = rank_in(comm);
  const int ranks = size_of(comm);
  const bool block_per_peer = flow == Flow::scatter || flow == Flow::alltoall;
  const auto length = [&](int from, int to) {
    return (flow == Flow::scatter ? to : from) == ranks - 1 ? variant.last_length : 3;
  };
  const auto fill = [&](std::vector<int>& values, Count at, int from, int to) {
    for (Count i = 0; i < length(from, to); ++i) {
      values[at + i] =
          static_cast<int>(i * 1000) + round * 100 + from * 10 + (block_per_peer ? to : 0);
    }
  };
  std::vector<Count> sent(block_per_peer ? ranks : 1);
  std::vector<Count> received(flow == Flow::scatter ? 1 : ranks);
  for (int to = 0; to < std::ssize(sent); ++to) sent[to] = length(rank, to);
  for (int from = 0; from < std::ssize(received); ++from) received[from] = length(from, rank);

  std::vector<int> input;
  std::vector<int> output;
  const CallArguments call{comm, lay_out(sent, block_per_peer ? variant : Variant{}, input),
                           lay_out(received, flow == Flow::scatter ? Variant{} : variant, output)};
  for (int to = 0; to < std::ssize(sent); ++to) fill(input, call.send.displacements[to], rank, to);
  std::vector<int> expected = output;
  for (int from = 0; from < std::ssize(received) && (flow != Flow::gather || rank == 0); ++from) {
    fill(expected, call.recv.displacements[from], from, rank);
  }
  require_success(invoke(collective, call));
  require(output == expected, "a wrong result in round {}", round);
}

void check_reduce_scatter(MPI_Comm comm, const Variant& variant, int round) {
  const int ranks = size_of(comm);
  std::vector<int> counts(ranks, 3);
  (variant.reversed ? counts.front() : counts.back()) = static_cast<int>(variant.last_length);
  std::vector<int> input;
  for (int block = 0; block < ranks; ++block)
    input.insert(input.end(), counts[block], block + round);
  std::vector<int> output(counts[rank_in(comm)] + 1, untouched);
  std::vector<int> expected = output;
  std::fill(expected.begin(), expected.end() - 1, (rank_in(comm) + round) * ranks);
  MPI_Reduce_scatter(input.data(), output.data(), counts.data(), MPI_INT, MPI_SUM, comm);
  require(output == expected, "a wrong result in round {}", round);
}

void check_any(Collective collective, MPI_Comm comm, const Variant& variant, int round) {
  if (collective == Collective::reduce_scatter) return check_reduce_scatter(comm, variant, round);
  check_call(collective, comm, variant, round);
}

// Such calls come to share a plan, which must still follow the rules and the sizes in them.
void check_counts_that_never_repeat(Collective collective, MPI_Comm comm) {
  const bool is_sized = traits(collective).sized;
  const Count ranks = size_of(comm);
  for (const std::string_view small : {"shared_memory", "native"}) {
    if (!is_applicable(*find_algorithm(collective, small), collective, comm)) continue;
    const std::string_view large = !is_sized ? small : small == "native" ? "ring" : "native";
    force(comm, collective,
          is_sized ? fmt::format("{}:0-100;{}", small, large) : std::string(small));
    for (int step = 0; step < 160; ++step) {
      const Count last = step < 150 ? std::abs(step - 75) * ranks * 2 / 3 : 5;
      context = fmt::format("{} from {}, new counts {}", name_of(collective), small, step);
      check_any(collective, comm, {last, 0, step % 3}, step);
      const Count size = (3 * (ranks - 1) + last) * Count{sizeof(int)} / ranks;
      require_served_by(comm, size <= 100 ? small : large);
    }
  }
}

}  // namespace

void test_changing_counts() {
  const std::vector<Variant> variants = {{3},
                                         {4},
                                         {30000},
                                         {3},
                                         {3, 2},
                                         {3, 2, 1},
                                         {3, 2, 1, true},
                                         {3, 0, 0, true},
                                         {0},
                                         {0, 0, 0, true},
                                         {20000},
                                         {20000, 1},
                                         {3, 2}};
  MPI_Comm comm{};
  MPI_Comm_dup(MPI_COMM_WORLD, &comm);
  for (const Collective collective :
       {Collective::gatherv, Collective::scatterv, Collective::allgatherv, Collective::alltoallv,
        Collective::reduce_scatter}) {
    for (const Algorithm& algorithm : algorithms_of(collective)) {
      if (!is_applicable(algorithm, collective, comm)) continue;
      force(comm, collective, std::string(algorithm.name));
      // In the second pass every call has a plan, so no new plan clears the fast path cache.
      for (int step = 0; step < 2 * std::ssize(variants); ++step) {
        const Variant& variant = variants[step % variants.size()];
        context = fmt::format("{} by {}, step {}", name_of(collective), algorithm.name, step);
        for (int round = 0; round < 3; ++round) check_any(collective, comm, variant, round);
        require_served_by(comm, algorithm.name);
      }
    }
    check_counts_that_never_repeat(collective, comm);
  }
  MPI_Comm_free(&comm);
}

}  // namespace collinfo::test
