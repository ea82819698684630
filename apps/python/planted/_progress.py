"""The line on which a long call shows its progress."""

import sys

WIDTH = 60


def show(text: str) -> None:
    """Replaces the line, on a terminal or in a notebook; an empty text clears it."""
    if sys.stderr.isatty() or "ipykernel" in sys.modules:
        print(f"\r{text:{WIDTH}.{WIDTH}}", end="" if text else "\r", file=sys.stderr, flush=True)
