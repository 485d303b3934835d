import json
import os

import pytest
from labtool.base.course import ROOT, all_labs
from labtool.base.files import locked
from labtool.build import Build
from support import lab, result


@pytest.fixture(scope="session")
def cpu():
    build = Build("cpu")
    build.prepare([])
    build.prepare(all_labs())
    build.make([lab.name + ending for lab in all_labs() for ending in ("", "_solution")])
    return build


@pytest.fixture(scope="session")
def gpu():
    if Build("auto").backend != "gpu":
        pytest.skip("no GPU")
    build = Build("gpu")
    build.prepare(all_labs())
    build.make([lab.name + ending for lab in all_labs() for ending in ("", "_solution")])
    return build


@pytest.fixture(params=["cpu", "gpu"])
def build(request):
    return request.getfixturevalue(request.param)


@pytest.fixture(scope="session")
def solved(cpu, tmp_path_factory):
    """Gives the file with a solution's --json result. All workers share one run of each."""
    folder = tmp_path_factory.getbasetemp()
    folder = (folder.parent if "PYTEST_XDIST_WORKER" in os.environ else folder) / "solved"

    def saved_result(name):
        saved = folder / name / "result.json"
        with locked(saved.parent):
            if not saved.exists():
                saved.write_text(json.dumps(result(cpu, f"{name}_solution")))
        return saved

    return saved_result


@pytest.fixture(scope="session")
def handout(tmp_path_factory):
    """A students' copy of lab 6, with a build folder of its own, in a path with a space."""
    folder = tmp_path_factory.mktemp("copy") / "cuda labs"
    assert lab("handout", folder, "--labs", "6").returncode == 0
    return folder


@pytest.fixture
def borrowed_engine(cpu, monkeypatch):
    """The build of a copy of the course takes its engine and its harness from the main one."""
    monkeypatch.setenv("CMAKE_CXX_COMPILER_LAUNCHER", f"{ROOT}/tests/borrow-object;{cpu.folder}")


@pytest.fixture(autouse=True)
def plain_environment(monkeypatch):
    for name in (
        "NO_COLOR",
        "LABS_CPU_DEVICE",
        "LABS_TASK_SECONDS",
        "SLURM_JOB_ID",
        "WSL_DISTRO_NAME",
    ):
        monkeypatch.delenv(name, raising=False)
