#pragma once
#include <string>
#include <type_traits>
#include <vector>
namespace implicit {
struct Named {
  std::string name;
  int rank = 1;
};
struct Assigned {
  Assigned& operator=(const Assigned& other) { return base = other.base, *this; }
  int base = 0;
};
struct Longer : Assigned {
  int more = 0;
};
struct Pointing {
  const Named* named = nullptr;
};
struct Constant {
  const std::string text = "k";
};
inline int ranks(const std::vector<Named>& all) { return all[0].rank + all[1].rank; }
struct Any {
  template <class T>
  Any(T value) : kind(std::is_same_v<T, bool> ? 'b' : std::is_integral_v<T> ? 'i' : std::is_class_v<T> ? 's' : 'f') {}
  Any() = default;
  char kind = 0;
};
inline char kind_of(const Any& any) { return any.kind; }
struct Counted {
  template <class... Values>
  explicit Counted(Values...) : count(sizeof...(Values)) {}
  int count;
};
struct Fixed {
  const int id;
  Named named;
};
struct Wide {
  Wide() = default;
  explicit Wide(__int128) {}
};
struct Slice {
  Slice(const char* text) : data(text), size(std::string(text).size()) {}
  Slice(const std::string& text) : data(text.data()), size(text.size()) {}
  Slice(const char* text, size_t size) : data(text), size(size) {}
  const char* begin() const { return data; }
  const char* end() const { return data + size; }

 private:
  const char* data;
  size_t size;
};
inline std::string copied(Slice slice) { return {slice.begin(), slice.end()}; }
struct Roster {
  std::vector<Named>::const_iterator begin() const { return all.begin(); }
  std::vector<Named>::const_iterator end() const { return all.end(); }
  std::vector<Named> all;
};
}  // namespace implicit
