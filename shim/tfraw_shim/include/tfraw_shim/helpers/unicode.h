// Wide strings and paths cross the C interface as UTF-8.
#pragma once

#include "tfraw_shim/containers.h"

namespace tfraw::unicode {

TFRAW_DETECT(is_path, t.native(), t.parent_path());

inline bool is_surrogate(char32_t point) { return point >= 0xD800 && point < 0xE000; }

// Of UTF-16 or UTF-32, by the width of a unit.
template <class Unit>
std::string narrowed(std::basic_string_view<Unit> units) {
  std::string text;
  for (size_t i = 0; i < units.size(); ++i) {
    char32_t point = units[i];
    const bool is_pair = sizeof(Unit) == 2 && point >> 10 == 0x36 && i + 1 < units.size() && units[i + 1] >> 10 == 0x37;
    if (is_pair) point = 0x10000 + ((point & 0x3FF) << 10) + (units[++i] & 0x3FF);
    require(point <= 0x10FFFF && !is_surrogate(point), "this wide string is not Unicode");
    int rest = (point >= 0x80) + (point >= 0x800) + (point >= 0x10000);
    text += static_cast<char>(rest ? (0xFF80 >> rest) | (point >> 6 * rest) : point);
    while (rest--) text += static_cast<char>(0x80 | ((point >> 6 * rest) & 0x3F));
  }
  return text;
}

template <class Unit>
std::basic_string<Unit> widened(std::string_view text) {
  constexpr char32_t kLeast[] = {0, 0x80, 0x800, 0x10000};
  std::basic_string<Unit> units;
  for (size_t i = 0; i < text.size();) {
    const unsigned char lead = text[i++];
    const int rest = (lead >= 0xC0) + (lead >= 0xE0) + (lead >= 0xF0);
    char32_t point = rest ? lead & (0x3F >> rest) : lead;
    bool is_valid = lead < 0x80 || (rest && lead < 0xF8);
    for (int n = 0; n < rest && is_valid; ++n) {
      is_valid = i < text.size() && (text[i] & 0xC0) == 0x80;
      if (is_valid) point = point << 6 | (text[i++] & 0x3F);
    }
    require(is_valid && point >= kLeast[rest] && point <= 0x10FFFF && !is_surrogate(point), "this text is not UTF-8");
    if (sizeof(Unit) == 2 && point >= 0x10000) {
      units += static_cast<Unit>(0xD800 + ((point - 0x10000) >> 10));
      point = 0xDC00 + (point & 0x3FF);
    }
    units += static_cast<Unit>(point);
  }
  return units;
}

template <class Text>
std::string encoded(const Text& text) {
  if constexpr (is_path<Text>) {
    return text.native();
  } else {
    return narrowed(std::basic_string_view<typename Text::value_type>(text.data(), text.size()));
  }
}

template <class Text>
tfraw_string* copy_at(const Text* text) {
  if (!text) return nullptr;
  if constexpr (std::is_class_v<Text>) {
    return copy_string(encoded(*text));
  } else {
    return copy_string(narrowed(std::basic_string_view<Text>(text)));
  }
}

// A `Text`, or the string that one can view.
template <class Text>
auto decoded(std::string_view text) {
  if constexpr (is_path<Text>) {
    require(text.find('\0') == text.npos, "a path cannot contain a NUL");
    return Text(std::string(text));
  } else {
    return widened<typename Text::value_type>(text);
  }
}

}  // namespace tfraw::unicode
