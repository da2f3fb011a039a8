//===- OrderProbe.h ---------------------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// An OMPT tool that looks, as each operation's call returns, whether its effect
// is there yet. On the host device it can read both ends of a copy.
//
//===----------------------------------------------------------------------===//

#ifndef OMPSYNC_INPUTS_ORDERPROBE_H
#define OMPSYNC_INPUTS_ORDERPROBE_H

#include <omp-tools.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>

/// A kernel is handed the address of its thread's flag, and sets it.
static _Thread_local int KernelHasRun;
static atomic_int NumDone, NumPending;
static int IsQuiet;

static void observe(const char *What, int Device, int IsDone) {
  atomic_fetch_add(IsDone ? &NumDone : &NumPending, 1);
  if (!IsQuiet)
    printf("%s %d %s\n", What, Device, IsDone ? "done" : "pending");
}

static _Thread_local int CurrentDevice;

static void onTarget(ompt_target_t Kind, ompt_scope_endpoint_t End,
                     int Device) {
  (void)Kind, (void)End;
  CurrentDevice = Device;
}

static void onCopy(ompt_scope_endpoint_t End, ompt_data_t *Task,
                   ompt_data_t *Target, ompt_id_t *Id,
                   ompt_target_data_op_t Kind, void *From, int FromDevice,
                   void *To, int ToDevice, size_t Size) {
  (void)Task, (void)Target, (void)Id;
  if (End == ompt_scope_end && Kind == ompt_target_data_transfer_to_device)
    observe("upload", ToDevice, !memcmp(From, To, Size));
  if (End == ompt_scope_end && Kind == ompt_target_data_transfer_from_device)
    observe("download", FromDevice, !memcmp(From, To, Size));
}

static void onLaunch(ompt_scope_endpoint_t End) {
  if (End == ompt_scope_end)
    observe("kernel", CurrentDevice, KernelHasRun);
  else
    KernelHasRun = 0;
}

static int startProbe(ompt_function_lookup_t Lookup, int Device,
                      ompt_data_t *Data) {
  (void)Device, (void)Data;
  ompt_set_callback_t Set = (ompt_set_callback_t)Lookup("ompt_set_callback");
  Set(ompt_callback_target_emi, (ompt_callback_t)onTarget);
  Set(ompt_callback_target_data_op_emi, (ompt_callback_t)onCopy);
  Set(ompt_callback_target_submit_emi, (ompt_callback_t)onLaunch);
  return 1;
}

static void stopProbe(ompt_data_t *Data) { (void)Data; }

// NOLINTNEXTLINE(readability-identifier-naming)
ompt_start_tool_result_t *ompt_start_tool(unsigned Version,
                                          const char *Runtime) {
  (void)Version, (void)Runtime;
  static ompt_start_tool_result_t Tool = {startProbe, stopProbe, {0}};
  return &Tool;
}

#endif // OMPSYNC_INPUTS_ORDERPROBE_H
