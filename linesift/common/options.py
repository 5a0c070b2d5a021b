"""Option declarations, which this package shares with `linesift_reference`."""

from linesift_reference.options import Keyword, Option, inspect_keywords, validate_options

__all__ = ["Keyword", "Option", "inspect_keywords", "validate_options"]
