"""Draws the crowd's latency against its load."""

import math
from pathlib import Path

import pygal
from pygal.style import Style

from bench.figures import Figures

_MARKS_MS = (3, 10, 30, 100, 300, 1_000, 3_000, 10_000)


def draw(crowd: Figures, path: Path) -> None:
    style = Style(
        background="white",
        font_family="sans-serif",
        colors=("#0b6e4f", "#8a8a8a"),
        label_font_size=13,
        major_label_font_size=13,
    )
    chart = pygal.XY(
        title=f"{crowd['players']:,} seated players",
        x_title="Actions a second",
        y_title="p99 latency, ms",
        y_labels=[{"label": f"{ms:,}", "value": math.log10(ms)} for ms in _MARKS_MS],
        legend_at_bottom=True,
        height=420,
        js=[],
        no_prefix=True,
        style=style,
    )
    # The library's own logarithmic scale would take both axes.
    for name, curve in (("Riverlog", crowd["curve"]), ("The floor", crowd["peer_curve"])):
        chart.add(name, [(load, math.log10(p99_ms)) for load, p99_ms in curve])
    path.write_text(chart.render(is_unicode=True))
