"""Finds and runs the program."""

from __future__ import annotations

import os
import shutil
import site
import subprocess
import sysconfig
import warnings
from collections.abc import Container, Sequence
from pathlib import Path

from ._errors import RowcallError

# For the program to cancel its queries and remove its temporary files.
GRACE_SECONDS = 10


def find() -> str:
    """The one that was installed with this package, unless ROWCALL_BINARY names another."""
    named = os.environ.get("ROWCALL_BINARY")
    if named:
        found = shutil.which(named)
        if not found:
            raise RowcallError(f"ROWCALL_BINARY names {named}, which is no program")
        return str(Path(found).absolute())
    # First as under `pip install --target`, and as in `PREFIX/lib/python3.x/site-packages`.
    packages = Path(__file__).absolute().parent.parent
    prefixes = [packages, packages.parent.parent.parent]
    folders = [*(prefix / "bin" for prefix in prefixes), sysconfig.get_path("scripts"), Path(site.getuserbase(), "bin")]
    found = shutil.which("rowcall", path=os.pathsep.join(map(str, folders))) or shutil.which("rowcall")
    if not found:
        raise RowcallError("the rowcall program is not installed; install the wheel again, or set ROWCALL_BINARY")
    return found


def run(
    arguments: Sequence[str], folder: Path, codes: Container[int] = (0,), *, on_terminal: bool = False
) -> subprocess.CompletedProcess[str]:
    """Any other exit code raises the program's message. An exception meanwhile, as from Ctrl-C, stops the program."""
    with subprocess.Popen(
        [find(), *arguments],
        cwd=folder,
        stdin=None if on_terminal else subprocess.DEVNULL,
        stdout=None if on_terminal else subprocess.PIPE,
        stderr=subprocess.PIPE,
        encoding="utf-8",
        errors="replace",
    ) as process:
        try:
            printed, said = process.communicate()
        except BaseException:
            stop(process)
            raise
    if process.returncode not in codes:
        cause = said.split("error: ", 1)[-1].strip()
        raise RowcallError(cause or f"rowcall ended with the status {process.returncode}")
    for line in said.splitlines():
        if line.startswith(("warning: ", "note: ")):
            warnings.warn(line.split(": ", 1)[1], stacklevel=4)
    return subprocess.CompletedProcess(process.args, process.returncode, printed, said)


def stop(process: subprocess.Popen[str]) -> None:
    process.terminate()
    try:
        process.wait(GRACE_SECONDS)
    except subprocess.TimeoutExpired:
        process.kill()
