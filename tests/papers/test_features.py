import itertools

import librosa
import numpy as np
import pytest
import scipy.linalg
import scipy.signal
import soundfile

import linesift
from linesift import features
from linesift.cli import main
from linesift_reference.features import activity, improved, lpc, plp
from linesift_reference.features.stream import FeatureStream, count_feature_columns
from linesift_reference.model.frontend import FrontEnd
from linesift_reference.stages.analysis import Analyser, analyse_clip, split_into_hops
from linesift_reference.stages.level import compute_level
from signals import concatenate_extreme_signals, load_demo_call

FRONTEND = FrontEnd()
AUDIO = np.concatenate([load_demo_call()[8000:24000], load_demo_call()[70000:86000]])
ANALYSIS = analyse_clip(AUDIO, FRONTEND)
PADDED = np.pad(AUDIO / 32768, (176, 0))
WITH_DC = {"remove_dc": False}  # librosa does not remove DC


def extract_features(name, audio=AUDIO, **options):
    return features.extract(audio, name, rate=8000, **options)


def compute_librosa_magnitudes():
    return np.abs(librosa.stft(PADDED, n_fft=256, hop_length=80, window="hamming", center=False))


def stream_features(names, samples, chunk_sizes=(10**6,), frontend=FRONTEND):
    analyser, feature_stream = Analyser(frontend), FeatureStream(names, frontend)
    hops, rows = split_into_hops(samples), []
    for chunk_size in itertools.cycle(chunk_sizes):
        rows.append(feature_stream.push(analyser.push(hops[:chunk_size])))
        if not len(hops := hops[chunk_size:]):
            return np.vstack(rows)


def test_mfcc_matches_stream_output():
    frames = linesift.Stream("gmm", engine="float").push(AUDIO)
    assert extract_features("mfcc", model="gmm") == pytest.approx(frames.mfcc, abs=1e-4)


@pytest.mark.parametrize("width", [1, 4])
def test_delta_matches_librosa(width):
    expected = librosa.feature.delta(ANALYSIS.mfcc, width=2 * width + 1, axis=0, mode="nearest")
    assert extract_features("delta", delta_width=width) == pytest.approx(expected, abs=1e-4)


def test_improved_mfcc_matches_its_formula():
    mfcc = ANALYSIS.mfcc
    expected = mfcc * np.exp(-((mfcc - mfcc.mean(0)) ** 2) / (2 * mfcc.std(0) ** 2))
    assert extract_features("improved_mfcc") == pytest.approx(expected, abs=1e-3)


def test_improved_mfcc_preserves_a_constant_coefficient():
    constant = np.full((300, 2), -78.9)
    assert improved.compute_improved_mfcc(constant) == pytest.approx(constant)
    assert improved.ImprovedMfcc(250).push(constant) == pytest.approx(constant)


@pytest.mark.parametrize("frame_index", [5, 249, 399])
def test_streaming_improved_mfcc_uses_a_trailing_window(frame_index):
    clip = ANALYSIS.mfcc[max(frame_index - 249, 0) : frame_index + 1, 1:]
    assert stream_features(["improved_mfcc"], AUDIO)[frame_index] == pytest.approx(
        improved.compute_improved_mfcc(clip)[-1]
    )


def test_zcr_centroid_and_rolloff_match_librosa():
    crossings = librosa.feature.zero_crossing_rate(
        PADDED, frame_length=256, hop_length=80, center=False
    )
    assert pytest.approx(crossings * 256, abs=1e-3) == extract_features("zcr", **WITH_DC).T * 255
    spectra = {"S": compute_librosa_magnitudes()[:128], "freq": np.arange(128) * 31.25}
    centroid = librosa.feature.spectral_centroid(**spectra)
    assert pytest.approx(centroid, rel=1e-5) == extract_features("centroid", **WITH_DC).T
    rolloff = librosa.feature.spectral_rolloff(**spectra)
    assert pytest.approx(rolloff) == extract_features("rolloff", **WITH_DC).T


def test_flux_is_the_distance_between_normalised_spectra():
    spectra = librosa.util.normalize(compute_librosa_magnitudes()[:128], norm=1)
    expected = [
        scipy.linalg.norm(current - previous) for previous, current in itertools.pairwise(spectra.T)
    ]
    assert extract_features("flux", **WITH_DC)[1:, 0] == pytest.approx(expected, abs=1e-6)


def test_low_energy_is_the_fraction_of_frames_below_half_the_mean_rms():
    rms = librosa.feature.rms(y=PADDED, frame_length=256, hop_length=80, center=False)[0]
    windows = [rms[max(n - 99, 0) : n + 1] for n in range(len(rms))]
    expected = [np.mean(window < window.mean() / 2) for window in windows]
    assert extract_features("low_energy", **WITH_DC)[:, 0] == pytest.approx(expected, abs=1e-6)


def test_lpc_solves_the_normal_equations():
    for frame, actual in zip(
        ANALYSIS.frames * FRONTEND.taper, extract_features("lpc"), strict=True
    ):
        autocorrelation = np.correlate(frame, frame, "full")[255:266]
        assert actual == pytest.approx(
            -scipy.linalg.solve_toeplitz(autocorrelation[:10], autocorrelation[1:]), abs=2e-3
        )


def test_lsf_are_the_root_angles_of_the_sum_and_difference_polynomials():
    frames = analyse_clip(np.concatenate([AUDIO, concatenate_extreme_signals()]), FRONTEND).frames
    polynomials = lpc.compute_lpc(frames, FRONTEND.taper)
    for coefficients, actual in zip(
        np.pad(polynomials, ((0, 0), (0, 1))), lpc.compute_lsf(polynomials), strict=True
    ):
        angles = np.sort(
            np.angle(
                [
                    *np.roots(coefficients + coefficients[::-1]),
                    *np.roots(coefficients - coefficients[::-1]),
                ]
            )
        )
        interior_angles = angles[(angles > 1e-7) & (angles < np.pi - 1e-7)]
        assert actual == pytest.approx(interior_angles * 4000 / np.pi, abs=0.01)


def compute_scipy_plp(bands):
    """Return the log all-pole spectrum of one frame at 1,025 frequencies, using SciPy."""
    omega_squared = (2 * np.pi * 600 * np.sinh(np.linspace(0, np.arcsinh(4000 / 600), 17))) ** 2
    loudness = (
        bands
        * (omega_squared + 56.8e6)
        * omega_squared**2
        / ((omega_squared + 6.3e6) ** 2 * (omega_squared + 0.38e9))
    ) ** (1 / 3)
    loudness[[0, 16]] = loudness[[1, 15]]
    autocorrelation = scipy.fft.dct(loudness, 1)[:13] / 32
    coefficients = scipy.linalg.solve_toeplitz(autocorrelation[:12], autocorrelation[1:])
    response = scipy.signal.freqz(1, [1, *-coefficients], 1025, include_nyquist=True)[1]
    return np.log((autocorrelation[0] - coefficients @ autocorrelation[1:]) * np.abs(response) ** 2)


def test_bark_filter_has_a_flat_top_and_slopes_of_10_and_25_db_per_bark():
    barks = 6 * np.arcsinh(np.arange(128) * 31.25 / 600) - 6 * np.arcsinh(4000 / 600) * 10 / 16
    expected_db = np.interp(barks, [-20.5, -0.5, 0.5, 20.5], [-200, 0, 0, -500])
    assert 10 * np.log10(plp.BARK_BANK[10]) == pytest.approx(expected_db, abs=1e-6)


def test_plp_is_the_all_pole_model_of_loudness():
    expected = [compute_scipy_plp(bands)[::64] for bands in plp.compute_bark_bands(ANALYSIS.power)]
    assert extract_features("plp") == pytest.approx(np.array(expected), abs=0.01)


def test_rasta_plp_filters_the_log_bands_over_time():
    logs = np.log(plp.compute_bark_bands(ANALYSIS.power))
    filtered = scipy.signal.lfilter([0.2, 0.1, 0, -0.1, -0.2], [1, -0.94], logs - logs[0], axis=0)
    expected = [np.fft.irfft(compute_scipy_plp(bands))[:13] for bands in np.exp(filtered)]
    assert extract_features("rasta_plp") == pytest.approx(np.array(expected), abs=0.01)


@pytest.mark.parametrize("name", features.NAMES)
def test_streaming_features_are_independent_of_chunking_and_level(name):
    expected = stream_features([name], AUDIO)
    assert expected.shape == (400, count_feature_columns([name], FRONTEND))
    assert stream_features([name], AUDIO, (1, 2, 7, 130)) == pytest.approx(expected, abs=1e-6)
    # The mean that remove_dc subtracts is rounded to one LSB, so it does not scale exactly.
    quiet_rows, loud_rows = (
        stream_features([name], audio, frontend=FrontEnd(**WITH_DC))
        for audio in (AUDIO, AUDIO / 16384)
    )
    assert loud_rows[20:] == pytest.approx(quiet_rows[20:], abs=0.02)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "audio", [concatenate_extreme_signals(), np.zeros(800), np.zeros(80), np.zeros(79)]
)
def test_features_are_finite_for_extreme_input(audio):
    rows = extract_features(features.NAMES, audio)
    assert rows.shape == (len(audio) // 80, len(features.columns(features.NAMES)))
    assert np.isfinite(rows).all()


def test_lpc_silence_flags_background_but_not_weak_hiss():
    rng = np.random.default_rng(0)
    samples = scipy.signal.lfilter([3e-4], [1, -0.95], rng.standard_normal(32000))
    samples[8000:16000] += AUDIO[16000:24000] / 32768
    samples[24000:] += 7e-4 * np.diff(rng.standard_normal(8001))  # adds only 3 dB
    is_silent = activity.detect_lpc_silence(analyse_clip(samples, FRONTEND).frames, FRONTEND.taper)
    assert is_silent[5:95].all() and is_silent[205:295].all()
    assert not is_silent[105:195].any() and not is_silent[305:].any()


def test_lpc_silence_does_not_flag_stationary_music():
    frames = analyse_clip(load_demo_call()[70000:110000], FRONTEND).frames
    assert activity.detect_lpc_silence(frames, FRONTEND.taper).mean() < 0.02


def test_singer_detector_finds_phrases_above_the_accompaniment():
    time = np.arange(48000) / 8000
    has_vocals = time % 1 > 0.4
    samples = 0.02 * np.sin(2000 * time) + 0.1 * np.sin(3100 * time) * has_vocals
    is_detected = activity.detect_dominant_singer(compute_level(split_into_hops(samples)), 7)
    assert np.mean(is_detected == has_vocals[::80]) > 0.95


def test_features_command_writes_csv_and_npy(capfd):
    soundfile.write("a.wav", np.column_stack([AUDIO * 0, AUDIO]), 8000)
    command = ["features", "a.wav", "--features", "MFCC, rasta-plp,zcr", "--channel", "1"]
    command += ["--cepstra", "5", "--no-c0"]
    assert main([*command, "-o", "a.npy"]) == main(command) == 0
    expected = extract_features("mfcc,rasta_plp,zcr", cepstra=5, c0=False)
    assert np.array_equal(np.load("a.npy"), expected)
    table = np.genfromtxt(capfd.readouterr().out.splitlines(), delimiter=",", names=True)
    assert table.dtype.names[:2] == ("time", "mfcc_1") and table.dtype.names[-1] == "zcr"
    assert np.array(table.tolist())[:, 1:] == pytest.approx(expected, rel=1e-5)
    assert table["time"][[0, -1]].tolist() == [0, 3.99]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ([], "a.wav: has 2 channels"),
        (["--channel", "2"], "channel must be an integer from 0 to 1"),
        (["--mix", "--features", "pitch"], "unknown feature 'pitch'"),
        (["--mix", "--features", "zcr,zcr"], "duplicate feature 'zcr'"),
        (["--mix", "--format", "csv", "-o", "a.wav"], "is an input too"),
    ],
)
def test_features_command_reports_invalid_options(options, message, capfd):
    soundfile.write("a.wav", np.column_stack([AUDIO, AUDIO]), 8000)
    assert main(["features", "a.wav", *options]) == (2 if "feature" in message else 1)
    assert message in capfd.readouterr().err
