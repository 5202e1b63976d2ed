"""Fit one library's model for each seed, and print the mean time and test error as JSON.

`peers.py` runs this file in each library's own environment, so it imports nothing of ours
unless asked to fit lvqbook.
"""

import json
import sys
import time
import warnings

import numpy as np


def make(library, model, count, settings, n_classes, seed):
    if library == "lvqbook":
        import lvqbook

        return getattr(lvqbook, model)(count, random_state=seed, **settings)
    if library == "sklvq":
        import sklvq

        counts = np.full(n_classes, count)
        return getattr(sklvq, model)(prototype_n_per_class=counts, random_state=seed, **settings)
    if library == "sklearn-lvq":
        import sklearn_lvq

        kind = getattr(sklearn_lvq, model.capitalize() + "Model")
        return kind(prototypes_per_class=count, random_state=seed, **settings)
    from prosemble import models
    from prosemble.core.activations import sigmoid_beta

    if "beta" in settings:
        settings = {**settings, "transfer_fn": sigmoid_beta}
    return getattr(models, model)(n_prototypes_per_class=count, random_seed=seed, **settings)


def main(library, model, count, settings, *paths):
    """`paths` has one split for each seed. A library that compiles gets a fit to warm up."""
    warnings.simplefilter("ignore")
    runs, found = list(enumerate(paths)), []
    for seed, path in runs[: library in ("lvqbook", "prosemble")] + runs:
        X, X_test, y, y_test = np.load(path).values()
        estimator = make(library, model, int(count), json.loads(settings), len(set(y)), seed)
        start = time.perf_counter()
        estimator.fit(X, y)
        np.asarray(getattr(estimator, "prototypes_", 0))  # JAX may still be computing
        seconds = time.perf_counter() - start
        found.append((seconds, 100 * np.mean(np.asarray(estimator.predict(X_test)) != y_test)))
    seconds, error = np.mean(found[-len(runs) :], axis=0).tolist()
    print(json.dumps({"seconds": seconds, "error": error}))


if __name__ == "__main__":
    main(*sys.argv[1:])
