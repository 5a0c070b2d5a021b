"""Output: text formats, plots, extracted audio, and output files and directories."""
