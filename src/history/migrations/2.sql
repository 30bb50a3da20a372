-- Format 2 of .rowcall/state.db. It keeps runs on different inputs apart, and adds what checks learn from.
-- Times are microseconds since 1970, in UTC. `row_sets` stays as in format 1.
--
-- `inputs` is a hash of what --var and --path changed for the check, without the dates in it. It is empty where they
-- changed nothing, and '*' for rows from format 1, which did not say. `warehouse` is a hash of the addresses that the
-- check reached, and is empty for files.

ALTER TABLE results ADD COLUMN inputs TEXT NOT NULL DEFAULT '*';
ALTER TABLE results ADD COLUMN warehouse TEXT NOT NULL DEFAULT '';

ALTER TABLE anomalies RENAME TO anomalies_1;

CREATE TABLE anomalies (
    suite            TEXT NOT NULL,
    check_id         TEXT NOT NULL,
    fingerprint      TEXT NOT NULL,
    inputs           TEXT NOT NULL DEFAULT '*',
    warehouse        TEXT NOT NULL DEFAULT '',
    dates            TEXT NOT NULL DEFAULT '',  -- as `inputs` with the dates, if neither rows nor a period identify it
    kind             TEXT NOT NULL,             -- record or shape

    -- As it was last seen.
    message          TEXT NOT NULL,
    location         TEXT,                      -- the row's key or number
    context          TEXT NOT NULL,             -- a hash of all paths and variables that the check used
    first_seen       INTEGER NOT NULL,
    last_seen        INTEGER NOT NULL,
    last_run         INTEGER NOT NULL,
    seen_rows        INTEGER,
    seen_excess      REAL,
    seen_set         TEXT,                      -- a digest in row_sets
    seen_breaches    TEXT NOT NULL,             -- fingerprints of the ways in which the check fails, between spaces
    seen_details     TEXT NOT NULL DEFAULT '{}',  -- JSON, as `details` in a baseline
    outgrown         INTEGER NOT NULL,          -- 1 if the decision did not cover all of it
    gone_at          INTEGER,                   -- when a run showed that it is gone
    last_gone_at     INTEGER,                   -- the same, but it stays when the anomaly returns

    -- The decision.
    status           TEXT NOT NULL,
    note             TEXT,
    decided_at       INTEGER,
    decided_here     INTEGER NOT NULL DEFAULT 0,  -- 0 if there is none, or it came from a baseline
    decided_rows     INTEGER,
    decided_excess   REAL,
    decided_set      TEXT,
    decided_breaches TEXT NOT NULL,
    decided_details  TEXT NOT NULL DEFAULT '{}',
    revision         INTEGER NOT NULL,          -- grows with each change to the decision
    PRIMARY KEY (suite, check_id, fingerprint, inputs, warehouse, dates)
) STRICT;

INSERT INTO anomalies (
    suite, check_id, fingerprint, kind, message, location, context, first_seen, last_seen, last_run, seen_rows,
    seen_excess, seen_set, seen_breaches, outgrown, gone_at, last_gone_at, status, note, decided_at, decided_here,
    decided_rows, decided_excess, decided_set, decided_breaches, revision
)
SELECT
    suite, check_id, fingerprint, kind, message, location, context, first_seen, last_seen, last_run, seen_rows,
    seen_excess, seen_set, seen_breaches, outgrown, gone_at, gone_at, status, note, decided_at, decided_at IS NOT NULL,
    decided_rows, decided_excess, decided_set, decided_breaches, revision
FROM anomalies_1 ORDER BY rowid;

DROP TABLE anomalies_1;

-- A failure for lack of rows belongs to one day. This is the fingerprint of the breach "no rows".
UPDATE anomalies SET seen_details = json_object('day', date(last_seen / 1000000, 'unixepoch'))
WHERE instr(seen_breaches, 'ac3dd3a9b136f690') AND context <> '';
UPDATE anomalies SET decided_details = json_object('day', date(last_seen / 1000000, 'unixepoch'))
WHERE instr(decided_breaches, 'ac3dd3a9b136f690') AND context <> '';

CREATE TABLE observations (
    suite    TEXT NOT NULL,
    check_id TEXT NOT NULL,
    kind     TEXT NOT NULL,     -- run or period
    context  TEXT NOT NULL,     -- a hash of the check's paths and variables; for a period, without the dates in them
    at       INTEGER NOT NULL,  -- the run's clock, or the period's start
    measures BLOB NOT NULL,     -- for each: its name's length (4 bytes), the name, and a 64-bit float, big-endian
    PRIMARY KEY (suite, check_id, kind, context, at)
) STRICT;
