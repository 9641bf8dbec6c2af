// Reading and writing the fields that a plain assignment would get wrong: arrays and bit-fields.
#pragma once

#include "tfraw_shim/core.h"

namespace tfraw::members {

template <class T, size_t N>
T& at(T (&array)[N], long long index) {
  require_index(index, N);
  return array[index];
}

// It may fill its array, and then has no NUL.
template <size_t N>
std::string_view text_in(const char (&array)[N]) {
  return std::string_view(array, strnlen(array, N));
}

template <class Array, class Values>
void require_fit(const Values& values) {
  using Element = std::remove_extent_t<Array>;
  if constexpr (std::is_same_v<Values, std::string>) {
    require(values.size() < std::extent_v<Array>, "this text and its NUL do not fit in the array");
  } else {
    require(values.size() == std::extent_v<Array>, "the array takes exactly as many values as it has elements");
    if constexpr (std::is_array_v<Element>) {
      for (const auto& row : values) require_fit<Element>(row);
    }
  }
}

template <class T, size_t N, class Values>
void assign(T (&array)[N], const Values& values) {
  require_fit<T[N]>(values);
  for (size_t i = 0; i < N; ++i) {
    if constexpr (std::is_array_v<T>) {
      assign(array[i], values[i]);
    } else if constexpr (std::is_same_v<Values, std::string>) {
      array[i] = i < values.size() ? values[i] : '\0';
    } else {
      array[i] = values[i];
    }
  }
}

// Nothing can refer to a bit-field, so `store` assigns it and gives what it then holds.
template <class T, class Store>
void set_bits(T before, T value, Store store) {
  if (store(value) == value) return;
  store(before);
  fail(TFRAW_ERROR_OVERFLOW, std::to_string(static_cast<long long>(value)) + " does not fit in this bit-field");
}

}  // namespace tfraw::members
