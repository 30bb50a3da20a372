"""What Linux says about a running process."""

from pathlib import Path


def _field(pid: int, file: str, name: str) -> int:
    lines = Path(f"/proc/{pid}/{file}").read_text().splitlines()
    return next((int(line.split()[1]) for line in lines if line.startswith(f"{name}:")), 0)


def private_mib(pid: int) -> float:
    """Resident memory, without the pages of files that it has mapped."""
    return _field(pid, "status", "RssAnon") / 1024


def bytes_read(pid: int) -> int:
    return _field(pid, "io", "rchar")
