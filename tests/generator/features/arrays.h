#pragma once
#include <array>
#include <cstdint>
#include <cstring>
#include <string>
namespace arrays {
struct Cell {
  int x, y;
};
enum Shade : uint8_t { kDark = 1, kLight = 200 };
struct Record {
  int counts[3] = {1, 2, 3};
  double grid[2][3] = {{1, 2, 3}, {4, 5, 6}};
  char name[6] = "ab";
  const char tag[2] = {'o', 'k'};
  char after = '!';
  Cell cells[2] = {{1, 2}, {3, 4}};
  std::string words[2] = {"a", "b"};
  Cell* links[2] = {};
  Shade shades[2] = {kDark, kLight};
  std::array<float, 2> pair = {0.5f, 1.5f};
  static constexpr int kPrimes[3] = {2, 3, 5};
};
struct Bits {
  unsigned low : 3;
  int sign : 4;
  bool flag : 1;
  Shade shade : 2;
  uint64_t wide : 40;
};
typedef float Vec3[3];
inline void fill(int out[16]) {
  for (int i = 0; i < 16; ++i) out[i] = i;
}
inline float sum3(const Vec3 v) { return v[0] + v[1] + v[2]; }
inline int by_reference(const int (&v)[2]) { return v[0] * v[1]; }
inline int trace(const int m[2][2]) { return m[0][0] + m[1][1]; }
inline int last_of_key(const char key[8]) { return key[7]; }
inline int second_x(const Cell cells[2]) { return cells[1].x; }
inline const int (&table())[3] { return Record::kPrimes; }
inline std::array<int, 3> reversed(const std::array<int, 3>& v) { return {v[2], v[1], v[0]}; }
inline void label(std::array<std::string, 2>& out) { out = {"x", "y"}; }
}  // namespace arrays
