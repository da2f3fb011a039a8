//===- Source.h -------------------------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// A source file as a tree of statements and OpenMP directives. No macro is
// expanded and no header is read, so the tree has only what a fix needs: where
// each statement starts and ends, and what encloses it.
//
//===----------------------------------------------------------------------===//

#ifndef OMPSYNC_TOOL_FIX_SOURCE_H
#define OMPSYNC_TOOL_FIX_SOURCE_H

#include "Tool/Fix/Tokens.h"

#include <deque>

namespace ompsync::fix {

class SourceTy;

struct NodeTy {
  enum KindTy : uint8_t {
    /// A file, a namespace, a class or a module.
    Scope,
    /// Its child is its body. A lambda is the child of its statement.
    Function,
    /// Only a block can take one more statement.
    Block,
    Simple,
    /// Fortran allows nothing to run before one of these.
    Specification,
    Label,
    Branch,
    /// A macro that is followed by a statement counts as one.
    Loop,
    /// Its child, if it has one, is what it applies to.
    Directive
  };

  KindTy Kind;
  const SourceTy &Source;
  NodeTy *Parent;
  /// These are offsets in the file.
  size_t Begin, End;
  std::vector<NodeTy *> Children = {};
  /// Those that are not a child's, in lower case for Fortran. A directive's
  /// start after "omp".
  std::vector<StringRef> Tokens = {};
  /// Of a function or a class.
  StringRef Name = {}, ClassName = {};
  /// A Fortran statement with a label may be jumped to, or may end a loop.
  bool HasLabel = false;
  /// No directive may be added to a pure procedure.
  bool IsPure = false;

  bool contains(const NodeTy &Other) const {
    return &Source == &Other.Source && Begin <= Other.Begin && Other.End <= End;
  }
  /// Each looks at this node too.
  const NodeTy *findAbove(function_ref<bool(const NodeTy &)> Fits) const;
  const NodeTy *findBelow(function_ref<bool(const NodeTy &)> Fits) const;
  std::vector<const NodeTy *>
  collect(function_ref<bool(const NodeTy &)> Fits) const;
  const NodeTy *getFunction() const;

  /// The other statements of its block, in the order of the source.
  ArrayRef<NodeTy *> getEarlier() const;
  ArrayRef<NodeTy *> getLater() const;

  /// Returns whether it is a directive with one of \p Words in its name, as
  /// `target teams loop` has "teams".
  bool has(StringRef Words) const;
  bool isKernel() const { return has("target") && !has("data update"); }

  /// "file:line", fit to be shown.
  std::string describe() const;
};

/// Returns how many of a directive's first tokens are its name.
size_t countNameWords(TokensTy Directive);

/// One branch of an #if, as offsets in the file.
struct ConditionalTy {
  size_t Begin, End;
  /// All the branches, from the line of #if to past the line of #endif.
  size_t GroupBegin, GroupEnd;

  bool contains(size_t Offset) const { return Begin <= Offset && Offset < End; }
};

class SourceTy {
public:
  /// \p Name is how the file is shown.
  SourceTy(std::string Path, std::string Name, std::string Text);
  SourceTy(const SourceTy &) = delete;

  const std::string Path, Name, Text;
  const bool IsFortran;
  /// In fixed form, the last column that is read; otherwise zero.
  unsigned FixedWidth = 0;
  /// Unless this is set, the tree is not to be trusted.
  bool IsUnderstood = true;

  const NodeTy &getRoot() const { return Nodes.front(); }
  /// Returns the innermost statement at a place. Column 0 is the line's first.
  const NodeTy *findStatement(unsigned Line, unsigned Column) const;
  const NodeTy *findDirective(unsigned Line) const;
  /// Returns the innermost branch of an #if that holds \p Offset.
  const ConditionalTy *findConditional(size_t Offset) const;

  unsigned getLineNumber(size_t Offset) const;
  size_t getLineStart(unsigned Line) const;
  /// This has its line end.
  StringRef getLine(unsigned Line) const;

  size_t getBegin(StringRef Token) const { return Token.begin() - Read.data(); }
  size_t getEnd(StringRef Token) const { return Token.end() - Read.data(); }
  /// Returns \p Tokens as the user wrote them, on one line.
  std::string spell(TokensTy Tokens) const;
  /// Returns a text as the tokens of this file would have it.
  std::string fold(StringRef Words) const {
    return IsFortran ? Words.lower() : Words.str();
  }

private:
  friend class CParserTy;
  friend class FortranParserTy;
  static constexpr unsigned MaxDepth = 500;

  void parseC();
  void parseFortran();
  NodeTy &add(NodeTy::KindTy Kind, NodeTy &Parent, size_t Begin);
  /// Follows a line of the preprocessor, whose first word is \p Word.
  void notePreprocessor(StringRef Word, size_t Begin, size_t End);

  /// The text that the tokens lie in.
  const std::string Read;
  std::vector<size_t> LineStarts;
  std::deque<NodeTy> Nodes;
  std::vector<ConditionalTy> Conditionals;
  /// For each #if that is open, its branches so far.
  std::vector<std::vector<size_t>> OpenGroups;
};

} // namespace ompsync::fix

#endif // OMPSYNC_TOOL_FIX_SOURCE_H
