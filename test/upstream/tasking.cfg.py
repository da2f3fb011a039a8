# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""libomp's tasking tests, which must pass on our libomp as on the stock one."""

import upstream_suite

upstream_suite.load(
    config, lit_config, "openmp/runtime/test/lit.site.cfg",
    "openmp/runtime/test/tasking",
)
header = f"{config.project}/test/upstream/ShortSleep.h"
config.substitutions = [
    (name, f"{value} -include {header}" if name == "%flags" else value)
    for name, value in config.substitutions
]
# These have many more threads than a CI machine has cores, so let them spin briefly.
config.environment["KMP_BLOCKTIME"] = "1ms"
if config.environment.pop("offload", None):
    config.environment["LD_PRELOAD"] = f"{config.build}/test/libstart-offload.so"
    # These assert that a target task runs on a helper thread, which the mode undoes.
    config.excludes = [*config.excludes, "affinity.cpp", "gtid.cpp"]
