# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Writes random kernels, each in a racy and a correct form.

In a kernel's text, `<racy|correct>` gives the two forms of a part, a line that
starts with % is a directive, and @ marks a statement that races.
"""

import random
import re

LOOP = "for (int I = 0; I < N; ++I)"
ROWS = "for (int R = 0; R < N / W; ++R)"
COLUMNS = "for (int K = 0; K < W; ++K)"
KERNELS = {
    "reduction": f"""%{{spread}} <map(S)|reduction(+: S)>
        {LOOP}
          S += {{value}}; @""",
    "maximum": f"""%{{spread}} <map(S)|reduction(max: S)>
        {LOOP}
          if (A[I] + I > S) S = A[I] + I; @""",
    "inner reduction": f"""%target teams distribute
        {ROWS} {{{{ T Sum = 0;
        %parallel for <|reduction(+: Sum)> {{schedule}}
          {COLUMNS}
            Sum += A[R * W + K]; @
          B[R] = Sum; }}}}""",
    "teams reduction": f"""%target teams distribute <map(S)|reduction(+: S)>
        {ROWS} {{{{
        %parallel for reduction(+: S) @
          {COLUMNS}
            S += A[R * W + K]; }}}} @""",
    "histogram": f"""%{{spread}}
        {LOOP} {{{{
        <|%atomic>
          B[(int)A[I] % W] += {{value}}; }}}} @""",
    "counter": f"""%{{spread}} map(Next)
        {LOOP} if (I % 3 == 0) {{{{ int Slot;
        <|%atomic capture>
          Slot = Next++; @
          B[Slot] = A[I]; }}}}""",
    "far scatter": f"""P[{{far}}] = <P[{{near}}]|P[{{far}}]>;
        %target update to(P[0:N])
        %{{spread}}
        {LOOP}
          B[P[I]] += {{value}}; @""",
    "neighbours": f"""%{{spread}}
        {LOOP} {{{{
        <|%atomic>
          B[I / {{group}}] += {{value}}; }}}} @""",
    "faces": """%{spread}
        for (int I = 0; I < N - 1; <++I|I += 2>) {{
          B[I] -= A[I]; @
          B[I + 1] += A[I]; }} @""",
    "scratch": f"""T Tmp[4] = {{{{0}}}};
        %{{spread}} <|private(Tmp)>
        {LOOP} {{{{
          for (int K = 0; K < 4; ++K) Tmp[(K + I) % 4] = A[I] + K; @
          B[I] = Tmp[0] * Tmp[1] - Tmp[P[I] % 4]; }}}} @""",
    "team's scratch": f"""%target teams distribute
        {ROWS} {{{{ T Tmp[2];
        %parallel for <|private(Tmp)>
          {COLUMNS} {{{{
            Tmp[K % 2] = A[R * W + K]; Tmp[1 - K % 2] = K; @
            B[R * W + K] = Tmp[P[K] % 2]; }}}} }}}} @""",
    "recurrence": """%{spread}
        for (int I = {group}; I < N; ++I)
          B[I] = <B|A>[I - {group}] / 2 + A[I]; @""",
    "stencil in place": """%{spread}
        for (int I = 1; I < N - 1; ++I)
          <A|B>[I] = (A[I - 1] + A[I + 1]) / 2 + 1; @""",
    "transpose": f"""%{{collapsed}}
        for (int R = 0; R < W; ++R) {COLUMNS}
          <A|B>[R * W + K] = A[K * W + R] + 1; @""",
    "barrier": f"""%target teams distribute thread_limit({{threads}})
        {ROWS} {{{{ T Scale = 1;
        %parallel
          {{{{ if (omp_get_thread_num() == {{writer}})
              Scale = A[R] + 2; @
        <|%barrier>
            for (int K = omp_get_thread_num(); K < W; K += omp_get_num_threads())
              B[R * W + K] = Scale * (K + 1); }}}} }}}} @""",
    "nowait": f"""%target parallel
        {{{{
        %for <nowait|> {{schedule}}
          {LOOP}
            A[I] += 3; @
        %for
          {LOOP}
            B[I] = A[N - 1 - I]; }}}} @""",
    "critical names": f"""%target parallel for map(S) {{schedule}}
        {LOOP} if (I % {{group}}) {{{{
        %critical(One)
          S += 1; }}}} else {{{{ @
        %critical(<Two|One>)
          S += 2; }}}} @""",
    "critical in teams": f"""%target <teams distribute|> parallel for map(S)
        {LOOP} {{{{
        %critical
          S += A[I]; }}}} @""",
    "last one wins": f"""%{{spread}} map(Next)
        {LOOP} if (I % W == 1) {{{{
        <|%atomic write>
          Next = I; }}}} @""",
}
FUNCTION = """static void {name}(int N) {{
  typedef {type} T; enum {{ W = {width} }};
  T *A = malloc(N * sizeof(T)), *B = calloc(N, sizeof(T)), S = 0;
  int *P = malloc(N * sizeof(int)), Next = 0;
  for (int I = 0; I < N; ++I) A[I] = 1 + (I * {prime}u >> 3) % 61, P[I] = N - 1 - I;
  %target data map(A[0:N], B[0:N], P[0:N])
  {{
  {kernel}
  }}
    double Sum = S;
  for (int I = 0; I < N; ++I) Sum += A[I] + B[I];
  printf("%.2g\\n", Sum); free(A), free(B), free(P);
}}"""


def write_function(seed, is_racy):
    """Returns the kind of kernel, its size, and the lines of its function."""
    pick = random.Random(seed)
    kind = list(KERNELS)[seed % len(KERNELS)]
    width = pick.choice([4, 7, 16, 25])
    size = max(width * width, int(10 ** pick.uniform(1.7, 4.7)))
    schedule = pick.choice(["", "", "schedule(static, 1)", "schedule(dynamic)"])
    spread = "target teams distribute parallel for"
    threads = pick.choice([2, 8, 32])
    near = pick.randrange(size // 2)
    kernel = KERNELS[kind].format(
        spread=pick.choice([
            f"{spread} {schedule}", spread, f"{spread} num_teams(3) thread_limit(5)",
            f"{spread} dist_schedule(static, 16)", "target teams distribute",
            "target teams loop", f"target parallel for {schedule}",
        ]),
        collapsed=f"{spread} collapse({pick.choice([1, 2])})", schedule=schedule,
        value=pick.choice(["A[I]", "1", "A[I] * A[N - 1 - I]"]), threads=threads,
        group=pick.choice([2, 3, 4, 8]), writer=pick.choice([0, threads - 1]),
        near=near, far=pick.randrange(near + size // 2, size),
    )
    # A loop construct allows no atomic.
    if "%atomic" in kernel:
        kernel = kernel.replace("teams loop", "teams distribute parallel for")
    text = FUNCTION.format(
        name=f"kernel{seed}_{is_racy:d}", kernel=kernel, width=width,
        type=pick.choice(["int", "long", "float", "double"]),
        prime=pick.choice([7919, 104729]),
    )
    text = re.sub(r"<(?! )([^<>|\n]*)\|([^<>\n]*)>", r"\1" if is_racy else r"\2", text)
    return kind, size, re.sub(r"(?m)^ *%", "#pragma omp ", text).splitlines()


def make_source(seeds):
    """Returns C text that takes a seed or "all", and then "fixed" for correct forms.

    Also returns, for each seed and form, the kind and whether each line races.
    """
    lines = ["#include <omp.h>", "#include <stdio.h>", "#include <stdlib.h>"]
    places, calls = {}, []
    for seed in seeds:
        for is_racy in (False, True):
            kind, size, function = write_function(seed, is_racy)
            numbered = enumerate(function, len(lines) + 1)
            places[seed, is_racy] = kind, {at: "@" in line for at, line in numbered}
            lines += [line.replace("@", "") for line in function]
        calls += [f"if (*Argv[1] == 'a' || atoi(Argv[1]) == {seed})",
                  f"  (Argc > 2 ? kernel{seed}_0 : kernel{seed}_1)({size});"]
    lines += ["int main(int Argc, char **Argv) {", *calls, "}"]
    return "\n".join(lines) + "\n", places
