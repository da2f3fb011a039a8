//===- Workspace.h ----------------------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The memory that a replay shares with its children. It holds the bytes that
// the kernel touches, in several versions, and nothing of the rest.
//
//===----------------------------------------------------------------------===//

#ifndef OMPSYNC_REPLAY_CHILD_WORKSPACE_H
#define OMPSYNC_REPLAY_CHILD_WORKSPACE_H

#include "Replay/Child/Plan.h"

#include "llvm/ADT/STLFunctionalExtras.h"

namespace llvm::omp::target::force_sync::replay {

/// This is a place at which the CPU version of a kernel may look for data.
struct HomeTy {
  enum KindTy : uint8_t {
    /// A buffer is at its address on the device, for pointers to lead there.
    DeviceAddress,
    /// It is also at the host's address, if the kernel knows it by that.
    HostAddress,
    /// The kernel gets a copy of these bytes of the host.
    Firstprivate,
    /// The kernel works on the host's own memory.
    Unified,
    /// These bytes lie beside a buffer, and no kernel should use them.
    Margin,
    /// An argument points to these bytes of the host, which are not mapped.
    Unmapped
  };

  RangeTy Range;
  KindTy Kind = DeviceAddress;
  /// This is the number of its buffer, for the kinds that have one.
  uint32_t Buffer = 0;

  bool holdsBuffer() const { return Kind <= HostAddress; }
  /// A child has the bytes of the other kinds already.
  bool isFilled() const { return Kind < Margin; }
  bool holdsResults() const { return holdsBuffer() || Kind == Unified; }
};

/// This is a part of a home that has been fetched. It lies within one chunk.
struct PieceTy {
  RangeTy Range;
  uint32_t Home;
  /// This is where it is in each image.
  uint64_t Offset;
};

class WorkspaceTy {
public:
  /// The addresses of one chunk are fetched together.
  static constexpr uintptr_t ChunkSize = 64 << 10;
  static constexpr size_t MaxPieces = 1 << 18;

  /// \p Homes are in order and apart. Returns null if there is no room.
  static WorkspaceTy *create(ArrayRef<HomeTy> Homes, uint64_t MaxBytes);
  void destroy();

  RangeTy getExtent() const { return RangeTy::of(this, Size); }
  ArrayRef<HomeTy> getHomes() const { return {Homes, NumHomes}; }
  ArrayRef<PieceTy> getPieces() const { return {Pieces, NumPieces}; }
  const HomeTy &getHome(const PieceTy &Piece) const {
    return Homes[Piece.Home];
  }
  /// Returns the homes that overlap \p Range.
  ArrayRef<HomeTy> findHomes(RangeTy Range) const;
  const HomeTy *findHome(uintptr_t Address) const;
  const PieceTy *findPiece(uintptr_t Address) const;

  /// An image has the initial bytes of a piece until it is given others.
  bool has(ImageTy Image, const PieceTy &Piece) const {
    return getFlags(Image)[&Piece - Pieces];
  }
  ArrayRef<char> get(ImageTy Image, const PieceTy &Piece) const {
    return {getBytes(has(Image, Piece) ? Image : ImageTy::Initial) +
                Piece.Offset,
            Piece.Range.size()};
  }
  /// Returns where they now are.
  char *set(ImageTy Image, const PieceTy &Piece, const char *Bytes) const;
  void clear(ImageTy Image) const;

  using ReaderTy = function_ref<bool(const HomeTy &, RangeTy, char *To)>;
  /// Adds the pieces of a chunk. Returns false if there is no room, or \p Read
  /// fails.
  bool fetch(uintptr_t Chunk, ReaderTy Read);
  void forgetPieces();

  /// Leaves a child able to write only its outcome and one image.
  bool protectAllBut(ImageTy Output) const;

  PlanTy Plan;
  OutcomeTy *Outcome = nullptr;
  /// Each child has this to itself, at the same address as all the others.
  RangeTy TeamStack;

private:
  char *getFlags(ImageTy Image) const {
    return Images + static_cast<size_t>(Image) * ImageSize;
  }
  char *getBytes(ImageTy Image) const { return getFlags(Image) + MaxPieces; }

  HomeTy *Homes = nullptr;
  PieceTy *Pieces = nullptr;
  char *Images = nullptr;
  size_t NumHomes = 0, NumPieces = 0, ImageSize = 0, NumBytes = 0, Size = 0;
};

} // namespace llvm::omp::target::force_sync::replay

#endif // OMPSYNC_REPLAY_CHILD_WORKSPACE_H
