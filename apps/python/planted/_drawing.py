"""Draws a figure's data with matplotlib.

As a program, it turns each line of JSON into an SVG for the library's pages. It then must not load
the package, so it imports nothing of it.
"""

import io
import json
import sys
import threading
import warnings
from typing import Any

import matplotlib.style
import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap, LogNorm, Normalize
from matplotlib.figure import Figure
from numpy.typing import NDArray

Data = dict[str, Any]

# With a fixed salt, the same figure gives the same bytes.
_SVG_STYLE: Any = ["default", {"svg.fonttype": "none", "svg.hashsalt": "planted", "font.size": 14}]
_STYLE_IS_GLOBAL = threading.Lock()
_LINES: dict[str, Data] = {
    "line": {"linewidth": 1.8},
    "dashed": {"linewidth": 1.6, "linestyle": "--"},
    "trace": {"linewidth": 1},
    "band": {"linewidth": 1.6},
    "dots": {"linestyle": "", "marker": "o", "markersize": 3, "markeredgewidth": 0, "alpha": 0.55},
    "crosses": {"linestyle": "", "marker": "x", "markersize": 11, "markeredgewidth": 1.6},
}
_REFERENCE: Data = {"color": "#555555", "linestyle": ":", "linewidth": 1.3}
_LETTERING: Data = {"color": "#444444", "fontsize": "small", "textcoords": "offset points"}


def draw(data: Data, figure: Figure) -> Figure:
    # In points, so that an SVG has the size that its page expects.
    figure.set_size_inches(data["width"] / 72, data["height"] / 72)
    figure.set_layout_engine("constrained")
    axes = figure.add_subplot(title=_literal(data["title"]))
    axes.spines[["top", "right"]].set_visible(False)
    if "heat_map" in data:
        _draw_heat_map(axes, data["heat_map"])
    else:
        axes.grid(color="#ececec")
        axes.set_axisbelow(True)
    drawn = [(_draw_series(axes, series), series["label"]) for series in data["series"]]
    for name in "xy":
        _set_scale(axes, name, data[name])
    _draw_references(axes, data)
    named = [(artist, label) for artist, label in drawn if label]
    if named:
        _draw_legend(axes, named, data)
    return figure


def svg(data: Data) -> str:
    text = io.StringIO()
    with _STYLE_IS_GLOBAL, matplotlib.style.context(_SVG_STYLE), warnings.catch_warnings():
        # The text stays text, so the browser's fonts count and not matplotlib's.
        warnings.filterwarnings("ignore", "Glyph|Matplotlib currently does not support")
        draw(data, Figure()).savefig(text, format="svg", metadata={"Date": None})
    return text.getvalue()


def _literal(text: str) -> str:
    return text.replace("$", r"\$")


def _numbers(values: list[float | None]) -> NDArray[np.float64]:
    return np.array(values, dtype=float)


def _set_scale(axes: Axes, name: str, scale: Data) -> None:
    if scale["log"]:
        axes.set(**{f"{name}scale": "log"})
    axis = getattr(axes, f"{name}axis")
    if ticks := scale["ticks"]:
        axis.set_ticks([tick["at"] for tick in ticks], [_literal(tick["label"]) for tick in ticks])
        axis.set_ticks([], minor=True)
    axes.set(
        **{f"{name}label": _literal(scale["label"]), f"{name}lim": (scale["low"], scale["high"])}
    )


def _draw_heat_map(axes: Axes, cells: Data) -> None:
    x, y, scale = _numbers(cells["x_edges"]), _numbers(cells["y_edges"]), cells["scale"]
    mesh = axes.pcolormesh(
        x,
        y,
        _numbers(cells["values"]).reshape(len(y) - 1, len(x) - 1),
        cmap=LinearSegmentedColormap.from_list("", [f"#{color}" for color in cells["colors"]]),
        norm=(LogNorm if scale["log"] else Normalize)(scale["low"], scale["high"]),
        rasterized=True,  # a shape for each cell would make a large file with seams
    )
    if scale["label"]:
        axes.figure.colorbar(mesh, label=_literal(scale["label"]))


def _draw_series(axes: Axes, series: Data) -> Any:
    x, y, error = (_numbers(series[key]) for key in ("x", "y", "error"))
    style, color = series["style"], f"#{series['color']}"
    if style == "bars":
        return axes.bar(x, y, series["bar_width"], color=color, alpha=0.55)
    if style in ("points", "joined"):
        shape = "os^Dv"[series["marker"] % 5] + ("-" if style == "joined" else "")
        bars = np.abs(error) if error.size else None
        return axes.errorbar(
            x, y, bars, fmt=shape, color=color, markersize=5, linewidth=1.3, capsize=2
        )
    if style == "band" and error.size:
        axes.fill_between(x, y - error, y + error, color=color, alpha=0.2, linewidth=0)
    return axes.plot(x, y, color=color, **_LINES[style])[0]


def _draw_references(axes: Axes, data: Data) -> None:
    def inside(lines: list[Data], scale: Data) -> list[Data]:
        return [
            x for x in lines if x["at"] is not None and scale["low"] <= x["at"] <= scale["high"]
        ]

    row = 0  # each label has its own, since lines may be close together
    for line in inside(data["verticals"], data["x"]):
        axes.axvline(line["at"], **_REFERENCE)
        share = (axes.transScale + axes.transLimits).transform((line["at"], data["y"]["high"]))[0]
        offset, side = (-4, "right") if share > 0.65 else (4, "left")
        place: Data = {"xycoords": ("data", "axes fraction"), "ha": side, "va": "top"}
        axes.annotate(
            _literal(line["label"]), (line["at"], 1), (offset, -15 * row), **place, **_LETTERING
        )
        row += bool(line["label"])
    for line in inside(data["horizontals"], data["y"]):
        axes.axhline(line["at"], **_REFERENCE)
        place = {"xycoords": ("axes fraction", "data"), "ha": "right"}
        axes.annotate(_literal(line["label"]), (1, line["at"]), (-2, 4), **place, **_LETTERING)


def _draw_legend(axes: Axes, named: list[tuple[Any, str]], data: Data) -> None:
    artists = [artist for artist, _ in named]
    # matplotlib hides a label that starts with an underscore, so an invisible mark goes first.
    labels = [_literal("\u2060" * label.startswith("_") + label) for _, label in named]
    look: Data = {"frameon": False, "fontsize": "small"}
    if data["legend"] != "below":
        axes.legend(artists, labels, loc=data["legend"], **look)
        return
    points_per_letter, points_per_key = 7, 55
    columns = data["width"] // (points_per_letter * max(map(len, labels)) + points_per_key)
    axes.figure.legend(artists, labels, loc="outside lower center", ncols=max(columns, 1), **look)


if __name__ == "__main__":
    for text in sys.stdin.buffer:
        sys.stdout.buffer.write(svg(json.loads(text)).encode() + b"\0")
