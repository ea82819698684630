"""Checked arrays, and the library's symmetric matrix as an array."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _core


def real_array(values: ArrayLike, what: str) -> NDArray[Any]:
    array = np.asarray(values)
    if array.dtype.kind not in "biufO" or (array.dtype == object and array.ndim == 0):
        held = array.dtype if array.ndim > 0 else type(values).__name__
        raise TypeError(f"{what} must be an array of real numbers, not {held}")
    return array


def floats(values: ArrayLike, what: str) -> NDArray[np.float64]:
    return np.require(real_array(values, what), np.float64, ["C", "A", "E"])


def integers(values: ArrayLike, what: str) -> NDArray[np.int64]:
    array = real_array(values, what)
    if array.dtype.kind not in "biu" and not np.all(np.mod(array, 1) == 0):
        raise ValueError(f"{what} must be whole numbers")
    return np.require(array, np.int64, ["C", "A", "E"])


def exported(matrix: _core.Matrix) -> Any:
    """A NumPy or SciPy view. Only a matrix with a diagonal, which is held apart, is copied."""
    n, arrays = matrix.size, matrix.arrays()
    diagonal = arrays["diagonal"]
    if "padded" in arrays:
        dense = arrays["padded"].reshape(n, -1)[:, :n]
        if diagonal.size:
            dense = dense.copy()
            np.fill_diagonal(dense, diagonal)
            dense.flags.writeable = False
        return dense

    from scipy import sparse  # slow to import, and often not needed

    indices = arrays["columns"].view(np.int32), arrays["offsets"].view(np.int32)
    rows = sparse.csr_array((arrays["values"], *indices), shape=(n, n))
    rows.has_canonical_format = True
    return rows + sparse.dia_array((diagonal, 0), shape=(n, n)) if diagonal.size else rows


def packed(matrix: _core.Matrix) -> Any:
    """For a pickle: a dense array, or the size and the entries of one triangle."""
    whole = exported(matrix)
    if isinstance(whole, np.ndarray):
        return whole
    entries = whole.tocoo()
    upper = entries.row <= entries.col
    return matrix.size, entries.row[upper], entries.col[upper], entries.data[upper]
