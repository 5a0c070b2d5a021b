"""Runs CMSIS-DSP's MFCC on a board, with linesift's window, mel bands and DCT."""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from downloads import fetch_cmsis_source

from linesift_hil.program import ProgramResult, run_program
from linesift_reference.errors import require
from linesift_reference.model.frontend import FrontEnd
from linesift_reference.signals import Floats, Samples, to_pcm
from linesift_reference.stages.analysis import analyse_clip
from linesift_reference.stages.mfcc import compute_log_mel, compute_mfcc

DRIVER_PATH = Path(__file__).parent / "c" / "cmsis_mfcc.c"
UNROLL_FLAG = "-DARM_MATH_LOOPUNROLL"
FLAG_SETS = ("-O2", f"-Ofast {UNROLL_FLAG}", f"-O2 -ffast-math -funroll-loops {UNROLL_FLAG}")
FLAG_SETS += (f"-Ofast -funroll-loops {UNROLL_FLAG}",)
# GCC compiles CMSIS-DSP's Helium intrinsics to slow code, so the Cortex-M55 uses Clang.
CLANG_BOARDS = {"cortex-m55": DRIVER_PATH.with_name("cortex-m55-clang.toml")}
MAX_MEDIAN_ERROR = 0.05  # absolute; the cepstra have magnitudes in the tens
COMMON_FUNCTIONS = "absmax scale mult cmplx_mag dot_prod mat_vec_mult cfft cfft_init mfcc mfcc_init"
FUNCTIONS = {
    "q15": f"{COMMON_FUNCTIONS} divide abs shift rfft rfft_init cfft_radix4",
    "f32": f"{COMMON_FUNCTIONS} offset vlog rfft_fast rfft_fast_init cfft_radix8",
}
HELPERS = "scale_q31 vlog_q31 offset_q31 shift_q31 sqrt_q31 bitreversal bitreversal2"
TABLES = "common_tables const_structs mve_tables"


def run_cmsis(board: str, data_type: str, flags: str, samples: Samples) -> ProgramResult:
    """`data_type` is q15 or f32. Raises if the cepstra differ from the float reference."""
    source_directory, frontend = fetch_cmsis_source(), FrontEnd()
    analysis = analyse_clip(samples, frontend)
    includes = [
        f"-I{path}" for path in (source_directory / "Include", source_directory / "PrivateInclude")
    ]
    with TemporaryDirectory() as directory:
        Path(directory, "library.h").write_text(
            _render_includes(source_directory, data_type) + _render_tables(frontend, data_type)
        )
        result = run_program(
            CLANG_BOARDS.get(board, board),
            [DRIVER_PATH],
            counted_function="run_counted_step",
            input_data=to_pcm(analysis.frames).astype("<i2").tobytes(),
            extra_flags=[
                *includes,
                f"-I{directory}",
                f"-I{DRIVER_PATH.parent}",
                f"-D{data_type.upper()}",
                "-flax-vector-conversions",
                *flags.split(),
            ],
        )
    # CMSIS-DSP applies the mel filters to magnitudes, not to powers.
    expected = compute_mfcc(compute_log_mel(np.sqrt(analysis.power), frontend), frontend)
    cepstra = np.frombuffer(result.output, "<i2").reshape(expected.shape) / 128
    error = np.median(np.abs(cepstra - expected))
    require(
        error < MAX_MEDIAN_ERROR,
        f"CMSIS-DSP {data_type} with {flags} on {board}: median MFCC error {error:.3f}",
    )
    return result


def _render_includes(source_directory: Path, data_type: str) -> str:
    """Include all sources in one translation unit, so that the compiler can inline across them."""
    names = [f"{name}_{data_type}" for name in FUNCTIONS[data_type].split()]
    names += f"{HELPERS} {TABLES}".split()
    paths = {path.stem: path for path in source_directory.glob("Source/*/arm_*.c")}
    return "".join(f'#include "{paths[f"arm_{name}"]}"\n' for name in names)


def _render_tables(frontend: FrontEnd, data_type: str) -> str:
    def render_array(ctype: str, name: str, values: Floats) -> str:
        return f"static const {ctype} {name}[] = {{{', '.join(map(str, values.ravel()))}}};\n"

    nonzero_mask = frontend.mel_bank > 0
    float_tables = {
        "dct": frontend.dct,
        "weights": frontend.mel_bank[nonzero_mask],
        "window": frontend.taper,
    }
    return "".join(
        [
            f"#define BAND_COUNT {frontend.bands}\n",
            f"#define COEFFICIENT_COUNT {frontend.coefficient_count}\n",
            render_array("uint32_t", "first_bins", nonzero_mask.argmax(axis=1)),
            render_array("uint32_t", "lengths", nonzero_mask.sum(axis=1)),
            *(
                render_array("q15_t", name, to_pcm(values))
                if data_type == "q15"
                else render_array("float", name, values)
                for name, values in float_tables.items()
            ),
        ]
    )
