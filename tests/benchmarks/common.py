"""Data splits and a timer for the benchmarks."""

import time

import numpy as np
from sklearn.model_selection import train_test_split

from lvqbook.datasets import fetch_letter


def z_scored(X, X_test, y, y_test):
    mean, deviation = X.mean(axis=0), X.std(axis=0)
    return (X - mean) / deviation, (X_test - mean) / deviation, y, y_test


def letter_halves(seed):
    X, y = fetch_letter()
    codes = np.unique(y, return_inverse=True)[1]
    return z_scored(*train_test_split(X, codes, test_size=0.5, random_state=seed))


def seconds(function, repeats=5):
    """The shortest of several warm calls."""
    function()
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        function()
        times.append(time.perf_counter() - start)
    return min(times)
