"""Puts text that came from a log on a terminal, as text."""

import shutil
import sys
from collections.abc import Iterable, Sequence


def printable(text: str) -> str:
    """The text with its control characters written as escapes."""
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)


def print_table(title: str, columns: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    """Columns whose heading begins with `>` hold numbers, and are set to the right."""
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for column in columns:
        is_number = column.startswith(">")
        justify = "right" if is_number else "left"
        table.add_column(column.removeprefix(">"), justify=justify, no_wrap=is_number, overflow="fold")  # type: ignore[arg-type]
    for row in rows:
        table.add_row(*(Text(printable(cell)) for cell in row))
    console = Console(width=shutil.get_terminal_size().columns if sys.stdout.isatty() else 200)
    console.print(Text(printable(title), "bold"), soft_wrap=True)
    console.print(table)
    console.print()
