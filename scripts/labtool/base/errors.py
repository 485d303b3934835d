"""The exit codes, and the one error that reaches the user as a message."""

FAILED = 1
BAD_USAGE = 2
CANNOT_RUN = 77
UNSUPPORTED = 78  # valid CUDA that the CPU backend lacks


class LabError(Exception):
    def __init__(self, message: str, exit_code: int = BAD_USAGE) -> None:
        super().__init__(message)
        self.exit_code = exit_code


class CompileError(LabError):
    def __init__(self, name: str, output: str) -> None:
        super().__init__(f"{name} does not compile:\n{output.rstrip()}", FAILED)
