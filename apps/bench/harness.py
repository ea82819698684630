"""What a row of the benchmark is, and how its two sides are timed and compared."""

import importlib
import json
import os
import statistics
import subprocess
import sys
import time
import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any


@dataclass(frozen=True)
class Timing:
    """One run of one side."""

    cost: float  # in the contest's unit; lower is faster
    answer: float  # a number that all sides must agree on


Side = Callable[[], Timing]


@dataclass(frozen=True)
class Peer:
    name: str
    run: Side
    target: float | None = None  # how many times faster we aim to be


@dataclass(frozen=True)
class Contest:
    """Sides that are ready to run on one instance."""

    unit: str
    ours: Side
    peers: Sequence[Peer]
    tolerance: float  # the most that a peer's answer may differ from ours


@dataclass
class Bench:
    """What rows share: the command, a scratch folder and the instances drawn so far."""

    command: Path
    scratch: Path
    quick: bool = False
    patience: float | None = None  # the seconds after which a command is given up
    has_package: bool = True  # a process can import only one build's
    instances: dict[str, Path] = field(default_factory=dict)

    def planted(self, words: str, *more: object, threads: int = 1) -> dict[str, Any]:
        """Runs the command with a fixed seed and returns its JSON summary."""
        flags = ("--threads", threads, "--seed", 1, "--json", "--summary", "--quiet")
        result: dict[str, Any] = json.loads(self.run(*words.split(), *more, *flags))
        return result

    def outside_method(self, words: str, *more: object) -> tuple[float, dict[str, Any]]:
        """The milliseconds that `planted infer` spends outside its method, and its summary."""
        start = time.perf_counter()
        flags = "-m heat-bath --chains 1 --burn-in 1 --sweeps 1"
        result = self.planted(f"infer {flags} {words}", *more)
        return 1e3 * (time.perf_counter() - start - result["seconds"]), result

    def instance(self, source: str) -> Path:
        """The folder that `planted generate` writes for a model with its parameters."""
        if source not in self.instances:
            folder = self.scratch / f"instance-{len(self.instances)}"
            self.run("generate", *source.split(), "--seed", 1, "-o", folder)
            self.instances[source] = folder
        return self.instances[source]

    def package(self) -> Any:
        """The Python package that was built beside the command."""
        if not self.has_package:
            raise RowFailed("an earlier build is timed only through its command")
        folder = str(self.command.parent.parent / "python")
        if folder not in sys.path:
            sys.path.insert(0, folder)
        try:
            planted = importlib.import_module("planted")
        except ImportError as error:
            raise RowFailed("the Python package is not built; `./run bench` builds it") from error
        warnings.simplefilter("ignore", planted.ConvergenceWarning)
        return planted

    def scaled(self, work: float) -> int:
        """A row's amount of work, cut down in a quick run."""
        return max(1, round(work / 4 if self.quick else work))

    def run(self, *words: object) -> str:
        command = [str(word) for word in (self.command, *words)]
        done = subprocess.run(command, capture_output=True, text=True, timeout=self.patience)
        if done.returncode != 0:
            failure = {2: Refused, 3: Unconverged}.get(done.returncode, RowFailed)
            raise failure(f"planted exited with {done.returncode}: {done.stderr.strip()}")
        return done.stdout


def build_folder() -> Path:
    return Path(os.environ.get("PLANTED_BUILD", Path(__file__).parents[2] / "build")).resolve()


def built_command() -> Path:
    command = build_folder() / "bin/planted"
    if not command.is_file():
        sys.exit(f"{command} is missing; run ./run build")
    return command


@dataclass(frozen=True)
class Row:
    name: str
    prepare: Callable[[Bench], Contest]
    large: bool = False  # a quick run leaves it out unless it is named
    bound: str = ""  # what is known to keep it from its target


class RowFailed(Exception):
    """A side did not run, or the sides disagree, so their times mean nothing."""


class Refused(RowFailed):
    """The method does not apply to the input."""


class Unconverged(RowFailed):
    """The method ran to its end without a trustworthy answer."""


@dataclass(frozen=True)
class Outcome:
    """Our costs and one peer's, round by round."""

    peer: Peer
    ours: Sequence[float]
    theirs: Sequence[float]

    @property
    def ratios(self) -> list[float]:
        return [theirs / ours for ours, theirs in zip(self.ours, self.theirs, strict=True)]

    @property
    def missed(self) -> bool:
        return self.peer.target is not None and statistics.median(self.ratios) < self.peer.target


def require_agreement(ours: Timing, theirs: Mapping[str, Timing], tolerance: float) -> None:
    for name, timing in theirs.items():
        if not timing.cost > 0:
            raise RowFailed(f"{name} ran too briefly to be timed")
        if not abs(timing.answer - ours.answer) <= tolerance:
            raise RowFailed(
                f"{name} answers {timing.answer:.6g} and planted {ours.answer:.6g},"
                f" more than {tolerance:.3g} apart"
            )


def play(contest: Contest, rounds: int) -> list[Outcome]:
    """Sides take turns, so that a slow spell of the machine falls on all of them."""
    ours: list[float] = []
    theirs: dict[str, list[float]] = {peer.name: [] for peer in contest.peers}
    for _ in range(rounds):
        our_timing = contest.ours()
        timings = {peer.name: peer.run() for peer in contest.peers}
        require_agreement(our_timing, timings, contest.tolerance)
        ours.append(our_timing.cost)
        for name, timing in timings.items():
            theirs[name].append(timing.cost)
    return [Outcome(peer, ours, theirs[peer.name]) for peer in contest.peers]
