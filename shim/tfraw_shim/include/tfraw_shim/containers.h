// One checked interface to the containers of the standard library, Abseil and protobuf.
#pragma once

#include <algorithm>
#include <complex>
#include <iterator>
#include <list>
#include <map>
#include <optional>
#include <set>
#include <tuple>
#include <unordered_map>
#include <unordered_set>
#include <variant>

#include "tfraw_shim/core.h"

// Defines `name<T>`: whether the expression compiles for a `T& t`.
#define TFRAW_DETECT(name, ...)                                         \
  template <class T>                                                    \
  auto name##_test(T& t, int) -> decltype(void((__VA_ARGS__)), char()); \
  template <class T>                                                    \
  long name##_test(T&, long);                                           \
  template <class T>                                                    \
  constexpr bool name = sizeof(name##_test(std::declval<T&>(), 0)) == 1

namespace tfraw {

// What stands for a span of bool, as std::vector<bool> has no array of them.
template <class Bool>
class BoolVector : public std::vector<char> {
 public:
  using std::vector<char>::vector;
  Bool* data() { return reinterpret_cast<Bool*>(std::vector<char>::data()); }
  const Bool* data() const { return reinterpret_cast<const Bool*>(std::vector<char>::data()); }
};

TFRAW_DETECT(is_repeated_field, t.RemoveLast());

template <class Container>
size_t size_of(const Container& container) {
  return container.size();
}

template <class Sequence>
decltype(auto) element(Sequence& sequence, long long index) {
  require_index(index, sequence.size());
  return *std::next(sequence.begin(), index);
}

template <class Place, class Value>
void assign_to(Place&& place, Value&& value) {
  if constexpr (std::is_assignable_v<Place, Value>) {
    std::forward<Place>(place) = std::forward<Value>(value);
  } else {
    fail(TFRAW_ERROR_TYPE, "C++ cannot assign to an element of this type");
  }
}

template <class Sequence, class Value>
void put(Sequence& sequence, long long index, Value&& value) {
  assign_to(element(sequence, index), std::forward<Value>(value));
}

template <class Sequence, class Value>
void append(Sequence& sequence, Value&& value) {
  if constexpr (is_repeated_field<Sequence>) {
    *sequence.Add() = std::forward<Value>(value);
  } else {
    sequence.push_back(std::forward<Value>(value));
  }
}

template <class Sequence>
void erase(Sequence& sequence, long long first, long long last) {
  require_index(last, sequence.size() + 1);
  require_index(first, last + 1);
  if constexpr (std::is_move_assignable_v<typename Sequence::value_type>) {
    sequence.erase(std::next(sequence.begin(), first), std::next(sequence.begin(), last));
  } else {
    require(last == static_cast<long long>(sequence.size()), "C++ can remove only the last elements of this type");
    for (; last > first; --last) sequence.pop_back();
  }
}

// Refuses a size that could not fit in this machine's memory.
void require_room(long long count, size_t element_size);

template <class Sequence>
void resize(Sequence& sequence, long long size) {
  using Element = typename Sequence::value_type;
  require_room(size, sizeof(Element));
  const long long present = sequence.size();
  if (size <= present) return erase(sequence, size, present);
  if constexpr (is_repeated_field<Sequence>) {
    require(size < (1LL << 28), "a repeated field cannot have so many elements", TFRAW_ERROR_MEMORY);
    for (long long count = present; count < size; ++count) *sequence.Add() = Element();
  } else if constexpr (std::is_default_constructible_v<Element>) {
    sequence.resize(size);
  } else {
    fail(TFRAW_ERROR_TYPE, "these elements have no default constructor; use push_back");
  }
}

template <class Sequence, class Range>
Sequence* copy_range(const Range& range) {
  return new Sequence(range.begin(), range.end());
}

template <class Span, class Sequence>
Span view_of(Sequence& sequence) {
  if constexpr (std::is_same_v<Span, std::initializer_list<typename Span::value_type>>) {
    // The language cannot make one of a length known only at run time. GCC and Clang both lay it out as this pair.
    const struct { const void* data; size_t size; } parts{sequence.data(), sequence.size()};
    static_assert(sizeof(parts) == sizeof(Span));
    Span list;
    std::memcpy(static_cast<void*>(&list), &parts, sizeof(list));
    return list;
  } else {
    return Span(sequence.data(), sequence.size());
  }
}

template <class Keys, class Keyed>
Keys keys_of(const Keyed& keyed) {
  Keys keys;
  for (const auto& entry : keyed) {
    if constexpr (std::is_same_v<std::decay_t<decltype(entry)>, typename Keys::value_type>) {
      keys.push_back(entry);
    } else {
      keys.push_back(entry.first);
    }
  }
  return keys;
}

template <class Map, class Key>
decltype(auto) value_at(Map& map, const Key& key) {
  auto found = map.find(key);
  require(found != map.end(), "the map has no such key", TFRAW_ERROR_KEY);
  return (found->second);
}

template <class Map, class Key>
void add_default(Map& map, const Key& key) {
  if constexpr (std::is_default_constructible_v<typename Map::mapped_type>) {
    map[key];
  } else {
    value_at(map, key);
  }
}

template <class Map, class Key, class Value>
void assign(Map& map, const Key& key, Value&& value) {
  typename Map::mapped_type copy(std::forward<Value>(value));  // The value may lie in this map, which may rehash.
  if constexpr (std::is_default_constructible_v<typename Map::mapped_type>) {
    assign_to(map[key], std::move(copy));
  } else {
    map.erase(key);
    map.insert({key, std::move(copy)});
  }
}

}  // namespace tfraw
