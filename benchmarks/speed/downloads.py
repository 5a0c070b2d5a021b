"""Downloads and caches the sources and weights of the libraries that are compared."""

import os
import shutil
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

from linesift_reference.errors import require

CMSIS_VERSION, SILERO_VERSION = "1.10.3", "6.3"
CACHE_DIRECTORY = (
    Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "linesift-peers"
)


def run_command(*command: str | Path, cwd: Path | None = None) -> str:
    require(shutil.which(command[0]), f"{command[0]} is not installed")
    process = subprocess.run(command, cwd=cwd, capture_output=True, text=True, check=False)
    require(not process.returncode, f"{' '.join(map(str, command))} failed:\n{process.stderr}")
    return process.stdout


def fetch_cmsis_source() -> Path:
    options = ["--no-binary=cmsisdsp", "--no-build-isolation"]
    return _fetch_package(
        f"cmsisdsp=={CMSIS_VERSION}", lambda *arguments: _download_with_pip(*arguments, *options)
    )


def fetch_silero_weights() -> Path:
    """Extract the weights from the wheel, since installing it would also install PyTorch."""
    return (
        _fetch_package(f"silero-vad=={SILERO_VERSION}", _download_with_pip)
        / "data"
        / "silero_vad.onnx"
    )


def fetch_opus_source() -> Path:
    return _fetch_package("opus", _download_apt_source)


def _fetch_package(package: str, download: Callable[[str, Path], Path]) -> Path:
    """Download and unpack `package` unless cached; return the archive's root directory."""
    directory = CACHE_DIRECTORY / package.replace("==", "-")
    if not directory.exists():
        CACHE_DIRECTORY.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(dir=CACHE_DIRECTORY) as temporary_directory:
            archive = download(package, Path(temporary_directory))
            unpack_directory = Path(temporary_directory, "content")
            shutil.unpack_archive(
                archive, unpack_directory, "zip" if archive.suffix == ".whl" else "gztar"
            )
            unpack_directory.rename(directory)
    return next(path for path in directory.iterdir() if path.suffix != ".dist-info")


def _download_with_pip(requirement: str, directory: Path, *options: str) -> Path:
    run_command(
        sys.executable, "-m", "pip", "download", "--no-deps", *options, requirement, cwd=directory
    )
    return next(directory.iterdir())


def _download_apt_source(package: str, directory: Path) -> Path:
    """Download with private package lists, which requires neither root nor a deb-src entry."""
    line_format = "deb-src $(REPO_URI) $(RELEASE) main"
    filters = ["Label: Debian", "Identifier: Packages"]
    mirrors = run_command("apt-get", "indextargets", "--format", line_format, *filters).splitlines()
    require(mirrors, "apt has no Debian package index: run apt-get update")
    (directory / "sources.list").write_text(mirrors[0])
    (directory / "lists" / "partial").mkdir(parents=True)
    apt_directories = {
        "Cache": directory,
        "Etc::SourceParts": directory,
        "State::Lists": directory / "lists",
    }
    apt_command = ["apt-get", *(f"-oDir::{key}={path}" for key, path in apt_directories.items())]
    run_command(*apt_command, "update")
    run_command(*apt_command, "source", "--download-only", package, cwd=directory)
    return next(directory.glob("*.orig.tar.gz"))
