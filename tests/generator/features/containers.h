#pragma once
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <tuple>
#include <variant>
#include <vector>
namespace containers {
struct Item {
  int weight = 0;
};
inline std::vector<Item> items(int count) { return std::vector<Item>(count); }
inline void discard(std::unique_ptr<std::vector<int>> numbers) { numbers.reset(); }
inline void count_to(int n, std::vector<int>* out) {
  for (int i = 1; i <= n; ++i) out->push_back(i);
}
inline std::map<std::string, int> lengths(const std::set<std::string>& words) {
  std::map<std::string, int> found;
  for (const auto& word : words) found[word] = word.size();
  return found;
}
inline std::pair<int, std::string> swapped(std::pair<std::string, int> pair) { return {pair.second, pair.first}; }
inline std::tuple<int, float, bool> triple() { return {1, 2.5f, true}; }
inline std::optional<int> increased(std::optional<int> x = std::nullopt) { return x ? std::optional(*x + 1) : x; }
inline std::variant<int, std::string> same(const std::variant<int, std::string>& x) { return x; }
inline int total(std::initializer_list<int> values) { return values.size() ? *values.begin() + *(values.end() - 1) : 0; }
}  // namespace containers
