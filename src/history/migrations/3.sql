-- Format 3 of .rowcall/state.db. It adds standing decisions, which cover the failed rows that meet a condition.

CREATE TABLE standing_decisions (
    id           INTEGER PRIMARY KEY,
    suite        TEXT NOT NULL,
    check_id     TEXT NOT NULL,
    condition    TEXT NOT NULL,     -- SQL, as it was typed
    variables    TEXT NOT NULL,     -- a hash of what --var changed for the check, without dates; else empty
    warehouse    TEXT NOT NULL,     -- a hash of its addresses; empty for files, and for one from a baseline
    status       TEXT NOT NULL,     -- active once it is withdrawn
    note         TEXT,
    last_day     TEXT,              -- in UTC, as 2025-12-31
    decided_at   INTEGER,           -- microseconds since 1970
    decided_here INTEGER NOT NULL,  -- 0 if it came from a baseline
    UNIQUE (suite, check_id, condition, variables, warehouse)
) STRICT;

-- The id of the standing decision that covered the anomaly when it was last seen.
ALTER TABLE anomalies ADD COLUMN covered_by INTEGER;

CREATE INDEX present_anomalies ON anomalies (suite, check_id, fingerprint) WHERE gone_at IS NULL;
