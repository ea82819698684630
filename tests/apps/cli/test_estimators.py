"""The default method and the spectral ones, on public data with published answers."""

import math
import re

import numpy as np
import pytest
from scipy.optimize import linear_sum_assignment
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

REFERENCES = [
    "DBN_11",
    "Grids_11",
    "Grids_12",
    "Grids_15",
    "ObjectDetection_11",
    "Segmentation_11",
]


def published_marginals(path):
    numbers = iter(path.read_text().split()[2:])
    return [[float(next(numbers)) for _ in range(int(states))] for states in numbers]


@pytest.mark.parametrize("name", REFERENCES)
def test_the_default_matches_the_competition_answers(cli, public_data, name):
    folder = public_data / "uai"
    result = cli.json("infer", folder / f"{name}.uai")
    assert result["chosen"] == "exact"
    expected = published_marginals(folder / f"{name}.uai.MAR")
    np.testing.assert_allclose(result["marginals"], expected, atol=1e-4, rtol=0)
    log10_z = float((folder / f"{name}.uai.PR").read_text().split()[-1])
    assert result["log_z"] / math.log(10) == pytest.approx(log10_z, abs=1e-3)


@pytest.mark.parametrize("name", ["G6.txt", "G11.txt", "G14.txt"])
@pytest.mark.parametrize("beta", [1, -1])
def test_pca_takes_the_end_of_the_spectrum_that_beta_favours(cli, public_data, name, beta):
    path = public_data / "maxcut" / name
    rows, columns, weights = np.loadtxt(path, skiprows=1).T
    half = coo_array((weights, (rows - 1, columns - 1)), shape=(800, 800)).toarray()
    spectrum = np.linalg.eigvalsh(half + half.T)
    result = cli.json("infer", "ising", f"beta={beta}", "--data", path, "-m", "pca", "--seed", 1)
    assert result["eigenvalue"] == pytest.approx(spectrum[-1 if beta > 0 else 0], abs=1e-9)


def test_the_tribes_split_in_two(cli, public_data):
    source = ("noisy-edges", "rho=0.15", "--data", public_data / "signed" / "highlandtribes.txt")
    results = {m: cli.json("infer", *source, "-m", m) for m in ("auto", "pca", "bethe-hessian")}
    for result in results.values():
        side = [i for i, label in enumerate(result["estimate"]) if label == result["estimate"][0]]
        assert side == [0, 1, 14, 15]
    assert results["auto"]["energy"] == pytest.approx(-37.7093, abs=1e-4)
    assert results["pca"]["eigenvalue"] == pytest.approx(6.483378, abs=1e-6)


def test_a_hopeless_graph_is_refused_with_its_width_and_memory(cli):
    line = cli.error("infer", "noisy-edges", "n=200000", "-m", "exact")
    assert "width" in line
    assert "of memory" in line


@pytest.mark.parametrize(("name", "q", "share"), [("polblogs", 2, 0.94), ("football", 12, 0.89)])
def test_the_default_recovers_labelled_networks(cli, public_data, name, q, share):
    path = public_data / "labelled" / f"{name}.gml"
    result = cli.json("infer", "sbm", f"q={q}", "--data", path, "--seed", 1)
    text = path.read_text()
    truth = dict(re.findall(r"\bid (\d+)\s+label \"[^\"]*\"\s+value (\d+)", text))
    ends = np.array(re.findall(r"source (\d+)\s+target (\d+)", text), dtype=int)
    size = ends.max() + 1
    _, component = connected_components(coo_array((np.ones(len(ends)), ends.T), (size, size)))
    largest = np.bincount(component).argmax()
    confusion = np.zeros((q, q))
    for node, label in zip(truth, result["estimate"], strict=True):
        confusion[label, int(truth[node])] += component[int(node)] == largest
    matched = confusion[linear_sum_assignment(confusion, maximize=True)]
    assert matched.sum() >= share * confusion.sum()


def test_the_bethe_hessian_counts_the_two_factions_of_the_karate_club(cli, public_data):
    path = public_data / "labelled" / "karate.gml"
    assert cli.json("infer", "sbm", "--data", path, "-m", "bethe-hessian")["groups"] == 2
