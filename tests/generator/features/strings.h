#pragma once
#include <string>
#include <string_view>
namespace strings {
// Ends a comment */ and a docstring """ and a line \
   of its own.
inline std::string twice(const std::string& text) { return text + text; }
inline std::string raw(std::string_view data) { return std::string(data); }
inline const char* or_null(const char* text) { return *text ? text : nullptr; }
inline void shout(std::string* text) { *text += "!"; }
inline std::string joined(std::string left = "  ", std::string right = /* Not a comment: */ "a/*b*/c//d") {
  return left + right;
}
struct Label {
  Label With(std::string_view x) const {
    Label copy = *this;
    copy.text = x;
    return copy;
  }
  std::string_view text = "";
};
}  // namespace strings
