"""Data-quality checks on DataFrames, files and warehouses. The work is done by the `rowcall` program beside this."""

from ._api import check, explore
from ._errors import ChecksFailed, RowcallError
from ._result import Check, Result, Split

__all__ = ["Check", "ChecksFailed", "Result", "RowcallError", "Split", "check", "explore"]
