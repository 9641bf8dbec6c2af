/* The fixed part of the cffi module. It has one trampoline for each shape of call, not one function for each symbol,
 * which would take longer to compile than the shim itself. */

#include <dlfcn.h>

#include "ref.h"
#include "tfraw/runtime.h"

/* cffi wraps every call in these. The trampolines release the GIL themselves, and only for calls that may wait; and
 * they can raise, which cffi's wrapper would not notice. Nothing here reads errno. */
#undef Py_BEGIN_ALLOW_THREADS
#undef Py_END_ALLOW_THREADS
#undef _cffi_restore_errno
#undef _cffi_save_errno
#define Py_BEGIN_ALLOW_THREADS {
#define Py_END_ALLOW_THREADS } if (raised) { raised = false; return NULL; }
#define _cffi_restore_errno() (void)0
#define _cffi_save_errno() (void)0

/* cffi's own conversion takes anything with __int__, and so would cut a NumPy float down silently. */
#undef _cffi_to_c_int
#define _cffi_to_c_int(object, type) to_##type(object)

/* No trampoline returns a C pointer. Those that seem to have already made their string into a Python object. */
#undef _cffi_from_c_pointer
#define _cffi_from_c_pointer(object, type) ((PyObject *)(object))

static bool raised;
static PyTypeObject *ref_type;
static PyObject *raise_error;
static void (*free_string)(tfraw_string *);

/* For giving a callback's exception to the call that it happened in. The GIL guards the first two. */
static uint64_t calls_begun;
static int calls_running;
static _Thread_local struct { int depth; uint64_t began; } this_thread;

static long overflow(long limit) {
    PyErr_SetString(PyExc_OverflowError, "the integer is out of range");
    return limit;
}

static unsigned long to_unsigned(PyObject *object, unsigned long most) {
    unsigned long value;
    if (PyLong_CheckExact(object)) {
        value = PyLong_AsUnsignedLong(object);
    } else {
        PyObject *number = PyNumber_Index(object);
        if (!number) return most;
        value = PyLong_AsUnsignedLong(number);
        Py_DECREF(number);
    }
    return value <= most ? value : (unsigned long)overflow((long)most);
}

static long to_signed(PyObject *object, size_t size) {
    long value = PyLong_AsLong(object), most = (long)(~0ul >> (65 - 8 * size));
    return value <= most && value >= -most - 1 ? value : overflow(-1);
}

#define INTEGERS(bits)                                                                                         \
    static inline int##bits##_t to_int##bits##_t(PyObject *object) { return to_signed(object, bits / 8); } \
    static inline uint##bits##_t to_uint##bits##_t(PyObject *object) { return to_unsigned(object, UINT##bits##_MAX); }
INTEGERS(8)
INTEGERS(16)
INTEGERS(32)
INTEGERS(64)

/* A Ref that has nothing to report gives its address directly. Any other goes through its __index__. */
static uintptr_t to_uintptr_t(PyObject *object) {
    const Ref *ref = (const Ref *)object;
    if (Py_TYPE(object) == ref_type && !ref->death && !ref->if_unread) return ref->address;
    return to_unsigned(object, UINTPTR_MAX);
}

/* A parameter of this type is a str or bytes, which the trampoline reads in place with LEND. */
static inline intptr_t to_intptr_t(PyObject *object) { return (intptr_t)object; }

typedef struct {
    const char *data; /* NULL if an exception is set. */
    Py_ssize_t size;
    PyObject *copy;
} Text;

static Text read_text(PyObject *object) {
    Text text = {NULL, 0, NULL};
    if (PyUnicode_CheckExact(object)) {
        if ((text.data = PyUnicode_AsUTF8AndSize(object, &text.size))) return text;
        PyErr_Clear(); /* It has surrogates, which stand for bytes that are not UTF-8. */
        if (!(object = text.copy = PyUnicode_AsEncodedString(object, "utf-8", "surrogateescape"))) return text;
    }
    PyBytes_AsStringAndSize(object, (char **)&text.data, &text.size);
    return text;
}

static inline void drop_text(Text *text) { Py_XDECREF(text->copy); }

#define LEND(name, ...)                                                                 \
    __attribute__((cleanup(drop_text))) Text name##_text = read_text((PyObject *)name); \
    if (!name##_text.data) { raised = true; return __VA_ARGS__; }

/* Takes over a result. */
static PyObject *take_string(tfraw_string *string, bool is_text) {
    if (!string) return raised ? NULL : Py_NewRef(Py_None);
    PyObject *object = is_text ? PyUnicode_DecodeUTF8(string->data, string->size, "surrogateescape")
                               : PyBytes_FromStringAndSize(string->data, string->size);
    free_string(string);
    return object;
}

static void deliver(tfraw_error *error) {
    Py_XDECREF(PyObject_CallFunction(raise_error, "K", (unsigned long long)(uintptr_t)error));
    raised = PyErr_Occurred() != NULL;
}

#define QUICK(call)            \
    tfraw_error *error = NULL; \
    call;                      \
    if (error) deliver(error)

#define WAITING(call)                              \
    tfraw_error *error = NULL;                     \
    uint64_t began = ++calls_begun;                \
    calls_running += 1;                            \
    this_thread.depth += 1;                        \
    PyThreadState *state = PyEval_SaveThread();    \
    call;                                          \
    PyEval_RestoreThread(state);                   \
    this_thread.depth -= 1;                        \
    this_thread.began = began;                     \
    calls_running -= 1;                            \
    if (error) deliver(error)

#define PLAIN(call) call

static void connect_runtime(uintptr_t error_raiser, uintptr_t string_freer) {
    raise_error = Py_NewRef((PyObject *)error_raiser);
    free_string = (void (*)(tfraw_string *))string_freer;
}

static void connect_refs(uintptr_t type) { ref_type = (PyTypeObject *)type; }
static void drop_string(tfraw_string *string) { free_string(string); }
static uintptr_t find_symbol(uintptr_t library, const char *name) { return (uintptr_t)dlsym((void *)library, name); }
static uint64_t call_clock(void) { return calls_begun; }
static uint64_t last_call_began(void) { return this_thread.began; }
static bool is_inside_call(void) { return this_thread.depth > 0; }
static bool is_any_call_running(void) { return calls_running > 0; }
