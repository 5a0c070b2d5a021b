"""The stock models under measurement."""

from linesift.stock import STOCK_MODELS, load_model


def list_nets() -> list[str]:
    return [name for name in STOCK_MODELS if load_model(name).method == "net"]
