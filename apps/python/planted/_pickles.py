"""Pickles hold a dict of built-in types and NumPy arrays, with the number of its format."""

from typing import Any

# Format 1 held figures as gnuplot scripts.
FORMAT = 2

State = dict[str, Any]


def stamped(state: State) -> State:
    return {"format": FORMAT, **state}


def opened(state: State) -> State:
    if state["format"] > FORMAT:
        raise ValueError(
            f"this pickle has format {state['format']}, and this planted reads up to {FORMAT};"
            " upgrade planted"
        )
    return {name: value for name, value in state.items() if name != "format"}
