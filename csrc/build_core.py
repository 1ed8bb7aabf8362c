"""Tells cffi how to compile the kernels into `oddsmith.core._native`."""

import re
from pathlib import Path

from cffi import FFI

# Relative, because setuptools wants source paths below the project's root.
ROOT = Path("csrc")

# Error-free transformations and seeded simulations need each operation rounded as written, so the
# compiler may not fuse any; kernels that want a fused multiply-add ask for one.
FLAGS = ["-std=c11", "-O3", "-ffp-contract=off", "-fno-math-errno", "-fvisibility=hidden"]


def declarations() -> str:
    """The public header and those it includes, without the preprocessor lines that cffi cannot read."""
    text = (ROOT / "oddsmith.h").read_text()
    text = re.sub(r'^#include "(.+)"$', lambda line: (ROOT / line[1]).read_text(), text, flags=re.MULTILINE)
    return re.sub(r"^#.*$", "", text, flags=re.MULTILINE)


builder = FFI()
builder.cdef(declarations())
builder.set_source(
    "oddsmith.core._native",
    '#include "oddsmith.h"',
    sources=sorted(map(str, ROOT.rglob("*.c"))),
    depends=sorted(map(str, ROOT.rglob("*.h"))),
    include_dirs=[str(ROOT)],
    libraries=["m"],
    extra_compile_args=FLAGS,
)
