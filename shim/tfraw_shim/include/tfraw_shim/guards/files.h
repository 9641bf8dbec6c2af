// Guards for files and checkpoints.
#pragma once

#include <typeinfo>

#include "tensorflow/core/platform/file_system.h"
#include "tfraw_shim/core.h"

namespace tfraw::files {

// A closed local file crashes whatever writes to it, such as a RecordWriter's destructor. So Close() only flushes it,
// and its descriptor goes with the object.
template <class File>
tensorflow::Status close(File& file) {
  return std::strstr(typeid(file).name(), "PosixWritableFile") ? file.Flush() : file.Close();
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

// A reader fills a tensor that has elements in place, and trusts its type.
template <class Reader, class Tensor>
void require_fits(Reader& reader, const std::string& key, const Tensor& tensor, bool is_slice) {
  auto dtype = tensor.dtype();
  auto shape = tensor.shape();
  if (tensor.NumElements() == 0 || !reader.LookupDtypeAndShape(key, &dtype, &shape).ok()) return;
  require(dtype == tensor.dtype() && (is_slice || shape == tensor.shape()) && tensor.IsInitialized(),
          "the tensor to fill has another dtype or shape than the saved one: pass an empty Tensor()");
}

}  // namespace tfraw::files
