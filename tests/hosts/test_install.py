"""Installing the package. The other tests run on the wheel that `make test-hosts` installs."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import gpuops
from cases import EXAMPLES, ROOT, python


def output_of(*command, **options):
    return subprocess.run(command, check=True, text=True, stdout=subprocess.PIPE, **options).stdout


def test_wheel_has_the_simulator(tmp_path):
    simulator = Path(sys.executable).with_name("gpuops-sim")
    assert "irfft" in output_of(simulator, "ops", cwd=tmp_path)
    assert subprocess.run([simulator, "validate", "absent.json"], cwd=tmp_path).returncode == 2


def test_types_reach_a_users_checker(tmp_path):
    program = "import gpuops\ngpuops.fft([1.0], norm='none')\ngpuops.load('g.json').inputs + 1\n"
    command = [sys.executable, "-m", "mypy", "--follow-imports=silent", "-c", program]
    report = subprocess.run(command, cwd=tmp_path, text=True, stdout=subprocess.PIPE).stdout
    assert 'Argument "norm" to "fft"' in report
    assert "Found 2 errors" in report


def test_importing_loads_no_framework():
    program = "import sys, gpuops; print({'torch', 'jax', 'dask', 'scipy'} & set(sys.modules))"
    assert python("-c", program) == "set()\n"


def test_git_url_installs_a_package_that_finds_nvrtc_in_its_wheel(tmp_path):
    checkout, environment = tmp_path / "checkout", tmp_path / "environment"
    shutil.copytree(ROOT, checkout, ignore=shutil.ignore_patterns(".*", "build*", "*.egg-info"))
    author = "-c", "user.name=test", "-c", "user.email=test@example.invalid"
    for command in ("init",), ("add", "."), (*author, "commit", "--no-gpg-sign", "-m", "All"):
        output_of("git", *command, cwd=checkout)
    python("-m", "venv", environment)
    packages = f"gpuops @ git+{checkout.as_uri()}", "nvidia-cuda-nvrtc==13.*"
    output_of(environment / "bin/pip", "install", *packages, env=os.environ | {"CFLAGS": "-O0"})
    shutil.rmtree(checkout)

    def installed(program, *arguments):
        variables = {key: x for key, x in os.environ.items() if key != "LD_LIBRARY_PATH"}
        return output_of(environment / "bin" / program, *arguments, cwd=tmp_path, env=variables)

    assert "matches NumPy: True" in installed("python", EXAMPLES / "fused.py")
    explain = "explain", EXAMPLES / "signal.json", "--target", "sm_90", "--ptx"
    assert ".target sm_90" in installed("gpuops-sim", *explain)
    program = f"""if True:
        import gpuops
        gpuops.load({str(EXAMPLES / "signal.json")!r}).explain(target="sm_90", format="ptx")
        print(gpuops.__version__, *(x for x in open("/proc/self/maps") if "libnvrtc.so" in x))"""
    version, *mapped = installed("python", "-c", program).split()
    assert version == gpuops.__version__
    assert mapped[-1].startswith(str(environment))
