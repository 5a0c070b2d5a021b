"""The processing stages: source -> resampler -> engine -> segmenter -> sinks."""
