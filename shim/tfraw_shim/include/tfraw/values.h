/* All the inputs and outputs of a kernel, a function or a session's run, for one call. See examples/embedding/kernel.c. */
#ifndef TFRAW_VALUES_H
#define TFRAW_VALUES_H

#include <stddef.h>
#include <stdint.h>

enum {
  TFRAW_VALUE_TENSOR = 0, /* `data` is a Tensor. */
  TFRAW_VALUE_ARRAY = 1,  /* `data` has the elements in row-major order, and is copied. For strings, tfraw_strings. */
  TFRAW_VALUE_LOOSE = 2,  /* The same, of int64, double, bool or strings, and it takes the type that the callee wants. */
  TFRAW_VALUE_LIST = 3    /* The next `length` values are one input. */
};

typedef struct tfraw_value {
  int32_t kind;
  int32_t type;   /* The DataType of the elements in `data`. */
  int64_t length; /* Of `sizes`, or of a list. */
  const int64_t* sizes;
  const void* data;
} tfraw_value;

/* A call that takes this gives false, and has done nothing, if a value does not plainly fit its type. */
typedef struct tfraw_exchange {
  const tfraw_value* inputs;
  size_t input_count;
  void** outputs; /* Gets new Tensors. If they are more than `room`, it is replaced by a block from malloc. */
  size_t room;
  size_t output_count;
  void* pending; /* Gets a new PendingRun, in place of outputs, if a session's run has not ended yet. */
} tfraw_exchange;

enum { TFRAW_MOST_DIMENSIONS = 255 };

/* Where a tensor's elements lie. */
typedef struct tfraw_view {
  void* data;
  int32_t type;
  int32_t is_writable;
  int64_t rank;
  int64_t sizes[TFRAW_MOST_DIMENSIONS];
} tfraw_view;

#endif
