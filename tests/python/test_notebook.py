import shutil
import zipfile

import pytest
from support import ROOT, lab, slow, solution


@slow
def test_the_notebooks_cells_take_a_student_through_a_lab(tmp_path, monkeypatch):
    nbclient, nbformat = pytest.importorskip("nbclient"), pytest.importorskip("nbformat")
    assert lab("handout", tmp_path / "copy", "--labs", "1").returncode == 0
    (tmp_path / "copy/labs/01_devinfo/devinfo.cu").write_text(solution(1))
    (tmp_path / "copy/answers.md").write_text("Lab 1\n1. Mine.")
    (tmp_path / "copy/labs/01_devinfo/mine.cuh").write_text("")
    archive = shutil.make_archive(tmp_path / "course", "zip", tmp_path, "copy")
    monkeypatch.delenv("LABS_BUILD_DIR", raising=False)
    notebook = nbformat.read(ROOT / "notebooks/colab.ipynb", as_version=4)
    nbformat.validate(notebook)
    first = next(cell for cell in notebook.cells if cell.cell_type == "code")
    first.source = first.source.replace('COURSE = ""', f"COURSE = {archive!r}")
    (tmp_path / "content").mkdir()
    nbclient.NotebookClient(
        notebook, timeout=900, resources={"metadata": {"path": tmp_path / "content"}}
    ).execute()
    printed = "".join(
        output.get("text", "") for cell in notebook.cells for output in cell.get("outputs", [])
    )
    assert all(
        words in printed
        for words in ("probe kernel", "4 of 4 tasks pass", "No task is open", "Wrote report.html")
    )
    saved = zipfile.ZipFile(tmp_path / "content/my-labs.zip").namelist()
    assert saved == ["devinfo.cu", "answers.md", "report.html", "labs/01_devinfo/mine.cuh"]
