"""Metrics over labelled 10 ms frames, from causal decisions, with no collar around changes."""
