"""One generated runtime serves models with and without each named output."""

from pathlib import Path

import linesift
from models import make_two_rate_net
from toolchain import CHECKED_FLAGS, build_program, run_command

STORED_DIRECTORY = Path(__file__).parents[1] / "stored"


def test_models_with_and_without_music_presence_match_host_engine(tmp_path):
    models = {
        "with_presence": make_two_rate_net(),
        "without_presence": make_two_rate_net(music_presence=False),
        "without_voice": STORED_DIRECTORY / "format1-net.npz",
        "mixture": "gmm",
    }
    directory, main_source = tmp_path / "generated", tmp_path / "main.c"
    for name, model in models.items():
        linesift.generate(directory, model=model, name=name, selftest=True)
    main_source.write_text(
        '#include "lsift_selftest.h"\nint main(void) { return lsift_selftest() != 0; }\n'
    )
    run_command(build_program(directory, main_source, *CHECKED_FLAGS, "-O0"))
