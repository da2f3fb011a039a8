# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""LLVM's offload suite for the host target."""

import upstream_suite
from offload_compiler import QUICK_LINK
from shell_format import CheckedFormat, CuredFormat

upstream_suite.load(
    config, lit_config, f"offload/test/{config.triple}/lit.site.cfg", "offload/test"
)
# Several map variables that they have not set. What lies on the stack, and so may
# pass for a pointer, would otherwise depend on the processor.
flags = f"-ftrivial-auto-var-init=zero {QUICK_LINK}"
config.substitutions = [
    (name, f"{value} {flags}" if name == "%flags" else value)
    for name, value in config.substitutions
]
config.environment["LD_LIBRARY_PATH"] = f"{config.build}/lib"
# libomp limits a league to one thread a core. On two cores, patched or not,
# api/ompx_3d.* and offloading/thread_state_* then get smaller teams than they
# expect.
config.environment["KMP_TEAMS_THREAD_LIMIT"] = "128"

if "OMP_SYNC_CHECK" in config.settings:
    # It writes past what it has mapped, and passes only as the pool has room.
    config.excludes = [*config.excludes, "low_alignment.c"]
    config.test_format = CheckedFormat({
        "possible": [
            # These keep two different copies on purpose.
            *(f"mapping/declare_mapper_nested_default_mappers{form}.cpp"
              for form in ("", "_array_subscript", "_ptr_subscript", "_var")),
            "mapping/declare_mapper_target_update.cpp", "mapping/ompx_hold/struct.c",
            "mapping/map_both_pointer_pointee.c",
            "mapping/target_data_array_extension_at_exit.c",
            "mapping/target_has_device_addr.c", "offloading/host_as_target.c",
            # This follows addresses of the host, and says that it fails on a GPU.
            "mapping/target_derefence_array_pointrs.cpp",
        ],
        "lead": [
            # These rely on the device's copy being older than the host's.
            "mapping/delete_inf_refcount.c", "offloading/back2back_distribute.c",
            # This hands a kernel an address of the host.
            "offloading/task_in_reduction_target.c",
            # This asks the device about itself.
            "api/omp_get_num_procs.c",
        ],
    })

if config.suite in ("llvm-offload-mirror", "llvm-offload-host"):
    with open(f"{config.project}/test/upstream/changed-by-cures.txt") as file:
        rows = [line.split() for line in file if not line.startswith("#")]
    cure = config.suite.rpartition("-")[2]
    config.test_format = CuredFormat({row[1] for row in rows if cure in row[0]})
