// Converts numbers between any two of TensorFlow's types. It rounds floats, but never to infinity, and never drops a
// fraction, an imaginary part or the high bits of an integer.
#pragma once

#include <array>
#include <cmath>
#include <cstring>
#include <limits>
#include <utility>

#include "tensorflow/core/framework/type_traits.h"
#include "tensorflow/core/framework/types.h"

#define TFRAW_VECTORIZED [[gnu::flatten, gnu::optimize("O3", "no-trapping-math")]]

namespace tfraw::casts {

using tensorflow::DataType;

// Every number goes through one of these three, so each type needs only a way there and a way back.
enum Form { kSigned, kUnsigned, kReal };
union Wide {
  int64_t whole;
  uint64_t natural;
  double real;
};

// The small floats are made from a float, which could round twice. An odd last bit there says that something was cut off.
inline float rounded_to_odd(double real) {
  float single = static_cast<float>(real);
  uint32_t bits;
  std::memcpy(&bits, &single, sizeof(bits));
  if (std::isfinite(single) && single != real) bits = (bits - (std::abs(single) > std::abs(real))) | 1;
  std::memcpy(&single, &bits, sizeof(bits));
  return single;
}

template <class To, class From>
bool cast(From from, To& to) {
  using Limits = std::numeric_limits<To>;
  if constexpr (Limits::is_integer) {
    to = static_cast<To>(from);
    return (static_cast<From>(to) == from) & ((from < 0) == (Limits::is_signed && static_cast<int64_t>(to) < 0));
  } else if constexpr (std::is_floating_point_v<To>) {
    to = static_cast<To>(from);
    return (std::abs(to) != Limits::infinity()) | (static_cast<double>(to) == static_cast<double>(from));
  } else {
    const double real = static_cast<double>(from);
    to = static_cast<To>(rounded_to_odd(real));
    // The smallest floats have no infinity, and give their largest number instead. Nothing above 7/6 of it rounds to it.
    if (!Limits::has_quiet_NaN) return std::abs(real) < static_cast<double>(Limits::max()) * 7 / 6;
    return std::isfinite(static_cast<double>(to)) || !std::isfinite(real);
  }
}

template <class T>
constexpr Form kFormOf = !std::numeric_limits<T>::is_integer ? kReal : std::is_same_v<T, uint64_t> ? kUnsigned : kSigned;

template <class From>
TFRAW_VECTORIZED void widen(const char* from, Wide* to, int64_t count) {
  for (int64_t i = 0; i < count; ++i) {
    From number;
    std::memcpy(static_cast<void*>(&number), from + i * sizeof(From), sizeof(From));
    if constexpr (kFormOf<From> == kReal) {
      to[i].real = static_cast<double>(number);
    } else {
      to[i].whole = static_cast<int64_t>(number);
    }
  }
}

template <class To>
TFRAW_VECTORIZED bool narrow(Form form, const Wide* __restrict from, char* __restrict place, int64_t count) {
  To* const to = reinterpret_cast<To*>(place);
  int64_t misfits = 0;
  if (form == kSigned) {
    for (int64_t i = 0; i < count; ++i) misfits += !cast(from[i].whole, to[i]);
  } else if (form == kUnsigned) {
    for (int64_t i = 0; i < count; ++i) misfits += !cast(from[i].natural, to[i]);
  } else if constexpr (kFormOf<To> == kReal) {
    for (int64_t i = 0; i < count; ++i) misfits += !cast(from[i].real, to[i]);
  }
  return !misfits;
}

struct Numbers {
  int parts = 0;  // Of one element: two if it is complex, and none if it is no number.
  int part_size = 0;
  Form form = kSigned;
  void (*widen)(const char*, Wide*, int64_t) = nullptr;
  bool (*narrow)(Form, const Wide*, char*, int64_t) = nullptr;
};

template <class T>
auto part_of(std::complex<T>*, int) -> T;
template <class Quantized, class = std::enable_if_t<tensorflow::is_quantized<Quantized>::value>>
auto part_of(Quantized* number, int) -> decltype(number->value);
template <class T>
auto part_of(T*, long) -> T;

template <int type, class T = typename tensorflow::EnumToDataType<static_cast<DataType>(type)>::Type>
constexpr Numbers describe(int) {
  using Part = decltype(part_of(static_cast<T*>(nullptr), 0));
  if constexpr (std::numeric_limits<Part>::is_specialized) {
    return {sizeof(T) / sizeof(Part), sizeof(Part), kFormOf<Part>, widen<Part>, narrow<Part>};
  } else {
    return {};
  }
}
template <int type>
constexpr Numbers describe(long) {
  return {};
}

// Releases differ in the types that they have, so this asks for every number below those of the reference types.
template <int... type>
constexpr std::array<Numbers, sizeof...(type)> describe_all(std::integer_sequence<int, type...>) {
  return {describe<type>(0)...};
}

inline const Numbers& numbers_of(DataType type) {
  static constexpr auto kAll = describe_all(std::make_integer_sequence<int, tensorflow::kDataTypeRefOffset>());
  return kAll[static_cast<size_t>(type) < kAll.size() ? type : tensorflow::DT_INVALID];
}

// Whether numbers of this kind can become those of the other at all. Nothing becomes a bool.
inline bool is_widening(DataType from_type, DataType to_type) {
  const Numbers &from = numbers_of(from_type), &to = numbers_of(to_type);
  return from.parts && from.parts <= to.parts && to_type != tensorflow::DT_BOOL && (from.form != kReal || to.form == kReal);
}

// For types of which `is_widening` holds. False if a number is out of range.
inline bool convert(DataType from_type, const void* source, DataType to_type, void* target, int64_t count) {
  const Numbers &from = numbers_of(from_type), &to = numbers_of(to_type);
  constexpr int64_t kBatch = 256;
  Wide batch[2 * kBatch];
  for (int64_t done = 0; done < count; done += kBatch) {
    const int64_t size = std::min(kBatch, count - done);
    from.widen(static_cast<const char*>(source) + done * from.parts * from.part_size, batch, size * from.parts);
    for (int64_t i = size - 1; from.parts < to.parts && i >= 0; --i) batch[2 * i] = batch[i], batch[2 * i + 1] = {};
    if (!to.narrow(from.form, batch, static_cast<char*>(target) + done * to.parts * to.part_size, size * to.parts)) return false;
  }
  return true;
}

}  // namespace tfraw::casts
