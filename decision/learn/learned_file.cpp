#include "decision/learn/learned_file.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <tuple>

#include "util/files.hpp"
#include "util/json.hpp"
#include "util/text.hpp"

namespace collinfo::inline decision {
namespace {

constexpr std::string_view foreign_mark = "on another machine: ";

bool is_for_same_calls(const Rule& one, const Rule& other) {
  return one.collective == other.collective && one.conditions == other.conditions;
}

// Holds PATH.lock. Where the file system has no locks, jobs that end at the same moment may lose
// each other's findings, but the file stays whole.
class FileLock {
 public:
  explicit FileLock(const std::string& path) : path_(path + ".lock") {
    while ((descriptor_ = open(path_.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666)) >= 0) {
      if (flock(descriptor_, LOCK_EX) != 0 && errno != EINTR) return;
      // The former holder has removed the file that this one waited for.
      struct stat held {};
      struct stat named {};
      if (flock(descriptor_, LOCK_EX | LOCK_NB) == 0 && fstat(descriptor_, &held) == 0 &&
          stat(path_.c_str(), &named) == 0 && held.st_ino == named.st_ino) {
        return;
      }
      close(descriptor_);
    }
  }
  FileLock(const FileLock&) = delete;
  FileLock& operator=(const FileLock&) = delete;
  ~FileLock() {
    if (descriptor_ < 0) return;
    unlink(path_.c_str());
    close(descriptor_);
  }

 private:
  std::string path_;
  int descriptor_ = -1;
};

// The rules' own choice if that has lost, or else the best of the others that were timed.
std::optional<int> rival_in(const OnlineRace& race) {
  if (race.incumbent() != 0) return 0;
  std::optional<int> best;
  for (int index = 1; index < race.contenders(); ++index) {
    const Race::Standing& one = race.standing(index);
    if (one.rounds > 0 && (!best || one.permille < race.standing(*best).permille)) best = index;
  }
  return best;
}

}  // namespace

std::string describe_lead(const OnlineRace& race) {
  const std::optional<int> index = rival_in(race);
  if (!index) return {};
  const Race::Standing& rival = race.standing(*index);
  return fmt::format("{:.2f}x {}, in {} round{}", static_cast<double>(rival.permille) / 1000,
                     format_choice(race.choice(*index)), rival.rounds,
                     rival.rounds == 1 ? "" : "s");
}

std::optional<Finding> finding_of(const OnlineRace& race) {
  if (!rival_in(race)) return std::nullopt;
  const bool has_switched = race.incumbent() != 0;
  std::string why = fmt::format("{}: {}", has_switched ? "learned" : "kept", describe_lead(race));
  if (has_switched && race.saved() > 0) {
    why += fmt::format("; saved about {} in {} calls",
                       format_seconds(static_cast<double>(race.saved()) / 1e9), race.calls);
  }
  return Finding{{.collective = race.call().collective,
                  .conditions = race_conditions(race.call()),
                  .choice = race.choice(race.incumbent()),
                  .source = Source::file,
                  .why = std::move(why),
                  .measured = true},
                 has_switched,
                 race.calls,
                 race.saved(),
                 race.spent()};
}

void add_finding(std::vector<Finding>& findings, Finding finding) {
  const auto known = std::ranges::find_if(
      findings, [&](const Finding& other) { return is_for_same_calls(other.rule, finding.rule); });
  if (known == findings.end()) return findings.push_back(std::move(finding));
  if (finding.calls > known->calls) std::swap(finding, *known);
  known->saved_nanoseconds += finding.saved_nanoseconds;
  known->spent_nanoseconds += finding.spent_nanoseconds;
}

std::string serialize_findings(const std::vector<Finding>& findings) {
  RuleFile file;
  Json figures = Json::array();
  for (const Finding& one : findings) {
    file.rules.push_back(one.rule);
    figures.push_back({one.has_switched, one.calls, one.saved_nanoseconds, one.spent_nanoseconds});
  }
  return Json{{"rules", format_rule_file(file)}, {"figures", figures}}.dump();
}

void parse_findings(std::string_view serialized, std::vector<Finding>& findings) {
  const Json root = Json::parse(serialized);
  const Rules rules = parse_rule_file("", root["rules"].get<std::string>()).rules;
  for (std::size_t index = 0; index < rules.size(); ++index) {
    const Json& figures = root["figures"][index];
    add_finding(findings, {rules[index], figures[0], figures[1], figures[2], figures[3]});
  }
}

void merge_findings(RuleFile& file, const std::vector<Finding>& findings, const Provenance& here) {
  if (file.measured && !machine_differences(*file.measured, here).empty()) {
    for (Rule& rule : file.rules) {
      if (!rule.why.starts_with(foreign_mark)) rule.why.insert(0, foreign_mark);
    }
    file.measured.reset();
  }
  if (file.description.empty() && file.rules.empty()) {
    file.description = "Written by jobs under collinfo run --learn.";
  }
  if (!file.measured) file.measured = here;
  file.measured->date = here.date;
  if (!file.reach) file.reach = Reach{.ranks = 2, .bytes = 2};

  Rules rules;
  for (const Finding& finding : findings) {
    Rule& rule = rules.emplace_back(finding.rule);
    std::erase_if(file.rules, [&](const Rule& old) {
      if (!is_for_same_calls(old, rule)) return false;
      // A rule that was only kept goes on saying what it won against.
      if (old.choice == rule.choice && !finding.has_switched && old.why.starts_with("learned")) {
        rule.why = old.why;
      }
      return true;
    });
  }
  std::ranges::stable_sort(rules, {}, [](const Rule& rule) {
    const Conditions& when = rule.conditions;
    return std::tuple(rule.collective, when.nodes.min, when.ranks.min, when.bytes.min);
  });
  file.rules.insert(file.rules.begin(), rules.begin(), rules.end());
}

void save_findings(const std::string& path, const std::vector<Finding>& findings,
                   const Provenance& here) {
  // Only a regular file is replaced in one step, so follow a link.
  std::error_code error;
  const std::string resolved = std::filesystem::weakly_canonical(path, error);
  const std::string& target = error ? path : resolved;
  const FileLock lock(target);
  RuleFile file;
  if (access(target.c_str(), F_OK) == 0) file = parse_rule_file(path, read_text_file(target));
  merge_findings(file, findings, here);
  write_text_file(target, format_rule_file(file));
}

}  // namespace collinfo::inline decision
