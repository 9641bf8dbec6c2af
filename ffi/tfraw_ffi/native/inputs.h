/* Puts a call's arguments into its frame. Whatever is not plainly right goes through the input's Python function. */

/* The forms of `routines.py`. */
typedef enum { VOID, SIGNED, UNSIGNED, BOOL, FLOAT32, FLOAT64, ADDRESS, TEXT, C_TEXT, CONTEXT, CALLBACK } Form;

typedef struct {
    Form form;
    int unused_bits; /* Of a word, by an integer. */
} Shape;

typedef struct {
    Shape shape;
    PyObject *lower;
    int count; /* The input that `lower` also takes, or -1. */
    PyObject *key;
    int writable, nullable, kept, kept_apart;
    PyObject *from_packed; /* Makes the container for a list whose items have the shape `item`, or is null. */
    Shape item;
    PyTypeObject *seen; /* The last class found to stand for `key` at its own address. */
} Input;

static PyObject *upcasts_name;

static bool read_shape(const char *name, Shape *shape) {
    static const struct { const char *name; Shape shape; } shapes[] = {
        {"int8", {SIGNED, 56}}, {"int16", {SIGNED, 48}}, {"int32", {SIGNED, 32}}, {"int64", {SIGNED}},
        {"uint8", {UNSIGNED, 56}}, {"uint16", {UNSIGNED, 48}}, {"uint32", {UNSIGNED, 32}}, {"uint64", {UNSIGNED}},
        {"void", {VOID}}, {"bool", {BOOL}}, {"float32", {FLOAT32}}, {"float64", {FLOAT64}}, {"address", {ADDRESS}},
        {"text", {TEXT}}, {"c text", {C_TEXT}}, {"context", {CONTEXT}}, {"callback", {CALLBACK}},
    };
    for (size_t i = 0; i < Py_ARRAY_LENGTH(shapes); i++)
        if (!strcmp(name, shapes[i].name)) return *shape = shapes[i].shape, true;
    PyErr_Format(PyExc_ValueError, "unknown form %s", name);
    return false;
}

static inline bool is_real(Form form) { return form == FLOAT32 || form == FLOAT64; }
static inline int words_of(Form form) {
    return form == CALLBACK ? 3 : form == TEXT || form == CONTEXT ? 2 : !is_real(form);
}

/* The word as an integer of this shape would give it back. */
static inline Word narrowed(Word word, Shape shape) {
    word <<= shape.unused_bits;
    return shape.form == SIGNED ? (Word)((int64_t)word >> shape.unused_bits) : word >> shape.unused_bits;
}

static bool read_input(PyObject *fields, Input *input) {
    const char *form, *item;
    if (!PyArg_ParseTuple(fields, "sOiOppppOs", &form, &input->lower, &input->count, &input->key, &input->writable,
                          &input->nullable, &input->kept, &input->kept_apart, &input->from_packed, &item))
        return false;
    if (input->key == Py_None) input->key = NULL;
    if (input->from_packed == Py_None) input->from_packed = NULL;
    return read_shape(form, &input->shape) && read_shape(item, &input->item);
}

static inline long read_long(PyObject *number, int *overflow) {
#if PY_VERSION_HEX >= 0x030C0000
    if (PyUnstable_Long_IsCompact((PyLongObject *)number)) return PyUnstable_Long_CompactValue((PyLongObject *)number);
#else
    if (Py_SIZE(number) == 0 || Py_SIZE(number) == 1)
        return Py_SIZE(number) ? ((PyLongObject *)number)->ob_digit[0] : 0;
#endif
    return PyLong_AsLongAndOverflow(number, overflow);
}

static inline void push(Frame *frame, Word word) { frame->words[frame->word_count++] = word; }

/* A cast to float would make it infinite. */
static inline bool overflows_float(double real) { return isinf((float)real) && !isinf(real); }

static inline void push_real(Frame *frame, Form form, double real) {
    frame->reals[frame->real_count++] = form == FLOAT32 ? (Value){.narrow = (float)real} : (Value){.wide = real};
}

static __attribute__((noinline)) bool stands_for_key(Input *input, PyTypeObject *type) {
    if (!PyType_IsSubtype(type, wrapper_type)) return false;
    PyObject *upcasts = PyObject_GetAttr((PyObject *)type, upcasts_name);
    bool fits = upcasts && PyDict_Check(upcasts) && PyDict_GetItem(upcasts, input->key) == Py_None;
    /* Only generated classes have a table of their own, and they are never freed. */
    if (fits && PyDict_GetItem(type->tp_dict, upcasts_name)) input->seen = type;
    if (upcasts) Py_DECREF(upcasts);
    else PyErr_Clear();
    return fits;
}

/* Runs no Python code and sets no error. `*held` is set to a new reference if there is a Ref. */
INLINED bool push_plain(Frame *frame, Input *input, PyObject *value, PyObject **held) {
    switch (input->shape.form) {
    case ADDRESS: {
        if (value == Py_None && input->nullable) return push(frame, 0), *held = PyLong_FromLong(0), true;
        if (Py_TYPE(value) != input->seen && !(input->key && stands_for_key(input, Py_TYPE(value)))) return false;
        Ref *ref = ((Wrapper *)value)->ref;
        if (ref) check_element(ref);
        if (!ref || ref->death || ref->if_unread || (input->writable && !((Wrapper *)value)->writable)) return false;
        return push(frame, ref->address), *held = Py_NewRef((PyObject *)ref), true;
    }
    case SIGNED:
    case UNSIGNED: {
        if (!PyLong_Check(value)) return false;
        int overflow = 0;
        long number = read_long(value, &overflow);
        if (overflow || narrowed(number, input->shape) != (Word)number) return false;
        return (number >= 0 || input->shape.form == SIGNED) && (push(frame, number), true);
    }
    case BOOL:
        return PyBool_Check(value) && (push(frame, value == Py_True), true);
    case FLOAT32:
        if (PyFloat_Check(value) && overflows_float(PyFloat_AS_DOUBLE(value))) return false;
        __attribute__((fallthrough));
    case FLOAT64:
        return PyFloat_Check(value) && (push_real(frame, input->shape.form, PyFloat_AS_DOUBLE(value)), true);
    case TEXT: {
        Py_ssize_t size;
        const char *data = NULL;
        if (PyBytes_CheckExact(value)) {
            data = PyBytes_AS_STRING(value), size = PyBytes_GET_SIZE(value);
        } else if (PyUnicode_CheckExact(value) && !input->kept) { /* What is kept must be the bytes that C++ saw. */
            if (!(data = PyUnicode_AsUTF8AndSize(value, &size))) PyErr_Clear();
        }
        return data && (push(frame, (Word)data), push(frame, size), true);
    }
    default:
        return false;
    }
}

/* Takes what the input's Python function gave. */
static __attribute__((noinline)) bool push_lowered(Frame *frame, Form form, PyObject *lowered) {
    if (is_real(form)) {
        push_real(frame, form, PyFloat_AsDouble(lowered));
    } else if (form == TEXT || form == C_TEXT) {
        bool is_null = !PyBytes_Check(lowered);
        push(frame, is_null ? 0 : (Word)PyBytes_AS_STRING(lowered));
        if (form == TEXT) push(frame, is_null ? 0 : PyBytes_GET_SIZE(lowered));
    } else if (form == CONTEXT || form == CALLBACK) {
        for (int i = 0; i < words_of(form); i++) {
            PyObject *word = PyTuple_GetItem(lowered, i);
            if (word) push(frame, PyLong_AsUnsignedLongMask(word));
        }
    } else if (is_ref(lowered) && !((Ref *)lowered)->if_unread) {
        push(frame, ((Ref *)lowered)->address); /* Whether it lives is checked once all inputs are lowered. */
    } else {
        push(frame, PyLong_AsUnsignedLongMask(lowered));
    }
    return !PyErr_Occurred();
}
