"""Telephone channels, synthetic sounds, and the calls that are composed from them."""
