"""Models for tests: the stock ones, and seeded random ones of any configuration."""

from dataclasses import replace

import numpy as np

from linesift_reference.features.stream import FeatureStream
from linesift_reference.methods import net
from linesift_reference.model.frontend import WINDOWS, FrontEnd
from linesift_reference.model.migration import IMPLIED_NET_SETTINGS, NET_BLOCKS, OPTIONAL_SETTINGS
from linesift_reference.model.model import Model
from linesift_reference.stages.analysis import analyse_clip
from linesift_reference.stages.inputs import BLOCKS, Inputs
from signals import load_demo_call

STOCK_MODELS = ("default", "small", "large", "gmm", "psigma", "dtw")
TWO_HOP_BLOCKS = tuple(name for name, block in BLOCKS.items() if block.hops_per_step == 2)


def make_random_frontend(rng):
    band_count = int(rng.integers(8, 41))
    return FrontEnd(
        window=str(rng.choice(WINDOWS)),
        window_length=int(rng.choice([160, 200, 256])),
        preemphasis=float(rng.choice([0, 0.9, 0.97])),
        bands=band_count,
        low=float(rng.choice([0, 64, 125, 300])),
        high=float(rng.choice([3400, 3800, 4000])),
        floor=float(rng.choice([1e-10, 1e-7, 1e-5])),
        cepstra=int(rng.integers(2, min(band_count, 24))),
        c0=bool(rng.integers(2)),
        delta_width=int(rng.integers(1, 9)),
    )


def make_random_model(method, seed, frontend=None, classes=None, **settings):
    rng = np.random.default_rng(seed)
    frontend = frontend or make_random_frontend(rng)
    classes = classes or [f"class{index}" for index in rng.permutation(int(rng.integers(2, 16)))]
    analysis = analyse_clip(load_demo_call(), frontend)
    make_parameters = {
        "gmm": _make_gmm_parameters,
        "psigma": _make_psigma_parameters,
        "net": _make_net_parameters,
        "dtw": _make_dtw_parameters,
    }[method]
    return Model(
        method=method,
        classes=(*classes, "silence"),
        frontend=frontend,
        delay=0.1,
        hangover=float(rng.choice([0, 0.05, 0.3])),
        pause=float(rng.choice([0, 0.1, 0.4])),
        **make_parameters(rng, frontend, analysis, classes, settings),
    )


def make_two_rate_net(seed=0, frontend=None, **settings):
    """Return a net with random weights and the architecture of the stock nets."""
    sizes = {"dense": 16, "units": 8, "context_dense": 24, "context_units": 32, "pooling": 8}
    settings = {"features": TWO_HOP_BLOCKS, "voice": True} | sizes | settings
    settings.setdefault("music_presence", settings["voice"])
    classes = ["speech", "music", "song", "noise"]
    model = make_random_model("net", seed, frontend or FrontEnd(), classes, **settings)
    bias = model.arrays["output_bias"].copy()
    bias[len(classes) :][:2] += 4  # offsets the voice logit, so that it takes both signs
    bias[-1] += 4 * settings["music_presence"]
    return replace(model, arrays={**model.arrays, "output_bias": bias})


def _make_gmm_parameters(rng, frontend, analysis, classes, settings):
    features = [("mfcc",), ("delta",), ("mfcc", "delta")][rng.integers(3)]
    values = FeatureStream(features, frontend).push(analysis)
    settings = {
        "gaussians": int(rng.choice([1, 3, 8, 17])),
        "average": int(rng.choice([1, 5, 20, 300])),
        "normalise": bool(rng.integers(2)),
    } | settings
    shape = (len(classes), settings["gaussians"], values.shape[1])
    arrays = {
        "input_mean": values.mean(axis=0),
        "input_scale": values.std(axis=0),
        "weights": rng.dirichlet(np.full(shape[1], 5), shape[0]),
        "means": rng.normal(0, 0.7, shape),
        "variances": rng.uniform(0.2, 1.5, shape),
    }
    return {"features": features, "settings": settings, "arrays": arrays}


def _make_psigma_parameters(rng, frontend, analysis, classes, settings):
    order = [classes[index] for index in rng.permutation(len(classes))]
    settings = {"length": int(rng.choice([2, 10, 50, 256])), "order": order} | settings
    thresholds = np.geomspace(0.003, 3, len(classes) + 1)[1:-1]
    return {"features": ("delta",), "settings": settings, "arrays": {"thresholds": thresholds}}


def _make_net_parameters(rng, frontend, analysis, classes, settings):
    if not settings and rng.integers(2):
        settings = {
            "features": tuple(rng.permutation(TWO_HOP_BLOCKS)[: rng.integers(1, 6)].tolist()),
            "voice": bool(rng.integers(2)),
            "pooling": int(rng.choice(net.POOLING_SIZES)),
            **{key: int(rng.choice([8, 40, 128])) for key in ("context_dense", "context_units")},
        }
        settings["music_presence"] = settings["voice"] and settings["pooling"] == 4
    features = settings.pop("features", tuple(NET_BLOCKS))
    sizes = {key: int(rng.choice([8, 40, 128])) for key in ("dense", "units")}
    settings = IMPLIED_NET_SETTINGS | OPTIONAL_SETTINGS["net"] | sizes | settings
    inputs = Inputs(features, frontend).push(analysis)
    arrays = {"input_mean": inputs.mean(axis=0), "input_scale": inputs.std(axis=0)}
    for name, shape in net.compute_layer_shapes(inputs.shape[1], len(classes), settings).items():
        arrays[name] = rng.normal(0, shape[-1] ** -0.5, shape)
    return {"features": features, "settings": settings, "arrays": arrays}


def _make_dtw_parameters(rng, frontend, analysis, classes, settings):
    settings = {
        "steps": int(rng.choice([12, 31, 32, 40])),
        "templates": int(rng.integers(1, 128 // len(classes) + 1)),
        "band": int(rng.choice([0, 4, 8])),
        "normalise": True,
        "sharpness": 8.0,
    } | settings
    shape = (len(classes), settings["templates"], settings["steps"], frontend.coefficient_count)
    arrays = {"scales": np.ones(shape[-1]), "templates": rng.normal(0, 1.5, shape)}
    features = [("mfcc",), ("improved_mfcc",)][rng.integers(2)]
    return {"features": features, "settings": settings, "arrays": arrays}
