"""infer, compare, sweep, theory and check."""

import warnings
from collections.abc import Hashable, Iterable, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._columns import text
from ._definitions import DEFINED, replicating
from ._instances import Instance, Path, observe
from ._keywords import Value, as_text, assignments, axis_text, optional_text, require_name
from ._labels import PerNode, node_source
from ._reports import Check, Theory
from ._results import Result
from ._tables import Comparison, Sweep


class ConvergenceWarning(UserWarning):
    """A run reached no answer that can be trusted. Its result is still returned."""


@dataclass(frozen=True, eq=False)
class Thermalization:
    """How long chains from random states take to catch up with chains from the truth.

    Attributes:
        sweeps: the thermalisation time; None if they had not met well before the end of the run.
        error: its standard error.
        seed: the seed that repeats this result.
        times: the time of each record, in sweeps.
        random, planted: each chain's overlap with the truth, as [chain, record].
    """

    sweeps: float | None
    error: float | None
    seed: int
    times: NDArray[np.float64] = field(repr=False)
    random: NDArray[np.float64] = field(repr=False)
    planted: NDArray[np.float64] = field(repr=False)


def infer(
    instance: Instance,
    method: str = _core.default_method,
    *,
    init: str | PerNode = "mixed",
    assume: Mapping[str, Value] | None = None,
    reveal: float | PerNode | None = None,
    label_column: Hashable | None = None,
    trace: bool = False,
    samples: bool = False,
    thin: int = 1,
    **settings: Value,
) -> Result:
    """Runs one method, as in `infer(game, "heat-bath", chains=8, sweeps=500, seed=1)`.

    Args:
        method: a name from `methods()`, or `name:key=value,…` as on the command line.
        init: how chains start. "mixed" takes ordered and random states, "random" only random ones,
            and "planted" the truth. A method's name starts half the chains from its estimate.
            Labels start all chains there, or each chain from its own row of them.
        assume: parameters to analyse with, instead of the instance's own.
        reveal: a share of the true labels to give away, or the known labels: a dict by node, or
            one per node with None or NaN where it is unknown.
        label_column: the column to read, where `init` or `reveal` is a DataFrame or a path.
        trace: record each chain's energy and overlap, as `Result.trace`.
        samples: record its states too, as `Result.samples` and `Result.trace.states`.
        thin: keep only every `thin`-th record.
        **settings: `seed`, `chains`, `sweeps`, `burn_in`, `steps`, `burn_in_steps`, `max_updates`,
            `time` (in seconds), `threads`, `measure` (the names of observables), `no_fit`, and the
            method's own options. Without `sweeps` or `steps`, a sampler runs until it converges.
            Without a seed, a fresh one is drawn and kept as `Result.seed`.

    Warns:
        ConvergenceWarning: if the answer cannot be trusted.
    """
    request, names = _request(_checked(instance), init, assume, reveal, label_column, settings)
    name = require_name("method", method)
    every = as_text("thin", thin)
    token = replicating.set(True)
    try:
        run = _core.infer(instance._native, request, name, bool(trace), bool(samples), every)
    finally:
        replicating.reset(token)
    if not run.converged:
        warnings.warn(f"{name} did not converge: {run.advice}", ConvergenceWarning, stacklevel=2)
    return Result(run, instance, names)


def compare(
    instance: Instance,
    methods: str | Iterable[str] = (),
    *,
    repeats: int = 1,
    init: str | PerNode = "mixed",
    assume: Mapping[str, Value] | None = None,
    reveal: float | PerNode | None = None,
    label_column: Hashable | None = None,
    **settings: Value,
) -> Comparison:
    """Runs several methods on one instance and ranks them; by default, all that apply.

    The keywords are those of `infer`. A method's own options go in its name, as in "pca:k=2".

    Args:
        repeats: runs of each method, with different seeds. An instance from `generate` is drawn
            afresh for each but the first.
    """
    request, names = _request(_checked(instance), init, assume, reveal, label_column, settings)
    count = as_text("repeats", repeats)
    report, runs = _core.compare(instance._native, request, _method_list(methods), count)
    comparison = Comparison(report, runs, instance, names)
    for result in comparison:
        if not result.converged:
            message = f"{result.label} did not converge: {result.advice}"
            warnings.warn(message, ConvergenceWarning, stacklevel=2)
        elif missed := comparison.repeats - result.converged_repeats:
            message = f"{result.label} did not converge in {missed} of {comparison.repeats} repeats"
            warnings.warn(message, ConvergenceWarning, stacklevel=2)
    return comparison


def sweep(
    model: str | Instance,
    methods: str | Iterable[str] = _core.default_method,
    *,
    repeats: int | None = None,
    output: Path | None = None,
    init: str = "mixed",
    assume: Mapping[str, Value | Iterable[Value]] | None = None,
    reveal: float | None = None,
    **grid: Value | Iterable[Value],
) -> Sweep:
    """Runs methods over a grid, as in `sweep("cards", ["amp", "pca"], n=500, delta=[0.5, 1.5])`.

    Args:
        model: a model's name, or one instance, which is then read at each point's parameters.
        repeats: instances at each point, 5 by default. Every method runs on the same ones. On a
            given instance it is the number of runs, 1 by default.
        assume: as for `infer`, but a parameter may have several values here too.
        output: a folder that gets the tables and the page of `planted sweep -o`. A sweep that was
            stopped, or whose grid has grown, resumes from the rows that are there.
        **grid: for each of the model's parameters, a value, several, or "START:STOP:COUNT"; and
            the settings of `infer`.

    Warns:
        ConvergenceWarning: if any run failed or did not converge.
    """
    request = _core.Request(assignments({key: axis_text(key, axis) for key, axis in grid.items()}))
    request.init = require_name("start of a sweep", init)
    request.assumed = assignments({key: axis_text(key, v) for key, v in (assume or {}).items()})
    request.reveal_share = float(reveal or 0)
    source = model._native if isinstance(model, Instance) else require_name("model", model)
    count = optional_text("repeats", repeats)
    swept = Sweep(*_core.sweep(source, request, _method_list(methods), count, output))

    runs = len(swept.summary) * swept.repeats
    if failed := sum(cell["failed"] for cell in swept.summary):
        first = next(row["error"] for row in swept.rows if row["error"])
        message = f"{failed} of {runs} runs failed; the first: {first}"
        warnings.warn(message, ConvergenceWarning, stacklevel=2)
    if unconverged := sum(cell["unconverged"] for cell in swept.summary):
        message = f"{unconverged} of {runs} runs did not converge"
        warnings.warn(message, ConvergenceWarning, stacklevel=2)
    return swept


def spectrum(data: Instance | Any) -> NDArray[np.float64]:
    """All eigenvalues, ascending, of an instance's observation or of any data `observe` takes."""
    instance = data if isinstance(data, Instance) else observe("ising", data)
    return instance._native.spectrum().copy()


def thermalization(
    instance: Instance, method: str = "metropolis", *, sweeps: int, **settings: Value
) -> Thermalization:
    """Runs half the chains from random states and half from the truth, and finds when they meet.

    They meet when their mean overlaps are within 0.05. The settings are `seed`, `chains`,
    `threads` and the method's own options.
    """
    request = _core.Request(assignments({"burn_in": 0, "sweeps": sweeps, **settings}))
    name = require_name("method", method)
    met, error, seed, *curves = _core.thermalization(_checked(instance)._native, request, name)
    return Thermalization(met, error, seed, *map(np.array, curves))


def theory(model: str, *, reveal: float = 0, **parameters: Value) -> Theory:
    """Predicts a model's overlaps and thresholds at large n, as in `theory("cards", delta=0.5)`.

    `reveal` is the share of the labels that are known. Only parities have a theory for it.
    """
    return Theory(_core.theory(require_name("model", model), assignments(parameters), reveal))


def check(model: str, *, seed: int | None = None, **parameters: Value) -> Check:
    """Tests whether a model's generator, posterior and symmetry agree."""
    name = require_name("model", model)
    with DEFINED[name].trying_sizes(parameters) if name in DEFINED else nullcontext():
        return Check(_core.check(name, assignments(parameters), optional_text("seed", seed)))


def _checked(instance: object) -> Instance:
    if not isinstance(instance, Instance):
        raise TypeError(
            "expected an Instance, from generate, observe, load or factor_graph,"
            f" not {type(instance).__name__}"
        )
    return instance


def _method_list(methods: str | Iterable[str]) -> list[str]:
    listed = [methods] if isinstance(methods, str) else methods
    return [require_name("method", method) for method in listed]


def _request(
    instance: Instance,
    init: Any,
    assume: Mapping[str, Value] | None,
    reveal: Any,
    label_column: Hashable | None,
    settings: Mapping[str, Value],
) -> tuple[_core.Request, list[str]]:
    """Returns the request, and the user's names for the states, which `reveal` may introduce."""
    request = _core.Request(assignments(settings))
    if assume is not None:
        if not isinstance(assume, Mapping):
            raise TypeError(f"assume must be a dict of parameters, not {type(assume).__name__}")
        request.assumed = assignments(assume)
    reveals_labels = reveal is not None and not isinstance(reveal, Real)
    tables = int(reveals_labels) + int(not isinstance(init, str))
    if label_column is not None and not tables:
        raise TypeError("label_column applies only to labels for init or reveal")
    native, column, names = instance._native, text(label_column), instance._native.label_names
    if reveals_labels:
        if _is_mask(reveal):
            raise TypeError(
                "reveal takes labels and not a mask; give numpy.where(mask, labels, numpy.nan)"
            )
        source = node_source(reveal, "reveal")
        request.revealed, names = _core.read_revealed(
            native, instance._labelling, source, column, tables > 1
        )
    elif reveal is not None:
        request.reveal_share = float(reveal)
    if isinstance(init, str):
        request.init = init
        return request, names
    own = instance._labelling
    labelling = _core.Labelling(own.own, own.ordered, names, own.blocks)
    several = (
        isinstance(init, Sequence | np.ndarray) and len(init) > 0 and _is_state(init[0], instance.n)
    )
    for state in init if several else [init]:
        source = node_source(state, "init")
        request.add_start(_core.read_state(native, labelling, "init", source, column, tables > 1))
    return request, names


def _is_mask(values: Any) -> bool:
    flat = not isinstance(values, Mapping) and not hasattr(values, "columns")
    return flat and np.asarray(values).dtype == bool


def _is_state(values: Any, n: int) -> bool:
    return isinstance(values, Mapping) or np.shape(values) == (n,)
