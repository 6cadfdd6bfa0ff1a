"""Draws our cost as a share of sysdig's, a bar for each row that both ran."""

from html import escape
from typing import Sequence

from figures import Figure, number

COLOURS = {"kmod": "#1f6fb2", "bpf": "#2a9d72", "time": "#1f6fb2"}
SUBJECTS = {"kmod": ", module", "bpf": ", eBPF", "time": ""}
GROUPS = {"live/": "Live: instructions added (emulated)", "replay/": "Replay: wall time"}
WIDTH, BAR_LEFT, BAR_WIDTH, LINE = 820, 220, 580, 20


def text(x: float, y: float, words: str, style: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y + 14:.0f}" {style}>{escape(words)}</text>'


def bar(y: float, share: float, colour: str) -> str:
    width = BAR_WIDTH * min(max(share, 0.002), 1)
    return f'<rect x="{BAR_LEFT}" y="{y + 2:.0f}" width="{width:.1f}" height="{LINE - 4}" fill="{colour}"/>'


def line(y: float, figure: Figure, peer: float, prefix: str) -> list[str]:
    share = figure.value / peer
    return [text(BAR_LEFT - 8, y, figure.row.removeprefix(prefix) + SUBJECTS[figure.subject], 'text-anchor="end"'),
            bar(y, 1, "#e2e2e2"), bar(y, share, COLOURS[figure.subject]),
            text(BAR_LEFT + 6 + BAR_WIDTH * min(max(share, 0), 0.6), y, f"{number(figure.value)} {figure.unit}"),
            text(BAR_LEFT + BAR_WIDTH - 6, y, f"sysdig {number(peer)}", 'text-anchor="end" fill="#555"')]


def draw(figures: Sequence[Figure]) -> str:
    parts = [text(10, 6, "sysdrill's cost as a share of sysdig 0.29.3's (grey); shorter is better", 'font-size="15"')]
    y = 14
    for prefix, title in GROUPS.items():
        drawn = [(figure, figure.peer) for figure in figures
                 if figure.peer and figure.row.startswith(prefix) and figure.subject in COLOURS]
        if drawn:
            y += LINE * 3 // 2
            parts.append(text(BAR_LEFT, y, title, 'font-weight="bold"'))
        for figure, peer in drawn:
            y += LINE
            parts += line(y, figure, peer, prefix)
    return "\n".join([f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{y + 2 * LINE}" '
                      'font-family="sans-serif" font-size="12">', '<rect width="100%" height="100%" fill="white"/>',
                      *parts, "</svg>\n"])
