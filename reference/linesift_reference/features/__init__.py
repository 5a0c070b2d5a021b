"""Frame-level features, selectable by name."""
