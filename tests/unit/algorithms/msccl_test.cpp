#include <gtest/gtest.h>

#include <random>
#include <regex>
#include <set>

#include "algorithms/catalog.hpp"
#include "algorithms/msccl/compile.hpp"
#include "algorithms/msccl/entries.hpp"
#include "algorithms/msccl/export.hpp"
#include "algorithms/verification.hpp"
#include "msccl_walk.hpp"
#include "schedule/critical_path.hpp"
#include "util/files.hpp"

namespace collinfo::msccl_test {
namespace {

std::string fixture(const std::string& name) { return read_text_file(MSCCL_FIXTURES "/" + name); }

std::string with(std::string text, const std::string& old, const std::string& fresh) {
  return text.replace(text.find(old), old.size(), fresh);
}

std::string refusal(const std::string& xml) {
  try {
    msccl::compile(xml);
  } catch (const msccl::WrongSchedule& error) {
    return std::string("wrong: ") + error.what();
  } catch (const InputError& error) {
    return error.what();
  }
  return "accepted";
}

// Loading checks one count and one root. This checks the claim that all others follow.
void expect_right_for_all_calls(const ChunkSchedule& schedule) {
  const ChunkSchedule::Facts& facts = schedule.facts;
  const CollectiveTraits& kind = traits(facts.collective);
  const Algorithm algorithm{.requirements = facts.requirements,
                            .reproducible = facts.reproducible,
                            .divides_vector = facts.chunks > 1,
                            .schedule = Schedule(schedule)};
  const int modes = !kind.allows_in_place() ? 1 : kind.reduces() && !kind.rooted() ? 3 : 2;
  for (Rank root = 0; root < (kind.rooted() ? schedule.ranks() : 1); ++root) {
    for (Count units = 0; units <= 2 * facts.chunks + 1; ++units) {
      for (int mode = 0; mode < modes; ++mode) {
        const Problem problem{facts.collective, schedule.ranks(), root, units, 1,
                              mode > 0,         mode == 2};
        ASSERT_EQ(find_counterexample(algorithm, problem).value_or(""), "");
      }
    }
  }
}

TEST(Msccl, FilesServeEveryCountRootAndBuffer) {
  for (const std::string& path : msccl::files_in(MSCCL_FIXTURES)) {
    SCOPED_TRACE(path);
    expect_right_for_all_calls(
        ChunkSchedule::deserialize(msccl::compile(read_text_file(path)).serialize()));
  }
}

TEST(Msccl, RandomRightFilesAreAcceptedAndServeEveryCall) {
  for (unsigned seed = 0; seed < 300; ++seed) {
    const std::string xml = msccl::format_file(random_walk(seed), "walk");
    SCOPED_TRACE(xml);
    ASSERT_EQ(refusal(xml), "accepted");
    ASSERT_NO_FATAL_FAILURE(expect_right_for_all_calls(msccl::compile(xml)));
  }
}

TEST(Msccl, DamageIsRefusedOrHarmless) {
  const std::regex value(R"re((type|buf|off|cnt|depid|deps|send|recv|chan|inplace)="([^"]*)")re");
  std::mt19937 random(1);
  int refused = 0;
  int accepted = 0;
  for (const std::string& path : msccl::files_in(MSCCL_FIXTURES)) {
    const std::string xml = read_text_file(path);
    const std::vector<std::smatch> places(std::sregex_iterator(xml.begin(), xml.end(), value), {});
    for (int trial = 0; trial < 300; ++trial) {
      const std::smatch& place = places[random() % places.size()];
      std::string other = std::to_string(static_cast<int>(random() % 5) - 1);
      if (place[1] == "buf") other = "ios"[random() % 3];
      if (place[1] == "type") other = msccl::step_types[random() % msccl::step_types.size()].name;
      if (other == place[2]) continue;
      const std::string damaged =
          std::string(xml).replace(place.position(2), place.length(2), other);
      SCOPED_TRACE(damaged);
      if (refusal(damaged) != "accepted") {
        ++refused;
        continue;
      }
      ++accepted;
      expect_right_for_all_calls(msccl::compile(damaged));
    }
  }
  EXPECT_GT(refused, 1000);
  EXPECT_GT(accepted, 10);
}

TEST(Msccl, RequirementsAreDerived) {
  const auto facts = [](const char* name) { return msccl::compile(fixture(name)).facts; };
  const auto pair = facts("allreduce-crossed-2.xml");
  EXPECT_FALSE(pair.requirements.commutative || pair.requirements.integers);
  EXPECT_TRUE(pair.reproducible);
  EXPECT_EQ(pair.requirements.ranks, 2);
  const auto ring = facts("ring-3.xml");
  EXPECT_TRUE(ring.requirements.commutative);
  EXPECT_FALSE(ring.requirements.integers || ring.reproducible);
  EXPECT_TRUE(facts("allreduce-own-first-3.xml").requirements.integers);
  // In rank order at root 0, but not at the others.
  EXPECT_TRUE(facts("reduce-chain-3.xml").requirements.commutative);
  const auto scan = facts("scan-chain-3.xml");
  EXPECT_FALSE(scan.requirements.commutative || scan.reproducible);
}

TEST(Msccl, TheRootIsGivenOrInferred) {
  EXPECT_EQ(msccl::parse_file(fixture("broadcast-chain-3.xml")).root, 1);
  EXPECT_EQ(msccl::parse_file(fixture("gather-line-3.xml")).root, 2);
  EXPECT_EQ(msccl::parse_file(fixture("scatter-line-3.xml")).root, 2);
  EXPECT_EQ(msccl::parse_file(fixture("reduce-chain-3.xml")).root, 0);
}

TEST(Msccl, ARingNeedsNoCopiesAndTwoChunksOfScratch) {
  const ChunkSchedule ring = msccl::compile(fixture("ring-3.xml"));
  for (const bool in_place : {false, true}) {
    const Program program =
        record(Schedule(ring), {Collective::allreduce, 3, 0, 3001, 1, in_place}).value();
    EXPECT_LE(count_critical_path(program).scratch_bytes, 2 * 1001);
    for (const std::vector<Operation>& operations : program.ranks) {
      for (const Operation& one : operations) EXPECT_FALSE(std::holds_alternative<op::Copy>(one));
    }
  }
}

TEST(Msccl, ARingReducesOnlyWhileNoMessageIsPending) {
  const ChunkSchedule ring = msccl::compile(fixture("ring-3.xml"));
  const Program program = record(Schedule(ring), {Collective::allreduce, 3, 0, 3}).value();
  std::vector<int> pending_at_reductions;
  int pending = 0;
  for (const Operation& one : program.ranks[0]) {
    if (std::holds_alternative<op::Send>(one) || std::holds_alternative<op::Recv>(one)) ++pending;
    if (std::holds_alternative<op::Wait>(one)) --pending;
    if (std::holds_alternative<op::Reduce>(one)) pending_at_reductions.push_back(pending);
  }
  EXPECT_EQ(pending_at_reductions, (std::vector<int>{0, 0}));
}

TEST(Msccl, AWrongScheduleNamesRankStepAndChunk) {
  const std::string ring = fixture("ring-3.xml");
  const std::string last = R"(<step type="r" dstbuf="i" dstoff="2"/>)";
  const std::string first = R"(<step type="s" srcbuf="i" srcoff="0"/>)";
  EXPECT_EQ(refusal(with(ring, R"(type="rrs" srcbuf="i" srcoff="2")",
                         R"(type="rrs" srcbuf="i" srcoff="1")")),
            "wrong: line 6 (rank 0, thread block 0, step 1): reduces chunk 1 of the input with "
            "chunk 2 from line 23 (rank 2, thread block 0, step 0)");
  EXPECT_EQ(refusal(with(ring, last,
                         R"(<step type="rrc" srcbuf="i" srcoff="2" dstbuf="i" dstoff="2"/>)")),
            "wrong: line 9 (rank 0, thread block 0, step 4): reduces chunk 2 of rank 0's input a "
            "second time");
  EXPECT_EQ(
      refusal(
          with(ring, R"(type="rrs" srcbuf="i" srcoff="2")", R"(type="rcs" dstbuf="i" dstoff="2")")),
      "wrong: rank 0: chunk 2 of the output should hold chunk 2 of ranks 0-2, but holds chunk "
      "2 of ranks 1-2; line 9 (rank 0, thread block 0, step 4) writes it, with data from "
      "lines 26, 16, 6, 23");
  EXPECT_EQ(refusal(with(ring, last, "")),
            "wrong: line 26 (rank 2, thread block 0, step 3): rank 0 never receives its message");
  EXPECT_EQ(refusal(with(ring, last, last + last)),
            "wrong: line 9 (rank 0, thread block 0, step 5): rank 2 sends no message for it on "
            "channel 0");
  EXPECT_EQ(refusal(with(ring, first, R"(<step type="s" srcbuf="i" srcoff="0" cnt="2"/>)")),
            "wrong: line 15 (rank 1, thread block 0, step 1): has cnt=\"1\", but its message from "
            "line 5 (rank 0, thread block 0, step 0) has cnt=\"2\"");
  const std::string crossed = fixture("allreduce-crossed-2.xml");
  EXPECT_EQ(refusal(with(crossed, R"(depid="0" deps="0")", R"(depid="0" deps="1")")),
            "wrong: line 7 (rank 0, thread block 0, step 1): deadlock: it waits for step 2 of "
            "thread block 1");
  EXPECT_EQ(refusal(with(crossed, R"(srcbuf="i")", R"(srcbuf="o")")),
            "wrong: line 6 (rank 0, thread block 0, step 0): reads chunk 0 of buffer o before it "
            "is set");
  EXPECT_EQ(refusal(with(crossed, R"(cnt="3")", R"(cnt="2")")),
            "wrong: rank 0: no step writes chunk 2 of the output");
}

TEST(Msccl, AMalformedFileNamesTheLine) {
  const std::string ring = fixture("ring-3.xml");
  const auto expect = [&](const std::string& old, const std::string& fresh, const char* message) {
    EXPECT_EQ(refusal(with(ring, old, fresh)), message);
  };
  EXPECT_EQ(refusal(""), "line 1: not well-formed XML: no element found");
  expect("</tb>", "", "line 11: not well-formed XML: mismatched tag");
  expect("<algo", "<!DOCTYPE a [<!ENTITY b 'c'>]><algo", "line 2: a DOCTYPE is not allowed");
  expect("<tb", "oops <tb", "line 4: unexpected text 'oops'");
  expect("<step", "<op", "line 5: expected <step>, not 'op'");
  expect("srcoff", "srcof", "line 5: unknown attribute 'srcof'; did you mean 'srcoff'?");
  expect("rrcs", "rrsc", "line 7: unknown step type 'rrsc'; did you mean 'rrs'?");
  expect(R"(ngpus="3")", R"(ngpus="4")", "there is no <gpu id=\"3\">");
  expect(R"(ngpus="3")", R"(ngpus="1025")", "line 2: ngpus must be from 2 to 1024, not '1025'");
  expect(R"(srcoff="0")", R"(srcoff="3")",
         "line 5: chunk 3 lies outside rank 0's buffer i, which has 3");
  expect(R"(id="0")", R"(id="0" s_chunks="8388608")",
         "line 3: all ranks' buffers may have at most 8,388,608 chunks");
  expect(R"(send="1")", R"(send="0")", "line 4: send names the thread block's own rank");
  expect(R"(send="1")", "", "line 5: the step sends, but its thread block has no send peer");
  expect("</tb>", R"(</tb><tb send="1"/>)",
         "line 10: another thread block also has send=\"1\" on channel 0");
  expect("<step", R"(<step depid="1" deps="0")",
         "line 5: its rank has no step 0 of thread block 1 to wait for");
  expect("<step", R"(<step s="1")", "line 5: <step> has s=\"1\" where 0 comes next");
  expect(R"("allreduce")", R"("alltoall")", "line 6: alltoall has no reductions");
  EXPECT_EQ(
      refusal(with(fixture("scatter-behind-output-3.xml"), R"(s_chunks="2")", R"(s_chunks="1")")),
      "line 11: chunk 3 lies outside rank 1's buffer o, which has 2");
}

TEST(Msccl, NamesArePlain) {
  EXPECT_EQ(msccl::entry_name("a.b/Allreduce-ring-4.XML"), "allreduce_ring_4");
  EXPECT_EQ(msccl::entry_name("=<b>'x',(1).v2.xml"), "__b__x___1__v2");
  EXPECT_THROW(msccl::entry_name("--.xml"), InputError);
  EXPECT_THROW(msccl::entry_name(std::string(65, 'a')), InputError);
}

std::optional<ChunkSchedule> read_back(const Program& program) {
  std::string xml;
  try {
    xml = msccl::export_program(program, "name");
  } catch (const InputError&) {
    return std::nullopt;
  }
  return msccl::compile(xml);
}

TEST(Msccl, ExportedEntriesReadBackAndCostTheSame) {
  std::set<std::string> left_out;
  for (const Collective collective : all_collectives) {
    const CollectiveTraits& kind = traits(collective);
    if (!kind.sized || kind.has_variable_counts || kind.scans()) continue;
    for (const Algorithm& algorithm : algorithms_of(collective)) {
      const Requirements& needs = algorithm.requirements;
      if (algorithm.is_native() || needs.shared_memory || needs.node_memory) continue;
      for (const Rank ranks : {2, 3, 4, 5, 6, 7, 8, 12}) {
        for (const bool in_segments : {false, true}) {
          Problem problem{collective, ranks, kind.rooted() && in_segments ? 1 : 0, 48 * ranks};
          problem.parameters = default_parameters(algorithm);
          if (in_segments && ranks > 8) continue;
          for (const ParameterSpec& spec : algorithm.parameters) {
            if (in_segments && spec.name == "segment") problem.parameters.segment = 12 * ranks;
          }
          if (unmet_rank_requirement(algorithm, ranks)) continue;
          SCOPED_TRACE(fmt::format("{} {}, {}, segment {}", kind.name, algorithm.name,
                                   describe(problem), problem.parameters.segment));
          const Program program = record(algorithm.schedule, problem).value();
          const std::optional<ChunkSchedule> again = read_back(program);
          if (!again) {
            left_out.insert(fmt::format("{} {}", kind.name, algorithm.name));
            continue;
          }
          const Cost before = count_critical_path(program);
          const Cost after = again->cost({ranks, problem.units});
          EXPECT_TRUE(after.exact);
          EXPECT_EQ(after.steps, before.steps);
          EXPECT_EQ(after.bytes, before.bytes);
          EXPECT_EQ(after.reduced_bytes, before.reduced_bytes);
          EXPECT_LE(again->facts.requirements.integers, needs.integers);
          if (!kind.rooted()) {
            EXPECT_LE(again->facts.requirements.commutative, needs.commutative);
          }
        }
      }
    }
  }
  // It has messages without data.
  EXPECT_EQ(left_out, std::set<std::string>{"gather linear_sync"});
}

}  // namespace
}  // namespace collinfo::msccl_test
