"""Generates a directory of C sources from a model and the runtime."""
