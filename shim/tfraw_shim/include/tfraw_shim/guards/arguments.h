// Checks of plain arguments that several parts of TensorFlow assume.
#pragma once

#include <algorithm>
#include <functional>
#include <set>

#include "tfraw_shim/core.h"

namespace tfraw::arguments {

inline void require_count(long long count) { require(count >= 0, "a count must not be negative"); }

inline void require_array(const void* items, long long count) {
  require(count <= 0 || items, "an array may be None only if its count is 0");
}

template <class Pointer>
void require_each(const Pointer* items, long long count) {
  require_array(items, count);
  for (long long i = 0; i < count; ++i) require(items[i], "an element of the list is null");
}

inline void require_range(long long first, long long count, long long size) {
  require_index(first, size + 1);
  require_index(count, size - first + 1);
}

template <class Numbers>
void require_increasing(const Numbers& numbers) {
  require(numbers.size() > 0 && std::adjacent_find(numbers.begin(), numbers.end(), std::greater_equal<>()) == numbers.end(),
          "there must be at least one limit, and each must be above the one before");
}

template <class Pairs>
void require_distinct_names(const Pairs& pairs) {
  std::set<std::string> names;
  for (const auto& pair : pairs) require(names.insert(pair.first).second, "a name is given twice");
}

// A default-constructed iterator is the end of every Cord.
template <class CharIterator>
void require_characters(CharIterator cursor, size_t count) {
  for (; count > 0; --count, ++cursor) require(cursor != CharIterator(), "that is past the end", TFRAW_ERROR_INDEX);
}

template <class Tensor>
void require_same_type(const Tensor& source, const Tensor& target) {
  require(source.dtype() == target.dtype(), "the two tensors have different dtypes", TFRAW_ERROR_TYPE);
  require(source.IsInitialized() && target.IsInitialized(), "a tensor has no buffer");
}

template <class Tensor>
void require_rows(const Tensor& tensor, long long first, long long count) {
  require(tensor.dims() > 0, "a scalar has no rows", TFRAW_ERROR_INDEX);
  require_range(first, count, tensor.dim_size(0));
}

// Sizes that do not add up give a Status.
template <class Tensor, class Sizes>
void require_parts(const Tensor& tensor, const Sizes& sizes) {
  unsigned long long total = 0;
  for (const auto size : sizes) total += size;
  if (tensor.dims() == 0 || total != static_cast<unsigned long long>(tensor.dim_size(0))) return;
  for (const auto size : sizes) require_index(size, total + 1);
}

template <class FieldSet>
bool has_group(const FieldSet& fields, const FieldSet& group) {
  for (int i = 0; i < fields.field_count(); ++i) {
    const auto& field = fields.field(i);
    if (field.type() == field.TYPE_GROUP && (&field.group() == &group || has_group(field.group(), group))) return true;
  }
  return false;
}

// Moving fields between the two would make a group its own part.
template <class FieldSet>
void require_unnested(const FieldSet& one, const FieldSet& other) {
  require(!has_group(one, other) && !has_group(other, one), "one of these sets is a part of the other");
}

// Some functions take a tensor by pointer where their siblings take a reference.
template <class T>
const T& object(const T& value) {
  return value;
}
template <class T>
const T& object(T* pointer) {
  return *TFRAW_NOT_NULL(pointer, "an argument");
}

}  // namespace tfraw::arguments
