"""Where an engine, not rowcall's SQL, is the reason for a difference. Each case that one covers is listed by name."""

import re
from typing import NamedTuple


class Limitation(NamedTuple):
    engine: str
    # Patterns that must be found in the statement and in the fault.
    sql: str
    fault: str
    reason: str


LIMITATIONS: list[Limitation] = [
    Limitation(
        "fakesnow", "TRY_CAST.* AS TIMESTAMP_NTZ", "Conversion Error", "its TRY_CAST to a timestamp raises errors"
    ),
    Limitation("fakesnow", r"TO_CHAR\(\w+, '.*FF6", r":\d\d:'", "its TO_CHAR ignores the format for a column"),
    Limitation(
        "fakesnow", r"CAST\(single AS", r"0\.1", "Snowflake has no 32-bit floats, so its table holds other values"
    ),
    Limitation("spark", r"DATEDIFF\(HOUR", r"Decimal\('1'\), Decimal\('1'\)", "it counts in the session's zone"),
    Limitation("zetasql", r"AS INT\)", "Type not found: INT", "it lacks the name INT, which BigQuery has for INT64"),
    Limitation("fakesnow", "REGEXP_REPLACE", "additional parameters", "it has no REGEXP_REPLACE of the first match"),
    Limitation("fakesnow", r"^\(\s*SELECT", "crashed", "it crashes on a statement that starts with a parenthesis"),
    Limitation(
        "fakesnow",
        r"DATEADD\(",
        r"T00:00:00'.*lacks.*datetime\.date| 00:00:00'.*lacks.*-\d\d'",
        "its DATEADD makes a timestamp of a date, where Snowflake's keeps the type",
    ),
]


def limitation(engine: str, sql: str, fault: str) -> str | None:
    for known in LIMITATIONS:
        if known.engine == engine and re.search(known.sql, sql, re.DOTALL) and re.search(known.fault, fault):
            return known.reason
    return None
