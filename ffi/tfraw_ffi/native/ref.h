/* Ref: the address of one native object, and all that decides how long the address may be used.
 *
 * A call takes a Ref where a pointer is wanted. Converting it to an integer is the validity check, and being an
 * argument keeps the object alive during the call, whatever other threads do.
 *
 * This is C for a reason besides speed: the cycle collector runs finalizers in no set order, which could destroy an
 * allocator before its tensor. It sees only the Refs that lead to a callback, and `releasing.h` puts those in order.
 */
#ifndef TFRAW_REF_H
#define TFRAW_REF_H

#include <Python.h>
#include <frameobject.h>
#include <stdbool.h>
#include <stdint.h>
#include <structmember.h>

typedef void (*Release)(void *);

enum {
    MAY_BLOCK = 1,   /* Its destructor runs without the GIL. */
    VALUE_LIKE = 2,  /* A copy of one of its parts does not point back into it. */
    INDEPENDENT = 4, /* It never points into the object that it was copied out of. */
    ROOT_OWNED = 8,  /* It belongs to the outermost owner, not to the view that led to it. */
    EXCLUSIVE = 16,  /* Only one thread at a time may use it while one changes it. */
    SHARES = 32,     /* It is a `std::shared_ptr`, so its object may outlast it. */
};

/* What all wrappers of one C++ class share. Kinds are never freed. */
typedef struct Kind {
    PyObject_HEAD
    PyTypeObject *wrapper;
    PyObject *key;
    struct Kind *family; /* Tells an object from its first member, which has the same address. */
    Release release;
    bool (*is_quick)(void *, void *); /* If set, it tells the objects whose destructor does not wait after all. */
    size_t size;
    int flags;
    PyObject *vectors; /* A tuple with the offset of each `std::vector` in it, or null. */
} Kind;

/* The living views of one part of an object. */
typedef struct ViewList {
    PyObject *tag;
    struct Ref *first;
    struct ViewList *next;
} ViewList;

typedef struct Ref {
    PyObject_HEAD
    uintptr_t address;
    Kind *kind;
    PyObject *death; /* Why it may no longer be used; NULL while it may. */
    bool is_cut;     /* It has died together with its views. One whose memory was freed dies alone. */
    bool is_freed, was_indexed;
    bool is_pin;     /* It stands for an array on this memory, which cannot be told of its end. */
    bool is_shared;  /* It holds for an object that C++ may have too, and lets go only if that has been freed. */
    bool is_tether;  /* It is the view through which a holder keeps its parent. */
    bool leads_to_elements; /* It, or a view below it, has views that a call may destroy unseen. See `elements.h`. */
    bool has_elements;      /* Of a root: one of its views has had such. */
    bool is_tracked, is_garbage; /* By the cycle collector. */

    bool owned;
    unsigned forks; /* How many forks lay behind the process when it became owned. */
    uint64_t birth; /* The owner clock's time when it became owned. */
    size_t nbytes;
    Release release;
    PyObject *finalizer;
    PyObject *if_unread; /* Called before release, unless the address was ever used. */
    PyObject *peer;      /* Borrowed: the instance of a Python subclass that this object forwards to. */

    PyObject *kept;     /* What the native object points to. Only roots have it. */
    size_t epoch;       /* Counts the times that elements moved, since `kept` is keyed by their addresses. */
    struct Ref *holder; /* Borrowed: set on the view through which a holder keeps its parent. */
    PyObject *entries;  /* By key, the Entries of the callbacks that the native object stores. */
    unsigned tether_count, entries_to_prune; /* Of a root. */
    struct Block *block; /* Of a pin: the one that it lies in, once C++ has freed that. */

    PyObject *tag; /* The part of the parent that this views. */
    struct Ref *parent, *root;
    PyObject *successor;     /* A wrapper of a copy, made just before this element was overwritten. */
    struct Ref *element;     /* Borrowed: the element of a vector that this is, or is a field of. */
    const uintptr_t *vector; /* Of such an element. */
    struct Ref *first_alias; /* The views of this very object: casts, and those of holders. */
    ViewList parts;             /* The other views: first those with no tag, then a list for each tag. */
    struct Ref *next_sibling, **sibling_link;
    struct Ref *next_in_bucket, **bucket_link;
} Ref;

/* The base of every Python class that stands for a native object. */
typedef struct {
    PyObject_HEAD
    Ref *ref;        /* All that says whether it may be used. NULL stands for `null_ref`. */
    PyObject *state; /* Position, limit and capacity, once the Pointer model has needed them. */
    bool writable;
} Wrapper;

/* What another extension needs to make wrappers and calls of its own. It is the capsule `tfraw_ffi._native.interface`. */
typedef struct {
    PyTypeObject *kind_type, *wrapper_type;
    PyObject *(*own)(Kind *kind, uintptr_t address);
    int (*hold)(Ref *ref, PyObject *value, PyObject *key);
    int (*inherit)(Ref *ref, Ref *source, bool same_class);
    /* Calls a function that reads these Refs. If one of them has ended, it gives False instead. */
    PyObject *(*call_reading)(PyObject *const *refs, Py_ssize_t ref_count, PyObject *function, PyObject *const *args, Py_ssize_t count);
} Interface;

#define INLINED static inline __attribute__((always_inline))
#define RARE static __attribute__((cold, noinline))
#define FAST(name) static PyObject *name(PyObject *self, PyObject *const *args, Py_ssize_t count)
#define METHOD(name, function) {name, (PyCFunction)(void (*)(void))function, METH_FASTCALL, NULL}

static inline bool takes(Py_ssize_t count, Py_ssize_t least, Py_ssize_t most) {
    if (count >= least && count <= most) return true;
    PyErr_Format(PyExc_TypeError, "expected %zd to %zd arguments, got %zd", least, most, count);
    return false;
}

static inline bool is_a(PyObject *object, PyTypeObject *type) {
    if (PyObject_TypeCheck(object, type)) return true;
    PyErr_Format(PyExc_TypeError, "expected a %s, got %s", type->tp_name, Py_TYPE(object)->tp_name);
    return false;
}

static inline PyObject *optional(PyObject *const *args, Py_ssize_t count, Py_ssize_t index) {
    return index < count && args[index] != Py_None ? args[index] : NULL;
}

static inline bool read_address(PyObject *number, uintptr_t *address) {
    *address = PyLong_AsUnsignedLong(number);
    return *address != (uintptr_t)-1 || !PyErr_Occurred();
}

#endif
