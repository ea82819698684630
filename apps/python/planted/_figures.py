"""The figures that a report gives. matplotlib is imported only when one is drawn."""

import base64
import html
import json
import os
import sys
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from . import _core

_core.draw_with([sys.executable, str(Path(__file__).with_name("_drawing.py"))])


@dataclass(frozen=True)
class Figure:
    """One figure of a report, which a notebook shows by itself."""

    name: str
    # The figure's JSON, or its gnuplot script if it comes from a pickle of format 1.
    _source: str = field(repr=False)

    @cached_property
    def svg(self) -> str:
        """The figure as its page shows it."""
        if not self._source.startswith("{"):
            return _core.render(self._source, self.name)
        from . import _drawing

        return _drawing.svg(json.loads(self._source))

    def to_matplotlib(self) -> Any:
        """A new pyplot figure in your own style, to change and to save in any format."""
        if not self._source.startswith("{"):
            raise ValueError("a figure from a pickle of format 1 has only its svg")
        from matplotlib import pyplot

        from . import _drawing

        return _drawing.draw(json.loads(self._source), pyplot.figure())

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes the SVG."""
        Path(path).write_text(self.svg, encoding="utf-8")

    def _repr_svg_(self) -> str:
        return self.svg


class Figures(tuple[Figure, ...]):
    """Figures, which a notebook shows side by side."""

    def _repr_html_(self) -> str:
        # As images, since the ids inside the drawings would clash on one page.
        return "".join(
            f'<img alt="{html.escape(figure.name)}" style="height: 340px; max-width: 100%"'
            f' src="data:image/svg+xml;base64,{base64.b64encode(figure.svg.encode()).decode()}">'
            for figure in self
        )
