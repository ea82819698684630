"""The extension, which is private. Its functions take their arguments by position."""

import enum
import os
from typing import Any

import numpy as np
from numpy.typing import NDArray

_Path = str | os.PathLike[str]
_Pairs = list[tuple[str, str]]
_Floats = NDArray[np.float64]
_Integers = NDArray[np.int64]
_States = NDArray[np.uint16]
_Factors = tuple[_Integers, _Integers, _Integers, _Floats]

version: str
default_method: str
chain_functions: tuple[int, int]

class Symmetry(enum.Enum):
    none = 0
    flip = 1
    cyclic = 2
    permutation = 3

class Kind(enum.Enum):
    flag = 0
    integer = 1
    real = 2
    text = 3
    vector = 4
    matrix = 5

class Shape(enum.Enum):
    symmetric = 0
    directed = 1
    rectangular = 2
    values = 3
    tuples = 4
    tuple_values = 5

class DataUse(enum.Enum):
    weights = 0
    signs = 1
    presence = 2
    categories = 3

class DataArray:
    name: str
    kind: Shape
    rows: str
    columns: str
    def __init__(
        self,
        name: str,
        help: str,
        kind: Shape,
        rows: str,
        columns: str,
        required: bool,
        of: str,
        choices: list[float],
        /,
    ) -> None: ...

class Role(enum.Enum):
    setting = 0
    generator = 1
    learnable = 2

class Parameter:
    def __init__(
        self,
        name: str,
        help: str,
        kind: Kind,
        default: str | None,
        low: float,
        high: float,
        role: Role,
        /,
    ) -> None: ...

class Matrix:
    size: int
    split: int
    is_dense: bool
    def arrays(self) -> dict[str, NDArray[Any]]: ...

class Column:
    @staticmethod
    def of_numbers(name: str, numbers: _Floats, /) -> Column: ...
    @staticmethod
    def of_strings(name: str, cells: list[Any], /) -> Column: ...

_NodeSource = os.PathLike[str] | list[Column]

class Storage(enum.Enum):
    best = 0
    exact = 1
    as_given = 2

class ReadOptions:
    sides: tuple[str, str]
    implies_edges: bool
    kind: Shape
    header: bool | None
    def __init__(
        self,
        model: str,
        storage: Storage,
        kind: Shape,
        header: bool | None,
        columns: list[str] | None,
        weight: str | None,
        values: list[str],
        /,
    ) -> None: ...

class Tuples:
    nodes: int
    members: NDArray[np.uint32]
    starts: NDArray[np.uint64]
    @staticmethod
    def from_rows(
        name: str,
        numbers: _Floats,
        lengths: _Integers,
        nodes: int | None,
        last: DataArray | None,
        /,
    ) -> Tuples: ...
    @staticmethod
    def from_file(
        path: _Path, last: DataArray | None, format: str, options: ReadOptions, /
    ) -> Tuples: ...
    @staticmethod
    def from_matrix(name: str, matrix: Matrix, /) -> Tuples: ...
    @staticmethod
    def from_alist(path: _Path, /) -> Tuples: ...

class TableKind(enum.Enum):
    edges = 0
    array = 1
    either = 2

class Network:
    matrix: Matrix
    nodes: list[str]
    notes: list[str]
    is_mostly_unsymmetric: bool
    @staticmethod
    def from_array(
        array: NDArray[Any], rows: list[str], columns: list[str], options: ReadOptions, /
    ) -> Network: ...
    @staticmethod
    def from_entries(
        n: int,
        m: int,
        rows: _Integers,
        columns: _Integers,
        values: _Floats,
        options: ReadOptions,
        /,
    ) -> Network: ...
    @staticmethod
    def from_table(columns: list[Column], options: ReadOptions, /) -> tuple[Network, list[int]]: ...
    @staticmethod
    def from_graph(
        form: str,
        nodes: list[str],
        sources: _Integers,
        targets: _Integers,
        directed: bool,
        node_attributes: list[Column],
        attributes: list[Column],
        options: ReadOptions,
        /,
    ) -> Network: ...
    @staticmethod
    def from_csv(text: str, options: ReadOptions, /) -> Network: ...
    @staticmethod
    def from_file(path: _Path, format: str, options: ReadOptions, /) -> Network: ...

class Labelling:
    own: list[str]
    ordered: bool
    names: list[str]
    blocks: list[tuple[int, list[str]]]
    def __init__(
        self, own: list[str], ordered: bool, names: list[str], blocks: list[tuple[int, list[str]]]
    ) -> None: ...
    @staticmethod
    def of(instance: Instance, /) -> Labelling: ...

class GraphBuilder:
    def __init__(self, states: NDArray[np.intc], /) -> None: ...
    def couple(self, matrix: Matrix, scale: float, table: _Floats, /) -> None: ...
    def add_edges(
        self,
        pairs: _Integers,
        tables: _Floats,
        shapes: _Integers,
        table_of: _Integers,
        weights: _Floats,
        /,
    ) -> None: ...
    def add_fields(self, entries: _Floats, lengths: _Integers, /) -> None: ...
    def all_pairs(self, table: _Floats, weights: _Floats, /) -> None: ...
    def build(self, constant: float, /) -> Instance: ...

class Posterior:
    def energy(self, state: _States, /) -> float: ...
    def energy_change(self, state: _States, i: int, next: int | None, /) -> float: ...
    def overlap(self, state: _States, truth: _States, /) -> float: ...

class Instance:
    size: int
    sets: list[tuple[str, int]]
    truth: _States
    nodes: list[str]
    has_nodes: bool
    state_names: list[list[str]]
    label_names: list[str]
    def __init__(self, arrays: dict[str, Any], sets: list[tuple[str, int]], /) -> None: ...
    def origin(self) -> dict[str, Any]: ...
    def restore(self, **origin: Any) -> None: ...
    def describe(self) -> str: ...
    def arrays(self) -> dict[str, Any]: ...
    def set_notes(self, notes: list[str], /) -> None: ...
    def pose(self) -> Posterior: ...
    def spectrum(self) -> NDArray[np.float64]: ...
    def save(self, folder: _Path, /) -> None: ...

class Request:
    init: str
    assumed: _Pairs
    reveal_share: float
    revealed: list[tuple[int, int]]
    def __init__(self, keywords: _Pairs, /) -> None: ...
    def add_start(self, state: _States, /) -> None: ...

class Report:
    def json(self) -> str: ...
    def text(self) -> str: ...
    def html(self) -> str: ...
    def figures(self) -> _Pairs: ...
    def save(self, folder: _Path, /) -> None: ...

class Run:
    converged: bool
    advice: str
    def report(self) -> Report: ...
    def arrays(self) -> dict[str, Any]: ...
    def trace(self) -> list[tuple[NDArray[Any], ...]]: ...
    def take_states(self, chain: int, /) -> NDArray[Any] | None: ...
    def retrace(self) -> Run: ...

def finish_all() -> None: ...
def set_plugins(files: list[str], /) -> None: ...

class ExpectedCounts:
    states: int
    def marginals(self) -> _Floats: ...
    def pairs(self, ends: _Integers, weights: _Floats, /) -> list[list[float]]: ...

def define_model(
    name: str,
    summary: str,
    parameters: list[Parameter],
    arrays: list[DataArray],
    uses: DataUse,
    generates: bool,
    has_theory: bool,
    has_m_step: bool,
    scores: list[str],
    symmetry: Symmetry | None,
    size_parameter: str,
    overlap_exponent: float | None,
    /,
) -> None: ...
def values_in_rows(model: str, tuples: str, given: list[str], /) -> DataArray | None: ...
def find_array(model: str, name: str | None, /) -> DataArray: ...
def define_sampler(
    name: str, summary: str, options: list[Parameter], compiled: bool, /
) -> None: ...
def define_observable(name: str, /) -> None: ...
def chain_energy_change(address: int, i: int, state: int, /) -> float: ...
def chain_set(address: int, i: int, state: int, /) -> None: ...
def chain_assign(address: int, state: _States, /) -> None: ...
def describe_models(name: str, json: bool, /) -> str: ...
def describe_methods(name: str, json: bool, /) -> str: ...
def kind_of_csv(first_rows: str, options: ReadOptions, /) -> TableKind: ...
def read_state(
    instance: Instance,
    labelling: Labelling,
    what: str,
    source: _NodeSource,
    column: str,
    shared: bool,
    /,
) -> _States: ...
def read_revealed(
    instance: Instance, labelling: Labelling, source: _NodeSource, column: str, shared: bool, /
) -> tuple[list[tuple[int, int]], list[str]]: ...
def read_states(labelling: Labelling, what: str, labels: Column, /) -> _States: ...
def match_nodes(what: str, keys: Column, n: int, names: list[str], /) -> NDArray[np.uint32]: ...
def draw_with(command: list[str], /) -> None: ...
def graph_arrays(graph: Instance, /) -> dict[str, Any]: ...
def generate(model: str, parameters: _Pairs, seed: str | None, /) -> Instance: ...
def observe(
    model: str,
    parameters: _Pairs,
    matrices: dict[str, Network],
    tuples: dict[str, Tuples],
    values: dict[str, _NodeSource],
    truth: _NodeSource | None,
    label_column: str,
    /,
) -> Instance: ...
def load(name: _Path, format: str, evidence: _Path, observed: _Pairs, /) -> Instance: ...
def add_factors(
    builder: GraphBuilder, tables: _Factors, parities: _Factors, clauses: _Factors, /
) -> None: ...
def factor_arrays(graph: Instance, /) -> list[_Factors]: ...
def infer(
    instance: Instance, request: Request, method: str, trace: bool, states: bool, thin: str, /
) -> Run: ...
def compare(
    instance: Instance, request: Request, methods: list[str], repeats: str, /
) -> tuple[Report, list[Run]]: ...
def sweep(
    model: str | Instance,
    request: Request,
    methods: list[str],
    repeats: str | None,
    folder: _Path | None,
    /,
) -> tuple[Report, str]: ...
def thermalization(instance: Instance, request: Request, method: str, /) -> tuple[Any, ...]: ...
def decode(
    bits: int,
    starts: NDArray[np.uint32],
    members: NDArray[np.uint32],
    syndromes: NDArray[np.uint8],
    chances: NDArray[np.float64],
    iterations: int,
    threads: int,
    /,
) -> tuple[NDArray[np.uint8], NDArray[np.uint8], NDArray[np.int64]]: ...
def theory(model: str, parameters: _Pairs, reveal: float, /) -> Report: ...
def check(model: str, parameters: _Pairs, seed: str | None, /) -> Report: ...
def render(script: str, name: str, /) -> str: ...
