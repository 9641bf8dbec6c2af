/* Learns what C++ frees, by pointing a library's imports of `free` and `operator delete` at functions that look first.
 *
 * No header says which calls free what. This way a view ends exactly when its memory goes, whoever frees it.
 */

typedef void (*Deleter)(void *, uintptr_t, uintptr_t); /* Those with fewer parameters ignore the rest. */

#define DELETERS(each)                                                                                       \
    each(free, false) each(_ZdlPv, false) each(_ZdaPv, false) each(_ZdlPvm, true) each(_ZdaPvm, true)        \
    each(_ZdlPvSt11align_val_t, false) each(_ZdaPvSt11align_val_t, false) each(_ZdlPvmSt11align_val_t, true) \
    each(_ZdaPvmSt11align_val_t, true)

#define DEFINE_WATCHER(name, is_sized)                                                             \
    static Deleter real_##name;                                                                    \
    static void watch_##name(void *block, uintptr_t second, uintptr_t third) {                     \
        if (block) note_freed((uintptr_t)block, is_sized ? second : malloc_usable_size(block));    \
        real_##name(block, second, third);                                                         \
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

typedef struct { uintptr_t base, read_only_start, read_only_end; } Image;

static int find_read_only_part(struct dl_phdr_info *info, size_t size, void *data) {
    Image *image = data;
    for (int i = 0; info->dlpi_addr == image->base && i < info->dlpi_phnum; i++) {
        if (info->dlpi_phdr[i].p_type != PT_GNU_RELRO) continue;
        image->read_only_start = image->base + info->dlpi_phdr[i].p_vaddr;
        image->read_only_end = image->read_only_start + info->dlpi_phdr[i].p_memsz;
    }
    return 0;
}

static bool redirect(const Image *image, uintptr_t slot, Deleter watch) {
    uintptr_t page_size = sysconf(_SC_PAGESIZE), page = slot & -page_size;
    bool is_protected = slot >= image->read_only_start && page < (image->read_only_end & -page_size);
    if (is_protected && mprotect((void *)page, page_size, PROT_READ | PROT_WRITE)) return false;
    __atomic_store_n((Deleter *)slot, watch, __ATOMIC_RELEASE);
    return !is_protected || !mprotect((void *)page, page_size, PROT_READ);
}

static inline bool fills_an_import(unsigned type) {
#ifdef __aarch64__
    return type == R_AARCH64_JUMP_SLOT || type == R_AARCH64_GLOB_DAT;
#else
    return type == R_X86_64_JUMP_SLOT || type == R_X86_64_GLOB_DAT;
#endif
}

static bool watch_library(void *library) {
    struct link_map *map;
    if (dlinfo(library, RTLD_DI_LINKMAP, &map)) return false;
    uintptr_t entries[DT_NUM] = {0}, relative_count = 0, *hashes = NULL;
    for (const ElfW(Dyn) *entry = map->l_ld; entry->d_tag != DT_NULL; entry++) {
        if (entry->d_tag < DT_NUM) entries[entry->d_tag] = entry->d_un.d_val;
        if (entry->d_tag == DT_RELACOUNT) relative_count = entry->d_un.d_val;
        if (entry->d_tag == DT_GNU_HASH) hashes = (uintptr_t *)entry->d_un.d_ptr;
    }
    Image image = {map->l_addr};
    dl_iterate_phdr(find_read_only_part, &image);

    /* Imports come before the hashed symbols, which spares reading the hundreds of thousands of those. */
    size_t import_count = hashes ? ((uint32_t *)hashes)[1] : SIZE_MAX;
    const ElfW(Rela) *tables[] = {(void *)entries[DT_JMPREL], (ElfW(Rela) *)entries[DT_RELA] + relative_count};
    size_t lengths[] = {entries[DT_PLTRELSZ] / sizeof(**tables),
                        entries[DT_RELASZ] / sizeof(**tables) - relative_count};
    for (int table = 0; table < 2; table++) {
        for (const ElfW(Rela) *at = tables[table]; at < tables[table] + lengths[table]; at++) {
            if (!fills_an_import(ELF64_R_TYPE(at->r_info)) || ELF64_R_SYM(at->r_info) >= import_count) continue;
            const ElfW(Sym) *symbol = (ElfW(Sym) *)entries[DT_SYMTAB] + ELF64_R_SYM(at->r_info);
            for (const struct Watcher *watcher = watchers; watcher < watchers + WATCHER_COUNT; watcher++) {
                if (symbol->st_shndx != SHN_UNDEF ||
                    strcmp((char *)entries[DT_STRTAB] + symbol->st_name, watcher->name))
                    continue;
                if (find_real(watcher, library) && !redirect(&image, image.base + at->r_offset, watcher->watch))
                    return false;
            }
        }
    }
    return true;
}

FAST(watch_frees) {
    uintptr_t library;
    if (!takes(count, 1, 1) || !read_address(args[0], &library)) return NULL;
    return watch_library((void *)library) ? Py_NewRef(Py_None) : PyErr_SetFromErrno(PyExc_OSError);
}
