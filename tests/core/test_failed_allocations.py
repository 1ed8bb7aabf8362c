"""Each allocation in the C core is made to fail in turn: that must be an error, never a crash or a leak."""

import os
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

HERE = Path(__file__).parent
ROOT = HERE.parents[1]
ALLOCATORS = ("malloc", "calloc", "realloc", "free")


@pytest.mark.skipif(sys.platform != "linux", reason="needs the GNU linker's --wrap")
def test_every_failed_allocation_is_a_memory_error(tmp_path):
    for name in ("csrc", "service"):
        shutil.copytree(ROOT / name, tmp_path / name, ignore=shutil.ignore_patterns("*.so", "__pycache__"))
    emit = "from build_core import builder; builder.emit_c_code('native.c')"
    subprocess.run([sys.executable, "-c", emit], cwd=tmp_path, env={"PYTHONPATH": "csrc"}, check=True)
    subprocess.run(
        [
            os.environ.get("CC", "cc"),
            *[
                "-shared",
                "-fPIC",
                "-std=c11",
                "-ffp-contract=off",
                "-Icsrc",
                f"-I{sysconfig.get_path('include')}",
            ],
            *[f"-Wl,--wrap={name}" for name in ALLOCATORS],
            *["native.c", HERE / "failing_allocator.c", *tmp_path.glob("csrc/**/*.c")],
            *["-lm", "-o", "service/oddsmith/core/_native.abi3.so"],
        ],
        cwd=tmp_path,
        check=True,
    )
    run = subprocess.run(
        [sys.executable, HERE / "starved_core.py"],
        env=os.environ | {"PYTHONPATH": str(tmp_path / "service")},
        capture_output=True,
        text=True,
    )
    assert run.returncode == 0, run.stdout + run.stderr
