// Gives loose values the types that an op's definition, its attributes and its other inputs call for.
#pragma once

#include "tensorflow/core/framework/node_def.pb.h"
#include "tensorflow/core/framework/op_def.pb.h"
#include "tfraw_shim/helpers/values.h"

namespace tfraw::runner_inputs {

using namespace tensorflow;
using Tensors = gtl::InlinedVector<Tensor, 4>;
using Lengths = gtl::InlinedVector<int, 4>;

// Params held a pointer to the vector before it held a span.
template <class Field, class Values>
void point_to(Field& field, const Values& values) {
  if constexpr (std::is_pointer_v<Field>) {
    field = &values;
  } else {
    field = values;
  }
}

// Makes the tensor for the value at this place among the tensors. Unless the type is required, it is only preferred.
using Convert = std::function<Tensor(int place, DataType type, bool is_required)>;

class Typing {
 public:
  Typing() = default;
  Typing(const OpDef& op, const NodeDef& node) {
    for (const OpDef::ArgDef& arg : op.input_arg()) {
      const auto given = node.attr().find(arg.type_attr());
      Input input = {given == node.attr().end() ? arg.type() : given->second.type(), DT_INVALID, kAlone};
      for (int i = 0; i < op.attr_size(); ++i) {
        if (op.attr(i).name() == arg.type_attr()) input.preferred = op.attr(i).default_value().type(), input.attr = i;
      }
      inputs_.push_back(input);
    }
    attr_count_ = op.attr_size();
  }

  // Appends the tensors, those of lists in line, and the length of each list. A loose value that does not
  // fit, or has no type, goes to `convert`. Without that, the result is false.
  bool take(const tfraw_exchange& exchange, Tensors& tensors, Lengths& lengths, const Convert* convert) const {
    gtl::InlinedVector<DataType, 16> types(attr_count_, DT_INVALID);
    gtl::InlinedVector<Loose, 4> loose;
    const tfraw_value *value = exchange.inputs, *const end = value + exchange.input_count;
    for (const Input* input = inputs_.data(); value != end; ++input) {
      require(input != inputs_.data() + inputs_.size(), "there are more values than the op has inputs");
      int64_t count = 1;
      if (value->kind == TFRAW_VALUE_LIST) {
        count = value++->length;
        require(0 <= count && count <= end - value, "a list is longer than the values that follow it");
        lengths.push_back(count);
      }
      for (; count > 0; --count, ++value) {
        if (value->kind == TFRAW_VALUE_LOOSE) {
          loose.push_back({value, input, tensors.size()});
          tensors.emplace_back();
        } else {
          tensors.push_back(values::as_it_is(*value));
          if (input->attr != kAlone) types[input->attr] = tensors.back().dtype();
        }
      }
    }
    for (const Loose& each : loose) {
      const Input& input = *each.input;
      Tensor& tensor = tensors[each.place];
      const DataType type = input.fixed != DT_INVALID || input.attr == kAlone ? input.fixed : types[input.attr];
      const DataType wanted = type == DT_INVALID ? input.preferred : type;
      const auto fits = [&](DataType as) { return each.value->type && values::to_tensor(*each.value, as, tensor) == values::Fit::kYes; };
      if (!fits(wanted) && !(type == DT_INVALID && fits(DT_INVALID))) {
        if (!convert) return false;
        tensor = (*convert)(each.place, wanted, type != DT_INVALID);
      }
      if (input.attr != kAlone) types[input.attr] = tensor.dtype();
    }
    return true;
  }

 private:
  static constexpr int kAlone = -1;

  struct Input {
    DataType fixed;      // By the op or a given attribute.
    DataType preferred;  // The attribute's default.
    int attr;            // Which one has its type.
  };
  struct Loose {
    const tfraw_value* value;
    const Input* input;
    size_t place;
  };

  std::vector<Input> inputs_;
  int attr_count_ = 0;
};

}  // namespace tfraw::runner_inputs
