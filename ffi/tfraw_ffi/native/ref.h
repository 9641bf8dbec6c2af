/* Ref: the address of one native object, and all that decides how long the address may be used.
 *
 * Generated code passes a Ref to cffi where a pointer is wanted. Converting it to an integer is the validity check,
 * and being an argument keeps the object alive during the call, whatever other threads do.
 *
 * This is C for a reason besides speed: the cycle collector runs finalizers in no set order, which could destroy an
 * allocator before its tensor. Refs are invisible to it, so a holder is always destroyed before what it holds.
 */
#ifndef TFRAW_REF_H
#define TFRAW_REF_H

#include <Python.h>
#include <stdbool.h>
#include <stdint.h>

typedef void (*Release)(void *);

enum {
    MAY_BLOCK = 1,   /* Its destructor runs without the GIL. */
    VALUE_LIKE = 2,  /* A copy of one of its parts does not point back into it. */
    INDEPENDENT = 4, /* It never points into the object that it was copied out of. */
    ROOT_OWNED = 8,  /* It belongs to the outermost owner, not to the view that led to it. */
};

/* What all wrappers of one C++ class share. Kinds are never freed. */
typedef struct {
    PyObject_HEAD
    PyTypeObject *wrapper;
    PyObject *family; /* Tells an object from its first member, which has the same address. */
    Release release;
    size_t size;
    int flags;
} Kind;

typedef struct Ref {
    PyObject_HEAD
    PyObject *number; /* The address as a Python int. */
    uintptr_t address;
    Kind *kind;
    PyObject *death; /* Why it may no longer be used; NULL while it may. */

    bool owned;
    unsigned forks; /* How many forks lay behind the process when it became owned. */
    size_t nbytes;
    Release release;
    PyObject *finalizer;
    PyObject *if_unread; /* Called before release, unless the address was ever used. */
    PyObject *peer;      /* Borrowed: the instance of a Python subclass that this object forwards to. */

    PyObject *kept;     /* What the native object points to. Only roots have it. */
    size_t epoch;       /* Counts the times that elements moved, since `kept` is keyed by their addresses. */
    struct Ref *holder; /* Borrowed: set on the view through which a holder keeps its parent. */

    PyObject *tag; /* The part of the parent that this views. */
    struct Ref *parent, *root;
    struct Ref *first_child, *next_sibling, **sibling_link;
    struct Ref *next_in_bucket, **bucket_link;
} Ref;

#endif
