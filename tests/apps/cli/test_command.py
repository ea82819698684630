"""What holds for every command: help, errors, JSON, seeds, progress and Ctrl-C."""

import csv
import os
import pty
import signal
import subprocess
import warnings

import numpy as np
import pytest

COMMANDS = [
    "models",
    "methods",
    "generate",
    "infer",
    "compare",
    "sweep",
    "theory",
    "check",
    "answers",
]
ENDLESS = ["infer", "noisy-edges", "-m", "heat-bath", "--sweeps", "1e12"]


@pytest.mark.parametrize("command", COMMANDS)
def test_help_shows_examples(cli, command):
    assert f"  {command} " in cli.run("--help").stdout
    examples = cli.run(command, "--help").stdout.split("Examples:\n")[1]
    assert f"planted {command}" in examples


def test_catalogs_come_from_the_parameter_tables(cli):
    assert {"cards", "noisy-edges", "ising"} <= {m["name"] for m in cli.json("models")["models"]}
    order = cli.json("methods", "metropolis")["parameters"][0]
    assert (order["name"], order["default"]) == ("order", "random")
    assert "order=sweep" in cli.run("methods", "heat-bath").stdout


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ([], "name a command"),
        (["infr"], "did you mean 'infer'"),
        (["infer", "card"], "cards"),
        (["infer", "cards", "delat=1"], "did you mean 'delta'"),
        (["infer", "cards", "delta=-1"], "at least 0"),
        (["infer", "cards", "delta=1\n2"], "delta must be"),
        (["infer", "cards", "sweeps=10"], "--sweeps"),
        (["infer", "cards", "--sweep", "10"], "did you mean '--sweeps'"),
        (["infer", "cards", "--sweeps"], "--sweeps needs a value"),
        (["infer", "cards", "--chains", "0"], "chains must be"),
        (["infer", "cards", "-m", "metropolis:ordre=sweep"], "did you mean 'order'"),
        (["infer", "cards", "-m", "metropolis", "--sweeps", "1", "--steps", "1"], "not both"),
        (["infer", "cards", "n=1000000"], "4 TB"),
        (["infer", "ising"], "--data"),
    ],
)
def test_bad_usage_gets_one_line(cli, words, cause):
    assert cause in cli.error(*words)


def test_a_printed_seed_repeats_the_run_at_any_thread_count(cli):
    words = ["infer", "noisy-edges", "n=300", "-m", "metropolis"]
    first = cli.json(*words, "--threads", 1, status=None)
    again = cli.json(*words, "--threads", 2, "--seed", first["seed"], status=None)
    assert first | {"seconds": 0, "command": ""} == again | {"seconds": 0, "command": ""}
    assert cli.json(*words, "--sweeps", 1)["seed"] != first["seed"]


def test_json_arrays_are_in_the_models_labels(cli):
    words = ["infer", "cards", "n=50", "-m", "heat-bath", "--sweeps", 100, "--seed", 1]
    result = cli.json(*words)
    marginals = np.array(result["marginals"])
    assert np.allclose(marginals.sum(axis=1), 1)
    decided = marginals[:, 1] != 0.5
    assert (np.sign(marginals[:, 1] - 0.5) == result["estimate"])[decided].all()
    assert result["updates"] == 8 * 200 * 50
    assert not {"estimate", "marginals"} & set(cli.json(*words, "--summary"))


def test_only_an_automatic_stop_can_fail(cli):
    words = ["infer", "noisy-edges", "rho=0.23", "-m", "heat-bath", "--seed", 1]
    assert cli.json(*words, "--max-updates", 1e6, status=3)["converged"] is False
    assert cli.json(*words, "--sweeps", 50)["converged"] is False


def test_diagnostics_equal_arviz_on_the_same_trace(cli, tmp_path):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        import arviz
    words = ["infer", "cards", "n=100", "delta=0.7", "-m", "metropolis", "--seed", 1]
    result = cli.json(*words, "--chains", 4, "--burn-in", 100, "--sweeps", 1001, "--trace", "t.csv")
    with open(tmp_path / "t.csv") as file:
        rows = sorted(csv.DictReader(file), key=lambda row: (int(row["chain"]), int(row["step"])))
    energy = np.array([float(row["energy"]) for row in rows]).reshape(4, -1)[:, -1001:]
    ours = result["diagnostics"][0]
    assert ours["mean"] == pytest.approx(energy.mean())
    assert ours["r_hat"] == pytest.approx(arviz.rhat(energy), rel=1e-5)
    assert ours["ess"] == pytest.approx(arviz.ess(energy, method="bulk"), rel=1e-3)
    assert ours["ess_tail"] == pytest.approx(arviz.ess(energy, method="tail"), rel=1e-3)
    assert ours["error"] == pytest.approx(arviz.mcse(energy), rel=1e-3)


def test_a_terminal_shows_an_eta_and_ctrl_c_ends_an_endless_run(cli):
    screen, terminal = pty.openpty()
    process = subprocess.Popen([cli.path, *ENDLESS], stdout=subprocess.PIPE, stderr=terminal)
    os.close(terminal)
    try:
        assert b"ETA" in os.read(screen, 1000)
        process.send_signal(signal.SIGINT)
        assert process.wait(timeout=60) == 130
    finally:
        process.kill()
        os.close(screen)


def test_a_full_output_is_an_error(cli):
    with open("/dev/full", "w") as full:
        done = subprocess.run([cli.path, "models"], stdout=full, stderr=subprocess.PIPE, text=True)
    assert done.returncode == 2
    assert "No space left" in done.stderr
