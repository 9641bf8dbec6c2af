// Many numbers or strings of a sequence in one call. Numbers are packed as a C array. Each string is a uint64 with its
// size, and then its bytes.
#pragma once

#include "tfraw_shim/containers.h"

namespace tfraw::bulk {

TFRAW_DETECT(can_reserve, t.reserve(1));
TFRAW_DETECT(is_contiguous, t.data());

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

template <class Sequence>
void make_room(Sequence& sequence, size_t more) {
  if constexpr (is_repeated_field<Sequence>) {
    require(sequence.size() + more <= INT32_MAX, "a repeated field cannot have so many elements", TFRAW_ERROR_MEMORY);
    sequence.Reserve(sequence.size() + more);
  } else if constexpr (can_reserve<Sequence>) {
    if (sequence.empty()) sequence.reserve(more);  // Otherwise it grows by its own factor, which keeps the time linear.
  }
}

// Damaged data adds nothing.
template <class Sequence>
void append_all(Sequence& sequence, std::string_view data) {
  using Element = typename Sequence::value_type;
  if constexpr (std::is_arithmetic_v<Element>) {
    require(data.size() % sizeof(Element) == 0, "the packed data ends inside an element");
    using Packed = std::conditional_t<std::is_same_v<Element, bool>, char, Element>;
    make_room(sequence, data.size() / sizeof(Element));
    while (!data.empty()) append(sequence, static_cast<Element>(take<Packed>(data)));
  } else {
    size_t count = 0;
    for (std::string_view rest = data; !rest.empty(); ++count) take_string(rest);
    make_room(sequence, count);
    while (!data.empty()) {
      const std::string_view string = take_string(data);
      if constexpr (is_repeated_field<Sequence>) {
        sequence.Add()->assign(string.data(), string.size());
      } else {
        sequence.emplace_back(string.data(), string.size());
      }
    }
  }
}

TFRAW_DETECT(has_element_pointers, t.pointer_begin());
TFRAW_DETECT(can_splice, t.splice(t.begin(), t, t.begin()));

// The second half of an insertion. Where the container allows it, no element changes its address.
template <class Sequence>
void move_last_to(Sequence& sequence, long long index) {
  require_index(index, sequence.size());
  if constexpr (has_element_pointers<Sequence>) {
    std::rotate(sequence.pointer_begin() + index, sequence.pointer_end() - 1, sequence.pointer_end());
  } else if constexpr (can_splice<Sequence>) {
    sequence.splice(std::next(sequence.begin(), index), sequence, std::prev(sequence.end()));
  } else if constexpr (std::is_move_assignable_v<typename Sequence::value_type>) {
    std::rotate(sequence.begin() + index, sequence.end() - 1, sequence.end());
  } else {
    erase(sequence, sequence.size() - 1, sequence.size());
    fail(TFRAW_ERROR_TYPE, "C++ can add elements of this type only at the end");
  }
}

template <class Sequence>
Sequence from(std::string_view data) {
  Sequence sequence;
  append_all(sequence, data);
  return sequence;
}

template <class Sequence>
void copy_to(const Sequence& sequence, void* data, size_t size) {
  using Element = typename Sequence::value_type;
  require(size == sequence.size() * sizeof(Element), "the memory must be as large as the elements");
  if (!size) return;
  if constexpr (is_contiguous<Sequence>) {
    std::memcpy(TFRAW_NOT_NULL(data, "data"), sequence.data(), size);
  } else {
    std::copy(sequence.begin(), sequence.end(), static_cast<Element*>(TFRAW_NOT_NULL(data, "data")));
  }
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
