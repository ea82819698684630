import re
from collections import Counter

import pytest


def test_a_missing_noise_level_is_learned_and_reported(cli):
    cli.run("generate", "noisy-edges", "n=100000", "c=6", "rho=0.15", "--seed", 1, "-o", "drawn")
    data = ("--data", "drawn/observation.mtx", "--truth", "drawn/truth.txt")
    result = cli.json("infer", "noisy-edges", *data, "--summary", "--seed", 1)
    assert result["learned"]["rho"] == pytest.approx(0.15, abs=0.01)
    assert result["overlap"] > 0.9
    assert not any("no detectable signal" in note for note in result["notes"])


def test_pure_noise_is_named(cli):
    cli.run("generate", "noisy-edges", "n=20000", "c=6", "rho=0.5", "--seed", 1, "-o", "drawn")
    done = cli.run("infer", "noisy-edges", "--data", "drawn/observation.mtx", "--seed", 1)
    assert "no detectable signal" in done.stdout


@pytest.mark.parametrize("seed", [1, 2])
@pytest.mark.parametrize("method", ["auto", "bp"])
def test_football_conferences(cli, public_data, method, seed):
    path = public_data / "labelled" / "football.gml"
    data = ("--data", path, "--truth", path)
    result = cli.json("infer", "sbm", "q=12", *data, "-m", method, "--seed", seed)
    assert (1 + 11 * result["overlap"]) / 12 >= 0.89


@pytest.mark.parametrize("method", ["auto", "bp"])
def test_political_blogs(cli, public_data, method):
    path = public_data / "labelled" / "polblogs.gml"
    result = cli.json("infer", "sbm", "q=2", "--data", path, "-m", method, "--seed", 1)
    text = path.read_text()
    leanings = [int(value) for value in re.findall(r"value (\d)", text)]
    pairs = re.findall(r"source (\d+)\s+target (\d+)", text)
    linked = {int(node) - 1 for pair in pairs if pair[0] != pair[1] for node in pair}
    agreement = Counter(result["estimate"][node] == leanings[node] for node in linked)
    assert max(agreement.values()) / len(linked) >= 0.94
