"""Fixed-point toolchain: quantisers, C generator, host engine and parity check."""
