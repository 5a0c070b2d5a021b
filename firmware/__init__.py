"""The C runtime, shipped as package data so that `linesift generate` can copy it."""
