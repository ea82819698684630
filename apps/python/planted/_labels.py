"""Values by node, handed to the library's reader."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from . import _core
from ._columns import column

# One value per node in order, a dict or pandas Series from nodes to values, or a table of nodes.
PerNode = ArrayLike | Mapping[Any, Any] | os.PathLike[str]
NodeSource = Path | list[_core.Column]


def node_source(values: Any, what: str, masked: float | None = None) -> NodeSource:
    """A path, or the columns of a table. `masked` stands for the entries that an array masks."""
    if isinstance(values, str | os.PathLike):
        return Path(values)
    if hasattr(values, "columns"):
        cells = [column(name, cells, bools=True) for name, cells in values.items()]
        return [column(values.index.name, values.index), *cells]
    if hasattr(values, "items"):
        keys, cells = _keys_and_values(values)
        # As in the file that pandas writes, rows that are merely numbered have no heading.
        numbered = type(keys).__name__ == "RangeIndex" and (keys.start, keys.step) == (0, 1)
        return [column("" if numbered else "node", keys), column("value", cells, bools=True)]
    array = np.asarray(values, dtype=object if isinstance(values, list | tuple) else None)
    if array.shape[1:] not in ((), (1,)) or array.ndim == 0:
        raise ValueError(f"{what} must have one value for each node, not the shape {array.shape}")
    if hasattr(values, "mask"):
        array = np.where(np.ma.getmaskarray(values), np.array(masked, dtype=object), array)
    flat = array.reshape(-1)
    return [column("", flat.tolist() if flat.dtype == object else flat, bools=True)]


def in_node_order(values: Any, n: int, names: list[str], what: str, missing: Any = None) -> Any:
    """Values that come with names as a list by node, and any others as they are.

    A node that is left out gets missing(value), of any other node's value, or else is an error.
    """
    if not hasattr(values, "items"):
        return values
    keys, cells = _keys_and_values(values)
    if hasattr(cells, "columns") and cells.shape[1] == 1:
        cells = cells.iloc[:, 0]
    listed = list(cells.to_numpy() if hasattr(cells, "to_numpy") else cells)
    rows = _core.match_nodes(what, column("node", keys), n, names)
    if len(listed) < n:
        if missing is None or not listed:
            raise ValueError(f"{what} has {len(listed)} values for {n} nodes")
        listed.append(missing(listed[0]))
    return [listed[row] for row in rows.tolist()]


def _keys_and_values(values: Any) -> tuple[Any, Any]:
    if hasattr(values, "index"):
        return values.index, values
    return list(values.keys()), list(values.values())
