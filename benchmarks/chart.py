"""Time against module size, on logarithmic axes, as SVG."""

import math
from html import escape

WIDTH, HEIGHT = 720, 420
LEFT, RIGHT, TOP, BOTTOM = 72, 620, 56, 364
COLOURS = ("#0b6bcb", "#0a7d55", "#c2570c")


def _axis(values, start, end):
    """A function from value to position, and the powers of ten on the axis."""
    low, high = math.log10(min(values)) - 0.15, math.log10(max(values)) + 0.15
    ticks = [10.0**power for power in range(math.ceil(low), math.floor(high) + 1)]
    return lambda value: round(
        start + (end - start) * (math.log10(value) - low) / (high - low), 1
    ), ticks


def _text(x, y, text, anchor="middle", style='fill="#444"'):
    return f'<text x="{x}" y="{y}" text-anchor="{anchor}" {style}>{escape(text)}</text>'


def chart(title, series):
    """`series` maps up to three names to their points, (instructions, seconds), by size."""
    points = [point for line in series.values() for point in line]
    x_of, x_ticks = _axis([size for size, _ in points], LEFT, RIGHT)
    y_of, y_ticks = _axis([seconds for _, seconds in points], BOTTOM, TOP)
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {HEIGHT}" width="{WIDTH}" '
        'role="img" font-family="sans-serif" font-size="13">',
        f"<title>{escape(title)}</title>",
        f'<rect width="{WIDTH}" height="{HEIGHT}" fill="#fff"/>',
        _text(LEFT, 30, title, "start", 'font-size="16" font-weight="bold" fill="#111"'),
        _text((LEFT + RIGHT) / 2, BOTTOM + 42, "instructions in the input"),
        f'<path d="M{LEFT} {TOP}V{BOTTOM}H{RIGHT}" fill="none" stroke="#888"/>',
    ]
    for size in x_ticks:
        parts.append(f'<path d="M{x_of(size)} {TOP}V{BOTTOM}" stroke="#e4e4e4"/>')
        parts.append(_text(x_of(size), BOTTOM + 19, f"{size:,.0f}"))
    for seconds in y_ticks:
        label = f"{seconds:g} s" if seconds >= 1 else f"{seconds * 1000:g} ms"
        parts.append(f'<path d="M{LEFT} {y_of(seconds)}H{RIGHT}" stroke="#e4e4e4"/>')
        parts.append(_text(LEFT - 8, y_of(seconds) + 4, label, "end"))
    labelled = []
    for (name, line), colour in zip(series.items(), COLOURS, strict=False):
        placed = [(x_of(size), y_of(seconds)) for size, seconds in line]
        path = " ".join(f"{x},{y}" for x, y in placed)
        parts.append(f'<polyline points="{path}" fill="none" stroke="{colour}" stroke-width="2"/>')
        parts += [f'<circle cx="{x}" cy="{y}" r="3.5" fill="{colour}"/>' for x, y in placed]
        x, y = placed[-1]
        while any(abs(y - other) < 14 for other in labelled):
            y += 1
        labelled.append(y)
        parts.append(_text(x + 10, y + 4, name, "start", f'fill="{colour}" font-weight="bold"'))
    return "\n".join([*parts, "</svg>", ""])
