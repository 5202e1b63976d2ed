"""Small tables and the commands, today's code against the first release, in turns.

    uv run python tests/benchmarks/small_fits.py [fits] [commands]

The release runs in a second process on the same libraries, and gets the same encoded columns.
"""

import os
import pickle
import subprocess
import sys
import tempfile
import time
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from common import encoded, release_environment, table_split, tables

import lvqbook

MODELS = ["GLVQ", "GRLVQ", "GMLVQ", "LGMLVQ", "GTLVQ", "RSLVQ", "MRSLVQ"]


def fit(name, count, seed, split):
    """The seconds of one default fit, and its test error in percent."""
    X, X_test, y, y_test = split
    with warnings.catch_warnings(action="ignore"):
        start = time.perf_counter()
        model = getattr(lvqbook, name)(count, random_state=seed).fit(X, y)
        return time.perf_counter() - start, 100 * np.mean(model.predict(X_test) != y_test)


def serve():
    """Answer the calls of `fit` that arrive on standard input."""
    while job := pickle.load(sys.stdin.buffer):
        pickle.dump(fit(*job), sys.stdout.buffer)
        sys.stdout.flush()


def fits():
    command, pipes = [sys.executable, __file__, "serve"], subprocess.PIPE
    with subprocess.Popen(command, stdin=pipes, stdout=pipes, env=release_environment()) as release:

        def both(*job):
            pickle.dump(job, release.stdin)
            release.stdin.flush()
            return *pickle.load(release.stdout), *fit(*job)

        splits = [
            (seed, encoded(*table_split(X, y, seed)))
            for X, y in tables().values()
            for seed in range(3)
        ]
        rows = []
        for name, count in [(name, count) for name in MODELS for count in (1, 3)]:
            both(name, count, *splits[0])  # compiles
            rows += [(name, *both(name, count, *split)) for split in splits]
        pickle.dump(None, release.stdin)
    table = pd.DataFrame(rows, columns=["model", "then", "error then", "now", "error now"])
    for name, own in [*table.groupby("model", sort=False), ("all", table)]:
        then, now = 1000 * np.exp(np.log(own[["then", "now"]]).mean())
        errors = "{:.2f}% to {:.2f}%".format(*own[["error then", "error now"]].mean())
        print(f"{name:<7} {then:5.1f} to {now:4.1f} ms, {then / now:.1f} times as fast; {errors}")


def commands():
    def seconds(environment, cache, *arguments):
        command = [sys.executable, "-c", "from lvqbook.cli import main; exit(main())", *arguments]
        start, environment = time.perf_counter(), environment | {"NUMBA_CACHE_DIR": str(cache)}
        subprocess.check_output(command, env=environment, cwd=folder)
        return time.perf_counter() - start

    with tempfile.TemporaryDirectory() as folder:
        sides = [(release_environment(), Path(folder, "then")), (os.environ, Path(folder, "now"))]
        times = [[seconds(*side, "compare") for side in sides] for _ in range(3)]
        for run, (then, now) in zip(["first", "second", "third"], times, strict=True):
            print(f"{run} compare: {then:.1f} to {now:.1f} s, {then / now:.1f} times as fast")
        study = seconds(os.environ, Path(folder, "empty"), "study")
        print(f"first study: {study:.1f} s, {study / times[0][0]:.2f} of their first compare")


if __name__ == "__main__":
    for part in sys.argv[1:] or ["fits", "commands"]:
        {"fits": fits, "commands": commands, "serve": serve}[part]()
