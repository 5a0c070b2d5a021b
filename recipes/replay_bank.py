"""Builds the replay bank that fine-tuning reads, from the training data of the stock nets.

python recipes/replay_bank.py DATA...
"""

import argparse
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from linesift.audio.headerless import HeaderlessFormat
from linesift.corpus import read_rows
from linesift.corpus.channels import decode_rows
from linesift_reference.errors import require
from linesift_reference.model.frontend import FrontEnd
from linesift_reference.model.labels import MUSIC, NOISE, SONG, SPEECH, TONE
from linesift_reference.model.outputs import OUTPUTS, VOICE
from linesift_reference.simulation.calls import Composer
from linesift_reference.simulation.channel import Channel
from linesift_reference.simulation.codecs import BUNDLED_CODECS
from linesift_reference.training.net.examples import Example, generate_examples
from linesift_reference.training.net.options import BLOCKS
from linesift_reference.training.net.replay_bank import (
    BANK_PATH,
    UNLABELLED,
    ReplayBank,
    write_replay_bank,
)

# Sequences by their most frequent class. Speech and song are confused most, so they get the most.
SEQUENCE_COUNTS = {SPEECH: 240, MUSIC: 135, SONG: 200, NOISE: 100, TONE: 45}
CLASSES = tuple(SEQUENCE_COUNTS)
STEP_COUNT = 256  # of a sequence: 5.12 s
MAX_CALL_COUNT = 4000
MIN_LABEL_WEIGHT = 0.3  # excludes onsets, where the class cannot be known yet


def build_replay_bank(examples: Iterable[Example], seed: int) -> ReplayBank:
    """Take at most one sequence from each of `examples`, for the class that lacks the most."""
    rng, sequences = np.random.default_rng(seed), []
    target_counts = np.array(list(SEQUENCE_COUNTS.values()))
    counts = np.zeros_like(target_counts)
    voice_index = list(OUTPUTS).index(VOICE)
    for example in examples:
        is_class = example.labels == 1
        is_labelled = (is_class.sum(axis=1) == 1) & (example.label_weights > MIN_LABEL_WEIGHT)
        has_voice_target = example.output_weights[:, voice_index, 0] > 0
        features, class_indices, voice = (
            values.reshape(-1, STEP_COUNT, *values.shape[1:])
            for values in (
                np.column_stack([example.inputs, example.level_rise]),
                np.where(is_labelled, is_class.argmax(axis=1), UNLABELLED),
                np.where(has_voice_target, example.output_targets[:, voice_index, 0], UNLABELLED),
            )
        )
        main_classes = is_class.reshape(-1, STEP_COUNT, len(CLASSES)).sum(axis=1).argmax(axis=1)
        fill_fractions = (counts / target_counts)[main_classes]
        index = rng.choice(np.flatnonzero(fill_fractions == fill_fractions.min()))
        if fill_fractions[index] < 1:
            counts[main_classes[index]] += 1
            sequences.append((features[index], class_indices[index], voice[index]))
        if (counts == target_counts).all():
            break
    require((counts == target_counts).all(), f"too few sequences of {CLASSES}: {counts}")
    order = rng.permutation(len(sequences))
    arrays = (np.stack(field)[order] for field in zip(*sequences, strict=True))
    return ReplayBank(CLASSES, BLOCKS, FrontEnd(), *arrays)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", nargs="+", metavar="DATA", help="as for `linesift train`")
    parser.add_argument("--codecs", default=",".join(BUNDLED_CODECS), metavar="A,B")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("-o", "--output", type=Path, default=BANK_PATH)
    args = parser.parse_args()
    clips = decode_rows(read_rows(args.data, CLASSES), HeaderlessFormat(None, None, None))
    composer = Composer(list(clips), CLASSES, Channel(), args.codecs.split(","))
    call_indices = range(MAX_CALL_COUNT)
    with generate_examples(composer, BLOCKS, FrontEnd(), call_indices, args.seed) as examples:
        write_replay_bank(build_replay_bank(examples, args.seed), args.output)


if __name__ == "__main__":
    main()
