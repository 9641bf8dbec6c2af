// Building graphs with a Scope and the `ops` classes.
#pragma once

#if __has_include("tensorflow/cc/ops/const_op.h")
#include <cmath>
#include <limits>

#include "tensorflow/cc/framework/scope_internal.h"
#include "tensorflow/cc/ops/const_op.h"
#include "tensorflow/core/common_runtime/shape_refiner.h"
#include "tfraw_shim/guards/nodes.h"

namespace tfraw::fields {
TFRAW_EXPOSE(scope_status, tensorflow::Scope::Impl, status_, std::shared_ptr<tensorflow::Status>)
TFRAW_EXPOSE(scope_refiner, tensorflow::Scope::Impl, refiner_, std::shared_ptr<tensorflow::ShapeRefiner>)
TFRAW_EXPOSE(inferred_shapes, tensorflow::ShapeRefiner, node_to_context_, std::set<const tensorflow::Node*>)
}

namespace tfraw::graphs {

using tensorflow::Graph;
using tensorflow::Input;
using tensorflow::Node;
using tensorflow::Operation;
using tensorflow::Output;
using tensorflow::Scope;
using tensorflow::Tensor;

inline Node& node_of(const Operation& operation) {
  require(operation.node(), "this Operation or Output is empty: no op made it");
  nodes::require_live(*operation.node());
  return *operation.node();
}

inline Node& node_of(const Output& output) {
  Node& node = node_of(output.op());
  require_index(output.index(), node.num_outputs());
  return node;
}

inline Output output_of(const Operation& operation, long long index) {
  require_index(index, node_of(operation).num_outputs());
  return Output(operation, index);
}

// Operation::input remembers the inputs that the node had when the Operation was made, which may be gone.
inline Output input_of(const Operation& operation, int index) {
  const tensorflow::Edge* edge;
  require_index(index, node_of(operation).num_inputs());
  require_ok(operation.node()->input_edge(index, &edge));
  return Output(edge->src(), edge->src_output());
}

template <class Other>
void require_in(const Graph&, const Other&) {}

inline void require_in(const Graph& graph, const Operation& operation) { nodes::require_in(graph, &node_of(operation)); }

inline void require_in(const Graph& graph, const Output& output) { nodes::require_in(graph, &node_of(output)); }

inline void require_in(const Graph& graph, const Input& input) {
  if (const Node* node = input.node()) nodes::require_in(graph, node);
}

template <class Items>
void require_each_in(const Graph& graph, const Items& items) {
  for (const auto& item : items) require_in(graph, item);
}

inline void require_in(const Graph& graph, const tensorflow::InputList& list) { require_each_in(graph, list); }
inline void require_in(const Graph& graph, const std::vector<Output>& list) { require_each_in(graph, list); }
inline void require_in(const Graph& graph, const absl::Span<const Input>& list) { require_each_in(graph, list); }
inline void require_in(const Graph& graph, const absl::Span<const Operation>& list) { require_each_in(graph, list); }

// Adds nodes to a scope, all or none. In C++ a bad op only marks its scope, for good; here it leaves no trace.
class Edit {
 public:
  template <class... Arguments>
  explicit Edit(const Scope& scope, const Arguments&... arguments) : scope_(scope), graph_(*scope.graph()) {
    if (!scope.ok()) require_ok(scope.status());
    require_each_in(graph_, scope.control_deps());
    (require_in(graph_, arguments), ...);
    first_id_ = graph_.num_node_ids();
  }

  void finish() {
    if (!scope_.ok()) require_ok(undo());
  }

  void finish(const tensorflow::Status& result) {
    if (result.ok()) return finish();
    undo().IgnoreError();
  }

 private:
  tensorflow::Status undo() {
    for (int id = graph_.num_node_ids(); id-- > first_id_;) {
      Node* const node = graph_.FindNodeId(id);
      if (!node) continue;
      fields::inferred_shapes(*fields::scope_refiner(*scope_.impl())).erase(node);
      graph_.RemoveNode(node);
    }
    nodes::retire_removed(graph_);
    return std::exchange(*fields::scope_status(*scope_.impl()), tensorflow::Status());
  }

  const Scope& scope_;
  Graph& graph_;
  int first_id_;
};

inline const Tensor& value_of(const Input& value) {
  require_ok(value.status());
  require(!value.node() && value.node_name().empty(), "a constant needs a value, not another op's output");
  return value.tensor();
}

inline Output constant(const Scope& scope, const Input& value) {
  return tensorflow::ops::Const(scope, Input::Initializer(value_of(value)));
}

inline Output constant(const Scope& scope, const Input& value, const tensorflow::TensorShape& shape) {
  const Tensor& values = value_of(value);
  require(values.dims() == 0 || values.NumElements() == shape.num_elements(),
          "a constant of this shape needs one value to repeat, or as many as it has elements");
  tensorflow::TensorProto proto;
  if (shape.num_elements() > 0) values.AsProtoField(&proto);  // A TensorProto repeats its last value.
  proto.set_dtype(values.dtype());
  shape.AsProto(proto.mutable_tensor_shape());
  return tensorflow::ops::ConstFromProto(scope, proto);
}

template <class T, class Number>
Tensor scalar_as(Number number) {
  if constexpr (std::is_integral_v<T>) {
    const long double exact = number;
    require(exact >= std::numeric_limits<T>::min() && exact <= std::numeric_limits<T>::max() && exact == std::floor(exact),
            "this dtype cannot hold the number");
  } else {
    const bool overflows = Eigen::numext::isinf(Eigen::numext::real(static_cast<T>(number))) && !std::isinf(double(number));
    require(!overflows, "this dtype cannot hold the number");
  }
  Tensor tensor(tensorflow::DataTypeToEnum<T>::value, tensorflow::TensorShape());
  *static_cast<T*>(tensor.data()) = static_cast<T>(number);
  return tensor;
}

template <class Number, class... Types>
Tensor scalar(Number number, tensorflow::DataType dtype) {
  Tensor tensor;
  const bool found = ((dtype == tensorflow::DataTypeToEnum<Types>::value && (tensor = scalar_as<Types>(number), true)) || ...);
  require(found, "this dtype is no usual type of number: pass an array or a Tensor instead", TFRAW_ERROR_TYPE);
  return tensor;
}

template <class Number>
Output number(const Scope& scope, Number value, tensorflow::DataType dtype) {
  const Tensor tensor = scalar<Number, float, double, Eigen::half, tensorflow::bfloat16, tensorflow::complex64,
                               tensorflow::complex128, bool, int8_t, int16_t, int32_t, int64_t, uint8_t, uint16_t,
                               uint32_t, uint64_t>(value, tensorflow::BaseType(dtype));
  return tensorflow::ops::Const(scope, Input::Initializer(tensor));
}

}  // namespace tfraw::graphs
#endif
