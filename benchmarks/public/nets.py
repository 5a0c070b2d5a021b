"""Selects the models that the accuracy benchmarks score by default."""

import linesift
from linesift.stock import STOCK_MODELS


def list_stock_nets() -> list[str]:
    """Return the names of the stock nets, from the smallest to the largest."""
    nets = [name for name in STOCK_MODELS if linesift.load_model(name).method == "net"]
    return sorted(nets, key=["small", "default", "large"].index)
