"""Models written in Python."""

import inspect
import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any, Literal, TypeVar

import numpy as np
from numpy.typing import NDArray

from . import _core, _instances
from ._graphs import factor_graph
from ._instances import Instance
from ._keywords import Value, optional_text, require_name
from ._labels import in_node_order
from ._matrices import exported, floats
from ._networks import read_data, read_options
from ._registry import DEFINED

Function = Callable[..., Any]
Items = list[tuple[str, Any]]
Made = TypeVar("Made")

_trying_sizes = ContextVar("trying_sizes", default=False)

_KINDS = {"bool": _core.Kind.flag, "int": _core.Kind.integer, "str": _core.Kind.text}


@dataclass(frozen=True)
class Parameter:
    """What a function's signature does not say about a parameter of `define_model`.

    Attributes:
        low, high: its range, ends included.
        help: one line for `models(name)`.
        learnable: learn it from the data when `observe` is not given it. The model's `posterior`
            must then return a `Posterior` with a `log_normalizer`.
    """

    low: float = -math.inf
    high: float = math.inf
    help: str = ""
    learnable: bool = False


@dataclass(frozen=True)
class Posterior:
    """What a model's `posterior` returns when it knows more than the graph.

    Attributes:
        graph: the couplings J of spins, or a `factor_graph`.
        log_normalizer: ln P(data | parameters) − ln Z, up to terms free of the parameters.
        informative_end: of the observation's spectrum, for spectral methods.
    """

    graph: Any
    log_normalizer: float | None = None
    informative_end: Literal["largest", "smallest"] = "largest"


class _Step:
    """One of a model's two functions, which takes the parameters that it names."""

    def __init__(self, function: Function) -> None:
        self.function = function
        rows = list(inspect.signature(function).parameters.values())[1:]
        if any(row.kind not in (row.POSITIONAL_OR_KEYWORD, row.KEYWORD_ONLY) for row in rows):
            raise TypeError("a model's function must name each parameter after its first argument")
        self.rows = {row.name: row for row in rows}

    def __call__(self, first: Any, items: Items) -> Any:
        given = {name: value for name, value in items if name in self.rows}
        for name, row in self.rows.items():
            if name not in given and row.default is row.empty:
                raise ValueError(f"parameter {name} is needed: give {name}=…")
        return self.function(first, **given)


@dataclass(frozen=True)
class Definition:
    name: str
    generate: _Step | None
    posterior: _Step
    values: NDArray[np.float64]
    learnable: bool

    def draw(self, items: Items, seed: int) -> tuple[_core.Matrix, NDArray[np.uint16]] | str:
        """The observation and the truth or, while `check` tries out sizes, why there are none."""
        return self._tried("generate", lambda: self._draw(items, seed))

    def pose(self, items: Items, data: _core.Matrix) -> tuple[_core.Instance, bool, float] | str:
        """The graph, whether the largest eigenvalues inform, and the normaliser; or the same."""
        return self._tried("posterior", lambda: self._pose(items, data))

    def _tried(self, step: str, work: Callable[[], Made]) -> Made | str:
        try:
            return work()
        except Exception as error:
            if not _trying_sizes.get():
                raise
            return f"{step} of model {self.name} raised {error!r}"

    @contextmanager
    def trying_sizes(self, parameters: Mapping[str, Value]) -> Iterator[None]:
        """`check` draws tiny instances too, which a model need not allow."""
        if self.generate is None:
            yield
            return
        # First as asked, so that a real mistake keeps its traceback.
        drawn = _instances.generate(self.name, seed=0, **parameters)
        matrix = drawn._native.matrix()
        assert matrix is not None
        self._pose([*drawn.parameters.items()], matrix)
        token = _trying_sizes.set(True)
        try:
            with np.errstate(all="ignore"):
                yield
        finally:
            _trying_sizes.reset(token)

    def _draw(self, items: Items, seed: int) -> tuple[_core.Matrix, NDArray[np.uint16]]:
        assert self.generate is not None
        drawn = self.generate(np.random.default_rng(seed), items)
        if not isinstance(drawn, tuple) or len(drawn) != 2:
            raise TypeError(f"generate of model {self.name} must return (truth, observation)")
        network = read_data(drawn[1], read_options(storage=_core.Storage.as_given)).network
        if network.is_mostly_unsymmetric:
            raise ValueError(
                f"the observation of model {self.name} is directed, and would be averaged with its"
                " transpose; return a symmetric matrix, or one triangle"
            )
        matrix = network.matrix
        what = f"the truth of model {self.name}"
        truth = np.ravel(in_node_order(drawn[0], matrix.size, network.nodes, what))
        if truth.size != matrix.size:
            raise ValueError(f"{what} must have one value for each of {matrix.size} nodes")
        values = self.values if self.values.size else np.arange(np.iinfo(np.uint16).max)
        order = np.argsort(values)
        states = order.take(np.searchsorted(values, truth, sorter=order), mode="clip")
        if (odd := truth[values[states] != truth]).size:
            raise ValueError(f"{what} has the label {odd[0]}, which is not among its `values`")
        return matrix, states.astype(np.uint16)

    def _pose(self, items: Items, data: _core.Matrix) -> tuple[_core.Instance, bool, float]:
        made = self.posterior(exported(data), items)
        if not isinstance(made, Posterior):
            made = Posterior(made)
        if made.log_normalizer is None and self.learnable:
            raise ValueError(
                f"model {self.name} has a learnable parameter, so its posterior must return"
                " Posterior(graph, log_normalizer=…)"
            )
        if made.informative_end not in ("largest", "smallest"):
            raise ValueError(
                f"informative_end is largest or smallest, not '{made.informative_end}'"
            )
        graph = made.graph
        if graph is not None and not isinstance(graph, Instance):
            graph = factor_graph(graph)
        if graph is None or graph.model is not None:
            raise TypeError(
                f"posterior of model {self.name} must return a matrix or a factor_graph"
            )
        return graph._native, made.informative_end == "largest", float(made.log_normalizer or 0)


def define_model(
    name: str,
    generate: Function | None,
    posterior: Function,
    *,
    parameters: Mapping[str, Parameter] | None = None,
    values: Sequence[float] | None = (-1, 1),
    symmetry: Literal["auto", "none", "flip", "cyclic", "permutation"] = "auto",
    summary: str = "written in Python",
) -> None:
    """Adds a model that every function takes by name. Defining it again replaces it.

    Its parameters, with their defaults and types, are the functions' arguments after the first.
    Both functions run in the thread that called planted, one call at a time.

    Args:
        generate: `generate(rng, n=…, …)` returns `(truth, observation)`, with all randomness from
            the NumPy generator `rng`. The observation is any matrix that `observe` takes. None for
            a model that only reads data.
        posterior: `posterior(observation, …)` returns the couplings J of E = −Σ_(i<j) J_ij s_i s_j,
            a `factor_graph`, or a `Posterior`. The observation is read-only: a float32 array if it
            was an array, and otherwise a SciPy `csr_array`.
        parameters: ranges, help and what can be learned, by name.
        values: of the states, in which the truth is written; None for groups 0, 1, ….
        symmetry: the relabellings that no data can tell apart. "auto" takes those of each graph if
            the model has a generator, and otherwise none.
    """
    drawing, posing = None if generate is None else _Step(generate), _Step(posterior)
    described = dict(parameters or {})
    table = _parameter_table(drawing, posing, described)
    if symmetry not in ("auto", *_core.Symmetry.__members__):
        raise ValueError(f"symmetry is auto, none, flip, cyclic or permutation, not '{symmetry}'")
    default_group = _core.Symmetry.none if drawing is None else None
    group = default_group if symmetry == "auto" else _core.Symmetry[symmetry]
    numbers = floats([] if values is None else values, "values").flatten()
    _core.define_model(
        require_name("model", name), summary, table, drawing is not None, numbers.tolist(), group
    )
    learnable = any(row.learnable for row in described.values())
    DEFINED[name] = Definition(name, drawing, posing, numbers, learnable)


def _parameter_table(
    generate: _Step | None, posterior: _Step, described: dict[str, Parameter]
) -> list[_core.Parameter]:
    steps = [step for step in (generate, posterior) if step]
    names = dict.fromkeys(name for step in steps for name in step.rows)
    if unknown := described.keys() - names:
        raise ValueError(f"neither function has the parameter '{min(unknown)}'")
    table = []
    for name in names:
        kind, default = _kind_and_default([step.rows[name] for step in steps if name in step.rows])
        row = described.get(name, Parameter())
        role = (
            _core.Role.setting if name in posterior.rows and name != "n" else _core.Role.generator
        )
        role = _core.Role.learnable if row.learnable else role
        table.append(_core.Parameter(name, row.help, kind, default, row.low, row.high, role))
    return table


def _kind_and_default(uses: list[inspect.Parameter]) -> tuple[_core.Kind, str | None]:
    name = uses[0].name
    defaults = [use.default for use in uses if use.default is not use.empty]
    if any(default != defaults[0] for default in defaults):
        raise ValueError(f"generate and posterior have different defaults for {name}")
    default = defaults[0] if defaults else None
    types = [use.annotation for use in uses if use.annotation is not use.empty]
    if default is not None:
        types.append(type(np.asarray(default).item()) if np.isscalar(default) else type(default))
    types.append(int if name == "n" else float)
    # An annotation may be a type or its name.
    kind = _KINDS.get(getattr(types[0], "__name__", str(types[0])), _core.Kind.real)
    return kind, optional_text(name, default)
