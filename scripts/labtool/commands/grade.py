"""scripts/lab grade"""

from __future__ import annotations

from argparse import Namespace

from ..base import machine
from ..base.course import Lab, find_labs, shown
from ..base.errors import LabError
from ..base.files import locked
from ..base.terminal import count, note, printable
from ..build import Build
from ..grading.gradebook.answer_sheet import FILE_NAME as SHEET
from ..grading.gradebook.filling import Gradebook
from ..grading.gradebook.platforms import read_roster
from ..grading.gradebook.rubric import Rubric, read_rubric
from ..grading.grading_run import GradingRun
from ..grading.intake.decisions import FILE_NAME
from ..grading.output.agenda import Agenda
from ..grading.output.answers import PAGE_NAME
from ..grading.output.folder import OutputFolder
from ..grading.slurm import grade_on_cluster
from ..grading.workspace import Job, Settings, Workspace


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
    if arguments.replace_typed and not arguments.gradebook:
        raise LabError("--replace-typed goes with --gradebook")
    try:
        "a".encode(arguments.zip_encoding or "ascii")
    except LookupError:
        raise LabError(
            f"--zip-encoding {arguments.zip_encoding} is unknown; try cp949, gbk or cp862"
        ) from None


def grade_what_is_new(arguments: Namespace, workspace: Workspace, jobs: list[Job]) -> None:
    workspace.forget_faults()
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


def print_list(heading: str, lines: list[str]) -> None:
    if lines:
        print(f"\n{heading} ({len(lines)}):")
        print("\n".join(f"  {printable(line)}" for line in lines))


def print_agenda(agenda: Agenda, out: str) -> None:
    print_list(
        f"Left for review, to settle in {out}/{FILE_NAME}",
        [f"{each.heading} {each.reason[:300]}" for each in agenda.questions],
    )
    print_list("Not handed in, so left empty", agenda.missing)
    print_list("To look into", agenda.warnings)
    print_list(
        "Equal apart from comments and spacing, which changes no score",
        [f"{group.lab.name}: {', '.join(group.names)}" for group in agenda.equal_files],
    )
    print_list("Filled gradebook cells that changed", agenda.changed_cells)
    print_list("Gradebook cells that were left as they are", agenda.spared_cells)


def print_summary(run: GradingRun, folder: OutputFolder, gradebook: Gradebook | None) -> None:
    out, intake = shown(folder.path), run.intake
    print(
        f"\nGraded {count(len(intake.students), 'student')}: {out}/grades.csv, {out}/feedback, "
        f"{out}/index.html"
    )
    if answers := [entry for entry in run.marks.entries if entry.answer]:
        print(
            f"{count(len(answers), 'written answer')}, {sum(bool(a.points) for a in answers)} with "
            f"points: read them in {out}/{PAGE_NAME}, and mark them in {out}/{SHEET}."
        )
    left_out = len(intake.unowned) + sum(len(student.left_out) for student in intake.students)
    if left_out:
        print(f"Not graded: {count(left_out, 'file')}. {out}/files.csv says why.")
    if folder.keeper.names:
        print(
            f"{count(len(folder.keeper.names), 'file')} may have been edited by hand, such as "
            f"{folder.keeper.names[0]}. Copies are in {shown(folder.keeper.folder)}. Only what is "
            f"in {FILE_NAME} is applied again."
        )
    if "gradebook.csv" in folder.removed:
        print(
            "The earlier gradebook.csv was out of date and is removed. --gradebook fills a new one."
        )
    if gradebook:
        print(printable(" ".join([f"Import {out}/gradebook.csv.", *gradebook.advice])))


def main(arguments: Namespace) -> int:
    check_arguments(arguments)
    settings = Settings(
        machine.choose_backend(arguments.backend),
        arguments.timeout,
        not arguments.no_sandbox,
        str(arguments.submissions.absolute()),
    )
    # These are read first, so that a slip in one does not wait for the whole class.
    roster = read_roster(arguments.gradebook) if arguments.gradebook else None
    rubric_file = arguments.rubric or arguments.out / "rubric.ini"
    if rubric_file.exists():
        read_rubric(rubric_file)
    asked_for = find_labs(arguments.labs) if arguments.labs else []

    workspace = Workspace(arguments.out, settings)
    with locked(arguments.out / "work"):
        run = GradingRun(
            workspace, arguments.submissions, arguments.zip_encoding, asked_for, roster
        )
        print("\n".join(run.agenda.which_labs))
        gradebook = (
            Gradebook(arguments.gradebook, run.labs, arguments.column, arguments.replace_typed)
            if roster
            else None
        )
        grade_what_is_new(arguments, workspace, run.jobs())
        rubric = Rubric(rubric_file, run.tasks())
        if arguments.rubric is None:
            rubric.add_missing_labs()
        folder = run.write_outputs(rubric, gradebook)
    print_agenda(run.agenda, shown(arguments.out))
    print_summary(run, folder, gradebook)
    return 0
