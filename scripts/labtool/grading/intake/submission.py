"""Sorts one student's files into labs. A lab is known by the functions that a file defines."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from functools import cache
from typing import NamedTuple

from ...base.course import Lab
from ...base.errors import LabError
from ...base.files import read_text
from ...formats.source_text import defined_functions, fingerprint, same_tasks, tokens
from .includes import Assembly, given_headers
from .names import ARCHIVE, Owner, lab_in_name
from .repository import Repositories
from .uploads import CODE, CUDA, Sources, Upload
from .versions import Version, contenders

# Code in these raises no question, even where the rest of the course was left out.
COURSE_FOLDERS = {"common", "scripts", "build", "tests", "bench", "notebooks"}
MAY_HOLD_CODE = (".rar", ".7z", ".gz", ".xz", ".bz2", ".ipynb")
PART_OF_A_DRIVER = re.compile(r"using namespace course;|// BEGIN PROTOTYPES")
STARTER = "it is the untouched starter"
SOLUTION = "it is the course's solution"


class LabFile(NamedTuple):
    path: str
    digest: str  # names the stored text, with the student's own headers in it
    late: bool
    fingerprint: str
    tasks_untouched: bool  # such as the starter of an earlier handout


@dataclass
class Student:
    owner: Owner
    label: str = ""  # unique in the class
    files: dict[Lab, LabFile] = field(default_factory=dict)
    unclear: dict[Lab, str] = field(default_factory=dict)  # why no file could be chosen
    doubts: list[str] = field(default_factory=list)  # files that may belong to any lab, and why
    unopened: list[str] = field(default_factory=list)  # the archives among those
    passed_over: dict[Lab, list[str]] = field(default_factory=dict)  # versions that differ
    helpers: dict[str, Lab] = field(default_factory=dict)
    left_out: list[tuple[str, str]] = field(default_factory=list)  # path and reason
    answer_files: list[Upload] = field(default_factory=list)
    course_files: int = 0  # of a whole copy of the course; they are not listed
    login: str = ""  # GitHub Classroom names a repository ASSIGNMENT-LOGIN
    late: str = ""  # in the words of Moodle's worksheet
    ids: tuple[str, ...] = ()  # of their gradebook rows, if the instructor has said which

    def why_unclear(self, lab: Lab) -> str:
        """Why the lab has no file to grade, if that is not simply that none was handed in."""
        return "" if lab in self.files else self.unclear.get(lab) or "; ".join(self.doubts[:5])


class Traits(NamedTuple):
    starter: str
    starter_print: str
    solution_print: str
    functions: set[str]  # those that the driver calls


@cache
def traits(lab: Lab) -> Traits:
    starter = read_text(lab.source())
    solution = lab.solution_folder / lab.file_name
    called = set(tokens(lab.driver_text())) - {"if", "for", "while", "switch"}
    return Traits(
        starter,
        fingerprint(starter),
        fingerprint(read_text(solution)) if solution.exists() else "",
        defined_functions(starter) & called,
    )


def labs_defined_by(functions: set[str], labs: list[Lab]) -> list[Lab]:
    return [
        lab
        for lab in labs
        if 2 * len(functions & traits(lab).functions) > len(traits(lab).functions)
    ]


def version_of(lab: Lab, upload: Upload, text: str, has_the_functions: bool) -> Version:
    untouched = "TODO" in text and same_tasks(text, traits(lab).starter)
    return Version(upload, fingerprint(text), has_the_functions, untouched)


class Sorter:
    def __init__(
        self, student: Student, uploads: list[Upload], sources: Sources, labs: list[Lab]
    ) -> None:
        self._student, self._uploads, self._sources, self._labs = student, uploads, sources, labs
        self._versions: dict[Lab, list[Version]] = {}
        self._has_starter: set[Lab] = set()
        self._reasons: dict[Upload, str] = {}
        self._doubtful: list[Upload] = []
        self._repositories = Repositories(upload.inner for upload in uploads)

    def sort(self, decided: dict[Lab, Upload]) -> None:
        for upload in self._uploads:
            if upload in decided.values():
                continue
            if self._is_own_answers(upload) and not upload.ends_in(CODE):
                self._student.answer_files.append(upload)
            else:
                self._look_at(upload)
        for lab in self._labs:
            self._choose(lab, decided.get(lab))
        used = {file.path for file in self._student.files.values()} | set(self._student.helpers)
        self._drop_course_files()
        self._student.left_out = [
            (upload.path, reason)
            for upload, reason in self._reasons.items()
            if upload.path not in used
        ]
        doubts = {
            upload: f"{upload.path}: {self._reasons[upload]}"
            for upload in self._doubtful
            if upload.path not in used and not COURSE_FOLDERS & set(upload.inner[:-1])
        }
        self._student.doubts = list(doubts.values())
        self._student.unopened = [
            doubt
            for upload, doubt in doubts.items()
            if upload.ends_in(MAY_HOLD_CODE) or ARCHIVE.search(upload.path)
        ]

    def _drop_course_files(self) -> None:
        own = {version.upload for each in self._versions.values() for version in each}
        courses = {
            upload
            for upload, reason in self._reasons.items()
            if (reason in (STARTER, SOLUTION) and self._repositories.hold(upload.inner))
            or (upload not in own and self._repositories.is_the_courses(upload.inner))
        }
        self._student.course_files = len(courses)
        self._reasons = {each: why for each, why in self._reasons.items() if each not in courses}
        self._doubtful = [upload for upload in self._doubtful if upload not in courses]

    def _is_own_answers(self, upload: Upload) -> bool:
        is_a_key = "solutions" in upload.inner and upload.inner[-2] in {
            lab.name for lab in self._labs
        }
        return upload.is_answers and not (
            is_a_key or self._repositories.is_the_courses(upload.inner)
        )

    def _assemble(self, upload: Upload, name: str) -> Assembly:
        return Assembly(self._uploads, self._sources, upload, name)

    def _functions(self, upload: Upload) -> set[str]:
        """A test program that includes the lab's .cu file is not itself the lab's file."""
        helpers = self._assemble(upload, "").helpers if upload.ends_in(CUDA) else []
        headers = [helper for helper in helpers if not helper.ends_in(CUDA)]
        return set().union(*(self._sources.functions(each.digest) for each in [upload, *headers]))

    def _set_aside(self, upload: Upload, reason: str, doubtful: bool = False) -> None:
        self._reasons[upload] = reason
        self._doubtful += [upload] if doubtful else []

    def _lab_named_by(self, upload: Upload) -> Lab | None:
        """The course's own tests and benchmarks may be named after a lab too."""
        is_a_tool = self._repositories.is_the_courses(upload.inner) and (
            COURSE_FOLDERS & set(upload.inner[:-1])
        )
        is_named = upload.ends_in(CUDA) and not is_a_tool
        return lab_in_name(upload.inner[-1], self._labs) if is_named else None

    def _look_at(self, upload: Upload) -> None:
        named = self._lab_named_by(upload)
        try:
            if upload.refusal:
                raise LabError(upload.refusal)
            functions = self._functions(upload) if upload.digest else set()
        except LabError as error:
            self._set_aside(upload, str(error), not named and not upload.ends_in((".txt",)))
            if named:
                self._versions.setdefault(named, []).append(Version(upload, ""))
            return
        defined = labs_defined_by(functions, self._labs)
        lab = defined[0] if len(defined) == 1 else None
        if lab is None and (not defined or named in defined):
            lab = named
        if upload.digest and not defined and self._is_of_a_driver(upload, functions):
            self._set_aside(upload, "it is a lab's driver, and the course's own is used")
        elif upload.digest and self._is_a_given_header(upload):
            self._set_aside(upload, "it comes with a lab and is unchanged, so the course's is used")
        elif lab:
            self._add_version(lab, upload, bool(defined))
        elif defined:
            self._set_aside(upload, f"it may be {' or '.join(lab.name for lab in defined)}", True)
        elif upload.ends_in(CODE):
            self._set_aside(upload, "it does not define the functions of any lab", True)
        elif upload.ends_in(MAY_HOLD_CODE):
            self._set_aside(upload, "only zip and tar archives are opened", True)
        else:
            self._set_aside(upload, "it is not one of the labs' student files")

    def _is_of_a_driver(self, upload: Upload, functions: set[str]) -> bool:
        text = self._sources.text(upload.digest)
        return "LabSpec" in text if "main" in functions else bool(PART_OF_A_DRIVER.search(text))

    def _is_a_given_header(self, upload: Upload) -> bool:
        return self._sources.text(upload.digest) in {text for _, text in given_headers()}

    def _add_version(self, lab: Lab, upload: Upload, has_the_functions: bool) -> None:
        try:
            text = self._assemble(upload, lab.file_name).text
        except LabError as error:
            self._set_aside(upload, str(error), True)
            return
        version = version_of(lab, upload, text, has_the_functions)
        is_open = "TODO" in traits(lab).starter  # an instructor may have solved the one in labs/
        if is_open and version.fingerprint == traits(lab).starter_print:
            self._has_starter.add(lab)
            self._set_aside(upload, STARTER)
        else:
            self._versions.setdefault(lab, []).append(version)

    def _is_the_courses_solution(self, lab: Lab, version: Version) -> bool:
        inner = version.upload.inner
        if "solutions" not in inner:
            return False
        if self._repositories.hold(inner):  # a clone has these beside it, whatever its version
            key = (*inner[:-1], "answers.md")
            if inner[-1] == lab.file_name and any(each.inner == key for each in self._uploads):
                return True
        return lab in self._has_starter and version.fingerprint == traits(lab).solution_print

    def _choose(self, lab: Lab, decided: Upload | None) -> None:
        versions = []
        for version in self._versions.get(lab, []):
            if self._is_the_courses_solution(lab, version):
                self._set_aside(version.upload, SOLUTION)
            else:
                versions.append(version)
        best = [decided] if decided else [v.upload for v in versions and contenders(versions)]
        if len(best) > 1:
            paths = ", ".join(upload.path for upload in best)
            self._student.unclear[lab] = f"it is unclear which file to grade: {paths}"
            reason = "it is unclear which version to grade"
        elif best:
            self._accept(lab, best[0])
            which = (
                "the file that the instructor chose"
                if decided
                else "a later version, or a likelier one,"
            )
            reason = f"{which} is taken instead: {best[0].path}"
            taken = self._student.files.get(lab)
            self._student.passed_over[lab] = [
                version.upload.path
                for version in versions
                if taken
                and version.fingerprint != taken.fingerprint
                and not version.tasks_untouched
            ]
        for version in versions:
            self._reasons.setdefault(version.upload, reason)

    def _accept(self, lab: Lab, upload: Upload) -> None:
        try:
            if upload.refusal:
                raise LabError(upload.refusal)
            assembly = self._assemble(upload, lab.file_name)
        except LabError as error:
            self._set_aside(upload, str(error))
            self._student.unclear[lab] = f"{upload.path}: {error}"
            return
        version = version_of(lab, upload, assembly.text, True)
        self._student.files[lab] = LabFile(
            upload.path,
            self._sources.store(assembly.text),
            upload.late,
            version.fingerprint,
            version.tasks_untouched,
        )
        self._student.helpers |= {helper.path: lab for helper in assembly.helpers}
