"""Hardware in the loop: runs a model on a board and compares it with the host."""
