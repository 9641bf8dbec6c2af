/* Runs one kernel in one call, on a list of arrays and a number: cc kernel.c $(tfraw info --cflags --libs) */
#include <stdio.h>
#include <string.h>

#include "tfraw.h"

int main(void) {
  const char* text = "op: 'ConcatV2'";
  tfraw_error* error = NULL;
  tfraw_NodeDef* node = tfraw_NodeDef__new(&error);
  tfraw_protobuf_Message* message = tfraw_NodeDef__as_protobuf_Message(node);
  tfraw_ParseTextFormat__string_cref__protobuf_Message_ptr(text, strlen(text), message, &error);
  tfraw_KernelRunner* concat = tfraw_KernelRunner__new__NodeDef_cref(node, &error);

  const float first[] = {1, 2};
  const int64_t second[] = {3, 4, 5}, two = 2, three = 3, axis = 0;
  const tfraw_value inputs[] = {
      {TFRAW_VALUE_LIST, 0, 2, NULL, NULL},
      {TFRAW_VALUE_ARRAY, TFRAW_DataType_DT_FLOAT, 1, &two, first},
      {TFRAW_VALUE_LOOSE, TFRAW_DataType_DT_INT64, 1, &three, second}, /* They become floats, like the first. */
      {TFRAW_VALUE_LOOSE, TFRAW_DataType_DT_INT64, 0, NULL, &axis},
  };
  void* output = NULL;
  tfraw_exchange exchange = {inputs, 4, &output, 1, 0, NULL};
  tfraw_KernelRunner__exchange_const__uint64(concat, (uintptr_t)&exchange, &error);

  float joined[5];
  tfraw_TensorToArray(output, TFRAW_DataType_DT_FLOAT, joined, sizeof joined, &error);
  const bool failed = error != NULL;
  if (failed) fprintf(stderr, "%s\n", error->message);
  else printf("%g %g %g %g %g\n", joined[0], joined[1], joined[2], joined[3], joined[4]);
  tfraw_error_free(error);
  tfraw_Tensor__delete(output);
  tfraw_KernelRunner__delete(concat);
  tfraw_NodeDef__delete(node);
  return failed;
}
