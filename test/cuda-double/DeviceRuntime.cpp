//===- DeviceRuntime.cpp --------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// A device that has one team of one thread.
//
//===----------------------------------------------------------------------===//

#include "DeviceRuntime.h"

#include <chrono>
#include <cstdarg>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <string_view>
#include <utility>

namespace cuda_double {

constexpr size_t MaxWords = 48;
template <size_t> using WordTy = void *;

[[noreturn]] static void refuse() {
  fputs("cuda: the double's kernels cannot do this\n", stderr);
  abort();
}

/// The caller removes the arguments, so a function may be given too many.
template <size_t... Places>
static void callWithAll(void *Function, const std::vector<void *> &Words,
                        std::index_sequence<Places...>) {
  reinterpret_cast<void (*)(WordTy<Places>...)>(Function)(Words[Places]...);
}

void callWithWords(void *Function, std::vector<void *> Words) {
  if (Words.size() > MaxWords)
    refuse();
  Words.resize(MaxWords);
  callWithAll(Function, Words, std::make_index_sequence<MaxWords>());
}

static void runRegion(void *, int Count, void *Region, ...) {
  int32_t Thread = 0;
  std::vector<void *> Words{&Thread, &Thread};
  va_list Rest;
  va_start(Rest, Region);
  for (int I = 0; I < Count; ++I)
    Words.push_back(va_arg(Rest, void *));
  va_end(Rest);
  callWithWords(Region, std::move(Words));
}

/// The one thread gets the whole of a loop.
template <typename IndexTy>
static void shareLoop(void *, int32_t, int32_t, int32_t *IsLast,
                      const IndexTy *Lower, const IndexTy *Upper,
                      IndexTy *Stride) {
  *IsLast = 1;
  *Stride = *Upper - *Lower + 1;
}

static double getTime() {
  return std::chrono::duration<double>(
             std::chrono::steady_clock::now().time_since_epoch())
      .count();
}

/// This is never destroyed, as the driver is called during the exit.
static std::string &Printed = *new std::string;

static int print(const char *Format, ...) {
  char Text[4096];
  va_list Rest;
  va_start(Rest, Format);
  const int Size = vsnprintf(Text, sizeof(Text), Format, Rest);
  va_end(Rest);
  Printed += Text;
  return Size;
}

static int printLine(const char *Text) { return print("%s\n", Text); }

void flushKernelOutput() { fputs(std::exchange(Printed, {}).c_str(), stdout); }

template <int Result> static int give() { return Result; }

void *findInDeviceRuntime(const char *Name) {
  auto Erase = [](auto *Function) {
    return reinterpret_cast<void *>(Function);
  };
  // The first of these that starts the name decides.
  const std::pair<std::string_view, void *> Rows[] = {
      {"__cuda_fork_", Erase(runRegion)},
      {"__kmpc_for_static_init_4", Erase(shareLoop<uint32_t>)},
      {"__kmpc_for_static_init_8", Erase(shareLoop<uint64_t>)},
      {"__kmpc_for_static_fini", Erase(give<0>)},
      {"__kmpc_global_thread_num", Erase(give<0>)},
      {"__kmpc_push_", Erase(give<0>)},
      {"__kmpc_end_", Erase(give<0>)},
      {"__kmpc_serialized_parallel", Erase(give<0>)},
      {"__kmpc_barrier", Erase(give<0>)},
      {"__kmpc_critical", Erase(give<0>)},
      {"__kmpc_flush", Erase(give<0>)},
      {"__kmpc_reduce", Erase(give<1>)},
      {"__kmpc_single", Erase(give<1>)},
      {"__kmpc_mas", Erase(give<1>)},
      {"__kmpc_", Erase(refuse)},
      {"omp_get_num_t", Erase(give<1>)},
      {"omp_get_max_threads", Erase(give<1>)},
      {"omp_get_thread_num", Erase(give<0>)},
      {"omp_get_team_num", Erase(give<0>)},
      {"omp_is_initial_device", Erase(give<0>)},
      {"omp_get_wtime", Erase(getTime)},
      {"omp_", Erase(refuse)},
      {"printf", Erase(print)},
      {"puts", Erase(printLine)}};
  for (const auto &[Start, Function] : Rows)
    if (std::string_view(Name).substr(0, Start.size()) == Start)
      return Function;
  return nullptr;
}

} // namespace cuda_double
