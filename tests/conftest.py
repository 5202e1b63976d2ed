import gc
import os

import matplotlib
import pytest
from hypothesis import Phase, settings

from lvqbook import list_variants, read_table
from lvqbook.registry import VARIANTS
from lvqbook.validation.perturbation import SELECTIONS, SWAPS

matplotlib.use("Agg")
settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, phases=[Phase.generate]
)
settings.load_profile("seeded")


def pytest_configure(config):
    # Two test workers already fill two cores.
    if getattr(config.option, "numprocesses", None):
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Many tests start a process, and each would compile the package anew.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)


def pytest_collection_finish():
    gc.freeze()  # the imports and the tests stay, so no collection need search them


@pytest.fixture
def no_helpers(monkeypatch):
    """For a command too short to gain from a second process."""
    monkeypatch.setenv("LOKY_MAX_CPU_COUNT", "1")


@pytest.fixture(autouse=True)
def _restore_registries():
    list_variants()
    before = {registry: dict(registry.entries) for registry in (VARIANTS, SELECTIONS, SWAPS)}
    yield
    for registry, entries in before.items():
        registry.entries = entries


@pytest.fixture
def read(tmp_path):
    """`read_table` on a file's content."""

    def write_and_read(content, target="y", **options):
        (tmp_path / "t").write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_table(tmp_path / "t", target, **options)

    return write_and_read
