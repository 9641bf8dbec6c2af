// Guards for a Graph and its nodes and edges.
#pragma once

#include "tensorflow/core/graph/graph.h"
#include "tensorflow/core/graph/graph_def_builder.h"
#include "tensorflow/core/graph/node_builder.h"
#include "tfraw_shim/core.h"
#include "tfraw_shim/guards/fields.h"
#include "tfraw_shim/guards/libraries.h"

namespace tfraw::fields {
TFRAW_EXPOSE(node_graph, tensorflow::Node, graph_, tensorflow::Graph*)
TFRAW_EXPOSE(free_nodes, tensorflow::Graph, free_nodes_, std::vector<tensorflow::Node*>)
TFRAW_EXPOSE(free_edges, tensorflow::Graph, free_edges_, std::vector<tensorflow::Edge*>)
TFRAW_EXPOSE(device_names, tensorflow::Graph, device_names_, std::vector<std::string>)
TFRAW_EXPOSE(cursor_graph, tensorflow::NodeIter, graph_, const tensorflow::Graph*)
TFRAW_EXPOSE(cursor_id, tensorflow::NodeIter, id_, int)
TFRAW_EXPOSE(edge_position, tensorflow::GraphEdgesIterable::const_iterator, iter_, std::vector<tensorflow::Edge*>::const_iterator)
TFRAW_EXPOSE(edges_end, tensorflow::GraphEdgesIterable::const_iterator, end_, std::vector<tensorflow::Edge*>::const_iterator)
using EdgeTable = tensorflow::gtl::FlatSet<const tensorflow::Edge*>;
TFRAW_EXPOSE(neighbor_edge, tensorflow::NeighborIter, iter_, tensorflow::EdgeSet::const_iterator)
TFRAW_EXPOSE(edge_slot, tensorflow::EdgeSet::const_iterator, array_iter_, const void* const*)
TFRAW_EXPOSE(edge_entry, tensorflow::EdgeSet::const_iterator, tree_iter_, EdgeTable::const_iterator)
TFRAW_EXPOSE(entry_bucket, EdgeTable::const_iterator, b_, void*)
TFRAW_EXPOSE(entry_end, EdgeTable::const_iterator, end_, void*)
TFRAW_EXPOSE(options_graph, tensorflow::GraphDefBuilder::Options, graph_, tensorflow::Graph* const)
TFRAW_EXPOSE(options_controls, tensorflow::GraphDefBuilder::Options, control_inputs_, std::vector<tensorflow::Node*>)
TFRAW_EXPOSE(builder_inputs, tensorflow::NodeBuilder, inputs_, std::vector<tensorflow::NodeBuilder::NodeOut>)
TFRAW_EXPOSE(builder_controls, tensorflow::NodeBuilder, control_inputs_, std::vector<tensorflow::Node*>)
}  // namespace tfraw::fields

namespace tfraw::nodes {

using tensorflow::Edge;
using tensorflow::Graph;
using tensorflow::Node;

// A removed node or edge stays in its graph's arena, so it can still be asked whether it was removed.
inline void require_live(const Node& node) { require(node.id() >= 0, "this node was removed from its graph"); }

inline void require_live(const Edge& edge) {
  const Node* source = edge.src();
  require(source && source->id() >= 0 && edge.id() >= 0 && fields::node_graph(*source)->FindEdgeId(edge.id()) == &edge,
          "this edge was removed from its graph");
}

// The graph would reuse their memory, and an old pointer would then silently mean another node or edge.
inline void retire_removed(Graph& graph) {
  fields::free_nodes(graph).clear();
  fields::free_edges(graph).clear();
}

// A TF_Graph, and so a tf.Graph, points to its nodes from places that no removal reaches, and expects an edge at each
// input. The mark is on the source node, which is never copied or serialised.
constexpr const char* kInCGraph = "_tfraw_in_c_graph";

inline bool is_in_c_graph(const Graph& graph) { return graph.source_node()->attrs().Find(kInCGraph); }

inline void mark_as_in_c_graph(const Graph& graph) {
  if (!is_in_c_graph(graph)) graph.source_node()->AddAttr(kInCGraph, true);
}

inline void require_removable(const Graph& graph) {
  require(!is_in_c_graph(graph), "a tf.Graph or a TF_Graph cannot lose nodes or inputs: change a Clone() of it, or use UpdateEdge");
}

// Around a function that may remove nodes from a graph among its arguments.
class Removing {
 public:
  template <class... Arguments>
  explicit Removing(const Arguments&... arguments) {
    (note(arguments), ...);
    if (graph_) require_removable(*graph_);
  }
  ~Removing() {
    if (graph_) retire_removed(*graph_);
  }

 private:
  void note(Graph* graph) { graph_ = graph; }
  template <class Other>
  void note(const Other&) {}

  Graph* graph_ = nullptr;
};

inline void require_in(const Graph& graph, const Node* node) {
  require_live(*TFRAW_NOT_NULL(node, "a node"));
  if (fields::node_graph(*node) != &graph) fail(TFRAW_ERROR_VALUE, "'" + node->name() + "' belongs to another graph");
}

inline void require_in(const Graph& graph, const Edge* edge) { require_in(graph, TFRAW_NOT_NULL(edge, "an edge")->src()); }

template <class Nodes>
void require_each_in(const Graph& graph, const Nodes& nodes) {
  for (const Node* node : nodes) require_in(graph, node);
}

inline void require_output(const Node* node, int index) {
  require_live(*TFRAW_NOT_NULL(node, "the node"));
  require_index(index, node->num_outputs());
}

template <class Outputs>
void require_outputs_in(const Graph& graph, const Outputs& outputs) {
  for (const auto& output : outputs) require_in(graph, output.node), require_output(output.node, output.index);
}

// A function's graph has one node for each argument and each result, which says its index.
inline void require_signature(const Graph& graph, size_t arguments, size_t results) {
  std::vector<bool> found[] = {std::vector<bool>(arguments), std::vector<bool>(results)};
  for (const Node* node : graph.op_nodes()) {
    if (!node->IsArg() && !node->IsRetval()) continue;
    int index;
    require_ok(tensorflow::GetNodeAttr(node->attrs(), "index", &index));
    require_index(index, found[node->IsRetval()].size());
    found[node->IsRetval()][index] = true;
  }
  for (const auto& each : found) {
    for (const bool is_found : each) require(is_found, "the graph lacks the node of an argument or a result");
  }
}

inline void require_inputs_in(const Graph& graph, const tensorflow::NodeBuilder& builder) {
  for (const auto& input : fields::builder_inputs(builder)) {
    if (input.node) require_in(graph, input.node);
  }
  require_each_in(graph, fields::builder_controls(builder));
}

// For a function that adds a node with these options.
template <class... Arguments>
void require_inputs_in_graph_of(const tensorflow::GraphDefBuilder::Options& options, const Arguments&... arguments) {
  if (options.HaveError()) return;
  const Graph& graph = *TFRAW_NOT_NULL(fields::options_graph(options), "the graph");
  require_each_in(graph, fields::options_controls(options));
  const auto check = [&](const auto& argument) {
    if constexpr (std::is_same_v<std::decay_t<decltype(argument)>, tensorflow::NodeBuilder::NodeOut>) {
      if (argument.node) require_in(graph, argument.node);
    }
  };
  (check(arguments), ...);
}

inline void require_op(const Node* node) {
  require(TFRAW_NOT_NULL(node, "a node")->IsOp(), "this cannot be done to a graph's source or sink node");
}

inline void require_slots(const Node& source, int output, const Node& destination, int input) {
  if (output == Graph::kControlSlot && input == Graph::kControlSlot) return;
  require_index(output, source.num_outputs());
  require_index(input, destination.num_inputs());
}

// A copy of a node looks its op up again, and functions are not copied with the nodes.
inline void require_ops_known(const Graph& destination, const Graph& source) {
  for (const Node* node : source.op_nodes()) libraries::require_op(destination.flib_def(), node->type_string());
}

inline void require_copyable(const Graph& destination, const Graph& source) {
  require(destination.num_op_nodes() == 0 && &destination != &source, "a graph can only be copied into another, empty one");
  require_ops_known(destination, source);
}

// An input may have two edges for a while, but a GraphDef cannot say so.
inline void require_one_edge_per_input(const Graph& graph, int first_id = 0) {
  std::vector<bool> is_taken;
  for (int id = first_id; id < graph.num_node_ids(); ++id) {
    const Node* node = graph.FindNodeId(id);
    if (!node || !node->IsOp()) continue;
    is_taken.assign(node->num_inputs(), false);
    for (const Edge* edge : node->in_edges()) {
      if (edge->IsControlEdge()) continue;
      const size_t input = edge->dst_input();
      if (input >= is_taken.size() || is_taken[input]) {
        fail(TFRAW_ERROR_VALUE, "'" + node->name() + "' has one edge too many, at input " + std::to_string(input));
      }
      is_taken[input] = true;
    }
  }
}

// For a callee that deletes the graph in a unique_ptr and puts another there. It gets a copy, so the caller's graph and
// its nodes stay valid, and the caller receives a new graph only if the copy was replaced.
template <class Slot>
class Replaceable {
 public:
  explicit Replaceable(Slot& slot) : slot_(slot) {
    auto* given = *slot.out;
    require(given, "this argument must hold a graph already");
    libraries::require_fit_for_graph(given->flib_def());
    require_ops_known(*given, *given);
    require_one_edge_per_input(*given);
    slot.reset(copy_ = given->Clone().release());
  }
  ~Replaceable() {
    if (slot_.get() == copy_) slot_.reset(*slot_.out);
  }

 private:
  Slot& slot_;
  Graph* copy_;
};

// UpdateEdge rewrites the input in the NodeDef, which AddEdge does not put there.
inline void require_listed_input(const Node* node, int input) {
  const Edge* edge;
  if (!node || input < node->def().input_size() || !node->input_edge(input, &edge).ok()) return;
  fail(TFRAW_ERROR_VALUE, "the NodeDef of '" + node->name() + "' does not list input " + std::to_string(input));
}

inline void require_device_index(const Graph& graph, int index) { require_index(index, fields::device_names(graph).size()); }

inline void require_device_index(const Node& node, int index) { require_device_index(*fields::node_graph(node), index); }

inline void require_not_at_end(const tensorflow::NodeIter& cursor) {
  require_index(fields::cursor_id(cursor), fields::cursor_graph(cursor)->num_node_ids());
}

inline void require_not_at_end(const tensorflow::GraphEdgesIterable::const_iterator& cursor) {
  require(fields::edge_position(cursor) != fields::edges_end(cursor), "the iterator is at its end", TFRAW_ERROR_INDEX);
}

// A small set is an array that ends with a null, unless it is full. A large one is a hash table.
inline void require_not_at_end(const tensorflow::EdgeSet::const_iterator& cursor) {
  const auto& entry = fields::edge_entry(cursor);
  const auto* slot = fields::edge_slot(cursor);
  require(slot ? *slot != nullptr : fields::entry_bucket(entry) != fields::entry_end(entry), "the iterator is at its end",
          TFRAW_ERROR_INDEX);
}

inline void require_not_at_end(const tensorflow::NeighborIter& cursor) { require_not_at_end(fields::neighbor_edge(cursor)); }

}  // namespace tfraw::nodes
