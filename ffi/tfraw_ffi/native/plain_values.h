/* Python's own integers, strings and lists. Nothing here runs Python code or sets an error. */

static inline long read_long(PyObject *number, int *overflow) {
#if PY_VERSION_HEX >= 0x030C0000
    if (PyUnstable_Long_IsCompact((PyLongObject *)number)) return PyUnstable_Long_CompactValue((PyLongObject *)number);
#else
    if (Py_SIZE(number) == 0 || Py_SIZE(number) == 1)
        return Py_SIZE(number) ? ((PyLongObject *)number)->ob_digit[0] : 0;
#endif
    return PyLong_AsLongAndOverflow(number, overflow);
}

static inline bool is_sequence(PyObject *value) { return PyList_CheckExact(value) || PyTuple_CheckExact(value); }

/* False for anything but a plain str or bytes, and for a str that has no UTF-8. */
static inline bool read_text(PyObject *value, tfraw_string *text) {
    Py_ssize_t size = 0;
    text->data = NULL;
    if (PyBytes_CheckExact(value)) text->data = PyBytes_AS_STRING(value), size = PyBytes_GET_SIZE(value);
    else if (PyUnicode_CheckExact(value) && !(text->data = PyUnicode_AsUTF8AndSize(value, &size))) PyErr_Clear();
    text->size = size;
    return text->data;
}
