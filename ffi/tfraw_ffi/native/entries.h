/* Entry: a callable, or any object, for as long as C++ holds its context. The context is the Entry's address.
 *
 * C++ has one reference, however often it copies the callback. If each of those copies lies in an object that Python
 * owns, the reference is theirs, and the cycle collector can free an object that stores a callback to its own method.
 */

typedef struct {
    PyObject_HEAD
    PyObject *function, *lent;
    long home_count; /* The Refs that have it among their entries. */
    long copy_count; /* As of the collection below. It must not change between the passes of one. */
    uint64_t collection;
} Entry;

static PyTypeObject entry_type;
static int64_t (*count_copies)(void *context);
static uint64_t collection_clock = 1;

#define SELF ((Entry *)self)

static int entry_traverse(PyObject *self, visitproc visit, void *arg) {
    Py_VISIT(SELF->function);
    Py_VISIT(SELF->lent);
    if (!SELF->function || !SELF->home_count || !count_copies) return 0;
    if (SELF->collection != collection_clock) SELF->collection = collection_clock, SELF->copy_count = count_copies(self);
    if (SELF->copy_count == SELF->home_count) Py_VISIT(self);
    return 0;
}

static void empty_entry(PyObject *self) {
    Py_CLEAR(SELF->function);
    Py_CLEAR(SELF->lent);
}

static void entry_dealloc(PyObject *self) {
    PyObject_GC_UnTrack(self);
    empty_entry(self);
    PyObject_GC_Del(self);
}

#undef SELF

static PyTypeObject entry_type = {
    PyVarObject_HEAD_INIT(NULL, 0)
    .tp_name = "tfraw_ffi._native.Entry",
    .tp_basicsize = sizeof(Entry),
    .tp_flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_HAVE_GC,
    .tp_traverse = entry_traverse,
    .tp_dealloc = entry_dealloc,
    .tp_members = (PyMemberDef[]){
        {"function", T_OBJECT, offsetof(Entry, function)}, {"lent", T_OBJECT, offsetof(Entry, lent), READONLY}, {NULL},
    },
};

FAST(new_context) {
    Entry *entry = takes(count, 1, 1) ? (Entry *)PyType_GenericAlloc(&entry_type, 0) : NULL;
    if (!entry) return NULL;
    entry->function = Py_NewRef(args[0]);
    PyObject *context = (entry->lent = PyDict_New()) ? PyLong_FromVoidPtr(entry) : NULL;
    if (!context) Py_DECREF((PyObject *)entry);
    return context;
}

FAST(entry_at) { return takes(count, 1, 1) ? Py_XNewRef((PyObject *)PyLong_AsVoidPtr(args[0])) : NULL; }

FAST(note_collection) {
    collection_clock += 1;
    Py_RETURN_NONE;
}

FAST(count_copies_with) {
    uintptr_t function;
    if (!takes(count, 1, 1) || !read_address(args[0], &function)) return NULL;
    count_copies = (void *)function;
    Py_RETURN_NONE;
}

/* This and the next run no Python code: an Entry is emptied when C++ lets go of it, before its last home does. */
static void forget_entries(Ref *ref) {
    PyObject *key, *entry;
    for (Py_ssize_t at = 0; ref->entries && PyDict_Next(ref->entries, &at, &key, &entry);) ((Entry *)entry)->home_count -= 1;
    Py_CLEAR(ref->entries);
}

static int prune_entries(Ref *root) {
    PyObject *living = PyDict_New(), *key, *entry;
    for (Py_ssize_t at = 0; living && root->entries && PyDict_Next(root->entries, &at, &key, &entry);)
        if (((Entry *)entry)->function && PyDict_SetItem(living, key, entry) < 0) Py_CLEAR(living);
    if (!living) return -1;
    root->entries_to_prune = 2 * PyDict_GET_SIZE(living) + 8;
    Py_XSETREF(root->entries, living);
    return 0;
}

/* The object of `ref` has a copy of this callback now, or none, in place of what it had under `key`. */
static int store_entry(Ref *ref, Entry *entry, PyObject *key) {
    Ref *root = ref->root;
    if (!root->owned || (!entry && !root->entries)) return 0;
    if (!(key = Py_BuildValue("kN", ref->address, key ? Py_NewRef(key) : PyLong_FromVoidPtr(entry)))) return -1;
    bool is_due = !root->entries || PyDict_GET_SIZE(root->entries) >= root->entries_to_prune;
    int outcome = is_due ? prune_entries(root) : 0;
    Entry *old = outcome ? NULL : (Entry *)PyDict_GetItem(root->entries, key);
    if (old) old->home_count -= 1, outcome = PyDict_DelItem(root->entries, key);
    if (entry && !outcome && !(outcome = PyDict_SetItem(root->entries, key, (PyObject *)entry))) entry->home_count += 1;
    if (root->entries) PyObject_GC_UnTrack(root->entries), track(root);
    Py_DECREF(key);
    return outcome;
}

/* Borrowed: that of a `std::function` which Python owns. */
static Entry *only_entry(const Ref *ref) {
    PyObject *key, *entry;
    bool has_one = ref->entries && PyDict_GET_SIZE(ref->entries) == 1;
    return has_one && PyDict_Next(ref->entries, &(Py_ssize_t){0}, &key, &entry) ? (Entry *)entry : NULL;
}
