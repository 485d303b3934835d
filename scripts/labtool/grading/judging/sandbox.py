"""Runs untrusted commands: the compiler on a student's file, and the program that it makes."""

from __future__ import annotations

import os
import shlex
import shutil
import signal
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from ...base import machine
from ...base.course import ROOT, shown
from ...base.errors import LabError
from ...base.files import MIB
from .limits import MOST_THREADS, OUTPUT_BYTES, SCRATCH_BYTES, Limits, Watch

SYSTEM_PATHS = ["/usr", "/bin", "/sbin", "/lib", "/lib64", "/etc/alternatives", "/etc/ld.so.cache"]
PASSED_VARIABLES = [
    "PATH",
    "LD_LIBRARY_PATH",
    "CUDA_VISIBLE_DEVICES",
    "LABS_MANAGED_MEMORY",
    "NVCC_CCBIN",
]


class Access(NamedTuple):
    """What a command gets besides the system and its scratch folder."""

    visible: Sequence[Path] = ()
    gpu: bool = False
    open_files: Sequence[int] = ()
    variables: Mapping[str, str] = {}

    @property
    def environment(self) -> dict[str, str]:
        passed = {name: os.environ[name] for name in PASSED_VARIABLES if name in os.environ}
        return {**passed, "TMPDIR": ".", "LC_ALL": "C", **self.variables}


class Ended(NamedTuple):
    exit_code: int
    stdout: str
    stderr: str
    broken_limit: str  # the command, or one process of it, was stopped there
    was_paused: bool
    cpu_seconds: float


def how_to_allow_bubblewrap() -> str:
    profile = shlex.quote(shown(ROOT / "scripts" / "bwrap.apparmor"))
    return (
        "It needs unprivileged user namespaces. On Ubuntu 24.04 and later, AppArmor withholds them "
        "until bubblewrap has a profile:\n"
        f"  sudo install -m 644 {profile} /etc/apparmor.d/bwrap\n"
        "  sudo apparmor_parser -r /etc/apparmor.d/bwrap\n"
        "Elsewhere, ask the administrator, or run outside the container"
    )


class Sandbox:
    """Bubblewrap shows a command the system, its `Access` and its scratch folder, and no more.

    Without bubblewrap only the limits apply, and `user` says whom to run as. That must
    be a user who runs nothing else.
    """

    def __init__(
        self, confined: bool, hidden: Sequence[Path] = (), user: int | None = None
    ) -> None:
        self._confined = confined
        self._hidden = [path.resolve() for path in hidden]
        self._user = user

    def require_working(self) -> None:
        with tempfile.TemporaryDirectory() as scratch:
            if not self._confined:
                return
            if shutil.which("bwrap"):
                ended = self.run(["true"], Path(scratch), Access(), Limits(30, 64 * MIB))
                if ended.exit_code == 0:
                    return
                problem = (
                    f"bubblewrap cannot start ({ended.stderr.strip()}).\n"
                    + how_to_allow_bubblewrap()
                )
            else:
                problem = (
                    "bubblewrap is not installed. Install it with: "
                    f"{machine.install_command(['bubblewrap'])}"
                )
        raise LabError(
            f"student code needs a sandbox, and {problem}.\nTo run it with all your own "
            "rights instead, pass --no-sandbox."
        )

    def _bubblewrap(self, scratch: Path, access: Access) -> list[str]:
        visible, gpu = access.visible, access.gpu
        command = [
            "bwrap",
            "--unshare-all",
            "--die-with-parent",
            "--new-session",
            "--cap-drop",
            "ALL",
        ]
        for path in SYSTEM_PATHS + (["/sys"] if gpu else []):
            command += (
                ["--symlink", os.readlink(path), path]
                if os.path.islink(path)
                else ["--ro-bind-try", path, path]
            )
        # A toolchain's folder may enclose what is hidden, and what is hidden may enclose a library.
        mounts = {path: ["--ro-bind-try", str(path), str(path)] for path in visible}
        exposed = [*map(Path, SYSTEM_PATHS), *visible]
        covered = [
            path
            for path in self._hidden
            if path.exists() and any(path.is_relative_to(top) for top in exposed)
        ]
        mounts |= {
            path: ["--tmpfs", str(path)] if path.is_dir() else ["--ro-bind", "/dev/null", str(path)]
            for path in covered
        }
        for place in sorted(mounts, key=lambda path: len(path.parts)):
            command += mounts[place]
        command += ["--proc", "/proc", "--dev", "/dev"]
        for device in [*Path("/dev").glob("nvidia*"), Path("/dev/dxg")] if gpu else []:
            command += ["--dev-bind-try", str(device), str(device)]
        command += ["--bind", str(scratch), "/scratch", "--chdir", "/scratch"]
        for read_only in [*filter(Path.is_dir, covered), "/dev", "/"]:
            command += ["--remount-ro", str(read_only)]
        # Inside a user namespace of its own, this counts only the sandbox's processes.
        return [*command, "prlimit", f"--nproc={4 * MOST_THREADS}"]

    def attach(self, command: Sequence[str], scratch: Path, access: Access) -> int:
        """Runs it at the user's terminal, for as long as they like."""
        wrapper = [*self._bubblewrap(scratch, access), "--"]
        return subprocess.run([*wrapper, *command], env=access.environment).returncode

    def _end_strays(self) -> None:
        """A process may have left its group, to wait for the next run."""
        if self._user is not None:
            subprocess.run(["sh", "-c", "kill -9 -1"], user=self._user, capture_output=True)

    def run(self, command: Sequence[str], scratch: Path, access: Access, limits: Limits) -> Ended:
        wrapper = self._bubblewrap(scratch, access) if self._confined else ["prlimit"]
        wrapper += [f"--fsize={SCRATCH_BYTES}", "--core=0", "--nofile=256", "--"]
        environment = {"LABS_TASK_SECONDS": str(limits.task_seconds)} | access.environment
        if self._user is not None:
            os.chown(scratch, self._user, self._user)
        with tempfile.TemporaryFile() as stdout, tempfile.TemporaryFile() as stderr:
            process = subprocess.Popen(
                [*wrapper, *command],
                cwd=scratch,
                env=environment,
                stdin=subprocess.DEVNULL,
                stdout=stdout,
                stderr=stderr,
                pass_fds=access.open_files,
                start_new_session=True,
                user=self._user,
                group=self._user,
                extra_groups=None if self._user is None else [],
            )
            watch = Watch(limits, scratch, [stdout.fileno(), stderr.fileno()])
            try:
                watch.wait_for(process)
            finally:
                with suppress(ProcessLookupError, PermissionError):
                    os.killpg(process.pid, signal.SIGKILL)
                process.wait()
                self._end_strays()
            printed, complaints = (
                os.pread(file.fileno(), OUTPUT_BYTES, 0).decode(errors="replace")
                for file in (stdout, stderr)
            )
        return Ended(
            process.returncode,
            printed,
            complaints,
            watch.broken_limit,
            watch.was_paused,
            watch.cpu_seconds,
        )
