"""Compiles the host engine. Everything else is in pyproject.toml."""

import importlib.util
import sys
import sysconfig

from setuptools import setup

# The engine's capacities and constant tables come from the generator, which is not installed yet.
sys.path[:0] = ["reference", "codegen"]
spec = importlib.util.spec_from_file_location("linesift_firmware", "firmware/__init__.py")
sys.modules[spec.name] = importlib.util.module_from_spec(spec)

X86 = sysconfig.get_platform().endswith(("x86_64", "amd64", "universal2"))
BUILDS = ["create_baseline_builder", "create_avx2_builder"] if X86 else ["create_baseline_builder"]
# Free-threaded Python has no stable ABI, so there the wheel is for that one version.
STABLE_ABI = {} if sysconfig.get_config_var("Py_GIL_DISABLED") else {"py_limited_api": "cp314"}

setup(
    cffi_modules=[f"codegen/linesift_codegen/engine/build.py:{build}" for build in BUILDS],
    options={"build_ext": {"force": True}, "bdist_wheel": STABLE_ABI},
)
