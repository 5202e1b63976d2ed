"""Fit one library's model twice, and print the second fit's time and test error as JSON.

`peers.py` runs this file in each library's own environment, so it imports nothing of ours
unless asked to fit lvqbook.
"""

import json
import sys
import time
import warnings

import numpy as np


def make(library, model, count, settings, n_classes):
    if library == "lvqbook":
        import lvqbook

        return getattr(lvqbook, model)(count, random_state=0, **settings)
    if library == "sklvq":
        import sklvq

        counts = np.full(n_classes, count)
        return getattr(sklvq, model)(prototype_n_per_class=counts, random_state=0, **settings)
    if library == "sklearn-lvq":
        import sklearn_lvq

        kind = getattr(sklearn_lvq, model.capitalize() + "Model")
        return kind(prototypes_per_class=count, random_state=0, **settings)
    from prosemble import models
    from prosemble.core.activations import sigmoid_beta

    if "beta" in settings:
        settings = {**settings, "transfer_fn": sigmoid_beta}
    return getattr(models, model)(n_prototypes_per_class=count, random_seed=0, **settings)


def main(path, library, model, count, settings):
    warnings.simplefilter("ignore")
    X, X_test, y, y_test = np.load(path).values()
    for _ in range(2):
        estimator = make(library, model, int(count), json.loads(settings), len(set(y)))
        start = time.perf_counter()
        estimator.fit(X, y)
        np.asarray(getattr(estimator, "prototypes_", 0))  # JAX may still be computing
        seconds = time.perf_counter() - start
    error = np.mean(np.asarray(estimator.predict(X_test)) != y_test)
    print(json.dumps({"seconds": seconds, "error": 100 * float(error)}))


if __name__ == "__main__":
    main(*sys.argv[1:])
