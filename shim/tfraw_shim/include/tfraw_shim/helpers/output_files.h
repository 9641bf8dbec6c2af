// A file for a writer that has a buffer of its own. TensorFlow's local files split each write in two at stdio's buffer.
#pragma once

#if __has_include("tensorflow/core/framework/node_properties.h")
#include <fcntl.h>
#include <linux/magic.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "tensorflow/core/platform/env.h"
#include "tensorflow/core/platform/errors.h"
#include "tfraw_shim/core.h"

namespace tfraw::output_files {

class Unbuffered final : public tensorflow::WritableFile {
 public:
  explicit Unbuffered(const std::string& path) : path_(path) {
    descriptor_ = ::open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    require_ok(status_if(descriptor_ < 0));
    struct statfs system;
    reserves_ = fstatfs(descriptor_, &system) == 0 && system.f_type == EXT4_SUPER_MAGIC;
  }
  ~Unbuffered() override { Close().IgnoreError(); }

  using WritableFile::Append;
  tensorflow::Status Append(tensorflow::StringPiece data) override {
    reserve(size_ + data.size());
    while (!data.empty()) {
      const ssize_t count = ::write(descriptor_, data.data(), data.size());
      if (count < 0 && errno != EINTR) return status_if(true);
      if (count > 0) data.remove_prefix(count), size_ += count;
    }
    return {};
  }

  tensorflow::Status Close() override {
    if (descriptor_ < 0) return {};
    tensorflow::Status status = status_if(reserved_ > size_ && ftruncate(descriptor_, size_) != 0);
    status.Update(status_if(::close(std::exchange(descriptor_, -1)) != 0));
    return status;
  }

  tensorflow::Status Flush() override { return {}; }
  tensorflow::Status Sync() override { return status_if(fsync(descriptor_) != 0); }

 private:
  tensorflow::Status status_if(bool failed) const { return failed ? tsl::errors::IOError(path_, errno) : tensorflow::Status(); }

  // Accounting for each new block as it is written takes ext4 a third of its time. If this fails, the writes will tell.
  void reserve(off_t end) {
    constexpr off_t kLeast = 1 << 20, kMostAhead = 16 << 20;
    if (!reserves_ || end <= std::max(reserved_, kLeast)) return;
    reserved_ = end + std::min(end, kMostAhead);
    reserves_ = fallocate(descriptor_, FALLOC_FL_KEEP_SIZE, size_, reserved_ - size_) == 0;
  }

  const std::string path_;
  int descriptor_;
  bool reserves_;
  off_t size_ = 0, reserved_ = 0;
};

inline std::unique_ptr<tensorflow::WritableFile> open(const std::string& path) {
  if (path.find("://") == std::string::npos) return std::make_unique<Unbuffered>(path);
  std::unique_ptr<tensorflow::WritableFile> file;
  require_ok(tensorflow::Env::Default()->NewWritableFile(path, &file));
  return file;
}

}  // namespace tfraw::output_files
#endif
