"""Parts that use only the first release's contract, with arrays named like built-in ones."""

import numpy as np

from lvqbook import GLVQ, GMLVQ, RSLVQ, Cost, Distance


class Weighted(Distance):
    def __init__(self, name):
        self.name = name

    def start(self, params, X, y, rng):
        return {self.name: np.zeros(X.shape[1])}

    def forward(self, params, X):
        delta, weights = X[:, None] - params["prototypes"], np.exp(params[self.name])

        def backward(G):
            return {
                "prototypes": -2 * weights * np.einsum("ij,ijk->jk", G, delta),
                self.name: weights * np.einsum("ij,ijk->k", G, delta**2),
            }

        return delta**2 @ weights, backward


class Biased(Cost):
    """Cross-entropy over the prototypes, with a learned bias for each."""

    def __init__(self, name):
        self.name = name

    def start(self, params, D, y, weights):
        return {self.name: np.zeros(D.shape[1])}

    def learned(self):
        return (self.name,)

    def forward(self, params, D, y, weights):
        f = params[self.name] - D
        P = np.exp(f - f.max(axis=1, keepdims=True))
        own = P * (params["labels"] == y[:, None])
        q = weights[:, None] * (own / own.sum(1)[:, None] - P / P.sum(1)[:, None])
        return float(-weights @ np.log(own.sum(1) / P.sum(1))), q, {self.name: -q.sum(axis=0)}


class OwnDistance(GLVQ):
    name: str = "weights"

    def make_distance(self):
        return Weighted(self.name)


class SoftOwnDistance(OwnDistance, RSLVQ):
    make_cost = RSLVQ.make_cost


class OwnCost(GMLVQ):
    name: str = "bias"

    def make_cost(self):
        return Biased(self.name)


class OwnBoth(OwnDistance):
    def make_cost(self):
        return Biased("bias" if self.name == "weights" else self.name)
