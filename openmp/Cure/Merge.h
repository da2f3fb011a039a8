//===- Merge.h --------------------------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Carries what one end of a mapping has changed to the other, byte by byte. It
// is plain data: it takes no lock and touches only the bytes that it is given.
//
//===----------------------------------------------------------------------===//

#ifndef OMPSYNC_CURE_MERGE_H
#define OMPSYNC_CURE_MERGE_H

#include "Support/Range.h"
#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/STLFunctionalExtras.h"

#include <memory>
#include <optional>
#include <set>

namespace llvm::omp::target::force_sync {

class AddressTestTy {
public:
  virtual ~AddressTestTy() = default;
  /// No word outside of this is a pointer.
  virtual RangeTy getHull() = 0;
  virtual bool isAddress(uintptr_t Word) = 0;
};

/// Visits the offset of each pointer in \p Bytes, aligned or not.
/// \p Offset is their place in their buffer, which tells what is aligned.
void forEachAddress(ArrayRef<char> Bytes, AddressTestTy &Test,
                    function_ref<void(size_t, uintptr_t)> Visit,
                    size_t Offset = 0);

/// All ranges are of offsets into the mapping.
class MergeTy {
public:
  /// Returns null if there is no memory for it. The caller fills getBase.
  static std::unique_ptr<MergeTy> create(size_t Size);

  /// An end has changed a byte if it differs from this one.
  char *getBase() { return Base.get(); }

  /// Device memory that nothing has written was filled with this. Where it is
  /// still in the base, the host's bytes yield to whatever the device writes.
  std::optional<uint32_t> Filling;
  /// The words at these offsets differ by design, as an attached pointer does.
  std::set<size_t> FixedWords;

  struct RequestTy {
    bool IsUpload;
    /// Where both ends have changed an element, the source wins. Without this,
    /// each end keeps its own.
    bool Overrules;
    /// The source's changes are known to be the later ones. Without this, bytes
    /// that lie together are taken for one element.
    bool IsSourceLater;
    /// Nothing else can write to the target meanwhile.
    bool IsTargetOurs;
    AddressTestTy &Addresses;
  };

  struct ResultTy {
    /// These are the first to the last of the bytes that were carried.
    RangeTy Carried;
    bool HasConflict = false;
    /// A pointer has changed at the source, and was left there.
    bool HasKeptPointer = false;
  };

  /// Merges \p Part. \p Host and \p Device have the bytes of \p Seen, which
  /// holds that part and if possible a word more at each end.
  void carry(const RequestTy &Request, RangeTy Part, RangeTy Seen, char *Host,
             char *Device, ResultTy &Result);

private:
  static constexpr size_t BlockSize = 4096;
  using MaskTy = std::array<uint8_t, BlockSize>;

  bool findKeptBytes(const RequestTy &Request, RangeTy Block, RangeTy Seen,
                     const char *Host, const char *Device, MaskTy &Kept,
                     ResultTy &Result) const;
  void carryBlock(RangeTy Block, const char *From, char *To, ResultTy &Result);
  void carryWords(const RequestTy &Request, RangeTy Block, const char *From,
                  char *To, const MaskTy *Kept, ResultTy &Result);

  size_t Size = 0;
  std::unique_ptr<char, void (*)(void *)> Base{nullptr, std::free};
};

} // namespace llvm::omp::target::force_sync

#endif // OMPSYNC_CURE_MERGE_H
