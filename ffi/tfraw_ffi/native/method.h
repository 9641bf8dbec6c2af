/* Method: asks a Python object what to call for some arguments, and remembers that. Methods are never freed. */

enum { MOST_COUNTED = 12, CHAIN_COUNT = 32, MOST_CHOICES = 512 };

typedef struct Choice {
    struct Choice *next;
    PyObject *target, *kept;
    int count;
    Word words[];
} Choice;

typedef struct {
    PyObject_HEAD
    vectorcallfunc vectorcall;
    PyObject *by_count[MOST_COUNTED];
    PyObject *member, *weak_references;
    Choice **chains; /* Most members never need them. */
    unsigned choice_count;
    unsigned kinds[2]; /* Without keywords and with: a bit for each kind of key that it has. */
    PyObject *last_names, *last_target; /* Of the last call with keywords whose choice went by the count. */
    Py_ssize_t last_count;
} Method;

#define SELF ((Method *)self)

static PyObject *choose_name;

/* Gives a new reference, or null with or without an error. */
static inline PyObject *recall(Method *method, PyObject *const *args, Py_ssize_t count, PyObject *names) {
    Key key;
    key.kept = NULL;
    for (unsigned rest = method->kinds[!!names]; rest; rest &= rest - 1) {
        int holds = __builtin_ctz(rest);
        if (!make_key(&key, holds, args, count, names)) return NULL;
        for (const Choice *choice = method->chains[hash_of(&key) % CHAIN_COUNT]; choice; choice = choice->next) {
            int same = 0;
            while (same < key.count && same < choice->count && key.words[same] == choice->words[same]) same++;
            if (same != key.count || same != choice->count) continue;
            if (holds == HOLDS_FOR_COUNT && names) {
                method->last_count = count, method->last_target = choice->target;
                Py_XSETREF(method->last_names, Py_NewRef(names));
            }
            return Py_NewRef(choice->target);
        }
    }
    return NULL;
}

static void forget_choices(Method *method) {
    Choice *old[CHAIN_COUNT];
    memcpy(old, method->chains, sizeof(old)), memset(method->chains, 0, sizeof(old));
    method->choice_count = 0, method->last_count = -1;
    for (int i = 0; i < CHAIN_COUNT; i++) {
        for (Choice *choice; (choice = old[i]); PyMem_Free(choice)) {
            old[i] = choice->next;
            Py_DECREF(choice->target), Py_DECREF(choice->kept);
        }
    }
}

static void remember(Method *method, PyObject *target, int holds, PyObject *const *args, Py_ssize_t count, PyObject *names) {
    if (holds == HOLDS_FOR_COUNT && !names && count < MOST_COUNTED) {
        if (!method->by_count[count]) method->by_count[count] = Py_NewRef(target);
        return;
    }
    if (holds == HOLDS_ONCE || (!method->chains && !(method->chains = PyMem_Calloc(CHAIN_COUNT, sizeof(Choice *))))) return;
    if (method->choice_count >= MOST_CHOICES) forget_choices(method);
    Key key;
    bool has_key = (key.kept = PyList_New(0)) && make_key(&key, holds, args, count, names);
    Choice *choice = has_key ? PyMem_Malloc(sizeof(Choice) + key.count * sizeof(Word)) : NULL;
    if (!choice) return Py_XDECREF(key.kept);
    Choice **chain = &method->chains[hash_of(&key) % CHAIN_COUNT];
    *choice = (Choice){*chain, Py_NewRef(target), key.kept, key.count};
    memcpy(choice->words, key.words, key.count * sizeof(Word));
    *chain = choice, method->choice_count += 1, method->kinds[!!names] |= 1 << holds;
}

RARE PyObject *ask(Method *method, PyObject *const *args, Py_ssize_t count, PyObject *names) {
    PyObject *values = tuple_of(args, args, count), *target = NULL;
    PyObject *answer = values ? PyObject_CallMethodObjArgs(method->member, choose_name, values, names, NULL) : NULL;
    int holds;
    if (answer && PyArg_ParseTuple(answer, "Oi", &target, &holds)) remember(method, target, holds, args, count, names);
    target = PyErr_Occurred() ? NULL : Py_NewRef(target);
    Py_XDECREF(answer), Py_XDECREF(values);
    return target;
}

static inline PyObject *call_target(PyObject *target, PyObject *const *args, Py_ssize_t count) {
    return Py_TYPE(target) == &call_type ? call_vectorcall(target, args, count, NULL) : PyObject_Vectorcall(target, args, count, NULL);
}

/* The target gets the values of keywords after the others, by position. */
static __attribute__((noinline)) PyObject *choose_and_call(Method *method, PyObject *const *args, Py_ssize_t count, PyObject *names) {
    if (names && !PyTuple_GET_SIZE(names)) names = NULL;
    if (names) count += PyTuple_GET_SIZE(names);
    bool is_as_before = names && names == method->last_names && count == method->last_count;
    PyObject *target = is_as_before ? Py_NewRef(method->last_target) : recall(method, args, count, names);
    if (!target && (PyErr_Occurred() || !(target = ask(method, args, count, names)))) return NULL;
    PyObject *result = Py_TYPE(target) == &placing_type ? placing_vectorcall(target, args, count, NULL) : call_target(target, args, count);
    Py_DECREF(target);
    return result;
}

static PyObject *method_vectorcall(PyObject *self, PyObject *const *args, size_t flags, PyObject *names) {
    Py_ssize_t count = PyVectorcall_NARGS(flags);
    PyObject *target = !names && count < MOST_COUNTED ? SELF->by_count[count] : NULL;
    return target ? call_target(target, args, count) : choose_and_call(SELF, args, count, names);
}

static PyObject *method_new(PyTypeObject *type, PyObject *args, PyObject *keywords) {
    PyObject *member, *self;
    if (!PyArg_ParseTuple(args, "O", &member) || !(self = PyType_GenericAlloc(type, 0))) return NULL;
    SELF->vectorcall = method_vectorcall;
    SELF->member = Py_NewRef(member);
    return Py_NewRef(self);
}

static PyObject *method_bind(PyObject *self, PyObject *instance, PyObject *owner) {
    return instance && instance != Py_None ? PyMethod_New(self, instance) : Py_NewRef(self);
}

static PyObject *method_get_attribute(PyObject *self, PyObject *name) {
    PyObject *own = PyObject_GenericGetAttr(self, name);
    if (own || !PyErr_ExceptionMatches(PyExc_AttributeError)) return own;
    PyErr_Clear();
    return PyObject_GetAttr(SELF->member, name);
}

static int method_set_attribute(PyObject *self, PyObject *name, PyObject *value) {
    return PyObject_SetAttr(SELF->member, name, value);
}

static PyObject *method_doc(PyObject *self, void *_) { return PyObject_GetAttrString(SELF->member, "__doc__"); }
static PyObject *method_repr(PyObject *self) { return PyObject_Repr(SELF->member); }
FAST(method_reduce) { return PyObject_CallMethod(SELF->member, "__reduce__", NULL); }

#undef SELF

static PyTypeObject method_type = {
    PyVarObject_HEAD_INIT(NULL, 0)
    .tp_name = "tfraw_ffi._native.Method",
    .tp_basicsize = sizeof(Method),
    .tp_flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_HAVE_VECTORCALL | Py_TPFLAGS_METHOD_DESCRIPTOR,
    .tp_vectorcall_offset = offsetof(Method, vectorcall),
    .tp_weaklistoffset = offsetof(Method, weak_references),
    .tp_new = method_new,
    .tp_call = PyVectorcall_Call,
    .tp_descr_get = method_bind,
    .tp_getattro = method_get_attribute,
    .tp_setattro = method_set_attribute,
    .tp_repr = method_repr,
    .tp_getset = (PyGetSetDef[]){{"__doc__", method_doc}, {NULL}},
    .tp_methods = (PyMethodDef[]){METHOD("__reduce__", method_reduce), {NULL}},
};
