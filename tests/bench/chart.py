"""One chart: our time beside the baseline's, wherever that is a peer or a script."""

from __future__ import annotations

from html import escape

from .model import Work
from .report import CLOUD_TITLES, WHO_TITLES, Report
from .rows import ROWS

_PANELS = {"loop": "Launch", "async": "Launch", "rerun": "Rerun", "teardown": "Teardown", "real": "Launch"}
_WIDTH, _LEFT, _LONGEST_BAR, _BAR = 780, 175, 420, 14
_OURS, _THEIRS = "#1764ab", "#a9b0b8"


def chart(report: Report) -> str:
    shapes, top = [_text(16, 26, "Median seconds; shorter is better. Each panel has its own scale.")], 40
    for name, action in _PANELS.items():
        rows = [row for row in ROWS if row.name.partition("-")[0] == name]
        clouds: dict[str, dict[Work, float]] = {}
        for work in (work for row in rows for work in row.works):
            if sample := report.sample(work):
                clouds.setdefault(work.cloud, {})[work] = sample.seconds
        if not clouds:
            continue
        longest = max(seconds for bars in clouds.values() for seconds in bars.values())
        shapes.append(_text(16, top + 20, f"{action} of {len(report.scale.names(rows[0].ours))}", "bold"))
        top += 28
        for cloud, bars in clouds.items():
            shapes.append(_text(16, top + 12, CLOUD_TITLES[cloud]))
            for work, seconds in bars.items():
                width, colour = max(1, seconds / longest * _LONGEST_BAR), _OURS if work.who == "module" else _THEIRS
                shapes.append(f'<rect x="{_LEFT}" y="{top}" width="{width:.1f}" height="{_BAR}" fill="{colour}"/>')
                shapes.append(_text(_LEFT + width + 6, top + 12, f"{seconds:.1f} s: {WHO_TITLES[work.who]}"))
                top += _BAR + 2
            top += 6
    size = f'width="{_WIDTH}" height="{top + 10}"'
    opening = f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="13">'
    return "\n".join([opening, f'<rect {size} fill="#fff"/>', *shapes, "</svg>", ""])


def _text(left: float, baseline: float, words: str, weight: str = "normal") -> str:
    return f'<text x="{left:.1f}" y="{baseline}" font-weight="{weight}" fill="#1f2328">{escape(words)}</text>'
