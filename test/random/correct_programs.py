# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Random correct programs that give one result with one copy of their data or two.

The generator knows which side has the newest value of each element. A program reads
only such values, and never copies an older one over them. It returns a checksum.
"""

import random

from programs import KERNELS, TYPES

PRELUDE = """\
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#define HOST omp_get_initial_device()
// Some releases count the devices even when offload is disabled.
#define DEVICE (strcmp(getenv("OMP_TARGET_OFFLOAD"), "disabled") ? 0 : HOST)
#define ON(Element) omp_get_mapped_ptr(&(Element), DEVICE)
typedef unsigned long SumTy;
"""
HOST, DEVICE = 0, 1


class Array:
    def __init__(self, name, count, struct=None):
        self.name, self.count, self.struct = name, count, struct
        self.is_newest = [[True] * count, [False] * count]
        self.mapped = range(0)

    def section(self, part):
        return f"{self.name}[{part.start} : {len(part)}]"

    def write(self, side, part):
        for at in part:
            self.is_newest[side][at], self.is_newest[1 - side][at] = True, False

    def copy(self, to_side, part):
        for at in part:
            self.is_newest[to_side][at] = self.is_newest[1 - to_side][at]

    def unmap(self):
        self.is_newest[DEVICE], self.mapped = [False] * self.count, range(0)


def loop(part):
    return f"for (int I = {part.start}; I < {part.stop}; I += {part.step})"


class Program:
    def __init__(self, seed):
        self.rng = rng = random.Random(seed)
        self.element = rng.choice(list(TYPES))
        self.globals, self.lines, self.frees, self.arrays = [], [], [], []
        # Beside other threads, a step keeps to these elements of each array.
        self.share = None
        for name in ("Data", "Other")[:rng.randint(1, 2)]:
            self.declare(name, seed)
        for array in self.arrays:
            whole = range(array.count)
            self.lines.append(f"{loop(whole)} {array.name}[I] = {self.value()};")
        self.enter(self.arrays[0])
        for _ in range(rng.randint(8, 16)):
            self.step()
        for array in self.arrays:
            self.leave(array)
        for array in self.arrays * 3:
            self.read_on_host(array)

    def declare(self, name, seed):
        rng, element = self.rng, self.element
        count, inner = (4 + int(6000 ** rng.random()) for _ in range(2))
        block = f"malloc({count} * sizeof({element}))"
        kind = rng.choice(["static", "stack", "heap", "struct", "table", "global"])
        if kind in ("struct", "table"):
            fields = ["char Tag[3];", f"{element} *Cells;", f"{element} Own[{inner}];"]
            rng.shuffle(fields)
            rows, row = ("[3]", f"{name}[1]") if kind == "table" else ("", name)
            self.lines += [f"struct {{ {' '.join(fields)} }} {name}{rows} = {{0}};",
                           f"{row}.Cells = {block};"]
            self.frees.append(f"free({row}.Cells);")
            self.arrays += [Array(f"{row}.Cells", count, name),
                            Array(f"{row}.Own", inner, name)]
            return
        array = Array(name, count)
        self.arrays.append(array)
        if kind == "global":
            array.name, array.mapped = f"Global{name}{seed}", range(count)
            self.globals += [f"{element} {array.name}[{count}];",
                             f"#pragma omp declare target({array.name})"]
        elif kind == "heap":
            self.lines.append(f"{element} *{name} = {block};")
            self.frees.append(f"free({name});")
        else:
            storage = "static " * (kind == "static")
            self.lines.append(f"{storage}{element} {name}[{count}];")

    def value(self):
        """Few values, so that many writes leave what was there."""
        return self.rng.choice(["0", "0", "1", "100", "I % 7", "I % 2 * 64"])

    def limit(self, array, part):
        if not self.share:
            return part
        number, count = self.share
        return range(max(part.start, array.count * number // count),
                     min(part.stop, array.count * (number + 1) // count))

    def choose(self, array, within, newest_on=None, may_skip=False):
        """Returns some elements, which may be none."""
        rng, within = self.rng, self.limit(array, within)
        if not within:
            return within
        step = rng.choice([1, 1, 2]) if may_skip else 1
        start = rng.choice([within.start, rng.choice(within)])
        stop = rng.choice([*[within.stop] * 2, rng.randint(start + 1, within.stop)])
        if newest_on is not None:
            newest = array.is_newest[newest_on]
            start = next((at for at in range(start, stop) if newest[at]), stop)
            stop = next((at for at in range(start, stop, step) if not newest[at]), stop)
        return range(start, stop, step)

    def data(self, directive):
        is_deferred = self.rng.random() < 0.15
        self.lines.append(f"#pragma omp target {directive}{' nowait' * is_deferred}")
        self.lines += ["#pragma omp taskwait"] * is_deferred

    def kernel(self, array, part, statement, map_type="tofrom"):
        # On the host device, a stock libomp aborts on teams within a team.
        form = self.rng.choice(["target", "target simd"] if self.share else KERNELS)
        span = range(part.start, part.stop)
        clauses = "" if array.struct else f" map({map_type} : {array.section(span)})"
        if "Sum" in statement:
            clauses += " map(Sum)" + " reduction(+ : Sum)" * (form != "target")
        self.lines += [f"#pragma omp {form}{clauses}", f"{loop(part)} {statement}"]

    def members(self, array):
        return [other for other in self.arrays if other.struct == array.struct]

    def enter(self, array):
        if array.mapped or self.share:
            return
        if array.struct:
            array, own = self.members(array)
            self.data(f"enter data map(to : {array.struct})")
            own.mapped = range(own.count)
            own.copy(DEVICE, own.mapped)
        array.mapped = self.choose(array, range(array.count))
        map_type = self.rng.choice(["to", "to", "alloc"])
        self.data(f"enter data map({map_type} : {array.section(array.mapped)})")
        if map_type == "to":
            array.copy(DEVICE, array.mapped)

    def leave(self, array):
        if not array.mapped or self.share or array.name.startswith("Global"):
            return
        leaving = self.members(array) if array.struct else [array]
        for member in leaving * 2:
            if self.rng.random() < 0.3:
                self.read_on_device(member)
            self.update(member, HOST)
        self.data(f"exit data map(delete : {leaving[0].section(leaving[0].mapped)})")
        if array.struct:
            self.data(f"exit data map(delete : {array.struct})")
        for member in leaving:
            member.unmap()

    def update(self, array, to_side=None):
        to_side = self.rng.choice([HOST, DEVICE]) if to_side is None else to_side
        if part := self.choose(array, array.mapped, 1 - to_side):
            self.data(f"update {('from', 'to')[to_side]}({array.section(part)})")
            array.copy(to_side, part)

    def checksum(self, name):
        return f"Sum += (SumTy){name}[I] * (I + {len(self.lines)});"

    def read_on_host(self, array):
        if part := self.choose(array, range(array.count), HOST, may_skip=True):
            self.lines.append(f"{loop(part)} {self.checksum(array.name)}")

    def read_on_device(self, array):
        if part := self.choose(array, array.mapped, DEVICE, may_skip=True):
            self.kernel(array, part, self.checksum(array.name))

    def choose_write(self, array, side, within, may_skip=True):
        if self.rng.random() < 0.5:
            part = self.choose(array, within, side, may_skip)
            return part, f"{array.name}[I] = ((int){array.name}[I] * 3 + I) % 101;"
        return (self.choose(array, within, None, may_skip),
                f"{array.name}[I] = {self.value()};")

    def write_on_host(self, array):
        part, statement = self.choose_write(array, HOST, range(array.count))
        if part.step == 1 and statement.endswith("= 0;"):
            size = f"{len(part)} * sizeof({self.element})"
            self.lines.append(f"memset({array.name} + {part.start}, 0, {size});")
        else:
            self.lines.append(f"{loop(part)} {statement}")
        array.write(HOST, part)

    def write_on_device(self, array):
        if array.mapped:
            part, statement = self.choose_write(array, DEVICE, array.mapped)
            map_type, side = self.rng.choice(["alloc", "tofrom"]), DEVICE
        elif array.struct or self.share:
            return
        else:
            part, statement = self.choose_write(array, HOST, range(array.count), False)
            map_type, side = "tofrom" if "* 3" in statement else "from", HOST
        if part:
            self.kernel(array, part, statement, map_type)
            array.write(side, part)

    def copy_by_call(self, array):
        """To one side of this array, from either side of any other or a buffer."""
        rng = self.rng
        to_side, from_side = rng.choice([(DEVICE, HOST), (DEVICE, HOST), (HOST, DEVICE),
                                         (DEVICE, DEVICE)])
        spare = Array("Spare", array.count)
        source = rng.choice([a for a in self.arrays if a is not array] + [spare])
        written, read = (
            self.choose(end, end.mapped if side else range(end.count), newest_on)
            for end, side, newest_on in ((array, to_side, None),
                                         (source, from_side, from_side))
        )
        if not (count := min(len(written), len(read))):
            return
        target, origin = (
            f"ON({end.name}[{part.start}])" if side else f"&{end.name}[{part.start}]"
            for end, side, part in ((array, to_side, written),
                                    (source, from_side, read))
        )
        sides = [("HOST", "DEVICE")[side] for side in (to_side, from_side)]
        arguments = (f"{target}, {origin}, {count} * sizeof({self.element}), 0, 0, "
                     + ", ".join(sides))
        self.lines.append("{")
        if source is spare:
            self.lines += [f"{self.element} Spare[{spare.count}];",
                           f"{loop(range(spare.count))} Spare[I] = {self.value()};"]
        self.lines += [f"omp_target_memcpy({arguments});", "}"]
        array.write(to_side, written[:count])

    def in_threads(self, _):
        if self.share:
            return
        count = self.rng.randint(2, 3)
        self.lines += [
            f"#pragma omp parallel sections num_threads({count}) reduction(+ : Sum)",
            "{",
        ]
        for number in range(count):
            self.share = number, count
            self.lines += ["#pragma omp section", "{"]
            for _ in range(3):
                self.step()
            self.lines.append("}")
        self.share = None
        self.lines.append("}")

    def step(self):
        weights = {
            self.enter: 3, self.leave: 0.5, self.update: 4, self.copy_by_call: 4,
            self.read_on_host: 2, self.read_on_device: 2, self.write_on_host: 3,
            self.write_on_device: 3, self.in_threads: 0.7,
        }
        action, = self.rng.choices(list(weights), list(weights.values()))
        action(self.rng.choice(self.arrays))


def make_source(seeds):
    """Returns C text that prints a line for each seed among its arguments."""
    lines = PRELUDE.splitlines()
    for seed in seeds:
        program = Program(seed)
        lines += [
            *program.globals,
            f"__attribute__((noinline)) static SumTy program{seed}(void) {{",
            "SumTy Sum = 0;", *program.lines, *program.frees, "return Sum;", "}",
        ]
    lines += [
        "int main(int Argc, char **Argv) {",
        "// Before the first construct, LLVM 19 knows no global's device address.",
        "#pragma omp target", ";",
        "for (int I = 1; I < Argc; ++I) {",
        *(f'if (atoi(Argv[I]) == {seed}) printf("{seed} %lu\\n", program{seed}());'
          for seed in seeds),
        "}", "}",
    ]
    return "\n".join(lines) + "\n"
