//===- HostBytes.h ----------------------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// What the host has changed at its end of a mapping since each byte's last
// copy. A closed page cannot change unseen, so only the other bytes are saved
// to compare with.
//
//===----------------------------------------------------------------------===//

#ifndef OMPSYNC_BUFFERS_HOSTBYTES_H
#define OMPSYNC_BUFFERS_HOSTBYTES_H

#include "Core/CallStacks.h"
#include "Support/Snapshot.h"

namespace llvm::omp::target::force_sync {

/// This is a state of a buffer, which SystemLock guards. All ranges are of the
/// host's addresses.
class HostBytesTy {
public:
  ~HostBytesTy() { settle(RangeTy::everything()); }

  /// Saves what is not saved yet of \p Range, as the host has it or else as \p
  /// Given does. Returns false if \p NewBudget has too little for all of it.
  bool save(RangeTy Range, SnapshotBudgetTy &NewBudget,
            const char *Given = nullptr);
  /// A copy has made the two ends of \p Range alike.
  void settle(RangeTy Range);
  uint64_t getNumSaved() const { return NumSaved; }

  /// \p Writer writes saved bytes. If \p IsExact it writes all of them, so they
  /// count as changed even if their values stay.
  void noteWrite(RangeTy Range, CallStackTy *Writer, bool IsExact);
  /// Returns null unless the write at \p Address was seen.
  CallStackTy *findWriter(uintptr_t Address) const;

  struct ChangesTy {
    /// This is the first changed byte, or zero if there is none.
    uintptr_t First = 0;
    /// This tells one state of the changed bytes from another.
    uint64_t Hash = 0;
  };
  ChangesTy findChanges(RangeTy Within = RangeTy::everything()) const;

  /// \p Bytes are the device's of \p Range. This puts over them those that the
  /// host has changed.
  void putChangesOver(RangeTy Range, char *Bytes) const;
  /// This does so for each whole word of which the host may have the newest.
  void putOwnWordsOver(RangeTy Range, char *Bytes) const;

  /// A kernel writes the words for which \p IsWritten holds, so the host's
  /// changes there are no longer the newest.
  void dropChanges(RangeTy Range, function_ref<bool(uintptr_t)> IsWritten);
  /// A kernel may have done that to any of them.
  void doubtChanges();

  /// A replay has told which changes the present launch writes over.
  bool IsReplayed = false;

private:
  struct PieceTy {
    std::vector<char> Saved;
    CallStackTy *Writer = nullptr;
    bool IsInDoubt = false;
  };
  using PiecesTy = std::map<uintptr_t, PieceTy>;

  /// Returns the pieces of \p Range, having split those across its ends.
  iterator_range<PiecesTy::iterator> cut(RangeTy Range);
  /// Visits the saved parts of \p Range that the host has changed, each with
  /// the bytes that it had and has.
  template <typename SelfTy, typename VisitorTy>
  static void forEachChanged(SelfTy &Self, RangeTy Range, VisitorTy Visit);

  PiecesTy Pieces;
  uint64_t NumSaved = 0;
  SnapshotBudgetTy *Budget = nullptr;
};

/// A kernel's results were released, and a later mapping has got the host's
/// older bytes. It has this state until its first kernel. SystemLock guards it.
struct LostResultsTy {
  RangeTy Host;
  std::vector<char> Bytes;
  PlaceTy Kernel, Mapped;
};

} // namespace llvm::omp::target::force_sync

#endif // OMPSYNC_BUFFERS_HOSTBYTES_H
