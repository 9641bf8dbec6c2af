#pragma once
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>
namespace file_names {
using Text = const std::string&;
// Each gives the size of what may have a NUL in it.
inline int save(Text outputFileName, Text file_contents) { return file_contents.size(); }
inline int search(const std::vector<std::string>& include_dirs, std::string_view profile) { return profile.size(); }
inline int touch(const std::filesystem::path& where, Text text) { return text.size(); }
inline int MoveFile(Text from, Text to, Text note) { return note.size(); }
inline int WriteFile(Text name, Text src) { return src.size(); }
inline int LoadFile(Text, Text key) { return key.size(); }
inline int by_rule(Text database, Text path) { return path.size(); }
struct Job {
  void set_log_path(std::string value) {}
  int AppendToFile(Text value) { return value.size(); }
  std::string cache_dir, payload;
};
}  // namespace file_names
