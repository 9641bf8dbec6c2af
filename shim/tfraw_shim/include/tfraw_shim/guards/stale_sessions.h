// A raw session reads its graph and chooses its kernels once. After one is replaced, it would silently use the old.
#pragma once

#include "tensorflow/core/public/session.h"
#include "tfraw_shim/guards/variable_types.h"
#include "tfraw_shim/helpers/outlines.h"
#include "tfraw_shim/helpers/replacements.h"

namespace tfraw::stale_sessions {

#if __has_include("tensorflow/core/framework/node_properties.h")
using namespace tensorflow;

// It is a resource of the session's device, so that it goes with the session.
struct Record : ResourceBase {
  std::string DebugString() const override { return "the kinds of nodes that this session was given"; }

  static core::RefCountPtr<Record> of(Session& session) {
    const DeviceMgr* devices = nullptr;
    Record* record = nullptr;
    if (!session.LocalDeviceManager(&devices).ok() || !devices->HostCPU()) return nullptr;
    const auto make = [](Record** made) { return *made = new Record, Status(); };
    devices->HostCPU()->resource_manager()->LookupOrCreate<Record>("tfraw", "nodes", &record, make).IgnoreError();
    return core::RefCountPtr<Record>(record);
  }

  std::mutex mutex;
  std::map<std::string, std::pair<NodeDef, int>> kinds;  // An op with its types, and when the session first got it.
  variable_types::InGraph variables;
  int checked_at = 0;
  bool may_keep_feeds = false;
};

inline void require_matching_variables(Session& session, const GraphDef& graph) {
  const auto record = Record::of(session);
  if (!record) return;
  std::lock_guard<std::mutex> lock(record->mutex);
  record->variables.add_and_check(graph);
}

inline void note(Session& session, const GraphDef& graph) {
  const auto record = Record::of(session);
  if (!record) return;
  std::lock_guard<std::mutex> lock(record->mutex);
  const auto add = [&](const NodeDef& node) {
    std::map<std::string_view, DataType> types;
    for (const auto& attr : node.attr()) {
      if (attr.second.value_case() == AttrValue::kType) types[attr.first] = attr.second.type();
    }
    std::string key = node.op();
    for (const auto& [name, type] : types) absl::StrAppend(&key, " ", name, static_cast<int>(type));
    const auto [entry, is_new] = record->kinds.try_emplace(key);
    if (!is_new) return;
    const OpRegistrationData* op = OpRegistry::Global()->LookUp(node.op());
    if (op && op_traits::may_keep_inputs(op->op_def)) record->may_keep_feeds = true;
    entry->second.second = rewrites::now();
    entry->second.first.set_op(node.op());
    for (const auto& [name, type] : types) (*entry->second.first.mutable_attr())[std::string(name)].set_type(type);
  };
  for (const NodeDef& node : graph.node()) add(node);
  for (const FunctionDef& function : graph.library().function()) {
    for (const NodeDef& node : function.node_def()) add(node);
  }
}

// A session of which nothing is known may.
inline bool may_keep_feeds(Session& session) {
  const auto record = Record::of(session);
  if (!record) return true;
  std::lock_guard<std::mutex> lock(record->mutex);
  return record->may_keep_feeds || record->kinds.empty();
}

inline void require_current(Session& session) {
  const int now = rewrites::now();
  require(!now || rewrites::passes().empty(), "a graph pass without a config cannot reach a raw Session: give it the config");
  const auto record = now ? Record::of(session) : nullptr;
  if (!record) return;
  std::lock_guard<std::mutex> lock(record->mutex);
  if (record->checked_at == now) return;
  for (const auto& [key, kind] : record->kinds) {
    if (!replacements::is_replaced_since(kind.first, kind.second)) continue;
    fail(TFRAW_ERROR_VALUE, "the kernel of " + kind.first.op() + " was replaced after this session got its graph. Make a new session");
  }
  record->checked_at = now;
}
#else
inline void require_matching_variables(tensorflow::Session&, const tensorflow::GraphDef&) {}
inline void note(tensorflow::Session&, const tensorflow::GraphDef&) {}
inline bool may_keep_feeds(tensorflow::Session&) { return true; }
inline void require_current(tensorflow::Session&) {}
#endif

}  // namespace tfraw::stale_sessions
