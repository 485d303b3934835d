"""scripts/lab grade"""

from __future__ import annotations

import codecs
from argparse import Namespace

from .. import machine
from ..build import Build
from ..course import Lab, all_labs, find_labs, shown
from ..errors import LabError
from ..files import locked, write_atomically
from ..grading.gradebook import Gradebook
from ..grading.intake import Intake, read_submissions
from ..grading.outputs import write_outputs
from ..grading.rubric import Rubric, read_rubric
from ..grading.scores import Score
from ..grading.slurm import grade_on_cluster
from ..grading.workspace import Job, Settings, Workspace
from ..terminal import count, note


def check_arguments(arguments: Namespace) -> None:
    for path in (arguments.submissions, arguments.rubric, arguments.gradebook):
        if path is not None and not path.exists():
            raise LabError(f"{path} does not exist")
    if arguments.out.resolve() == arguments.submissions.resolve():
        raise LabError("--out must not be the folder of submissions")
    if (
        arguments.gradebook
        and arguments.gradebook.resolve() == (arguments.out / "gradebook.csv").resolve()
    ):
        raise LabError(
            f"{arguments.gradebook} is where the filled copy goes; keep the export elsewhere"
        )
    if arguments.column and not arguments.gradebook:
        raise LabError("--column goes with --gradebook")
    try:
        codecs.lookup(arguments.zip_encoding or "ascii")
    except LookupError:
        raise LabError(
            f"--zip-encoding {arguments.zip_encoding} is unknown; try cp949, gbk or cp862"
        ) from None


def labs_to_grade(arguments: Namespace, intake: Intake) -> list[Lab]:
    labs = [lab for lab in all_labs() if any(lab in student.files for student in intake.students)]
    if not labs:
        seen = intake.unowned + [item for student in intake.students for item in student.left_out]
        reasons = "".join(f"\n  {path}: {reason}" for path, reason in seen[:10])
        raise LabError(
            f"{arguments.submissions} holds no student's lab file, such as "
            f"alice/{all_labs()[0].file_name}{reasons}"
        )
    return find_labs(arguments.labs) if arguments.labs else labs


def grade_what_is_new(arguments: Namespace, workspace: Workspace, jobs: list[Job]) -> None:
    waiting = [job for job in jobs if not workspace.verdict(job)]
    build = Build(workspace.settings.backend)
    note(
        f"{count(len(waiting), 'file')} to grade on {build.description}; "
        f"{len(jobs) - len(waiting)} graded already."
    )
    if not waiting:
        return
    if not arguments.slurm:
        workspace.sandbox().require_working()
    labs = sorted({Lab(job.lab) for job in waiting})
    build.prepare(labs)
    if arguments.slurm:
        Build("cpu").prepare(labs)  # here, so that the array's tasks do not all build it
        grade_on_cluster(workspace, waiting, arguments.jobs, arguments.sbatch)
    else:
        workspace.grade(waiting, arguments.jobs or machine.parallel_jobs())


def print_summary(arguments: Namespace, intake: Intake, scores: list[Score]) -> None:
    out = shown(arguments.out)
    print(
        f"Graded {count(len(scores), 'student')}: {out}/grades.csv, {out}/feedback, "
        f"{out}/index.html"
    )
    left_out = len(intake.unowned) + sum(len(student.left_out) for student in intake.students)
    if left_out:
        print(f"Not graded: {count(left_out, 'file')}. {out}/files.csv says why.")
    for heading, names in [
        ("No lab file from", [student.label for student in intake.students if not student.files]),
        (
            "Left empty, to review by hand",
            [score.student.label for score in scores if score.needs_review],
        ),
    ]:
        if names:
            print(f"{heading}: {', '.join(map(repr, names))}")


def main(arguments: Namespace) -> int:
    check_arguments(arguments)
    settings = Settings(
        machine.choose_backend(arguments.backend),
        arguments.timeout,
        not arguments.no_sandbox,
        str(arguments.submissions.absolute()),
    )
    workspace = Workspace(arguments.out, settings)
    with locked(arguments.out / "work"):
        intake = read_submissions(arguments.submissions, arguments.out, arguments.zip_encoding)
        labs = labs_to_grade(arguments, intake)
        # Both are read first, so that a slip in either does not wait for the whole class.
        gradebook = arguments.gradebook and Gradebook(arguments.gradebook, labs, arguments.column)
        rubric_file = arguments.rubric or arguments.out / "rubric.ini"
        if rubric_file.exists():
            read_rubric(rubric_file)

        handed_in = (item for student in intake.students for item in student.files.items())
        jobs = list(
            dict.fromkeys(workspace.job(lab, file.digest) for lab, file in handed_in if lab in labs)
        )
        grade_what_is_new(arguments, workspace, jobs)

        one_a_lab = {Lab(job.lab): job for job in sorted(jobs)}
        rubric = Rubric(
            rubric_file, {lab: workspace.verdict(job)["tasks"] for lab, job in one_a_lab.items()}
        )
        if arguments.rubric is None:
            rubric.add_missing_labs_to(rubric_file)
        scores = write_outputs(workspace, intake, labs, rubric)
        print_summary(arguments, intake, scores)
        if gradebook:
            filled, unmatched = gradebook.fill(scores, {lab: rubric.possible(lab) for lab in labs})
            write_atomically(arguments.out / "gradebook.csv", filled)
            print(
                f"Import {shown(arguments.out / 'gradebook.csv')}: "
                f"{count(len(scores) - len(unmatched), 'student')} matched."
            )
            if unmatched:
                print(f"No row in the gradebook for: {', '.join(map(repr, unmatched))}")
    return 0
