//===- Driver.cpp ---------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The model behind the CUDA driver double.
//
//===----------------------------------------------------------------------===//

#include "Driver.h"

#include <algorithm>
#include <cstring>
#include <unistd.h>
#include <utility>

namespace cuda_double {

DriverTy &DriverTy::get() {
  // The runtime calls in after statics have been destroyed.
  static auto *Driver = new DriverTy;
  return *Driver;
}

DriverTy::CallTy::CallTy(const char *Name, const StreamTy *Stream)
    : Lock(get().Mutex) {
  if (Name)
    get().log(Name + (Stream ? " stream " + std::to_string(Stream->Id) : ""));
}

bool DriverTy::isAllocated(const void *Pointer) const {
  const auto Address = reinterpret_cast<uintptr_t>(Pointer);
  auto Next = Allocations.upper_bound(Address);
  return Next != Allocations.begin() &&
         Address - std::prev(Next)->first <
             std::prev(Next)->second.Bytes.size();
}

void DriverTy::log(const std::string &Line) const {
  if (getenv("CUDA_DOUBLE_LOG"))
    fprintf(stderr, "cuda: %s\n", Line.c_str());
}

DriverTy::FaultTy DriverTy::takeFault(const std::string &Kind) {
  const char *Setting = getenv("CUDA_DOUBLE_FAULTS");
  const std::string Faults = "," + std::string(Setting ? Setting : "");
  const std::string Prefix =
      "," + Kind + ":" + std::to_string(++Counts[Kind]) + ":";
  for (auto [Name, Fault] : {std::pair("reject", Reject),
                             {"once", Once},
                             {"sticky", Sticky},
                             {"hang", Hang}})
    if (Faults.find(Prefix + Name) != std::string::npos)
      return Fault;
  return None;
}

ResultTy DriverTy::check(const std::string &Kind) {
  const FaultTy Fault = takeFault(Kind);
  if (Fault == Sticky)
    StickyError = IllegalAddress;
  if (StickyError || Fault == None)
    return StickyError;
  return Kind == "alloc" ? OutOfMemory : InvalidValue;
}

ResultTy DriverTy::enqueue(const std::string &Kind, StreamTy *Stream,
                           std::function<ResultTy()> Work) {
  const FaultTy Fault = takeFault(Kind);
  if (StickyError)
    return StickyError;
  if (Fault == Reject || !Stream)
    return InvalidValue;
  Stream->Waiting.emplace_back(
      [this, Kind, Stream, Fault, Work = std::move(Work)] {
        log("ran " + Kind);
        if (Fault == Hang)
          Stream->IsHung = true;
        if (Fault == Sticky)
          return IllegalAddress;
        return Fault == Once ? InvalidValue : Work();
      });
  return Success;
}

void DriverTy::runUntil(StreamTy &Stream, uint64_t Position) {
  while (Stream.NumDone < Position && !Stream.IsHung) {
    auto Work = std::move(Stream.Waiting.front());
    Stream.Waiting.pop_front();
    ++Stream.NumDone;
    const ResultTy Result = StickyError ? Success : Work();
    if (Result == IllegalAddress)
      StickyError = Result;
    else if (Result)
      Stream.Error = Result;
  }
}

ResultTy DriverTy::synchronize(StreamTy &Stream) {
  runUntil(Stream, Stream.NumDone + Stream.Waiting.size());
  if (Stream.IsHung) {
    Mutex.unlock();
    for (;;)
      pause();
  }
  Stream.WasQueried = false;
  return StickyError ? StickyError : std::exchange(Stream.Error, Success);
}

ResultTy DriverTy::query(StreamTy &Stream) {
  if (!Stream.Waiting.empty() && !std::exchange(Stream.WasQueried, true))
    return NotReady;
  return synchronize(Stream);
}

StreamTy *DriverTy::createStream() {
  StreamTy &Stream = Streams.emplace_back();
  Stream.Id = Streams.size();
  return &Stream;
}

void *DriverTy::allocate(size_t Size) {
  std::vector<char> Bytes(Size);
  void *Pointer = Bytes.data();
  Allocations[reinterpret_cast<uintptr_t>(Pointer)].Bytes = std::move(Bytes);
  return Pointer;
}

ResultTy DriverTy::free(void *Pointer) {
  auto Found = Allocations.find(reinterpret_cast<uintptr_t>(Pointer));
  if (Found == Allocations.end() || std::exchange(Found->second.IsFreed, true))
    return InvalidValue;
  return check("free");
}

size_t DriverTy::countAllocations() const {
  return std::count_if(Allocations.begin(), Allocations.end(),
                       [](const auto &Entry) { return !Entry.second.IsFreed; });
}

bool DriverTy::reachesFreedMemory(uintptr_t Word, bool FollowPointers) const {
  Word &= ~DeviceBit;
  auto After = Allocations.upper_bound(Word);
  if (After == Allocations.begin())
    return false;
  const auto &[Start, Allocation] = *std::prev(After);
  if (Word - Start >= Allocation.Bytes.size())
    return false;
  // A launch environment is small, and points at the reduction's buffer.
  const size_t Scanned =
      FollowPointers ? std::min<size_t>(Allocation.Bytes.size(), 64) : 0;
  for (size_t At = 0; At + sizeof(Word) <= Scanned; At += sizeof(Word)) {
    std::memcpy(&Word, &Allocation.Bytes[At], sizeof(Word));
    if (reachesFreedMemory(Word, /*FollowPointers=*/false))
      return true;
  }
  return Allocation.IsFreed;
}

} // namespace cuda_double
