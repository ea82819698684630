"""Times planted beside its peers, on the same instances and in the same run.

Each module in rows/ lists its rows in ROWS. The exit status is 1 if a row could not be compared;
a missed target is only reported, since timings vary from machine to machine.
"""

import argparse
import importlib
import math
import os
import pkgutil
import statistics
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

from harness import Bench, Contest, Outcome, Peer, Row, RowFailed, built_command, play

HERE = Path(__file__).resolve().parent
LINE = "{:<26} {:>9} {:<10} {:<15} {:>9} {:>7} {:>15} {:>7}  {}"


def all_rows() -> list[Row]:
    modules = pkgutil.iter_modules([str(HERE / "rows")])
    return [row for found in modules for row in importlib.import_module(f"rows.{found.name}").ROWS]


def number(value: float) -> str:
    return f"{value:.0f}" if value >= 1000 else f"{value:.3g}"


def describe(row: Row, unit: str, outcome: Outcome) -> str:
    ratios, target = outcome.ratios, outcome.peer.target
    return LINE.format(
        row.name,
        number(statistics.median(outcome.ours)),
        unit,
        outcome.peer.name,
        number(statistics.median(outcome.theirs)),
        number(statistics.median(ratios)),
        f"{number(min(ratios))} to {number(max(ratios))}",
        "" if target is None else number(target),
        "" if target is None else "MISSED" if outcome.missed else "met",
    ).rstrip()


def against_baseline(row: Row, baseline: Bench) -> Row:
    """The row with an earlier build as its only peer. Within a tenth counts as level."""

    def prepare(bench: Bench) -> Contest:
        earlier = Peer("baseline", row.prepare(baseline).ours, 0.9)
        return replace(row.prepare(bench), peers=[earlier], tolerance=math.inf)

    return Row(row.name, prepare)


def run_rows(rows: list[Row], bench: Bench, rounds: int) -> int:
    print(LINE.format("row", "planted", "unit", "peer", "peer's", "ratio", "spread", "target", ""))
    outcomes: list[Outcome] = []
    failures = explained = 0
    for row in rows:
        try:
            contest = row.prepare(bench)
            for outcome in play(contest, rounds):
                print(describe(row, contest.unit, outcome), flush=True)
                outcomes.append(outcome)
                if outcome.missed and row.bound:
                    print(f"    bound by {row.bound}; see docs/performance.md")
                    explained += 1
        except RowFailed as failure:
            print(f"{row.name:<26} FAILED: {failure}", flush=True)
            failures += 1
    targets = sum(outcome.peer.target is not None for outcome in outcomes)
    met = targets - sum(outcome.missed for outcome in outcomes)
    print(f"\n{met} of {targets} targets met, {explained} at a known bound; {failures} rows failed")
    return 1 if failures else 0


def main() -> int:
    # The peers get one thread, as planted does. They read these as they are imported.
    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", MKL_NUM_THREADS="1")
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="run the rows whose names start with these")
    parser.add_argument("--quick", action="store_true", help="shorter runs, and no large rows")
    parser.add_argument("--list", action="store_true", help="print the rows' names")
    parser.add_argument("--floor", type=Path, help="compare with this earlier command instead")
    arguments = parser.parse_args()

    rows = all_rows()
    for name in arguments.names:
        if not any(row.name.startswith(name) for row in rows):
            parser.error(f"no row starts with '{name}'; see --list")
    if arguments.names:
        rows = [row for row in rows if row.name.startswith(tuple(arguments.names))]
    elif arguments.quick:
        rows = [row for row in rows if not row.large]
    if arguments.list:
        print("\n".join(row.name for row in rows))
        return 0

    with tempfile.TemporaryDirectory(prefix="planted-bench-") as scratch:
        bench = Bench(built_command(), Path(scratch), arguments.quick)
        if arguments.floor:
            own = Path(tempfile.mkdtemp(dir=scratch))
            baseline = Bench(arguments.floor, own, arguments.quick, has_package=False)
            rows = [against_baseline(row, baseline) for row in rows]
        return run_rows(rows, bench, rounds=3 if arguments.quick else 5)


if __name__ == "__main__":
    sys.exit(main())
