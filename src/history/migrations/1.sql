-- Format 1 of .rowcall/state.db. Times are microseconds since 1970, in UTC.

CREATE TABLE results (
    suite    TEXT NOT NULL,     -- the suite's file name
    check_id TEXT NOT NULL,
    run      INTEGER NOT NULL,  -- counts this check's recorded runs from 1
    at       INTEGER NOT NULL,
    status   TEXT NOT NULL,     -- pass, warn, fail or error
    value    REAL,
    PRIMARY KEY (suite, check_id, run)
) STRICT, WITHOUT ROWID;

CREATE TABLE anomalies (
    suite            TEXT NOT NULL,
    check_id         TEXT NOT NULL,
    fingerprint      TEXT NOT NULL,
    kind             TEXT NOT NULL,     -- record or shape

    -- As it was last seen.
    message          TEXT NOT NULL,
    location         TEXT,              -- the row's key or number
    context          TEXT NOT NULL,     -- a hash of the files and variables that the check used
    first_seen       INTEGER NOT NULL,
    last_seen        INTEGER NOT NULL,
    last_run         INTEGER NOT NULL,
    seen_rows        INTEGER,
    seen_excess      REAL,
    seen_set         TEXT,              -- a digest in row_sets
    seen_breaches    TEXT NOT NULL,     -- fingerprints of the ways in which the check fails, between spaces
    outgrown         INTEGER NOT NULL,  -- 1 if the decision did not cover all of it
    gone_at          INTEGER,           -- when a run showed that it is gone

    -- The decision.
    status           TEXT NOT NULL,
    note             TEXT,
    decided_at       INTEGER,
    decided_rows     INTEGER,
    decided_excess   REAL,
    decided_set      TEXT,
    decided_breaches TEXT NOT NULL,
    revision         INTEGER NOT NULL,  -- grows with each change to the decision
    PRIMARY KEY (suite, check_id, fingerprint)
) STRICT;

CREATE TABLE row_sets (
    digest       TEXT PRIMARY KEY,  -- BLAKE3 of the fingerprints
    fingerprints BLOB NOT NULL      -- 8 bytes each, big-endian, ascending, repeats kept
) STRICT;
