"""Every notebook runs in a fresh kernel. The paper notebooks run their short form."""

import nbformat
import pytest
from helpers import ROOT, needs_data
from nbclient import NotebookClient

NEEDS = {"sigma_paper": ("letter", "pendigits"), "mv_paper": ("mnist",), "mv_tables": ("tables",)}
NOTEBOOKS = [
    pytest.param(
        path,
        id=path.relative_to(ROOT / "nbs").as_posix(),
        marks=needs_data(*NEEDS.get(path.stem, ())),
    )
    for path in sorted((ROOT / "nbs").rglob("*.ipynb"))
    if ".ipynb_checkpoints" not in path.parts
]


@pytest.mark.parametrize("path", NOTEBOOKS)
def test_notebook_runs(path, tmp_path, monkeypatch):
    monkeypatch.delenv("LVQBOOK_FULL", raising=False)
    notebook = nbformat.read(path, as_version=4)
    unsaved = [c for c in notebook.cells if c.cell_type == "code" and c.execution_count is None]
    NotebookClient(notebook, timeout=600, resources={"metadata": {"path": tmp_path}}).execute()
    assert not unsaved, "Run the whole notebook and save it with its outputs."
