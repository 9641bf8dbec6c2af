// The functions that one KernelRunner can call. Each runner has its own, so equal names never meet.
#pragma once

#include "tensorflow/core/framework/node_def_util.h"
#include "tfraw_shim/helpers/op_traits.h"
#include "tfraw_shim/helpers/rewrites.h"
#include "tfraw_shim/helpers/runner_host.h"

#if __has_include("tensorflow/core/framework/node_properties.h")
#include "tensorflow/core/common_runtime/rendezvous_mgr.h"
#define TFRAW_RUNS_FUNCTIONS 1
#endif

namespace tfraw::runner_functions {

using namespace tensorflow;

inline bool has_function_attr(const OpDef& op) {
  for (const auto& attr : op.attr()) {
    if (attr.type() == "func" || attr.type() == "list(func)") return true;
  }
  return false;
}

// A hand-written function need not say in its signature that it has state.
inline bool may_keep_inputs(const FunctionDefLibrary& library) {
  for (const FunctionDef& function : library.function()) {
    for (const NodeDef& node : function.node_def()) {
      const OpDef* op = nullptr;
      if (!OpRegistry::Global()->LookUpOpDef(node.op(), &op).ok()) continue;
      if (op_traits::may_keep_inputs(*op)) return true;
    }
  }
  return false;
}

class Runtime {
 public:
  // It takes the attribute `_config` out of `node`. That is a serialised ConfigProto, with the options for Grappler.
  Runtime(const FunctionDefLibrary& functions, const DeviceMgr* devices, NodeDef& node) {
    require_ok(library.AddLibrary(functions));
    require(config_.ParseFromString((*node.mutable_attr())["_config"].s()), "the attribute _config is no ConfigProto");
    node.mutable_attr()->erase("_config");
    config_.set_allow_soft_placement(true);
#ifdef TFRAW_RUNS_FUNCTIONS
    require(devices->HostCPU(), "the DeviceMgr has no CPU");
    Rendezvous::Factory within_this_process([](int64_t, const DeviceMgr* devices, core::RefCountPtr<Rendezvous>* out) {
      out->reset(new RefCountedIntraProcessRendezvous(devices));
      return Status();
    });
    process_ = std::make_unique<ProcessFunctionLibraryRuntime>(devices, Env::Default(), &config_, TF_GRAPH_DEF_VERSION,
                                                               &library, OptimizerOptions(), nullptr, nullptr, nullptr,
                                                               within_this_process);
    on_cpu = process_->GetFLR(devices->HostCPU()->name());
#else
    fail_with_code(error::UNIMPLEMENTED, "this release of TensorFlow needs a graph to call a function");
#endif
  }

  // A call as `tf.function` makes it, so that Grappler and XLA see the function. `node` names that as its op.
  NodeDef partitioned_call(const NodeDef& node, const FunctionDef& function) const {
    DataTypeVector inputs, outputs;
    require_ok(InOutTypesForNode(node, function.signature(), &inputs, &outputs));
    NodeDef call;
    call.set_name(node.name());
    call.set_op("StatefulPartitionedCall");
    *call.mutable_input() = node.input();
    NameAttrList callee;
    callee.set_name(node.op());
    *callee.mutable_attr() = node.attr();
    AddNodeAttr("f", callee, &call);
    AddNodeAttr("Tin", inputs, &call);
    AddNodeAttr("Tout", outputs, &call);
    AddNodeAttr("config", "", &call);
    AddNodeAttr("config_proto", config_.SerializeAsString(), &call);
    AddNodeAttr("executor_type", "", &call);
    const auto compile = function.attr().find("_XlaMustCompile");
    if (compile != function.attr().end()) call.mutable_attr()->insert(*compile);
    return call;
  }

  void apply_graph_passes(NodeDef& call) const {
    if (call.op() != "PartitionedCall" && call.op() != "StatefulPartitionedCall") {
      return require(rewrites::passes().empty(), "a graph pass cannot reach the functions of this Kernel: use a Function");
    }
    auto& attrs = *call.mutable_attr();
    const FunctionDef* function = library.Find(attrs["f"].func().name());
    ConfigProto config;
    if (!function || !config.ParseFromString(attrs["config_proto"].s())) return;  // The kernel says what is wrong.
    attrs["config_proto"].set_s(rewrites::config_for(*function, config).SerializeAsString());
    // TensorFlow reuses what it prepared for equal attributes.
    (*attrs["f"].mutable_func()->mutable_attr())["_prepared_at"].set_i(rewrites::now());
  }

  FunctionLibraryDefinition library{OpRegistry::Global(), FunctionDefLibrary()};
  FunctionLibraryRuntime* on_cpu = nullptr;

 private:
  ConfigProto config_;
  std::unique_ptr<ProcessFunctionLibraryRuntime> process_;
};

// The shapes that a function was traced for. Its body may have taken them for granted.
inline std::vector<PartialTensorShape> traced_shapes(const FunctionDef& function) {
  std::vector<PartialTensorShape> shapes;
  for (const OpDef::ArgDef& arg : function.signature().input_arg()) {
    if (!arg.number_attr().empty() || !arg.type_list_attr().empty()) break;
    const auto described = function.arg_attr().find(shapes.size());
    shapes.emplace_back();
    if (described == function.arg_attr().end() || arg.type() == DT_RESOURCE || arg.type() == DT_VARIANT) continue;
    const auto found = described->second.attr().find("_output_shapes");
    if (found == described->second.attr().end() || found->second.list().shape_size() != 1) continue;
    const TensorShapeProto& shape = found->second.list().shape(0);
    require_ok(PartialTensorShape::IsValidShape(shape));
    shapes.back() = PartialTensorShape(shape);
  }
  return shapes;
}

}  // namespace tfraw::runner_functions
