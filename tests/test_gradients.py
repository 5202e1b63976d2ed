"""Each distance with each cost: finite differences, and the compiled loop against the gradient."""

from copy import deepcopy

import numpy as np
import pytest

from lvqbook.core.costs import ACTIVATIONS, Margin
from lvqbook.core.distances import Diagonal, Euclidean, Matrix
from lvqbook.core.local_distances import LocalMatrix, Tangent
from lvqbook.core.objective import Objective
from lvqbook.core.online import fast_steps, is_compiled, plain_steps
from lvqbook.core.starting import learned_sizes
from lvqbook.models.kohonen import Kohonen
from lvqbook.models.likelihood_ratio import LikelihoodRatio
from lvqbook.models.roclvq import SmoothAUC

DISTANCES = {
    "euclidean": Euclidean(),
    "diagonal": Diagonal(),
    "matrix": Matrix(),
    "limited-regularised": Matrix(2, 0.1),
    "local": LocalMatrix(),
    "per-class-regularised": LocalMatrix(3, 0.1, "class"),
    "tangent": Tangent(2),
    "no-tangents": Tangent(0),
}
ROW_COSTS = {
    **{name: Margin(name, 3.0) for name in ACTIVATIONS},
    **{mode: LikelihoodRatio(0.7, mode, rate=0.01) for mode in ("fixed", "global", "local")},
    "lvq1": Kohonen(),
    "lvq21": Kohonen(True, 0.3),
    "lvq3": Kohonen(True, 0.3, 0.2),
}
COSTS = ROW_COSTS | {"auc": SmoothAUC(3.0)}


def problem(distance, cost):
    rng = np.random.default_rng(0)
    labels = np.array([0, 0, 1, 1, 1] if isinstance(cost, SmoothAUC) else [0, 0, 1, 2, 2])
    X, y = rng.normal(size=(25, 4)), np.arange(25) % (labels[-1] + 1)
    weights = rng.dirichlet(np.ones(25))
    params = {"prototypes": rng.normal(size=(5, 4)), "labels": labels}
    params |= {name: np.array(1.0) for name in ("unit", "spread", "typical", "n_rows")}
    params |= distance.start(params, X, y, rng)
    params["dimension"] = np.array(distance.dimension(params))
    params |= cost.start(params, distance.forward(params, X)[0], y, weights)
    objective = Objective(distance, cost)
    objective.sizes = learned_sizes(objective, params)
    objective.anchors = {name: params[name] for name in ("prototypes", *cost.learned())}
    for name in objective.sizes:
        params[name] = params[name] + 0.15 * rng.normal(size=params[name].shape)
    return objective, params, (X, y, weights)


@pytest.mark.parametrize("cost", COSTS.values(), ids=COSTS)
@pytest.mark.parametrize("distance", DISTANCES.values(), ids=DISTANCES)
def test_every_entry_agrees_with_finite_differences(distance, cost):
    objective, params, batch = problem(distance, cost)
    objective.shrinkage = 0.01
    gradients = objective(params, [batch])[1]
    for name in objective.sizes:
        numeric = np.zeros_like(params[name])
        for place in np.ndindex(numeric.shape):
            step = np.zeros_like(numeric)
            step[place] = 1e-6
            above = objective(params | {name: params[name] + step}, [batch])[0]
            below = objective(params | {name: params[name] - step}, [batch])[0]
            numeric[place] = (above - below) / 2e-6
        np.testing.assert_allclose(gradients[name], numeric, rtol=1e-5, atol=1e-7, err_msg=name)


@pytest.mark.parametrize("cost", ROW_COSTS.values(), ids=ROW_COSTS)
@pytest.mark.parametrize("distance", DISTANCES.values(), ids=DISTANCES)
def test_the_compiled_loop_takes_the_plain_steps(distance, cost):
    objective, slow, (X, y, _) = problem(distance, cost)
    distance.normalise(slow)
    fast, rates = deepcopy(slow), np.array([0.02, 0.005, 0.001 * bool(cost.learned())])
    losses = plain_steps(objective, slow, X, y, rates), fast_steps(objective, fast, X, y, rates)
    assert losses[0] == pytest.approx(losses[1], abs=1e-9)
    for name in objective.sizes:
        np.testing.assert_allclose(fast[name], slow[name], rtol=0, atol=1e-10, err_msg=name)


def test_a_subclass_with_its_own_formula_loses_the_compiled_twin():
    class Halved(Euclidean):
        def forward(self, params, X):
            D, backward = super().forward(params, X)
            return D / 2, lambda G: backward(G / 2)

    assert is_compiled(Objective(Euclidean(), Margin()))
    assert not is_compiled(Objective(Halved(), Margin()))
