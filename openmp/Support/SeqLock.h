//===- SeqLock.h ------------------------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// A value that one thread writes and any thread or signal handler reads, with
// no lock.
//
//===----------------------------------------------------------------------===//

#ifndef OMPSYNC_SUPPORT_SEQLOCK_H
#define OMPSYNC_SUPPORT_SEQLOCK_H

#include <atomic>
#include <cstring>
#include <type_traits>

namespace llvm::omp::target::force_sync {

/// A sequence lock. The version is odd during a write, and a reader that sees
/// it change tries again.
template <typename Ty> class SeqLockTy {
  static_assert(std::is_trivially_copyable_v<Ty> &&
                sizeof(Ty) % sizeof(uint64_t) == 0);
  static constexpr size_t NumWords = sizeof(Ty) / sizeof(uint64_t);

public:
  void store(const Ty &Value) {
    const uint64_t Before = Version.load(std::memory_order_relaxed);
    Version.store(Before + 1, std::memory_order_relaxed);
    for (size_t I = 0; I < NumWords; ++I) {
      uint64_t Word;
      std::memcpy(&Word,
                  reinterpret_cast<const char *>(&Value) + I * sizeof(Word),
                  sizeof(Word));
      Words[I].store(Word, std::memory_order_release);
    }
    Version.store(Before + 2, std::memory_order_release);
  }

  /// Returns a default value if there is none, or if the writer is stuck in the
  /// middle, as when the reader is its signal handler.
  Ty load() const {
    Ty Value;
    for (int Attempt = 0; Attempt < 100; ++Attempt) {
      const uint64_t Before = getVersion();
      uint64_t Plain[NumWords];
      for (size_t I = 0; I < NumWords; ++I)
        Plain[I] = Words[I].load(std::memory_order_acquire);
      if (Before % 2 || Before != getVersion())
        continue;
      if (Before)
        std::memcpy(static_cast<void *>(&Value), Plain, sizeof(Ty));
      break;
    }
    return Value;
  }

  uint64_t getVersion() const {
    return Version.load(std::memory_order_acquire);
  }

private:
  std::atomic<uint64_t> Version{0};
  std::atomic<uint64_t> Words[NumWords] = {};
};

} // namespace llvm::omp::target::force_sync

#endif // OMPSYNC_SUPPORT_SEQLOCK_H
