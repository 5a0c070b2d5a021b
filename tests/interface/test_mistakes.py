"""Common user errors in options and file names."""

import json
import pickle
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import linesift
from linesift.corpus import read_rows
from linesift.stock import DEMO_CALL


@pytest.fixture
def data(save_audio, speech, music):
    for label, samples in (("Talk, loud", speech), ("hold", music)):
        save_audio(f"data/{label}/clip.wav", samples[:48_000])
    return "data"


def test_options_accept_numpy_values(data, speech):
    def compute_results(int_type, float_type, bool_type):
        options = {"gaussians": int_type(2), "bands": int_type(20), "average": float_type(0.25)}
        model = linesift.train(
            data, method="gmm", channel=bool_type(0), hold_out=float_type(0), **options
        )
        stream_options = {
            "model": model,
            "silence_level": int_type(-40),
            "bias": {"hold": float_type(0.5)},
        }
        return (
            model.build_header(),
            linesift.Stream(hangover=float_type(0.5), **stream_options)
            .push(speech)
            .steady.tolist(),
            linesift.classify(speech, rate=float_type(8000), **stream_options),
            linesift.evaluate(data, hangover=int_type(1), **stream_options).as_dict(),
            linesift.features.extract(speech, rate=8000, bands=int_type(40)).tolist(),
        )

    assert compute_results(np.int8, np.float32, np.bool_) == compute_results(int, float, bool)


def test_options_do_not_change_reported_model_hash(run_cli, data):
    stdout = run_cli("classify", "--demo", "-f", "json", "--silence-level", 0, "--hangover", 1).out
    assert json.loads(stdout)["model"] == linesift.load_model().hash
    assert json.loads(stdout)["segments"][0]["label"] == "silence"

    model = linesift.train(data, method="psigma", channel=False, hold_out=0)
    report = pickle.loads(pickle.dumps(linesift.evaluate(data, model=model, silence_level=0)))
    assert (report.as_dict()["model"], report.as_dict()["accuracy"]) == (model.hash, 0)


def test_concurrent_pushes_preserve_frame_count(speech):
    stream = linesift.Stream("psigma")
    with ThreadPoolExecutor(4) as pool:
        frames = pool.map(stream.push, [speech[:8037]] * 200)
    assert sum(map(len, frames)) == 200 * 8037 // 80


def test_resume_distinguishes_zero_from_unset(run_cli):
    assert run_cli("classify", "--demo", "-o", "out/", "--silence-level", 0).status == 0
    assert "other options" in run_cli("classify", "--demo", "-o", "out/", "--resume").err


@pytest.mark.parametrize(
    "command",
    [
        "classify --demo --bias speech=99",
        "classify --demo --bias talk=1",
        "classify --demo --silence-level 40",
        "classify --demo --keep talk",
        "classify --demo --rate 5",
        "classify --demo --plot call.pgf",
        "extract --demo --pad -1 -o a.wav",
        "extract --demo --split -o a.wav",
        "extract --demo -o a.mp3",
        "features a.wav --low 3000 --high 300",
        "features a.wav --low 300 --high 400 --bands 40",
        "features a.wav --features telepathy",
        "train data --method gmm --low 3000 --high 300 -o new.npz",
        "train data --method gmm --gaussians 0 --hold-out 0 -o new.npz",
        "train data --method gmm --units 8 -o new.npz",
    ],
)
def test_invalid_value_exits_with_status_2(run_cli, data, command):
    status, stdout, stderr = run_cli(*command.split())
    assert (status, stdout, stderr.count("\n")) == (2, "", 1)


@pytest.mark.parametrize("existing_file", ["first.wav", "mine.npz"])
@pytest.mark.parametrize(
    "command", ["classify -o", "features --format csv -o", "hil --board cortex-m4 --junit"]
)
def test_text_output_does_not_overwrite_audio_or_model(run_cli, command, existing_file):
    Path(existing_file).write_text("original")
    assert run_cli(*command.split(), existing_file, DEMO_CALL).status == 1
    assert Path(existing_file).read_text() == "original"


@pytest.mark.parametrize(
    ("output", "expected_message"), [("gmm", "stock model"), ("models/", "a directory")]
)
def test_train_rejects_ambiguous_output_name(run_cli, data, output, expected_message):
    assert expected_message in run_cli("train", data, "--method", "psigma", "-o", output).err
    assert not Path(output).exists()


def test_rejects_model_file_as_audio(run_cli):
    linesift.load_model("gmm").save("mine.npz")
    assert "is a model" in run_cli("verify", "mine.npz").err
    assert "is a model" in run_cli("evaluate", "mine.npz").err


def test_rejects_json_as_corpus_list(run_cli):
    run_cli("classify", "--demo", "-o", "all.json")
    assert "not JSON" in run_cli("evaluate", "all.json").err


@pytest.mark.parametrize("command", ["generate -o", "extract --demo -o a.wav --keep"])
def test_empty_argument_writes_nothing(run_cli, command):
    assert run_cli(*command.split(), "").status == 2
    assert not list(Path().iterdir())


def test_selects_class_name_with_comma(run_cli, data):
    options = "--method", "gmm", "--no-channel", "--hold-out", 0, "--classes", "hold, talk, loud"
    assert run_cli("train", data, *options, "-o", "mine.npz").status == 0
    stdout = run_cli(
        "classify", "--demo", "-m", "mine.npz", "-f", "json", "--keep", "Talk, loud"
    ).out
    assert {segment["label"] for segment in json.loads(stdout)["segments"]} == {"Talk, loud"}


def test_accepts_class_directories_as_inputs(data, save_audio, speech, music):
    assert read_rows(sorted(Path(data).iterdir())) == read_rows(data)
    save_audio("more/speech/anna/a.wav", speech)
    save_audio("more/music/band/b.wav", music)
    assert read_rows(["more/music", "more/speech"]) == read_rows("more")
    assert {row.label for row in read_rows([data, "more"])} == {
        *("Talk, loud", "hold", "music", "speech")
    }
