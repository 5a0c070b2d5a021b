"""Audio input: files, pipes and arrays, as blocks of 8 kHz samples."""
