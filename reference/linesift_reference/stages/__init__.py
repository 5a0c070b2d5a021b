"""One module per stage of the C runtime. Each processes a block of frames and retains its state."""
