"""Draw rugo's speed over the fastest peer as an SVG bar chart."""

import math
from html import escape

from timing import Row

LEFT, PLOT, RIGHT, TOP, STEP = 170, 520, 110, 52, 20


def draw(rows: list[Row]) -> str:
    rows = sorted(rows, key=lambda row: -row.speed)
    most = math.ceil(rows[0].speed)
    width, bottom = LEFT + PLOT + RIGHT, TOP + STEP * len(rows)

    def x(speed: float) -> str:
        return f"{LEFT + PLOT * speed / most:.0f}"

    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{bottom + 30}" '
        'font-family="sans-serif" font-size="12" fill="#24292f">',
        '<rect width="100%" height="100%" fill="white"/>',
        '<text x="12" y="26" font-size="15" font-weight="bold">'
        "rugo convert: speed over the fastest of DuckDB, Polars and pyarrow (1x is level)</text>",
    ]
    for tick in range(most + 1):
        colour = "#57606a" if tick == 1 else "#e1e4e8"
        parts.append(f'<line x1="{x(tick)}" x2="{x(tick)}" y1="{TOP - 6}" y2="{bottom}" stroke="{colour}"/>')
        parts.append(f'<text x="{x(tick)}" y="{bottom + 16}" text-anchor="middle">{tick}x</text>')
    for i, row in enumerate(rows):
        y = TOP + STEP * i
        label = escape(row.name.replace(":", " → "))
        parts += [
            f'<text x="{LEFT - 8}" y="{y + 11}" text-anchor="end">{label}</text>',
            f'<rect x="{LEFT}" y="{y}" width="{PLOT * row.speed / most:.0f}" height="14" fill="#2f6f9f"/>',
            f'<text x="{x(row.speed)}" dx="6" y="{y + 11}">{row.speed:.1f}x {row.rival}</text>',
        ]
    return "\n".join([*parts, "</svg>\n"])
