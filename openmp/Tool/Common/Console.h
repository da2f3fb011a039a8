//===- Console.h ------------------------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Talking to the user: messages, colour, progress, and commands to paste.
//
//===----------------------------------------------------------------------===//

#ifndef OMPSYNC_TOOL_COMMON_CONSOLE_H
#define OMPSYNC_TOOL_COMMON_CONSOLE_H

#include "Tool/Common/Command.h"

#include "llvm/Support/WithColor.h"

namespace ompsync {

/// Colours what is written to it, on a terminal and unless NO_COLOR is set.
WithColor colored(raw_ostream &OS, raw_ostream::Colors Color);

void printError(const Twine &Message);
void printWarning(const Twine &Message);
void printNote(const Twine &Message);

/// On a terminal, replaces the line of progress; elsewhere, adds a line.
void printProgress(const Twine &Message);
void clearProgress();

/// Quotes a word so that a shell reads it back and a terminal only shows it.
std::string quote(StringRef Word);
std::string quote(const WordsTy &Words);

/// "1 site" or "2 sites".
std::string countOf(size_t Count, StringRef Noun);

} // namespace ompsync

#endif // OMPSYNC_TOOL_COMMON_CONSOLE_H
