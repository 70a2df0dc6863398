import re
from pathlib import Path

import nbformat
import pytest

NOTEBOOKS = sorted((Path(__file__).parents[1] / "notebooks").glob("*.ipynb"))
each_notebook = pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)


def code_cells(notebook):
    return [cell for cell in notebook.cells if cell.cell_type == "code"]


@each_notebook
def test_stores_no_outputs_and_imports_only_the_public_api(path):
    cells = code_cells(nbformat.read(path, as_version=4))
    assert cells
    for cell in cells:
        assert not cell.outputs
        assert not re.search(r"^\s*(from|import) (heatvae\.|experiments)", cell.source, re.M)


@pytest.mark.notebooks
@each_notebook
def test_runs_and_draws(path, tmp_path):
    from nbclient import NotebookClient

    notebook = nbformat.read(path, as_version=4)
    NotebookClient(notebook, timeout=300, resources={"metadata": {"path": tmp_path}}).execute()
    outputs = [output for cell in code_cells(notebook) for output in cell.outputs]
    assert any("image/png" in output.get("data", {}) for output in outputs)
    assert not [output.text for output in outputs if output.get("name") == "stderr"]
