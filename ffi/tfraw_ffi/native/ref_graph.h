/* How Refs are linked: by address, to their views, and to what they hold. */

static Kind *plain_kind;
static PyObject *kept_forever; /* For holders that nothing here owns. */
static PyObject *lost_target;  /* The death of a holder whose target died. */
static size_t owned_count, owned_bytes;
static unsigned fork_count;

enum { BUCKET_BITS = 18, MOST_INHERITED = 16 };
static Ref *owners[1 << BUCKET_BITS], *views[1 << BUCKET_BITS];

static inline size_t bucket_of(uintptr_t address) { return (address * 0x9E3779B97F4A7C15u) >> (64 - BUCKET_BITS); }

static inline bool is_ref(PyObject *object) { return Py_TYPE(object) == &ref_type; }

static inline bool same_object(const Ref *a, const Ref *b) {
    return a->address == b->address && a->kind->family == b->kind->family;
}

static inline void leave_table(Ref *ref) {
    if (!ref->bucket_link) return;
    if ((*ref->bucket_link = ref->next_in_bucket)) ref->next_in_bucket->bucket_link = ref->bucket_link;
    ref->bucket_link = NULL;
}

static inline void enter_table(Ref **table, Ref *ref) {
    leave_table(ref);
    Ref **head = &table[bucket_of(ref->address)];
    if ((ref->next_in_bucket = *head)) (*head)->bucket_link = &ref->next_in_bucket;
    ref->bucket_link = head;
    *head = ref;
}

static inline void leave_siblings(Ref *ref) {
    if (!ref->sibling_link) return;
    if ((*ref->sibling_link = ref->next_sibling)) ref->next_sibling->sibling_link = ref->sibling_link;
    ref->sibling_link = NULL;
}

static inline Ref *owner_at(uintptr_t address, const Kind *kind) {
    for (Ref *ref = owners[bucket_of(address)]; ref; ref = ref->next_in_bucket)
        if (ref->address == address && ref->kind->family == kind->family && !ref->death) return ref;
    return NULL;
}

static inline Ref *new_ref(uintptr_t address, Kind *kind, Ref *parent) {
    Ref *ref = PyObject_Malloc(sizeof(Ref));
    if (!ref) return (Ref *)PyErr_NoMemory();
    *ref = (Ref){.address = address, .kind = kind, .parent = parent, .root = ref};
    PyObject_Init((PyObject *)ref, &ref_type);
    if (!parent) return ref;
    Py_INCREF((PyObject *)parent);
    ref->root = parent->root;
    if ((ref->death = Py_XNewRef(parent->death))) return ref; /* Only the living are listed as children. */
    if ((ref->next_sibling = parent->first_child)) ref->next_sibling->sibling_link = &ref->next_sibling;
    ref->sibling_link = &parent->first_child;
    parent->first_child = ref;
    return ref;
}

static inline void start_owning(Ref *ref, Release release, size_t nbytes) {
    ref->owned = true;
    ref->forks = fork_count;
    ref->release = release;
    ref->nbytes = nbytes;
    owned_count += 1;
    owned_bytes += nbytes;
    enter_table(owners, ref);
}

static inline void stop_owning(Ref *ref) {
    if (!ref->owned) return;
    ref->owned = false;
    owned_count -= 1;
    owned_bytes -= ref->nbytes;
}

/* Marks `start` and its views as dead, and with `spread` their holders too. It frees nothing and runs no Python
 * code, so callers may be walking a table. */
static void kill_tree(Ref *start, PyObject *reason, bool spread) {
    if (start->death) return;
    leave_siblings(start);
    start->death = Py_NewRef(reason);
    start->next_sibling = NULL; /* Dead Refs have no siblings, so the link is free to chain the work list. */
    for (Ref *work = start; work;) {
        Ref *ref = work;
        work = ref->next_sibling;
        for (Ref *next; (next = ref->first_child ? ref->first_child : spread ? ref->holder : NULL);) {
            bool is_holder = !ref->first_child;
            if (is_holder) ref->holder = NULL;
            leave_siblings(next);
            if (next->death) continue;
            next->death = Py_NewRef(is_holder ? lost_target : ref->death);
            next->next_sibling = work;
            work = next;
        }
    }
}

/* Tags are interned, so identity decides. */
static bool has_tag(const Ref *ref, PyObject *tags) {
    for (Py_ssize_t i = PyTuple_Size(tags); i--;)
        if (PyTuple_GetItem(tags, i) == ref->tag) return true;
    return false;
}

/* Kills the children of `parent` that `doomed` picks. A kill can spread to any sibling, which restarts the walk. */
static void kill_children(Ref *parent, bool (*doomed)(const Ref *, void *), void *context, PyObject *reason) {
    for (Ref *child = parent->first_child, *next; child; child = next) {
        next = child->next_sibling;
        if (!doomed(child, context)) continue;
        kill_tree(child, reason, true);
        if (next && next->death) next = parent->first_child;
    }
}

static bool is_tagged_part(const Ref *child, void *tags) {
    return !same_object(child, child->parent) && (!tags || has_tag(child, tags));
}

/* An element that was reached through the parent's own accessor, past the container's view. */
static bool is_element_of(const Ref *sibling, void *container) {
    return sibling->tag == ((Ref *)container)->tag && !same_object(sibling, container);
}

/* Visits every Ref of the object that `ref` stands for, however each was reached. */
#define FOR_EACH_ALIAS(alias, ref)                                                                        \
    for (int pass = 0; pass < 2; pass++)                                                                  \
        for (Ref *alias = (pass ? views : owners)[bucket_of((ref)->address)]; alias; alias = alias->next_in_bucket) \
            if (same_object(alias, ref))

static void kill_parts(Ref *ref, PyObject *tags, PyObject *reason) {
    FOR_EACH_ALIAS(alias, ref) kill_children(alias, is_tagged_part, tags, reason);
}

static int store(Ref *root, PyObject *key, PyObject *value) {
    if (!root->owned && !root->kept) return PyDict_SetItem(kept_forever, key, value);
    if (!root->kept && !(root->kept = PyDict_New())) return -1;
    return PyDict_SetItem(root->kept, key, value);
}

/* Keeps `value` alive as long as the root of `ref`. A key replaces what it kept before; NULL adds. */
static int hold(Ref *ref, PyObject *value, PyObject *key) {
    Ref *root = ref->root, *target = is_ref(value) ? (Ref *)value : NULL;
    /* Holding itself would leak it. The view may lie in what the key holds now, so that stays. */
    if (target && target->root == root) return 0;
    if (value == Py_None && !key) return 0;

    if (!key) key = PyLong_FromVoidPtr(value);
    else if (ref == root && (root->owned || root->kept)) Py_INCREF(key);
    else key = Py_BuildValue("kOn", ref->address, key, (Py_ssize_t)root->epoch);
    if (!key) return -1;

    if (target) {
        Ref *tether = new_ref(target->address, target->kind, target);
        if (tether && (root->owned || root->kept)) tether->holder = root;
        if (tether) tether->tag = Py_XNewRef(target->root->peer); /* A Python subclass's instance is held with it. */
        value = (PyObject *)tether;
    } else {
        Py_INCREF(value);
    }
    int outcome = value ? store(root, key, value) : -1;
    Py_XDECREF(value);
    Py_DECREF(key);
    return outcome;
}

/* Keeps what a copy of `source` may point to. A copy of the same class keeps the keys, so its setters replace. */
static int inherit(Ref *ref, Ref *source, bool same_class) {
    Ref *origin = source->root;
    if (origin == ref->root) return 0;
    bool whole = source == origin || same_object(source, origin);
    if (!whole) {
        bool value_like = origin->kind->flags & VALUE_LIKE;
        if (!value_like && (source->kind->flags & INDEPENDENT)) return 0;
        bool too_many = origin->kept && PyDict_Size(origin->kept) > MOST_INHERITED;
        if ((!value_like || too_many) && hold(ref, (PyObject *)origin, NULL) < 0) return -1;
        if (too_many) return 0; /* Copying them for each element of a long list would take quadratic time. */
    }
    if (!origin->kept) return 0;

    PyObject *entries = PyDict_Copy(origin->kept), *key, *value; /* Replacing an entry can run any code. */
    int outcome = entries ? 0 : -1;
    for (Py_ssize_t at = 0; outcome == 0 && PyDict_Next(entries, &at, &key, &value);) {
        PyObject *target = is_ref(value) ? (PyObject *)((Ref *)value)->parent : value;
        outcome = hold(ref, target, same_class && whole && !PyLong_Check(key) ? key : NULL);
    }
    Py_XDECREF(entries);
    return outcome;
}

/* Lets go of what has died with `ref`. That may hold `ref` in turn, and so would never be freed. */
static int drop_dead_targets(Ref *ref) {
    if (!ref->kept) return 0;
    PyObject *entries = PyDict_Copy(ref->kept), *key, *value; /* It puts off each release until the walk is over. */
    int outcome = entries ? 0 : -1;
    for (Py_ssize_t at = 0; outcome == 0 && PyDict_Next(entries, &at, &key, &value);)
        if (is_ref(value) && ((Ref *)value)->death) outcome = PyDict_DelItem(ref->kept, key);
    Py_XDECREF(entries);
    return outcome;
}

static void untether(Ref *ref) {
    PyObject *key, *value;
    for (Py_ssize_t at = 0; ref->kept && PyDict_Next(ref->kept, &at, &key, &value);)
        if (is_ref(value)) ((Ref *)value)->holder = NULL;
}

static void call_and_report(PyObject *callable, uintptr_t address) {
    PyObject *result = PyObject_CallFunction(callable, "k", address);
    if (!result) PyErr_WriteUnraisable(callable);
    Py_XDECREF(result);
}

static inline void release_object(Ref *ref) {
    stop_owning(ref);
    if (ref->if_unread) call_and_report(ref->if_unread, ref->address);
    if (ref->finalizer) call_and_report(ref->finalizer, ref->address);
    if (!ref->release) return;
    if (!(ref->kind->flags & MAY_BLOCK)) {
        ref->release((void *)ref->address);
    } else if (ref->forks == fork_count) { /* After a fork it could wait for threads that are gone. */
        Py_BEGIN_ALLOW_THREADS
        ref->release((void *)ref->address);
        Py_END_ALLOW_THREADS
    }
}

static inline void destroy(Ref *ref) {
    if (ref->owned) {
        /* An exception may be on its way up, and the destructor may call Python. */
        PyObject *type = NULL, *error, *traceback;
        if (PyErr_Occurred()) PyErr_Fetch(&type, &error, &traceback);
        release_object(ref);
        if (type) PyErr_Restore(type, error, traceback);
    }
    untether(ref);
    Py_XDECREF(ref->kept);
    Py_XDECREF((PyObject *)ref->parent);
    Py_XDECREF(ref->finalizer);
    Py_XDECREF(ref->if_unread);
    Py_XDECREF(ref->death);
    Py_XDECREF(ref->tag);
    PyObject_Free(ref);
}

/* Chains of holders can be a million long, so deep ones are queued instead of overflowing the stack. */
static void ref_dealloc(PyObject *self) {
    static _Thread_local struct { int depth; Ref *queue; } thread;
    Ref *ref = (Ref *)self;
    leave_table(ref);
    leave_siblings(ref);
    if (!ref->kept && (!ref->parent || Py_REFCNT((PyObject *)ref->parent) > 1)) {
        destroy(ref);
    } else if (thread.depth > 40) {
        ref->next_in_bucket = thread.queue;
        thread.queue = ref;
    } else {
        thread.depth += 1;
        destroy(ref);
        while (thread.depth == 1 && (ref = thread.queue)) {
            thread.queue = ref->next_in_bucket;
            destroy(ref);
        }
        thread.depth -= 1;
    }
}
