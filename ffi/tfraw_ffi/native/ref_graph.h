/* How Refs are linked to their views, and to what they hold. */

static Kind *plain_kind;
static PyObject *kept_forever;             /* For holders that nothing here owns. */
static PyObject *lost_target, *was_freed; /* The deaths of a holder whose target died, and of what C++ freed. */
static size_t owned_count, owned_bytes;

enum { MOST_INHERITED = 16, MOST_SEARCHED = 128, MOST_SPARES = 64 };
static Ref *spare_refs[MOST_SPARES];
static int spare_count;

static inline bool is_ref(PyObject *object) { return Py_TYPE(object) == &ref_type; }

static inline void leave_siblings(Ref *ref) {
    if (!ref->sibling_link) return;
    if ((*ref->sibling_link = ref->next_sibling)) ref->next_sibling->sibling_link = ref->sibling_link;
    ref->sibling_link = NULL;
}

static inline void join_siblings(Ref **first, Ref *ref) {
    if ((ref->next_sibling = *first)) ref->next_sibling->sibling_link = &ref->next_sibling;
    ref->sibling_link = first;
    *first = ref;
}

/* Tags are interned, so identity decides. */
static inline ViewList *view_list_of(Ref *parent, const PyObject *tag) {
    ViewList *list = &parent->parts;
    while (list && list->tag != tag) list = list->next;
    return list;
}

static inline Ref **place_among_views(Ref *parent, Ref *ref) {
    if (same_object(ref, parent)) return &parent->first_alias;
    ViewList *list = view_list_of(parent, ref->tag);
    if (!list && (list = PyObject_Malloc(sizeof(ViewList)))) {
        *list = (ViewList){Py_NewRef(ref->tag), NULL, parent->parts.next};
        parent->parts.next = list;
    }
    return list ? &list->first : &parent->parts.first;
}

/* Callers have borrowed pointers to Refs, so no collection may start here. */
static __attribute__((noinline)) Ref *allocate_ref(void) {
    int was_enabled = PyGC_Disable();
    Ref *ref = PyObject_GC_New(Ref, &ref_type);
    if (was_enabled) PyGC_Enable();
    return ref;
}

static inline void track_alone(Ref *ref) {
    if (!ref->is_tracked && !ref->is_pin) ref->is_tracked = true, PyObject_GC_Track(ref);
}

/* Later views are tracked as they are made. One that is not tracked only keeps its parent from being collected. */
static inline void track(Ref *ref) {
    if (ref->is_tracked) return;
    track_alone(ref);
    for (Ref *alias = ref->first_alias; alias; alias = alias->next_sibling) track_alone(alias);
    for (Ref *view = ref->parts.first; view; view = view->next_sibling) track_alone(view);
}

static inline Ref *new_ref(uintptr_t address, Kind *kind, Ref *parent, PyObject *tag) {
    Ref *ref = spare_count ? (Ref *)PyObject_Init((PyObject *)spare_refs[--spare_count], &ref_type) : allocate_ref();
    if (!ref) return NULL;
    static volatile size_t size = sizeof(Ref) - sizeof(PyObject); /* GCC's inline code for a known size is slower. */
    memset((PyObject *)ref + 1, 0, size);
    ref->address = address, ref->kind = kind, ref->parent = parent, ref->root = ref, ref->tag = Py_XNewRef(tag);
    if (!parent) return ref;
    Py_INCREF((PyObject *)parent);
    ref->root = parent->root;
    if (parent->is_tracked) track(ref);
    if ((ref->is_cut = (ref->death = Py_XNewRef(parent->death)) != NULL)) return ref;
    join_siblings(place_among_views(parent, ref), ref);
    return ref;
}

static inline bool lies_in(const Ref *inner, const Ref *outer) {
    while (inner && !same_object(inner, outer)) inner = inner->parent;
    return inner != NULL;
}

static bool overlap(const Ref *a, const Ref *b) {
    return same_object(a, b) || (a->root == b->root && (lies_in(a, b) || lies_in(b, a)));
}

static inline void start_owning(Ref *ref, Release release, size_t nbytes) {
    ref->owned = true;
    ref->forks = fork_count, ref->birth = owner_clock;
    ref->release = release;
    ref->nbytes = nbytes;
    owned_count += 1;
    owned_bytes += nbytes;
    enter_index(ref, true);
}

static inline void stop_owning(Ref *ref) {
    if (!ref->owned) return;
    ref->owned = false;
    owned_count -= 1;
    owned_bytes -= ref->nbytes;
}

static inline Ref *any_view_of(Ref *ref) {
    ViewList *list = &ref->parts;
    while (!list->first && list->next) list = list->next;
    return ref->first_alias ? ref->first_alias : list->first;
}

static inline void cut(Ref *ref, PyObject *reason) {
    ref->is_cut = true;
    Py_XSETREF(ref->death, Py_NewRef(reason)); /* It says more than `was_freed`, which is all that it can replace. */
}

/* Marks `start` and its views as dead, and with `spread` their holders too. It frees nothing and runs no Python
 * code, so callers may be walking the index. With `tethers`, the links to holders stay alive and are gathered there. */
static void kill_tree_but(Ref **tethers, Ref *start, PyObject *reason, bool spread) {
    if (start->is_cut) return;
    leave_siblings(start);
    cut(start, reason);
    start->next_sibling = NULL; /* Such Refs have no siblings, so the link is free to chain the work list. */
    for (Ref *work = start; work;) {
        Ref *ref = work;
        work = ref->next_sibling;
        for (Ref *view, *next; (next = (view = any_view_of(ref)) ? view : spread ? ref->holder : NULL);) {
            if (!view) ref->holder = NULL;
            leave_siblings(next);
            if (next->is_cut) continue;
            if (tethers && next->holder) {
                next->next_sibling = *tethers, *tethers = next;
                continue;
            }
            cut(next, view ? ref->death : lost_target);
            next->next_sibling = work;
            work = next;
        }
    }
}

static inline void kill_tree(Ref *start, PyObject *reason, bool spread) { kill_tree_but(NULL, start, reason, spread); }

/* The object lives on in C++, so its holders, and those of its parts, stay linked to it, and die if that frees it. */
static void kill_moved(Ref *ref, PyObject *reason) {
    Ref *tethers = NULL;
    kill_tree_but(ref->is_freed ? NULL : &tethers, ref, reason, ref->is_freed);
    for (Ref *alias; (alias = tethers); join_siblings(&ref->first_alias, alias)) tethers = alias->next_sibling;
}

/* Spares the views of `spared`. A kill can spread to any sibling, which restarts the walk. */
static void kill_view_list(ViewList *list, const Ref *spared, PyObject *reason) {
    for (Ref *view = list ? list->first : NULL; view;) {
        bool is_spared = spared && same_object(view, spared);
        if (!is_spared) kill_tree(view, reason, true);
        view = is_spared ? view->next_sibling : list->first;
    }
}

static void kill_parts(Ref *ref, PyObject *tags, PyObject *reason) {
    FOR_EACH_ALIAS(alias, ref) {
        for (ViewList *list = &alias->parts; !tags && list; list = list->next) kill_view_list(list, NULL, reason);
        for (Py_ssize_t i = 0; tags && i < PyTuple_GET_SIZE(tags); i++)
            kill_view_list(view_list_of(alias, PyTuple_GET_ITEM(tags, i)), NULL, reason);
    }
}

/* What was reached through a freed object may lie elsewhere and live on. If not, it was noticed for itself. */
static void mark_freed_refs(void) {
    for (Ref *ref; (ref = take_freed_ref());) {
        if (!ref->death) ref->death = Py_NewRef(was_freed);
        for (Ref *alias = ref->first_alias; alias;) {
            bool is_held = alias->holder != NULL;
            if (is_held) kill_tree(alias, was_freed, true);
            alias = is_held ? ref->first_alias : alias->next_sibling;
        }
    }
}

/* Comes before any look at a Ref's death. */
static inline void catch_up(void) {
    if (PEEK(freed_refs)) mark_freed_refs();
}

static int store(Ref *root, PyObject *key, PyObject *value) {
    if (!root->owned && !root->kept) return PyDict_SetItem(kept_forever, key, value);
    if (!root->kept && !(root->kept = PyDict_New())) return -1;
    if (is_ref(value) && ((Ref *)value)->is_tracked && !root->is_shared) track(root);
    PyObject *kept = Py_NewRef(root->kept);
    int outcome = PyDict_SetItem(kept, key, value);
    PyObject_GC_UnTrack(kept); /* The collector must never empty it. A tracked root shows what it has. */
    Py_DECREF(kept);
    return outcome;
}

static int hold(Ref *ref, PyObject *value, PyObject *key);

/* Borrowed: what holds for the object that `ref` reaches through the shared pointer which is its root. */
static Ref *holder_for_shared(Ref *ref) {
    Ref *box = ref->root, *tether = box->kept ? (Ref *)PyDict_GetItem(box->kept, (PyObject *)box->kind) : NULL;
    if (tether) return tether->parent;
    while (ref->parent != box) ref = ref->parent;
    Ref *holder = new_ref(ref->address, plain_kind, NULL, NULL);
    if (!holder) return NULL;
    holder->is_shared = true, enter_index(holder, false);
    bool is_held = (holder->kept = PyDict_New()) && hold(box, (PyObject *)holder, (PyObject *)box->kind) == 0;
    Py_DECREF((PyObject *)holder);
    return is_held ? holder : NULL;
}

/* Keeps `value` alive as long as the root of `ref`. A key replaces what it kept before; NULL adds. */
static int hold(Ref *ref, PyObject *value, PyObject *key) {
    Ref *root = ref->root, *target = is_ref(value) ? (Ref *)value : NULL;
    /* Holding itself would leak it. The view may lie in what the key holds now, so that stays. */
    if (target && target->root == root) return 0;
    if (value == Py_None && !key) return 0;
    bool is_shared = (root->kind->flags & SHARES) && root->owned && !same_object(ref, root);
    if (is_shared && !(root = holder_for_shared(ref))) return -1;

    if (!key) key = PyLong_FromVoidPtr(value);
    else if (ref == root && (root->owned || root->kept)) Py_INCREF(key);
    else key = Py_BuildValue("kOn", ref->address, key, (Py_ssize_t)root->epoch);
    if (!key) return -1;

    if (target) {
        /* As its tag, a Python subclass's instance is held with it. */
        Ref *tether = new_ref(target->address, target->kind, target, target->root->peer);
        if (tether && (root->owned || root->kept)) tether->holder = root;
        if (tether) tether->is_tether = true, tether->root->tether_count += 1;
        value = (PyObject *)tether;
    } else {
        Py_INCREF(value);
    }
    int outcome = value ? store(root, key, value) : -1;
    Py_XDECREF(value);
    Py_DECREF(key);
    return outcome;
}

static int inherit(Ref *ref, Ref *source, bool same_class);

/* A part of `origin` may be a copy of anything of its class that `origin` holds, as a kernel's output is of an input. */
static int inherit_from_peers(Ref *ref, const Ref *origin, const Kind *family, int *budget) {
    PyObject *key, *value;
    int outcome = 0;
    for (Py_ssize_t at = 0; !outcome && origin->kept && --*budget > 0 && PyDict_Next(origin->kept, &at, &key, &value);) {
        Ref *held = is_ref(value) ? ((Ref *)value)->root : NULL;
        if (!held || !held->kept || held == ref->root) continue;
        outcome = held->kind->family == family ? inherit(ref, held, false) : inherit_from_peers(ref, held, family, budget);
    }
    return outcome;
}

/* Keeps what a copy of `source` may point to. A copy of the same class keeps the keys, so its setters replace. */
static int inherit(Ref *ref, Ref *source, bool same_class) {
    Ref *origin = source->root;
    if (origin == ref->root) return 0;
    bool whole = source == origin || same_object(source, origin);
    if (!whole) {
        bool value_like = origin->kind->flags & VALUE_LIKE;
        if (!value_like && (source->kind->flags & INDEPENDENT))
            return inherit_from_peers(ref, origin, source->kind->family, &(int){MOST_SEARCHED});
        bool too_many = origin->kept && PyDict_Size(origin->kept) > MOST_INHERITED;
        if ((!value_like || too_many) && hold(ref, (PyObject *)origin, NULL) < 0) return -1;
        if (too_many) return 0; /* Copying them for each element of a long list would take quadratic time. */
    }
    if (!origin->kept) return 0;

    PyObject *entries = PyDict_Copy(origin->kept), *key, *value; /* Replacing an entry can run any code. */
    int outcome = entries ? 0 : -1;
    for (Py_ssize_t at = 0; outcome == 0 && PyDict_Next(entries, &at, &key, &value);) {
        PyObject *target = is_ref(value) ? (PyObject *)((Ref *)value)->parent : value;
        outcome = hold(ref, target, same_class && whole && !PyLong_Check(key) ? key : NULL);
    }
    Py_XDECREF(entries);
    return outcome;
}

/* Lets go of what has died with `ref`. That may hold `ref` in turn, and so would never be freed. */
static int drop_dead_targets(Ref *ref) {
    if (!ref->kept) return 0;
    PyObject *entries = PyDict_Copy(ref->kept), *key, *value; /* It puts off each release until the walk is over. */
    int outcome = entries ? 0 : -1;
    for (Py_ssize_t at = 0; outcome == 0 && PyDict_Next(entries, &at, &key, &value);)
        if (is_ref(value) && ((Ref *)value)->death) outcome = PyDict_DelItem(ref->kept, key);
    Py_XDECREF(entries);
    return outcome;
}

static void untether(Ref *ref) {
    PyObject *key, *value;
    for (Py_ssize_t at = 0; ref->kept && PyDict_Next(ref->kept, &at, &key, &value);)
        if (is_ref(value)) ((Ref *)value)->holder = NULL;
}
