// A builder whose op is not registered has no OpDef, and reports that only in Finalize.
#pragma once

#include "tensorflow/core/graph/node_builder.h"
#include "tfraw_shim/guards/fields.h"

namespace tfraw::fields {
TFRAW_EXPOSE(builder_op, tensorflow::NodeDefBuilder, op_def_, const tensorflow::OpDef*)
TFRAW_EXPOSE(def_builder, tensorflow::NodeBuilder, def_builder_, tensorflow::NodeDefBuilder)
}  // namespace tfraw::fields

namespace tfraw::builders {

inline bool has_op(const tensorflow::NodeDefBuilder& builder) { return fields::builder_op(builder); }
inline bool has_op(const tensorflow::NodeBuilder& builder) { return has_op(fields::def_builder(builder)); }

}  // namespace tfraw::builders
