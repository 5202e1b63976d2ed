"""Whatever is done for speed gives the answer of the plain way."""

import os
import time
from contextlib import nullcontext

import numpy as np
import psutil
import pytest
import sklearn
from helpers import blobs, ward
from joblib import cpu_count
from scipy.optimize import minimize, rosen, rosen_der
from threadpoolctl import threadpool_limits

from lvqbook import GLVQ, GMLVQ, RSLVQ, compare
from lvqbook.features.reuse import reusing
from lvqbook.parts.distances import products, pull
from lvqbook.parts.quasi_newton import descend
from lvqbook.validation.helpers import with_helpers


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize(("n", "m"), [(1, 1), (5, 3), (7, 16), (64, 17), (9, 40)])
def test_the_kernels_are_the_matrix_products(n, m, dtype):
    rng = np.random.default_rng(0)
    X, W, G = (rng.normal(size=shape).astype(dtype) for shape in [(n, 37), (m, 37), (n, m)])
    np.testing.assert_allclose(products(X, W), X @ W.T, atol=1e-4)
    for slopes in (G, G * (np.abs(G) > 1.8)):
        plain = 2 * np.einsum("nm,nmd->md", slopes, W - X[:, None])
        np.testing.assert_allclose(pull(slopes, X, W), plain, atol=1e-3)


@pytest.mark.parametrize("high", [np.inf, 0.7])
def test_the_descent_ends_where_scipys_does(high):
    start, limits = np.linspace(-0.4, 0.5, 6), (np.full(6, -0.5), np.full(6, high))
    *_, ours = descend(lambda x: (rosen(x), rosen_der(x)), start, limits)
    theirs = minimize(rosen, start, jac=rosen_der, bounds=np.transpose(limits), tol=1e-14)
    np.testing.assert_allclose(ours.x, theirs.x, atol=1e-4)


def test_sharing_a_fold_changes_no_model():
    X, y = ward(gaps=0.1)
    kinds = [
        (variant, count, {"standardize": scale, "missing": missing, "random_state": seed})
        for variant, count, seed in [(GLVQ, 2, 0), (GMLVQ, 2, 0), (RSLVQ, 2, 1), (GLVQ, 3, 0)]
        for scale, missing in [(True, "mean"), ("robust", "mean"), (True, "flag"), (True, "skip")]
    ]
    found = []
    for block in (nullcontext(), reusing(X)):
        with block:
            models = [
                v(k, **more).fit(X, labels) for labels in (y, y[::-1]) for v, k, more in kinds
            ]
            found.append([model.predict_proba(X) for model in models])
    np.testing.assert_array_equal(*found)


def test_helpers_change_nothing():
    options = {"prototype_grid": [1, 2], "random_state": 0, "verbose": False}
    one, auto = (compare(*blobs(), ["glvq", "rslvq"], n_jobs=n, **options) for n in (1, "auto"))
    assert one.table.drop(columns="fit_time").equals(auto.table.drop(columns="fit_time"))


@pytest.mark.skipif(cpu_count() < 2, reason="needs a second core")
def test_a_helper_works_from_the_back_and_its_error_is_raised(tmp_path):
    def job(k):
        (tmp_path / str(k)).touch()
        for _ in range(600 if k == 0 else 0):  # the caller is held up until the rest is taken
            time.sleep(0 if (tmp_path / "1").exists() else 0.1)
        return os.getpid(), 1 / (k - 2)

    results = with_helpers(job, [(0,), (1,), (2,)])
    (first, a), (second, b) = next(results), next(results)
    assert (a, b, first) == (-0.5, -1, os.getpid())
    assert second != first
    with pytest.raises(ZeroDivisionError):
        next(results)
    assert not psutil.pid_exists(second)


def test_threads_change_neither_a_fit_nor_its_answers():
    X, y = blobs(30_000, 80, 3, gap=1)
    found = []
    for threads in (1, 2):
        with threadpool_limits(threads), sklearn.config_context(working_memory=1):
            found.append(GLVQ(2, max_iter=1, random_state=0).fit(X, y).predict_proba(X))
    np.testing.assert_array_equal(*found)
