"""Reads labelled audio: one directory per class, Audacity label files, or a CSV list."""

from .channels import read_clips
from .reader import CorpusPaths, read_rows

__all__ = ["CorpusPaths", "read_clips", "read_rows"]
