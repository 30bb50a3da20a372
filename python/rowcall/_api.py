"""The two ways in: a run of checks, and the terminal interface."""

from __future__ import annotations

import datetime as dt
import json
import os
from collections.abc import Iterable, Mapping
from typing import Any, Literal

from . import _program
from ._errors import RowcallError
from ._inputs import Inputs, SuiteLike
from ._result import VERDICTS, Result


def check(
    suite: SuiteLike = ".",
    data: Mapping[str, Any] | None = None,
    *,
    select: str | Iterable[str] = (),
    vars: Mapping[str, object] | None = None,
    now: dt.date | str | None = None,
    strict: bool = False,
    no_values: bool = False,
    record: bool = False,
    baseline: str | os.PathLike[str] | None = None,
    fail_on: Literal["any", "active"] = "any",
) -> Result:
    """Runs a suite, which is a path or a dict of the same shape as the file. The options are those of `rowcall check`.

    `data` gives datasets by name: pandas, Polars, DuckDB or Arrow tables, or paths. Failed checks are in the result,
    and an invalid suite raises `RowcallError`.
    """
    if record and isinstance(suite, Mapping):
        raise RowcallError("a run is recorded beside its suite's file; pass a path as the suite")
    if data is not None and not isinstance(data, Mapping):
        raise RowcallError('`data` gives tables by their datasets\' names, as in {"orders": frame}')
    moment = now or dt.datetime.now(dt.timezone.utc)
    choices = [f"--select={each}" for each in ([select] if isinstance(select, str) else select)]
    choices += [f"--fail-on={fail_on}", *["--strict"] * strict]
    choices += [f"--baseline={os.fspath(baseline)}"] if baseline else []
    inputs = Inputs()
    try:
        inputs.flags += [f"--now={moment if isinstance(moment, str) else moment.isoformat()}"]
        inputs.flags += [
            *(f"--var={name}={value}" for name, value in (vars or {}).items()),
            *["--no-values"] * no_values,
        ]
        inputs.add_suite(suite, data or {})
        done = inputs.run(["check", "--format=json", *choices, *["--record"] * record], codes=VERDICTS)
    except BaseException:
        inputs.close()
        raise
    return Result(inputs, choices, json.loads(done.stdout), ok=done.returncode == 0)


def explore(data: Any, suite: SuiteLike | None = None) -> None:
    """Opens the terminal interface on a table, or on several by name. Without a suite it suggests checks."""
    if not os.isatty(1):
        raise RowcallError("the interface needs a terminal; in a notebook, show the result of rowcall.check instead")
    if suite is not None and not isinstance(data, Mapping):
        raise RowcallError('with a suite, give the tables by their datasets\' names, as in {"orders": frame}')
    tables = data if isinstance(data, Mapping) else {"data": data}
    inputs = Inputs()
    try:
        if suite is None:
            targets = [inputs.add_data(name, table) for name, table in tables.items()]
        else:
            inputs.add_suite(suite, tables)
            targets = inputs.suite
        _program.run([*inputs.flags, "--", *targets], inputs.start, on_terminal=True)
    finally:
        inputs.close()
