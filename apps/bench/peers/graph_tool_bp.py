"""Runs graph-tool's belief propagation, and prints its seconds and a converged ln Z.

Usage: graph_tool_bp.py TIMED SWEEPS CHECKED BETA, where TIMED and CHECKED are noisy-edges folders.
It needs only NumPy, SciPy and graph-tool.
"""

import json
import sys
import time
from pathlib import Path
from typing import Any

import graph_tool
import numpy as np
import scipy.io
import scipy.sparse
from graph_tool.dynamics import IsingBPState


def load(folder: Path, beta: float) -> Any:
    edges = scipy.sparse.triu(scipy.io.mmread(folder / "observation.mtx"))
    graph = graph_tool.Graph(directed=False)
    graph.add_vertex(edges.shape[0])
    graph.add_edge_list(np.column_stack([edges.row, edges.col]))
    return IsingBPState(graph, x=graph.new_ep("double", vals=beta * edges.data), converge=False)


def main(timed: Path, sweeps: int, checked: Path, beta: float) -> None:
    graph_tool.seed_rng(1)
    state = load(timed, beta)
    start = time.perf_counter()
    state.iterate(niter=sweeps, parallel=False, update_marginals=False)
    seconds = time.perf_counter() - start
    state = load(checked, beta)
    state.converge(parallel=False)
    print(json.dumps([seconds, state.log_Z()]))


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]), Path(sys.argv[3]), float(sys.argv[4]))
