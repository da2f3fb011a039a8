//===- Changes.h ------------------------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Changes of statements and clauses, and the lines that they come to. Those of
// several fixes add up, even within one directive.
//
//===----------------------------------------------------------------------===//

#ifndef OMPSYNC_TOOL_FIX_CHANGES_H
#define OMPSYNC_TOOL_FIX_CHANGES_H

#include "Tool/Common/SourceFiles.h"
#include "Tool/Fix/Clauses.h"

#include <set>

namespace ompsync::fix {

/// What is added at one place comes in this order.
enum class RankTy : uint8_t {
  InLine,
  WaitAfter,
  After,
  CloseBrace,
  OpenBrace,
  WaitBefore,
  Before,
  Atomic
};

class ChangesTy {
public:
  /// Adds a directive that stands alone, such as "taskwait", beside \p Node.
  /// \p Seen is a statement that ran: the new one is under no #if that this is
  /// not under.
  Error add(const NodeTy &Node, const NodeTy &Seen, StringRef Directive,
            RankTy Rank);

  Error makeAtomic(const NodeTy &Statement, StringRef Directive = "atomic");

  void addClause(const NodeTy &Directive, StringRef Clause);
  /// Puts \p Item in a clause that starts with \p Opening, as "map(to: " does.
  /// If that is empty, it drops the item.
  void move(const ItemTy &Item, StringRef Opening);
  void setType(const ItemTy &Item, StringRef Type);

  /// Takes \p Other's too, unless the two want different things of one item.
  bool merge(const ChangesTy &Other);

  /// Returns the edits in the order of the files and their lines.
  Expected<std::vector<EditTy>> render() const;

private:
  struct SpliceTy {
    const SourceTy *Source;
    size_t Offset;
    RankTy Rank;
    /// Unless the rank is InLine, this is a line with no end.
    std::string Text;
    size_t NumDropped = 0;

    bool operator<(const SpliceTy &Other) const {
      return std::tie(Source->Path, Offset, Rank, Text) <
             std::tie(Other.Source->Path, Other.Offset, Other.Rank, Other.Text);
    }
  };
  struct MovesTy {
    ClauseTy Clause;
    /// By the place of the item in the clause.
    std::map<size_t, std::string> Openings;
  };

  static Error splice(const MovesTy &Moves, std::set<SpliceTy> &Splices);
  static Expected<EditTy> renderLine(ArrayRef<SpliceTy> Splices);

  std::set<SpliceTy> Splices;
  /// By where the clause's name is.
  std::map<const char *, MovesTy> Moves;
};

} // namespace ompsync::fix

#endif // OMPSYNC_TOOL_FIX_CHANGES_H
