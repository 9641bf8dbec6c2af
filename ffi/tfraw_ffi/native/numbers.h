/* Python's and NumPy's numbers as C's. Nothing here runs Python code or sets an error. */

/* The forms of `routines.py`. */
typedef enum { VOID, SIGNED, UNSIGNED, BOOL, FLOAT32, FLOAT64, ADDRESS, TEXT, C_TEXT, CONTEXT, CALLBACK } Form;

typedef struct {
    Form form;
    int unused_bits; /* Of a word, by an integer. */
} Shape;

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

static inline size_t size_of_number(Shape shape) {
    return shape.form == BOOL ? 1 : shape.form == FLOAT32 ? 4 : (64 - shape.unused_bits) / 8;
}

/* The word as an integer of this shape would give it back. */
static inline Word narrowed(Word word, Shape shape) {
    word <<= shape.unused_bits;
    return shape.form == SIGNED ? (Word)((int64_t)word >> shape.unused_bits) : word >> shape.unused_bits;
}

/* A cast to float would make it infinite. */
static inline bool overflows_float(double real) { return isinf((float)real) && !isinf(real); }

static inline bool read_integer(PyObject *value, long *number) {
    int overflow = 0;
    return PyLong_Check(value) ? (*number = read_long(value, &overflow), !overflow) : read_numpy_integer(value, number);
}

static inline bool integer_as(long whole, Shape shape, Value *number) {
    if (shape.form == FLOAT32) return *number = (Value){.narrow = (float)(double)whole}, true;
    if (shape.form == FLOAT64) return number->wide = (double)whole, true;
    number->word = whole;
    return shape.form != BOOL && narrowed(whole, shape) == (Word)whole && (whole >= 0 || shape.form == SIGNED);
}

static inline bool real_as(double real, Shape shape, Value *number) {
    if (shape.form == FLOAT32) return *number = (Value){.narrow = (float)real}, !overflows_float(real);
    return number->wide = real, shape.form == FLOAT64;
}

/* False unless it plainly fits. */
static inline bool read_number(PyObject *value, Shape shape, Value *number) {
    long whole;
    if (shape.form == BOOL) {
        if (PyBool_Check(value)) return number->word = value == Py_True, true;
        return is_numpy_scalar(value) && PyArray_IsScalar(value, Bool) && (number->word = PyArrayScalar_VAL(value, Bool), true);
    }
    if (is_real(shape.form) && PyFloat_Check(value)) return real_as(PyFloat_AS_DOUBLE(value), shape, number);
    if (read_integer(value, &whole)) return integer_as(whole, shape, number);
    return is_numpy_scalar(value) && PyArray_IsScalar(value, Float) && real_as(PyArrayScalar_VAL(value, Float), shape, number);
}

/* Whether the array's elements lie in memory as numbers of this shape do. */
static inline bool has_shape(PyArrayObject *array, Shape shape, bool minds_sign) {
    char kind = PyArray_DESCR(array)->kind;
    bool is_of_kind = shape.form == BOOL ? kind == 'b'
                    : is_real(shape.form) ? kind == 'f'
                    : minds_sign ? kind == (shape.form == SIGNED ? 'i' : 'u') : kind == 'i' || kind == 'u';
    return is_of_kind && (size_t)PyArray_ITEMSIZE(array) == size_of_number(shape) && PyArray_ISCARRAY_RO(array);
}
