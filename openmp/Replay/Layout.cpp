//===- Layout.cpp ---------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Decides where a child is to have which data.
//
//===----------------------------------------------------------------------===//

#include "Replay/Child/Isolation.h"
#include "Replay/Replay.h"

#include <map>
#include <pthread.h>
#include <unistd.h>

namespace llvm::omp::target::force_sync::replay {

namespace {
/// Of two homes that overlap, the one that was added first stays.
class LayoutTy {
public:
  /// Returns the parts of \p Range that no home has.
  SmallVector<RangeTy, 1> findFree(RangeTy Range) const {
    SmallVector<RangeTy, 1> Free;
    for (auto Next = ByEnd.upper_bound(Range.Begin);
         Range && Next != ByEnd.end(); ++Next) {
      const RangeTy Taken = Next->second.Range;
      if (Range.Begin < Taken.Begin)
        Free.push_back({Range.Begin, std::min(Range.End, Taken.Begin)});
      Range.Begin = Taken.End;
    }
    if (Range)
      Free.push_back(Range);
    return Free;
  }

  bool addWhole(const HomeTy &Home) {
    const SmallVector<RangeTy, 1> Free = findFree(Home.Range);
    if (Free.empty() || !(Free.front() == Home.Range))
      return false;
    ByEnd[Home.Range.End] = Home;
    return true;
  }

  void addParts(HomeTy Home) {
    for (const RangeTy Part : findFree(Home.Range))
      ByEnd[Part.End] = {Part, Home.Kind, Home.Buffer};
  }

  /// Adds the part that is free from \p Edge on, which is an end of the home.
  void addFrom(uintptr_t Edge, const HomeTy &Home) {
    for (const RangeTy Part : findFree(Home.Range))
      if (Part.Begin == Edge || Part.End == Edge)
        ByEnd[Part.End] = {Part, Home.Kind, Home.Buffer};
  }

  /// No home will be in \p Range.
  void reserve(RangeTy Range) { addParts({Range, HomeTy::Margin, Reserved}); }

  std::vector<HomeTy> take() const {
    std::vector<HomeTy> Homes;
    for (const auto &[_, Home] : ByEnd)
      if (Home.Buffer != Reserved)
        Homes.push_back(Home);
    return Homes;
  }

private:
  static constexpr uint32_t Reserved = UINT32_MAX;
  std::map<uintptr_t, HomeTy> ByEnd;
};
} // namespace

/// In unified memory, a kernel may use all that the program can write.
static void addUnifiedMemory(LayoutTy &Layout, const ProgramTy &Program,
                             uintptr_t StackPointer) {
  const uintptr_t PageSize = getpagesize();
  auto ReservePages = [&](RangeTy Range) {
    Layout.reserve({Range.Begin & -PageSize, alignTo(Range.End, PageSize)});
  };
  for (const ProgramTy::SegmentTy &Segment : Program.Segments)
    if (!Segment.IsOfUser)
      ReservePages(Segment.Range);

  ReservePages(RangeTy::at(pthread_self() - 4 * PageSize, 8 * PageSize));
  forEachMapping([&](const MappingTy &Mapping) {
    RangeTy Range = Mapping.Range;
    if (Range.contains(StackPointer))
      Range.Begin = StackPointer;
    if (Mapping.IsWritable && !Mapping.IsExecutable &&
        !Mapping.Name.starts_with("/dev/nvidia") &&
        !Mapping.Name.starts_with("/memfd:omp-sync"))
      Layout.addParts({Range, HomeTy::Unified});
  });
}

/// Returns the bytes round \p Range that an experiment can change with little
/// harm to the rest of a child.
static RangeTy findSurroundings(RangeTy Range, const DataTy &Data,
                                bool IsOnHost, const ProgramTy &Program) {
  constexpr uintptr_t Near = 16, Before = 4096, After = 256 << 10;
  const uintptr_t PageSize = getpagesize();
  const RangeTy Far{Range.Begin - Before, Range.End + After};
  if (!IsOnHost && Data.BackGuard)
    return Far &
           RangeTy{Range.Begin - Data.FrontGuard, Range.End + Data.BackGuard};
  if (const auto *Segment = Program.findSegment(Range.Begin))
    return Segment->IsWritable
               ? RangeTy{Range.Begin - Near, Far.End} &
                     RangeTy{Segment->Range.Begin,
                             alignTo(Segment->Range.End, PageSize)}
               : Range;
  if (IsOnHost && Data.IsOnStack)
    return Range.size() > Near || Data.IsSection
               ? RangeTy{Range.Begin - Near, Range.End + Near}
               : Range;
  const RangeTy Pages{Range.Begin & -PageSize, alignTo(Range.End, PageSize)};
  const auto HeapEnd = reinterpret_cast<uintptr_t>(sbrk(0));
  return Range.End <= HeapEnd && Program.HeapStart <= Range.Begin
             ? Far & RangeTy{Program.HeapStart, HeapEnd}
             : Pages;
}

std::vector<HomeTy> findHomes(const SubjectTy &Subject,
                              const ProgramTy &Program,
                              uintptr_t StackPointer) {
  LayoutTy Layout;
  std::vector<HomeTy> Reached;
  auto Add = [&](const HomeTy &Home) {
    // Constants that share their pages with code are the same on both sides.
    const auto *Segment = Program.findSegment(Home.Range.Begin);
    if (!(Segment && Segment->IsExecutable) && Layout.addWhole(Home) &&
        Subject.Buffers[Home.Buffer].IsReached)
      Reached.push_back(Home);
  };
  for (const auto [Index, Data] : enumerate(Subject.Buffers))
    // Only a pointer of the compiler's may lead to a variable with a link
    // clause.
    if (Data.IsKnownByHostAddress ||
        (Program.findSegment(Data.Host.Begin) &&
         none_of(Subject.UnmappedPointers, [Host = Data.Host](RangeTy Target) {
           return Host.contains(Target.Begin);
         })))
      Add({Data.Host, HomeTy::HostAddress, static_cast<uint32_t>(Index)});
  for (const auto [Index, Data] : enumerate(Subject.Buffers))
    Add({Data.Device, HomeTy::DeviceAddress, static_cast<uint32_t>(Index)});
  for (const RangeTy Range : Subject.Firstprivates)
    if (const auto *Segment = Program.findSegment(Range.Begin);
        !Segment || Segment->IsWritable)
      Layout.addWhole({Range, HomeTy::Firstprivate});
  for (const RangeTy Table : Program.ImportTables)
    Layout.reserve(Table);
  if (Subject.IsUnified) {
    addUnifiedMemory(Layout, Program, StackPointer);
    return Layout.take();
  }

  for (const auto [Index, Target] : enumerate(Subject.UnmappedPointers))
    if (const auto *Segment = Program.findSegment(Target.Begin);
        !Segment || Segment->IsWritable)
      Layout.addFrom(Target.Begin,
                     {Target, HomeTy::Unmapped, static_cast<uint32_t>(Index)});
  // What lies between two buffers is more often past one than before the other.
  for (const bool IsAfter : {true, false})
    for (const HomeTy &Home : Reached) {
      constexpr uintptr_t Header = 16;
      const RangeTy Own = Home.Range;
      const RangeTy Round =
          findSurroundings(Own, Subject.Buffers[Home.Buffer],
                           Home.Kind == HomeTy::HostAddress, Program);
      if (!IsAfter) {
        Layout.addFrom(Own.Begin,
                       {{Round.Begin, Own.Begin}, HomeTy::Margin, Home.Buffer});
        continue;
      }
      const SmallVector<RangeTy, 1> Free =
          Layout.findFree({Own.End, Round.End});
      if (Free.empty() || Free.front().Begin != Own.End)
        continue;
      RangeTy Margin = Free.front();
      if (Margin.End != Round.End)
        Margin.End -= std::min(Header, Margin.size() / 2);
      Layout.addWhole({Margin, HomeTy::Margin, Home.Buffer});
    }
  return Layout.take();
}

} // namespace llvm::omp::target::force_sync::replay
