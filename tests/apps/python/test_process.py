"""Ctrl-C, threads, forks and the interpreter's exit."""

import concurrent.futures
import signal
import time

import numpy as np
import planted
import pytest

pytestmark = pytest.mark.filterwarnings("ignore::planted.ConvergenceWarning")

# None of these ends by itself, so a Ctrl-C that is ignored fails by the timeout.
ENDLESS = {
    "infer": "planted.infer(game, 'heat-bath', sweeps=10**12)",
    "compare": "planted.compare(game, ['bp', 'metropolis'], sweeps=10**12)",
    "sweep": "planted.sweep('cards', 'heat-bath', n=[50, 60], sweeps=10**12)",
    "model": "planted.sweep('slow', 'bp', repeats=4)",
}


@pytest.mark.parametrize("call", ENDLESS)
def test_ctrl_c_raises_and_leaves_the_package_usable(script, call):
    process = script(f"""
        import signal, time
        signal.signal(signal.SIGINT, signal.default_int_handler)
        game = planted.generate("noisy-edges", seed=1)
        planted.define_model("slow", lambda rng: time.sleep(1e6), lambda data: data)
        try:
            print("started")
            {ENDLESS[call]}
        except KeyboardInterrupt:
            print(planted.infer(game, "bp").converged)
    """)
    assert process.stdout.readline() == "started\n"
    time.sleep(0.1)
    process.send_signal(signal.SIGINT)
    assert process.communicate(timeout=30) == ("True\n", "")
    assert process.returncode == 0


def test_python_runs_and_exits_cleanly_beside_an_endless_run(script):
    process = script("""
        import threading, time
        game = planted.generate("noisy-edges")
        kept = planted.infer(game, "bp")
        kept.cycle = kept, kept.marginals
        how = {"args": (game, "heat-bath"), "kwargs": {"sweeps": 10**12}, "daemon": True}
        endless = threading.Thread(target=planted.infer, **how)
        endless.start()
        time.sleep(0.1)
        print(endless.is_alive())
    """)
    assert process.communicate(timeout=30) == ("True\n", "")
    assert process.returncode == 0


def test_threads_share_an_instance(edges):
    def run(seed):
        return planted.infer(edges, "heat-bath", sweeps=50, seed=seed).marginals

    with concurrent.futures.ThreadPoolExecutor(4) as pool:
        assert np.array_equal(list(pool.map(run, range(12))), [run(seed) for seed in range(12)])


def test_forked_processes_run_after_the_parent_has(script):
    process = script("""
        import multiprocessing, warnings
        warnings.simplefilter("ignore")
        def run(game):
            return planted.infer(game, "heat-bath", sweeps=50, seed=1)
        games = [planted.generate("cards", n=300, seed=seed) for seed in range(3)]
        here = [run(game).energy for game in games]
        with multiprocessing.get_context("fork").Pool(2) as pool:
            print(here == [result.energy for result in pool.map(run, games)])
    """)
    assert process.communicate(timeout=30) == ("True\n", "")
