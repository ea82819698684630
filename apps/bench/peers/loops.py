"""Metropolis sweeps as a careful user would write them in numba. They keep no statistics."""

import time
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
import numpy as np
from harness import Side, Timing
from numpy.typing import NDArray

from peers.ising import Ising, Run, Spins

Function = TypeVar("Function", bound=Callable[..., Any])


def compiled(function: Function) -> Function:
    return cast(Function, numba.njit(fastmath=True, error_model="numpy")(function))


@compiled
def xorshift(state: np.uint64) -> np.uint64:
    state ^= state << np.uint64(13)
    state ^= state >> np.uint64(7)
    return state ^ (state << np.uint64(17))


@compiled
def sparse_sweeps(
    offsets: NDArray[np.uint32],
    neighbors: NDArray[np.uint32],
    signs: NDArray[np.int8],
    thresholds: NDArray[np.uint64],
    spins: Spins,
    sweeps: int,
    state: np.uint64,
) -> None:
    middle = len(thresholds) // 2
    for _ in range(sweeps):
        for i in range(len(spins)):
            field = 0
            for k in range(offsets[i], offsets[i + 1]):
                field += signs[k] * spins[neighbors[k]]
            state = xorshift(state)
            flips = (state >> np.uint64(32)) < thresholds[np.uint64(middle + spins[i] * field)]
            spins[i] *= 1 - 2 * flips


@compiled
def dense_sweeps(
    couplings: NDArray[np.float32],
    beta: float,
    fields: NDArray[np.float32],
    spins: Spins,
    sweeps: int,
    state: np.uint64,
) -> None:
    for _ in range(sweeps):
        for i in range(len(spins)):
            cost = 2 * beta * spins[i] * fields[i]
            state = xorshift(state)
            if cost <= 0 or (state >> np.uint64(11)) * 2.0**-53 < np.exp(-cost):
                spins[i] = -spins[i]
                step, row = np.float32(2 * spins[i]), couplings[i]
                for j in range(len(spins)):
                    fields[j] += step * row[j]


def numba_loop(ising: Ising, run: Run) -> Side:
    matrix = ising.couplings
    if ising.dense:
        start_fields = matrix @ ising.truth.astype(np.float32)

        def advance(spins: Spins, sweeps: int, seed: np.uint64) -> None:
            dense_sweeps(matrix, ising.beta, start_fields.copy(), spins, sweeps, seed)
    else:
        reach = int(np.diff(matrix.indptr).max())
        chances = np.exp(-2 * ising.beta * np.arange(-reach, reach + 1).clip(min=0))
        chances[reach] = 0.5  # a fixed order is not ergodic if every tie is taken
        rows = matrix.indptr.astype(np.uint32), matrix.indices.astype(np.uint32)
        signs, thresholds = matrix.data.astype(np.int8), (chances * 2**32).astype(np.uint64)

        def advance(spins: Spins, sweeps: int, seed: np.uint64) -> None:
            sparse_sweeps(*rows, signs, thresholds, spins, sweeps, seed)

    seeds = np.random.default_rng(1).integers(1, 2**63, run.chains, dtype=np.uint64)
    advance(ising.truth.copy(), 0, seeds[0])  # compiles

    def side() -> Timing:
        chains = np.tile(ising.truth, (run.chains, 1))
        start = time.perf_counter()
        for spins, seed in zip(chains, seeds, strict=True):
            advance(spins, run.sweeps, seed)
        seconds = time.perf_counter() - start
        energy = sum(ising.energy(spins) for spins in chains) / run.chains
        return Timing(run.nanoseconds_per_update(seconds, ising), energy)

    return side
