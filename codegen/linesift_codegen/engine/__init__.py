"""The C runtime, compiled for the host and called through CFFI."""
