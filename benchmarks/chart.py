"""Draws what each technique is worth, in colours that suit light and dark pages alike.

voiced bench --each --json | python benchmarks/chart.py > techniques.svg
"""

import json
import sys
from html import escape

LABELS, BARS, FIGURES, ROW, TOP = 170, 190, 85, 26, 34  # pixels
INK, BASE, EXTRA = "#757e8a", "#3b82d9", "#e08a2e"


def chart(runs: list[dict]) -> str:
    """The first run is the one that the others lack a technique of."""
    base, *others = runs
    runs = [base, *sorted(others, key=_median, reverse=True)]
    panels = {"Short question": [_median(run) for run in runs]}
    if all(run["long_ms"] is not None for run in runs):
        panels["Long question"] = [run["long_ms"] for run in runs]
    parts = []
    for row, run in enumerate(runs):
        lacks = [name for name in run["without"] if name not in base["without"]]
        label = f"without {', '.join(lacks)}" if lacks else "voiced"
        parts.append(_text(LABELS - 10, TOP + row * ROW, label, anchor="end", bold=not lacks))
    scale = BARS / max(map(max, panels.values()))
    for column, (title, values) in enumerate(panels.items()):
        parts += _panel(LABELS + column * (BARS + FIGURES), title, values, scale)
    caption = f"Median time to the first sound, {base['mode']} mode, {base['model']}"
    bottom = TOP + len(runs) * ROW + 6
    parts.append(_text(LABELS, bottom, caption))
    width, height = LABELS + 2 * (BARS + FIGURES), bottom + ROW
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" width="{width}" '
        f'role="img" font-family="sans-serif" font-size="14" fill="{INK}">\n'
        f"<title>{escape(caption)}</title>\n" + "\n".join(parts) + "\n</svg>"
    )


def _median(run: dict) -> float:
    return run["milliseconds"]["latency"]["p50"]


def _panel(left: int, title: str, values: list[float], scale: float) -> list[str]:
    parts = [_text(left, TOP - ROW, title, bold=True)]
    for row, value in enumerate(values):
        top, shared = TOP + row * ROW, min(value, values[0])
        for start, end, colour in (0, shared, BASE), (shared, value, EXTRA):
            if end > start:
                parts.append(
                    f'<rect x="{left + start * scale:.1f}" y="{top}" '
                    f'width="{(end - start) * scale:.1f}" height="16" fill="{colour}"/>'
                )
        parts.append(_text(left + value * scale + 6, top, f"{value:,.0f} ms", bold=not row))
    return parts


def _text(x: float, top: int, words: str, anchor: str = "start", bold: bool = False) -> str:
    weight = ' font-weight="bold"' * bold
    return f'<text x="{x:.1f}" y="{top + 13}" text-anchor="{anchor}"{weight}>{escape(words)}</text>'


if __name__ == "__main__":
    runs = [json.loads(line) for line in sys.stdin if line.strip()]
    if len(runs) < 2 or len({(run["model"], run["mode"]) for run in runs}) > 1:
        sys.exit("Give the output of one `voiced bench --each --json`, for one model.")
    print(chart(runs))
