/* The calls that take C arrays, and what they say about bad ones. */
#include <assert.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tfraw.h"

#define FLOAT TFRAW_DataType_DT_FLOAT
#define TEXT(text) text, strlen(text)

static tfraw_error* error;
static const int64_t dims[] = {2, 1};
static const float values[] = {3, 4};

static void expect(int32_t kind, const char* part) {
  if (!error || error->kind != kind || !strstr(error->message, part)) {
    fprintf(stderr, "expected \"%s\", got \"%s\"\n", part, error ? error->message : "no error");
    exit(1);
  }
  tfraw_error_free(error);
  error = NULL;
}

static void tensors(void) {
  float out[2] = {0};
  tfraw_Tensor* tensor = tfraw_TensorFromArray(FLOAT, dims, 2, values, sizeof values, &error);
  tfraw_TensorToArray(tensor, FLOAT, out, sizeof out, &error);
  assert(!error && out[0] == 3 && out[1] == 4 && tfraw_Tensor__dim_size_const__int32(tensor, 1, NULL) == 1);
  tfraw_TensorToArray(tensor, TFRAW_DataType_DT_INT32, out, sizeof out, &error);
  expect(TFRAW_ERROR_TYPE, "holds float, not int32");
  tfraw_TensorToArray(tensor, FLOAT, out, 4, &error);
  expect(TFRAW_ERROR_VALUE, "2 elements of 4 bytes, but the array has 4 bytes");
  tfraw_TensorToArray(tensor, FLOAT, NULL, sizeof out, &error);
  expect(TFRAW_ERROR_VALUE, "data must not be null");

  tfraw_TensorShape* shape = tfraw_TensorShapeFromArray(dims, 2, &error);
  assert(tfraw_TensorShape__IsSameSize_const__TensorShape_cref(shape, tfraw_Tensor__shape_const(tensor, NULL), NULL));
  tfraw_TensorShape__delete(shape);
  tfraw_Tensor__delete(tensor);

  const int64_t empty[] = {0}, negative[] = {-2}, huge[] = {INT64_C(1) << 62};
  tfraw_Tensor__delete(tfraw_TensorFromArray(FLOAT, NULL, 0, values, 4, &error));
  tfraw_Tensor__delete(tfraw_TensorFromArray(FLOAT, empty, 1, NULL, 0, &error));
  assert(!error);
  tfraw_TensorFromArray(FLOAT, negative, 1, values, sizeof values, &error);
  expect(TFRAW_ERROR_STATUS, "-2");
  tfraw_TensorFromArray(FLOAT, huge, 1, NULL, 0, &error); /* Its size in bytes wraps round to 0. */
  expect(TFRAW_ERROR_VALUE, "the array has 0 bytes");
  tfraw_TensorFromArray(FLOAT, dims, -1, values, sizeof values, &error);
  expect(TFRAW_ERROR_VALUE, "the length of dims must not be negative");
  tfraw_TensorFromArray(TFRAW_DataType_DT_STRING, dims, 2, values, sizeof values, &error);
  expect(TFRAW_ERROR_TYPE, "not plain bytes");
}

static void sessions(void) {
  static const char text[] =
      "node { name: 'x' op: 'Placeholder' attr { key: 'dtype' value { type: DT_FLOAT } } }"
      "node { name: 'y' op: 'Square' input: 'x' attr { key: 'T' value { type: DT_FLOAT } } }";
  tfraw_GraphDef* graph = tfraw_GraphDef__new(&error);
  tfraw_ParseTextFormat__string_cref__protobuf_Message_ptr(TEXT(text), tfraw_GraphDef__as_protobuf_Message(graph), &error);
  tfraw_SessionOptions* options = tfraw_SessionOptions__new(&error);
  tfraw_Session* session = NULL;
  tfraw_ConsumeStatus(tfraw_NewSession__SessionOptions_cref__Session_ptr_ptr(options, &session, &error), &error);
  tfraw_ConsumeStatus(tfraw_Session__Create__GraphDef_cref(session, graph, &error), &error);
  tfraw_Tensor* x = tfraw_TensorFromArray(FLOAT, dims, 2, values, sizeof values, &error);
  const tfraw_Tensor *feeds[] = {x}, *missing[] = {NULL};
  const char *names[] = {"x:0"}, *fetches[] = {"x:0", "y"}, *wrong[] = {"nowhere"};
  tfraw_TensorVector* fetched = tfraw_RunSession(session, names, 1, feeds, 1, fetches, 2, NULL, 0, &error);
  float out[2] = {0};
  tfraw_TensorToArray(tfraw_TensorVector__get_const__int64(fetched, 1, &error), FLOAT, out, sizeof out, &error);
  assert(!error && out[0] == 9 && out[1] == 16);
  const tfraw_Tensor* echo = tfraw_TensorVector__get_const__int64(fetched, 0, &error);
  tfraw_TensorToArray(echo, FLOAT, out, sizeof out, &error);
  assert(!tfraw_Tensor__SharesBufferWith_const__Tensor_cref(echo, x, &error) && !error && out[0] == values[0]);

  tfraw_ConsumeStatus(tfraw_Session__Create__GraphDef_cref(session, graph, &error), &error);
  assert(error && error->code == TFRAW_StatusCode_kAlreadyExists);
  expect(TFRAW_ERROR_STATUS, "already been created");
  tfraw_RunSession(session, names, 1, feeds, 1, NULL, 0, wrong, 1, &error);
  expect(TFRAW_ERROR_STATUS, "nowhere");
  tfraw_RunSession(session, names, 1, feeds, 0, fetches, 2, NULL, 0, &error);
  expect(TFRAW_ERROR_VALUE, "one name for each feed");
  tfraw_RunSession(session, names, 1, missing, 1, fetches, 2, NULL, 0, &error);
  expect(TFRAW_ERROR_VALUE, "feeds[0] must not be null");

  tfraw_TensorVector__delete(fetched);
  tfraw_Tensor__delete(x);
  tfraw_Session__delete(session);
  tfraw_SessionOptions__delete(options);
  tfraw_GraphDef__delete(graph);
}

int main(void) {
  tensors();
  sessions();
  puts("done");
  return 0;
}
