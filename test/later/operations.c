// What a runtime after LLVM 22 may report. This program stands between its own
// runtime and our callback, and gives each copy the kind that KIND names.
// RUN: %cc -I%{inputs} %s -o app
// RUN: KIND=7 check-cases %s ./app
// RUN: KIND=23 check-cases %s ./app
// RUN: KIND=7 omp-sync run --log ops ./app memsetWrites
// RUN: json-lines ops | FileCheck %s
// CHECK: kind="copy_to_device"
// CHECK: kind="kernel"
// CHECK: kind="copy_from_device"
//
// RUN: KIND=12 exits 2 omp-sync check ./app readBeforeTheWait 2>&1 \
// RUN:   | grep "operation of OMPT's kind 12, which cannot be followed"
#define _GNU_SOURCE
#include "cases.h"
#include <link.h>
#include <omp-tools.h>

static ompt_callback_target_data_op_emi_t Theirs;
static int IsInMemset;

static void relabel(ompt_scope_endpoint_t Endpoint, ompt_data_t *Task,
                    ompt_data_t *Target, ompt_id_t *Id,
                    ompt_target_data_op_t Kind, void *From, int FromDevice,
                    void *To, int ToDevice, size_t Size, const void *Caller) {
  enum { Memset = 8 };
  const char *Wanted = getenv("KIND");
  if (Kind == ompt_target_data_transfer_to_device ||
      Kind == ompt_target_data_transfer_from_device)
    Kind = IsInMemset || !Wanted ? Memset : strtol(Wanted, NULL, 10);
  Theirs(Endpoint, Task, Target, Id, Kind, IsInMemset ? NULL : From, FromDevice,
         To, ToDevice, Size, Caller);
}

static int askForCallback(ompt_function_lookup_t Lookup, int Device,
                          ompt_data_t *Data) {
  (void)Device, (void)Data;
  return ((ompt_get_callback_t)Lookup("ompt_get_callback"))(
      ompt_callback_target_data_op_emi, (ompt_callback_t *)&Theirs);
}

static int swapCallback(struct dl_phdr_info *Info, size_t Size, void *Data) {
  (void)Size, (void)Data;
  for (int I = 0; I < Info->dlpi_phnum; ++I) {
    const ElfW(Phdr) *Segment = &Info->dlpi_phdr[I];
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    void **Words = (void **)((Info->dlpi_addr + Segment->p_vaddr) & -8);
    if (strstr(Info->dlpi_name, "libomptarget") && Segment->p_type == PT_LOAD &&
        (Segment->p_flags & PF_W))
      for (size_t At = 0; At < Segment->p_memsz / 8; ++At)
        if (Words[At] == (void *)Theirs)
          return Words[At] = (void *)relabel, 1;
  }
  return 0;
}

void connectLibraries(ompt_start_tool_result_t *Library) __asm__(
    "ompt_libomp_connect");

static void standBetween(void) {
  connectLibraries(&(ompt_start_tool_result_t){.initialize = askForCallback});
  REQUIRE(dl_iterate_phdr(swapCallback, NULL));
}

enum { Few = 100 };
static int Small[Few];

CASE(readBeforeTheWait) { // certain race
  standBetween();
#pragma omp target nowait map(Small) // FIRST
  Small[0] = 1;
  waitIfFixed();
  Sink = Small[0]; // SECOND
#pragma omp taskwait
}

void *fillOnDevice(void *To, int Byte, size_t Size,
                   int Device) __asm__("omp_target_memset");

CASE(memsetWrites) { // clean
  standBetween();
  int *Data = omp_target_alloc(sizeof(Small), 0);
  IsInMemset = 1;
  fillOnDevice(Data, 1, sizeof(Small), 0);
  IsInMemset = 0;
#pragma omp target is_device_ptr(Data) map(from : Small)
  for (int I = 0; I < Few; ++I)
    Small[I] = Data[I];
  REQUIRE(Small[Few - 1] == 0x01010101);
  omp_target_free(Data, 0);
}
