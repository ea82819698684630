"""Runs graph-tool's Potts dynamics on an sbm folder, and prints its seconds and last state.

Usage: graph_tool_potts.py FOLDER Q COUPLING SWEEPS. It needs only NumPy, SciPy and graph-tool.
"""

import json
import sys
import time
from pathlib import Path

import graph_tool
import numpy as np
import scipy.io
import scipy.sparse
from graph_tool.dynamics import PottsGlauberState


def main(folder: Path, q: int, coupling: float, sweeps: int) -> None:
    edges = scipy.sparse.triu(scipy.io.mmread(folder / "observation.mtx"))
    truth = np.loadtxt(folder / "truth.txt", dtype=np.int32)
    graph = graph_tool.Graph(directed=False)
    graph.add_vertex(len(truth))
    graph.add_edge_list(np.column_stack([edges.row, edges.col]))
    graph_tool.seed_rng(1)
    state = PottsGlauberState(graph, coupling * np.eye(q), s=graph.new_vp("int32_t", vals=truth))
    start = time.perf_counter()
    state.iterate_async(niter=sweeps * len(truth))
    print(json.dumps([time.perf_counter() - start, state.get_state().a.tolist()]))


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]), float(sys.argv[3]), int(sys.argv[4]))
