// The program's own OMPT tool hears what it hears without us.
//
// RUN: %cc %s -o emi && %cc -DPLAIN %s -o plain
// RUN: for tool in emi plain; do LD_LIBRARY_PATH=%{own} ./$tool > alone && %on %FS_LOG=ops ./$tool > with && \
// RUN:   diff alone with && FileCheck %s < with && grep '"kernel"' ops || exit; done
// CHECK: data 1 from the program
// CHECK: data 2 from the program
// CHECK: launch
// CHECK: data 3 from the program
// CHECK: finalized

#define _GNU_SOURCE
#include <dlfcn.h>
#include <omp-tools.h>
#include <stdio.h>
#include <string.h>

// NOLINTBEGIN(misc-unused-parameters)
static void show(int Kind, const void *Caller) {
  Dl_info Info = {0};
  dladdr(Caller, &Info);
  printf("data %d from %s\n", Kind,
         Info.dli_fname && !strstr(Info.dli_fname, ".so") ? "the program"
                                                          : "a library");
}

#ifdef PLAIN
static void onData(ompt_id_t Target, ompt_id_t Id, int Kind, void *From,
                   int FromDevice, void *To, int ToDevice, size_t Size,
                   const void *Caller) {
#else
static void onData(int End, void *Task, void *Target, void *Id, int Kind,
                   void *From, int FromDevice, void *To, int ToDevice,
                   size_t Size, const void *Caller) {
#endif
  show(Kind, Caller);
}

static void onLaunch(void) { puts("launch"); }

static int start(ompt_function_lookup_t Lookup, int Device, ompt_data_t *Data) {
  ompt_set_callback_t Set = (ompt_set_callback_t)Lookup("ompt_set_callback");
#ifdef PLAIN
  Set(ompt_callback_target_data_op, (ompt_callback_t)onData);
  Set(ompt_callback_target_submit, onLaunch);
#else
  Set(ompt_callback_target_data_op_emi, (ompt_callback_t)onData);
  Set(ompt_callback_target_submit_emi, onLaunch);
#endif
  return 1;
}

static void stop(ompt_data_t *Data) { puts("finalized"); }

// NOLINTNEXTLINE(readability-identifier-naming)
ompt_start_tool_result_t *ompt_start_tool(unsigned Version, const char *Name) {
  static ompt_start_tool_result_t Tool = {start, stop, {0}};
  return &Tool;
}

int main(void) {
  int Value = 0;
#pragma omp target map(Value)
  ++Value;
}
// NOLINTEND(misc-unused-parameters)
