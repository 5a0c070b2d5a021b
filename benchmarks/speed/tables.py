"""Markdown tables."""

from collections.abc import Iterable, Sequence


def format_table(
    header: Sequence[str], rows: Iterable[Sequence[str | float]], *, text_column_count: int = 1
) -> str:
    """Left-align the first `text_column_count` columns, and right-align the others."""
    cells = [
        [cell if isinstance(cell, str) else format_number(cell) for cell in row] for row in rows
    ]
    lines = [
        header,
        ["---"] * text_column_count + ["--:"] * (len(header) - text_column_count),
        *cells,
    ]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def format_number(value: float) -> str:
    """Format an integer in full, and a float to three significant digits."""
    return f"{value:,}" if isinstance(value, int) else f"{float(f'{value:.3g}'):,.10g}"
