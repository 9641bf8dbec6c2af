// Guards for the builders of nodes and of kernel definitions.
#pragma once

#include "tensorflow/core/framework/kernel_def.pb.h"
#include "tensorflow/core/framework/kernel_def_builder.h"
#include "tensorflow/core/graph/graph_def_builder.h"
#include "tensorflow/core/graph/node_builder.h"
#include "tfraw_shim/core.h"
#include "tfraw_shim/guards/fields.h"

namespace tfraw::fields {
TFRAW_EXPOSE(builder_op, tensorflow::NodeDefBuilder, op_def_, const tensorflow::OpDef*)
TFRAW_EXPOSE(def_builder, tensorflow::NodeBuilder, def_builder_, tensorflow::NodeDefBuilder)
TFRAW_EXPOSE(options_status, tensorflow::GraphDefBuilder::Options, status_, void*)
TFRAW_EXPOSE(kernel_def, tensorflow::KernelDefBuilder, kernel_def_, tensorflow::KernelDef*)
}  // namespace tfraw::fields

namespace tfraw::builders {

// A builder whose op is not registered has no OpDef, and reports that only in Finalize.
inline bool has_op(const tensorflow::NodeDefBuilder& builder) { return fields::builder_op(builder); }
inline bool has_op(const tensorflow::NodeBuilder& builder) { return has_op(fields::def_builder(builder)); }

inline bool has_status(const tensorflow::GraphDefBuilder::Options& options) { return fields::options_status(options); }

inline const tensorflow::KernelDef& unbuilt(const tensorflow::KernelDefBuilder& builder) {
  require(fields::kernel_def(builder), "Build() has taken this builder's KernelDef");
  return *fields::kernel_def(builder);
}

inline void require_no_label(const tensorflow::KernelDefBuilder& builder) {
  require(unbuilt(builder).label().empty(), "this kernel has a label already");
}

}  // namespace tfraw::builders
