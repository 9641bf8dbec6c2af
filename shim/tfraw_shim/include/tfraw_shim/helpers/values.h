// Makes tensors of the values in `tfraw/values.h`, and hands tensors back.
#pragma once

#include <cstdlib>

#include "tfraw/values.h"
#include "tfraw_shim/helpers/casts.h"
#include "tfraw_shim/helpers/tensors.h"

namespace tfraw::values {

using tensorflow::DataType;
using tensorflow::Tensor;
using Outputs = tensorflow::gtl::InlinedVector<std::unique_ptr<Tensor>, 4>;

enum class Fit { kYes, kOtherKind, kOutOfRange };

inline Tensor allocate(DataType type, const tfraw_value& value) {
  require(0 <= value.length && value.length < TFRAW_MOST_DIMENSIONS, "a tensor cannot have this rank");
  const tensorflow::TensorShape shape = sizes::shape_of(value.sizes, value.length);
  require(value.data || !shape.num_elements(), "a value with elements has no data");
  tensors::require_room_for(type, shape);
  Tensor tensor(type, shape);
  tensors::require_allocated(tensor);
  return tensor;
}

inline DataType type_of(const tfraw_value& value) {
  require(tensorflow::DataType_IsValid(value.type), "this number is not a DataType");
  return static_cast<DataType>(value.type);
}

// The elements are new and own nothing. Making them again lets the compiler drop the cases of `assign` for old contents.
[[gnu::flatten]] inline void fill_strings(tensorflow::tstring* elements, const tfraw_string* strings, int64_t count) {
  for (int64_t i = 0; i < count; ++i) {
    const auto [data, size] = strings[i];
    new (elements + i) tensorflow::tstring(text_at(data, size), size);
  }
}

// A Tensor or an array, with the type that it has.
inline Tensor as_it_is(const tfraw_value& value) {
  if (value.kind == TFRAW_VALUE_TENSOR) return *static_cast<const Tensor*>(TFRAW_NOT_NULL(value.data, "a tensor"));
  require(value.kind == TFRAW_VALUE_ARRAY || value.kind == TFRAW_VALUE_LOOSE, "this input is no tensor or array");
  const DataType type = type_of(value);
  if (type != tensorflow::DT_STRING) tensors::require_plain(type);
  Tensor tensor = allocate(type, value);
  void* const elements = tensorflow::DMAHelper::base(&tensor);
  const int64_t count = tensor.NumElements();
  if (type == tensorflow::DT_STRING) {
    fill_strings(static_cast<tensorflow::tstring*>(elements), static_cast<const tfraw_string*>(value.data), count);
  } else if (count) {
    std::memcpy(elements, value.data, count * tensorflow::DataTypeSize(type));
  }
  return tensor;
}

// A loose bool may stand for a number, as in Python. With no elements, any type will do.
inline Fit as_type(const tfraw_value& value, DataType type, Tensor& tensor) {
  if (value.kind == TFRAW_VALUE_TENSOR || value.type == type) return tensor = as_it_is(value), Fit::kYes;
  if (type != tensorflow::DT_STRING && !casts::numbers_of(type).parts) return Fit::kOtherKind;
  tensor = allocate(type, value);
  if (!tensor.NumElements()) return Fit::kYes;
  const DataType given = type_of(value);
  if (!casts::is_widening(given, type) || (given == tensorflow::DT_BOOL && value.kind != TFRAW_VALUE_LOOSE)) return Fit::kOtherKind;
  const bool fits = casts::convert(given, value.data, type, tensorflow::DMAHelper::base(&tensor), tensor.NumElements());
  return fits ? Fit::kYes : Fit::kOutOfRange;
}

// With no type, loose integers become int32 or else int64, and loose floats float, as in TensorFlow's Python API.
inline Fit to_tensor(const tfraw_value& value, DataType type, Tensor& tensor) {
  using namespace tensorflow;
  if (type != DT_INVALID) return as_type(value, type, tensor);
  if (value.kind != TFRAW_VALUE_LOOSE) return tensor = as_it_is(value), Fit::kYes;
  type = type_of(value);
  if (!DataTypeIsInteger(type)) return as_type(value, DataTypeIsFloating(type) ? DT_FLOAT : type, tensor);
  return as_type(value, DT_INT32, tensor) == Fit::kYes ? Fit::kYes : as_type(value, DT_INT64, tensor);
}

template <class T>
T& at(uintptr_t address) {
  T* const object = reinterpret_cast<T*>(address);
  return *TFRAW_NOT_NULL(object, "the address");
}

inline void hand_over(Outputs& outputs, tfraw_exchange& exchange) {
  if (outputs.size() > exchange.room) {
    void* block = std::malloc(outputs.size() * sizeof(void*));
    if (!block) throw std::bad_alloc();
    exchange.outputs = static_cast<void**>(block), exchange.room = outputs.size();
  }
  exchange.output_count = 0;
  for (std::unique_ptr<Tensor>& output : outputs) exchange.outputs[exchange.output_count++] = output.release();
}

// Gives a tensor for each input.
inline bool make_tensors(uintptr_t address, DataType type) {
  using tensorflow::DataTypeString;
  tfraw_exchange& exchange = at<tfraw_exchange>(address);
  Outputs outputs;
  for (const tfraw_value* value = exchange.inputs; value != exchange.inputs + exchange.input_count; ++value) {
    outputs.push_back(std::make_unique<Tensor>());
    const Fit fit = to_tensor(*value, type, *outputs.back());
    if (fit == Fit::kOutOfRange) fail(TFRAW_ERROR_OVERFLOW, "a value is out of range for " + DataTypeString(outputs.back()->dtype()));
    if (fit == Fit::kOtherKind) {
      fail(TFRAW_ERROR_TYPE, "cannot make a tensor of " + DataTypeString(type) + " from " + DataTypeString(type_of(*value)) + " values");
    }
  }
  return hand_over(outputs, exchange), true;
}

// The view holds for as long as the result lives, whatever becomes of `tensor`.
inline Tensor view(const Tensor& tensor, uintptr_t address) {
  require(tensor.IsInitialized(), "this tensor has no memory");
  tfraw_view& view = at<tfraw_view>(address);
  view.data = const_cast<void*>(tensorflow::DMAHelper::base(&tensor));
  view.type = tensor.dtype(), view.is_writable = tensors::is_writable(tensor), view.rank = tensor.dims();
  for (int d = 0; d < view.rank; ++d) view.sizes[d] = tensor.dim_size(d);
  return tensor;
}

// Fills an array of tfraw_strings, which point into the tensor and have no NUL at their ends.
inline void view_strings(const Tensor& tensor, uintptr_t address) {
  require(tensor.dtype() == tensorflow::DT_STRING, "this is not a string tensor", TFRAW_ERROR_TYPE);
  require(tensor.IsInitialized(), "this tensor has no memory");
  const auto* strings = static_cast<const tensorflow::tstring*>(tensorflow::DMAHelper::base(&tensor));
  tfraw_string* views = &at<tfraw_string>(address);
  for (int64_t i = 0, count = tensor.NumElements(); i < count; ++i) views[i] = {strings[i].data(), strings[i].size()};
}

}  // namespace tfraw::values
