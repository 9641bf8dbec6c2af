/* Lists of numbers or strings, packed as the shim's `helpers/bulk.h` describes. */

static inline size_t packed_size(Shape shape) {
    return shape.form == BOOL ? 1 : shape.form == FLOAT32 ? 4 : (64 - shape.unused_bits) / 8;
}

static inline bool read_number(PyObject *item, Shape shape, Value *number) {
    if (shape.form == BOOL) return number->word = item == Py_True, PyBool_Check(item);
    int overflow = 0;
    if (is_real(shape.form)) {
        if (!PyFloat_CheckExact(item) && !PyLong_CheckExact(item)) return false;
        double real = PyFloat_CheckExact(item) ? PyFloat_AS_DOUBLE(item) : (double)read_long(item, &overflow);
        *number = shape.form == FLOAT32 ? (Value){.narrow = (float)real} : (Value){.wide = real};
        return !overflow && !(shape.form == FLOAT32 && overflows_float(real));
    }
    if (!PyLong_CheckExact(item)) return false;
    long whole = read_long(item, &overflow);
    number->word = whole;
    return !overflow && narrowed(whole, shape) == (Word)whole && (whole >= 0 || shape.form == SIGNED);
}

/* Null, with no error, unless `values` is a plain list or tuple whose items plainly fit. It runs no Python code. */
static PyObject *pack_items(PyObject *values, Shape shape) {
    if (!KNOWS_THE_ABI || !is_sequence(values)) return NULL;
    PyObject **items = PySequence_Fast_ITEMS(values);
    size_t count = PySequence_Fast_GET_SIZE(values), item_size = packed_size(shape), size = count * item_size;
    tfraw_string text;
    for (size_t i = 0; shape.form == TEXT && i < count; i++, size += text.size)
        if (!read_text(items[i], &text)) return NULL;
    PyObject *packed = PyBytes_FromStringAndSize(NULL, size);
    if (!packed) return PyErr_Clear(), NULL;
    char *next = PyBytes_AS_STRING(packed);
    for (size_t i = 0; i < count; i++) {
        Value number;
        if (shape.form == TEXT) read_text(items[i], &text), number.word = text.size;
        else if (!read_number(items[i], shape, &number)) return Py_DECREF(packed), NULL;
        next = mempcpy(next, &number, item_size);
        if (shape.form == TEXT) next = mempcpy(next, text.data, text.size);
    }
    return packed;
}

static PyObject *unpack_item(const char **next, Shape shape, bool is_binary) {
    Value number = {.word = 0};
    memcpy(&number, *next, packed_size(shape));
    *next += packed_size(shape);
    if (shape.form != TEXT) return as_it_is(number, shape);
    const char *text = (*next += number.word) - number.word;
    return is_binary ? PyBytes_FromStringAndSize(text, number.word)
                     : PyUnicode_DecodeUTF8(text, number.word, "surrogateescape");
}

static bool read_shape_from(PyObject *name, Shape *shape) {
    const char *text = PyUnicode_AsUTF8(name);
    return text && read_shape(text, shape);
}

FAST(pack_elements) {
    Shape shape;
    if (!takes(count, 2, 2) || !read_shape_from(args[1], &shape)) return NULL;
    PyObject *packed = pack_items(args[0], shape);
    return packed ? packed : Py_NewRef(Py_None);
}
