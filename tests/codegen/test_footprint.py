import json

import pytest

import linesift
from linesift.cli import main
from linesift_codegen.footprint import estimate_footprint
from linesift_codegen.quantise.schedule import build_context_schedule
from linesift_hil.board import load_board
from linesift_hil.run import run_board
from linesift_hil.tools import describe_missing_tools
from linesift_reference.methods import METHODS
from models import STOCK_MODELS, make_random_model
from signals import load_demo_call
from toolchain import report_missing_tool


def test_info_reports_footprint_estimates(capsys):
    assert main(["info", "gmm", "--json"]) == 0
    footprint = json.loads(capsys.readouterr().out)["footprint"]
    assert footprint.items() > estimate_footprint(linesift.load_model("gmm"))._asdict().items()
    assert footprint["table_bytes"] < footprint["flash_bytes"]


@pytest.mark.slow
@pytest.mark.parametrize(
    "name", [*STOCK_MODELS, *(f"{method}-{seed}" for method in METHODS for seed in (0, 1))]
)
def test_estimates_are_within_10_percent_of_emulator(name):
    if missing_tools := describe_missing_tools(load_board("cortex-m4")):
        report_missing_tool(missing_tools)
    method, _, seed = name.partition("-")
    model = make_random_model(method, int(seed)) if seed else linesift.load_model(name)
    mfcc = name != "small" and name != "net-0"
    report = run_board("cortex-m4", model, {"call": load_demo_call()[24_000:104_000]}, mfcc=mfcc)
    flash_bytes, state_bytes, *instructions = estimate_footprint(model)
    measured = (report.flash_bytes, report.state_bytes, report.cost.mean)
    assert (flash_bytes, state_bytes, instructions[not mfcc]) == pytest.approx(measured, rel=0.1)


@pytest.mark.parametrize("pooling", [4, 8])
@pytest.mark.parametrize("context_units", [8, 64, 128])
def test_context_slices_are_scheduled_between_pooling_and_output(pooling, context_units):
    sizes = {"dense": 24, "units": 16, "context_dense": 48, "context_units": context_units}
    schedule = build_context_schedule(72, 8, sizes | {"pooling": pooling})
    assert len(schedule) == 2 * pooling
    assert sum(schedule[-6:] + schedule[:2]) == sum(schedule) == (48 + context_units) // 8
