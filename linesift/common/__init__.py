"""Option parsing, messages and text tables that the other packages share."""
