# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Random programs that move data, each in a correct form and with one fault.

The fault is a dropped copy, a changed map type or a shortened section. Not each one
changes the output, which is a checksum of all that the host reads.
"""

import random
from dataclasses import dataclass, field

PRELUDE = """\
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
"""
FORMS = ["target", "target simd", *["target teams distribute parallel for"] * 3]
WEAKER = {"to": ["alloc"], "from": ["alloc"], "tofrom": ["to", "from"]}
EACH = "for (int I = 0; I < N; ++I)"


@dataclass
class Directive:
    """Each item is a map type or a direction, and the name of an array."""

    words: str
    items: list
    reads: tuple = ()
    writes: tuple = ()
    short: set = field(default_factory=set)

    def spell(self):
        clauses = []
        for kind, name in self.items:
            section = f"{name}[0:{'N / 2' if name in self.short else 'N'}]"
            if "exit" in self.words and kind == "alloc":
                kind = "release"
            is_update = "update" in self.words
            clauses.append(f"{kind}({section})" if is_update
                           else f"map({kind}: {section})")
        needs_items = "update" in self.words or "exit" in self.words
        if needs_items and not clauses:
            return ""
        return " ".join([f"#pragma omp {self.words}", *clauses])


class Program:
    def __init__(self, seed):
        self.rng = rng = random.Random(seed)
        self.names = list("ABC")[:rng.randint(2, 3)]
        self.style = rng.choice(["kernel", "region", "region", "resident", "resident"])
        self.lines, self.frees = [], []
        self.declare()
        steps = [self.choose_step(is_kernel=True)]
        steps += [self.choose_step(rng.random() < 0.5)
                  for _ in range(rng.randint(1, 4))]
        body = [line for step in steps for line in step]
        if rng.random() < 0.5:
            count = rng.choice([2, 5, 30, 300])
            body = [f"for (int Step = 0; Step < {count}; ++Step) {{", *body, "}"]
        self.wrap(body)

    def declare(self):
        rng = self.rng
        element = rng.choice(["int", "long", "float", "double"])
        self.lines.append(f"enum {{ N = {4 + int(20000 ** rng.random())} }};")
        for name in self.names:
            storage = rng.choice(["heap", "heap", "static ", ""])
            if storage == "heap":
                self.lines.append(f"{element} *{name} = malloc(N * sizeof *{name});")
                self.frees.append(f"free({name});")
            else:
                self.lines.append(f"{storage}{element} {name}[N];")
            self.lines += [EACH, f"  {name}[I] = I % {rng.randint(3, 11)} + 1;"]

    def update(self, direction, name):
        if self.style == "kernel":
            return []
        return [Directive("target update", [(direction, name)])]

    def read(self, name):
        if self.rng.random() < 0.3:
            index = self.rng.choice(["0", "N / 2", "N - 1"])
            return [f"Sum = Sum * 3 + (long){name}[{index}];"]
        return [EACH, f"  Sum += (long){name}[I] * (I + 1);"]

    def choose_step(self, is_kernel):
        rng = self.rng
        target, source = rng.sample(self.names, 2)
        if is_kernel:
            keeps = rng.random() < 0.5
            old = f"(int){target}[I] * 3 + " * keeps
            items = [("to", source), ("tofrom" if keeps else "from", target)]
            return [
                Directive(rng.choice(FORMS), items * (self.style == "kernel"),
                          (source, *[target] * keeps), (target,)),
                EACH, f"  {target}[I] = ({old}(int){source}[I] + I) % 97;",
            ]
        action = rng.choice(["read", "read", "fill", "change"])
        if action == "read":
            return [*self.update("from", target), *self.read(target)]
        if action == "fill":
            return [EACH, f"  {target}[I] = (Sum + I) % {rng.randint(5, 50)};",
                    *self.update("to", target)]
        index = rng.choice(["0", "N / 2", "N - 1"])
        return [*self.update("from", target), f"{target}[{index}] += 5;",
                *self.update("to", target)]

    def wrap(self, body):
        results = self.rng.sample(self.names, self.rng.randint(1, 2))
        if self.style == "region":
            items = [("tofrom" if name in results else "to", name)
                     for name in self.names]
            body = [Directive("target data", items), "{", *body, "}"]
        elif self.style == "resident":
            body = [
                Directive("target enter data", [("to", name) for name in self.names]),
                *body,
                Directive("target exit data",
                          [("from" if name in results else "alloc", name)
                           for name in self.names]),
            ]
        self.lines += body
        for name in results:
            self.lines += self.read(name)

    def spoil(self):
        """Returns what was done, and to which array."""
        rng = self.rng
        directive, at = rng.choice([
            (line, at) for line in self.lines if isinstance(line, Directive)
            for at, (kind, _) in enumerate(line.items) if kind in WEAKER
        ])
        kind, name = directive.items[at]
        # A section that is too short to enter would not fit the later clauses.
        is_update = "update" in directive.words
        if rng.random() < 0.2 and (is_update or self.style == "kernel"):
            directive.short.add(name)
            return f"short {'update' if is_update else 'map'} {kind}", name
        if is_update:
            del directive.items[at]
            return f"dropped update {kind}", name
        directive.items[at] = rng.choice(WEAKER[kind]), name
        return f"{kind} as {directive.items[at][0]} at {directive.words}", name

    def write(self, function, lines):
        """Appends to `lines`, and returns the kernels by their lines."""
        lines += [f"__attribute__((noinline)) static long {function}(void) {{",
                  "unsigned long Sum = 0;"]
        kernels = {}
        for line in self.lines:
            lines.append(line.spell() if isinstance(line, Directive) else line)
            if isinstance(line, Directive) and line.writes:
                kernels[len(lines)] = line
        lines += [*self.frees, "return Sum;", "}"]
        return kernels


def make_source(seeds):
    """Returns C text that takes a seed, and then "fixed" for its correct form.

    Also returns each seed's fault, its array, and the lines of the kernels that use it.
    """
    lines, facts = PRELUDE.splitlines(), {}
    for seed in seeds:
        program = Program(seed)
        program.write(f"right{seed}", lines)
        fault, name = program.spoil()
        kernels = program.write(f"wrong{seed}", lines)
        facts[seed] = fault, name, [line for line, kernel in kernels.items()
                                    if name in kernel.reads + kernel.writes]
    lines += [
        "int main(int Argc, char **Argv) {",
        *(f"if (atoi(Argv[1]) == {seed})\n"
          f'  printf("%ld\\n", Argc > 2 ? right{seed}() : wrong{seed}());'
          for seed in seeds),
        "}",
    ]
    return "\n".join(lines) + "\n", facts
