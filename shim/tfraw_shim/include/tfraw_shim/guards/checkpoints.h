// Reading and writing checkpoints. TensorFlow's reader trusts the type and the size of the tensor that it fills.
#pragma once

#if __has_include("tensorflow/core/util/tensor_bundle/tensor_bundle.h")
#include "tensorflow/core/common_runtime/dma_helper.h"
#include "tensorflow/core/framework/allocation_description.pb.h"
#include "tensorflow/core/framework/variant.h"
#include "tensorflow/core/util/saved_tensor_slice_util.h"
#include "tensorflow/core/util/tensor_bundle/tensor_bundle.h"
#include "tensorflow/core/util/tensor_slice_set.h"
#include "tfraw_shim/guards/fields.h"
#include "tfraw_shim/helpers/tensors.h"

namespace tfraw::fields {
TFRAW_EXPOSE(bundle_entries, tensorflow::BundleWriter, entries_, std::map<std::string, int>)
TFRAW_EXPOSE(bundle_data_path, tensorflow::BundleWriter, data_path_, std::string)
TFRAW_EXPOSE(bundle_status, tensorflow::BundleWriter, status_, tensorflow::Status)
TFRAW_EXPOSE(bundle_env, tensorflow::BundleWriter, env_, tensorflow::Env* const)
}  // namespace tfraw::fields

namespace tfraw::checkpoints {

using tensorflow::BundleReader;
using tensorflow::BundleWriter;
using tensorflow::DataType;
using tensorflow::Status;
using tensorflow::Tensor;
using tensorflow::TensorShape;
using tensorflow::TensorSlice;

// A tensor that holds one slice of a larger one.
struct Part {
  const Tensor& tensor;
  const TensorSlice& slice;

  // The position of the element that has this index in the larger tensor.
  size_t offset_of(const std::vector<int64_t>& index) const {
    size_t offset = 0;
    for (int d = 0; d < tensor.dims(); ++d) offset = offset * tensor.dim_size(d) + index[d] - slice.start(d);
    return offset;
  }

  template <class Element>
  Element* data() const {
    return static_cast<Element*>(const_cast<void*>(tensorflow::DMAHelper::base(&tensor)));
  }
};

inline void copy_run(const Part& from, size_t source, const Part& to, size_t target, size_t count) {
  const DataType type = from.tensor.dtype();
  if (type == tensorflow::DT_STRING) {
    std::copy_n(from.data<tensorflow::tstring>() + source, count, to.data<tensorflow::tstring>() + target);
  } else if (type == tensorflow::DT_VARIANT) {
    std::copy_n(from.data<tensorflow::Variant>() + source, count, to.data<tensorflow::Variant>() + target);
  } else {
    tensors::require_plain(type);
    const size_t size = tensorflow::DataTypeSize(type);
    std::memcpy(to.data<char>() + target * size, from.data<char>() + source * size, count * size);
  }
}

// TensorFlow's own copy lacks several types, such as strings, and stops at eight dimensions.
inline void copy_overlap(const Part& from, const Part& to) {
  const int rank = to.tensor.dims();
  std::vector<int64_t> first(rank), limit(rank);
  for (int d = 0; d < rank; ++d) {
    first[d] = std::max<int64_t>(from.slice.start(d), to.slice.start(d));
    limit[d] = std::min<int64_t>(from.slice.start(d) + from.tensor.dim_size(d), to.slice.start(d) + to.tensor.dim_size(d));
    if (first[d] >= limit[d]) return;
  }
  int outer = rank;  // The dimensions from this one on lie in one run in both tensors.
  size_t run = 1;
  for (bool is_whole = true; is_whole && outer > 0;) {
    --outer;
    const int64_t size = limit[outer] - first[outer];
    run *= size;
    is_whole = size == from.tensor.dim_size(outer) && size == to.tensor.dim_size(outer);
  }
  for (std::vector<int64_t> index = first;;) {
    copy_run(from, from.offset_of(index), to, to.offset_of(index), run);
    int d = outer - 1;
    for (; d >= 0 && ++index[d] == limit[d]; --d) index[d] = first[d];
    if (d < 0) return;
  }
}

inline Status shape_of(const TensorSlice& slice, const TensorShape& whole, TensorShape* shape) {
  for (int d = 0; d < slice.dims(); ++d) {
    if (slice.start(d) < 0 || (slice.IsFullAt(d) ? slice.start(d) != 0 : slice.length(d) < 0)) {
      return tensorflow::errors::InvalidArgument("the slice ", slice.DebugString(), " has a negative start or length");
    }
  }
  return slice.SliceTensorShape(whole, shape);
}

constexpr const char* kReadersAllocator = "tfraw_checkpoint";

// Its name marks the buffers that an earlier read has made, which are results and no place to fill.
struct ReadersAllocator final : tensorflow::AllocatorWrapper {
  ReadersAllocator() : AllocatorWrapper(tensorflow::cpu_allocator()) {}
  std::string Name() override { return kReadersAllocator; }
};

inline bool is_earlier_result(Tensor& tensor) {
  tensorflow::TensorBuffer* buffer = tensorflow::DMAHelper::buffer(&tensor);
  if (!buffer || buffer != buffer->root_buffer()) return false;
  tensorflow::AllocationDescription description;
  buffer->FillAllocationDescription(&description);
  return description.allocator_name() == kReadersAllocator;
}

inline Tensor allocated(DataType type, const TensorShape& shape) {
  static auto* const allocator = new ReadersAllocator;
  return tensors::allocated(type, shape, allocator);
}

// Fills `target` from the stored slices, of which there are none for a tensor that was saved whole.
inline Status join(BundleReader& reader, const std::string& key, const TensorShape& whole, const std::vector<TensorSlice>& stored,
                   const Part& target) {
  tensorflow::checkpoint::TensorSliceSet slices(whole, target.tensor.dtype());
  if (stored.empty()) TF_RETURN_IF_ERROR(slices.Register(TensorSlice(whole.dims()), key));
  for (const TensorSlice& slice : stored) {
    TF_RETURN_IF_ERROR(slices.Register(slice, tensorflow::checkpoint::EncodeTensorNameSlice(key, slice)));
  }
  std::vector<std::pair<TensorSlice, std::string>> needed;
  if (!slices.QueryMeta(target.slice, &needed)) {
    return tensorflow::errors::InvalidArgument("the saved slices of ", key, " do not cover ", target.slice.DebugString());
  }
  for (const auto& [slice, name] : needed) {
    DataType type;
    TensorShape expected, found;
    TF_RETURN_IF_ERROR(shape_of(slice, whole, &expected));
    TF_RETURN_IF_ERROR(reader.LookupDtypeAndShape(name, &type, &found));
    if (type != target.tensor.dtype() || found != expected) {
      return tensorflow::errors::DataLoss("the slice ", slice.DebugString(), " of ", key, " was saved with another dtype or shape");
    }
    Tensor piece = allocated(type, found);
    TF_RETURN_IF_ERROR(reader.Lookup(name, &piece));
    copy_overlap({piece, slice}, target);
  }
  return Status();
}

// A tensor that the caller has allocated is filled in place, and any other is replaced. The reader is left at `key`.
inline Status read(BundleReader& reader, const std::string& key, const TensorSlice* wanted, Tensor* out) {
  require(!key.empty(), "the empty key is that of the checkpoint's header, which is no tensor");
  DataType type;
  TensorShape whole, shape;
  std::vector<TensorSlice> stored;
  TF_RETURN_IF_ERROR(reader.LookupDtypeAndShape(key, &type, &whole));
  TF_RETURN_IF_ERROR(reader.LookupTensorSlices(key, &stored));
  const TensorSlice slice = wanted ? *wanted : TensorSlice(whole.dims());
  TF_RETURN_IF_ERROR(shape_of(slice, whole, &shape));
  const bool is_in_place = TFRAW_NOT_NULL(out, "val")->NumElements() > 0 && !is_earlier_result(*out);
  if (is_in_place && (out->dtype() != type || out->shape() != shape || !out->IsInitialized())) {
    fail(TFRAW_ERROR_VALUE, "the tensor to fill must be an empty Tensor(), or have the dtype " + tensorflow::DataTypeString(type) +
                                " and the shape " + shape.DebugString());
  }
  Tensor target = is_in_place ? *out : allocated(type, shape);
  Status status;
  if (stored.empty() && shape == whole && target.IsAligned()) {
    status = reader.Lookup(key, &target);
  } else if (shape.num_elements() > 0) {
    status = join(reader, key, whole, stored, {target, slice});
    reader.Seek(key);
  }
  if (status.ok() && !is_in_place) *out = target;
  return status;
}

// `add` gives the writer the tensor. If it throws, it leaves half an entry there, so the writer must not be finished.
template <class Add>
Status add_with(BundleWriter& writer, const Tensor& tensor, Add add) {
  require(tensor.IsInitialized(), "the tensor is not initialised");
  require(tensor.dtype() != tensorflow::DT_RESOURCE, "a checkpoint cannot hold resource handles", TFRAW_ERROR_TYPE);
  const Tensor aligned = tensor.IsAligned() || tensorflow::DataTypeCanUseMemcpy(tensor.dtype()) ? tensor : tensors::deep_copy(tensor);
  try {
    return add(aligned);
  } catch (const std::exception& error) {
    fields::bundle_status(writer) = tensorflow::errors::DataLoss("a tensor could not be added: ", error.what());
    throw;
  }
}

inline Status add(BundleWriter& writer, tensorflow::StringPiece key, const Tensor& tensor) {
  return add_with(writer, tensor, [&](const Tensor& aligned) { return writer.Add(key, aligned); });
}

inline Status add_slice(BundleWriter& writer, tensorflow::StringPiece key, const TensorShape& whole, const TensorSlice& slice,
                        const Tensor& tensor) {
  TensorShape shape;
  require_ok(shape_of(slice, whole, &shape));
  if (shape != tensor.shape()) fail(TFRAW_ERROR_VALUE, "the tensor for this slice must have the shape " + shape.DebugString());
  return add_with(writer, tensor, [&](const Tensor& aligned) { return writer.AddSlice(key, whole, slice, aligned); });
}

inline bool has_unsaved_entries(const BundleWriter& writer) { return writer.status().ok() && !fields::bundle_entries(writer).empty(); }

// A writer that was not finished leaves its temporary file behind.
inline void release(BundleWriter& writer) {
  tensorflow::Env* env = fields::bundle_env(writer);
  const std::string path = fields::bundle_data_path(writer);
  delete &writer;
  if (path.find(".tempstate", path.rfind(".data-")) != path.npos) env->DeleteFile(path).IgnoreError();
}

}  // namespace tfraw::checkpoints
#endif
