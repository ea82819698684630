"""Block models that learn their groups from a user's network."""

import networkx as nx
import numpy as np
import planted
import pytest
from scipy.stats import binom


def learned_from(drawn, **given):
    data = planted.observe(drawn.model, drawn.observation, truth=drawn.truth, **given)
    return planted.infer(data, seed=1)


def without_signal(result):
    return any(note.startswith("no detectable signal") for note in result.notes)


def random_graph(kind, rng):
    n, seed = int(rng.integers(300, 1500)), int(rng.integers(1 << 30))
    if kind == "plain":
        return nx.fast_gnp_random_graph(n, rng.uniform(3, 15) / n, seed=seed)
    if kind == "dense":
        return nx.gnp_random_graph(n // 8, rng.uniform(0.2, 0.8), seed=seed)
    if kind == "dense with uneven degrees":
        # The law of largest entropy with given mean degrees is logistic.
        odds = np.exp(np.add.outer(*[rng.uniform(-0.8, 1.2, n // 5)] * 2))
        return nx.from_numpy_array(np.triu(rng.random(odds.shape) < odds / (1 + odds), 1) * 1)
    if kind == "grown":
        return nx.barabasi_albert_graph(n, 3, seed=seed)
    if kind == "directed":
        return nx.gnp_random_graph(n // 8, rng.uniform(0.05, 0.9), seed=seed, directed=True)
    weights = 1 + rng.pareto(rng.uniform(1.2, 2), n)
    weights *= rng.uniform(4, 10) / weights.mean()
    return nx.expected_degree_graph(weights, seed=seed, selfloops=False)


@pytest.mark.parametrize(
    "kind", ["plain", "dense", "dense with uneven degrees", "heavy tail", "grown", "directed"]
)
def test_a_random_graph_is_one_group(kind):
    rng = np.random.default_rng(0)
    for _ in range(6):
        model = "directed-sbm" if kind == "directed" else "sbm"
        result = planted.infer(planted.observe(model, random_graph(kind, rng)), seed=1)
        assert result.learned["q"] == 1
        assert result.converged
        assert without_signal(result)


@pytest.mark.parametrize(
    ("model", "parameters", "q"),
    [
        ("sbm", {"n": 500, "sizes": [0.9, 0.1], "affinity": [[15, 2], [2, 120]]}, 2),
        ("sbm", {"n": 2000, "sizes": [0.5, 0.25, 0.15, 0.1], "c": 25, "eps": 0.04}, 4),
        (
            "sbm",
            {"n": 2000, "sizes": [0.5, 0.3, 0.2], "c": 30, "eps": 0.02, "degree_exponent": 2.7},
            3,
        ),
        ("sbm", {"n": 600, "sizes": [0.7, 0.3], "affinity": [[0, 25], [25, 0]]}, 2),
        ("sbm", {"n": 1000, "q": 4, "c": 30, "eps": 50}, 4),
        ("sbm", {"n": 1000, "sizes": [0.85, 0.15], "affinity": [[3, 25], [25, 150]]}, 2),
        ("sbm", {"n": 400, "c": 300, "eps": 0.8}, 2),
        ("sbm", {"n": 6000, "q": 200, "c": 12, "eps": 0.0005}, 200),
        ("directed-sbm", {"affinity": [[12, 22, 2], [2, 12, 22], [22, 2, 12]]}, 3),
        (
            "signed-sbm",
            {"affinity": 2 + 40 * np.eye(5), "negative_affinity": 12 - 11 * np.eye(5)},
            5,
        ),
        ("two-mode-sbm", {"n": 600, "m": 900, "affinity": [[30, 3], [3, 30], [30, 30]]}, 5),
    ],
)
def test_clear_groups_come_out_with_their_number(model, parameters, q):
    result = learned_from(planted.generate(model, seed=2, **parameters))
    assert result.learned["q"] == q
    assert result.ami > 0.95
    assert result.converged
    lengths = [form["description_length"] for form in result.forms if not form["rejected"]]
    assert result.forms[0]["q"] == q
    assert lengths == sorted(lengths)


def test_faint_groups_lose_a_spare_group_and_a_needless_correction():
    # The search misses these groups, and the eigenvectors give both modes three.
    drawn = planted.generate("two-mode-sbm", seed=2, n=4000, m=4000)
    learned = learned_from(drawn).learned
    assert not learned["degree-corrected"]
    assert (len(learned["sizes"]), len(learned["column-sizes"])) == (3, 2)


def test_directions_and_signs_can_be_all_the_signal():
    cycle = planted.generate("directed-sbm", seed=1, n=1500)
    assert learned_from(cycle).ami > 0.8
    assert planted.infer(planted.observe("sbm", cycle.observation), seed=1).learned["q"] == 1
    signs = {"affinity": [[12, 2], [2, 12]], "negative_affinity": [[2, 12], [12, 2]]}
    factions = planted.generate("signed-sbm", seed=1, **signs)
    assert learned_from(factions).ami > 0.9
    assert (
        planted.infer(planted.observe("sbm", abs(factions.observation)), seed=1).learned["q"] == 1
    )


@pytest.mark.parametrize(
    "parameters",
    [
        {"n": 8000, "c": 3, "eps": 0.15},  # no single partition is shorter than one group
        {"n": 4000, "sizes": [0.2, 0.8], "affinity": [[22, 3], [3, 7]]},
        {"n": 4000, "q": 3, "c": 8, "eps": 0.2},
    ],
)
def test_weak_groups_are_found_as_with_the_true_parameters_and_are_calibrated(parameters):
    drawn = planted.generate("sbm", seed=3, **parameters)
    result = learned_from(drawn)
    assert result.learned["q"] == drawn.parameters["q"]
    assert result.ami == pytest.approx(planted.infer(drawn, "bp", seed=1).ami, abs=0.02)
    confidence = result.marginals.max(axis=1)
    # Neighbours err together, which about doubles the deviation.
    error = 2 * np.sqrt(np.sum(confidence * (1 - confidence))) / drawn.n
    assert confidence.mean() == pytest.approx(result.accuracy, abs=4 * error)
    assert abs(1 - result.accuracy) > 4 * error  # so certainty would fail


def test_given_values_are_kept():
    drawn = planted.generate("sbm", seed=1, n=900, sizes=[0.2, 0.3, 0.5], c=20, eps=0.05)
    assert learned_from(drawn, q=2).marginals.shape[1] == 2
    for given in ({"degree_corrected": True}, {"structure": "general"}, {"sizes": [0.2, 0.3, 0.5]}):
        result = learned_from(drawn, **given)
        assert not {name.replace("_", "-") for name in given} & result.learned.keys()
        assert result.ami > 0.95
    assert np.mean(result.estimate == drawn.truth) > 0.98  # the sizes name the groups
    uniform = np.array(learned_from(drawn, structure="uniform").learned["affinity"])
    assert len(np.unique(uniform)) == 2
    assert learned_from(drawn, eps=0.05).learned == {"q": 3}
    assert learned_from(drawn, eps=0.05, q=3).learned == {}
    known = planted.generate("sbm", seed=1, sizes=[0.3, 0.7], affinity=[[30, 2], [2, 12]])
    sizes = learned_from(known, affinity=[[30, 2], [2, 12]]).learned["sizes"]
    assert sizes[0] == pytest.approx(np.mean(known.truth == 0), abs=0.01)


def test_a_start_is_renamed_to_the_learned_groups_and_cannot_spoil_them():
    drawn = planted.generate("sbm", seed=1, n=300, sizes=[0.5, 0.3, 0.2], c=25, eps=0.05)
    data = planted.observe("sbm", drawn.observation, truth=drawn.truth)
    best = planted.infer(data, seed=1).log_z
    for method, init in (("auto", "random"), ("bp", 2 - drawn.truth)):
        assert planted.infer(data, method, init=init, seed=1).log_z == pytest.approx(best, abs=0.01)


def test_two_modes_may_share_their_true_labels():
    drawn = planted.generate("two-mode-sbm", seed=1, n=200, m=200, affinity=[[30, 1], [1, 30]])
    data = planted.observe("two-mode-sbm", drawn.observation, truth=drawn.truth % 2)
    assert planted.infer(data, seed=1).overlap == 1


def test_groups_that_are_demanded_of_noise_are_uncertain():
    result = learned_from(planted.generate("sbm", seed=1, eps=1), q=2)
    assert without_signal(result)
    assert result.marginals.max() < 0.9


def test_a_truth_and_revealed_labels_may_have_any_names_and_number():
    graph = nx.ring_of_cliques(12, 8)
    names = {node: f"clique {node // 8}" for node in graph}
    data = planted.observe("sbm", graph, truth=names)
    assert planted.infer(data, seed=1).accuracy == 1
    assert 0 < planted.infer(planted.observe("sbm", graph, truth=names, q=3), seed=1).ami < 1
    result = planted.infer(planted.observe("sbm", graph), reveal={0: "mine", 50: "yours"}, seed=1)
    table = result.to_pandas()
    assert result.learned["q"] == 12
    assert set(table.index[table.label_name == "yours"]) == set(range(48, 56))


def test_the_search_stops_in_time_and_ignores_the_thread_count():
    drawn = planted.generate("sbm", seed=1, n=2000, q=6, c=8, eps=0.08)
    data = planted.observe("sbm", drawn.observation)
    one, two = (planted.infer(data, seed=4, threads=threads, no_fit=True) for threads in (1, 2))
    assert np.array_equal(one.marginals, two.marginals)
    with pytest.warns(planted.ConvergenceWarning):
        assert planted.infer(data, seed=4, time=0).termination == "out of time"


def test_the_page_shows_the_blocks_the_forms_and_the_fit(tmp_path):
    result = planted.infer(planted.observe("sbm", nx.les_miserables_graph()), seed=1)
    result.save(tmp_path)
    assert (tmp_path / "plot-affinity.csv").exists()
    page = (tmp_path / "index.html").read_text()
    assert "Forms of the model" in page
    assert "triangles" in page


@pytest.mark.parametrize(
    ("model", "parameters", "given"),
    [
        ("cards", {"n": 100, "delta": 0.3}, {"delta": 0.3}),
        ("sparse-spike", {"n": 100}, {"delta": 0.02, "density": 0.2}),
        ("spiked-wishart", {"n": 60, "m": 90, "delta": 0.3}, {"delta": 0.3}),
        ("noisy-edges", {"n": 200, "c": 8}, {}),
        ("noisy-edges", {"n": 300, "c": 5, "rho": 0.15}, {"rho": 0.15}),
        ("sbm", {"n": 400, "c": 8, "eps": 0.2}, {"q": 2, "eps": 0.2}),
        ("coloring", {"n": 200, "q": 3, "c": 10}, {"q": 3}),
        ("ldpc", {"n": 300, "p": 0.03}, {"p": 0.03}),
        ("sbm", {"n": 300, "q": 3, "c": 10}, {}),
        ("sbm", {"n": 300, "c": 10, "degree_exponent": 2.7}, {"degree_corrected": True}),
        ("directed-sbm", {"n": 300, "affinity": [[14, 4], [1, 14]]}, {}),
        ("signed-sbm", {"n": 300}, {}),
        ("two-mode-sbm", {"n": 200, "m": 200}, {}),
    ],
)
def test_a_models_own_data_pass_the_check_of_fit(model, parameters, given):
    runs = 20
    passed = []
    for seed in range(runs):
        data = planted.observe(
            model, planted.generate(model, seed=seed, **parameters).observation, **given
        )
        passed.append(planted.infer(data, "bp:iterations=30,tolerance=0", seed=seed).fit["passed"])
    assert passed.count(False) <= binom.isf(0.001, runs, 0.03)
    assert passed.count(True) > runs / 2


def test_correlations_of_short_series_fit_badly_and_hold_no_signal():
    rng = np.random.default_rng(1)
    result = planted.infer(
        planted.observe("cards", np.corrcoef(rng.normal(size=(100, 12)))), seed=1
    )
    assert result.fit["passed"] is False
    assert "products around triangles" in result.fit["differs"]
    assert result.converged
    assert without_signal(result)
    common = rng.choice([-1, 1], (100, 1)) * rng.normal(size=12) + rng.normal(size=(100, 12)) / 2
    assert not without_signal(planted.infer(planted.observe("cards", np.corrcoef(common)), seed=1))


@pytest.mark.parametrize(
    ("model", "true", "given"),
    [
        ("sbm", {"c": 12, "eps": 0.4}, {"q": 2, "eps": 0.1}),
        ("noisy-edges", {"c": 3, "rho": 0.2}, {"rho": 0.05}),
    ],
)
def test_a_noise_that_is_given_too_low_fits_badly(model, true, given):
    data = planted.observe(
        model, planted.generate(model, n=600, seed=1, **true).observation, **given
    )
    fit = planted.infer(data, "heat-bath", sweeps=100, seed=1).fit
    assert "the edges' agreement with the labels" in fit["differs"]


def test_other_misfits_are_named():
    rng = np.random.default_rng(1)
    heavy = np.triu(rng.standard_t(3, (150, 150)), 1)
    fit = planted.infer(planted.observe("cards", heavy + heavy.T), seed=1).fit
    assert "kurtosis of the values" in fit["differs"]
    clustered = planted.observe("sbm", nx.powerlaw_cluster_graph(800, 4, 0.8, seed=1))
    assert "triangles" in planted.infer(clustered, seed=1).fit["differs"]
    friendly = nx.gnm_random_graph(300, 1500, seed=1)
    nx.set_edge_attributes(
        friendly, {e: rng.choice([1, -1], p=[0.9, 0.1]) for e in friendly.edges}, "weight"
    )
    result = planted.infer(planted.observe("noisy-edges", friendly), seed=1)
    assert "mean value" in result.fit["differs"]
    assert without_signal(result)
    assert planted.infer(clustered, seed=1, no_fit=True).fit is None
    assert planted.infer(planted.generate("cards", n=50, seed=1), seed=1).fit is None
