"""A suite and its data as the program's arguments, with a folder for what had to be written down."""

from __future__ import annotations

import json
import os
import shutil
import tempfile
import weakref
from collections.abc import Container, Mapping
from pathlib import Path
from subprocess import CompletedProcess
from typing import Any, Union

from . import _frames, _program

SuiteLike = Union[str, "os.PathLike[str]", Mapping[str, Any]]


class Inputs:
    """The folder is removed by `close`, or when nothing refers to this any more."""

    def __init__(self) -> None:
        self.start = Path.cwd()
        self.folder = Path(tempfile.mkdtemp(prefix="rowcall-"))
        self.close = weakref.finalize(self, shutil.rmtree, self.folder, ignore_errors=True)
        self.suite: list[str] = []
        self.flags: list[str] = []
        self.readers: dict[str, _frames.Reader] = {}

    def add_data(self, name: str, table: Any) -> str:
        """The path of its file."""
        if isinstance(table, (str, os.PathLike)):
            return str(os.fspath(table))
        stem = "".join(character if character.isalnum() else "_" for character in name)
        path = self.folder / str(len(self.readers)) / f"{stem}.arrow"
        path.parent.mkdir()
        self.readers[name] = _frames.write(name, table, path)
        return str(path)

    def add_suite(self, suite: SuiteLike, data: Mapping[str, Any]) -> None:
        self.flags += [f"--path={name}={self.add_data(name, table)}" for name, table in data.items()]
        if not isinstance(suite, Mapping):
            self.suite = [os.fspath(suite)]
            return
        # JSON is YAML. It is written elsewhere, so its paths must not be relative.
        document = json.loads(json.dumps({"version": 1, **suite}, default=plain))
        datasets = document.get("datasets")
        for name, dataset in datasets.items() if isinstance(datasets, dict) else ():
            if isinstance(dataset, dict) and "path" in dataset:
                dataset["path"] = self.absolute(dataset["path"])
            if isinstance(dataset, dict) and name in self.readers:
                dataset.setdefault("table", name if name.isidentifier() else '"' + name.replace('"', '""') + '"')
        if "include" in document:
            document["include"] = self.absolute(document["include"])
        path = self.folder / "suite.yaml"
        path.write_text(json.dumps(document, indent=1, ensure_ascii=False), encoding="utf-8")
        self.suite = [str(path)]

    def absolute(self, path: object) -> object:
        if isinstance(path, list):
            return [self.absolute(each) for each in path]
        is_relative = isinstance(path, str) and "://" not in path and not path.startswith(("/", "${"))
        return f"{self.start}/{path}" if is_relative else path

    def run(self, command: list[str], *subject: str, codes: Container[int] = (0,)) -> CompletedProcess[str]:
        """`subject` is a check's id or a dataset's name, which may start with a dash."""
        if not self.close.alive:
            raise ValueError("this result has been closed")
        return _program.run([*command, *self.flags, "--", *subject, *self.suite], self.start, codes)


def plain(value: Any) -> object:
    """For what JSON lacks: other maps and sets, NumPy's numbers, dates, decimals and paths."""
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, (set, frozenset)):
        return sorted(value, key=str)
    if isinstance(value, range):
        return list(value)
    return value.tolist() if hasattr(value, "tolist") else str(value)
