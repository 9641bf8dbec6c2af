// Guards for function libraries, and for the graphs that look their ops up in them.
#pragma once

#include <atomic>
#include <map>

#include "tensorflow/core/framework/function.h"
#include "tfraw_shim/core.h"
#include "tfraw_shim/guards/fields.h"

namespace tfraw::fields {
TFRAW_EXPOSE(graph_creators, tensorflow::FunctionLibraryDefinition, optimized_function_graph_creator_map_, bool)
}  // namespace tfraw::fields

namespace tfraw::libraries {

using Library = tensorflow::FunctionLibraryDefinition;
using tensorflow::OpRegistryInterface;

inline void require_op(const OpRegistryInterface& registry, const std::string& name) {
  const tensorflow::OpDef* op;
  require_ok(registry.LookUpOpDef(name, &op));
}

// A new graph adds its source and sink, which are NoOps.
inline void require_fit_for_graph(const OpRegistryInterface* registry) { require_op(*TFRAW_NOT_NULL(registry, "ops"), "NoOp"); }

inline void require_fit_for_graph(const Library& library) {
  require_fit_for_graph(library.default_registry());
  require_ok(Library(library.default_registry(), tensorflow::FunctionDefLibrary()).AddLibrary(library));
}

inline void require_no_cycle(const Library& library, const OpRegistryInterface* registry) {
  while (const auto* next = dynamic_cast<const Library*>(registry)) {
    require(next != &library, "a library cannot be its own default registry, nor that of its default registry");
    registry = next->default_registry();
  }
}

// Nodes, builders and kernels point to the signature of a function, and nothing tells them when it leaves its library.
// So it lives as long as the library does. The only thing of ours that a library can own is the creator of an optimized
// graph, which here is filed under a name that no function has.
constexpr std::string_view kRetired = "\nretired ";

template <class Owner, class Record>
auto keep(Owner& library, std::shared_ptr<Record> record, int)
    -> decltype(library.AddOptimizedFunctionGraph("", std::function<std::decay_t<decltype(*library.FindOptimizedFunctionGraph(""))>()>())) {
  using Outcome = std::decay_t<decltype(*library.FindOptimizedFunctionGraph(""))>;
  static std::atomic<unsigned long> count{0};
  library.AddOptimizedFunctionGraph(std::string(kRetired) + std::to_string(count++), [record] { return Outcome(); });
}

// An older library has no creators, so the function is never freed.
template <class Owner, class Record>
void keep(Owner&, std::shared_ptr<Record> record, long) {
  new std::shared_ptr<Record>(std::move(record));
}

template <class Owner>
void retire(Owner& library, const std::string& name) {
  if (auto record = library.FindRecord(name)) keep(library, std::make_shared<decltype(record)>(std::move(record)), 0);
}

template <class Owner>
void retire_all(Owner& library) {
  for (const std::string& name : library.ListFunctionNames()) retire(library, name);
}

// Assignment replaces the creators too.
template <class Owner>
Owner& assign(Owner& library, Owner other) {
  require_no_cycle(library, other.default_registry());
  retire_all(library);
  if constexpr (fields::has<fields::graph_creators_tag, Owner>) {
    for (const auto& entry : fields::read<fields::graph_creators_tag>(library)) {
      if (entry.first.rfind(kRetired, 0) == 0) other.AddOptimizedFunctionGraph(entry.first, entry.second);
    }
  }
  return library = std::move(other);
}

// Instantiation asks for each signature several times, aborts if a later answer is an error, and trusts an OK.
inline tensorflow::GetFunctionSignature answering_once(const tensorflow::GetFunctionSignature& ask) {
  require(bool(ask), "the callback is empty");
  const auto known = std::make_shared<std::map<std::string, const tensorflow::OpDef*>>();
  return [ask, known](const std::string& name, const tensorflow::OpDef** answer) -> tensorflow::Status {
    const tensorflow::OpDef*& op = (*known)[name];
    const tensorflow::Status status = op ? tensorflow::Status() : ask(name, &op);
    *answer = op = status.ok() ? op : nullptr;
    return op || !status.ok() ? status : tensorflow::errors::NotFound("the callback stored no OpDef for ", name);
  };
}

}  // namespace tfraw::libraries
