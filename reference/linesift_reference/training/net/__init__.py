"""Training and fine-tuning of the net method."""

from .fit import fit
from .options import check_options

__all__ = ["check_options", "fit"]
