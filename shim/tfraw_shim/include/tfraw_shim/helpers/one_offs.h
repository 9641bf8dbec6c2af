// Runs that happen once, such as a model's restore op. Grappler takes several times as long to optimise them as they run.
#pragma once

#if __has_include("tensorflow/cc/saved_model/loader.h") && __has_include("tensorflow/cc/framework/scope.h")
#include <unordered_map>

#include "tensorflow/cc/saved_model/loader.h"
#include "tensorflow/cc/saved_model/loader_util.h"
#include "tensorflow/core/common_runtime/direct_session.h"
#include "tensorflow/core/graph/tensor_id.h"

namespace tfraw::one_offs {

using namespace tensorflow;

// A local session reads its options for Grappler only while it prepares a run, so others can be lent to it for that.
class LentRewrites {
 public:
  LentRewrites(const DirectSession& session, const RewriterConfig& rewrites)
      : place_(*const_cast<ConfigProto&>(session.options().config).mutable_graph_options()->mutable_rewrite_options()),
        own_(std::exchange(place_, rewrites)) {}
  ~LentRewrites() { place_ = own_; }

 private:
  RewriterConfig& place_;
  const RewriterConfig own_;
};

// A user's own optimizers are to see every graph.
inline bool may_skip_grappler(const ConfigProto& config) { return config.graph_options().rewrite_options().custom_optimizers().empty(); }

inline RewriterConfig no_rewrites() {
  RewriterConfig rewrites;
  rewrites.set_disable_meta_optimizer(true);
  return rewrites;
}

// Such a resource is known by its node, and Grappler renames the nodes of the functions that it inlines.
inline bool makes_unnamed_resource(const FunctionDefLibrary& library) {
  for (const FunctionDef& function : library.function()) {
    for (const NodeDef& node : function.node_def()) {
      const auto name = node.attr().find("shared_name");
      const bool is_named = name != node.attr().end() && !name->second.s().empty();
      if (!is_named && (name != node.attr().end() || node.attr().count("use_node_name_sharing"))) return true;
    }
  }
  return false;
}

// A call that is not inlined runs Grappler by itself, under a config of its own. This gives it `config`.
inline void configure_calls(GraphDef& graph, std::vector<std::string> wanted, const ConfigProto& config) {
  std::unordered_map<std::string_view, NodeDef*> unseen;
  for (NodeDef& node : *graph.mutable_node()) unseen[node.name()] = &node;
  while (!wanted.empty()) {
    const auto found = unseen.extract(std::string(ParseTensorName(wanted.back()).node()));
    wanted.pop_back();
    if (!found) continue;
    NodeDef& node = *found.mapped();
    wanted.insert(wanted.end(), node.input().begin(), node.input().end());
    if (node.op() != "StatefulPartitionedCall" && node.op() != "PartitionedCall") continue;
    node.mutable_attr()->erase("config");
    (*node.mutable_attr())["config_proto"].set_s(config.SerializeAsString());
  }
}

// As LoadMetagraphIntoSession and RestoreSession.
inline Status load(const SessionOptions& options, MetaGraphDef& meta_graph, const std::string& folder, std::unique_ptr<Session>* session) {
  std::string initializer;
  TF_RETURN_IF_ERROR(internal::GetInitOp(folder, meta_graph, &initializer));
  const bool is_plain = options.target.empty() && may_skip_grappler(options.config) && !makes_unnamed_resource(meta_graph.graph_def().library());
  if (is_plain) {
    ConfigProto config = options.config;
    *config.mutable_graph_options()->mutable_rewrite_options() = no_rewrites();
    const SaverDef& saver = meta_graph.saver_def();
    configure_calls(*meta_graph.mutable_graph_def(), {initializer, saver.restore_op_name(), saver.save_tensor_name()}, config);
  }
  TF_RETURN_IF_ERROR(LoadMetagraphIntoSession(options, meta_graph, session));
  std::optional<LentRewrites> lent;
  if (const auto* direct = dynamic_cast<DirectSession*>(session->get()); direct && is_plain) lent.emplace(*direct, no_rewrites());
  return RestoreSession(RunOptions(), meta_graph, folder, session);
}

}  // namespace tfraw::one_offs
#endif
