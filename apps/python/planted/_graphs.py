"""A factor graph from arrays."""

from collections.abc import Sequence
from typing import Any

from numpy.typing import ArrayLike

from ._instances import Instance
from ._matrices import read_network
from ._terms import build_graph


def factor_graph(
    couplings: Any = None,
    *,
    edges: ArrayLike | None = None,
    tables: ArrayLike | Sequence[ArrayLike] | None = None,
    table_of_edge: ArrayLike | None = None,
    weights: ArrayLike | None = None,
    scale: float = 1,
    fields: ArrayLike | Sequence[ArrayLike] | None = None,
    states: ArrayLike | None = None,
    all_pairs: ArrayLike | None = None,
    all_pairs_weights: ArrayLike | None = None,
    constant: float = 0,
) -> Instance:
    """The distribution P(x) ∝ exp(−E(x)) over states 0, 1, …, where

        −E(x) = Σ_i h_i(x_i) + scale Σ_(ij) w_ij T_ij(x_i, x_j) + Σ_(i<j) u_i u_j U(x_i, x_j) + c.

    All terms are log weights, and −inf forbids a state or a pair of states. For spins labelled ±1,
    use `observe("ising", J, fields=h)`.

    Args:
        couplings: w as a symmetric array, SciPy matrix or networkx graph, with one symmetric table.
        edges: instead of `couplings`, the pairs (i, j). A table's rows are the states of i.
        tables: T, as one table for all pairs or one per edge. By default s·s' for s = −1, +1.
        table_of_edge: which of `tables` each edge has, if edges share them.
        weights: w for each of `edges`; 1 by default.
        scale: with `couplings`, it may be infinite, which allows only each pair's best states.
        fields: h, as one row per variable. For two states, a single number h stands for (−h, +h).
        states: each variable's number of states, where the other arrays do not tell.
        all_pairs: U, a table that acts on every pair, coupled or not.
        all_pairs_weights: u; 1 by default.
        constant: c.
    """
    network = None if couplings is None else read_network(couplings)
    graph = build_graph(
        couplings=network.matrix if network else None,
        edges=edges,
        tables=tables,
        table_of_edge=table_of_edge,
        weights=weights,
        scale=scale,
        fields=fields,
        states=states,
        all_pairs=all_pairs,
        all_pairs_weights=all_pairs_weights,
        constant=constant,
    )
    return Instance(graph, network.nodes if network else None)
