"""Runs each documentation page's sh and python blocks, in order, in one directory."""

import os
import re
import shutil
import sys
from pathlib import Path

import pytest
import soundfile

from linesift.stock import DEMO_CALL
from signals import load_demo_call
from toolchain import require_program, run_command

ROOT = Path(__file__).parents[1]
PAGES = {path.name: path for path in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]}
CODE_BLOCK_PATTERN = re.compile(r"^```(sh|python|c)\n(.*?)^```", re.M | re.S)
PROGRAMS_BY_KEYWORD = {
    "cmake ": "cmake",
    "cc ": "cc",
    "verify": "cc",
    "--board cortex": "qemu-system-arm",
}


def to_python(language, code):
    if language == "sh":
        command = ["bash", "-euo", "pipefail", "-c", code]
        return f"__import__('subprocess').run({command!r}, check=True)\n"
    if language == "c":  # written to a file if its first line is a filename comment
        filename_match = re.match(r"/\* (\S+) \*/", code)
        return (
            f"print({code!r}, file=open({filename_match[1]!r}, 'w'), flush=True)\n"
            if filename_match
            else ""
        )
    return code


@pytest.mark.parametrize(
    "page",
    [
        pytest.param(name, marks=[] if name == "README.md" else [pytest.mark.slow])
        for name, path in PAGES.items()
        if CODE_BLOCK_PATTERN.search(path.read_text())
    ],
)
def test_examples_run(page, tmp_path):
    shutil.copy(DEMO_CALL, tmp_path / "call.wav")
    for label, start in (("speech", 0), ("music", 64_000)):
        (tmp_path / "data" / label).mkdir(parents=True)
        for clip_index in range(4):
            clip = load_demo_call()[start : start + 62_000]
            soundfile.write(
                tmp_path / f"data/{label}/{clip_index}.wav", clip // (clip_index + 1), 8000
            )

    blocks = CODE_BLOCK_PATTERN.findall(PAGES[page].read_text())
    for keyword, program in PROGRAMS_BY_KEYWORD.items():
        if any(keyword in code for language, code in blocks if language == "sh"):
            require_program(program)
    (tmp_path / "page.py").write_text("".join(to_python(*block) for block in blocks))
    search_path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    run_command(sys.executable, "page.py", cwd=tmp_path, env=os.environ | {"PATH": search_path})


@pytest.mark.parametrize("page", PAGES)
def test_link_targets_and_anchors_exist(page):
    for target, anchor in re.findall(
        r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", PAGES[page].read_text()
    ):
        target_path = PAGES[page].parent / (target or page)
        assert target_path.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target_path.read_text(), re.M)
            assert anchor in [
                re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings
            ]
