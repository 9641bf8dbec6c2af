/* Runs a graph from several threads at once, in C99.
 *
 *   cc -pthread client.c $(tfraw info --cflags --libs) && ./a.out
 */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tfraw.h"

#define THREADS 4
#define RUNS 50
#define TEXT(text) text, strlen(text)

static const char graph_text[] =
    "node { name: 'x' op: 'Placeholder' attr { key: 'dtype' value { type: DT_FLOAT } } }"
    "node { name: 'y' op: 'MatMul' input: 'x' input: 'x' attr { key: 'T' value { type: DT_FLOAT } } }";

/* A call that fails stores an error. One check after a few calls will do, as this program ends at the first. */
static void check(tfraw_error* error) {
  if (!error) return;
  fprintf(stderr, "%s\n", error->message);
  exit(1);
}

/* Prints and releases a Status. One that is OK arrives as NULL. */
static bool failed(tfraw_Status* status) {
  if (!status) return false;
  tfraw_string* message = tfraw_Status__message_const(status, NULL);
  printf("status %d: %s\n", (int)tfraw_Status__code_const(status, NULL), message->data);
  tfraw_string_free(message);
  tfraw_Status__delete(status);
  return true;
}

static tfraw_Tensor* new_matrix(int64_t rows, int64_t columns, const float* values) {
  tfraw_error* error = NULL;
  tfraw_TensorShape* shape = tfraw_TensorShape__new(&error);
  tfraw_TensorShapeBase* base = tfraw_TensorShape__as_TensorShapeBase(shape);
  tfraw_TensorShapeBase__AddDim__int64(base, rows, &error);
  check(error);
  tfraw_TensorShapeBase__AddDim__int64(base, columns, &error);
  check(error);
  tfraw_Tensor* tensor = tfraw_Tensor__new__DataType__TensorShape_cref(TFRAW_DataType_DT_FLOAT, shape, &error);
  check(error);
  memcpy(tfraw_Tensor__data_const(tensor, NULL), values, (size_t)(rows * columns) * sizeof(float));
  tfraw_TensorShape__delete(shape);
  return tensor;
}

/* Computes x times x, and copies it to `result`. */
static tfraw_Status* square(tfraw_Session* session, const tfraw_Tensor* x, float result[4]) {
  tfraw_error* error = NULL;
  tfraw_StringTensorPair* feed = tfraw_StringTensorPair__new__string_cref__Tensor_cref(TEXT("x"), x, &error);
  tfraw_StringTensorPairVector* feeds = tfraw_StringTensorPairVector__new(&error);
  tfraw_StringVector* fetches = tfraw_StringVector__new(&error);
  tfraw_StringVector* targets = tfraw_StringVector__new(&error);
  tfraw_TensorVector* outputs = tfraw_TensorVector__new(&error);
  tfraw_StringTensorPairVector__push_back__StringTensorPair_cref(feeds, feed, &error);
  tfraw_StringVector__push_back__string_cref(fetches, TEXT("y"), &error);
  check(error);

  tfraw_Status* status =
      tfraw_Session__Run__StringTensorPairVector_cref__StringVector_cref__StringVector_cref__TensorVector_ptr(
          session, feeds, fetches, targets, outputs, &error);
  check(error);
  if (!status) {
    const tfraw_Tensor* y = tfraw_TensorVector__get_const__int64(outputs, 0, &error); /* Borrowed from `outputs`. */
    check(error);
    memcpy(result, tfraw_Tensor__data_const(y, NULL), 4 * sizeof(float));
  }
  tfraw_TensorVector__delete(outputs);
  tfraw_StringVector__delete(targets);
  tfraw_StringVector__delete(fetches);
  tfraw_StringTensorPairVector__delete(feeds);
  tfraw_StringTensorPair__delete(feed);
  return status;
}

typedef struct {
  tfraw_Session* session;
  int number;
  float result[4];
  bool right;
} Job;

static void* work(void* argument) {
  Job* job = (Job*)argument;
  const float n = (float)job->number, values[4] = {n, 2, 3, 4};
  const float expected[4] = {n * n + 6, 2 * n + 8, 3 * n + 12, 22};
  char expected_error[32];
  snprintf(expected_error, sizeof expected_error, "index %d ", 10 + job->number);

  tfraw_Tensor* x = new_matrix(2, 2, values);
  job->right = true;
  for (int run = 0; run < RUNS; ++run) {
    job->right &= !failed(square(job->session, x, job->result)) && !memcmp(job->result, expected, sizeof expected);
    /* Each thread gets its own errors. */
    tfraw_error* error = NULL;
    tfraw_Tensor__dim_size_const__int32(x, 10 + job->number, &error);
    job->right &= error && strstr(error->message, expected_error);
    tfraw_error_free(error);
  }
  tfraw_Tensor__delete(x);
  return NULL;
}

static tfraw_Session* new_session(const tfraw_SessionOptions* options) {
  tfraw_error* error = NULL;
  tfraw_GraphDef* graph = tfraw_GraphDef__new(&error);
  tfraw_protobuf_Message* message = tfraw_GraphDef__as_protobuf_Message(graph);
  tfraw_ParseTextFormat__string_cref__protobuf_Message_ptr(TEXT(graph_text), message, &error);
  check(error);
  tfraw_Session* session = NULL;
  if (failed(tfraw_NewSession__SessionOptions_cref__Session_ptr_ptr(options, &session, &error))) exit(1);
  if (failed(tfraw_Session__Create__GraphDef_cref(session, graph, &error))) exit(1);
  check(error);
  tfraw_GraphDef__delete(graph);
  return session;
}

int main(void) {
  tfraw_error* error = NULL;
  tfraw_SessionOptions* options = tfraw_SessionOptions__new(&error);
  check(error);
  tfraw_Session* session = new_session(options);

  pthread_t threads[THREADS];
  Job jobs[THREADS];
  for (int i = 0; i < THREADS; ++i) {
    jobs[i].session = session;
    jobs[i].number = i + 1;
    if (pthread_create(&threads[i], NULL, work, &jobs[i])) return 1;
  }
  bool right = true;
  for (int i = 0; i < THREADS; ++i) {
    pthread_join(threads[i], NULL);
    const float* y = jobs[i].result;
    printf("square: %g %g %g %g\n", y[0], y[1], y[2], y[3]);
    right &= jobs[i].right;
  }

  /* TensorFlow reports a failure in a Status, and the shim reports a broken precondition in `error`. */
  const float values[6] = {0};
  float unused[4];
  tfraw_Tensor* oblong = new_matrix(2, 3, values);
  right &= failed(square(session, oblong, unused));
  tfraw_Tensor__dim_size_const__int32(oblong, 5, &error);
  right &= error && error->kind == TFRAW_ERROR_INDEX;
  printf("error: %s\n", error ? error->message : "none");
  tfraw_error_free(error);

  tfraw_Tensor__delete(oblong);
  tfraw_Session__delete(session);
  tfraw_SessionOptions__delete(options);
  return right ? 0 : 1;
}
