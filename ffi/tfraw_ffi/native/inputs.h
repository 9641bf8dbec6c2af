/* Puts a call's arguments into its frame. Whatever is not plainly right goes through the input's Python function. */

/* The shortcuts of `routines.py`. */
typedef enum { LOWERED, AS_LIST, AS_BYTEARRAY, AS_C_TEXT, AS_SLOT, AS_NUMBERS } Intake;

typedef struct {
    Shape shape;
    PyObject *lower;
    int count; /* The input that `lower` also takes, or -1. */
    PyObject *key;
    int writable, nullable, kept, kept_apart;
    PyTypeObject *seen; /* The last class found to stand for `key` at its own address. */

    Intake intake;
    Shape item;
    PyObject *maker; /* Of a list or a bytearray, what makes its container. Of a slot, its Kind. Of numbers, their pointer class. */
    int is_const, is_plain;
} Input;

static PyObject *upcasts_name, *fspath_name;

static inline int words_of(Form form) {
    return form == CALLBACK ? 3 : form == TEXT || form == CONTEXT ? 2 : !is_real(form);
}

static bool read_input(PyObject *fields, Input *input, bool takes_shortcuts) {
    static const char *intakes[] = {"", "list", "bytearray", "c text", "slot", "numbers"};
    const char *form, *intake, *item;
    if (!PyArg_ParseTuple(fields, "sOiOpppp(sOspp)", &form, &input->lower, &input->count, &input->key, &input->writable,
                          &input->nullable, &input->kept, &input->kept_apart, &intake, &input->maker, &item,
                          &input->is_const, &input->is_plain))
        return false;
    if (input->key == Py_None) input->key = NULL;
    for (size_t i = 0; takes_shortcuts && i < Py_ARRAY_LENGTH(intakes); i++)
        if (!strcmp(intake, intakes[i])) input->intake = (Intake)i;
    return read_shape(form, &input->shape) && read_shape(item, &input->item) &&
           (input->intake != AS_SLOT || is_a(input->maker, &kind_type));
}

static inline void push(Frame *frame, Word word) { frame->words[frame->word_count++] = word; }

static bool stands_for(PyObject *key, PyTypeObject *type) {
    PyObject *upcasts = PyType_IsSubtype(type, wrapper_type) ? _PyType_Lookup(type, upcasts_name) : NULL;
    return upcasts && PyDict_Check(upcasts) && PyDict_GetItem(upcasts, key) == Py_None;
}

static __attribute__((noinline)) bool stands_for_key(Input *input, PyTypeObject *type) {
    if (!input->key || !stands_for(input->key, type)) return false;
    /* Only generated classes have a table of their own, and they are never freed. */
    if (PyDict_GetItem(type->tp_dict, upcasts_name)) input->seen = type;
    return true;
}

static inline Ref *usable_ref(Wrapper *wrapper, bool writes) {
    Ref *ref = wrapper->ref;
    if (ref) check_element(ref);
    return !ref || ref->death || ref->if_unread || (writes && !wrapper->writable) ? NULL : ref;
}

/* The commonest cases. It runs no Python code and sets no error. `*held` is set to a new reference if there is a Ref. */
INLINED bool push_plain(Frame *frame, Input *input, PyObject *value, PyObject **held) {
    Form form = input->shape.form;
    if (form == ADDRESS) {
        if (Py_TYPE(value) != input->seen && !stands_for_key(input, Py_TYPE(value)))
            return value == Py_None && input->nullable && (push(frame, 0), *held = PyLong_FromLong(0), true);
        Ref *ref = usable_ref((Wrapper *)value, input->writable);
        return ref && (push(frame, ref->address), *held = Py_NewRef((PyObject *)ref), true);
    }
    if (form == TEXT) {
        tfraw_string text;
        if (input->kept && !PyBytes_CheckExact(value)) return false; /* What is kept must be the bytes that C++ saw. */
        return read_text(value, &text) && (push(frame, (Word)text.data), push(frame, text.size), true);
    }
    Value number;
    if (form > FLOAT64 || !read_number(value, input->shape, &number)) return false;
    if (is_real(form)) frame->reals[frame->real_count++] = number;
    else push(frame, number.word);
    return true;
}

/* The four below give what the input's Python function would, or else null, with or without an error. */

static PyObject *lower_text(const Input *input, PyObject *value) {
    PyObject *data = NULL;
    if (PyBytes_CheckExact(value)) data = Py_NewRef(value);
    else if (PyUnicode_CheckExact(value)) data = PyUnicode_AsEncodedString(value, "utf-8", "surrogateescape");
    else if (PyByteArray_CheckExact(value)) data = PyBytes_FromObject(value);
    else if (!PyUnicode_Check(value) && _PyType_Lookup(Py_TYPE(value), fspath_name) && !PyUnicode_FSConverter(value, &data))
        return PyErr_ExceptionMatches(PyExc_ValueError) ? PyErr_Clear(), NULL : NULL;
    if (data && input->shape.form == C_TEXT && memchr(PyBytes_AS_STRING(data), 0, PyBytes_GET_SIZE(data))) Py_CLEAR(data);
    return data;
}

static inline bool is_resizable(PyObject *value) { return PyByteArray_CheckExact(value) && !((PyByteArrayObject *)value)->ob_exports; }

static PyObject *lower_collection(const Input *input, PyObject *value) {
    PyObject *packed = input->intake == AS_BYTEARRAY ? (is_resizable(value) ? PyBytes_FromObject(value) : NULL)
                     : input->writable && !PyList_CheckExact(value) ? NULL : pack_items(value, input->item);
    PyObject *container = packed ? PyObject_CallOneArg(input->maker, packed) : NULL;
    Py_XDECREF(packed);
    if (container) Py_SETREF(container, Py_NewRef((PyObject *)ref_of((Wrapper *)container)));
    return container;
}

static PyObject *lower_slot(const Input *input, PyObject *value) {
    Kind *kind = (Kind *)input->maker;
    if (Py_TYPE(value) != kind->wrapper) return NULL;
    Wrapper *wrapper = (Wrapper *)value;
    if (ref_of(wrapper) != null_ref && !usable_ref(wrapper, !input->is_const)) return NULL;
    return new_slot(wrapper, kind, input->is_const, input->is_plain);
}

/* An array stands for itself. */
static PyObject *lower_numbers(const Input *input, PyObject *value, PyObject *count) {
    bool is_memory = input->item.form == VOID;
    if (is_memory ? PyObject_TypeCheck(value, wrapper_type) : (PyObject *)Py_TYPE(value) == input->maker)
        return count ? NULL : Py_XNewRef((PyObject *)usable_ref((Wrapper *)value, !input->is_const));
    long used = 1;
    if (input->kept || !is_ndarray(value) || (count && !read_integer(count, &used))) return NULL;
    PyArrayObject *array = (PyArrayObject *)value;
    bool fits = is_memory ? PyArray_ISCARRAY_RO(array) && strchr("biufc", PyArray_DESCR(array)->kind) : has_shape(array, input->item, false);
    npy_intp size = is_memory ? PyArray_NBYTES(array) : PyArray_SIZE(array);
    return fits && PyArray_NDIM(array) && size >= Py_MAX(used, 1) && (input->is_const || PyArray_ISWRITEABLE(array)) ? Py_NewRef(value) : NULL;
}

static __attribute__((noinline)) PyObject *lower(const Input *input, PyObject *value, PyObject *const *values) {
    PyObject *arguments[] = {value, input->count < 0 ? NULL : values[input->count]};
    PyObject *lowered = input->shape.form == TEXT || input->intake == AS_C_TEXT ? lower_text(input, value)
                      : input->intake == AS_LIST || input->intake == AS_BYTEARRAY ? lower_collection(input, value)
                      : input->intake == AS_SLOT ? lower_slot(input, value)
                      : input->intake == AS_NUMBERS ? lower_numbers(input, value, arguments[1]) : NULL;
    return lowered || PyErr_Occurred() ? lowered : PyObject_Vectorcall(input->lower, arguments, input->count < 0 ? 1 : 2, NULL);
}

static __attribute__((noinline)) bool push_lowered(Frame *frame, Form form, PyObject *lowered) {
    if (is_real(form)) {
        double real = PyFloat_AsDouble(lowered);
        frame->reals[frame->real_count++] = form == FLOAT32 ? (Value){.narrow = (float)real} : (Value){.wide = real};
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
    } else if (is_slot(lowered)) {
        push(frame, (Word)&((Slot *)lowered)->pointer);
    } else if (form == ADDRESS && is_ndarray(lowered)) {
        push(frame, (Word)PyArray_DATA((PyArrayObject *)lowered));
    } else {
        push(frame, PyLong_AsUnsignedLongMask(lowered));
    }
    return !PyErr_Occurred();
}
