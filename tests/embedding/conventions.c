/* Each convention of docs/embedding.md, under AddressSanitizer. */
#include <assert.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>

#include "tfraw.h"

typedef struct {
  int calls, releases;
  pthread_t thread;
} Counter;

static void count(void* context, tfraw_error** error) {
  (void)error;
  ((Counter*)context)->calls++;
  ((Counter*)context)->thread = pthread_self();
}

static void release(void* context) { ((Counter*)context)->releases++; }

static void errors(void) {
  tfraw_error* error = NULL;
  assert(tfraw_Tensor__NumElements_const(NULL, &error) == 0);
  assert(error->kind == TFRAW_ERROR_VALUE && error->code == TFRAW_StatusCode_kInvalidArgument);
  assert(!strcmp(error->message, "self must not be null") && error->size == strlen(error->message));

  tfraw_error* first = error;
  tfraw_Tensor* tensor = tfraw_Tensor__new__float32(1, &error);
  assert(tensor && error == first);
  tfraw_error_free(error);
  assert(tfraw_Tensor__dim_size_const__int32(tensor, 3, NULL) == 0);
  tfraw_Tensor__delete(tensor);

  tfraw_Tensor__delete(NULL);
  tfraw_error_free(NULL);
  tfraw_string_free(NULL);
}

static void the_first_failure_wins(void) {
  tfraw_error *error = NULL, *other = NULL;
  tfraw_Tensor* tensor = tfraw_Tensor__new__float32(1, &error);
  tfraw_Tensor__dim_size_const__int32(tensor, 3, &error);
  tfraw_Tensor__NumElements_const(NULL, &error);
  assert(error->kind == TFRAW_ERROR_INDEX);

  /* A variable may be used again without clearing it: once its error is freed, and even if another is made. */
  for (int i = 0; i < 100; ++i) {
    tfraw_error_free(error);
    if (i % 2) tfraw_Tensor__dim_size_const__int32(tensor, 3, &other);
    tfraw_Tensor__NumElements_const(NULL, &error);
    assert(error != other && error->kind == TFRAW_ERROR_VALUE);
    tfraw_error_free(other);
    other = NULL;
  }

  /* A copy goes on with the chain. */
  other = error;
  tfraw_Tensor__dim_size_const__int32(tensor, 3, &other);
  assert(other == error && other->kind == TFRAW_ERROR_VALUE);
  tfraw_error_free(error);

  /* What no call has stored is not kept. */
  error = (tfraw_error*)16;
  tfraw_Tensor__NumElements_const(NULL, &error);
  assert(error->kind == TFRAW_ERROR_VALUE);
  tfraw_error_free(error);
  tfraw_Tensor__delete(tensor);
}

static void strings_and_containers(void) {
  tfraw_error* error = NULL;
  tfraw_StringVector* vector = tfraw_StringVector__new(&error);
  tfraw_StringVector__push_back__string_cref(vector, "a\0b, and no more", 3, &error);
  tfraw_StringVector__push_back__string_cref(vector, NULL, 0, &error);
  assert(tfraw_StringVector__size_const(vector, &error) == 2);
  tfraw_string* text = tfraw_StringVector__get_const__int64(vector, 0, &error);
  assert(!error && !tfraw_StringVector__get_const__int64(vector, 2, &error) && error->kind == TFRAW_ERROR_INDEX);
  tfraw_error_free(error);
  tfraw_StringVector__delete(vector);
  assert(text->size == 3 && !memcmp(text->data, "a\0b", 4));
  tfraw_string_free(text);
}

static void callbacks(void) {
  tfraw_error* error = NULL;
  Counter counter = {0, 0, pthread_self()};
  tfraw_Env* env = tfraw_Env__Default(&error);
  tfraw_thread_ThreadPool* pool = tfraw_thread_ThreadPool__new__Env_ptr__string_cref__int32(env, "pool", 4, 1, &error);
  tfraw_Fn* function = tfraw_Fn__new__callback(count, &counter, release, &error);
  tfraw_thread_ThreadPool__Schedule__Fn(pool, function, &error);
  tfraw_thread_ThreadPool__delete(pool);
  assert(!error && counter.calls == 1 && counter.releases == 0 && !pthread_equal(counter.thread, pthread_self()));
  tfraw_Fn__delete(function);
  assert(counter.releases == 1);

  assert(!tfraw_Fn__new__callback(NULL, &counter, release, &error) && error && counter.releases == 2);
  tfraw_error_free(error);
}

int main(void) {
  errors();
  the_first_failure_wins();
  strings_and_containers();
  callbacks();
  puts("done");
  return 0;
}
