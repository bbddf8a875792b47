#pragma once

#include <optional>
#include <string>
#include <vector>

#include "decision/learn/online_race.hpp"
#include "decision/rules/rule_file.hpp"

// From the races of a job to the file of COLLINFO_LEARN.
namespace collinfo::inline decision {

// What a race has shown.
struct Finding {
  Rule rule;  // the incumbent, with its evidence
  bool has_switched = false;
  Count calls = 0;
  Count saved_nanoseconds = 0;
  Count spent_nanoseconds = 0;
};

// "1.42x ring, in 6 rounds".
std::string describe_lead(const OnlineRace& race);
// Empty if no challenger has been timed.
std::optional<Finding> finding_of(const OnlineRace& race);

// Keeps one finding for each kind of call: that of the communicator with the most calls.
void add_finding(std::vector<Finding>& findings, Finding finding);

// For the way to world rank 0. Parsing adds to `findings`.
std::string serialize_findings(const std::vector<Finding>& findings);
void parse_findings(std::string_view serialized, std::vector<Finding>& findings);

// Puts the findings before the file's other rules, in place of those for the same calls.
void merge_findings(RuleFile& file, const std::vector<Finding>& findings, const Provenance& here);

// Reads the file again, merges and replaces it, while other jobs wait. Throws InputError, and then
// leaves the file as it was.
void save_findings(const std::string& path, const std::vector<Finding>& findings,
                   const Provenance& here);

}  // namespace collinfo::inline decision
