"""An instance as the peers take it: E(s) = −beta Σ_(i<j) J_ij s_i s_j."""

import json
import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import scipy.io
from numpy.typing import NDArray

Spins = NDArray[np.int8]


@dataclass(frozen=True)
class Ising:
    couplings: Any  # a symmetric NumPy array or SciPy CSR matrix, with a zero diagonal
    beta: float
    truth: Spins

    @staticmethod
    def load(folder: Path) -> "Ising":
        """From what `planted generate` wrote for cards or noisy-edges."""
        parameters = json.loads((folder / "instance.json").read_text())["parameters"]
        truth = np.loadtxt(folder / "truth.txt", dtype=np.int8)
        if "delta" in parameters:
            beta = 1 / (parameters["delta"] * math.sqrt(len(truth)))
            return Ising(np.load(folder / "observation.npy"), beta, truth)
        beta = math.log((1 - parameters["rho"]) / parameters["rho"]) / 2
        return Ising(scipy.io.mmread(folder / "observation.mtx").tocsr(), beta, truth)

    @property
    def n(self) -> int:
        return len(self.truth)

    @property
    def dense(self) -> bool:
        return isinstance(self.couplings, np.ndarray)

    def energy(self, spins: Spins) -> float:
        values = spins.astype(np.float32)
        return -self.beta * float(np.sum(values * (self.couplings @ values), dtype=np.float64)) / 2


@dataclass(frozen=True)
class Run:
    """Chains that start from the truth, which is a sample of the posterior, so need no burn-in."""

    chains: int
    sweeps: int

    def nanoseconds_per_update(self, seconds: float, ising: Ising) -> float:
        return 1e9 * seconds / (self.chains * self.sweeps * ising.n)
