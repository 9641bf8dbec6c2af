// Protobuf's text format, and the descriptors of a message.
#pragma once

#include <set>

#include "google/protobuf/descriptor.pb.h"
#include "google/protobuf/io/tokenizer.h"
#include "google/protobuf/text_format.h"
#include "tensorflow/core/lib/strings/proto_serialization.h"
#include "tfraw_shim/core.h"
#include "tfraw_shim/guards/serializing.h"

namespace tfraw::messages {

// Protobuf renamed the method, so this has both names and marks neither as an override.
class FirstError : public google::protobuf::io::ErrorCollector {
 public:
  void AddError(int line, int column, const std::string& message) { RecordError(line, column, message); }
  void RecordError(int line, int column, absl::string_view message) {
    if (text.empty()) text = "line " + std::to_string(line + 1) + ", column " + std::to_string(column + 1) + ": " + std::string(message);
  }
  std::string text;
};

inline void parse_text(const std::string& text, google::protobuf::Message* message) {
  FirstError error;
  google::protobuf::TextFormat::Parser parser;
  parser.RecordErrorsTo(&error);
  parser.SetRecursionLimit(100);  // That of the binary format. Without one, deep nesting overflows the stack.
  if (!parser.ParseFromString(text, TFRAW_NOT_NULL(message, "message"))) {
    fail(TFRAW_ERROR_VALUE, error.text);
  }
}

inline std::string print_text(const google::protobuf::Message& message) {
  serializing::require_parsable(message);
  std::string text;
  google::protobuf::TextFormat::PrintToString(message, &text);
  serializing::require_no(serializing::flaw_in_size(text.size()), message);
  for (size_t at = 0; (at = text.find_first_not_of(" \n", at)) != text.npos; at = text.find('\n', at)) {
    require(!std::isdigit(text[at]), "text cannot hold this message's unknown fields: call DiscardUnknownFields() first");
  }
  return text;
}

inline std::string print_abridged(const google::protobuf::Message& message, int longest_string) {
  google::protobuf::TextFormat::Printer printer;
  printer.SetTruncateStringFieldLongerThan(longest_string);
  std::string text;
  printer.PrintToString(message, &text);
  return text;
}

// Equal maps have equal bytes here, whatever their order.
inline bool have_same_fields(const google::protobuf::MessageLite& a, const google::protobuf::MessageLite& b) {
  const size_t size = a.ByteSizeLong();
  if (a.GetTypeName() != b.GetTypeName() || size != b.ByteSizeLong()) return false;
  require(size <= INT_MAX, "messages of more than 2 GiB cannot be compared");
  return tensorflow::AreSerializedProtosEqual(a, b);
}

inline void add_file(const google::protobuf::FileDescriptor* file, std::set<const void*>& seen,
                     google::protobuf::FileDescriptorSet& files) {
  if (!seen.insert(file).second) return;
  for (int i = 0; i < file->dependency_count(); ++i) add_file(file->dependency(i), seen, files);
  file->CopyTo(files.add_file());
}

inline std::string serialize_descriptors(const google::protobuf::Message& message) {
  std::set<const void*> seen;
  google::protobuf::FileDescriptorSet files;
  add_file(message.GetDescriptor()->file(), seen, files);
  return files.SerializeAsString();
}

}  // namespace tfraw::messages
