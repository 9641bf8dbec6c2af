// Guards for files.
#pragma once

#include <sys/stat.h>

#include <mutex>
#include <typeinfo>

#include "tensorflow/core/platform/file_system.h"
#include "tfraw_shim/core.h"

namespace tfraw::files {

using tensorflow::Status;
using tensorflow::WritableFile;

// A local file crashes whatever writes to it after Close, such as a RecordWriter's destructor. This one gives a Status.
class ClosableFile final : public WritableFile {
 public:
  explicit ClosableFile(WritableFile* file) : file_(file) {}

  using WritableFile::Append;
  Status Append(tensorflow::StringPiece data) override { return if_open([&] { return file_->Append(data); }); }
  Status Sync() override { return if_open([&] { return file_->Sync(); }); }
  Status Tell(tensorflow::int64* position) override { return if_open([&] { return file_->Tell(position); }); }
  Status Name(tensorflow::StringPiece* name) const override { return file_->Name(name); }

  // Once it is closed, these two have nothing left to do.
  Status Flush() override {
    const std::lock_guard<std::mutex> lock(mutex_);
    return is_closed_ ? Status() : file_->Flush();
  }

  Status Close() override {
    const std::lock_guard<std::mutex> lock(mutex_);
    return std::exchange(is_closed_, true) ? Status() : file_->Close();
  }

 private:
  template <class Action>
  Status if_open(Action action) {
    const std::lock_guard<std::mutex> lock(mutex_);
    return is_closed_ ? tensorflow::errors::FailedPrecondition("this file is closed") : action();
  }

  const std::unique_ptr<WritableFile> file_;
  std::mutex mutex_;
  bool is_closed_ = false;
};

inline bool is_bare_local_file(const WritableFile& file) { return std::strstr(typeid(file).name(), "PosixWritableFile"); }

// After a call that stores a new file in one of its arguments.
template <class... Arguments>
void make_closable(Arguments&... arguments) {
  const auto wrap = [](auto& argument) {
    if constexpr (std::is_base_of_v<std::unique_ptr<WritableFile>, std::decay_t<decltype(argument)>>) {
      if (argument && is_bare_local_file(*argument)) argument.reset(new ClosableFile(argument.release()));
    }
  };
  (wrap(arguments), ...);
}

// A local file that other C++ code has opened can only be flushed. Its descriptor goes with the object.
inline Status close(WritableFile& file) { return is_bare_local_file(file) ? file.Flush() : file.Close(); }

inline bool are_one_file(const std::string& source, const std::string& target) {
  const auto find = [](const std::string& name, struct stat* found) {
    return stat(name.c_str() + (name.rfind("file://", 0) == 0 ? 7 : 0), found) == 0;
  };
  struct stat a, b;
  return source == target || (find(source, &a) && find(target, &b) && a.st_dev == b.st_dev && a.st_ino == b.st_ino);
}

// A target is emptied or replaced before its source is read.
inline void require_distinct(const std::string& source, const std::string& target) {
  if (are_one_file(source, target)) fail(TFRAW_ERROR_VALUE, "the source and the target are the same file: " + target);
}

// Where RandomAccessFile is not abstract, each of its two Read methods is by default a call of the other.
template <class File>
struct Unopened final : File {
  tensorflow::Status Read(tensorflow::uint64, size_t, tensorflow::StringPiece*, char*) const override {
    return tensorflow::errors::FailedPrecondition("this RandomAccessFile was never opened");
  }
};

constexpr const char* kUnopened = "this RandomAccessFile is no file: pass RandomAccessFile.null() to Env.NewRandomAccessFile";

template <class File>
void require_derived(const File& file) {
  require(typeid(file) != typeid(tensorflow::RandomAccessFile), kUnopened);
}

template <class File>
std::string read(const File& file, unsigned long offset, size_t size) {
  if constexpr (!std::is_abstract_v<File>) require(typeid(file) != typeid(Unopened<File>), kUnopened);
  const std::unique_ptr<char[]> scratch(new char[size]);
  tensorflow::StringPiece result;
  const tensorflow::Status status = file.Read(offset, size, &result, scratch.get());
  constexpr int kOutOfRange = 11;  // The file ended first.
  if (static_cast<int>(status.code()) != kOutOfRange) require_ok(status);
  return std::string(result);
}

template <class File>
std::string name_of(const File& file) {
  tensorflow::StringPiece name;
  require_ok(file.Name(&name));
  return std::string(name);
}

}  // namespace tfraw::files
