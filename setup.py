"""Builds one extension per .pyx file, from the C sources that its first lines name."""

import os
import sysconfig
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext

# Without contraction, every SIMD target rounds alike.
FLAGS = ["-std=c11", "-O3", "-ffp-contract=off", "-fno-math-errno", "-fvisibility=hidden", "-g0"]
STRICT_FLAGS = ["-Wall", "-Wextra", "-Wshadow", "-Wvla", "-Werror"]
TARGET_FLAGS = {"baseline": []}
if sysconfig.get_platform().endswith("x86_64"):
    TARGET_FLAGS["avx2"] = ["-mavx2", "-mfma", "-mbmi", "-mbmi2", "-mpopcnt"]
    TARGET_FLAGS["avx512"] = TARGET_FLAGS["avx2"] + [
        f"-mavx512{part}" for part in ("f", "bw", "dq", "vl")
    ]
SHARED_MODULE = "pyshape._native._memoryviews"  # Cython's support code, compiled once

SANITIZE = ["-fsanitize=address,undefined,float-cast-overflow", "-fno-sanitize-recover=all"]
SANITIZE += ["-fno-wrapv", "-O1", "-g1"]  # Python's own -fwrapv would hide signed overflow
# Most tests run on a wide target, which is four times faster without these checks. The baseline,
# compiled from the same source, keeps them.
SANITIZE_WIDE = ["-O3", "-fno-sanitize=null,object-size,pointer-overflow"]
SANITIZE_WIDE += ["-fno-sanitize-address-use-after-scope"]
if not os.environ.get("PYSHAPE_SANITIZE"):
    SANITIZE = SANITIZE_WIDE = []


class BuildForEachTarget(build_ext):
    """Compiles each *.simd.c once per SIMD target, and the rest of csrc/ once."""

    def finalize_options(self) -> None:
        super().finalize_options()
        self.parallel = self.parallel or os.cpu_count()

    def build_extension(self, extension: Extension) -> None:
        core = [source for source in extension.sources if source.startswith("csrc")]
        flags = FLAGS + (STRICT_FLAGS if os.environ.get("PYSHAPE_WERROR") else [])
        extension.sources = [source for source in extension.sources if source not in core]
        extension.depends += core
        for target, target_flags in TARGET_FLAGS.items():
            sanitize = SANITIZE if target == "baseline" else SANITIZE + SANITIZE_WIDE
            extension.extra_objects += self.compiler.compile(
                [source for source in core if target == "baseline" or source.endswith(".simd.c")],
                output_dir=str(Path(self.build_temp, extension.name, target)),
                macros=[("PS_TARGET", target)],
                include_dirs=extension.include_dirs,
                extra_postargs=flags + target_flags + sanitize,
            )
        super().build_extension(extension)


def extension(name: str, sources: list[str]) -> Extension:
    return Extension(
        name,
        sources,
        include_dirs=["csrc"],
        depends=sorted(str(header) for header in Path("csrc").rglob("*.h")),
        define_macros=[("Py_LIMITED_API", "0x030B0000")],
        py_limited_api=True,
        extra_compile_args=["-O2", "-g0", *SANITIZE],
        extra_link_args=SANITIZE,
        libraries=["m"],
    )


setup(
    ext_modules=cythonize(
        [
            extension(".".join(path.with_suffix("").parts), [str(path)])
            for path in sorted(Path("pyshape").rglob("*.pyx"))
        ]
        + [extension(SHARED_MODULE, ["build/cython/_memoryviews.c"])],
        build_dir="build/cython",
        shared_utility_qualified_name=SHARED_MODULE,
        compiler_directives={"language_level": 3, "boundscheck": False, "wraparound": False},
    ),
    cmdclass={"build_ext": BuildForEachTarget},
    options={"bdist_wheel": {"py_limited_api": "cp311"}},
)
