"""The model: its file format, migrations and limits, and the stock class names."""
