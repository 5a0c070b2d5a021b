import math
from operator import attrgetter

import numpy as np
import pytest

from linesift_reference.clips import Span
from linesift_reference.scoring.annotations import Annotation
from linesift_reference.scoring.curves import Curves
from linesift_reference.scoring.delay import compute_percentile
from linesift_reference.scoring.difference import compute_paired_difference
from linesift_reference.scoring.runs import Runs
from linesift_reference.scoring.scoreboard import Outputs, Scoreboard, compute_voice_error

CLASSES = ("speech", "music", "song", "silence")


def add_recording(scoreboard, spans, runs, group="a", style="", segments=(), voice=()):
    """`runs` holds (label, frame count) pairs, used for both frame and steady labels."""
    labels = Runs(np.repeat([label for label, _ in runs], [count for _, count in runs]))
    outputs = Outputs(labels, labels, segments=[Span(*segment) for segment in segments])
    outputs.push_voice(np.array(voice))
    scoreboard.add_recording([Annotation(*span, group, style) for span in spans], outputs)
    return scoreboard


def label_pauses(spans, seconds):
    """Return `spans` plus a noise span for each gap, up to a duration of `seconds`."""
    boundaries = [0, *(time for span in spans for time in span[:2]), seconds]
    return spans + [
        (start, end, "noise") for start, end in zip(boundaries[::2], boundaries[1::2], strict=True)
    ]


def make_speech_runs(intervals, seconds):
    """Return runs that are speech within `intervals` (in seconds) and silence elsewhere."""
    labels = np.full(100 * seconds, "silence")
    for start, end in intervals:
        labels[round(100 * start) : round(100 * end)] = "speech"
    return [(label, 1) for label in labels]


def test_runs_are_independent_of_block_sizes():
    rng = np.random.default_rng(0)
    labels, runs = np.repeat(rng.choice(CLASSES, 200), rng.integers(1, 9, 200)), Runs()
    for block in np.split(labels, np.sort([0, 0, *rng.integers(len(labels), size=90)])):
        runs.push(block)
    assert list(runs) == list(Runs(labels))
    for start, end in np.sort(rng.integers(len(labels) + 50, size=(50, 2))):
        actual = [
            run.label for run in runs.iter_range(start, end) for _ in range(run.start, run.end)
        ]
        assert actual == labels[start:end].tolist()


def score_three_turns(classes=CLASSES, song_label="song"):
    spans = [(0, 1, "speech"), (2, 3, "music"), (3, 6, "song")]
    runs = [("speech", 80), ("silence", 20), ("music", 100)]
    runs += [("speech", 10), ("music", 90), ("speech", 70), ("music", 80), (song_label, 150)]
    return add_recording(Scoreboard(classes), spans, runs)


def test_metrics_match_their_definitions():
    scoreboard = score_three_turns()
    confusion = scoreboard.labels.confusion
    assert confusion.speech_error == pytest.approx((20 / 100 + 80 / 400) / 2)
    assert confusion.three_class == confusion.mean_rate == pytest.approx((0.8 + 0.9 + 0.5) / 3)
    assert confusion.accuracy == pytest.approx(320 / 500)
    assert scoreboard.paper_total == pytest.approx(0.8 / 2 + 0.9 / 4 + 0.5 / 4)


def test_song_counts_as_music_for_a_model_without_a_song_class():
    confusion = score_three_turns(("speech", "music", "silence"), "music").labels.confusion
    assert confusion.compute_recall("song") == pytest.approx(230 / 300) and math.isnan(
        confusion.three_class
    )


def test_pooled_classes_are_scored_and_unknown_classes_are_excluded():
    scoreboard = Scoreboard(("talk", "hold", "silence"), {"jingle": "hold"})
    spans = [(0, 1, "talk"), (1, 2, "jingle"), (2, 3, "fax")]
    confusion = add_recording(scoreboard, spans, [("talk", 150), ("hold", 150)]).labels.confusion
    assert confusion.mean_rate == confusion.accuracy == 0.75
    assert math.isnan(confusion.compute_recall("fax")) and math.isnan(confusion.speech_error)


def test_paper_total_weights_styles_equally():
    scoreboard = add_recording(
        Scoreboard(CLASSES), [(0, 1, "speech"), (1, 2, "song")], [("speech", 100), ("song", 100)]
    )
    add_recording(scoreboard, [(0, 9, "music")], [("music", 900)], style="long")
    add_recording(scoreboard, [(0, 1, "music")], [("speech", 100)], style="short")
    assert scoreboard.paper_total == 0.5 + 0.25 + 0.125


@pytest.mark.parametrize(
    ("spans", "runs", "delays", "exact_delays"),
    [
        ([(1, 3, "music")], [("speech", 25), ("music", 175)], [0.25], [0.25]),
        ([(1, 3, "music")], [("music", 29), ("speech", 1), ("music", 170)], [0.3], [0.3]),
        ([(1, 3, "music")], [("music", 30), ("speech", 170)], [0], [0]),
        ([(1, 3, "song")], [("music", 50), ("song", 150)], [0], [0.5]),
        ([(1, 3, "music")], [("silence", 171), ("music", 29)], [math.inf], [math.inf]),
        ([(2, 3, "music")], [("speech", 110), ("music", 90)], [0.1], [0.1]),
        (
            [(1, 1.2, "song"), (2, 3, "song")],
            [("song", 20), ("speech", 80), ("song", 100)],
            [0],
            [0],
        ),
        ([(1, 1.2, "music")], [("music", 200)], [], []),
        ([(2, 3, "speech")], [("speech", 200)], [], []),
    ],
)
def test_delay_ends_when_the_label_is_correct_for_300_ms(spans, runs, delays, exact_delays):
    scoreboard = add_recording(
        Scoreboard(CLASSES), [(0, 1, "speech"), *spans], [("speech", 100), *runs]
    )
    assert (scoreboard.delays, scoreboard.exact_delays) == (delays, exact_delays)


def test_missed_change_has_infinite_delay_in_percentiles():
    delays = [0.1] * 8 + [math.inf] * 2
    assert (compute_percentile(delays, 50), compute_percentile(delays, 90)) == (0.1, math.inf)


def test_bootstrap_resamples_groups_not_frames():
    scoreboard = Scoreboard(CLASSES)
    for group in range(100):
        add_recording(scoreboard, [(0, 10, "speech")], [(CLASSES[group % 2], 1000)], str(group))
    resamples = scoreboard.labels.resample_groups()
    assert resamples.compute_recall("speech").std() == pytest.approx(math.sqrt(0.25 / 100), rel=0.1)


def test_curves_give_both_recalls_at_each_threshold():
    curves = Curves("speech", np.array([0.5, 1.5]))
    for true_class, values in {"speech": [1, 2], "music": [0], "song": [0, 1, 2]}.items():
        curves.add_values(true_class, np.array(values))
    curves_by_name = curves.compute_curves()
    assert list(curves_by_name) == ["music", "song", "music and song"]
    assert np.array(curves_by_name["music and song"]).tolist() == [[1, 0.5], [0.5, 0.75]]


def test_voice_error_is_the_mean_of_miss_and_false_alarm_rates():
    spans = [(0, 1, "speech"), (1, 2, "noise"), (2, 3, "silence"), (3, 4, "tone"), (5, 6, "music")]
    voice = np.repeat([0.49, 0.5, 0, 1, 0], [10, 110, 280, 120, 80])
    scoreboard = add_recording(Scoreboard(CLASSES), spans, [("speech", 600)], voice=voice)
    assert compute_voice_error(scoreboard.voice.confusion) == pytest.approx(
        (10 / 100 + 40 / 400) / 2
    )


def test_activity_is_scored_only_if_pauses_are_labelled():
    scoreboard = add_recording(
        Scoreboard(CLASSES), [(0, 1, "speech"), (2, 3, "music")], [("speech", 300)]
    )
    assert not add_recording(scoreboard, [(0, 1, "noise")], [("speech", 100)]).has_activity
    assert (
        add_recording(
            scoreboard, label_pauses([(1, 2, "speech")], 3), [("speech", 300)]
        ).activity.utterance_count
        == 1
    )


def test_counts_missed_utterances_and_talk_time():
    utterances = [(1, 2, "speech"), (2.6, 3, "speech"), (3.7, 4, "speech"), (6, 7, "speech")]
    segments = [(0.9, 3.7, "speech"), (3.7, 6.99, "noise"), (6.99, 9, "speech")]
    steady = make_speech_runs([(1.2, 2.1), (4.49, 5), (7.5, 8)], 9)
    activity = add_recording(
        Scoreboard(CLASSES), label_pauses(utterances, 8), steady, segments=segments
    ).activity
    assert (activity.utterance_count, activity.segment_miss_count, activity.steady_miss_count) == (
        4,
        1,
        2,
    )
    # Only the gap below 0.7 s counts as talk time, and the last second is unlabelled.
    assert (activity.true_talk_frame_count, activity.detected_talk_frame_count) == (
        200 + 30 + 100,
        280 + 101,
    )


@pytest.mark.parametrize(
    ("segment", "expected_count"),
    [
        ((0.85, 1.55, "tone"), 1),
        ((1.15, 1.25, "tone"), 1),
        ((0.84, 1.4, "tone"), 0),
        ((1.16, 1.4, "tone"), 0),
        ((1, 1.56, "tone"), 0),
        ((1, 1.4, "music"), 0),
    ],
)
def test_beep_is_timed_if_both_boundaries_are_within_150_ms(segment, expected_count):
    spans = label_pauses([(1, 1.4, "tone")], 3)
    activity = add_recording(
        Scoreboard(CLASSES), spans, make_speech_runs([], 3), segments=[segment]
    ).activity
    assert (activity.beep_count, activity.timed_beep_count) == (1, expected_count)


def test_onset_and_release_latencies_require_a_long_pause():
    utterances = [(1, 2, "speech"), (3.5, 4, "speech"), (5.49, 6, "speech"), (9, 10, "speech")]
    steady = make_speech_runs([(1.1, 2.2), (2.5, 2.8), (3.7, 5.9), (10.5, 11)], 12)
    activity = add_recording(Scoreboard(CLASSES), label_pauses(utterances, 12), steady).activity
    assert (activity.onsets, activity.releases) == ([0.2, math.inf], [0.8, 0])


def test_wake_ups_are_switches_to_speech_outside_speech():
    spans = [(0, 4, "music"), (4, 5, "speech"), (5, 9, "song")]
    steady = make_speech_runs([(0, 1), (2, 3), (4.1, 4.3), (5.4, 6), (7, 8), (9.5, 10)], 10)
    assert add_recording(Scoreboard(CLASSES), spans, steady).wake_ups == {"music": 2, "song": 1}


def compare_accuracies(first_counts, second_counts):
    """Compare two models, given their correct frame counts out of 1,000 per group."""
    scoreboards = Scoreboard(CLASSES), Scoreboard(CLASSES)
    for scoreboard, correct_counts in zip(scoreboards, (first_counts, second_counts), strict=True):
        for group, correct_count in enumerate(correct_counts):
            add_recording(
                scoreboard,
                [(0, 10, "speech")],
                [("speech", correct_count), ("song", 1000 - correct_count)],
                str(group),
            )
    return compute_paired_difference(
        *(scoreboard.labels for scoreboard in scoreboards), attrgetter("accuracy"), [["speech"]]
    )


@pytest.mark.parametrize("group_count", [5, 30])
def test_difference_interval_matches_the_paired_t_test(group_count):
    from scipy.stats import ttest_rel

    rng = np.random.default_rng(group_count)
    first_counts = rng.integers(100, 900, group_count)
    second_counts = first_counts + rng.integers(-10, 40, group_count)
    expected = ttest_rel(second_counts / 1000, first_counts / 1000).confidence_interval()
    margin = 0.03 * (expected.high - expected.low)
    assert compare_accuracies(first_counts, second_counts).interval == pytest.approx(
        tuple(expected), abs=margin
    )


def test_too_few_groups_give_no_interval():
    assert compare_accuracies([100] * 4, [900] * 4) == (0.1, 0.9, 4, None)
