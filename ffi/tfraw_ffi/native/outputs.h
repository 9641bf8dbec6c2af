/* Makes a call's result into a Python value: here if the output has a shortcut, and else by its Python function. */

/* The shortcuts of `routines.py`. */
typedef enum { NO_SHORTCUT, AS_IT_IS, ITSELF, ENUM, C_STRING, STRING, BYTES, STATUS, OWNER, CONSTRUCTED, VIEW } Shortcut;

typedef struct {
    Shape shape;
    PyObject *lift;
    Shortcut shortcut;
    PyObject *detail;
    void (*free_string)(tfraw_string *);
    int writable; /* -1: as the receiver is. */
    int within;   /* The input that a view lies in, or -1. */
    PyObject *tag;
    int chained;
} Output;

static bool read_output(PyObject *fields, Output *output) {
    static const char *shortcuts[] = {
        "", "as it is", "itself", "enum", "c text", "string", "bytes", "status", "owner", "constructed", "view",
    };
    const char *form, *shortcut;
    PyObject *writable;
    if (!PyArg_ParseTuple(fields, "sOsOOiOp", &form, &output->lift, &shortcut, &output->detail, &writable,
                          &output->within, &output->tag, &output->chained))
        return false;
    for (size_t i = 0; i < Py_ARRAY_LENGTH(shortcuts); i++)
        if (!strcmp(shortcut, shortcuts[i])) output->shortcut = (Shortcut)i;
    output->writable = writable == Py_None ? -1 : writable == Py_True;
    if (output->tag == Py_None) output->tag = NULL;
    if (output->shortcut == STRING || output->shortcut == BYTES) output->free_string = PyLong_AsVoidPtr(output->detail);
    PyTypeObject *detail_type = output->shortcut >= OWNER ? &kind_type
                              : output->shortcut == STATUS ? &ref_type
                              : output->shortcut == ENUM ? &PyDict_Type : &PyBaseObject_Type;
    return !PyErr_Occurred() && is_a(output->detail, detail_type) && read_shape(form, &output->shape);
}

INLINED PyObject *as_it_is(Value raw, Shape shape) {
    switch (shape.form) {
    case VOID: Py_RETURN_NONE;
    case BOOL: return Py_NewRef((uint8_t)raw.word ? Py_True : Py_False);
    case FLOAT32: return PyFloat_FromDouble(raw.narrow);
    case FLOAT64: return PyFloat_FromDouble(raw.wide);
    case SIGNED: return PyLong_FromLong((long)narrowed(raw.word, shape));
    default: return PyLong_FromUnsignedLong(narrowed(raw.word, shape));
    }
}

static inline bool has_shortcut(const Output *output, Value raw) {
    return output->shortcut != NO_SHORTCUT && !(output->shortcut == STATUS && raw.word);
}

/* `subject` is the receiver, or the wrapper that a constructor fills. */
INLINED PyObject *take_shortcut(const Output *output, Value raw, PyObject *subject, PyObject *const *held) {
    switch (output->shortcut) {
    case ITSELF:
        return Py_NewRef(subject);
    case ENUM: {
        PyObject *number = as_it_is(raw, output->shape);
        PyObject *member = number ? PyDict_GetItem(output->detail, number) : NULL;
        if (member) Py_SETREF(number, Py_NewRef(member));
        return number;
    }
    case C_STRING:
        return raw.word ? PyUnicode_DecodeUTF8((char *)raw.word, strlen((char *)raw.word), "surrogateescape") : Py_NewRef(Py_None);
    case STRING:
    case BYTES: {
        tfraw_string *string = (tfraw_string *)raw.word;
        if (!string) Py_RETURN_NONE;
        PyObject *text = output->shortcut == BYTES
                             ? PyBytes_FromStringAndSize(string->data, string->size)
                             : PyUnicode_DecodeUTF8(string->data, string->size, "surrogateescape");
        output->free_string(string);
        return text;
    }
    case STATUS:
        return wrap(NULL, (Ref *)Py_NewRef(output->detail), false);
    case OWNER:
        return make_owner(NULL, (Kind *)output->detail, raw.word, output->writable);
    case CONSTRUCTED:
        return is_a(subject, wrapper_type) ? make_owner(subject, (Kind *)output->detail, raw.word, true) : NULL;
    case VIEW: {
        if (output->chained && is_ref(held[0]) && raw.word == ((Ref *)held[0])->address) return Py_NewRef(subject);
        bool writable = output->writable < 0 ? is_ref(held[0]) && ((Wrapper *)subject)->writable : output->writable;
        PyObject *within = output->within < 0 ? NULL : held[output->within];
        return make_view((Kind *)output->detail, raw.word, writable, within, output->tag);
    }
    default:
        return as_it_is(raw, output->shape);
    }
}
