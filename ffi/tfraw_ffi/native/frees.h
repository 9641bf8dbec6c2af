/* Learns what C++ frees, by pointing a library's imports of `free` and `operator delete` at functions that look first.
 *
 * No header says which calls free what. This way a view ends exactly when its memory goes, whoever frees it.
 */

#define DELETERS(each)                                                                                       \
    each(free, false) each(_ZdlPv, false) each(_ZdaPv, false) each(_ZdlPvm, true) each(_ZdaPvm, true)        \
    each(_ZdlPvSt11align_val_t, false) each(_ZdaPvSt11align_val_t, false) each(_ZdlPvmSt11align_val_t, true) \
    each(_ZdaPvmSt11align_val_t, true)

#define DEFINE_WATCHER(name, is_sized)                                                                  \
    static Deleter real_##name;                                                                         \
    static void watch_##name(void *start, uintptr_t second, uintptr_t third) {                          \
        if (!start) return;                                                                             \
        size_t size = is_sized ? second : malloc_usable_size(start);                                    \
        Block *pinned = note_freed(&(Block){(uintptr_t)start, size, real_##name, second, third});       \
        pinned ? drop_claim(pinned) : real_##name(start, second, third);                                \
    }
DELETERS(DEFINE_WATCHER)

#define LIST_WATCHER(name, is_sized) {#name, watch_##name, &real_##name, is_sized},
static const struct Watcher {
    const char *name;
    Deleter watch, *real;
    bool is_sized;
} watchers[] = {DELETERS(LIST_WATCHER)};
enum { WATCHER_COUNT = sizeof(watchers) / sizeof(*watchers) };

/* A program may replace `operator delete` with one whose blocks `malloc_usable_size` knows nothing of. */
static bool is_from_malloc(Deleter real) {
    Dl_info its, mallocs;
    if (!dladdr((void *)real, &its) || !dladdr((void *)malloc_usable_size, &mallocs)) return false;
    return its.dli_fbase == mallocs.dli_fbase || strstr(its.dli_fname, "/libstdc++.") ||
           strstr(its.dli_fname, "/libc++");
}

static bool find_real(const struct Watcher *watcher, void *library) {
    Deleter real = (Deleter)dlsym(RTLD_DEFAULT, watcher->name);
    if (!real) real = (Deleter)dlsym(library, watcher->name);
    if (!*watcher->real && real && (watcher->is_sized || is_from_malloc(real))) *watcher->real = real;
    return real && *watcher->real == real;
}

static int find_slots(struct dl_phdr_info *library, size_t size, void *data) {
    CallSlots *slots = data;
    if (library->dlpi_addr != slots->base) return 0;
    *slots = call_slots_of(library);
    return 1;
}

static bool watch_library(void *library) {
    struct link_map *map;
    if (dlinfo(library, RTLD_DI_LINKMAP, &map)) return false;
    CallSlots slots = {map->l_addr};
    dl_iterate_phdr(find_slots, &slots);
    for (size_t index = 0; index < slots.count; index++) {
        const ElfW(Rela) *slot = call_slot(&slots, index);
        const char *name = slot ? imported_name(&slots, slot) : NULL;
        for (const struct Watcher *watcher = watchers; name && watcher < watchers + WATCHER_COUNT; watcher++) {
            if (!strcmp(name, watcher->name) && find_real(watcher, library) && !redirect(&slots, slot, watcher->watch))
                return false;
        }
    }
    return true;
}

FAST(watch_frees) {
    uintptr_t library;
    if (!takes(count, 1, 1) || !read_address(args[0], &library)) return NULL;
    return watch_library((void *)library) ? Py_NewRef(Py_None) : PyErr_SetFromErrno(PyExc_OSError);
}
