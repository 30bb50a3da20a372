"""What a run found, and the rows behind it."""

from __future__ import annotations

import html
import tempfile
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any, Literal, NamedTuple

from . import _frames
from ._errors import ChecksFailed, RowcallError
from ._inputs import Inputs

# The exit codes that come with a report.
VERDICTS = (0, 1, 3)


@dataclass(frozen=True)
class Check:
    """One check's verdict, as in the JSON report."""

    id: str
    dataset: str
    rule: str
    status: Literal["pass", "warn", "fail", "error"]
    value: Any
    evaluated_rows: int | None
    failed_rows: int | None
    error: str | None
    notes: list[str] = field(repr=False)
    anomalies: list[dict[str, Any]] = field(repr=False)


class Split(NamedTuple):
    """The rows that break no row rule, and the others with their `_failed_checks`."""

    passed: Any
    failed: Any


class Result:
    """It keeps a copy of the tables that were checked, until it is closed or dropped.

    Tables come back in the library that their dataset was given in, and otherwise as Arrow tables. Each method that
    gives rows, SQL or HTML runs the checks again, on the same clock.
    """

    def __init__(self, inputs: Inputs, choices: list[str], report: dict[str, Any], ok: bool) -> None:
        self._inputs, self._choices = inputs, choices
        #: Whether `rowcall check` exits with 0.
        self.ok = ok
        #: The whole JSON report.
        self.report = report
        #: In suite order.
        self.checks = [Check(**{it.name: check[it.name] for it in fields(Check)}) for check in report["checks"]]

    def __bool__(self) -> bool:
        return self.ok

    def __getitem__(self, check: str) -> Check:
        """The check with this id."""
        return {check.id: check for check in self.checks}[check]

    def __repr__(self) -> str:
        counts = ", ".join(f"{count} {status}" for status, count in self.report["summary"].items() if count)
        return f"<rowcall.Result: {counts}>"

    def __enter__(self) -> Result:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Removes the copies of the tables."""
        self._inputs.close()

    def rows(self, check: str | Check, limit: int | None = None) -> Any:
        """The check's failed rows, with their true values."""
        name = check if isinstance(check, str) else check.id
        dataset = next((check.dataset for check in self.checks if check.id == name), "")
        with tempfile.TemporaryDirectory(prefix="rowcall-") as folder:
            path = Path(folder, "rows.parquet")
            flags = [] if limit is None else [f"--limit={limit}"]
            done = self._inputs.run(["rows", f"--output={path}", *flags], name)
            if not path.exists():
                raise RowcallError(done.stderr.strip())
            return self._inputs.readers.get(dataset, _frames.read)(path)

    def sql(self, check: str | Check, dialect: str | None = None) -> str:
        """The statement that returns the check's failed rows."""
        flags = [f"--dialect={dialect}"] if dialect else []
        done = self._inputs.run(["sql", *flags], check if isinstance(check, str) else check.id)
        if not done.stdout:
            raise RowcallError(done.stderr.strip())
        return done.stdout.rstrip("\n")

    def split(self, dataset: str) -> Split:
        """As `rowcall split`, by the checks that were selected. It raises if one of them can't run."""
        with tempfile.TemporaryDirectory(prefix="rowcall-") as folder:
            passed, failed = Path(folder, "passed.parquet"), Path(folder, "failed.parquet")
            self._inputs.run(
                ["split", f"--passed={passed}", f"--failed={failed}", *self._choices], dataset, codes=(0, 1)
            )
            read = self._inputs.readers.get(dataset, _frames.read)
            return Split(read(passed), read(failed))

    def html(self) -> str:
        """The report for a table's owner, as a whole page."""
        return self._inputs.run(["check", "--format=html", *self._choices], codes=VERDICTS).stdout

    def _repr_html_(self) -> str:
        # In a frame, the page's styles leave the notebook's alone.
        style = "width: 100%; height: 40rem; border: 0"
        return f'<iframe sandbox="allow-scripts" style="{style}" srcdoc="{html.escape(self.html())}"></iframe>'

    def raise_on_failure(self) -> None:
        """Raises `ChecksFailed` unless it is `ok`, with a line for each check that does not pass."""
        __tracebackhide__ = True
        if self.ok:
            return
        lines = [", ".join(f"{count} {status}" for status, count in self.report["summary"].items() if count)]
        for check in self.checks:
            if check.status != "pass":
                rows = f" on {check.failed_rows:,} of its rows" if check.failed_rows else ""
                cause = check.error or next((anomaly["message"] for anomaly in check.anomalies), "")
                lines.append(f"{check.id}: {check.status}{rows}: {cause}")
        raise ChecksFailed("\n".join(lines))
