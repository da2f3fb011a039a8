//===- LastWriters.h --------------------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// For each range of a buffer, this says who was last seen to write it. It knows
// only of writes that were events, such as copies, and so of none by a kernel.
//
//===----------------------------------------------------------------------===//

#ifndef OMPSYNC_BUFFERS_LASTWRITERS_H
#define OMPSYNC_BUFFERS_LASTWRITERS_H

#include "Support/Range.h"
#include "llvm/ADT/SmallVector.h"

#include <map>

namespace llvm::omp::target::force_sync {

enum class WriterTy : uint8_t {
  Nobody,
  /// Both ends have the bytes, as after a copy between them.
  Both,
  Host,
  Device
};

/// All ranges are of offsets into the buffer.
class LastWritersTy {
public:
  void set(RangeTy Range, WriterTy Writer) {
    if (!Range)
      return;
    const WriterTy After = get(Range.End);
    Starts.erase(Starts.lower_bound(Range.Begin),
                 Starts.upper_bound(Range.End));
    if (get(Range.Begin) != Writer)
      Starts[Range.Begin] = Writer;
    if (After != Writer)
      Starts[Range.End] = After;
  }

  WriterTy get(size_t Offset) const {
    const auto Next = Starts.upper_bound(Offset);
    return Next == Starts.begin() ? WriterTy::Nobody : std::prev(Next)->second;
  }

  /// Returns the parts of \p Within that \p Writer has written last.
  SmallVector<RangeTy, 1> find(RangeTy Within, WriterTy Writer) const {
    SmallVector<RangeTy, 1> Found;
    for (uintptr_t At = Within.Begin; At < Within.End;) {
      const auto Next = Starts.upper_bound(At);
      const uintptr_t End =
          Next == Starts.end() ? Within.End : std::min(Next->first, Within.End);
      if (get(At) == Writer)
        Found.push_back({At, End});
      At = End;
    }
    return Found;
  }

private:
  /// Each entry holds up to the next, which has another writer.
  std::map<uintptr_t, WriterTy> Starts;
};

} // namespace llvm::omp::target::force_sync

#endif // OMPSYNC_BUFFERS_LASTWRITERS_H
