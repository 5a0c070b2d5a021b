import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import soundfile

ROOT = Path(__file__).resolve().parents[2]


@pytest.mark.slow
def test_paper_benchmark_fills_every_table_of_its_page(clips):
    for split in ("train", "dev"):
        for clip in clips[:3]:
            directory = Path("corpus", split, clip.spans[0].label)
            directory.mkdir(parents=True)
            soundfile.write(directory / "a.wav", np.tile(clip.samples, 8), 8000)
    page = Path(shutil.copy(ROOT / "docs/papers.md", "page.md"))
    page.write_text(re.sub(r"(?<=-->\n)(\|.*\n)+", "", page.read_text("utf-8")), "utf-8")
    command = [sys.executable, ROOT / "benchmarks/papers", "corpus", "--draws=1", "--page", page]
    subprocess.run(command, check=True)
    text = page.read_text("utf-8")
    assert text.count("-->\n|") == text.count("-->") == 7
    assert Path("thresholds.png").exists()
