"""Adapters for voice frameworks. Each module requires the extra with the same name."""
