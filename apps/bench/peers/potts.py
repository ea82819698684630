"""Heat-bath sweeps of the block model in numba and in graph-tool. They keep no statistics."""

import json
import os
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import scipy.io
from harness import RowFailed, Side, Timing
from numpy.typing import NDArray

from peers.loops import compiled, xorshift

Labels = NDArray[np.uint8]


@dataclass(frozen=True)
class Blocks:
    """What `planted generate sbm` wrote."""

    folder: Path
    graph: Any  # a SciPy CSR matrix
    truth: Labels
    q: int
    p_in: float
    p_out: float

    @staticmethod
    def load(folder: Path) -> "Blocks":
        given = json.loads((folder / "instance.json").read_text())["parameters"]
        q, eps = given["q"], given["eps"]
        p_in = q * given["c"] / (1 + (q - 1) * eps) / given["n"]
        graph = scipy.io.mmread(folder / "observation.mtx").tocsr()
        truth = np.loadtxt(folder / "truth.txt", dtype=np.uint8)
        return Blocks(folder, graph, truth, q, p_in, eps * p_in)

    @property
    def crowding(self) -> float:
        """The log weight that each other member adds to a group."""
        return float(np.log((1 - self.p_in) / (1 - self.p_out)))

    @property
    def coupling(self) -> float:
        """The log weight that each neighbour adds to its group."""
        return float(np.log(self.p_in / self.p_out)) - self.crowding

    def energy(self, labels: Labels) -> float:
        n, edges = len(labels), self.graph.tocoo()
        inside = np.sum(labels[edges.row] == labels[edges.col]) / 2
        sizes = np.bincount(labels).astype(float)
        apart = edges.nnz / 2 * np.log(self.p_out / (1 - self.p_out))
        apart += n * (n - 1) / 2 * np.log1p(-self.p_out)
        return -float(apart + self.coupling * inside + self.crowding * sizes @ (sizes - 1) / 2)


@compiled
def heat_bath_sweeps(
    offsets: NDArray[np.uint32],
    neighbors: NDArray[np.uint32],
    powers: NDArray[np.float64],
    crowding: float,
    q: int,
    labels: Labels,
    sweeps: int,
    state: np.uint64,
) -> None:
    """No exponential is taken: neighbours look up `powers`, and groups keep a running weight."""
    counts, cumulative = np.zeros(q, np.uint32), np.zeros(q)
    sizes = np.bincount(labels, minlength=q)
    weights = np.exp(crowding * (sizes - sizes.mean()))
    joining, leaving = np.exp(crowding), np.exp(-crowding)
    for _ in range(sweeps):
        for i in range(len(labels)):
            for k in range(offsets[i], offsets[i + 1]):
                counts[labels[neighbors[k]]] += 1
            weights[labels[i]] *= leaving
            total = 0.0
            for a in range(q):
                total += powers[counts[a]] * weights[a]
                cumulative[a], counts[a] = total, 0
            state = xorshift(state)
            target = (state >> np.uint64(11)) * 2.0**-53 * total
            chosen = 0
            for a in range(q - 1):
                chosen += cumulative[a] <= target
            labels[i] = chosen
            weights[chosen] *= joining


def numba_loop(blocks: Blocks, sweeps: int) -> Side:
    graph = blocks.graph
    powers = np.exp(blocks.coupling * np.arange(np.diff(graph.indptr).max() + 1))
    rows = graph.indptr.astype(np.uint32), graph.indices.astype(np.uint32)

    def advance(labels: Labels, count: int) -> None:
        seed = np.uint64(0x9E3779B97F4A7C15)
        heat_bath_sweeps(*rows, powers, blocks.crowding, blocks.q, labels, count, seed)

    advance(blocks.truth.copy(), 0)  # compiles

    def side() -> Timing:
        labels = blocks.truth.copy()
        start = time.perf_counter()
        advance(labels, sweeps)
        seconds = time.perf_counter() - start
        return Timing(1e9 * seconds / (sweeps * len(labels)), blocks.energy(labels))

    return side


def graph_tool_python(needed: str = "PottsGlauberState") -> str | None:
    """graph-tool is not on PyPI, so it is often installed for another Python only."""
    check = f"from graph_tool.dynamics import {needed}"
    for python in (os.environ.get("GRAPH_TOOL_PYTHON"), sys.executable, "/usr/bin/python3"):
        if python and subprocess.run([python, "-c", check], capture_output=True).returncode == 0:
            return python
    return None


def graph_tool_dynamics(python: str, blocks: Blocks, sweeps: int) -> Side:
    """It has no all-pairs term, which a few sweeps from the truth hardly miss."""
    script = Path(__file__).with_name("graph_tool_potts.py")
    words = (python, script, blocks.folder, blocks.q, blocks.coupling, sweeps)

    def side() -> Timing:
        done = subprocess.run(list(map(str, words)), capture_output=True, text=True)
        if done.returncode != 0:
            raise RowFailed(f"graph-tool failed: {done.stderr.strip()}")
        seconds, labels = json.loads(done.stdout)
        return Timing(1e9 * seconds / (sweeps * len(labels)), blocks.energy(np.array(labels)))

    return side
