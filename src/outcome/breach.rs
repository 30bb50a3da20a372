//! The ways in which a check can fail.

/// A kind of failure. A decision on one kind does not cover another, however near its bound.
#[derive(Clone, Debug, PartialEq)]
pub enum Breach {
    NoRows,
    NoValue,
    Low,
    High,
    /// One side of a reconciliation is 0, as after a load that is missing.
    ZeroTarget,
    MissingColumn(String),
    /// A column, and the list of the files that lack it, where others have it.
    PartlyMissingColumn(String, String),
    /// A column, and the type that it has.
    MistypedColumn(String, String),
    UnwantedColumn(String),
    /// It learns, and had too little to learn from.
    NoHistory,
    /// One of `monitor`'s signals, by a text that tells it from all others.
    Signal(String),
    /// It passes on the rows that were read. The text says what was left out.
    Unread(String),
}
