// The CRC-32C of checkpoints and records. The stock wheel computes it from tables, which takes several times as long as
// reading the file, although every x86-64 processor that it runs on has an instruction for it.
#pragma once

#include <cstring>

#include "tensorflow/core/lib/hash/crc32c.h"

namespace tfraw::checksums {

#ifdef __x86_64__
namespace detail {

constexpr size_t kLane = 256;

[[gnu::target("sse4.2"), gnu::always_inline]] inline uint64_t add_word(uint64_t state, const char* data) {
  uint64_t word;
  std::memcpy(&word, data, sizeof(word));
  return __builtin_ia32_crc32di(state, word);
}

// What a lane of zeros makes of a state. That is linear, so each byte of the state has a table.
struct LaneOfZeros {
  [[gnu::target("sse4.2")]] LaneOfZeros() {
    for (uint32_t entry = 0; entry < 4 * 256; ++entry) {
      uint64_t state = entry % 256 << entry / 256 * 8;
      for (size_t i = 0; i < kLane; i += 8) state = __builtin_ia32_crc32di(state, 0);
      tables[entry / 256][entry % 256] = state;
    }
  }

  [[gnu::always_inline]] uint32_t after(uint32_t state) const {
    return tables[0][state & 255] ^ tables[1][state >> 8 & 255] ^ tables[2][state >> 16 & 255] ^ tables[3][state >> 24];
  }

  uint32_t tables[4][256];
};

}  // namespace detail

// The instruction takes three cycles and can start in each, so three lanes of the data go side by side.
[[gnu::target("sse4.2")]] inline uint32_t extend(uint32_t checksum, const char* data, size_t size) {
  using namespace detail;
  uint64_t state = ~checksum;
  for (; size >= 3 * kLane; size -= 3 * kLane, data += 3 * kLane) {
    static const LaneOfZeros zeros;
    uint64_t first = 0, second = 0, third = 0;
    for (const char* word = data; word < data + kLane; word += 8) {
      first = add_word(first, word), second = add_word(second, word + kLane), third = add_word(third, word + 2 * kLane);
    }
    state = zeros.after(zeros.after(zeros.after(state) ^ first) ^ second) ^ third;
  }
  for (; size >= 8; size -= 8, data += 8) state = add_word(state, data);
  for (; size; --size, ++data) state = __builtin_ia32_crc32qi(state, *data);
  return ~state;
}
#else
inline uint32_t extend(uint32_t checksum, const char* data, size_t size) { return tensorflow::crc32c::Extend(checksum, data, size); }
#endif

// As the files store it.
inline uint32_t masked(const char* data, size_t size) { return tensorflow::crc32c::Mask(extend(0, data, size)); }

}  // namespace tfraw::checksums
