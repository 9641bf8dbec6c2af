/* Iterates over a sequence container. Each step gives what is at its index at that moment, as a list's iterator does.
 *
 * Numbers and strings are read ahead, and what was read holds only until the next native call of any thread.
 */

enum { FIRST_RUN = 16, LONGEST_RUN = 1 << 14 };

/* Stands for `__iter__`. Like its class, it is never freed. */
typedef struct {
    PyObject_HEAD
    vectorcallfunc vectorcall;
    PyObject *size, *get, *packed; /* The container's members. Without the last, elements are objects. */
    Shape shape;
    bool is_binary;
} Iterating;

typedef struct {
    PyObject_HEAD
    const Iterating *how;
    PyObject *container; /* Null at the end. */
    Py_ssize_t index, asked, taken;
    PyObject *run; /* What was read ahead, through which Ref, and when. */
    const char *next;
    const Ref *ref;
    uint64_t clock;
} Iterator;

static PyTypeObject iterator_type;

#define SELF ((Iterator *)self)

static PyObject *call_with_numbers(PyObject *member, PyObject *container, Py_ssize_t count, Py_ssize_t a, Py_ssize_t b) {
    PyObject *arguments[] = {Py_NewRef(container), PyLong_FromSsize_t(a), PyLong_FromSsize_t(b)};
    PyObject *result = arguments[1] && arguments[2] ? PyObject_Vectorcall(member, arguments, 1 + count, NULL) : NULL;
    for (int i = 0; i < 3; i++) Py_XDECREF(arguments[i]);
    return result;
}

static int iterator_clear(PyObject *self) {
    Py_CLEAR(SELF->run);
    Py_CLEAR(SELF->container);
    return 0;
}

static PyObject *next_object(PyObject *self) {
    PyObject *size = call_with_numbers(SELF->how->size, SELF->container, 0, 0, 0);
    if (!size) return NULL;
    bool has_more = SELF->container && SELF->index < PyLong_AsSsize_t(size);
    Py_DECREF(size);
    return has_more ? call_with_numbers(SELF->how->get, SELF->container, 1, SELF->index++, 0) : NULL;
}

static inline bool is_run_used_up(const Iterator *iterator) {
    return iterator->next == PyBytes_AS_STRING(iterator->run) + PyBytes_GET_SIZE(iterator->run);
}

static PyObject *next_value(PyObject *self) {
    catch_up();
    const Ref *ref = ref_of((Wrapper *)SELF->container);
    bool holds = SELF->run && SELF->clock == calls_begun && SELF->ref == ref && !ref->death;
    if (!holds || (is_run_used_up(SELF) && SELF->taken == SELF->asked)) {
        /* At most twice what was used last time, so a loop that makes calls wastes little. */
        Py_ssize_t asked = SELF->run ? Py_MIN(2 * SELF->taken, LONGEST_RUN) : FIRST_RUN;
        PyObject *run = call_with_numbers(SELF->how->packed, SELF->container, 2, SELF->index, asked);
        if (!run) return NULL;
        Py_XSETREF(SELF->run, run);
        SELF->next = PyBytes_AS_STRING(run), SELF->asked = asked, SELF->taken = 0;
        SELF->ref = ref, SELF->clock = calls_begun;
    }
    if (is_run_used_up(SELF)) return NULL;
    SELF->index += 1, SELF->taken += 1;
    return unpack_item(&SELF->next, SELF->how->shape, SELF->how->is_binary);
}

static PyObject *iterator_next(PyObject *self) {
    PyObject *item = !SELF->container ? NULL : SELF->how->packed ? next_value(self) : next_object(self);
    if (!item) iterator_clear(self);
    return item;
}

static int iterator_traverse(PyObject *self, visitproc visit, void *arg) {
    Py_VISIT(SELF->container);
    return 0;
}

static void iterator_dealloc(PyObject *self) {
    PyObject_GC_UnTrack(self);
    iterator_clear(self);
    PyObject_GC_Del(self);
}

#undef SELF

static PyTypeObject iterator_type = {
    PyVarObject_HEAD_INIT(NULL, 0)
    .tp_name = "tfraw_ffi._native.Iterator",
    .tp_basicsize = sizeof(Iterator),
    .tp_flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_HAVE_GC,
    .tp_iter = PyObject_SelfIter,
    .tp_iternext = iterator_next,
    .tp_traverse = iterator_traverse,
    .tp_clear = iterator_clear,
    .tp_dealloc = iterator_dealloc,
};

static PyObject *begin_iterating(PyObject *self, PyObject *const *args, size_t flags, PyObject *keywords) {
    if (!takes(PyVectorcall_NARGS(flags), 1, 1) || !is_a(args[0], wrapper_type)) return NULL;
    Iterator *iterator = (Iterator *)PyType_GenericAlloc(&iterator_type, 0);
    if (iterator) iterator->how = (Iterating *)self, iterator->container = Py_NewRef(args[0]);
    return (PyObject *)iterator;
}

static PyObject *iterating_new(PyTypeObject *type, PyObject *args, PyObject *keywords) {
    PyObject *size, *get, *packed = NULL;
    const char *form = "void";
    int is_binary = 0;
    Shape shape;
    if (!PyArg_ParseTuple(args, "OO|Osp", &size, &get, &packed, &form, &is_binary) || !read_shape(form, &shape)) return NULL;
    Iterating *how = (Iterating *)PyType_GenericAlloc(type, 0);
    if (!how) return NULL;
    how->vectorcall = begin_iterating, how->shape = shape, how->is_binary = is_binary;
    how->size = Py_NewRef(size), how->get = Py_NewRef(get), how->packed = PY_LITTLE_ENDIAN ? Py_XNewRef(packed) : NULL;
    return Py_NewRef((PyObject *)how);
}

static PyTypeObject iterating_type = {
    PyVarObject_HEAD_INIT(NULL, 0)
    .tp_name = "tfraw_ffi._native.Iterating",
    .tp_basicsize = sizeof(Iterating),
    .tp_flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_HAVE_VECTORCALL | Py_TPFLAGS_METHOD_DESCRIPTOR,
    .tp_vectorcall_offset = offsetof(Iterating, vectorcall),
    .tp_new = iterating_new,
    .tp_call = PyVectorcall_Call,
    .tp_descr_get = method_bind,
};
