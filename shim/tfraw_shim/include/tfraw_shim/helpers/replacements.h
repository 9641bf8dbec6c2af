// Keeps TensorFlow from going round a kernel that replaces a stock one.
//
// Grappler and oneDNN know stock ops by name, and fuse, fold or simplify them away. So before they see a graph, each
// node that the new kernel fits gets a twin of its op: a stateful one, whose name means nothing to them.
#pragma once

#if __has_include("tensorflow/core/framework/node_properties.h")
#include "tensorflow/core/common_runtime/eager/context.h"
#include "tensorflow/core/common_runtime/eager/kernel_and_device.h"
#include "tensorflow/core/common_runtime/optimization_registry.h"
#include "tensorflow/core/framework/dataset_stateful_op_allowlist.h"
#include "tensorflow/core/framework/kernel_def_util.h"
#include "tensorflow/core/framework/op_kernel.h"
#include "tfraw_shim/helpers/compiled.h"
#include "tfraw_shim/helpers/outlines.h"
#include "tfraw_shim/helpers/rewrites.h"

namespace tfraw::fields {
using KernelsByKey = std::map<int, tensorflow::core::RefCountPtr<tensorflow::KernelAndDevice>>;
TFRAW_EXPOSE(cached_kernels, tensorflow::EagerContext, kernel_cache_, KernelsByKey)
TFRAW_EXPOSE(cached_kernels_mutex, tensorflow::EagerContext, cache_mu_, tensorflow::mutex)
}  // namespace tfraw::fields

namespace tfraw::replacements {
namespace detail {

using namespace tensorflow;
using Kernels = std::multimap<std::string, std::pair<KernelDef, int>>;  // By op, each with the time that it came.

using LockedKernels = globals::Locked<Kernels>;  // Those that replace stock ones.

inline bool is_replaced(const Kernels& kernels, const NodeDef& node, int since = 0) {
  const auto [first, last] = kernels.equal_range(node.op());
  if (first == last) return false;
  NodeDef complete = node;
  AddDefaultsToNodeDef(OpRegistry::Global()->LookUp(node.op())->op_def, &complete);
  return std::any_of(first, last, [&](const auto& entry) {
    bool fits = false;
    return entry.second.second > since && KernelAttrsMatch(entry.second.first, complete, &fits).ok() && fits;
  });
}

inline std::string twin_of(const std::string& op) { return op + "Replacement"; }

// A function that has to change is copied, since a session refuses to be sent another under a name that it knows.
class Renamer {
 public:
  Renamer(Kernels kernels, FunctionLibraryDefinition* library) : kernels_(std::move(kernels)), library_(library) {}

  bool rename(NodeDef& node) {
    if (is_replaced(kernels_, node)) {
      node.set_op(twin_of(node.op()));
      node.mutable_attr()->erase("_kernel");
      return true;
    }
    bool changed = redirect(*node.mutable_op());
    for (auto& attr : *node.mutable_attr()) {
      AttrValue& value = attr.second;
      if (value.has_func()) changed |= redirect(*value.mutable_func()->mutable_name());
      for (int i = 0; i < value.list().func_size(); ++i) changed |= redirect(*value.mutable_list()->mutable_func(i)->mutable_name());
    }
    return changed;
  }

  FunctionDefLibrary copies;

 private:
  bool redirect(std::string& name) {
    const FunctionDef* function = library_ ? library_->Find(name) : nullptr;
    if (!function) return false;
    const auto [entry, is_new] = names_.emplace(name, name);
    if (is_new) {
      FunctionDef copy = *function;
      bool changed = false;
      for (NodeDef& node : *copy.mutable_node_def()) changed |= rename(node);
      if (changed) {
        entry->second = name + "_replaced_" + std::to_string(FunctionDefHash(copy));
        copy.mutable_signature()->set_name(entry->second);
        copy.mutable_signature()->set_is_stateful(true);
        *copies.add_function() = std::move(copy);
      }
    }
    return std::exchange(name, entry->second) != entry->second;
  }

  const Kernels kernels_;
  const FunctionLibraryDefinition* const library_;
  std::map<std::string, std::string> names_;
};

class RenamingPass : public GraphOptimizationPass {
 public:
  static void install() {
    constexpr int kAfterInlining = 20;
    auto pass = std::make_unique<RenamingPass>();
    pass->set_name("tfraw_replacements");
    OptimizationPassRegistry::Global()->Register(OptimizationPassRegistry::PRE_PLACEMENT, kAfterInlining, std::move(pass));
  }

  Status Run(const GraphOptimizationPassOptions& options) override {
    if (!options.graph || !*options.graph) return Status();
    Graph& graph = **options.graph;
    Renamer renamer(*LockedKernels(), options.flib_def);
    std::vector<std::pair<Node*, NodeDef>> changes;
    for (Node* node : graph.op_nodes()) {
      if (node->IsConstant()) continue;  // It may be large, and TensorFlow reads its value without a kernel.
      if (NodeDef def = node->def(); renamer.rename(def)) changes.emplace_back(node, std::move(def));
    }
    for (const FunctionDef& copy : renamer.copies.function()) {
      const std::string& name = copy.signature().name();
      if (!options.flib_def->Find(name)) TF_RETURN_IF_ERROR(options.flib_def->AddFunctionDef(copy));
      if (const OpDef* known; graph.flib_def().LookUpOpDef(name, &known).ok()) continue;
      FunctionDefLibrary lacking;
      *lacking.add_function() = copy;
      TF_RETURN_IF_ERROR(graph.AddFunctionLibrary(lacking));
    }
    for (auto& [old, def] : changes) TF_RETURN_IF_ERROR(exchange(graph, old, std::move(def)));
    return Status();
  }

 private:
  static Status exchange(Graph& graph, Node* old, NodeDef def) {
    Status status;
    Node* const made = graph.AddNode(std::move(def), &status);
    TF_RETURN_IF_ERROR(status);
    made->set_assigned_device_name(old->assigned_device_name());
    for (const Edge* edge : old->in_edges()) graph.AddEdge(edge->src(), edge->src_output(), made, edge->dst_input());
    for (const Edge* edge : old->out_edges()) graph.AddEdge(made, edge->src_output(), edge->dst(), edge->dst_input());
    graph.RemoveNode(old);
    return status;
  }
};

inline OpKernel* refuse_to_compile(OpKernelConstruction* construction) {
  construction->SetStatus(absl::UnimplementedError("the kernel of " + construction->def().op() +
                                                   " was replaced, and XLA cannot compile the new one"));
  return nullptr;
}

// Whether the op or function `name` may run `op`. oneDNN's names end with that of the op they stand for.
inline bool may_run(const std::string& name, const std::string& op, const FunctionLibraryDefinition& library,
                    std::set<std::string>& seen) {
  if (name == op || name == "_Mkl" + op || name == "_MklNative" + op) return true;
  const FunctionDef* function = seen.insert(name).second ? library.Find(name) : nullptr;
  if (!function) return false;
  for (const NodeDef& node : function->node_def()) {
    for (const std::string& callee : outlines::callees_of(node)) {
      if (may_run(callee, op, library, seen)) return true;
    }
  }
  return false;
}

}  // namespace detail

// tf.data refuses to save an iterator that runs a stateful op. This is for ops that are stateful only to be left alone.
inline void allow_in_datasets(const std::string& op) {
  require_ok(tensorflow::data::AllowlistedStatefulOpRegistry::Global()->Add(op));
}

// Gives the name of the op's twin, which needs the new kernel too.
inline std::string twin(const std::string& op) {
  using namespace tensorflow;
  const OpRegistrationData* stock = nullptr;
  require_ok(OpRegistry::Global()->LookUp(op, &stock));
  const std::string name = detail::twin_of(op);
  if (OpRegistry::Global()->LookUp(name)) return name;
  if (!stock->op_def.is_stateful()) allow_in_datasets(name);
  OpRegistry::Global()->Register([stock, name](OpRegistrationData* data) {
    *data = *stock;
    data->op_def.set_name(name);
    data->op_def.set_is_stateful(true);
    data->op_def.set_is_commutative(false);
    data->op_def.set_is_aggregate(false);
    return Status();
  });
  return name;
}

// From now on, nodes that fit this kernel get the twin op, and XLA refuses them.
inline void enforce(const tensorflow::KernelDef& kernel) {
  twin(kernel.op());
  [[maybe_unused]] static const bool is_installed = (detail::RenamingPass::install(), true);
  detail::LockedKernels()->emplace(kernel.op(), std::pair(kernel, rewrites::now() + 1));
  auto* for_xla = new tensorflow::KernelDef(kernel);
  for_xla->set_device_type("XLA_CPU_JIT");
  tensorflow::kernel_factory::OpKernelRegistrar(for_xla, "tfraw::replacements", detail::refuse_to_compile);
  rewrites::note_new_kernel(kernel.op());
}

// Whether a kernel that fits this node has come after `time`, as `rewrites::now` counts it.
inline bool is_replaced_since(const tensorflow::NodeDef& node, int time) {
  return rewrites::kernel_changed_at(node.op()) > time && detail::is_replaced(*detail::LockedKernels(), node, time);
}

// Drops only what may run this op. Clearing the whole cache would start every seeded random op over.
inline void forget_kernels(tensorflow::EagerContext& context, const std::string& op) {
  std::vector<tensorflow::core::RefCountPtr<tensorflow::KernelAndDevice>> dropped;  // They go once the lock is free.
  {
    tensorflow::mutex_lock lock(fields::cached_kernels_mutex(context));
    auto& cache = fields::cached_kernels(context);
    for (auto entry = cache.begin(); entry != cache.end();) {
      const tensorflow::OpKernel* kernel = entry->second->kernel();
      std::set<std::string> seen;
      if (detail::may_run(kernel ? kernel->type_string() : entry->second->name(), op, *context.FuncLibDef(), seen)) {
        dropped.push_back(std::move(entry->second));
        cache.erase(entry++);
      } else {
        ++entry;
      }
    }
  }
  compiled::forget(*context.local_device_mgr());
}

}  // namespace tfraw::replacements
#endif
