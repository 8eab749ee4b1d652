"""Bar charts in the terminal."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from rich.bar import Bar
from rich.console import Console
from rich.table import Table
from rich.text import Text

from voiced.metrics.summary import Percentiles
from voiced.text import printable

_NARROWEST = 56  # any narrower, and figures would lose digits
_WIDEST = 88
_LABEL_WIDTH = 14


@dataclass(frozen=True)
class Row:
    label: str
    value: float
    figures: Sequence[str]
    colour: str = "cyan"


def draw(title: str, headings: Sequence[str], rows: Sequence[Row], full: float = 0) -> None:
    """A whole bar stands for `full`, or else for the largest value."""
    console = Console()
    console.width = min(max(console.width, _NARROWEST), _WIDEST)
    full = full or max(*(row.value for row in rows), 1e-9)
    table = Table(box=None, pad_edge=False, expand=True)
    labels = [Text(printable(label)) for label in (title, *(row.label for row in rows))]
    width = max(_LABEL_WIDTH, *(label.cell_len for label in labels))
    table.add_column(labels[0], width=min(width, console.width // 2), overflow="fold")
    table.add_column(ratio=1)
    for heading in headings:
        table.add_column(heading, justify="right", min_width=7, no_wrap=True, header_style="dim")
    blocks = not console.options.ascii_only
    for label, row in zip(labels[1:], rows, strict=True):
        bar = Bar(full, 0, max(row.value, 0), color=row.colour) if blocks else ""
        table.add_row(label, bar, *row.figures)
    console.print(table)


def draw_latency(milliseconds: Mapping[str, Percentiles], *shown: str) -> None:
    """The median as a bar, and the `shown` percentiles as figures."""
    rows = [
        Row(
            "first sound" if name == "latency" else f"  {name.replace('_', ' ')}",
            found.p50,
            [f"{getattr(found, each):,.0f}" for each in shown],
            "green" if name == "latency" else "cyan",
        )
        for name, found in milliseconds.items()
    ]
    draw("Latency, ms", shown, rows)
