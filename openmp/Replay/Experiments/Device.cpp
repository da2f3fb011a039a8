//===- Device.cpp ---------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Compares what the device has made of a launch with what the CPU version makes
// of the same bytes. Only if they differ do further children look for a
// harmless reason.
//
//===----------------------------------------------------------------------===//

#include "Replay/Experiments/Experiments.h"
#include "Replay/Experiments/Observers.h"

namespace llvm::omp::target::force_sync::replay {

namespace {
class ComparerTy {
public:
  explicit ComparerTy(ReplayTy &Replay)
      : Replay(Replay), Space(*Replay.Space) {}

  void compare() {
    findDifferences();
    PlanTy Reversed = Replay.getPlan(), Single = Reversed, Up = Reversed,
           Down = Reversed;
    Reversed.IsReversed = true;
    Single.Shape = ShapeTy::Single;
    Single.StackFill = 0x40490FDB;
    Up.Rounding = FE_UPWARD;
    Down.Rounding = FE_DOWNWARD;
    if (!trySchedule(Reversed) || !trySchedule(Single) || !tryRounding(Up) ||
        !tryRounding(Down) || isAliased())
      return;
    // Where the first is a matter of rounding, another may be more.
    const auto Firm = find_if(Differences, [](const DifferenceTy &One) {
      return !One.IsMovedByRounding;
    });
    report(Firm == Differences.end() ? Differences.front() : *Firm);
  }

private:
  struct DifferenceTy : WordTy {
    const PieceTy *Piece;
    uintptr_t Address;
    bool IsMovedByRounding = false;
  };

  uint64_t read(ImageTy Image, const DifferenceTy &One) const {
    return readWord(*One.Piece, Space.get(Image, *One.Piece), One.Address);
  }

  /// A buffer may have two homes, and its results are in the one that has
  /// changed.
  void chooseHomes() {
    for (const PieceTy &Piece : Space.getPieces())
      if (const HomeTy &Home = Space.getHome(Piece);
          Home.holdsBuffer() && Space.has(ImageTy::Baseline, Piece))
        if (const auto [Known, IsNew] = Changed.try_emplace(Home.Buffer, &Home);
            Known->second != &Home)
          HasTwoChangedHomes = true;
  }

  void findDifferences() {
    constexpr size_t MaxOfABuffer = 4096, ScalarSize = 64;
    chooseHomes();
    std::vector<char> OnDevice;
    DenseMap<uint32_t, size_t> Counts;
    for (const PieceTy &Piece : Space.getPieces()) {
      const HomeTy &Home = Space.getHome(Piece);
      if (!Home.holdsBuffer() || HasTwoChangedHomes)
        continue;
      const DataTy &Data = Replay.Subject.Buffers[Home.Buffer];
      // A library or a network may be writing other parts of a buffer. Serial
      // code may leave a scalar in a register.
      const bool IsWhole =
          Data.IsReached && !Data.IsPrivate &&
          (Data.Device.size() <= ScalarSize ? Replay.HasTeams : Data.IsOwn);
      if (Changed.lookup(Home.Buffer) ? Changed.lookup(Home.Buffer) != &Home
                                      : !IsWhole)
        continue;
      OnDevice.resize(Piece.Range.size());
      if (!(IsWhole || Space.has(ImageTy::Baseline, Piece)) ||
          !Replay.Subject.readDevice(
              Home.Buffer,
              RangeTy::at(Data.toDevice(Home, Piece.Range.Begin),
                          OnDevice.size()),
              OnDevice.data()) ||
          Replay.Subject.hasOtherWriter(Home.Buffer))
        continue;
      const ArrayRef<char> OnCPU = Space.get(ImageTy::Baseline, Piece);
      const bool IsAmongFloats =
          looksLikeFloats(OnCPU) || looksLikeFloats(OnDevice);
      forEachDifference(
          Piece, OnCPU, OnDevice,
          [&](uintptr_t Address, uint64_t A, uint64_t B) {
            DifferenceTy One{{A, B, {}, IsAmongFloats}, &Piece, Address};
            const uint64_t Written = A ^ read(ImageTy::Initial, One);
            if ((IsWhole || Written) && !agrees(One) &&
                Counts[Home.Buffer]++ < MaxOfABuffer)
              Differences.push_back(One);
            return Counts[Home.Buffer] < MaxOfABuffer;
          });
    }
  }

  /// These two return whether any difference is left. What varies among our own
  /// schedules is not compared, and neither is the rest of its buffer.
  bool trySchedule(const PlanTy &Plan) {
    if (Differences.empty() || Replay.run(Plan).End != EndTy::Finished)
      return false;
    DenseSet<uint32_t> Varying;
    for (const PieceTy &Piece : Space.getPieces()) {
      const ArrayRef<char> Baseline = Space.get(ImageTy::Baseline, Piece);
      const bool IsAmongFloats = looksLikeFloats(Baseline);
      forEachDifference(Piece, Baseline, Space.get(ImageTy::Latest, Piece),
                        [&](uintptr_t, uint64_t A, uint64_t B) {
                          if (!isRoughlySame(A, B, IsAmongFloats))
                            Varying.insert(Piece.Home);
                          return !Varying.count(Piece.Home);
                        });
    }
    erase_if(Differences, [&](const DifferenceTy &One) {
      return Varying.count(One.Piece->Home);
    });
    return takeRounded();
  }

  bool tryRounding(const PlanTy &Plan) {
    if (Replay.run(Plan).End != EndTy::Finished) {
      for (DifferenceTy &One : Differences)
        One.IsMovedByRounding = true;
      return true;
    }
    return takeRounded();
  }

  bool takeRounded() {
    for (DifferenceTy &One : Differences) {
      One.Rounded.push_back(read(ImageTy::Latest, One));
      One.IsMovedByRounding |=
          !isRoughlySame(One.OnCPU, One.Rounded.back(), One.IsAmongFloats);
    }
    erase_if(Differences, agrees);
    return !Differences.empty();
  }

  /// Runs the kernel with the numbers in some homes changed a little.
  EndTy runPerturbed(function_ref<bool(const HomeTy &)> IsChosen) {
    Space.clear(ImageTy::Altered);
    for (const PieceTy &Piece : Space.getPieces()) {
      if (!Space.getHome(Piece).holdsBuffer() ||
          !IsChosen(Space.getHome(Piece)))
        continue;
      const ArrayRef<char> Initial = Space.get(ImageTy::Initial, Piece);
      const MutableArrayRef<char> Bytes(
          Space.set(ImageTy::Altered, Piece, Initial.data()), Initial.size());
      for (uintptr_t At = Piece.Range.Begin & -sizeof(uint64_t);
           At < Piece.Range.End; At += sizeof(uint64_t))
        writeWord(Piece, Bytes, At, perturb(readWord(Piece, Initial, At)));
    }
    PlanTy Plan = Replay.getPlan();
    Plan.Input = ImageTy::Altered;
    return Replay.run(Plan).End;
  }

  bool hasMoved(const DifferenceTy &One) const {
    return read(ImageTy::Latest, One) != One.OnCPU;
  }

  /// Returns whether the kernel reads by one address what it writes by the
  /// other.
  bool isAliased() {
    auto IsIdle = [&](const HomeTy &Home) {
      return Changed.lookup(Home.Buffer) &&
             Changed.lookup(Home.Buffer) != &Home;
    };
    return runPerturbed(IsIdle) != EndTy::Finished ||
           any_of(Differences,
                  [&](const DifferenceTy &One) { return hasMoved(One); });
  }

  /// A result that no data goes into tells where the kernel has run.
  bool dependsOnData(const DifferenceTy &One) {
    constexpr size_t ScalarSize = 64;
    const HomeTy &Own = Space.getHome(*One.Piece);
    const bool IsCounter =
        Own.Range.size() <= ScalarSize &&
        findElement(One, true).OnCPU.find_first_of(".e") == std::string::npos;
    if (runPerturbed([&](const HomeTy &Home) {
          return &Home != &Own || !IsCounter;
        }) != EndTy::Finished)
      return false;
    return any_of(Differences, [&](const DifferenceTy &Other) {
      const uint64_t Now = read(ImageTy::Latest, Other);
      return Other.Piece->Home == One.Piece->Home && hasMoved(Other) &&
             Now != read(ImageTy::Altered, Other);
    });
  }

  /// This is the last experiment, since it replaces the baseline.
  bool isShakenByRounding(const DifferenceTy &One) {
    PlanTy Plan = Replay.getPlan();
    Plan.Shape = ShapeTy::Single;
    Plan.MaxIterations = 48;
    Plan.MaxSteps = 30000;
    Plan.Output = ImageTy::Baseline;
    if (Replay.run(Plan).End != EndTy::Finished)
      return false;
    Plan.Output = ImageTy::Latest;
    Plan.MakeObserver = makeRoundingShaker;
    bool IsShaken = false;
    if (Replay.run(Plan).End == EndTy::Finished)
      for (const PieceTy &Piece : Space.getPieces())
        if (Piece.Home == One.Piece->Home)
          forEachDifference(Piece, Space.get(ImageTy::Baseline, Piece),
                            Space.get(ImageTy::Latest, Piece),
                            [&](uintptr_t, uint64_t A, uint64_t B) {
                              return !(IsShaken |=
                                       !isRoughlySame(A, B, One.IsAmongFloats));
                            });
    return IsShaken;
  }

  void report(const DifferenceTy &One) {
    if (isUndefined(One)) {
      Replay.addResult(ResultTy::UninitializedPrivate, 0);
      return;
    }
    const ArrayRef<char> Bytes = Space.get(ImageTy::Baseline, *One.Piece);
    bool IsAmongInts = Bytes.size() % sizeof(long);
    for (uintptr_t At = One.Piece->Range.Begin; At < One.Piece->Range.End;
         At += sizeof(long))
      IsAmongInts |= (readWord(*One.Piece, Bytes, At) >> 32) + 1 > 1;
    const ElementTy Element = findElement(One, IsAmongInts);
    const bool IsFirm =
        !Replay.HasAsked && dependsOnData(One) && !usesStaticVariable(Replay);
    // Most programs have a flag that says whether they are offloaded.
    constexpr uint64_t LowBits = 0x0101010101010101;
    if ((!IsFirm && !((One.OnCPU ^ One.OnDevice) & ~LowBits)) ||
        Replay.Subject.asksWhereItRuns())
      return;
    ResultTy &Result = Replay.addResult(
        ResultTy::Differs,
        std::max(One.Address + Element.Offset, One.Piece->Range.Begin));
    Result.TurnsOnRounding =
        One.IsMovedByRounding || isNoise(One) || isShakenByRounding(One);
    Result.Level =
        IsFirm && !Result.TurnsOnRounding ? ResultTy::Possible : ResultTy::Lead;
    Result.ElementSize = Element.Size;
    Result.OnCPU = Element.OnCPU;
    Result.OnDevice = Element.OnDevice;
  }

  ReplayTy &Replay;
  const WorkspaceTy &Space;
  DenseMap<uint32_t, const HomeTy *> Changed;
  bool HasTwoChangedHomes = false;
  std::vector<DifferenceTy> Differences;
};
} // namespace

void compareWithDevice(ReplayTy &Replay) {
  // What has been found already explains any difference.
  if (Replay.Results.empty() && !Replay.IsPartial &&
      !Replay.Subject.IsMixedWithLaterCode && !Replay.Subject.IsUnified &&
      Replay.noteLaunchEnd())
    ComparerTy(Replay).compare();
}

} // namespace llvm::omp::target::force_sync::replay
