#include "util/strings.hpp"

#include <algorithm>

#include "util/text.hpp"

namespace collinfo::inline util {

std::string_view trimmed(std::string_view word) {
  const auto is_space = [](char one) {
    return one == ' ' || one == '\t' || one == '\r' || one == '\n';
  };
  while (!word.empty() && is_space(word.front())) word.remove_prefix(1);
  while (!word.empty() && is_space(word.back())) word.remove_suffix(1);
  return word;
}

std::string upper_case(std::string_view word) {
  std::string upper(word);
  for (char& letter : upper) {
    if (letter >= 'a' && letter <= 'z') letter += 'A' - 'a';
  }
  return upper;
}

std::string normalized(std::string_view name) {
  std::string lower(trimmed(name));
  for (char& letter : lower) {
    if (letter >= 'A' && letter <= 'Z') letter += 'a' - 'A';
    if (letter == '-') letter = '_';
  }
  return lower;
}

std::string replaced(std::string_view text, char from, std::string_view to) {
  std::string result;
  for (const char& letter : text) result += letter == from ? to : std::string_view(&letter, 1);
  return result;
}

std::vector<std::string_view> split(std::string_view list, char separator) {
  std::vector<std::string_view> parts;
  std::size_t start = 0;
  int depth = 0;
  for (std::size_t i = 0; i <= list.size(); ++i) {
    if (i < list.size() && list[i] == '(') ++depth;
    if (i < list.size() && list[i] == ')') --depth;
    if (i < list.size() && (list[i] != separator || depth > 0)) continue;
    const std::string_view part = trimmed(list.substr(start, i - start));
    if (!part.empty()) parts.push_back(part);
    start = i + 1;
  }
  return parts;
}

std::string printable(std::string_view text) {
  std::string shown(text);
  std::replace_if(
      shown.begin(), shown.end(), [](unsigned char byte) { return byte < ' ' || byte == 127; },
      '?');
  return shown;
}

std::string in_quotes(std::string_view word) {
  return fmt::format("'{}{}'", printable(word.substr(0, max_quoted_bytes)),
                     word.size() > max_quoted_bytes ? "..." : "");
}

}  // namespace collinfo::inline util
