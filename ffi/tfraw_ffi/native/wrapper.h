/* Wrapper, and the functions that make one for an address. `_native.pyi` documents them. */

static Ref *null_ref;
static PyObject *adoption_hook;

#define SELF ((Wrapper *)self)

static inline Ref *ref_of(const Wrapper *wrapper) { return wrapper->ref ? wrapper->ref : null_ref; }

static inline void track_wrapper(Wrapper *wrapper) {
    bool may_be_in_cycle = wrapper->state || (wrapper->ref && wrapper->ref->is_tracked);
    if (may_be_in_cycle && !PyObject_GC_IsTracked((PyObject *)wrapper)) PyObject_GC_Track(wrapper);
}

/* Steals `ref` and `state`. What they replace goes last, since that can run any code. */
static inline void fill(Wrapper *wrapper, Ref *ref, bool writable, PyObject *state) {
    PyObject *old_ref = (PyObject *)wrapper->ref, *old_state = wrapper->state;
    wrapper->ref = ref, wrapper->writable = writable, wrapper->state = state;
    track_wrapper(wrapper);
    Py_XDECREF(old_ref);
    Py_XDECREF(old_state);
}

FAST(wrapper_set) {
    if (!takes(count, 2, 3) || !is_a(args[0], &ref_type)) return NULL;
    fill(SELF, (Ref *)Py_NewRef(args[0]), args[1] == Py_True, Py_XNewRef(optional(args, count, 2)));
    Py_RETURN_NONE;
}

FAST(wrapper_swap) {
    if (!takes(count, 4, 4) || !is_a(args[2], &ref_type)) return NULL;
    if ((PyObject *)ref_of(SELF) != args[0] || SELF->state != optional(args, count, 1)) Py_RETURN_FALSE;
    fill(SELF, (Ref *)Py_NewRef(args[2]), SELF->writable, Py_NewRef(args[3]));
    Py_RETURN_TRUE;
}

static PyObject *get_ref(PyObject *self, void *_) { return Py_NewRef((PyObject *)ref_of(SELF)); }
static PyObject *get_state(PyObject *self, void *_) { return or_none(SELF->state); }
static PyObject *get_writable(PyObject *self, void *_) { return PyBool_FromLong(SELF->writable); }

static int wrapper_traverse(PyObject *self, visitproc visit, void *arg) {
    Py_VISIT(Py_TYPE(self));
    Py_VISIT(SELF->ref);
    Py_VISIT(SELF->state);
    return 0;
}

static int wrapper_clear(PyObject *self) {
    fill(SELF, NULL, false, NULL);
    return 0;
}

#undef SELF

/* Python's own deallocator clears members before a subclass's `__dict__`, which the destructor may depend on. So the
 * two references are declared as members, and then hidden. */
static PyTypeObject *make_wrapper_type(void) {
    static PyMemberDef members[] = {
        {"ref", T_OBJECT_EX, offsetof(Wrapper, ref)}, {"state", T_OBJECT_EX, offsetof(Wrapper, state)}, {NULL},
    };
    static PyMethodDef methods[] = {METHOD("_tf_set", wrapper_set), METHOD("_tf_swap", wrapper_swap), {NULL}};
    static PyGetSetDef attributes[] = {
        {"_tf_ref", get_ref}, {"_tf_state", get_state}, {"_tf_writable", get_writable}, {NULL}};
    static PyType_Slot slots[] = {
        {Py_tp_members, members}, {Py_tp_methods, methods}, {Py_tp_getset, attributes},
        {Py_tp_traverse, wrapper_traverse}, {Py_tp_clear, wrapper_clear}, {0},
    };
    static PyType_Spec spec = {
        "tfraw_ffi._native.Wrapper", sizeof(Wrapper), 0, Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE | Py_TPFLAGS_HAVE_GC,
        slots,
    };
    PyObject *type = PyType_FromSpec(&spec);
    if (!type || PyObject_DelAttrString(type, "ref") < 0 || PyObject_DelAttrString(type, "state") < 0) return NULL;
    return (PyTypeObject *)type;
}

/* With no attributes, no state and no callback it can be in no cycle, so the collector need not know of it yet. */
static inline PyObject *new_wrapper(PyTypeObject *type) {
    if (type->tp_dictoffset || type->tp_finalize || type->tp_basicsize > (Py_ssize_t)(sizeof(Wrapper) + sizeof(void *)))
        return PyType_GenericAlloc(type, 0);
    Wrapper *wrapper = PyObject_GC_New(Wrapper, type);
    if (!wrapper) return NULL;
    wrapper->ref = NULL, wrapper->state = NULL;
    if (type->tp_basicsize > (Py_ssize_t)sizeof(Wrapper)) *(void **)(wrapper + 1) = NULL; /* Its weak references. */
    return (PyObject *)wrapper;
}

/* Steals `ref`. Without `wrapper` it makes one. */
static inline PyObject *wrap(PyObject *wrapper, Ref *ref, bool writable) {
    wrapper = wrapper ? Py_NewRef(wrapper) : new_wrapper(ref->kind->wrapper);
    if (wrapper) fill((Wrapper *)wrapper, ref, writable, NULL);
    else Py_DECREF((PyObject *)ref);
    return wrapper;
}

static inline PyObject *make_owner(PyObject *wrapper, Kind *kind, uintptr_t address, bool writable) {
    if (!address) Py_RETURN_NONE;
    Ref *known = wrapper ? NULL : owner_at(address, kind);
    if (known && known->peer) return PyObject_CallMethod(known->peer, "_take_back", NULL);
    Ref *ref = new_ref(address, kind, NULL, NULL);
    if (!ref) return NULL;
    start_owning(ref, kind->release, kind->size);
    wrapper = wrap(wrapper, ref, writable);
    if (wrapper && adoption_hook) {
        PyObject *result = PyObject_CallOneArg(adoption_hook, wrapper);
        if (!result) Py_CLEAR(wrapper);
        Py_XDECREF(result);
    }
    return wrapper;
}

static inline PyObject *make_view(Kind *kind, uintptr_t address, bool writable, PyObject *within, PyObject *tag) {
    if (!address) Py_RETURN_NONE;
    Ref *parent = within && is_ref(within) ? (Ref *)within : NULL, *owner = owner_at(address, kind);
    if (owner) {
        if (owner->peer) return Py_NewRef(owner->peer);
        parent = owner, tag = NULL;
    } else if (parent && (kind->flags & ROOT_OWNED)) {
        parent = parent->root, tag = NULL;
    }
    Ref *ref = view_at(address, kind, parent, tag);
    if (ref) return wrap(NULL, (Ref *)Py_NewRef((PyObject *)ref), writable);
    if (!(ref = new_ref(address, kind, parent, tag))) return NULL;
    enter_index(ref, false);
    if (parent) find_vector(ref), note_tagged_view(ref);
    return wrap(NULL, ref, writable);
}

FAST(own) {
    uintptr_t address;
    if (!takes(count, 2, 4) || !is_a(args[0], &kind_type) || !read_address(args[1], &address)) return NULL;
    PyObject *wrapper = optional(args, count, 3);
    if (wrapper && !is_a(wrapper, wrapper_type)) return NULL;
    return make_owner(wrapper, (Kind *)args[0], address, count < 3 || args[2] == Py_True);
}

FAST(borrow) {
    uintptr_t address;
    if (!takes(count, 2, 5) || !is_a(args[0], &kind_type) || !read_address(args[1], &address)) return NULL;
    bool writable = count < 3 || args[2] == Py_True;
    return make_view((Kind *)args[0], address, writable, optional(args, count, 3), optional(args, count, 4));
}

FAST(has_other_views) {
    if (!takes(count, 1, 1) || !is_a(args[0], wrapper_type)) return NULL;
    Ref *ref = ref_of((Wrapper *)args[0]);
    bool found = Py_REFCNT(ref) > 1;
    FOR_EACH_ALIAS(alias, ref) found |= alias != ref && !alias->death;
    return PyBool_FromLong(found);
}

FAST(set_adoption_hook) {
    if (!takes(count, 1, 1)) return NULL;
    Py_XSETREF(adoption_hook, Py_XNewRef(optional(args, count, 0)));
    Py_RETURN_NONE;
}
