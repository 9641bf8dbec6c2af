/* Releases a Ref: when nothing refers to it any more, or when the cycle collector finds that only garbage does.
 *
 * Either way an object goes after all that hold it, and before the collector clears anything that it could call.
 */

static PyObject *was_collected;

static void call_and_report(PyObject *callable, uintptr_t address) {
    PyObject *result = PyObject_CallFunction(callable, "k", address);
    if (!result) PyErr_WriteUnraisable(callable);
    Py_XDECREF(result);
}

static inline bool may_block(const Ref *ref) {
    const Kind *kind = ref->kind;
    return (kind->flags & MAY_BLOCK) && !(kind->is_quick && !ref->kept && kind->is_quick((void *)ref->address, NULL));
}

static inline void release_object(Ref *ref) {
    /* An exception may be on its way up, and the destructor may call Python. */
    PyObject *type = NULL, *error, *traceback;
    if (PyErr_Occurred()) PyErr_Fetch(&type, &error, &traceback);
    stop_owning(ref);
    if (ref->if_unread && !ref->is_freed) call_and_report(ref->if_unread, ref->address);
    if (ref->finalizer) call_and_report(ref->finalizer, ref->address);
    if (ref->release && !ref->is_freed) { /* Or else C++ took it over unannounced, and has deleted it. */
        if (ref->release == free) note_freed(&(Block){ref->address, ref->nbytes});
        may_block(ref) ? release_without_gil(ref) : ref->release((void *)ref->address);
    }
    if (type) PyErr_Restore(type, error, traceback);
}

static inline void let_go_of_targets(Ref *ref) {
    untether(ref);
    if (ref->is_shared && !ref->is_freed) ref->kept = NULL; /* Nothing will say when C++ is done with them. */
    Py_CLEAR(ref->kept);
    Py_CLEAR(ref->finalizer);
}

RARE void release_garbage(Ref *root) {
    kill_tree(root, was_collected, true);
    leave_index(root);
    forget_entries(root);
    if (root->owned) release_object(root);
    let_go_of_targets(root);
}

static inline void destroy(Ref *ref) {
    if (ref->entries) forget_entries(ref);
    if (ref->owned) release_object(ref);
    if (ref->is_tether && !--ref->root->tether_count && ref->root->is_garbage) release_garbage(ref->root);
    if (ref->block) drop_claim(ref->block);
    let_go_of_targets(ref);
    Py_XDECREF((PyObject *)ref->parent);
    Py_XDECREF(ref->if_unread);
    Py_XDECREF(ref->death);
    Py_XDECREF(ref->tag);
    Py_XDECREF(ref->successor);
    for (ViewList *list; (list = ref->parts.next); PyObject_Free(list)) {
        ref->parts.next = list->next;
        Py_DECREF(list->tag);
    }
    /* The collector remembers which objects it has finalized. */
    if (spare_count < MOST_SPARES && !ref->is_tracked) spare_refs[spare_count++] = ref;
    else PyObject_GC_Del(ref);
}

/* Chains of holders can be a million long, so deep ones are queued instead of overflowing the stack. */
static void ref_dealloc(PyObject *self) {
    static _Thread_local struct { int depth; Ref *queue; } thread;
    Ref *ref = (Ref *)self;
    if (ref->is_tracked) PyObject_GC_UnTrack(self);
    leave_index(ref);
    leave_siblings(ref);
    if (!ref->kept && !ref->is_tracked && (!ref->parent || Py_REFCNT((PyObject *)ref->parent) > 1)) {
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

/* What a root does not show stays alive: `peers.py` decides for a Python subclass, and a root that was finalized may
 * still be waiting for a holder. */
static int ref_traverse(PyObject *self, visitproc visit, void *arg) {
    Ref *ref = (Ref *)self;
    if (ref->peer || ref->is_garbage) return 0;
    Py_VISIT(ref->parent);
    Py_VISIT(ref->finalizer);
    PyObject *key, *value;
    for (Py_ssize_t at = 0; ref->kept && PyDict_Next(ref->kept, &at, &key, &value);) Py_VISIT(value);
    for (Py_ssize_t at = 0; ref->entries && PyDict_Next(ref->entries, &at, &key, &value);) Py_VISIT(value);
    return 0;
}

static void ref_finalize(PyObject *self) {
    Ref *ref = (Ref *)self;
    if (ref->parent || ref->peer || !(ref->owned || ref->kept)) return;
    ref->is_garbage = true;
    if (!ref->tether_count) release_garbage(ref);
}
