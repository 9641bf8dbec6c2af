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

// Appends fields in the text format until `text` is longer than `limit`, so the time does not grow with the message.
inline void print_start(const google::protobuf::Message& message, const google::protobuf::TextFormat::Printer& printer,
                        size_t limit, std::string& text) {
  const google::protobuf::Reflection& reflection = *message.GetReflection();
  std::vector<const google::protobuf::FieldDescriptor*> fields;
  reflection.ListFields(message, &fields);
  for (const auto* field : fields) {
    std::vector<std::string> items;
    const int count = field->is_repeated() ? reflection.FieldSize(message, field) : 1;
    for (size_t i = 0, size = text.size(); i < static_cast<size_t>(count) && (field->is_map() ? i : size) <= limit; ++i) {
      std::string item, value;
      if (field->cpp_type() == field->CPPTYPE_MESSAGE) {
        const auto& part = field->is_repeated() ? reflection.GetRepeatedMessage(message, field, i) : reflection.GetMessage(message, field);
        item = std::string(field->name()) + " { ";
        if (item.size() < limit) print_start(part, printer, limit - item.size(), value);
        item += value + "} ";
      } else {
        printer.PrintFieldValueToString(message, field, field->is_repeated() ? i : -1, &value);
        item = std::string(field->name()) + ": " + value + " ";
      }
      size += items.emplace_back(std::move(item)).size();
    }
    if (field->is_map()) std::sort(items.begin(), items.end());
    for (const std::string& item : items) text += item;
    if (text.size() > limit) return;
  }
}

inline std::string print_abridged(const google::protobuf::Message& message, int longest_string) {
  google::protobuf::TextFormat::Printer printer;
  printer.SetTruncateStringFieldLongerThan(longest_string);
  std::string text;
  printer.PrintToString(message, &text);
  return text;
}

inline std::string start_of_text(const google::protobuf::Message& message, int length) {
  google::protobuf::TextFormat::Printer printer;
  printer.SetTruncateStringFieldLongerThan(length);
  std::string text;
  print_start(message, printer, std::max(length, 0), text);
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
