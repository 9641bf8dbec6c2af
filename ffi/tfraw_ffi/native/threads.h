/* Keeps an object from waiting for the very thread that releases it.
 *
 * A callback runs Python on one of C++'s own threads, and there it may drop the last reference to anything: to the pool
 * or the iterator that the thread belongs to, for one, whose destructor joins that thread.
 */

enum { PATIENCE_MILLISECONDS = 500 };

static unsigned fork_count;
static uint64_t owner_clock; /* The GIL guards it. */
static _Thread_local uint64_t callback_began; /* By that clock. It stays 0 on the threads that Python started. */
static _Thread_local bool is_releaser;

static inline void note_callback_on_foreign_thread(void) { callback_began = is_releaser ? 0 : ++owner_clock; }

typedef struct {
    Release release;
    void *object;
    PyObject *kept;
    sem_t done;
    bool is_left; /* By one of the two threads. The other one cleans up. */
} Errand;

static int drop_reference(void *object) { return Py_DECREF((PyObject *)object), 0; }

static void leave_errand(Errand *errand) {
    if (!__atomic_test_and_set(&errand->is_left, __ATOMIC_ACQ_REL)) return;
    if (errand->kept) Py_AddPendingCall(drop_reference, errand->kept);
    free(errand);
}

static void *run_errand(void *data) {
    Errand *errand = data;
    is_releaser = true;
    errand->release(errand->object);
    sem_post(&errand->done);
    leave_errand(errand);
    return NULL;
}

/* Runs the destructor on a new thread. If that takes long it may be waiting for this one, which then goes on. */
RARE void release_on_another_thread(Ref *ref) {
    Errand *errand = malloc(sizeof(Errand));
    if (!errand) return;
    *errand = (Errand){ref->release, (void *)ref->address};
    sem_init(&errand->done, 0, 0);
    pthread_t thread;
    if (pthread_create(&thread, NULL, run_errand, errand)) return free(errand);
    pthread_detach(thread);

    struct timespec deadline;
    clock_gettime(CLOCK_REALTIME, &deadline);
    deadline.tv_nsec += PATIENCE_MILLISECONDS * 1000000L;
    deadline.tv_sec += deadline.tv_nsec / 1000000000L, deadline.tv_nsec %= 1000000000L;
    int is_late;
    Py_BEGIN_ALLOW_THREADS
    while ((is_late = sem_timedwait(&errand->done, &deadline)) && errno == EINTR) continue;
    Py_END_ALLOW_THREADS
    if (is_late) errand->kept = Py_XNewRef(ref->kept); /* The destructor may yet use what the object points to. */
    leave_errand(errand);
}

static inline void release_without_gil(Ref *ref) {
    if (ref->forks != fork_count) return; /* After a fork it could wait for threads that are gone. */
    if (ref->birth < callback_began) return release_on_another_thread(ref);
    Py_BEGIN_ALLOW_THREADS
    ref->release((void *)ref->address);
    Py_END_ALLOW_THREADS
}
