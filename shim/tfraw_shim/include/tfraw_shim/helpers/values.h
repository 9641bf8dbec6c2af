// Makes tensors of the values in `tfraw/values.h`, and hands tensors back.
#pragma once

#include <cmath>
#include <cstdlib>
#include <limits>

#include "tfraw/values.h"
#include "tfraw_shim/helpers/tensors.h"

namespace tfraw::values {

using tensorflow::DataType;
using tensorflow::Tensor;
using Outputs = tensorflow::gtl::InlinedVector<std::unique_ptr<Tensor>, 4>;

// kUnsure leaves the value to the caller's language, which may round it otherwise, or warn.
enum class Fit { kYes, kNo, kUnsure };

template <class To, class From>
Fit convert(From from, To& to) {
  if constexpr (std::is_integral_v<To>) {
    to = static_cast<To>(from);
    return static_cast<From>(to) == from && (from >= 0 || std::is_signed_v<To>) ? Fit::kYes : Fit::kNo;
  } else if constexpr (std::is_floating_point_v<To>) {
    to = static_cast<To>(from);
    return std::isinf(to) && !std::isinf(from) ? Fit::kUnsure : Fit::kYes;
  } else if constexpr (sizeof(To) == 2) {
    const float single = static_cast<float>(from);
    uint32_t bits;
    std::memcpy(&bits, &single, sizeof(bits));
    to = static_cast<To>(single);
    const bool may_round_twice = bits % 4096 == 0 && static_cast<long double>(single) != static_cast<long double>(from);
    return may_round_twice || !std::isfinite(static_cast<float>(to)) ? Fit::kUnsure : Fit::kYes;
  } else {
    typename To::value_type real;
    const Fit fit = convert(from, real);
    to = real;
    return fit;
  }
}

template <class To, class From>
Fit convert_all(const void* from, void* to, int64_t count) {
  if constexpr (std::is_integral_v<To> && !std::is_integral_v<From>) {
    return count ? Fit::kNo : Fit::kYes;
  } else {
    for (int64_t i = 0; i < count; ++i) {
      From number;
      std::memcpy(&number, static_cast<const char*>(from) + i * sizeof(From), sizeof(From));
      if (const Fit fit = convert(number, static_cast<To*>(to)[i]); fit != Fit::kYes) return fit;
    }
    return Fit::kYes;
  }
}

using Converter = Fit (*)(const void*, void*, int64_t);

template <class From>
Converter converter_to(DataType type) {
  using namespace tensorflow;
  switch (type) {
    case DT_FLOAT: return convert_all<float, From>;
    case DT_DOUBLE: return convert_all<double, From>;
    case DT_HALF: return convert_all<Eigen::half, From>;
    case DT_BFLOAT16: return convert_all<bfloat16, From>;
    case DT_COMPLEX64: return convert_all<complex64, From>;
    case DT_COMPLEX128: return convert_all<complex128, From>;
    case DT_INT8: return convert_all<int8_t, From>;
    case DT_INT16: return convert_all<int16_t, From>;
    case DT_INT32: return convert_all<int32_t, From>;
    case DT_INT64: return convert_all<int64_t, From>;
    case DT_UINT8: return convert_all<uint8_t, From>;
    case DT_UINT16: return convert_all<uint16_t, From>;
    case DT_UINT32: return convert_all<uint32_t, From>;
    case DT_UINT64: return convert_all<uint64_t, From>;
    default: return nullptr;
  }
}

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

// It rounds floats, but never drops a fraction or the high bits of an integer.
inline Fit as_type(const tfraw_value& value, DataType type, Tensor& tensor) {
  if (value.kind == TFRAW_VALUE_TENSOR || value.type == type) return tensor = as_it_is(value), Fit::kYes;
  const Converter converter = value.type == tensorflow::DT_INT64    ? converter_to<int64_t>(type)
                              : value.type == tensorflow::DT_DOUBLE ? converter_to<double>(type)
                                                                    : nullptr;
  if (!converter) return Fit::kUnsure;
  tensor = allocate(type, value);
  return converter(value.data, tensorflow::DMAHelper::base(&tensor), tensor.NumElements());
}

// With no type, loose integers become int32 if they fit, and loose floats float, as in TensorFlow's Python API.
inline Fit to_tensor(const tfraw_value& value, DataType type, Tensor& tensor) {
  if (type != tensorflow::DT_INVALID) return as_type(value, type, tensor);
  if (value.kind == TFRAW_VALUE_LOOSE) {
    if (value.type == tensorflow::DT_DOUBLE) return as_type(value, tensorflow::DT_FLOAT, tensor);
    if (value.type == tensorflow::DT_INT64 && as_type(value, tensorflow::DT_INT32, tensor) == Fit::kYes) return Fit::kYes;
  }
  return tensor = as_it_is(value), Fit::kYes;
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
  tfraw_exchange& exchange = at<tfraw_exchange>(address);
  Outputs outputs;
  for (size_t i = 0; i < exchange.input_count; ++i) {
    outputs.push_back(std::make_unique<Tensor>());
    if (to_tensor(exchange.inputs[i], type, *outputs.back()) != Fit::kYes) return false;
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
