// Replays the races on measured times with noise, and prints for each cell the mean time of a call,
// that of the best algorithm and that of the library's default.
//   usage: replay_learning machines/data/timings.csv CALLS NOISE
#include <cmath>
#include <cstdio>
#include <map>
#include <random>

#include "algorithms/catalog.hpp"
#include "decision/learn/challengers.hpp"
#include "decision/rules/rule_file.hpp"
#include "decision/simulated_job.hpp"
#include "util/files.hpp"
#include "util/strings.hpp"
#include "util/text.hpp"

namespace collinfo {
namespace {

// One size of one collective in one job.
struct Cell {
  UniformCall call;
  std::map<const Algorithm*, double> microseconds;  // of the fastest variant of each entry
};

std::map<std::string, Cell> read_cells(const std::string& path) {
  std::map<std::string, Cell> cells;
  const std::string contents = read_text_file(path);
  for (const std::string_view line : split(contents, '\n')) {
    const auto fields = split(line, ',');
    // A row without an entry has a field less.
    if (fields.size() != 10 || fields[0] == "system") continue;
    const Collective collective = parse_collective(fields[3]);
    Cell& cell = cells[fmt::format("{}/{}/{}/{}/{}/{}", fields[0], fields[2], fields[3], fields[6],
                                   fields[7], fields[8])];
    cell.call = {collective, parse_count(fields[7]), parse_count(fields[6]),
                 parse_count(fields[8])};
    if (traits(collective).reduces()) cell.call.reduction.element_bytes = 4;
    const double time = std::stod(std::string(fields[9]));
    const Algorithm* algorithm = parse_choice(collective, fields[5]).algorithm;
    double& known = cell.microseconds.try_emplace(algorithm, time).first->second;
    known = std::min(known, time);
  }
  return cells;
}

// Only what was measured can run. The race starts from the built-in choice, or else from native.
double replay(const Cell& cell, const Policy& policy, Count calls, double noise) {
  const Query query{.call = cell.call, .simulation_budget = 1500};
  std::vector<Prediction> ranking;
  for (const Algorithm& algorithm : algorithms_of(cell.call.collective)) {
    const Choice choice{&algorithm, default_parameters(algorithm)};
    if (algorithm.is_native() || !cell.microseconds.contains(&algorithm)) continue;
    if (!unmet_requirement(choice, cell.call, false)) ranking.push_back(predict(query, choice));
  }
  std::ranges::stable_sort(ranking, {}, &Prediction::seconds);
  Choice start = policy.decide(cell.call).choice;
  if (!cell.microseconds.contains(start.algorithm))
    start = {&native_algorithm(cell.call.collective)};

  const Policy no_rules;
  SimulatedJob job(1, cell.call.bytes, [&](const OnlineRace& race) {
    return challengers_among(ranking, race, query, no_rules);
  });
  std::mt19937_64 random(cell.call.ranks + cell.call.bytes);
  std::normal_distribution<double> normal(0, noise);
  const SimulatedJob::Clock clock = [&](const Choice& choice, int /*rank*/) {
    return std::llround(1e3 * cell.microseconds.at(choice.algorithm) * std::exp(normal(random)));
  };
  double total = 0;
  for (Count call = 0; call < calls; ++call) {
    total += cell.microseconds.at(job.call(cell.call, start, clock).algorithm);
  }
  return total / static_cast<double>(calls);
}

void replay_all(const std::string& path, Count calls, double noise) {
  Policy policy;
  policy.append(built_in_rules().rules);
  for (const auto& [name, cell] : read_cells(path)) {
    const auto native = cell.microseconds.find(&native_algorithm(cell.call.collective));
    if (native == cell.microseconds.end() || cell.microseconds.size() < 2) continue;
    double best = native->second;
    for (const auto& [algorithm, time] : cell.microseconds) best = std::min(best, time);
    std::puts(
        fmt::format("{} {} {} {}", name, replay(cell, policy, calls, noise), best, native->second)
            .c_str());
  }
}

}  // namespace
}  // namespace collinfo

int main(int argc, char** argv) try {
  if (argc != 4) throw std::invalid_argument("usage: replay_learning CSV CALLS NOISE");
  collinfo::replay_all(argv[1], std::stoll(argv[2]), std::stod(argv[3]));
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 2;
}
