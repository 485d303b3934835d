"""scripts/lab record, with the shipped recording standing in for what a GPU would answer."""

import copy
import json
from argparse import Namespace
from pathlib import Path
from types import SimpleNamespace

import pytest
from labtool.base.course import ROOT, all_labs
from labtool.base.errors import LabError
from labtool.commands import record

SHIPPED = (ROOT / "solutions/reference/h100.json").read_text()
RESULTS = {result["lab"]: result for result in json.loads(SHIPPED)["labs"]}
FIVE, EIGHT = "05_managed_prefetch", "08_oversubscription"
NEW = 1234.5  # every figure of the stand-in


class Hang(BaseException):
    """Nothing runs after it, as when the machine has to be reset."""


class Gpu:
    def __init__(self, out):
        self.out = out
        self.card = json.loads(SHIPPED)["card"]
        self.runs = []
        self.hangs_at = self.fails_at = None  # a lab's name, or a flag

    def answer(self, program, flags):
        name = program.name.removesuffix("_solution")
        self.runs.append([name, *flags])
        if self.hangs_at in self.runs[-1]:
            raise Hang
        result = copy.deepcopy(RESULTS[name])
        result["device"]["name"] = self.card
        if self.fails_at in self.runs[-1]:
            result["checks"][0]["status"] = "fail"
        for row in result["measurements"]:
            row.update(dict.fromkeys(record.COMPARISON_FIELDS))
            is_off = row["status"] == "skip" and not record.machine.managed_memory_allowed()
            is_risky = row["series"] == "managed" and "--oversubscribe" not in flags
            if not is_off and not is_risky:
                row.update(status="measured", value=NEW)
        return result

    def record(self, **flags):
        plain = dict.fromkeys(["force", "add_managed", "oversubscribe", "leave_mib"])
        record.main(Namespace(backend="gpu", out=self.out, commit="abc", **(plain | flags)))


@pytest.fixture
def card(tmp_path, monkeypatch):
    gpu = Gpu(tmp_path / "card.json")
    gpu.out.write_text(SHIPPED)
    build = SimpleNamespace(backend="gpu", prepare=list, make=list, executable=Path)
    labs = [lab for lab in all_labs() if lab.name in RESULTS]
    for name, stand_in in {
        "Build": lambda _: build,
        "all_labs": lambda: labs,
        "run_for_result": gpu.answer,
        "own_flags": lambda program: ["--oversubscribe"] * program.name.startswith(EIGHT),
        "flags_for_counts": lambda *_: ["--counts"],
        "library_scores": lambda *_: {"figures": {}},
    }.items():
        monkeypatch.setattr(record, name, stand_in)
    monkeypatch.setenv("LABS_MANAGED_MEMORY", "ON")
    return gpu


def rows_in(path):
    labs = json.loads(path.read_text())["labs"]
    return {(lab["lab"], row["id"]): row for lab in labs for row in lab["measurements"]}


def test_a_plain_recording_replaces_the_old_one_with_every_lab_in_order(card, monkeypatch):
    monkeypatch.setenv("LABS_MANAGED_MEMORY", "OFF")
    before = rows_in(card.out)
    with pytest.raises(LabError, match="--force"):
        card.record()
    card.record(force=True)
    rows = rows_in(card.out)
    assert list(rows) == list(before) and list(card.out.parent.iterdir()) == [card.out]
    assert rows[FIVE, "explicit"] == before[FIVE, "explicit"] | {"value": NEW}
    assert rows[FIVE, "on_demand"]["status"] == "skip"
    assert card.runs[-2:] == [[FIVE], [EIGHT]] and card.runs[-3][1:] == ["--counts"]


@pytest.mark.parametrize(("mishap", "error"), [("hangs_at", Hang), ("fails_at", LabError)])
def test_a_failed_run_keeps_the_old_recording_and_the_labs_before_it(card, mishap, error):
    setattr(card, mishap, EIGHT)
    with pytest.raises(error):
        card.record(force=True)
    assert card.out.read_text() == SHIPPED
    saved = rows_in(card.out.with_name("card.json.partial"))
    assert {lab for lab, _ in saved} == set(RESULTS) - {EIGHT}


@pytest.mark.parametrize("mode", ["force", "add_managed"])
def test_all_else_is_saved_before_the_oversubscribed_run(card, mode):
    card.hangs_at = "--oversubscribe"
    with pytest.raises(Hang):
        card.record(oversubscribe=True, **{mode: True})
    rows = rows_in(card.out)
    assert {lab for lab, _ in rows} == set(RESULTS)
    assert rows[FIVE, "all"]["value"] == rows[EIGHT, "managed_fits"]["value"] == NEW
    assert rows[EIGHT, "managed_110"]["status"] == "skip"

    card.hangs_at = None
    card.record(oversubscribe=True, leave_mib=2048, **{mode: True})
    assert card.runs[-1] == [EIGHT, "--oversubscribe", "--leave-mib=2048"]
    assert rows_in(card.out)[EIGHT, "managed_110"]["value"] == NEW


def test_adding_the_managed_rows_changes_no_other(card):
    before = rows_in(card.out)
    card.record(add_managed=True)
    after = rows_in(card.out)
    changed = [key for key in before if after[key] != before[key]]
    assert list(after) == list(before) and len(changed) == 7
    assert all(before[key]["status"] == "skip" for key in changed)
    reference = json.loads(card.out.read_text())
    assert reference["commit"] == json.loads(SHIPPED)["commit"]
    earlier = json.loads(SHIPPED).get("added", [])
    kept, added = reference["added"][: len(earlier)], reference["added"][len(earlier) :]
    assert kept == earlier
    assert [(each["lab"], row) for each in added for row in each["rows"]] == changed
    assert {each["commit"] for each in added} == {"abc"}
    with pytest.raises(LabError, match="no row was added"):
        card.record(add_managed=True)


def test_adding_is_refused_before_any_managed_code_runs(card, monkeypatch):
    card.card = "NVIDIA H100 NVL"
    with pytest.raises(LabError, match="this card is NVIDIA H100 NVL"):
        card.record(add_managed=True)
    assert card.out.read_text() == SHIPPED
    card.out.unlink()
    with pytest.raises(LabError, match="needs a recording"):
        card.record(add_managed=True)
    monkeypatch.setenv("LABS_MANAGED_MEMORY", "OFF")
    with pytest.raises(LabError, match="is OFF"):
        card.record(add_managed=True)
    assert {run[0] for run in card.runs} == {"01_devinfo"}
