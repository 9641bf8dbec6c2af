/* Method: stands in for a Python member, and remembers which overload that chose. Methods are never freed. */

/* For which later calls a choice holds. */
enum { HOLDS_ONCE, HOLDS_FOR_COUNT, HOLDS_FOR_TYPES, HOLDS_FOR_TRAITS };
enum { MOST_COUNTED = 12, MOST_COMPARED = 8, MOST_CHOICES = 8, LONGEST_COMPARED_LIST = 8, NO_TRAIT = 255 };

typedef struct {
    PyObject *target;
    Py_ssize_t count;
    bool by_traits;
    PyTypeObject *types[MOST_COMPARED];
    uint64_t traits[MOST_COMPARED];
} Choice;

typedef struct {
    PyObject_HEAD
    vectorcallfunc vectorcall;
    PyObject *member, *weak_references;
    PyObject *by_count[MOST_COUNTED];
    Choice *choices; /* Most members never need them. */
    unsigned choices_made;
} Method;

#define SELF ((Method *)self)

static PyObject *choose_name;

/* Under 32, and equal for integers that fit the same types. */
static inline uint64_t trait_of_integer(PyObject *value) {
    int overflow = 0;
    long number = read_long(value, &overflow);
    unsigned long magnitude = number < 0 ? ~number : number;
    int bits = magnitude > 1 ? 64 - __builtin_clzl(magnitude) : 0;
    return overflow ? NO_TRAIT : bits / 8 * 2 + (bits % 8 != 0) + 16 * (number < 0);
}

/* Six bits for each item, under a leading one. */
static uint64_t trait_of_sequence(PyObject *values) {
    if (PySequence_Fast_GET_SIZE(values) > LONGEST_COMPARED_LIST) return NO_TRAIT;
    uint64_t traits = 1;
    for (Py_ssize_t i = 0; i < PySequence_Fast_GET_SIZE(values); i++) {
        PyObject *item = PySequence_Fast_ITEMS(values)[i];
        uint64_t trait = PyLong_CheckExact(item) ? trait_of_integer(item)
                       : PyFloat_CheckExact(item) ? (overflows_float(PyFloat_AS_DOUBLE(item)) ? 36 : 32)
                       : PyUnicode_CheckExact(item) ? 33
                       : PyBytes_CheckExact(item) ? 34
                       : PyBool_Check(item) ? 35 : NO_TRAIT;
        if (trait == NO_TRAIT) return NO_TRAIT;
        traits = traits << 6 | trait;
    }
    return traits;
}

/* What a rank depends on besides the type: the number types that a value fits, or how a wrapper may be used. */
static inline uint64_t trait_of(PyObject *value) {
    if (PyLong_Check(value)) return trait_of_integer(value);
    if (PyFloat_Check(value)) return overflows_float(PyFloat_AS_DOUBLE(value));
    if (is_sequence(value)) return trait_of_sequence(value);
    if (!PyObject_TypeCheck(value, wrapper_type))
        return PyIndex_Check(value) ? NO_TRAIT : 0; /* Python looks into NumPy's arrays and integers. */
    return ((Wrapper *)value)->writable + 2 * !ref_of((Wrapper *)value)->death;
}

static inline PyObject *recall(const Method *method, PyObject *const *args, Py_ssize_t count) {
    for (unsigned index = 0; index < Py_MIN(method->choices_made, MOST_CHOICES); index++) {
        const Choice *choice = &method->choices[index];
        bool fits = choice->count == count;
        for (Py_ssize_t i = 0; fits && i < count; i++) fits = choice->types[i] == Py_TYPE(args[i]);
        for (Py_ssize_t i = 0; fits && choice->by_traits && i < count; i++)
            fits = choice->traits[i] == trait_of(args[i]);
        if (fits) return choice->target;
    }
    return NULL;
}

static void remember(Method *method, PyObject *target, int holds, PyObject *const *args, Py_ssize_t count) {
    if (holds == HOLDS_FOR_COUNT && count < MOST_COUNTED) Py_XSETREF(method->by_count[count], Py_NewRef(target));
    if (holds < HOLDS_FOR_TYPES || count > MOST_COMPARED) return;
    if (!method->choices && !(method->choices = PyMem_Calloc(MOST_CHOICES, sizeof(Choice)))) return;
    Choice choice = {target, count, holds == HOLDS_FOR_TRAITS};
    for (Py_ssize_t i = 0; choice.by_traits && i < count; i++)
        if ((choice.traits[i] = trait_of(args[i])) == NO_TRAIT) return;
    for (Py_ssize_t i = 0; i < count; i++) choice.types[i] = (PyTypeObject *)Py_NewRef(Py_TYPE(args[i]));
    Py_INCREF(target);

    Choice *place = &method->choices[method->choices_made % MOST_CHOICES], old = *place;
    *place = choice;
    if (++method->choices_made == 2 * MOST_CHOICES) method->choices_made = MOST_CHOICES;
    for (Py_ssize_t i = 0; i < old.count; i++) Py_DECREF(old.types[i]);
    Py_XDECREF(old.target);
}

static __attribute__((noinline)) PyObject *ask_and_call(Method *method, PyObject *const *args, Py_ssize_t count) {
    PyObject *values = tuple_of(args, args, count), *target, *result = NULL;
    PyObject *answer = values ? PyObject_CallMethodOneArg(method->member, choose_name, values) : NULL;
    int holds;
    if (answer && PyArg_ParseTuple(answer, "Oi", &target, &holds)) {
        remember(method, target, holds, args, count);
        result = PyObject_Vectorcall(target, args, count, NULL);
    }
    Py_XDECREF(answer);
    Py_XDECREF(values);
    return result;
}

/* A target that is remembered needs no reference during its call, since its member keeps it. */
static PyObject *method_vectorcall(PyObject *self, PyObject *const *args, size_t flags, PyObject *keywords) {
    if (keywords && PyTuple_GET_SIZE(keywords)) return PyObject_Vectorcall(SELF->member, args, flags, keywords);
    Py_ssize_t count = PyVectorcall_NARGS(flags);
    PyObject *target = count < MOST_COUNTED ? SELF->by_count[count] : NULL;
    if (!target && !(target = recall(SELF, args, count))) return ask_and_call(SELF, args, count);
    return Py_TYPE(target) == &call_type ? run_call((Call *)target, args, count)
                                         : PyObject_Vectorcall(target, args, flags, NULL);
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
