"""Execution of the examples in the documentation."""

import re
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

REPOSITORY_ROOT = Path(__file__).parent.parent


@pytest.mark.parametrize(
    "page", ["README.md", "docs/library.md", "docs/objects.md", "docs/finding.md"]
)
def test_python_examples_run_without_error(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    examples = re.findall(
        r"```python\n(.*?)```", (REPOSITORY_ROOT / page).read_text("utf-8"), re.DOTALL
    )
    assert examples
    for example in examples:
        exec(example, {})


def test_tutorial_runs_in_jupyter_kernel():
    notebook = nbformat.read(REPOSITORY_ROOT / "docs/tutorial.ipynb", as_version=4)
    NotebookClient(notebook, timeout=300).execute()
    mime_types = [
        mime_type
        for cell in notebook.cells
        for output in cell.get("outputs", ())
        for mime_type in output.get("data", ())
    ]
    assert (mime_types.count("image/png"), mime_types.count("text/html")) == (4, 2)
