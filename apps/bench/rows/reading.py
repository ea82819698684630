"""Reading a text edge list into a graph, against pandas and SciPy."""

import time
from pathlib import Path

import numpy as np
import pandas as pd
import scipy.sparse
from harness import Bench, Contest, Peer, Row, Timing


def write_edges(path: Path, lines: int) -> None:
    """Random pairs with a mean degree of 20, each with a weight of −1 or +1."""
    rng = np.random.default_rng(1)
    ends = np.sort(rng.integers(lines // 10, size=(lines, 2)), axis=1)
    table = pd.DataFrame({"i": ends[:, 0], "j": ends[:, 1], "w": rng.choice([-1, 1], lines)})
    table.to_csv(path, sep=" ", header=False, index=False)


def row(name: str, lines: int, large: bool = False, bound: str = "") -> Row:
    """Ours is all that the command does outside the method, so it includes starting the process
    and building the posterior. The answer is the number of edges."""

    def prepare(bench: Bench) -> Contest:
        path = bench.scratch / f"{name}.txt"
        write_edges(path, lines)

        def ours() -> Timing:
            cost, result = bench.outside_method("ising ignore-diagonal=true --data", path)
            return Timing(cost, result["edges"])

        def pandas() -> Timing:
            start = time.perf_counter()
            i, j, w = (
                column.to_numpy() for _, column in pd.read_csv(path, sep=" ", header=None).items()
            )
            n = max(i.max(), j.max()) + 1
            half = scipy.sparse.csr_matrix((w.astype(float), (i, j)), shape=(n, n))
            graph = half + half.T
            seconds = time.perf_counter() - start
            return Timing(1e3 * seconds, (graph.nnz - np.count_nonzero(graph.diagonal())) / 2)

        return Contest("ms", ours, [Peer("pandas and SciPy", pandas, 2)], tolerance=0)

    return Row(name, prepare, large, bound)


ROWS = [
    row("read-edges-1e6", 10**6, bound="starting the process and faulting in its pages"),
    row("read-edges-1e7", 10**7, large=True),
]
