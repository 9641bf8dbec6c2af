/* The slots through which a loaded library calls functions by name, and how to point one elsewhere. It is C, since the
 * engine uses it too. */
#pragma once

#include <link.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/mman.h>
#include <unistd.h>

typedef struct {
  uintptr_t base, end, read_only_start, read_only_end;
  const ElfW(Rela) *lazy, *eager;
  size_t lazy_count, count;
  const ElfW(Sym) *symbols;
  const char* names;
  size_t import_count; /* Imports come first, which spares reading the hundreds of thousands of other symbols. */
} CallSlots;

static inline CallSlots call_slots_of(const struct dl_phdr_info* library) {
  CallSlots slots = {library->dlpi_addr};
  const ElfW(Dyn)* entry = NULL;
  for (const ElfW(Phdr)* part = library->dlpi_phdr; part < library->dlpi_phdr + library->dlpi_phnum; part++) {
    const uintptr_t start = slots.base + part->p_vaddr, end = start + part->p_memsz;
    if (part->p_type == PT_DYNAMIC) entry = (const ElfW(Dyn)*)start;
    if (part->p_type == PT_LOAD) slots.end = end;
    if (part->p_type == PT_GNU_RELRO) slots.read_only_start = start, slots.read_only_end = end;
  }
  uintptr_t values[DT_NUM] = {0}, relative_count = 0;
  slots.import_count = SIZE_MAX;
  for (; entry && entry->d_tag != DT_NULL; entry++) {
    if (entry->d_tag < DT_NUM) values[entry->d_tag] = entry->d_un.d_val;
    if (entry->d_tag == DT_RELACOUNT) relative_count = entry->d_un.d_val;
    if (entry->d_tag == DT_GNU_HASH) slots.import_count = ((const uint32_t*)entry->d_un.d_ptr)[1];
  }
  slots.lazy = (const ElfW(Rela)*)values[DT_JMPREL];
  slots.eager = (const ElfW(Rela)*)values[DT_RELA] + relative_count;
  slots.lazy_count = values[DT_PLTRELSZ] / sizeof(ElfW(Rela));
  slots.count = slots.lazy_count + values[DT_RELASZ] / sizeof(ElfW(Rela)) - relative_count;
  slots.symbols = (const ElfW(Sym)*)values[DT_SYMTAB];
  slots.names = (const char*)values[DT_STRTAB];
  return slots;
}

/* NULL if that relocation is of another kind. */
static inline const ElfW(Rela)* call_slot(const CallSlots* slots, size_t index) {
  const ElfW(Rela)* slot = index < slots->lazy_count ? slots->lazy + index : slots->eager + (index - slots->lazy_count);
  const unsigned type = ELF64_R_TYPE(slot->r_info);
#ifdef __aarch64__
  return type == R_AARCH64_JUMP_SLOT || type == R_AARCH64_GLOB_DAT ? slot : NULL;
#else
  return type == R_X86_64_JUMP_SLOT || type == R_X86_64_GLOB_DAT ? slot : NULL;
#endif
}

/* NULL if the library defines the function itself. */
static inline const char* imported_name(const CallSlots* slots, const ElfW(Rela)* slot) {
  if (ELF64_R_SYM(slot->r_info) >= slots->import_count) return NULL;
  const ElfW(Sym)* symbol = slots->symbols + ELF64_R_SYM(slot->r_info);
  return symbol->st_shndx == SHN_UNDEF ? slots->names + symbol->st_name : NULL;
}

static inline bool redirect(const CallSlots* slots, const ElfW(Rela)* slot, void* function) {
  const uintptr_t address = slots->base + slot->r_offset, size = sysconf(_SC_PAGESIZE), page = address & -size;
  const bool is_protected = address >= slots->read_only_start && page < (slots->read_only_end & -size);
  if (is_protected && mprotect((void*)page, size, PROT_READ | PROT_WRITE)) return false;
  __atomic_store_n((void**)address, function, __ATOMIC_RELEASE);
  return !is_protected || !mprotect((void*)page, size, PROT_READ);
}
