"""Plots draw what the model holds, and the explorers' callbacks work."""

import io

import numpy as np
import pandas as pd
import pytest
from helpers import blobs
from matplotlib.figure import Figure
from matplotlib.text import Text

import lvqbook as lvq

ROWS, CODES = blobs(60, 2)
X, Y = pd.DataFrame(ROWS, columns=["$ in $^", "_mass"]), np.array(["_ill", "well"])[CODES]


@pytest.fixture(scope="module")
def model():
    return lvq.MRSLVQ(2, sigma2_mode="local", random_state=0).fit(X, Y, X_val=X, y_val=Y)


@pytest.fixture
def ax():
    return Figure().subplots()


@pytest.mark.parametrize(
    ("plot", "shown"),
    [
        (lambda m, ax: lvq.plot_decision_regions(m, X, Y, ax=ax), ["_ill", "_mass"]),
        (lambda m, ax: lvq.plot_likelihood_ratio(m, X, "_ill", ax=ax), ["_ill", "_mass"]),
        (lambda m, ax: lvq.plot_projection(m, X, Y, ax=ax), ["_ill", "first direction"]),
        (lambda m, ax: lvq.plot_mutation(X, Y, Y[::-1], ax=ax), ["_ill", "_mass", "changed"]),
        (lambda m, ax: lvq.plot_prototypes(m, ax=ax), ["_ill", "_mass"]),
        (lambda m, ax: lvq.plot_prototype_images(m, (1, 2), ax=ax), ["_ill"]),
        (lambda m, ax: lvq.plot_relevances(m, ax=ax), ["_mass"]),
        (lambda m, ax: lvq.plot_relevance_matrix(m, ax=ax), ["_mass"]),
        (lambda m, ax: lvq.plot_history(m, "sigma2", ax=ax), ["_ill", "σ²"]),
        (lambda m, ax: lvq.plot_history(m, "error", ax=ax), ["nearest", "likelihood ratio"]),
        (lambda m, ax: lvq.plot_reject_curve(m, X, Y, ax=ax), ["answered"]),
        (
            lambda m, ax: lvq.compare(X, Y, "glvq", prototype_grid=[1, [1, 2]]).plot(ax=ax),
            ["CV", "[1, 2]"],
        ),
    ],
)
@pytest.mark.filterwarnings("error::UserWarning")
def test_plots_use_their_axes_and_name_things(model, ax, plot, shown):
    assert plot(model, ax) is ax
    ax.figure.savefig(io.BytesIO())
    texts = " ".join(item.get_text() for item in ax.figure.findobj(Text))
    assert [name for name in shown if name not in texts] == []


def test_profiles_are_the_prototypes(model, ax):
    assert np.allclose(
        [line.get_ydata() for line in lvq.plot_prototypes(model, ax=ax).lines], model.prototypes_
    )


def test_the_wrong_model_for_a_plot(ax):
    wide = blobs()
    model = lvq.GLVQ().fit(*wide)
    with pytest.raises(ValueError, match="needs 2 features"):
        lvq.plot_decision_regions(model, *wide, ax=ax)
    with pytest.raises(ValueError, match="GRLVQ and the matrix models"):
        lvq.plot_relevances(model, ax=ax)
    with pytest.raises(ValueError, match="X_val"):
        lvq.plot_history(model, "error", ax=ax)


@pytest.mark.parametrize(
    ("make", "moves"),
    [
        (
            lvq.model_explorer,
            {
                "data": "two blobs",
                "sigma2_mode": "local",
                "decision_rule": "nearest",
                "prototypes_per_class": 1,
                "variant": "mine",
            },
        ),
        (
            lvq.mv_explorer,
            {
                "data": "iris petals",
                "rate": 0.4,
                "selection": "global",
                "swap": "next",
                "variant": "mine",
            },
        ),
    ],
)
def test_every_control_redraws(make, moves):
    lvq.register_variant("mine")(lambda: lvq.GTLVQ())
    explorer = make()
    for name, value in moves.items():
        before = bytes(explorer.picture.value)
        explorer.controls[name].value = value
        assert explorer.message.value == ""
        assert bytes(explorer.picture.value) not in (before, b""), name
    assert {
        "image/png",
        "application/vnd.jupyter.widget-view+json",
    } <= explorer._repr_mimebundle_().keys()
