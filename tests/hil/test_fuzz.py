import subprocess
from pathlib import Path

import pytest

import linesift
from toolchain import require_sanitisers

FUZZ_TARGET = Path(__file__).with_name("fuzz_agent.c")
CALL_REQUEST = b"\xfe\x06\xf0%c\x00\x03\x00\x50\x00" + b"\x00\x80" * 117
START_REQUEST, HOP_REQUEST = b"\xfe\x02\x00", b"\xfe\x03\xa0" + b"\x00\x80\xff\x7f" * 40
SEED_CORPUS = {
    "complete run": b"\xfe\x01\x00" + START_REQUEST + HOP_REQUEST * 5,
    "each API function_index": START_REQUEST
    + b"".join(CALL_REQUEST % function_index for function_index in range(12)),
    "hop before start": HOP_REQUEST,
    "truncated request": START_REQUEST + b"\xa5\x03\x00\xa0\x00\x01",
    "oversized length": b"\xa5\x03\x00\xff\xff",
    "only sync octets": b"\xa5" * 200,
    "reply kind in request": b"\xfe\x04\x00\xfe\x05\x00",
}


@pytest.mark.slow
def test_fuzzing_finds_no_agent_parser_fault(require_tools, run_hil):
    require_tools(**{"clang-16": "clang-16 libclang-rt-16-dev"})
    linesift.generate("sift", model="psigma", name="mine")
    assert run_hil("--export-agent", "sift", "-m", "psigma", "--name", "mine")[0] == 0
    flags = ["-g", "-fsanitize=fuzzer,address,undefined", "-fno-sanitize-recover=all", "-Isift"]
    require_sanitisers("clang-16", flags)
    sources = [FUZZ_TARGET, *Path("sift").glob("*.c")]
    subprocess.run(["clang-16", *flags, *sources, "-o", "fuzz"], check=True)
    Path("corpus").mkdir()
    for name, case in SEED_CORPUS.items():
        Path("corpus", name).write_bytes(case)
    command = ["./fuzz", "corpus", "-seed=1", "-runs=3000", "-max_len=1000"]
    process = subprocess.run(command, capture_output=True, text=True, errors="replace")
    assert process.returncode == 0 and "Done 3000 runs" in process.stderr, process.stderr[-3000:]
