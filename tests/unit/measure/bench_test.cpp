#include <gtest/gtest.h>

#include <numeric>
#include <random>

#include "measure/bench/datatype_layouts.hpp"
#include "measure/bench/options.hpp"
#include "measure/bench/scheduler.hpp"
#include "measure/timing/paired_rounds.hpp"
#include "measure/timing/statistics.hpp"
#include "results/bench_table.hpp"

namespace collinfo {
namespace {

Estimate of_first(int count) {
  std::vector<double> values(count);
  std::iota(values.rbegin(), values.rend(), 1);
  return estimate_median(values);
}

TEST(Statistics, IntervalsLieAtTheBinomialRanks) {
  EXPECT_EQ(of_first(1), (Estimate{1, 1, 1}));
  EXPECT_EQ(of_first(6), (Estimate{3.5, 1, 6}));
  EXPECT_EQ(of_first(9), (Estimate{5, 2, 8}));
  EXPECT_EQ(of_first(20), (Estimate{10.5, 6, 15}));
  EXPECT_EQ(of_first(100), (Estimate{50.5, 40, 61}));
}

TEST(Statistics, TheTrimmedMeanIgnoresOutliers) { EXPECT_EQ(trimmed_mean({5, 1e9, 4}), 5); }

TEST(PairedRounds, ComparesTimesOnlyWithinARound) {
  PairedRounds rounds;
  rounds.add({{1, 1}, {2, 2}});
  rounds.add({{2, 99}, {3, 5}});
  rounds.add({{1, 10}, {2, 30}});
  rounds.add({{1, 100}, {2, 400}});
  EXPECT_EQ(rounds.times(2), (std::vector<double>{2, 99, 30, 400}));
  EXPECT_EQ(rounds.speedup(1, 2), (Estimate{3, 2, 4}));
  EXPECT_EQ(rounds.speedup(1, 3), Estimate{});
}

TEST(PairedRounds, EachCandidateRunsFirstInTurnAndFollowsEachOtherEquallyOften) {
  for (Count size = 1; size <= 9; ++size) {
    std::vector<Count> all(size);
    std::iota(all.begin(), all.end(), 0);
    std::map<std::pair<Count, Count>, int> successions;
    for (Count round = 0; round < 2 * size; ++round) {
      std::vector<Count> order = all;
      rotate_for_round(order, round);
      EXPECT_TRUE(std::is_permutation(order.begin(), order.end(), all.begin(), all.end()));
      EXPECT_EQ(order.front(), round % size);
      for (Count place = 1; place < size; ++place) ++successions[{order[place - 1], order[place]}];
    }
    for (const auto& [pair, times] : successions) EXPECT_EQ(times, 2) << size;
  }
}

// The local clock is an hour ahead and 200 ppm fast. Each way takes 5 to 7 us, and one reading in
// four is delayed on the way back for 4 ms.
TEST(Clock, OffsetAndDriftAreFoundThroughNoise) {
  const auto local = [](double global) { return 3600 + global * (1 + 200e-6); };
  std::minstd_rand random(1);
  std::uniform_real_distribution<double> one_way(5e-6, 7e-6);
  std::vector<ClockReading> readings;
  for (int index = 0; index < 16; ++index) {
    const double answer = 0.25 * index;
    const double delay = index % 4 == 3 ? 4e-3 : 0;
    readings.push_back(
        {local(answer - one_way(random)), answer, local(answer + one_way(random) + delay)});
  }
  const ClockModel model = fit_clock(readings);
  EXPECT_NEAR(model.drift, 1 / (1 + 200e-6) - 1, 0.5e-6);
  EXPECT_NEAR(model.to_global(local(4)), 4, 1e-6);
  EXPECT_NEAR(model.to_local(4), local(4), 1e-6);
  EXPECT_NEAR(fit_clock({readings[0]}).to_global(local(0)), 0, 1e-6);
}

TEST(CollectiveData, DetectsPartialWrongAndStaleResults) {
  constexpr int count = 100;
  std::vector<std::unique_ptr<CollectiveData>> ranks;
  for (int rank = 0; rank < 3; ++rank) {
    ranks.emplace_back(make_collective_data(Collective::allreduce, count, {}, rank, 3))
        ->rewrite_input();
  }
  CollectiveData& own = *ranks[1];
  auto* sums = static_cast<double*>(own.output);
  EXPECT_FALSE(own.result_is_right());
  for (const auto& rank : ranks) {
    for (int i = 0; i < count; ++i) sums[i] += static_cast<const double*>(rank->input)[i];
  }
  EXPECT_TRUE(own.result_is_right());
  ++sums[count - 1];
  EXPECT_FALSE(own.result_is_right());
  --sums[count - 1];
  own.rewrite_input();
  EXPECT_FALSE(own.result_is_right());
}

TEST(CollectiveData, DetectsAnAlltoallThatMovesNothing) {
  for (const int count : {1, 2, 3}) {
    const auto data = make_collective_data(Collective::alltoall, count, {.in_place = true}, 1, 4);
    data->rewrite_input();
    EXPECT_FALSE(data->result_is_right()) << count;
  }
}

TEST(DatatypeLayouts, PackingByHandCopiesOnlyTheUsedWords) {
  for (const RecordLayout& layout : record_layouts) {
    std::vector<RecordWord> sent(3 * layout.words);
    std::vector<RecordWord> received(sent.size());
    std::vector<RecordWord> packed(3 * record_payload_words);
    fill_records(layout, sent.data(), 3, 7);
    layout.pack(sent.data(), 3, packed.data());
    layout.unpack(packed.data(), 3, received.data());
    EXPECT_TRUE(records_match(layout, received.data(), 3, 7)) << layout.name;
    EXPECT_FALSE(records_match(layout, received.data(), 3, 8)) << layout.name;
    EXPECT_EQ(records_match(layout, sent.data(), 3, 7), layout.kind == RecordKind::contiguous);
  }
}

// Each batch takes one second of a fake clock.
class Scheduler : public testing::Test {
 protected:
  struct Idle final : Workload {
    void prepare() override {}
    void call(Side /*side*/, int /*repeats*/) override {}
    bool result_is_right() override { return true; }
  };

  BenchPoint& add_point(Count bytes) {
    BenchPoint& point = points.emplace_back(BenchPoint{[] { return std::make_unique<Idle>(); }});
    point.add({.bytes = bytes}, Side::native);
    point.add({.bytes = bytes}, Side::collinfo).native_index = 0;
    return point;
  }

  std::vector<BenchRow> run(double budget, double noise) {
    const auto time = [&](Workload& /*idle*/, Side side, Calibration& /*calibration*/) {
      order += side == Side::native ? 'n' : 'c';
      const auto jitter = static_cast<double>(order.size() % 3);
      return Batch{(side == Side::native ? 6 : 2) + noise * jitter, order.size() != 2};
    };
    return run_rounds(points,
                      {budget, 0.03, 500, time, [&] { return static_cast<double>(order.size()); }});
  }

  std::vector<BenchPoint> points;
  std::string order;
};

TEST_F(Scheduler, SidesAlternateUntilTight) {
  add_point(8);
  const std::vector<BenchRow> rows = run(1000, 0);
  EXPECT_EQ(order, "nccnnccnnccn");
  EXPECT_TRUE(rows[0].tight && rows[1].tight);
  EXPECT_EQ(rows[1].speedup, (Estimate{3, 3, 3}));
  EXPECT_TRUE(rows[0].right);
  EXPECT_FALSE(rows[1].right);
}

TEST_F(Scheduler, NoisyTimesUseTheWholeBudget) {
  add_point(8);
  const std::vector<BenchRow> rows = run(40, 1);
  EXPECT_EQ(rows[0].rounds, 20);
  EXPECT_FALSE(rows[0].tight);
}

TEST_F(Scheduler, AShortBudgetGoesToTheRulesChoiceAtSmallSizes) {
  add_point(1 << 20);
  add_point(8).add({.forced = true}, Side::collinfo);
  std::vector<Count> rounds;
  for (const BenchRow& row : run(2, 0)) rounds.push_back(row.rounds);
  EXPECT_EQ(rounds, (std::vector<Count>{0, 0, 1, 1, 0}));
}

TEST(Overlap, TheShareIsOfTheShorterPart) {
  EXPECT_EQ(share_hidden(4, 8, 9), 0.75);
  EXPECT_EQ(share_hidden(4, 2, 5), 0.5);
  EXPECT_EQ(share_hidden(4, 4, 9), 0);
}

BenchFlags bench_flags(const std::vector<std::string>& flags) {
  std::vector<std::string> arguments = {"bench"};
  for (const std::string& flag : flags) arguments.push_back("--" + flag);
  return std::get<BenchFlags>(parse_measure_flags(arguments));
}

TEST(BenchOptions, ReadsListsAsUsersTypeThem) {
  const BenchOptions options = read_bench_options(bench_flags(
      {"sizes=1k-4KiB, 8", "sizes=8", "collectives=MPI_Iallreduce,Broadcast", "precision=2%",
       "algorithms=Knomial(radix=8,segment=1k);rabenseifner", "type=MPI_INT"}));
  EXPECT_EQ(options.sizes, (std::vector<Count>{8, 1024, 2048, 4096}));
  EXPECT_EQ(options.collectives,
            (std::vector<CollectiveTest>{{Collective::allreduce, Form::nonblocking},
                                         {Collective::bcast, Form::blocking}}));
  EXPECT_EQ(format_choice(options.choices_for(Collective::bcast).at(0)),
            "knomial(radix=8,segment=1KiB)");
  EXPECT_EQ(options.precision, 0.02);
  EXPECT_EQ(options.variant.element, Element::int32);
}

TEST(BenchOptions, PatternsImplyTheirSeriesAndThreadLevel) {
  const BenchOptions options = read_bench_options(bench_flags({"patterns=Type-*, dup_unused"}));
  EXPECT_EQ(options.series, std::vector{Series::patterns});
  EXPECT_EQ(options.patterns, (std::vector<std::string>{"type_*", "dup_unused"}));
  EXPECT_FALSE(options.thread_multiple);
  EXPECT_TRUE(read_bench_options(bench_flags({"patterns=threads*"})).thread_multiple);
}

TEST(BenchOptions, RejectsBadValues) {
  const std::vector<std::pair<std::vector<std::string>, const char*>> cases = {
      {{"series=overlop"}, "did you mean 'overlap'"},
      {{"sizes=8-"}, "closed range"},
      {{"sizes=,"}, "empty"},
      {{"sizes=12"}, "whole number of elements"},
      {{"sizes=1GiB"}, "under 2GiB"},
      {{"collectives=bcast", "algorithms=rabenseifner"}, "unknown algorithm"},
      {{"series=p2p", "in-place="}, "only for --series collectives"},
      {{"series=p2p", "patterns=nb_*"}, "only for --series patterns"},
      {{"back-to-back=", "in-place="}, "does not go with"},
      {{"root=2"}, "from 0 to 1"},
      {{"series=p2p", "peer=0"}, "other than 0"},
      {{"budget=0"}, "above 0"},
      {{"precision=nan"}, "from 0 to 100%"},
      {{"clock-skew=5s"}, "an offset and a drift"}};
  for (const auto& [flags, message] : cases) {
    std::string error_text;
    try {
      check_against_job(read_bench_options(bench_flags(flags)), 2);
    } catch (const InputError& error) {
      error_text = error.what();
    }
    EXPECT_NE(error_text.find(message), std::string::npos) << flags.back() << ": " << error_text;
  }
}

const BenchResults sample = {
    "collinfo bench",
    "2025-01-02",
    "Some MPI",
    "=cmd|\"x\"\x1b",
    "A CPU",
    4,
    2,
    1,
    {"A note."},
    {{"collectives", "bcast", "", "host", "", false, 8, 0, 0, {2e-6, 1.9e-6, 2.2e-6}, 9},
     {"collectives",
      "bcast",
      "",
      "collinfo",
      "knomial(radix=4,segment=0)",
      false,
      8,
      0,
      0,
      {1e-6, 1e-6, 1e-6},
      9,
      true,
      true,
      Estimate{2, 1.5, 2.5},
      std::nullopt,
      5e-7}}};

TEST(BenchResults, RoundTripThroughJson) {
  EXPECT_EQ(parse_bench_results("f", format_bench_results(sample)), sample);
  EXPECT_THROW(parse_bench_results("f", R"({"version": 2, "measurements": []})"), InputError);
  EXPECT_THROW(parse_bench_results("f", R"({"version": 1, "calls": []})"), InputError);
}

TEST(BenchResults, NamesStayTextInTablesAndCsv) {
  const std::string table = format_bench_table(sample);
  EXPECT_NE(table.find("8B  2.00 us  10%   1.00 us  0%      2.00  knomial("), std::string::npos)
      << table;
  EXPECT_EQ(table.find('\x1b'), std::string::npos);
  const std::string csv = format_bench_csv(sample);
  EXPECT_NE(csv.find(R"csv(,"knomial(radix=4,segment=0)",0,8,0,0,1e-06,)csv"), std::string::npos);
  EXPECT_NE(csv.find(R"(,"'=cmd|""x"")"), std::string::npos) << csv;
}

}  // namespace
}  // namespace collinfo
