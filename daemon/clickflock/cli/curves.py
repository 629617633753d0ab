"""A sweep's scores against the number of clusters, drawn as SVG."""

import math
from collections.abc import Iterator, Mapping, Sequence
from html import escape
from typing import Any

Row = Mapping[str, Any]
Point = tuple[float, float]

_COLUMNS = 3
_WIDTH, _HEIGHT = 340, 230
_LEFT, _RIGHT, _TOP, _BOTTOM = 62, 18, 30, 44
_LINE = 18
_COLOURS = ("#0072b2", "#d55e00", "#009e73")
"""By method. Colour-blind readers can tell these apart."""
_DASHES = ("none", "6 3", "2 3")
"""By weighting."""


def svg(rows: Sequence[Row], scores: Mapping[str, str], chosen: Mapping[str, Row]) -> str:
    """A panel for each family and score, with a curve for each variant and a ring on the chosen row."""
    parts: list[str] = []
    top = 0
    for model in dict.fromkeys(row["model"] for row in rows):
        own = [row for row in rows if row["model"] == model]
        styles = _styles(own)
        parts.append(_text(16, top + 24, model, 'font-size="16" font-weight="bold"'))
        parts += _legend(styles, top + 42)
        top += 30 + _LINE * math.ceil(len(styles) / _COLUMNS)
        shown = [score for score in scores if any(score in row for row in own)]
        for i, score in enumerate(shown):
            panel = "".join(_panel(own, score, scores[score], styles, chosen.get(model, {})))
            x, y = i % _COLUMNS * _WIDTH, top + i // _COLUMNS * _HEIGHT
            parts.append(f'<g transform="translate({x} {y})">{panel}</g>')
        top += math.ceil(len(shown) / _COLUMNS) * _HEIGHT
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {_COLUMNS * _WIDTH} {top}" role="img" '
        'font-family="sans-serif" font-size="11"><title>Scores by number of clusters</title>'
        '<rect width="100%" height="100%" fill="#fff"/>\n' + "\n".join(parts) + "</svg>\n"
    )


def html(drawing: str) -> str:
    return (
        '<!doctype html><html lang="en"><meta charset="utf-8"><title>clickflock sweep</title>'
        f'<body style="max-width:75rem;margin:auto">{drawing}</body></html>\n'
    )


def variant(row: Row) -> str:
    return ", ".join(filter(None, (row["method"], row["weighting"])))


def _styles(rows: Sequence[Row]) -> dict[str, str]:
    colours = dict(zip(dict.fromkeys(row["method"] for row in rows), _COLOURS, strict=False))
    dashes = dict(zip(dict.fromkeys(row["weighting"] for row in rows), _DASHES, strict=False))
    style = 'fill="none" stroke-width="1.6" stroke="{}" stroke-dasharray="{}"'
    return {variant(row): style.format(colours[row["method"]], dashes[row["weighting"]]) for row in rows}


def _legend(styles: Mapping[str, str], top: int) -> Iterator[str]:
    for i, (name, style) in enumerate(styles.items()):
        x, y = i % _COLUMNS * _WIDTH + _LEFT, top + i // _COLUMNS * _LINE
        yield f'<path d="M{x} {y - 4}h28" {style}/>' + _text(x + 34, y, name)


def _panel(
    rows: Sequence[Row], score: str, title: str, styles: Mapping[str, str], chosen: Row
) -> Iterator[str]:
    rows = [row for row in rows if score in row]
    across = _ticks([row["clusters"] for row in rows], least_step=1)
    up = _ticks([row[score] for row in rows], least_step=1e-4)

    def at(x: float, y: float) -> Point:
        right, above = (x - across[0]) / (across[-1] - across[0]), (y - up[0]) / (up[-1] - up[0])
        width, height = _WIDTH - _LEFT - _RIGHT, _HEIGHT - _TOP - _BOTTOM
        return round(_LEFT + right * width, 1), round(_TOP + (1 - above) * height, 1)

    yield _text(_LEFT, _TOP - 12, title, 'font-weight="bold"')
    yield _text((_WIDTH + _LEFT) / 2, _HEIGHT - 12, "clusters", 'text-anchor="middle"')
    for tick in up:
        x, y = at(across[0], tick)
        yield f'<path d="M{x} {y}H{_WIDTH - _RIGHT}" stroke="#ddd"/>'
        yield _text(x - 6, y + 4, f"{tick:.6g}", 'text-anchor="end"')
    for tick in across:
        x, y = at(tick, up[0])
        yield _text(x, y + 16, f"{tick:g}", 'text-anchor="middle"')
    for name, style in styles.items():
        points = ["{} {}".format(*at(row["clusters"], row[score])) for row in rows if variant(row) == name]
        if points:
            yield f'<path d="M{"L".join(points)}h1" {style}><title>{escape(name)}</title></path>'
    if score in chosen:
        x, y = at(chosen["clusters"], chosen[score])
        yield f'<circle cx="{x}" cy="{y}" r="5" fill="none" stroke="#000"><title>recommended</title></circle>'


def _ticks(values: Sequence[float], least_step: float) -> list[float]:
    """Two or more round numbers that span the values."""
    rough = max((max(values) - min(values)) / 5, least_step)
    unit = 10.0 ** math.floor(math.log10(rough))
    step = next(unit * factor for factor in (1, 2, 5, 10) if unit * factor >= rough)
    first = math.floor(min(values) / step)
    return [step * i for i in range(first, max(math.ceil(max(values) / step), first + 1) + 1)]


def _text(x: float, y: float, words: str, attributes: str = "") -> str:
    return f'<text x="{x}" y="{y}" {attributes}>{escape(words)}</text>'
