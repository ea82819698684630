import pytest


def test_json_has_the_fixed_keys(cli):
    theory = cli.json("theory", "cards", "delta=0.5")
    assert theory["overlap"] == pytest.approx(0.7339, abs=1e-4)
    assert theory["pca_overlap"] == pytest.approx(0.6827, abs=1e-4)
    assert theory["mmse"] == pytest.approx(0.3816, abs=1e-4)
    assert theory["threshold"] == 1


@pytest.mark.parametrize(
    "point",
    [
        "cards delta=0",
        "noisy-edges rho=0",
        "noisy-edges rho=1",
        "noisy-edges c=0",
        "noisy-edges n=500 pe=0.008 rho=0.5",
        "sbm eps=0",
        "sbm q=1000 c=900",
        "coloring q=2 c=3",
        "sparse-spike density=1",
        "sparse-spike delta=0",
    ],
)
def test_limits_are_in_range(cli, point):
    assert 0 <= cli.json("theory", *point.split()).get("overlap", 0) <= 1
    assert "nan" not in cli.run("theory", *point.split()).stdout


def test_a_first_order_transition_shows_three_thresholds(cli):
    text = cli.run("theory", "sparse-spike", "density=0.05", "delta=0.003").stdout
    for expected in ["hard", "delta = 0.0025", "delta = 0.00334", "delta = 0.00346"]:
        assert expected in text


def test_bad_input(cli):
    assert "no large-n theory" in cli.error("theory", "ising")
    assert "delta" in cli.error("theory", "cards", "delt=1")
    assert "model" in cli.error("theory")
