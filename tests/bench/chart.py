"""One chart: our time beside the baseline's, wherever that is a peer or a script."""

from __future__ import annotations

from html import escape

from .results import Results
from .rows import CLOUD_TITLES, ROWS

_PANELS = {
    "loop": "Launch",
    "async": "Launch",
    "rerun-peer": "Rerun",
    "teardown-peer": "Teardown",
    "real-peer": "Launch",
}
_WHO_TITLES = {"module": "our module", "loop": "peer, loop", "async": "peer, async", "script": "SDK script"}
_WIDTH, _LEFT, _LONGEST_BAR, _BAR = 780, 175, 420, 14
_OURS, _THEIRS = "#1764ab", "#a9b0b8"


def chart(results: Results) -> str:
    shapes, top = [_text(16, 26, "Median seconds; shorter is better. Each panel has its own scale.")], 40
    for name, action in _PANELS.items():
        pairs = {
            row: [(row.ours.who, result.ours.seconds), (row.baseline.who, result.baseline.seconds)]
            for row in ROWS
            if row.name == name and (result := results.get(row.key)) and not result.problem
        }
        if not pairs:
            continue
        longest = max(seconds for bars in pairs.values() for who, seconds in bars)
        measured_at = ", ".join(dict.fromkeys(results[row.key].setting["commit"] for row in pairs))
        shapes.append(_text(16, top + 20, f"{action} of {next(iter(pairs)).ours.names}", "bold"))
        shapes.append(_text(_LEFT, top + 20, f"at commit {measured_at}"))
        top += 28
        for row, bars in pairs.items():
            shapes.append(_text(16, top + 12, CLOUD_TITLES[row.ours.cloud]))
            for who, seconds in bars:
                width, colour = max(1, seconds / longest * _LONGEST_BAR), _OURS if who == "module" else _THEIRS
                shapes.append(f'<rect x="{_LEFT}" y="{top}" width="{width:.1f}" height="{_BAR}" fill="{colour}"/>')
                shapes.append(_text(_LEFT + width + 6, top + 12, f"{seconds:.1f} s: {_WHO_TITLES[who]}"))
                top += _BAR + 2
            top += 6
    size = f'width="{_WIDTH}" height="{top + 10}"'
    opening = f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="13">'
    return "\n".join([opening, f'<rect {size} fill="#fff"/>', *shapes, "</svg>", ""])


def _text(left: float, baseline: float, words: str, weight: str = "normal") -> str:
    return f'<text x="{left:.1f}" y="{baseline}" font-weight="{weight}" fill="#1f2328">{escape(words)}</text>'
