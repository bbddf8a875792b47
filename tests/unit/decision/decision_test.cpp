#include <gtest/gtest.h>

#include "../util/refuses.hpp"
#include "algorithms/catalog.hpp"
#include "decision/config/settings.hpp"
#include "decision/rules/lint.hpp"
#include "decision/rules/ranges.hpp"
#include "decision/rules/rule_file.hpp"
#include "util/strings.hpp"

namespace collinfo {
namespace {

std::string file_of(std::string_view rules) {
  return fmt::format("{{\"version\": 1, \"rules\": [\n{}\n]}}", rules);
}

UniformCall allreduce(Count ranks, Count bytes, Count nodes = 1) {
  return {Collective::allreduce, ranks, nodes, bytes, {.element_bytes = 8, .exact = false}};
}

std::string chosen(const Settings& settings, const UniformCall& call) {
  const Decision decision = settings.policy.decide(call);
  return fmt::format("{} {}", decision.choice.algorithm->name, name_of(decision.source()));
}

TEST(Names, AreUnderstoodInAnyCaseOrCorrected) {
  for (const char* word : {"bcast", "Bcast", "MPI_Bcast", "broadcast"}) {
    EXPECT_EQ(parse_collective(word), Collective::bcast);
  }
  EXPECT_EQ(format_choice(parse_choice(Collective::bcast, "Recursive-Doubling")),
            "scatter_recursive_doubling_allgather");
  EXPECT_EQ(format_choice(parse_choice(Collective::bcast, "knomial( segment = 64k )")),
            "knomial(radix=4,segment=64KiB)");
  const auto choice = [](const char* word) {
    return [=] { parse_choice(Collective::bcast, word); };
  };
  EXPECT_TRUE(refuses(choice("binomail"), "did you mean 'binomial'?"));
  EXPECT_TRUE(refuses(choice("knomial(radx=2)"), "did you mean 'radix'?"));
  EXPECT_TRUE(refuses(choice("knomial(radix=1)"), "from 2 to 64"));
  EXPECT_TRUE(refuses(choice("knomial(radix=2,radix=3)"), "twice"));
  EXPECT_TRUE(refuses(choice("knomial(radix=2"), "must end with"));
}

TEST(Policy, VariablesBeatFilesWhichBeatBuiltInRules) {
  const Settings settings = make_settings(
      {{{"COLLINFO_ALLREDUCE", "recursive_doubling:0-4KiB@2-64;linear@100"}},
       {{"first",
         file_of(R"({"collective": "allreduce", "bytes": {"max": "8k"}, "algorithm": "ring"})")},
        {"second",
         file_of(R"({"collective": "allreduce", "nodes": {"min": 2}, "algorithm": "swing"})")}}});
  EXPECT_EQ(chosen(settings, allreduce(64, 4096)), "recursive_doubling environment");
  EXPECT_EQ(chosen(settings, allreduce(100, 1 << 20)), "linear environment");
  EXPECT_EQ(chosen(settings, allreduce(65, 4096)), "ring file");
  EXPECT_EQ(chosen(settings, allreduce(64, 4097, 2)), "ring file");
  EXPECT_EQ(chosen(settings, allreduce(64, 8193, 2)), "swing file");
  EXPECT_EQ(settings.policy.decide(allreduce(64, 8193)).source(), Source::built_in);
}

TEST(Policy, SizesDecidedAlikeEndWhereTheDecisionMayChange) {
  const Settings settings = make_settings(
      {{{"COLLINFO_ALLREDUCE", "linear:50-60@9;swing:10-20;ring;shared_memory:0-400;native"}}});
  const auto alike = [&](Count bytes, bool has_messages) {
    UniformCall call = allreduce(4, bytes);
    call.has_messages = has_messages;
    return settings.policy.sizes_decided_alike(call, settings.policy.decide(call).rule);
  };
  EXPECT_EQ(alike(8, true), (Range{0, 9}));
  EXPECT_EQ(alike(20, true), (Range{10, 20}));
  EXPECT_EQ(alike(21, true), (Range{21, unbounded}));
  EXPECT_EQ(alike(21, false), (Range{21, 400}));
  EXPECT_EQ(alike(401, false), (Range{401, unbounded}));
}

TEST(Policy, SkipsAnAlgorithmThatCannotServeAndSaysWhy) {
  const Settings settings = make_settings({{{"COLLINFO_ALLREDUCE", "ring;shared_memory;linear"}}});
  UniformCall call = allreduce(4, 64, 2);
  call.reduction.commutative = false;
  EXPECT_EQ(reason(settings.policy.decide(call)),
            "COLLINFO_ALLREDUCE (always); ring of COLLINFO_ALLREDUCE was skipped: it needs a "
            "commutative operation; shared_memory of COLLINFO_ALLREDUCE was skipped: it needs all "
            "ranks on one node");
}

TEST(Policy, BuiltInRulesServeEveryCallWithOurAlgorithms) {
  for (const char* reproducible : {"0", "1"}) {
    const Settings settings =
        make_settings({{{"COLLINFO_REPRODUCIBLE", reproducible}, {"COLLINFO_AVOID_NATIVE", "1"}}});
    for (const Collective collective : all_collectives) {
      for (int variant = 0; variant < 12; ++variant) {
        UniformCall call{collective, 1, variant % 3 == 0 ? 1 : 3};
        call.has_shared_memory = variant / 3 % 2 == 0;
        if (traits(collective).reduces()) call.reduction = {8, variant < 6, variant < 6, false};
        for (const RankRangeDecisions& row :
             decisions_by_ranks(settings.policy, call, variant % 3 == 2)) {
          for (const SizeRangeDecision& range : row.sizes) {
            ASSERT_FALSE(range.decision.choice.algorithm->is_native())
                << name_of(collective) << " variant " << variant << " ranks " << row.ranks.min;
          }
        }
      }
    }
  }
}

UniformCall user_allreduce(Count ranks, Count bytes) {
  return {Collective::allreduce, ranks, 1, bytes, {4, true, false, false}};
}

// The general rules are no good fallback: they were chosen among algorithms that may cut.
TEST(Policy, BuiltInRulesForUsersOperationsServeEveryCallUncut) {
  for (const char* reproducible : {"0", "1"}) {
    const Settings settings =
        make_settings({{{"COLLINFO_REPRODUCIBLE", reproducible}, {"COLLINFO_AVOID_NATIVE", "1"}}});
    for (const Collective collective : all_collectives) {
      for (int variant = 0; traits(collective).reduces() && variant < 12; ++variant) {
        UniformCall call{
            collective, 1, variant % 3 == 0 ? 1 : 3, 0, {4, variant < 6, false, false}};
        call.has_shared_memory = variant / 3 % 2 == 0;
        for (const auto& row : decisions_by_ranks(settings.policy, call, variant % 3 == 2)) {
          for (const auto& [bytes, decision] : row.sizes) {
            SCOPED_TRACE(fmt::format("{}: {}", name_of(collective), reason(decision)));
            ASSERT_TRUE(decision.rule && !decision.cuts_array);
            EXPECT_TRUE(decision.rule->measured || decision.rule->conditions.predefined == false);
            EXPECT_TRUE(warnings_of(decision).empty());
          }
        }
      }
    }
  }
}

TEST(Policy, ATunedRuleGivesWayWhereItWouldCutAUsersArray) {
  const Settings settings =
      make_settings({{}, {{"tuned", R"j({"version": 1, "measured": {}, "rules": [
      {"collective": "allreduce", "ranks": 3, "algorithm": "rabenseifner"},
      {"collective": "allreduce", "ranks": 4, "algorithm": "shared_memory(segment=4KiB)"},
      {"collective": "allreduce", "ranks": 5, "algorithm": "ring", "measured": false}]})j"}}});
  EXPECT_EQ(chosen(settings, allreduce(3, 400)), "rabenseifner file");
  EXPECT_EQ(chosen(settings, user_allreduce(3, 4)), "rabenseifner file");
  EXPECT_EQ(chosen(settings, user_allreduce(4, 4096)), "shared_memory file");
  EXPECT_EQ(chosen(settings, user_allreduce(5, 400)), "ring file");
  for (const UniformCall& call : {user_allreduce(3, 8), user_allreduce(4, 4100)}) {
    const Decision decision = settings.policy.decide(call);
    EXPECT_EQ(decision.source(), Source::built_in);
    ASSERT_EQ(decision.skipped.size(), 1U);
    EXPECT_EQ(decision.skipped[0].unmet, Requirement::whole_array);
    EXPECT_TRUE(warnings_of(decision).empty());
  }
  EXPECT_EQ(decisions_by_size(settings.policy, user_allreduce(4, 0))[0].bytes, (Range{0, 4096}));
}

TEST(Policy, AUsersOwnRuleMayCutWithAWarning) {
  const Settings settings = make_settings({{{"COLLINFO_ALLREDUCE", "ring;linear"}}});
  UniformCall call = user_allreduce(3, 400);
  EXPECT_EQ(
      warnings_of(settings.policy.decide(call)),
      std::vector<std::string>{"ring of COLLINFO_ALLREDUCE may cut the array of a user's "
                               "operation into pieces, which breaks one that expects all of it"});
  EXPECT_TRUE(warnings_of(settings.policy.decide(allreduce(3, 400))).empty());
  call.reduction.commutative = false;
  EXPECT_EQ(warnings_of(settings.policy.decide(call)),
            std::vector<std::string>{
                "ring of COLLINFO_ALLREDUCE was skipped: it needs a commutative operation"});
}

TEST(Policy, ReproducibleModeSkipsNativeExceptForIntegers) {
  const Settings settings =
      make_settings({{{"COLLINFO_REPRODUCIBLE", "1"}, {"COLLINFO_ALLREDUCE", "native"}}});
  UniformCall call = allreduce(6, 64);
  EXPECT_TRUE(settings.policy.decide(call).choice.algorithm->reproducible);
  call.reduction.exact = true;
  EXPECT_EQ(chosen(settings, call), "native environment");
}

TEST(Ranges, AgreeWithSingleDecisions) {
  const Settings settings = make_settings(
      {{{"COLLINFO_ALLGATHER", "two_proc;neighbor_exchange:1k-2k@5-20"}},
       {{"f", file_of(R"({"collective": "allgather", "power_of_two": true, "ranks_per_node": "3-9",
                          "algorithm": "bruck"})")}}});
  const auto map = decisions_by_ranks(settings.policy, {Collective::allgather, 2, 2}, false);
  for (Count ranks = 2; ranks < 40; ++ranks) {
    const bool power = (ranks & (ranks - 1)) == 0;
    const auto row = std::find_if(map.begin(), map.end(), [&](const RankRangeDecisions& candidate) {
      const std::string_view only = candidate.only;
      return candidate.ranks.contains(ranks) && (only.empty() || only == "others" ||
                                                 only == (power            ? "powers of two"
                                                          : ranks % 2 == 0 ? "other even"
                                                                           : "odd"));
    });
    ASSERT_NE(row, map.end()) << ranks;
    for (const SizeRangeDecision& range : row->sizes) {
      for (const Count bytes : {range.bytes.min, range.bytes.max}) {
        EXPECT_EQ(range.decision.rule,
                  settings.policy.decide({Collective::allgather, ranks, 2, bytes}).rule);
      }
    }
  }
}

TEST(Variables, BadValuesNameTheVariable) {
  const auto set = [](const char* name, const char* value) {
    return [=] { make_settings({{{name, value}}}); };
  };
  EXPECT_TRUE(refuses(set("COLLINFO_BCAST", "pipline"), "COLLINFO_BCAST: unknown bcast algorithm"));
  EXPECT_TRUE(refuses(set("COLLINFO_BCAST", "linear:8-4"), "backwards"));
  EXPECT_TRUE(refuses(set("COLLINFO_BCAST", "linear:"), "must follow"));
  EXPECT_TRUE(refuses(set("COLLINFO_BCAST", ";"), "names no algorithm"));
  EXPECT_TRUE(refuses(set("COLLINFO_GATHERV", "linear:0-8"), "has no size"));
  EXPECT_TRUE(refuses(set("COLLINFO_VERBOSE", "2"), "COLLINFO_VERBOSE: '2' must be 1 or 0"));
  EXPECT_EQ(unknown_variable_warnings({{"COLLINFO_ALREDUCE", "ring"}, {"COLLINFO_RULES", "x"}}),
            std::vector<std::string>{"unknown variable 'COLLINFO_ALREDUCE' has no effect; did you "
                                     "mean COLLINFO_ALLREDUCE?"});
}

TEST(RuleFile, AcceptsABomCommentsAndCrlf) {
  const RuleFile file = parse_rule_file(
      "f",
      "\xef\xbb\xbf// mine\r\n{\"version\": 1, \"machine\": {\"between\": {\"latency\": \"5us\"}},"
      "\r\n\"rules\": [\r\n/* one */ {\"collective\": \"MPI_Bcast\", \"bytes\": {\"min\": 1e3},"
      "\"algorithm\": \"KNOMIAL\", \"parameters\": {\"radix\": \"8\"}}]}\r\n");
  ASSERT_EQ(file.rules.size(), 1U);
  EXPECT_EQ(file.rules[0].place, "f:4");
  EXPECT_EQ(file.rules[0].conditions.bytes, (Range{1000, unbounded}));
  EXPECT_EQ(file.rules[0].choice.parameters.radix, 8);
  EXPECT_DOUBLE_EQ(file.machine.value().between.latency, 5e-6);
}

TEST(RuleFile, ErrorsNameThePlaceAndTheCause) {
  const auto file = [](const std::string& contents) {
    return [=] { parse_rule_file("f", contents); };
  };
  const auto rule = [&](std::string_view keys) {
    return file(
        file_of(fmt::format("{}{}}}", R"({"collective": "bcast", "algorithm": "linear", )", keys)));
  };
  EXPECT_TRUE(
      refuses(rule(R"("rank": 2)"), "f:2: rule 1: unknown key 'rank'; did you mean 'ranks'?"));
  EXPECT_TRUE(refuses(rule(R"("ranks": {"min": 4, "max": 2})"), "min 4 is above max 2"));
  EXPECT_TRUE(refuses(rule(R"("ranks": -4)"), "negative"));
  EXPECT_TRUE(refuses(rule(R"("ranks": 2.5)"), "not a whole number"));
  EXPECT_TRUE(refuses(rule(R"("commutative": true)"), "bcast has no operation"));
  EXPECT_TRUE(
      refuses(rule(R"("algorithm": "ring")"), "line 2: the key 'algorithm' is given twice"));
  EXPECT_TRUE(refuses(rule(""), "remove the comma"));
  EXPECT_TRUE(refuses(file(""), "empty"));
  EXPECT_TRUE(refuses(file(R"({"rules": []})"), "\"version\""));
  EXPECT_TRUE(refuses(file(R"({"version": 2, "rules": []})"), "needs a newer collinfo"));
  EXPECT_TRUE(refuses(file(std::string(65, '[')), "nested deeper than the limit of 64"));
}

TEST(RuleFile, RulesAreMeasuredIfTheFileIsUnlessTheySayOtherwise) {
  const auto flags = [](std::string_view section) {
    const RuleFile file = parse_rule_file("f", fmt::format(R"({{"version": 1, {} "rules": [
        {{"collective": "scan", "algorithm": "chain"}},
        {{"collective": "scan", "algorithm": "chain", "measured": true}},
        {{"collective": "scan", "algorithm": "chain", "measured": false}}]}})",
                                                           section));
    std::vector<bool> found;
    for (const Rule& rule : parse_rule_file("f", format_rule_file(file)).rules) {
      found.push_back(rule.measured);
    }
    return found;
  };
  EXPECT_EQ(flags(""), (std::vector{false, true, false}));
  EXPECT_EQ(flags(R"("measured": {"cpus": 2},)"), (std::vector{true, true, false}));
}

TEST(RuleFile, DeadRulesAreReported) {
  EXPECT_EQ(dead_rules(parse_override(Collective::allreduce, "ring;linear@1-8;swing@4")).size(),
            1U);
  EXPECT_EQ(dead_rules(parse_override(Collective::allgather, "two_proc@3-")).size(), 1U);
  EXPECT_EQ(dead_rules(parse_override(Collective::bcast, "shared_memory;shared_memory@2-4;linear"))
                .size(),
            1U);
  EXPECT_EQ(dead_rules(built_in_rules().rules), std::vector<std::string>());
}

TEST(Settings, FingerprintDependsOnMeaningAndNotOnSpelling) {
  const std::string rules = file_of(R"({"collective": "scan", "algorithm": "chain"})");
  const Configuration own{{{"COLLINFO_BCAST", "linear:4k"}}, {{"a.json", rules}}};
  const std::uint64_t fingerprint = make_settings(own).fingerprint;
  EXPECT_EQ(make_settings(deserialize(serialize(own))).fingerprint, fingerprint);
  EXPECT_EQ(make_settings({{{"COLLINFO_BCAST", "Linear:4096"}}, {{"b.json", rules}}}).fingerprint,
            fingerprint);
  EXPECT_NE(make_settings({own.environment}).fingerprint, fingerprint);
}

TEST(Settings, SerializationKeepsBytesThatAreNotUtf8) {
  const Configuration own{{{"COLLINFO_REPORT", "r\xe9sum\xe9.json"}, {"COLLINFO_\xff", ""}},
                          {{"\xc3(.json", "// \xa0\n{}"}, {"", std::string(70'000, '\x80')}}};
  const Configuration copy = deserialize(serialize(own));
  EXPECT_EQ(copy.environment, own.environment);
  ASSERT_EQ(copy.files.size(), own.files.size());
  for (std::size_t i = 0; i < own.files.size(); ++i) {
    EXPECT_EQ(copy.files[i].path, own.files[i].path);
    EXPECT_EQ(copy.files[i].contents, own.files[i].contents);
  }
  EXPECT_TRUE(deserialize(serialize({})).environment.empty());
}

// The families of Open MPI, MPICH, Intel MPI and UCC that use point-to-point messages.
TEST(Catalog, HasEveryFamilyOfTheMpiLibraries) {
  const std::pair<const char*, const char*> families[] = {
      {"barrier",
       "binomial dissemination dissemination_radix_k double_ring linear recursive_doubling "
       "recursive_multiplying two_proc"},
      {"bcast",
       "binary_tree binomial double_binary_tree kary_tree knomial linear multi_chain pipeline "
       "scatter_allgather_radix_k scatter_recursive_doubling_allgather scatter_ring_allgather "
       "split_binary_tree"},
      {"reduce",
       "binary_tree binomial double_binary_tree in_order_binary_tree knomial linear multi_chain "
       "pipeline rabenseifner rabenseifner_radix_k"},
      {"allreduce",
       "allgather_reduce double_binary_tree linear rabenseifner rabenseifner_radix_k "
       "recursive_doubling recursive_multiplying reduce_bcast ring segmented_ring "
       "tree_reduce_bcast"},
      {"gather", "binomial knomial linear linear_sync"},
      {"gatherv", "knomial linear"},
      {"scatter", "binomial linear linear_windowed"},
      {"scatterv", "linear"},
      {"allgather",
       "bruck bruck_radix_k gather_bcast linear linear_windowed neighbor_exchange "
       "recursive_doubling recursive_multiplying ring sparbit two_proc"},
      {"allgatherv",
       "bruck gather_bcast neighbor_exchange recursive_doubling recursive_multiplying ring sparbit "
       "two_proc"},
      {"alltoall", "bruck bruck_radix_k linear linear_windowed pairwise pairwise_inplace two_proc"},
      {"alltoallv", "linear linear_windowed pairwise pairwise_inplace"},
      {"alltoallw", "linear linear_windowed pairwise_inplace"},
      {"reduce_scatter",
       "butterfly pairwise recursive_doubling recursive_halving reduce_then_scatter ring"},
      {"reduce_scatter_block",
       "butterfly pairwise recursive_doubling recursive_halving recursive_halving_radix_k "
       "reduce_then_scatter ring"},
      {"scan", "chain recursive_doubling"},
      {"exscan", "chain recursive_doubling"},
  };
  int total = 0;
  for (const auto& [collective, names] : families) {
    for (const std::string_view name : split(names, ' ')) {
      EXPECT_TRUE(find_algorithm(parse_collective(collective), name)) << collective << " " << name;
      ++total;
    }
  }
  EXPECT_EQ(total, 101);
}

TEST(Catalog, NamesAreUniqueAndScansHaveOneReproducibleTree) {
  for (const Collective collective : all_collectives) {
    int reproducible = 0;
    for (const Algorithm& algorithm : algorithms_of(collective)) {
      EXPECT_EQ(find_algorithm(collective, algorithm.name), &algorithm);
      for (const auto alias : algorithm.aliases)
        EXPECT_EQ(find_algorithm(collective, alias), &algorithm);
      reproducible += algorithm.reproducible ? 1 : 0;
    }
    EXPECT_TRUE(!traits(collective).scans() || reproducible == 1);
  }
}

}  // namespace
}  // namespace collinfo
