/* Keeps calls from using an object that is not thread-safe while another call changes it, or any while another ends it.
 *
 * A call that releases the GIL is listed here with its inputs. The GIL guards the list.
 */

typedef struct Claim {
    PyObject *const *held;
    Py_ssize_t count;
    uint64_t writes; /* A bit for each input. */
    bool calls_back; /* It was given a callable, which may well use the same objects, on any thread. */
    bool is_busy;    /* That is no `done`, so its outputs may be half made when it runs. */
    bool only_looks; /* It is not const, but only gives a part. */
    uint64_t ends;   /* A bit for each input that C++ takes over or destroys. */
    bool has_begun;
    bool delays_fork; /* It is in C++, which may hold a lock that a forked child would need. */
    void *thread;
    struct Claim *older, **link;
} Claim;

enum { LONGEST_WAIT_SECONDS = 10 }; /* The other call may be waiting for this thread in turn. */
typedef enum { NO_CONFLICT, MUST_WAIT, CANNOT_WAIT } Conflict;

static Claim *claims;

static inline void enlist(Claim *claim) {
    claim->thread = &this_thread;
    if ((claim->older = claims)) claims->link = &claim->older;
    claim->link = &claims;
    claims = claim;
}

static inline void delist(Claim *claim) {
    if ((*claim->link = claim->older)) claim->older->link = claim->link;
}

/* Before a fork. The GIL keeps new calls from beginning. One that takes long may be waiting, and is not waited for. */
static void wait_for_other_calls(void) {
    int naps_left = 1000;
    for (Claim *claim = claims; claim; claim = claim->older) {
        while (claim->thread != &this_thread && PEEK(claim->delays_fork) && naps_left-- > 0) usleep(1000);
        claim->delays_fork = false;
    }
}

static void drop_claims_of_other_threads(void) {
    for (Claim *claim = claims; claim; claim = claim->older)
        if (claim->thread != &this_thread) delist(claim);
}

static inline Ref *claimed(const Claim *claim, Py_ssize_t i) {
    Ref *ref = (Ref *)claim->held[i];
    return ref && is_ref(claim->held[i]) && (ref->kind->flags & EXCLUSIVE) ? ref : NULL;
}

/* Using a holder reads what it points to. One that holds many objects is a collection of them, and is left alone. */
static bool reads_through(const Ref *holder, const Ref *changed) {
    PyObject *kept = holder->root->kept, *key, *value;
    for (Py_ssize_t at = 0; kept && PyDict_GET_SIZE(kept) <= MOST_INHERITED && PyDict_Next(kept, &at, &key, &value);)
        if (is_ref(value) && overlap((Ref *)value, changed)) return true;
    return false;
}

static bool ends_an_input_of(const Claim *ending, const Claim *other) {
    for (uint64_t rest = ending->ends; rest; rest &= rest - 1) {
        PyObject *ended = ending->held[__builtin_ctzll(rest)];
        for (Py_ssize_t i = 0; ended && is_ref(ended) && i < other->count; i++)
            if (other->held[i] && is_ref(other->held[i]) && lies_in((Ref *)other->held[i], (Ref *)ended)) return true;
    }
    return false;
}

static bool clashes(const Claim *ours, const Claim *theirs) {
    bool may_be_nested = theirs->calls_back || theirs->thread == ours->thread;
    if (!may_be_nested && !this_thread.depth && (ends_an_input_of(ours, theirs) || ends_an_input_of(theirs, ours))) return true;
    for (Py_ssize_t i = 0; (ours->writes || theirs->writes) && i < ours->count; i++) {
        for (Py_ssize_t j = 0; claimed(ours, i) && j < theirs->count; j++) {
            Ref *a = claimed(ours, i), *b = claimed(theirs, j);
            bool we_write = i < 64 && ours->writes >> i & 1, they_write = j < 64 && theirs->writes >> j & 1;
            /* A `done` may work on its caller's outputs, but no callback may change what that may be walking. */
            bool may_be_walked = !they_write || theirs->is_busy || (theirs->calls_back && j == 0);
            if (b && (may_be_nested ? we_write && !ours->only_looks && may_be_walked && same_object(a, b)
                                    : (we_write || they_write) && overlap(a, b)))
                return true;
            if (b && !may_be_nested && ((they_write && reads_through(a, b)) || (we_write && reads_through(b, a))))
                return true;
        }
    }
    return false;
}

/* Calls go in the order of their arrival, except that a callback does not wait for one that waits for its caller. */
static Conflict conflict_of(const Claim *ours) {
    Conflict found = NO_CONFLICT;
    bool is_older = false;
    for (const Claim *theirs = claims; theirs; theirs = theirs->older) {
        bool is_ahead = theirs->has_begun || (is_older && !this_thread.depth && theirs->thread != ours->thread);
        if (theirs == ours) is_older = true;
        else if (is_ahead && clashes(ours, theirs))
            found = Py_MAX(found, theirs->thread == ours->thread ? CANNOT_WAIT : MUST_WAIT);
    }
    return found;
}

static bool wait_for_turn(Claim *claim) {
    time_t deadline = 0;
    for (Conflict conflict; (conflict = conflict_of(claim));) {
        struct timespec now;
        clock_gettime(CLOCK_MONOTONIC, &now);
        if (!deadline) deadline = now.tv_sec + LONGEST_WAIT_SECONDS;
        if (conflict == CANNOT_WAIT || now.tv_sec > deadline) {
            PyErr_SetString(PyExc_RuntimeError, conflict == CANNOT_WAIT
                ? "a callback cannot change an object that the call which led to it is reading"
                : "a call on another thread has gone on using this object, which is not thread-safe");
            return false;
        }
        Py_BEGIN_ALLOW_THREADS
        usleep(20);
        Py_END_ALLOW_THREADS
        if (PyErr_CheckSignals() < 0) return false;
    }
    return true;
}

/* If it succeeds, `delist` must follow the call. */
static inline bool begin_claim(Claim *claim) {
    enlist(claim);
    claim->has_begun = !claim->older || wait_for_turn(claim);
    if (!claim->has_begun) delist(claim);
    return claim->has_begun;
}
