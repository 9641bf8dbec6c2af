// Many numbers or strings of a sequence in one call. Numbers are packed as a C array. Each string is a uint64 with its
// size, and then its bytes.
#pragma once

#include "tfraw_shim/containers.h"

namespace tfraw::bulk {

template <class T>
T take(std::string_view& data) {
  T value;
  require(data.size() >= sizeof(T), "the packed data ends inside an element");
  std::memcpy(&value, data.data(), sizeof(T));
  data.remove_prefix(sizeof(T));
  return value;
}

inline std::string_view take_string(std::string_view& data) {
  const uint64_t size = take<uint64_t>(data);
  require(size <= data.size(), "the packed data ends inside an element");
  const std::string_view string = data.substr(0, size);
  data.remove_prefix(size);
  return string;
}

// Damaged data adds nothing.
template <class Sequence>
void append_all(Sequence& sequence, std::string_view data) {
  using Element = typename Sequence::value_type;
  if constexpr (std::is_arithmetic_v<Element>) {
    require(data.size() % sizeof(Element) == 0, "the packed data ends inside an element");
    using Packed = std::conditional_t<std::is_same_v<Element, bool>, char, Element>;
    while (!data.empty()) append(sequence, static_cast<Element>(take<Packed>(data)));
  } else {
    for (std::string_view rest = data; !rest.empty();) take_string(rest);
    while (!data.empty()) {
      const std::string_view string = take_string(data);
      append(sequence, Element(string.data(), string.size()));
    }
  }
}

template <class Sequence>
Sequence from(std::string_view data) {
  Sequence sequence;
  append_all(sequence, data);
  return sequence;
}

// At most `count` elements: fewer at the end, and none past it.
template <class Sequence>
std::string packed(const Sequence& sequence, long long first, long long count) {
  require(first >= 0 && count >= 0, "a position or a count must not be negative", TFRAW_ERROR_INDEX);
  const long long size = sequence.size();
  std::string data;
  auto place = std::next(sequence.begin(), std::min(first, size));
  for (count = std::min(count, size - first); count > 0; --count, ++place) {
    if constexpr (std::is_arithmetic_v<typename Sequence::value_type>) {
      const typename Sequence::value_type number = *place;
      data.append(reinterpret_cast<const char*>(&number), sizeof(number));
    } else {
      const uint64_t length = place->size();
      data.append(reinterpret_cast<const char*>(&length), sizeof(length)).append(place->data(), length);
    }
  }
  return data;
}

}  // namespace tfraw::bulk
