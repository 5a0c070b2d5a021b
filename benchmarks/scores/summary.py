"""The summary section of the accuracy benchmark: the main score of every test set."""

from public.formatting import Rows, format_milliseconds, format_percent

from linesift_reference.model.labels import MUSICAL_LABELS

from .corpus import Corpus
from .peer import SILERO


def summarise_scores(corpus: Corpus, model: str) -> Rows:
    def format_metric(metric: str, *set_names: str) -> str:
        values = (corpus.get_metrics(name, model)[metric] for name in set_names)
        return " / ".join(map(format_percent, values))

    yield "Voice error, `mixed`", format_metric("voice_error", "mixed")
    for name in ("mixed", "pickups"):
        activity = corpus.get_metrics(name, model)["activity"]
        fractions = activity["lost_in_steady"], activity["lost_in_segments"]
        yield f"Lost, `{name}`, live / in segments", " / ".join(map(format_percent, fractions))
    yield "Voice error, `legs`", format_metric("voice_error", "legs")
    if "harper" in corpus.voice_sets:
        yield "Voice error, Harper Valley", format_metric("voice_error", "harper")
        yield "Harper Valley legs with false hold", format_metric("false_hold", "harper")
    yield "Speech error, `calls` / `rough`", format_metric("speech_error", "calls", "rough")
    yield "Speech error, `mobile`", format_metric("speech_error", "mobile")
    wake_ups = corpus.get_metrics("hold", model)["wake_ups"]
    yield (
        "Wake-ups an hour, music / songs",
        " / ".join(f"{wake_ups[label]['per_hour']:.0f}" for label in MUSICAL_LABELS),
    )
    activity = corpus.get_metrics("legs", model)["activity"]
    for name in ("onset", "release"):
        yield (
            f"{name.title()}, `legs`, median / 90th percentile",
            " / ".join(format_milliseconds(activity[name][key]) for key in ("median", "p90")),
        )
    yield "Talk time, `legs`", format_percent(activity["talk_time"])
    if model != SILERO:
        yield "Beeps timed, `legs`", format_percent(activity["beeps_timed"])
