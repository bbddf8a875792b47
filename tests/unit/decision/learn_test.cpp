#include <gtest/gtest.h>
#include <unistd.h>

#include <cmath>
#include <filesystem>
#include <map>
#include <random>
#include <thread>

#include "algorithms/catalog.hpp"
#include "decision/config/settings.hpp"
#include "decision/learn/challengers.hpp"
#include "decision/learn/learned_file.hpp"
#include "simulated_job.hpp"
#include "util/files.hpp"
#include "util/input_error.hpp"

namespace collinfo::inline decision {
namespace {

// Allreduces of about 100 us on 4 ranks, by default with ring.
class Learning : public testing::Test {
 protected:
  static Choice named(std::string_view name) { return parse_choice(Collective::allreduce, name); }

  static OnlineRace::Proposals the_others(const OnlineRace& /*race*/) {
    OnlineRace::Proposals proposals;
    std::size_t count = 0;
    for (const char* name : {"native", "recursive_doubling", "rabenseifner"}) {
      const Choice choice = named(name);
      proposals[count++] = {choice.algorithm - algorithms_of(Collective::allreduce).data() + 1,
                            choice.parameters, 1000};
    }
    return proposals;
  }

  void restart(std::uint64_t seed) {
    job = SimulatedJob(4, seed, the_others);
    random.seed(seed);
  }

  double time_of(const Choice& choice) const { return times.at(choice.algorithm->name); }

  // Returns the mean work, of ring's. All but one rank wait for up to `skew` times that work.
  double run(Count calls, double skew = 0) {
    double total = 0;
    for (Count done = 0; done < calls; ++done) {
      const int late_rank = static_cast<int>(random() % 4);
      const double wait = skew * static_cast<double>(random() % 1000) / 1000;
      const double noise = 0.9 + static_cast<double>(random() % 200) / 1000;
      total += time_of(job.call(call, named("ring"), [&](const Choice& choice, int rank) {
        return std::llround(1e5 * (time_of(choice) * noise + (rank == late_rank ? 0 : wait)));
      }));
    }
    return total / static_cast<double>(calls);
  }

  std::string_view incumbent() const { return job.incumbent(call).algorithm->name; }

  UniformCall call{Collective::allreduce, 4, 4, 4096};
  std::map<std::string_view, double> times = {
      {"ring", 1}, {"native", 1.2}, {"recursive_doubling", 3}, {"rabenseifner", 0.7}};
  SimulatedJob job{4, 1, the_others};
  std::mt19937_64 random;
};

TEST_F(Learning, ConvergesUnderSkew) {
  for (std::uint64_t seed = 1; seed <= 6; ++seed) {
    restart(seed);
    EXPECT_LT(run(3000, seed % 2 == 0 ? 0 : 20), 0.85) << seed;
    EXPECT_EQ(incumbent(), "rabenseifner") << seed;
  }
}

TEST_F(Learning, FollowsAChangeOfWinnerInMidRun) {
  run(1500);
  ASSERT_EQ(incumbent(), "rabenseifner");
  times["rabenseifner"] = 1.5;
  run(3000);
  EXPECT_EQ(incumbent(), "ring");
}

TEST_F(Learning, TrialsStayWithinTheirBudget) {
  for (const double slowdown : {1.0, 1.25, 4.0, 50.0}) {
    restart(7);
    times = {{"ring", 1},
             {"native", slowdown},
             {"recursive_doubling", slowdown},
             {"rabenseifner", slowdown}};
    // The constant: two challengers' first blocks, of two calls each.
    EXPECT_LE(run(4000), 1.02 + 4 * slowdown / 4000) << slowdown;
    EXPECT_EQ(incumbent(), "ring") << slowdown;
    EXPECT_LE(static_cast<double>(job.agreements) * 2'000, 0.005 * 4000 * 1e5);
  }
}

TEST_F(Learning, ARareCallIsNeverRaced) {
  EXPECT_EQ(run(OnlineRace::min_calls + 2 * Learner::min_interval), 1);
  EXPECT_FALSE(finding_of(job.race(call)));
}

TEST_F(Learning, ReleasingOneRankEarlyIsNoGain) {
  for (int done = 0; done < 3000; ++done) {
    job.call(call, named("ring"), [](const Choice& choice, int rank) {
      return choice == named("ring") ? 100'000 : rank == 0 ? 10'000 : 120'000;
    });
  }
  EXPECT_EQ(incumbent(), "ring");
}

TEST_F(Learning, UnequalSizesOrALackOfMemoryStopAllRanks) {
  job.call(
      call, named("ring"), [](const Choice&, int) { return 1; }, 8);
  EXPECT_EQ(run(500), 1);
  EXPECT_TRUE(std::ranges::all_of(job.learners, &Learner::has_stopped));

  restart(2);
  run(700);
  job.learners[2].fail();
  run(200);
  EXPECT_TRUE(std::ranges::all_of(job.learners, &Learner::has_stopped));
  EXPECT_EQ(run(10), 1);
}

TEST(Challengers, KeepUsersArraysWholeAndResultsReproducible) {
  for (const bool predefined : {false, true}) {
    Policy policy(predefined);
    policy.append(built_in_rules().rules);
    const UniformCall call{Collective::allreduce, 8, 8, 1 << 20, {8, true, predefined, false}};
    const OnlineRace race(call, parse_choice(call.collective, "linear"), 1, false);
    const OnlineRace::Proposals proposals = propose_challengers(race, call.bytes, policy, {});
    ASSERT_NE(proposals[0].algorithm, 0);
    for (const OnlineRace::Proposal& one : proposals) {
      if (one.algorithm == 0) break;
      const Choice choice{&algorithms_of(call.collective)[one.algorithm - 1], one.parameters};
      EXPECT_FALSE(choice.algorithm->is_native());
      EXPECT_TRUE(predefined ? choice.algorithm->reproducible : !may_cut_array(choice, call));
    }
  }
}

class LearnedFile : public testing::Test {
 protected:
  void TearDown() override { std::filesystem::remove(path); }

  static Finding finding(Count ranks, Count nodes, std::string_view algorithm) {
    return {{Collective::bcast, race_conditions({Collective::bcast, ranks, nodes, 4096}),
             parse_choice(Collective::bcast, algorithm), Source::file, "", "learned", true},
            true};
  }

  std::string path =
      std::filesystem::temp_directory_path() / fmt::format("collinfo-learn-{}.json", getpid());
};

TEST_F(LearnedFile, JobsThatEndAtOnceLoseNothing) {
  std::vector<std::thread> jobs;
  for (Count ranks = 2; ranks < 10; ++ranks) {
    jobs.emplace_back([this, ranks] { save_findings(path, {finding(ranks, 1, "linear")}, {}); });
  }
  for (std::thread& job : jobs) job.join();
  save_findings(path, {finding(5, 1, "binomial")}, {});
  const Rules rules = parse_rule_file(path, read_text_file(path)).rules;
  ASSERT_EQ(rules.size(), 8U);
  EXPECT_EQ(rules[0].choice.algorithm->name, "binomial");
}

TEST_F(LearnedFile, ABadFileIsNotOverwritten) {
  write_text_file(path, "notes");
  EXPECT_THROW(save_findings(path, {finding(2, 1, "linear")}, {}), InputError);
  EXPECT_EQ(read_text_file(path), "notes");
}

TEST_F(LearnedFile, FindingsSurviveTheWayToRankZero) {
  std::vector<Finding> findings = {finding(4, 1, "linear")};
  Finding busier = finding(4, 1, "binomial");
  busier.calls = 9;
  parse_findings(serialize_findings({busier, finding(8, 1, "linear")}), findings);
  ASSERT_EQ(findings.size(), 2U);
  EXPECT_EQ(findings[0].rule.choice, busier.rule.choice);
  EXPECT_TRUE(findings[0].rule.measured);
}

TEST_F(LearnedFile, RulesReachNearbyCallsAsInferred) {
  save_findings(path, {finding(8, 1, "linear"), finding(12, 1, "binomial"), finding(32, 4, "bine")},
                {});
  const Settings settings = make_settings(read_configuration({}, {path}));
  const auto decided = [&](Count ranks, Count nodes, Count bytes) {
    const Decision decision = settings.policy.decide({Collective::bcast, ranks, nodes, bytes});
    if (decision.source() == Source::built_in) return std::string("built-in");
    return fmt::format("{}{}", decision.choice.algorithm->name, decision.rule->inferred ? "?" : "");
  };
  EXPECT_EQ(decided(8, 1, 4096), "linear");
  EXPECT_EQ(decided(8, 1, 8192), "linear?");
  EXPECT_EQ(decided(8, 1, 8193), "built-in");
  EXPECT_EQ(decided(4, 1, 2000), "linear?");
  EXPECT_EQ(decided(3, 1, 4096), "built-in");
  EXPECT_EQ(decided(11, 1, 4096), "binomial?");
  EXPECT_EQ(decided(8, 2, 4096), "bine?");
  EXPECT_EQ(decided(4, 4, 4096), "built-in");
  EXPECT_EQ(decided(72, 9, 4096), "built-in");
}

}  // namespace
}  // namespace collinfo::inline decision
