#pragma once
#include <chrono>
#include <cstdint>
#include <cwchar>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>
namespace values {
using namespace std::chrono_literals;
inline std::chrono::milliseconds longer(std::chrono::milliseconds d = 5ms) { return d + 1s; }
inline std::chrono::duration<double> halved(const std::chrono::duration<double>& d) { return d / 2; }
inline std::optional<std::chrono::nanoseconds> tiny() { return 2600ns; }
struct Job {
  std::chrono::hours limit = 2h;
  std::filesystem::path folder = "/tmp";
  std::wstring title = L"ü";
};
inline std::filesystem::path child(const std::filesystem::path& folder) { return folder / "x.txt"; }
inline std::vector<std::filesystem::path> parts(std::filesystem::path path) { return {path.begin(), path.end()}; }
inline std::wstring shout(const std::wstring& text) { return text + L"!"; }
inline std::u16string same16(std::u16string text) { return text; }
inline size_t units(std::u16string_view text) { return text.size(); }
inline size_t points(const std::u32string& text) { return text.size(); }
inline size_t length(const wchar_t* text) { return std::wcslen(text); }
inline const char16_t* greeting() { return u"grüß"; }
inline void append(std::wstring* text) { *text += L"é"; }
inline std::wstring through(std::function<std::wstring(const std::wstring&)> f) { return f(L"ä"); }
inline char32_t next(wchar_t c) { return c + 1; }
inline long double precise(const long double& x) { return x / 4; }
inline int each_word(int (*visit)(const char*, int)) { return visit("one", 1) + visit(nullptr, 2); }
inline std::string echo(const char* (*f)(const char*)) { return f("word"); }

enum class Byte : uint8_t { kHigh = 200 };
enum class Huge : uint64_t { kAll = ~0ULL };
enum class Switch : bool { kOff, kOn };
enum Letter : char16_t { kLast = 0xFFFF };
enum Flags { kRead = 1, kWrite = 2 };
constexpr Flags operator|(Flags a, Flags b) { return Flags(int(a) | int(b)); }
inline Switch flipped(Switch s) { return Switch(!bool(s)); }
inline int flags(Flags f = Flags::kRead | Flags::kWrite) { return f; }
inline double tenth(double x = 0.1f) { return x; }
inline long wrapped(long x = -1u) { return x; }
}  // namespace values
