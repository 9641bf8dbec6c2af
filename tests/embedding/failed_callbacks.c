/* Where the failure of a callback goes, under AddressSanitizer. */
#include <assert.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>
#include <string.h>

#include "tfraw.h"

#define PARALLEL_FOR tfraw_thread_ThreadPool__ParallelFor__int64__int64__ForFn_cref
enum { kShards = 8, kCostly = 1000000000, kCode = TFRAW_StatusCode_kDataLoss };

static tfraw_error* new_error(const char* text) { return tfraw_error_new(TFRAW_ERROR_STATUS, kCode, text, strlen(text)); }

static tfraw_thread_ThreadPool* new_pool(void) {
  return tfraw_thread_ThreadPool__new__Env_ptr__string_cref__int32(tfraw_Env__Default(NULL), "pool", 4, 2, NULL);
}

static void fail_alike(void* context, int64_t first, int64_t end, tfraw_error** error) {
  (void)context, (void)first, (void)end;
  *error = new_error("bad shard");
}

static void fail_and_count(void* context, int64_t first, int64_t end, tfraw_error** error) {
  char text[32];
  sprintf(text, "%d to %d", (int)first, (int)end);
  __atomic_add_fetch((int*)context, 1, __ATOMIC_SEQ_CST);
  *error = new_error(text);
}

static void every_shard_fails(void) {
  tfraw_error* error = NULL;
  int failures = 0;
  tfraw_thread_ThreadPool* pool = new_pool();
  tfraw_ForFn* work = tfraw_ForFn__new__callback(fail_alike, NULL, NULL, &error);
  PARALLEL_FOR(pool, kShards, kCostly, work, &error);
  assert(error->kind == TFRAW_ERROR_CALLBACK && error->code == kCode && !strcmp(error->message, "bad shard"));
  assert(!error->next);
  tfraw_error_free(error);
  tfraw_ForFn__delete(work);

  error = NULL;
  work = tfraw_ForFn__new__callback(fail_and_count, &failures, NULL, &error);
  PARALLEL_FOR(pool, kShards, kCostly, work, &error);
  assert(failures > 1);
  for (const tfraw_error* each = error; each; each = each->next) failures--;
  assert(failures == 0);
  tfraw_error_free(error);
  tfraw_ForFn__delete(work);
  tfraw_thread_ThreadPool__delete(pool);
}

typedef struct {
  tfraw_thread_ThreadPool* pool;
  bool fails;
  pthread_t thread;
  int failures;
} Caller;

/* Its own calls, which other shards' failures must not reach, are in the way too. */
static void fail_in_the_pool(void* context, int64_t first, int64_t end, tfraw_error** error) {
  Caller* caller = context;
  tfraw_error* nested = NULL;
  (void)first, (void)end;
  tfraw_thread_ThreadPool__CurrentThreadId_const(caller->pool, &nested);
  assert(!nested);
  if (!caller->fails || pthread_equal(caller->thread, pthread_self())) return;
  __atomic_store_n(&caller->failures, 1, __ATOMIC_SEQ_CST);
  *error = new_error("in the pool");
}

static void* call_often(void* context) {
  Caller* caller = context;
  tfraw_ForFn* work = tfraw_ForFn__new__callback(fail_in_the_pool, caller, NULL, NULL);
  caller->thread = pthread_self();
  for (int i = 0; i < 200; ++i) {
    tfraw_error* error = NULL;
    caller->failures = 0;
    PARALLEL_FOR(caller->pool, kShards, kCostly, work, &error);
    assert((error != NULL) == caller->failures);
    tfraw_error_free(error);
  }
  tfraw_ForFn__delete(work);
  return NULL;
}

static void each_thread_gets_its_own_failures(void) {
  Caller callers[4];
  pthread_t threads[4];
  tfraw_thread_ThreadPool* pool = new_pool();
  for (int i = 0; i < 4; ++i) {
    callers[i].pool = pool, callers[i].fails = i % 2;
    pthread_create(&threads[i], NULL, call_often, &callers[i]);
  }
  for (int i = 0; i < 4; ++i) pthread_join(threads[i], NULL);
  tfraw_thread_ThreadPool__delete(pool);
}

static tfraw_string* no_text(void* context, tfraw_error** error) {
  *error = new_error(context);
  return NULL;
}

static tfraw_Status* no_status(void* context, tfraw_OpDef* op, tfraw_error** error) {
  (void)op;
  *error = new_error(context);
  return NULL;
}

static void the_call_keeps_its_result(void) {
  tfraw_error* error = NULL;
  tfraw_VoidToStringFn* function = tfraw_VoidToStringFn__new__callback(no_text, "no text", NULL, &error);
  tfraw_string* text = tfraw_VoidToStringFn__call_const(function, &error);
  assert(text && text->size == 0 && error->kind == TFRAW_ERROR_CALLBACK);
  tfraw_string_free(text);
  tfraw_error_free(error);
  tfraw_VoidToStringFn__delete(function);
}

static void a_status_carries_the_failure(void) {
  tfraw_error* error = NULL;
  tfraw_OpDefPtrToStatusFn* function = tfraw_OpDefPtrToStatusFn__new__callback(no_status, "no op", NULL, &error);
  tfraw_Status* status = tfraw_OpDefPtrToStatusFn__call_const__OpDef_ptr(function, NULL, &error);
  assert(status && !error);
  tfraw_ConsumeStatus(status, &error);
  assert(error->code == kCode && !strcmp(error->message, "no op"));
  tfraw_error_free(error);
  tfraw_OpDefPtrToStatusFn__delete(function);
}

static void fail_plainly(const char* key, const char* value, void* context) {
  (void)key, (void)context;
  tfraw_callback_failed(new_error(value));
}

static void a_plain_function_pointer_fails(void) {
  tfraw_error* error = NULL;
  tfraw_TSL_Status* status = tfraw_TF_NewStatus(&error);
  tfraw_TF_SetStatus__TSL_Status_ptr__TSL_Code__char_cptr(status, kCode, "failed", &error);
  tfraw_TF_SetPayload__TSL_Status_ptr__char_cptr__char_cptr(status, "key", "payload", &error);
  tfraw_TF_ForEachPayload__TSL_Status_cptr__ConstCharPtrConstCharPtrVoidPtrToVoid_ptr__void_ptr(status, fail_plainly, NULL, &error);
  assert(error->kind == TFRAW_ERROR_CALLBACK && !strcmp(error->message, "payload"));
  tfraw_error_free(error);
  tfraw_TF_DeleteStatus__TSL_Status_ptr(status, NULL);
}

static int unclaimed;

static void count_unclaimed(tfraw_error* error) {
  unclaimed += !strcmp(error->message, "too late");
  tfraw_error_free(error);
}

static void fail_later(void* go, tfraw_error** error) {
  sem_wait(go);
  *error = new_error("too late");
}

static void fail_with_no_call_running(void) {
  sem_t go;
  tfraw_error* error = NULL;
  sem_init(&go, 0, 0);
  tfraw_thread_ThreadPool* pool = new_pool();
  tfraw_Fn* work = tfraw_Fn__new__callback(fail_later, &go, NULL, &error);
  tfraw_thread_ThreadPool__Schedule__Fn(pool, work, &error);
  sem_post(&go);
  tfraw_thread_ThreadPool__delete(pool);
  tfraw_Fn__delete(work);
  assert(!error);
}

int main(void) {
  every_shard_fails();
  each_thread_gets_its_own_failures();
  the_call_keeps_its_result();
  a_status_carries_the_failure();
  a_plain_function_pointer_fails();
  fail_with_no_call_running();
  tfraw_handle_unclaimed_failures_with(count_unclaimed);
  fail_with_no_call_running();
  assert(unclaimed == 1);
  puts("done");
  return 0;
}
