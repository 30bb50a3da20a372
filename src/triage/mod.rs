//! Decisions on anomalies, and the history of runs.
