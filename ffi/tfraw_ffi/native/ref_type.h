/* The Python face of Kind and Ref. `_native.pyi` documents them. */

static PyObject *kind_new(PyTypeObject *type, PyObject *args, PyObject *keywords) {
    PyObject *wrapper, *key, *family, *vectors = NULL;
    unsigned long release;
    Py_ssize_t size;
    int flags;
    if (!PyArg_ParseTuple(args, "O!UOkni|O!", &PyType_Type, &wrapper, &key, &family, &release, &size, &flags, &PyTuple_Type, &vectors))
        return NULL;
    if (!PyType_IsSubtype((PyTypeObject *)wrapper, wrapper_type))
        return PyErr_Format(PyExc_TypeError, "%R is no Wrapper", wrapper);
    Kind *kind = family == Py_None || is_a(family, type) ? PyObject_New(Kind, type) : NULL;
    if (!kind) return NULL;
    kind->wrapper = (PyTypeObject *)Py_NewRef(wrapper);
    kind->key = Py_NewRef(key);
    kind->family = family == Py_None ? kind : ((Kind *)family)->family;
    kind->release = (Release)release;
    kind->is_quick = NULL;
    kind->size = (size_t)size;
    kind->flags = flags;
    kind->vectors = Py_XNewRef(vectors);
    return Py_NewRef((PyObject *)kind); /* The second reference is for all its Refs. */
}

FAST(kind_become) {
    if (!takes(count, 1, 1) || !is_a(args[0], &kind_type)) return NULL;
    Kind *kind = (Kind *)self, *model = (Kind *)args[0];
    kind->family = model->family == model ? kind : model->family;
    kind->release = model->release;
    kind->size = model->size;
    kind->flags = model->flags;
    Py_XSETREF(kind->vectors, Py_XNewRef(model->vectors));
    Py_RETURN_NONE;
}

FAST(kind_release_quickly_if) {
    uintptr_t function;
    if (!takes(count, 1, 1) || !read_address(args[0], &function)) return NULL;
    ((Kind *)self)->is_quick = (void *)function;
    Py_RETURN_NONE;
}

static PyTypeObject kind_type = {
    PyVarObject_HEAD_INIT(NULL, 0)
    .tp_name = "tfraw_ffi._native.Kind",
    .tp_basicsize = sizeof(Kind),
    .tp_flags = Py_TPFLAGS_DEFAULT,
    .tp_new = kind_new,
    .tp_methods = (PyMethodDef[]){METHOD("become", kind_become), METHOD("release_quickly_if", kind_release_quickly_if), {NULL}},
    .tp_members = (PyMemberDef[]){
        {"key", T_OBJECT, offsetof(Kind, key), READONLY}, {"flags", T_INT, offsetof(Kind, flags), READONLY},
        {"vectors", T_OBJECT, offsetof(Kind, vectors), READONLY}, {NULL},
    },
};

#define SELF ((Ref *)self)

static PyObject *ref_new(PyTypeObject *type, PyObject *args, PyObject *keywords) {
    PyObject *number, *parent = Py_None, *kind = (PyObject *)plain_kind;
    uintptr_t address;
    if (!PyArg_ParseTuple(args, "O|OO!", &number, &parent, &kind_type, &kind)) return NULL;
    if ((parent != Py_None && !is_a(parent, type)) || !read_address(number, &address)) return NULL;
    Ref *ref = new_ref(address, (Kind *)kind, parent == Py_None ? NULL : (Ref *)parent, NULL);
    if (ref && address) enter_index(ref, false);
    if (ref && ref->parent && ref->address - ref->parent->address < ref->parent->kind->size) find_vector(ref);
    return (PyObject *)ref;
}

static PyObject *ref_index(PyObject *self) {
    catch_up(), check_element(SELF);
    if (SELF->death) return PyErr_Format(PyExc_ValueError, "this object %U", SELF->death);
    Py_CLEAR(SELF->if_unread);
    return PyLong_FromUnsignedLong(SELF->address);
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
    if (SELF->owned) enter_index(SELF, false);
    stop_owning(SELF);
    untether(SELF), forget_entries(SELF);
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

static int hold_part(Ref *ref, Ref *whole, PyObject *tag) {
    Ref *part = new_ref(whole->address, plain_kind, whole, tag);
    int outcome = part ? hold(ref, (PyObject *)part, NULL) : -1;
    Py_XDECREF((PyObject *)part);
    return outcome;
}

FAST(ref_walk) {
    if (!takes(count, 2, 2)) return NULL;
    if (!is_ref(args[0])) Py_RETURN_NONE;
    Ref *source = (Ref *)args[0];
    PyObject *key, *value;
    int outcome = hold_part(SELF, source, args[1]);
    for (Py_ssize_t at = 0; !outcome && source->kept && PyDict_Next(source->kept, &at, &key, &value);)
        if (is_ref(value)) outcome = hold_part(SELF, ((Ref *)value)->parent, args[1]);
    return outcome ? NULL : Py_NewRef(Py_None);
}

FAST(ref_inherit) {
    if (!takes(count, 1, 2)) return NULL;
    if (is_ref(args[0]) && inherit(SELF, (Ref *)args[0], count > 1 && args[1] == Py_True) < 0) return NULL;
    Py_RETURN_NONE;
}

FAST(ref_inherit_as) {
    if (!takes(count, 2, 2)) return NULL;
    Ref *bundle = new_ref(SELF->address, plain_kind, NULL, NULL);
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

FAST(ref_store_callback) {
    if (!takes(count, 2, 2)) return NULL;
    bool is_lowered = PyTuple_Check(args[0]) && PyTuple_GET_SIZE(args[0]) == 3; /* Its last word is 0 for native code. */
    Entry *entry = is_ref(args[0]) ? only_entry((Ref *)args[0])
                 : is_lowered && PyObject_IsTrue(PyTuple_GET_ITEM(args[0], 2)) ? PyLong_AsVoidPtr(PyTuple_GET_ITEM(args[0], 1))
                                                                               : NULL;
    Py_XINCREF((PyObject *)entry);
    int outcome = store_entry(SELF, entry, optional(args, count, 1));
    Py_XDECREF((PyObject *)entry);
    return outcome < 0 ? NULL : Py_NewRef(Py_None);
}

FAST(ref_show_to_collector) {
    track(SELF);
    Py_RETURN_NONE;
}

FAST(ref_forget) {
    if (same_object(SELF, SELF->root) && SELF->root->kept) {
        untether(SELF->root);
        PyDict_Clear(SELF->root->kept);
    }
    Py_RETURN_NONE;
}

/* Only owners: what is reached through a view's pointer is not held for itself. A bundle goes if all of it may. */
static int is_held_only_at(PyObject *held, PyObject *addresses) {
    Ref *target = is_ref(held) ? ((Ref *)held)->parent : NULL;
    if (!target || !same_object(target, target->root)) return 0;
    PyObject *key, *value;
    if (target->kind == plain_kind && target->kept && !target->owned) {
        int outcome = 1;
        for (Py_ssize_t at = 0; outcome > 0 && PyDict_Next(target->kept, &at, &key, &value);)
            outcome = is_held_only_at(value, addresses);
        return outcome;
    }
    if (!target->root->owned) return 0;
    if (!(key = PyLong_FromUnsignedLong(target->address))) return -1;
    int outcome = PySet_Contains(addresses, key);
    Py_DECREF(key);
    return outcome;
}

FAST(ref_let_go) {
    if (!takes(count, 1, 1) || !is_a(args[0], &PySet_Type)) return NULL;
    if (!SELF->kept) Py_RETURN_NONE;
    PyObject *entries = PyDict_Copy(SELF->kept), *key, *value; /* It puts off each release until the walk is over. */
    int outcome = entries ? 0 : -1;
    for (Py_ssize_t at = 0; outcome >= 0 && PyDict_Next(entries, &at, &key, &value);) {
        if ((outcome = is_held_only_at(value, args[0])) <= 0) continue;
        ((Ref *)value)->holder = NULL;
        outcome = PyDict_DelItem(SELF->kept, key);
    }
    Py_XDECREF(entries);
    return outcome < 0 ? NULL : Py_NewRef(Py_None);
}

FAST(ref_held_under) {
    if (!takes(count, 1, 1)) return NULL;
    PyObject *held = SELF->kept ? PyDict_GetItemWithError(SELF->kept, args[0]) : NULL;
    return held || !PyErr_Occurred() ? Py_NewRef(held ? held : Py_None) : NULL;
}

FAST(ref_kill) {
    if (!takes(count, 1, 1)) return NULL;
    kill_tree(SELF, args[0], true);
    Py_RETURN_NONE;
}

FAST(ref_retire) {
    if (!takes(count, 1, 2)) return NULL;
    bool destroyed = !optional(args, count, 1);
    destroyed ? kill_tree(SELF, args[0], true) : kill_moved(SELF, args[0]);
    FOR_EACH_ALIAS(alias, SELF) kill_tree(alias, args[0], destroyed);
    if (destroyed && drop_dead_targets(SELF) < 0) return NULL;
    if (!destroyed && is_ref(args[1]) && ((Ref *)args[1])->root != SELF && !SELF->parent) {
        if (!SELF->kept && !(SELF->kept = PyDict_New())) return NULL;
        if (hold(SELF, args[1], NULL) < 0) return NULL;
    }
    Py_RETURN_NONE;
}

FAST(ref_invalidate) {
    if (!takes(count, 1, 2) || (optional(args, count, 1) && !is_a(args[1], &PyTuple_Type))) return NULL;
    kill_parts(SELF, optional(args, count, 1), args[0]);
    if (!optional(args, count, 1)) forget_entries(SELF);
    Py_RETURN_NONE;
}

FAST(ref_restructure) {
    if (!takes(count, 1, 1)) return NULL;
    SELF->root->epoch += 1;
    kill_parts(SELF, NULL, args[0]);
    /* Elements can also be reached through the parent's own accessors, past this view. */
    if (SELF->tag && SELF->parent)
        FOR_EACH_ALIAS(alias, SELF->parent) kill_view_list(view_list_of(alias, SELF->tag), SELF, args[0]);
    Py_RETURN_NONE;
}

FAST(ref_bequeath) {
    if (!takes(count, 1, 1)) return NULL;
    FOR_EACH_ALIAS(alias, SELF) if (!alias->death) Py_XSETREF(alias->successor, Py_XNewRef(optional(args, count, 0)));
    Py_RETURN_NONE;
}

FAST(ref_pin) {
    uintptr_t address;
    if (!takes(count, 1, 1) || !read_address(args[0], &address)) return NULL;
    Ref *pin = new_ref(address, plain_kind, SELF, NULL);
    if (pin) pin->is_pin = true, enter_index(pin, false), PyObject_GC_UnTrack(pin); /* It could not be ended. */
    return (PyObject *)pin;
}

FAST(ref_renumber) {
    SELF->root->epoch += 1;
    Py_RETURN_NONE;
}

FAST(ref_overlaps) {
    return takes(count, 1, 1) && is_a(args[0], &ref_type) ? PyBool_FromLong(overlap(SELF, (Ref *)args[0])) : NULL;
}

FAST(ref_watch) {
    if (!takes(count, 1, 1)) return NULL;
    Py_CLEAR(SELF->if_unread);
    SELF->if_unread = Py_NewRef(args[0]);
    Py_RETURN_NONE;
}

static PyObject *or_none(void *object) { return Py_NewRef(object ? (PyObject *)object : Py_None); }
static PyObject *get_address(PyObject *self, void *_) { return PyLong_FromUnsignedLong(SELF->address); }
static PyObject *get_death(PyObject *self, void *_) { return catch_up(), check_element(SELF), or_none(SELF->death); }
static PyObject *get_parent(PyObject *self, void *_) { return or_none(SELF->parent); }
static PyObject *get_root(PyObject *self, void *_) { return or_none(SELF->root); }
static PyObject *get_finalizer(PyObject *self, void *_) { return or_none(SELF->finalizer); }
static PyObject *get_peer(PyObject *self, void *_) { return or_none(SELF->peer); }
static PyObject *get_successor(PyObject *self, void *_) { return or_none(SELF->successor); }
static PyObject *get_owned(PyObject *self, void *_) { return PyBool_FromLong(SELF->owned); }
static PyObject *get_holds(PyObject *self, void *_) { return PyBool_FromLong(SELF->kept && PyDict_Size(SELF->kept)); }
static PyObject *get_is_unread(PyObject *self, void *_) { return PyBool_FromLong(SELF->if_unread != NULL); }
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
    if (!SELF->death) enter_index(SELF, SELF->peer != NULL); /* Found by address even while C++ owns it. */
    return 0;
}

static PyMethodDef ref_methods[] = {
    METHOD("own", ref_own), METHOD("disown", ref_disown), METHOD("hold", ref_hold), METHOD("inherit", ref_inherit),
    METHOD("inherit_as", ref_inherit_as), METHOD("forget", ref_forget), METHOD("kill", ref_kill),
    METHOD("retire", ref_retire), METHOD("invalidate", ref_invalidate), METHOD("restructure", ref_restructure),
    METHOD("watch", ref_watch), METHOD("keep", ref_keep), METHOD("bequeath", ref_bequeath),
    METHOD("overlaps", ref_overlaps), METHOD("walk", ref_walk), METHOD("let_go", ref_let_go),
    METHOD("held_under", ref_held_under), METHOD("pin", ref_pin), METHOD("renumber", ref_renumber),
    METHOD("store_callback", ref_store_callback), METHOD("show_to_collector", ref_show_to_collector), {NULL},
};

static PyGetSetDef ref_attributes[] = {
    {"address", get_address}, {"death", get_death}, {"parent", get_parent}, {"root", get_root},
    {"finalizer", get_finalizer, set_finalizer}, {"peer", get_peer, set_peer}, {"owned", get_owned},
    {"nbytes", get_nbytes}, {"release", get_release}, {"epoch", get_epoch}, {"successor", get_successor},
    {"holds", get_holds}, {"is_unread", get_is_unread}, {NULL},
};

static PyTypeObject ref_type = {
    PyVarObject_HEAD_INIT(NULL, 0)
    .tp_name = "tfraw_ffi._native.Ref",
    .tp_basicsize = sizeof(Ref),
    .tp_flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_HAVE_GC,
    .tp_new = ref_new,
    .tp_traverse = ref_traverse,
    .tp_finalize = ref_finalize,
    .tp_dealloc = ref_dealloc,
    .tp_as_number = &(PyNumberMethods){.nb_int = ref_index, .nb_index = ref_index},
    .tp_methods = ref_methods,
    .tp_getset = ref_attributes,
};

FAST(totals) { return Py_BuildValue("nn", (Py_ssize_t)owned_count, (Py_ssize_t)owned_bytes); }

#undef SELF
