"""Exception types and argument validation."""


class LinesiftError(Exception):
    """Invalid input or a failed check. The message is one line that names the cause."""


class OptionError(LinesiftError):
    """An invalid option value. File readers convert it to a `LinesiftError` that names the file,
    so an `OptionError` that propagates always refers to an argument of the caller."""


def require(condition: object, message: str, error: type[LinesiftError] = LinesiftError) -> None:
    if not condition:
        raise error(message)


def require_in_range(name: str, value: object, minimum: float, maximum: float) -> None:
    """Require a number in [minimum, maximum]; an integer if both bounds are integers."""
    requires_integer = isinstance(minimum, int) and isinstance(maximum, int)
    if (
        isinstance(value, bool)
        or not isinstance(value, int | float)
        or (requires_integer and not isinstance(value, int))
        or not minimum <= value <= maximum
    ):
        expected_type = "an integer" if requires_integer else "a number"
        raise OptionError(
            f"{name} must be {expected_type} from {minimum:.10g} to {maximum:.10g}, not {value!r}"
        )


def require_boolean(name: str, value: object, error: type[LinesiftError] = LinesiftError) -> None:
    require(isinstance(value, bool), f"{name} must be true or false, not {value!r}", error)
