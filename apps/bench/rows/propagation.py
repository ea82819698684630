"""Belief propagation. Our times include set-up and the free energy; the peer's include neither.

graph-tool would take minutes to converge on a large graph, so it is timed over a few sweeps, and
the answer that both sides must agree on is always ln Z of the smallest instance.
"""

import json
import subprocess
from pathlib import Path

from harness import Bench, Contest, Peer, Row, RowFailed, Timing
from peers.ising import Ising
from peers.potts import graph_tool_python

SCRIPT = Path(__file__).parent.parent / "peers" / "graph_tool_bp.py"


def source(n: int) -> str:
    return f"noisy-edges n={n} c=4 rho=0.2"


def row(name: str, n: int, large: bool) -> Row:
    def prepare(bench: Bench) -> Contest:
        timed, checked = bench.instance(source(n)), bench.instance(source(1000))
        ising = Ising.load(timed)
        sweeps = bench.scaled(1e6 / ising.couplings.nnz)
        python = graph_tool_python("IsingBPState")

        def ours() -> Timing:
            result = bench.planted("infer -m bp", timed)
            log_z = bench.planted("infer -m bp", checked)["log_z"]
            return Timing(1e9 * result["seconds"] / result["updates"], log_z)

        def graph_tool() -> Timing:
            words = (python, SCRIPT, timed, sweeps, checked, ising.beta)
            done = subprocess.run(list(map(str, words)), capture_output=True, text=True)
            if done.returncode != 0:
                raise RowFailed(f"graph-tool failed: {done.stderr.strip()}")
            seconds, log_z = json.loads(done.stdout)
            return Timing(1e9 * seconds / (sweeps * ising.couplings.nnz), log_z)

        if python is None:
            print(f"{name}: skipped; set GRAPH_TOOL_PYTHON to a Python whose graph-tool has BP")
        peers = [Peer("graph-tool", graph_tool, 100)] if python else []
        return Contest("ns/message", ours, peers, tolerance=0.01)

    return Row(name, prepare, large)


ROWS = [row("bp-1e3", 10**3, False), row("bp-1e5", 10**5, False), row("bp-1e6", 10**6, True)]
