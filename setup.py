"""Has make build the Python package. plugin/hosts/hosts.mk has the rules."""

import os
import re
import subprocess
import sys
from pathlib import Path

from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext

# Without the CUDA Toolkit, its headers come from NVIDIA's wheels.
TOOLKITS = (os.environ.get("CUDA_HOME", "/usr/local/cuda"), "/opt/cuda", "/usr")
HAS_TOOLKIT = any(Path(folder, "include/nvrtc.h").exists() for folder in TOOLKITS)
CUDA_WHEELS = ("cuda-runtime", "cuda-crt", "cuda-cccl", "cuda-nvrtc", "cublas")


class Make(build_ext):  # type: ignore[misc]
    def run(self) -> None:
        settings = [f"PYTHON={sys.executable}", f"PACKAGE={self.build_lib}/gpuops"]
        if not HAS_TOOLKIT:
            wheels = [x for folder in sys.path for x in Path(folder).glob("nvidia/cu13")]
            settings += [f"CUDA_HOME={x}" for x in wheels[:1]]
            settings.append("CUDA_LIBRARIES=/usr/local/cuda/lib64")
        jobs = len(os.sched_getaffinity(0))
        subprocess.run(["make", "-s", f"-j{jobs}", "python-package", *settings], check=True)


setup(
    version=re.findall(r"^VERSION := (.*)", Path("Makefile").read_text(), re.MULTILINE)[0],
    packages=[],
    ext_modules=[Extension("gpuops._native", [], py_limited_api=True)],
    cmdclass={"build_ext": Make},
    setup_requires=[] if HAS_TOOLKIT else [f"nvidia-{name}==13.*" for name in CUDA_WHEELS],
    options={"bdist_wheel": {"py_limited_api": "cp311"}},
)
