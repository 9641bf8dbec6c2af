// Protobuf's text format.
#pragma once

#include "google/protobuf/io/tokenizer.h"
#include "google/protobuf/text_format.h"
#include "tfraw_shim/core.h"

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
  if (!parser.ParseFromString(text, TFRAW_NOT_NULL(message, "message"))) fail(TFRAW_ERROR_VALUE, error.text);
}

inline std::string print_text(const google::protobuf::Message& message) {
  std::string text;
  google::protobuf::TextFormat::PrintToString(message, &text);
  return text;
}

}  // namespace tfraw::messages
