// CUDA and HIP put their variables in the same table, and those are not ours.
// LLVM 22 itself crashes unless they come after OpenMP's.
// RUN: clang -fPIC -c -DTHEIRS %s -o theirs.o
// RUN: %cc -I%{inputs} %s theirs.o -o app
// RUN: check-cases %s ./app
#ifdef THEIRS
#include <stdint.h>

enum { Count = 100, KindOfCUDA = 2 };
static int Theirs[Count];

static struct {
  uint64_t Reserved;
  uint16_t Version, Kind;
  uint32_t Flags;
  void *Address;
  const char *Name;
  uint64_t Size, Data;
  void *Other;
} Entries[Count]
    __attribute__((used, retain, aligned(8), section("llvm_offload_entries")));

// This comes before the program's images are registered.
static void fillEntries(void) {
  for (int I = 0; I < Count; ++I)
    Entries[I] = (__typeof__(*Entries)){.Version = 1,
                                        .Kind = KindOfCUDA,
                                        .Address = &Theirs[I],
                                        .Name = "Theirs",
                                        .Size = sizeof(int)};
}
__attribute__((used, section(".preinit_array"))) static void (*Fill)(void) =
    fillEntries;
#else
#include "cases.h"

CASE(moreThanAreFollowed) { // clean
  int Value = 0;
#pragma omp target map(Value)
  Value = 1;
}
#endif
