/* The Python face of Ref, and the functions that put one into a wrapper. `lifetime_api.py` documents them. */

#include <pthread.h>

#include "ref_graph.h"

#define FAST(name) static PyObject *name(PyObject *self, PyObject *const *args, Py_ssize_t count)
#define SELF ((Ref *)self)

static PyTypeObject *kind_type;
static PyObject *kinds, *load_kind, *adoption_hook;
static PyObject *readable_slot, *writable_slot;
static descrsetfunc set_slot;

static bool takes(Py_ssize_t count, Py_ssize_t least, Py_ssize_t most) {
    if (count >= least && count <= most) return true;
    PyErr_Format(PyExc_TypeError, "expected %zd to %zd arguments, got %zd", least, most, count);
    return false;
}

static inline PyObject *optional(PyObject *const *args, Py_ssize_t count, Py_ssize_t index) {
    return index < count && args[index] != Py_None ? args[index] : NULL;
}

static inline Kind *kind_named(PyObject *key) {
    PyObject *kind = PyDict_GetItemWithError(kinds, key);
    if (kind || PyErr_Occurred()) return (Kind *)kind;
    PyObject *loaded = PyObject_CallFunctionObjArgs(load_kind, key, NULL);
    if (!loaded) return NULL;
    Py_DECREF(loaded);
    if (!(kind = PyDict_GetItem(kinds, key))) PyErr_SetObject(PyExc_KeyError, key);
    return (Kind *)kind;
}

static inline bool read_address(PyObject *number, uintptr_t *address) {
    *address = PyLong_AsUnsignedLong(number);
    return *address != (uintptr_t)-1 || !PyErr_Occurred();
}

/* Ref */

static PyObject *ref_new(PyTypeObject *type, PyObject *args, PyObject *keywords) {
    static char *names[] = {"address", "parent", "kind", NULL};
    PyObject *number, *parent = Py_None, *key = Py_None;
    uintptr_t address;
    if (!PyArg_ParseTupleAndKeywords(args, keywords, "O|OO", names, &number, &parent, &key)) return NULL;
    if (parent != Py_None && !is_ref(parent)) return PyErr_Format(PyExc_TypeError, "the parent must be a Ref");
    Kind *kind = key == Py_None ? plain_kind : kind_named(key);
    if (!kind || !read_address(number, &address)) return NULL;
    Ref *ref = new_ref(number, address, kind, parent == Py_None ? NULL : (Ref *)parent);
    if (ref && address) enter_table(views, ref);
    return (PyObject *)ref;
}

static PyObject *ref_index(PyObject *self) {
    if (SELF->death) return PyErr_Format(PyExc_ValueError, "this object %U", SELF->death);
    Py_CLEAR(SELF->if_unread);
    return Py_NewRef(SELF->number);
}

FAST(ref_own) {
    uintptr_t release = 0;
    if (!takes(count, 2, 2)) return NULL;
    if (SELF->owned || SELF->parent) return PyErr_Format(PyExc_ValueError, "this memory already has an owner");
    size_t nbytes = PyLong_AsSize_t(args[1]);
    if (PyErr_Occurred() || (PyLong_Check(args[0]) && !read_address(args[0], &release))) return NULL;
    Py_CLEAR(SELF->finalizer);
    if (!PyLong_Check(args[0]) && args[0] != Py_None) SELF->finalizer = Py_NewRef(args[0]);
    start_owning(SELF, (Release)release, nbytes);
    Py_RETURN_NONE;
}

FAST(ref_disown) {
    if (SELF->owned) enter_table(views, SELF);
    stop_owning(SELF);
    untether(SELF);
    PyObject *kept = SELF->kept ? SELF->kept : Py_NewRef(Py_None);
    SELF->kept = NULL;
    return kept;
}

FAST(ref_hold) {
    if (!takes(count, 1, 2) || hold(SELF, args[0], optional(args, count, 1)) < 0) return NULL;
    Py_RETURN_NONE;
}

FAST(ref_keep) {
    if (!takes(count, 1, 1)) return NULL;
    if (!SELF->root->kept && !(SELF->root->kept = PyDict_New())) return NULL;
    return hold(SELF, args[0], NULL) < 0 ? NULL : Py_NewRef(Py_None);
}

FAST(ref_inherit) {
    if (!takes(count, 1, 2)) return NULL;
    if (is_ref(args[0]) && inherit(SELF, (Ref *)args[0], count > 1 && args[1] == Py_True) < 0) return NULL;
    Py_RETURN_NONE;
}

FAST(ref_inherit_as) {
    if (!takes(count, 2, 2)) return NULL;
    Ref *bundle = new_ref(SELF->number, SELF->address, plain_kind, NULL);
    if (!bundle) return NULL;
    /* A part of the holder itself points only to what the holder keeps already, and that has to stay. */
    bool own_part = is_ref(args[0]) && ((Ref *)args[0])->root == SELF->root;
    bool failed = !(bundle->kept = PyDict_New());
    if (!failed && own_part && SELF->root->kept) {
        PyObject *key, *value;
        for (Py_ssize_t at = 0; !failed && PyDict_Next(SELF->root->kept, &at, &key, &value);)
            failed = hold(bundle, is_ref(value) ? (PyObject *)((Ref *)value)->parent : value, NULL) < 0;
    } else if (!failed && is_ref(args[0]) && !own_part) {
        failed = inherit(bundle, (Ref *)args[0], false) < 0;
    }
    failed = failed || hold(SELF, PyDict_Size(bundle->kept) ? (PyObject *)bundle : Py_None, args[1]) < 0;
    Py_DECREF((PyObject *)bundle);
    return failed ? NULL : Py_NewRef(Py_None);
}

FAST(ref_forget) {
    if (same_object(SELF, SELF->root) && SELF->root->kept) {
        untether(SELF->root);
        PyDict_Clear(SELF->root->kept);
    }
    Py_RETURN_NONE;
}

FAST(ref_kill) {
    if (!takes(count, 1, 1)) return NULL;
    kill_tree(SELF, args[0], true);
    Py_RETURN_NONE;
}

FAST(ref_retire) {
    if (!takes(count, 1, 2)) return NULL;
    bool destroyed = !optional(args, count, 1);
    kill_tree(SELF, args[0], destroyed);
    FOR_EACH_ALIAS(alias, SELF) kill_tree(alias, args[0], destroyed);
    if (destroyed && drop_dead_targets(SELF) < 0) return NULL;
    if (!destroyed && is_ref(args[1]) && ((Ref *)args[1])->root != SELF && !SELF->parent) {
        if (!SELF->kept && !(SELF->kept = PyDict_New())) return NULL;
        if (hold(SELF, args[1], NULL) < 0) return NULL;
    }
    Py_RETURN_NONE;
}

FAST(ref_invalidate) {
    if (!takes(count, 1, 2)) return NULL;
    kill_parts(SELF, optional(args, count, 1), args[0]);
    Py_RETURN_NONE;
}

FAST(ref_restructure) {
    if (!takes(count, 1, 1)) return NULL;
    SELF->root->epoch += 1;
    kill_parts(SELF, NULL, args[0]);
    if (SELF->tag && SELF->parent)
        FOR_EACH_ALIAS(alias, SELF->parent) kill_children(alias, is_element_of, SELF, args[0]);
    Py_RETURN_NONE;
}

FAST(ref_watch) {
    if (!takes(count, 1, 1)) return NULL;
    Py_CLEAR(SELF->if_unread);
    SELF->if_unread = Py_NewRef(args[0]);
    Py_RETURN_NONE;
}

static PyObject *or_none(void *object) { return Py_NewRef(object ? (PyObject *)object : Py_None); }
static PyObject *get_address(PyObject *self, void *_) { return or_none(SELF->number); }
static PyObject *get_death(PyObject *self, void *_) { return or_none(SELF->death); }
static PyObject *get_parent(PyObject *self, void *_) { return or_none(SELF->parent); }
static PyObject *get_root(PyObject *self, void *_) { return or_none(SELF->root); }
static PyObject *get_finalizer(PyObject *self, void *_) { return or_none(SELF->finalizer); }
static PyObject *get_peer(PyObject *self, void *_) { return or_none(SELF->peer); }
static PyObject *get_owned(PyObject *self, void *_) { return PyBool_FromLong(SELF->owned); }
static PyObject *get_nbytes(PyObject *self, void *_) { return PyLong_FromSize_t(SELF->nbytes); }
static PyObject *get_epoch(PyObject *self, void *_) { return PyLong_FromSize_t(SELF->epoch); }
static PyObject *get_release(PyObject *self, void *_) { return PyLong_FromSize_t((size_t)SELF->release); }

static int set_finalizer(PyObject *self, PyObject *finalizer, void *_) {
    PyObject *old = SELF->finalizer;
    SELF->finalizer = finalizer && finalizer != Py_None ? Py_NewRef(finalizer) : NULL;
    Py_XDECREF(old);
    return 0;
}

static int set_peer(PyObject *self, PyObject *peer, void *_) {
    SELF->peer = peer == Py_None ? NULL : peer;
    if (!SELF->death) enter_table(SELF->peer ? owners : views, SELF); /* Found by address even while C++ owns it. */
    return 0;
}

#define METHOD(name, function) {name, (PyCFunction)(void (*)(void))function, METH_FASTCALL, NULL}

static PyMethodDef ref_methods[] = {
    METHOD("own", ref_own), METHOD("disown", ref_disown), METHOD("hold", ref_hold), METHOD("inherit", ref_inherit),
    METHOD("inherit_as", ref_inherit_as), METHOD("forget", ref_forget), METHOD("kill", ref_kill),
    METHOD("retire", ref_retire), METHOD("invalidate", ref_invalidate), METHOD("restructure", ref_restructure),
    METHOD("watch", ref_watch), METHOD("keep", ref_keep), {NULL},
};

static PyGetSetDef ref_attributes[] = {
    {"address", get_address}, {"death", get_death}, {"parent", get_parent}, {"root", get_root},
    {"finalizer", get_finalizer, set_finalizer}, {"peer", get_peer, set_peer}, {"owned", get_owned},
    {"nbytes", get_nbytes}, {"release", get_release}, {"epoch", get_epoch}, {NULL},
};

/* Wrappers */

/* Steals `ref`, and `wrapper` if it fails. */
static inline PyObject *fill(PyObject *wrapper, Ref *ref, bool writable) {
    bool failed = !wrapper || !ref || set_slot(readable_slot, wrapper, (PyObject *)ref) < 0 ||
                  (writable && set_slot(writable_slot, wrapper, (PyObject *)ref) < 0);
    Py_XDECREF((PyObject *)ref);
    if (failed) Py_CLEAR(wrapper);
    return wrapper;
}

static inline PyObject *own_in(PyObject *wrapper, PyObject *key, PyObject *number) {
    uintptr_t address;
    Kind *kind = kind_named(key);
    if (!kind || !read_address(number, &address)) return NULL;
    if (!address) Py_RETURN_NONE;
    Ref *known = wrapper ? NULL : owner_at(address, kind);
    if (known && known->peer) return PyObject_CallMethod(known->peer, "_take_back", NULL);
    Ref *ref = new_ref(number, address, kind, NULL);
    if (!ref) return NULL;
    start_owning(ref, kind->release, kind->size);
    wrapper = fill(wrapper ? Py_NewRef(wrapper) : PyType_GenericAlloc(kind->wrapper, 0), ref, true);
    if (wrapper && adoption_hook) {
        PyObject *result = PyObject_CallFunctionObjArgs(adoption_hook, wrapper, NULL);
        if (!result) Py_CLEAR(wrapper);
        Py_XDECREF(result);
    }
    return wrapper;
}

FAST(own) { return takes(count, 2, 2) ? own_in(NULL, args[0], args[1]) : NULL; }
FAST(adopt) { return takes(count, 3, 3) ? own_in(args[0], args[1], args[2]) : NULL; }

static inline PyObject *view(PyObject *const *args, Py_ssize_t count, bool writable) {
    uintptr_t address;
    if (!takes(count, 2, 4)) return NULL;
    Kind *kind = kind_named(args[0]);
    if (!kind || !read_address(args[1], &address)) return NULL;
    if (!address) Py_RETURN_NONE;
    Ref *parent = count > 2 && is_ref(args[2]) ? (Ref *)args[2] : NULL, *owner = owner_at(address, kind);
    PyObject *tag = optional(args, count, 3);
    if (owner) {
        if (owner->peer) return Py_NewRef(owner->peer);
        parent = owner, tag = NULL;
    } else if (parent && (kind->flags & ROOT_OWNED)) {
        parent = parent->root, tag = NULL;
    }
    Ref *ref = new_ref(args[1], address, kind, parent);
    if (!ref) return NULL;
    enter_table(views, ref);
    Py_XINCREF(ref->tag = tag);
    return fill(PyType_GenericAlloc(kind->wrapper, 0), ref, writable);
}

FAST(borrow) { return view(args, count, true); }
FAST(borrow_const) { return view(args, count, false); }

static PyObject *define(PyObject *module, PyObject *args) {
    PyObject *key, *wrapper, *family;
    unsigned long long release;
    Py_ssize_t size;
    int flags;
    if (!PyArg_ParseTuple(args, "UO!UKni", &key, &PyType_Type, &wrapper, &family, &release, &size, &flags)) return NULL;
    Kind *kind = (Kind *)PyType_GenericAlloc(kind_type, 0);
    if (!kind) return NULL;
    kind->wrapper = (PyTypeObject *)Py_NewRef(wrapper);
    kind->family = Py_NewRef(family);
    PyUnicode_InternInPlace(&kind->family);
    kind->release = (Release)(uintptr_t)release;
    kind->size = (size_t)size;
    kind->flags = flags;
    return PyDict_SetItem(kinds, key, (PyObject *)kind) < 0 ? NULL : Py_NewRef(Py_None);
}

FAST(connect) {
    if (!takes(count, 3, 3)) return NULL;
    if (!(set_slot = (descrsetfunc)PyType_GetSlot(Py_TYPE(args[0]), Py_tp_descr_set)))
        return PyErr_Format(PyExc_TypeError, "expected the descriptor of a slot");
    readable_slot = Py_NewRef(args[0]);
    writable_slot = Py_NewRef(args[1]);
    load_kind = Py_NewRef(args[2]);
    Py_RETURN_NONE;
}

FAST(set_adoption_hook) {
    if (!takes(count, 1, 1)) return NULL;
    Py_CLEAR(adoption_hook);
    Py_XINCREF(adoption_hook = optional(args, count, 0));
    Py_RETURN_NONE;
}

FAST(totals) { return Py_BuildValue("nn", (Py_ssize_t)owned_count, (Py_ssize_t)owned_bytes); }

static void count_fork(void) { fork_count += 1; }

PyMODINIT_FUNC PyInit__tfraw_lifetime(void) {
    static PyMethodDef functions[] = {
        METHOD("own", own), METHOD("adopt", adopt), METHOD("borrow", borrow), METHOD("borrow_const", borrow_const),
        METHOD("connect", connect), METHOD("set_adoption_hook", set_adoption_hook), METHOD("totals", totals),
        {"define", define, METH_VARARGS, NULL}, {NULL},
    };
    static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "_tfraw_lifetime", NULL, -1, functions};
    static PyType_Slot no_slots[] = {{0}};
    static PyType_Slot ref_slots[] = {
        {Py_tp_new, ref_new}, {Py_tp_dealloc, ref_dealloc}, {Py_nb_index, ref_index}, {Py_nb_int, ref_index},
        {Py_tp_methods, ref_methods}, {Py_tp_getset, ref_attributes}, {0},
    };
    static PyType_Spec kind_spec = {"_tfraw_lifetime.Kind", sizeof(Kind), 0, Py_TPFLAGS_DEFAULT, no_slots};
    static PyType_Spec ref_spec = {
        "_tfraw_lifetime.Ref", sizeof(Ref), 0, Py_TPFLAGS_DEFAULT | Py_TPFLAGS_IMMUTABLETYPE, ref_slots,
    };

    if (!(kind_type = (PyTypeObject *)PyType_FromSpec(&kind_spec)) ||
        !(ref_type = (PyTypeObject *)PyType_FromSpec(&ref_spec)) ||
        !(plain_kind = (Kind *)PyType_GenericAlloc(kind_type, 0)) || !(kinds = PyDict_New()) ||
        !(kept_forever = PyDict_New()) ||
        !(lost_target = PyUnicode_FromString("points to an object that is no longer valid")))
        return NULL;
    pthread_atfork(NULL, NULL, count_fork);
    PyObject *module = PyModule_Create(&definition);
    if (module && PyModule_AddObjectRef(module, "Ref", (PyObject *)ref_type) < 0) Py_CLEAR(module);
    return module;
}
