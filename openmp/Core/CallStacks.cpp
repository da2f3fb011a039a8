//===- CallStacks.cpp -----------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The program's call stacks, each kept once.
//
//===----------------------------------------------------------------------===//

#include "Core/CallStacks.h"
#include "Arch/Machine.h"
#include "Core/CompilerNames.h"
#include "Support/Lock.h"
#include "Support/Memory.h"
#include "Support/ScopeExit.h"

namespace llvm::omp::target::force_sync {

bool OwnerTy::hasReturned() const {
  LeafLockTy::assertNotHeld();
  const auto Slot = reinterpret_cast<uintptr_t>(Return.Slot);
  uintptr_t Now = 0;
  return Slot && (!readSafely(Slot, Now) || Now != Return.Word);
}

bool OwnerTy::isMissingFrom(const StackTy &Stack) const {
  // A deep stack has lost its middle.
  const size_t NumFrames = Stack.getFrames().size();
  if (!Return.Slot || NumFrames < 2 || NumFrames == StackTy::MaxFrames)
    return false;
  // For the frame that a signal has interrupted, the unwinder may give the
  // place of the signal's own frame. A handler of the program may have its own
  // stack.
  const ArrayRef<uintptr_t> Pointers = Stack.getStackPointers().drop_front();
  if (!is_sorted(Pointers) || !ThreadStack.contains(Pointers.front()) ||
      !ThreadStack.contains(Pointers.back()) ||
      Pointers.back() <= CallerPointer)
    return false;
  for (const auto [Pointer, Frame] :
       zip(Pointers, Stack.getFrames().drop_front()))
    if (Pointer == CallerPointer && Frame == Call)
      return false;
  return true;
}

OwnerTy LiveStackTy::findOwner(uintptr_t Address) const {
  for (size_t I = 1; I < StackPointers.size(); ++I)
    if (Returns[I].Slot && StackPointers[I - 1] <= Address &&
        Address < StackPointers[I])
      return {Returns[I], Stack->Addresses[I], StackPointers[I], ThreadStack,
              I};
  return {};
}

/// This many frames are those of the unwinding itself.
static constexpr size_t NumOwnFrames = 2;

[[clang::no_sanitize("address")]] static bool
isCurrent(const LiveStackTy &Live) {
  for (size_t I = NumOwnFrames; I < Live.Returns.size(); ++I)
    if (*Live.Returns[I].Slot != Live.Returns[I].Word)
      return false;
  return true;
}

/// Returns whether each frame's return address was found. It is not looked for
/// on another stack, such as a coroutine's, which may be gone by the next time.
[[clang::no_sanitize("address")]] static bool findReturns(LiveStackTy &Live) {
  const auto [Low, High] = getStackBounds();
  Live.ThreadStack = {Low, High};
  Live.Returns.resize(Live.StackPointers.size());
  bool HasAll = true;
  for (size_t I = 1; I < Live.Returns.size(); ++I) {
    const RangeTy Frame{Live.StackPointers[I - 1], Live.StackPointers[I]};
    const uintptr_t Address =
        reinterpret_cast<uintptr_t>(Live.Stack->Addresses[I]) + 1;
    const uintptr_t *Slot = Frame && Live.ThreadStack.contains(Frame)
                                ? arch::findReturnSlot(Frame, Address)
                                : nullptr;
    Live.Returns[I] = {Slot, Slot ? *Slot : 0};
    HasAll &= Slot || I < NumOwnFrames;
  }
  return HasAll;
}

LLVM_ATTRIBUTE_NOINLINE std::shared_ptr<const LiveStackTy>
CallStackTableTy::capture(const void *Key) {
  LeafLockTy::assertNotHeld();
  using CacheTy = DenseMap<std::pair<const void *, const void *>,
                           SmallVector<std::shared_ptr<const LiveStackTy>, 1>>;
  constexpr size_t MaxKeys = 4096, MaxForOneKey = 256;
  // A pointer, since exit handlers offload after a thread's locals are gone.
  static thread_local CacheTy *Cache = nullptr;
  static thread_local const auto Free =
      atScopeExit([] { delete std::exchange(Cache, nullptr); });
  if (!Cache)
    Cache = new CacheTy;
  if (Cache->size() > MaxKeys)
    Cache->clear();
  auto &Known = (*Cache)[{Key, __builtin_frame_address(0)}];
  for (const auto &Live : Known)
    if (isCurrent(*Live))
      return Live;

  StackTy Stack;
  Stack.capture(/*IsInSignalHandler=*/false);
  auto Live = std::make_shared<LiveStackTy>(LiveStackTy{
      &intern(Stack.getFrames()), Stack.getStackPointers().vec(), {}, {}});
  Live->StackPointers.resize(
      std::min(Live->StackPointers.size(), Live->Stack->Addresses.size()));
  if (findReturns(*Live)) {
    if (Known.size() == MaxForOneKey)
      Known.clear();
    Known.push_back(Live);
  }
  return Live;
}

CallStackTy &CallStackTableTy::intern(ArrayRef<const void *> Addresses) {
  // A recursive program can have any number. Past these, few callers are kept.
  constexpr size_t MaxStacks = 16384, FewFrames = 8;
  std::lock_guard Lock(Mutex);
  if (Stacks.size() > MaxStacks && !Stacks.count(Addresses.vec()))
    Addresses = Addresses.take_front(FewFrames);
  return Stacks.try_emplace(Addresses.vec(), CallStackTy{Addresses.vec(), {}})
      .first->second;
}

/// An optimizer gives no line to a load that it has moved, but the code that
/// uses the value comes soon after.
static CodeAddressTy findCodeWithLine(SiteTableTy &Sites, CodeAddressTy Code) {
  constexpr unsigned Stride = 4, Reach = 48;
  for (unsigned Distance = 0; Distance <= Reach; Distance += Stride) {
    CodeAddressTy Next = Code;
    Next.Offset += Distance;
    std::optional<bool> IsDone;
    Sites.symbolize(Next, [&](const LocationTy &Frame) {
      IsDone = IsDone.value_or(Frame.Line || Frame.File.empty());
    });
    if (IsDone.value_or(true))
      return Next;
  }
  return Code;
}

const std::vector<FrameTy> &CallStackTableTy::resolve(CallStackTy &Stack) {
  LeafLockTy::assertNotHeld();
  std::lock_guard Lock(Mutex);
  if (Stack.Frames)
    return *Stack.Frames;
  std::vector<FrameTy> &Frames = Stack.Frames.emplace();
  // The body of a parallel region or a task is a function that the compiler
  // made, and its caller is no call in the source.
  bool IsInBody = false;
  for (const void *const &Address : Stack.Addresses) {
    CodeAddressTy Code = Sites.findCode(Address);
    if (isRuntimeModule(Code.Module) || Code.Module.contains("/libc.so") ||
        Code.Module.contains("/libpthread.so"))
      continue;
    if (&Address == Stack.Addresses.data())
      Code = findCodeWithLine(Sites, Code);
    Sites.symbolize(Code, [&](const LocationTy &Frame) {
      const StringRef Name = describeFunction(Frame.Function);
      // A mangled name has it in brackets.
      const size_t Suffix = std::min(Name.find(".omp_"), Name.find(" (.omp_"));
      if (std::exchange(IsInBody, Suffix != StringRef::npos)) {
        if (Frames.back().Function.empty())
          Frames.back().Function = Name.take_front(Suffix);
      } else if (Frames.empty() || !isMain(Frames.back().Function)) {
        Frames.push_back(FrameTy::from(
            {Frame.File, Name.take_front(Suffix), Frame.Line, Frame.Column}));
      } else {
        IsInBody = false;
      }
    });
  }
  return Frames;
}

bool isInLibrary(const FrameTy &Frame) {
  const StringRef File = Frame.File;
  return !Frame.Line || File.starts_with("/usr/include/") ||
         File.contains("/include/c++/") || File.contains("/lib/clang/");
}

CallStackTy &CallStackTableTy::intern(const StackTy &Stack,
                                      uintptr_t Instruction) {
  SmallVector<const void *> Frames(Stack.getFrames());
  if (Instruction && !Frames.empty())
    Frames.front() = RangeTy::at(Instruction, 0).getPointer();
  return intern(Frames);
}

SideTy CallStackTableTy::describeHost(CallStackTy &Stack) {
  SideTy Side;
  ArrayRef<FrameTy> Frames = resolve(Stack);
  const ArrayRef<FrameTy> Own = Frames.drop_while(isInLibrary);
  Frames = Own.empty() ? Frames : Own;
  if (!Frames.empty())
    static_cast<FrameTy &>(Side) = Frames.front();
  for (const FrameTy &Frame : Frames.drop_front(!Frames.empty()))
    if (Frame.Line && Frame.describe() != Side.describe())
      Side.Stack.push_back(Frame);
  return Side;
}

std::vector<FrameTy> CallStackTableTy::getCallers(CallStackTy &Stack,
                                                  SiteTy &Site) {
  const LocationTy &Own = Sites.locate(Site);
  ArrayRef<FrameTy> Frames = resolve(Stack);
  // The call of the runtime may bear the line of a neighbouring directive.
  if (!Frames.empty() && Frames.front().Function == Own.Function)
    Frames = Frames.drop_front();
  std::vector<FrameTy> Callers;
  for (const FrameTy &Frame : Frames)
    if (Frame.Line && (!Callers.empty() || Frame.Line != Own.Line))
      Callers.push_back(Frame);
  return Callers;
}

} // namespace llvm::omp::target::force_sync
