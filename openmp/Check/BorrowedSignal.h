//===- BorrowedSignal.h -----------------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// A signal that we handle for as long as the program does not ask for it.
//
//===----------------------------------------------------------------------===//

#ifndef OMPSYNC_CHECK_BORROWEDSIGNAL_H
#define OMPSYNC_CHECK_BORROWEDSIGNAL_H

#include <csignal>

namespace llvm::omp::target::force_sync {

class BorrowedSignalTy {
public:
  using HandlerTy = void (*)(int, siginfo_t *, void *);

  constexpr BorrowedSignalTy(int Number, HandlerTy Handler)
      : Number(Number), Handler(Handler) {}

  /// Puts our handler before whichever is there now.
  void take() {
    struct sigaction Action;
    sigaction(Number, nullptr, &Action);
    if (Action.sa_sigaction == Handler)
      return;
    Previous = Action;
    Action.sa_sigaction = Handler;
    Action.sa_flags = SA_SIGINFO | SA_ONSTACK | SA_RESTART | SA_NODEFER;
    // A watchpoint's signal must see the program's registers, not a step's.
    if (Number == SIGTRAP)
      sigaddset(&Action.sa_mask, SIGURG);
    sigaction(Number, &Action, nullptr);
  }

  void giveBack() const {
    if (struct sigaction Action;
        !sigaction(Number, nullptr, &Action) && Action.sa_sigaction == Handler)
      sigaction(Number, &Previous, nullptr);
  }

  /// Lets a signal that is not ours take the course that it would have.
  void passOn(siginfo_t *Info, void *Context) const {
    if (Previous.sa_handler == SIG_DFL || Previous.sa_handler == SIG_IGN) {
      if (Number == SIGURG ||
          (Previous.sa_handler == SIG_IGN && Info->si_code <= 0))
        return;
      signal(Number, SIG_DFL);
      // A fault happens again by itself.
      if (Info->si_code <= 0 || Number == SIGTRAP)
        raise(Number);
      return;
    }
    if (Previous.sa_flags & SA_RESETHAND)
      signal(Number, SIG_DFL);
    if (sigset_t Own; !(Previous.sa_flags & SA_NODEFER) && !sigemptyset(&Own) &&
                      !sigaddset(&Own, Number))
      pthread_sigmask(SIG_BLOCK, &Own, nullptr);
    if (Previous.sa_flags & SA_SIGINFO)
      Previous.sa_sigaction(Number, Info, Context);
    else
      Previous.sa_handler(Number);
  }

private:
  const int Number;
  const HandlerTy Handler;
  struct sigaction Previous = {};
};

} // namespace llvm::omp::target::force_sync

#endif // OMPSYNC_CHECK_BORROWEDSIGNAL_H
