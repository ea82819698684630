"""Inputs of the kinds on which a wrong answer is easily reported as a good one."""

import itertools
import os
import pty
import subprocess
import sys

import networkx as nx
import numpy as np
import planted
import pytest
from scipy import sparse
from scipy.special import gammaln, logsumexp, softmax

pytestmark = pytest.mark.filterwarnings("ignore::planted.ConvergenceWarning")

SIGNS = np.array([-1.0, 1])
SPINS = np.outer(SIGNS, SIGNS)
SAMPLERS = ["heat-bath", "metropolis", "cluster", "tempering"]
BRIEF = {"max_updates": 20_000_000, "seed": 1}


def is_right_or_open(result, right):
    allowed = 0.01 + 5 * (result.to_dict().get("marginal_error") or 0)
    return not result.converged or abs(result.marginals[: len(right)] - right).max() < allowed


def test_a_mode_that_no_random_start_reaches_has_its_weight():
    """A complete Potts graph, summed over the occupation numbers."""
    q, n, field = 8, 150, 0.03
    coupling = 1.12 * 2 * (q - 1) / (q - 2) * np.log(q - 1) / n
    k = np.arange(n + 1)
    one = others = coupling * k * (k - 1) / 2 - gammaln(k + 1)
    for _ in range(q - 2):
        others = np.array([logsumexp(others[: s + 1] + one[s::-1]) for s in k])
    weights = one + field * k + others[::-1] + gammaln(n + 1)
    first = softmax(weights) @ k / n
    right = np.tile(np.r_[first, [(1 - first) / (q - 1)] * (q - 1)], (n, 1))
    fields = np.tile(np.eye(q)[0] * field, (n, 1))
    graph = planted.factor_graph((1 - np.eye(n)) * coupling, tables=np.eye(q), fields=fields)
    result = planted.infer(graph, seed=1)
    assert result.converged and is_right_or_open(result, right)
    assert result.log_z == pytest.approx(logsumexp(weights), abs=0.5)
    for method in SAMPLERS:
        assert is_right_or_open(planted.infer(graph, method, **BRIEF), right), method
    assert is_right_or_open(planted.infer(graph, init="random", **BRIEF), right)


def test_each_component_has_its_own_modes():
    n = 500
    both = nx.disjoint_union(*(nx.random_regular_graph(4, n, seed=seed) for seed in (1, 2)))
    fields = np.repeat([0.05, 0], n)
    magnets = planted.observe("ising", nx.to_scipy_sparse_array(both), beta=0.6, fields=fields)
    for method in ["auto", "bp", *SAMPLERS]:
        result = planted.infer(magnets, method, **({"seed": 1} if method == "bp" else BRIEF))
        assert (result.marginals[n:] == 0.5).all(), method
        assert abs(result.estimate[n:].mean()) > 0.9, method
        assert not result.converged or result.means[:n].min() > 0.8, method


@pytest.mark.parametrize("method", ["auto", "bp", "heat-bath"])
def test_evidence_says_nothing_of_another_component(method):
    parts = [planted.generate("noisy-edges", n=n, c=8, rho=0.1, seed=n) for n in (270, 300)]
    both = sparse.block_diag([part.observation for part in parts])
    known = {270 + i: int(parts[1].truth[i]) for i in range(30)}
    data = planted.observe("noisy-edges", both, rho=0.1)
    result = planted.infer(data, method, reveal=known, **({"seed": 1} if method == "bp" else BRIEF))
    assert (result.marginals[:270] == 0.5).all()
    assert any("undetermined" in note for note in result.notes)
    assert abs(result.estimate[:270] @ parts[0].truth) > 0.9 * 270


def test_a_piece_keeps_the_symmetry_that_its_own_evidence_leaves():
    n = 300
    both = nx.disjoint_union(*(nx.random_regular_graph(4, n, seed=seed) for seed in (1, 2)))
    both.add_weighted_edges_from([(0, 2 * n, -2), (n, 2 * n + 1, -2), (2 * n, 2 * n + 1, 1)])
    planted.define_model(
        "two-potts",
        None,
        lambda Y: planted.factor_graph(Y, tables=1.6 * np.eye(3)),
        values=None,
        symmetry="permutation",
    )
    data = planted.observe("two-potts", nx.to_scipy_sparse_array(both))
    result = planted.infer(data, reveal={2 * n: 0, 2 * n + 1: 1}, seed=1)
    assert result.converged and not result.aligned
    assert result.marginals[:n, 1] == pytest.approx(result.marginals[:n, 2])


def test_auto_passes_over_a_sum_that_it_has_no_time_for():
    strip = nx.to_scipy_sparse_array(nx.grid_2d_graph(19, 60))
    magnet = planted.observe("ising", strip, beta=0.2, fields=np.full(19 * 60, 0.5))
    assert planted.infer(magnet, time=5, seed=1).chosen != "exact"


@pytest.mark.parametrize("method", ["auto", *SAMPLERS, "block-gibbs"])
@pytest.mark.parametrize("hung", [False, True])
def test_a_clique_among_many_variables_is_not_left_stuck(method, hung):
    size, coupling, field, n = 6, 1.5, 0.02, 2000
    ups = np.arange(size + 1)
    total = 2 * ups - size
    weights = coupling * total**2 / 2 + field * total - gammaln(ups + 1) - gammaln(size - ups + 1)
    plus = softmax(weights) @ ups / size
    edges = list(itertools.combinations(range(size), 2))
    strengths = [coupling] * len(edges)
    if hung:
        rest = [(size + i, size + j) for i, j in nx.random_regular_graph(4, n, seed=1).edges]
        edges, strengths = [*edges, *rest, (0, size)], strengths + [0.15] * (len(rest) + 1)
    fields = np.r_[[SIGNS * field] * size, np.zeros((n, 2))]
    graph = planted.factor_graph(edges=edges, weights=strengths, fields=fields)
    result = planted.infer(graph, method, **BRIEF)
    assert is_right_or_open(result, [[1 - plus, plus]] * size)
    assert result.converged or method in ("heat-bath", "metropolis", "tempering")


@pytest.mark.parametrize("method", ["auto", "exact", "bp", *SAMPLERS[:2], "tempering"])
@pytest.mark.parametrize("penalty", [1e5, 1e8, 1e13, 1e20, 1e300])
def test_a_huge_penalty_does_not_swamp_the_other_terms(method, penalty):
    table = np.array([[-penalty, 0.5], [0, 0]])
    fields = np.array([[0, 0], [0, 0.3], [0, 0.4]])
    chain = planted.factor_graph(edges=[(0, 1), (1, 2)], tables=[table] * 2, fields=fields)
    result = planted.infer(
        chain, method, seed=1, **({"sweeps": 20000} if method in SAMPLERS else {})
    )
    assert result.marginals[:, 1] == pytest.approx([0.512, 0.784, 0.686], abs=0.01)
    assert result.energy == pytest.approx(-0.861, abs=0.01)
    assert result.log_z is None or result.log_z == pytest.approx(2.431, abs=0.02)


@pytest.mark.parametrize(
    ("model", "parameters", "method"),
    [
        ("coloring", {"n": 5000, "q": 5, "c": 15}, "bp"),
        ("sparse-spike", {"n": 4000, "density": 0.05, "delta": 0.003}, "amp"),
    ],
)
def test_a_hard_phase_is_named(model, parameters, method):
    drawn = planted.generate(model, seed=1, **parameters)
    result = planted.infer(drawn, seed=1)
    assert not result.converged and "hard phase" in result.advice
    notes = " ".join(planted.infer(drawn, method, seed=1).notes)
    assert "hard phase" in notes and "no detectable signal" not in notes
    informed = planted.infer(drawn, method, init="planted", seed=1)
    assert informed.overlap > 0.5 and "hard phase" not in " ".join(informed.notes)


@pytest.mark.parametrize("burn_in", [0, 2])
def test_a_planted_start_does_not_leak_the_truth(burn_in):
    overlaps = []
    for seed in range(8):
        noise = planted.generate("noisy-edges", n=2000, c=4, rho=0.35, seed=seed)
        how = {"init": "planted", "burn_in": burn_in, "seed": seed}
        overlaps.append(planted.infer(noise, "heat-bath", **how).overlap)
    # Labels that owe nothing to the truth have |overlap| = √(2/π) σ, with σ ≈ 0.04 on these graphs.
    assert np.mean(overlaps) < 0.032 + 5 * 0.024 / np.sqrt(8)
    assert not planted.infer(noise, "heat-bath", sweeps=2000, trace=True, **how).converged
    with pytest.raises(ValueError, match="burn-in"):
        planted.infer(noise, "heat-bath", sweeps=100, **how | {"burn_in": 0})


@pytest.mark.parametrize("method", ["auto", "exact", "bp", "cluster", "tempering"])
def test_an_estimate_is_one_mode_where_all_marginals_tie(method):
    path = list(itertools.pairwise(range(6)))
    spins = planted.factor_graph(edges=path, weights=[5] * 5)
    shunned = planted.factor_graph(edges=path, tables=5 * np.eye(4), fields=[[-9, 0, 0, 0]] * 6)
    for graph, seed in itertools.product((spins, shunned), range(5)):
        assert len(set(planted.infer(graph, method, seed=seed).estimate)) == 1


def test_confidence_on_small_data_allows_for_the_learned_value():
    rng = np.random.default_rng(1)
    surplus = []
    for seed in range(100):
        n, rho = int(rng.integers(20, 40)), rng.uniform(0, 1)
        drawn = planted.generate("noisy-edges", n=n, c=3, rho=rho, seed=seed)
        known = {i: int(drawn.truth[i]) for i in range(3)}
        data = planted.observe("noisy-edges", drawn.observation)
        result = planted.infer(data, reveal=known, seed=seed)
        confidence = result.marginals.max(axis=1)[3:]
        right = (result.estimate == drawn.truth)[3:]
        surplus.append((confidence - right).mean())
    assert abs(np.mean(surplus)) < 3 * np.std(surplus) / np.sqrt(len(surplus)) < 0.06


@pytest.mark.parametrize("seed", [1, 2, 3])
def test_learning_is_right_on_a_lattice(seed):
    rng = np.random.default_rng(seed)
    rows, columns = np.array(nx.convert_node_labels_to_integers(nx.grid_2d_graph(48, 48)).edges).T
    spins = rng.choice(SIGNS, 48**2)
    signs = spins[rows] * spins[columns] * np.where(rng.random(len(rows)) < 0.1, -1, 1)
    upper = sparse.coo_array((signs, (rows, columns)), shape=(48**2, 48**2))
    data = planted.observe("noisy-edges", upper + upper.T)
    rho = planted.infer(data, "pca", seed=1).learned["rho"]
    assert rho == pytest.approx(0.1, abs=0.02)


@pytest.mark.parametrize(
    ("model", "parameters"), [("cards", {"delta": 0.5}), ("sparse-spike", {"delta": 0.015})]
)
def test_the_unit_of_the_data_does_not_matter(model, parameters):
    drawn = planted.generate(model, n=400, seed=1, **parameters)

    def found(unit):
        data = planted.observe(model, unit * drawn.observation, truth=drawn.truth)
        return planted.infer(data, "amp", seed=1)

    own = found(1)
    assert own.overlap > 0.6 and "signal" not in own.learned
    large, small = found(100), found(0.01)
    assert large.overlap == small.overlap > own.overlap - 0.04
    assert large.learned["signal"] == pytest.approx(100, rel=0.25)
    assert small.learned["signal"] == pytest.approx(large.learned["signal"] / 1e4, rel=0.01)


def test_amp_near_its_threshold_states_its_error():
    game = planted.generate("cards", n=500, delta=0.9, seed=7)
    chains = planted.infer(game, "heat-bath", chains=16, sweeps=10000, seed=1).means
    for method in ("auto", "amp"):
        result = planted.infer(game, method, seed=7)
        gap = min((abs(sign * result.means - chains) / 2 for sign in (1, -1)), key=np.sum)
        assert gap.max() < 5 * result.marginal_error


@pytest.mark.parametrize("seed", range(1, 6))
def test_arviz_ranks_equal_energies_as_equal(seed):
    import arviz

    drawn = planted.generate("sbm", n=300, q=3, c=12, eps=0.08, seed=seed)
    result = planted.infer(drawn, "heat-bath", seed=seed)
    assert float(arviz.rhat(result.to_arviz())["energy"]) < 1.02


ENDLESS = {
    "auto": "noisy-edges n=20000 rho=0.2 --sweeps 1000000000",
    "heat-bath": "noisy-edges n=20000 rho=0.15 --sweeps 1000000000",
    "metropolis": "cards n=500 delta=0.3 --sweeps 1000000000",
    "cluster": "noisy-edges n=100 rho=0.0001 --sweeps 1000000000",
    "tempering": "noisy-edges n=200 rho=0.1 --sweeps 1000000000",
    "anneal": "noisy-edges n=500 c=8 rho=0.1 --sweeps 1000000000",
    "bp:tolerance=0,iterations=1e12": "noisy-edges n=20000 rho=0.15",
    "amp:tolerance=0,iterations=1e12": "cards n=500 delta=0.3",
}


@pytest.mark.parametrize("method", ENDLESS)
def test_a_time_limit_ends_a_run_with_its_best_result(cli, method):
    words = (*ENDLESS[method].split(), "-m", method, "--time", 2, "--seed", 1, "--summary")
    result = cli.json("infer", *words, status=3)
    assert (result["converged"], result["termination"]) == (False, "out of time")
    assert result["overlap"] > 0.3 and "out of time" in result["advice"]


@pytest.mark.parametrize(
    "method", ["auto", "exact", "bp", "pca", "bethe-hessian", "anneal", *SAMPLERS]
)
def test_no_time_at_all_still_gives_an_honest_result(method):
    drawn = planted.generate("noisy-edges", n=100, c=3, seed=1)
    for instance in (drawn, planted.observe("noisy-edges", drawn.observation)):
        result = planted.infer(instance, method, time=0, seed=1)
        assert not result.converged and len(result.estimate) == 100


def test_each_run_of_a_comparison_or_a_sweep_has_its_own_time(cli):
    words = ("noisy-edges", "n=500", "-m", "heat-bath", "-m", "bp", "--sweeps", 10**9, "--time", 1)
    results = cli.json("compare", *words, "--summary", "--seed", 1)["results"]
    assert {r["method"]: r["termination"] for r in results} == {
        "bp": "converged",
        "heat-bath": "out of time",
    }
    cli.run("sweep", *words, "rho=0.1,0.15", "--repeats", 1, "-o", "out")
    assert (cli.folder / "out" / "results.csv").read_text().count(",false,") == 2


def test_work_that_reports_nothing_still_shows_that_it_goes_on(cli):
    ours, theirs = pty.openpty()
    words = [cli.path, "infer", "ising", "--data", "-"]
    with subprocess.Popen(words, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, stderr=theirs):
        shown = b""
        while b"working" not in shown:
            shown += os.read(ours, 100)


def test_a_long_call_from_python_shows_its_progress():
    ours, theirs = pty.openpty()
    code = "import planted as p; p.infer(p.generate('cards'), 'heat-bath', sweeps=10**9, time=4)"
    subprocess.run([sys.executable, "-c", code], stderr=theirs, check=True)
    assert b"sampling" in os.read(ours, 10000)
