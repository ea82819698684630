"""The package draws with matplotlib, and needs no gnuplot."""

import os
import sys
import xml.etree.ElementTree
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import planted
import pytest

pytestmark = pytest.mark.filterwarnings("ignore::planted.ConvergenceWarning")


@pytest.fixture(autouse=True)
def without_gnuplot(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    plt.switch_backend("svg")


def test_a_figure_is_an_ordinary_matplotlib_figure_of_the_data():
    swept = planted.sweep("cards", "pca", n=60, delta=[0.2, 0.6, 1.5], repeats=2, seed=1)
    figure = swept.plot("overlap")[0].to_matplotlib()
    assert figure is plt.gcf()
    (axes,) = figure.axes
    drawn = [line.get_xydata() for line in axes.lines if len(line.get_xydata()) == 3]
    means = [[cell["parameters"]["delta"], cell["overlap"]] for cell in swept.summary]
    assert any(np.allclose(points.astype(float), means) for points in drawn)
    plt.close("all")


def test_a_user_s_text_is_drawn_as_it_is():
    name = "_$x^{$<b>"
    planted.define_model("plain", lambda rng, n=9: (np.ones(n), np.ones((n, n))), lambda y: y)
    (figure,) = planted.sweep("plain", "pca", n=[5, 9], repeats=1, seed=1).plot("overlap")
    source = figure._source.replace('"pca"', f'"{name}"').replace('"overlap"', f'"{name}"')
    texts = xml.etree.ElementTree.fromstring(planted.Figure("f", source).svg).itertext()
    assert sum(text.lstrip("\u2060") == name for text in texts) == 2


def test_the_wheel_s_command_draws_every_kind_of_figure(cli):
    renderer = Path(planted.__file__).with_name("_drawing.py")
    environment = os.environ | {"PLANTED_RENDERER": f"{sys.executable}\n{renderer}"}
    for words in (
        ["sweep", "noisy-edges", "n=200", "c=2,4", "rho=0.1,0.3", "-m", "bp", "--repeats", 2],
        ["compare", "cards", "n=30", "-m", "heat-bath", "-m", "amp"],
        ["infer", "cards", "n=50", "-m", "pca:spectrum=true"],
    ):
        assert cli.run(*words, "--seed", 1, "-o", words[0], env=environment).stderr == ""
        folder = cli.folder / words[0]
        page = (folder / "index.html").read_text()
        assert page.count("<svg") == len([*folder.glob("*.gp")]) == len([*folder.glob("*.svg")]) > 0
        for start in page.split("<svg")[1:]:
            drawing = start[: start.index("</svg>") + 6].replace("xlink:", "")
            xml.etree.ElementTree.fromstring("<svg" + drawing)
