//! The ways in which a check can fail.

/// A kind of failure. A decision on one kind does not cover another, however near its bound.
#[derive(Clone, Debug, PartialEq)]
pub enum Breach {
    NoRows,
    NoValue,
    Low,
    High,
    /// It breaks `must_change` on the same side as it breaks `must_be`.
    ChangeToo,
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

impl Breach {
    /// Ends the text of an [`Unread`](Self::Unread) about another dataset that a check reads.
    pub const EMPTY_DATASET: &str = "the dataset is empty; give it `on_empty: pass` if that is in order";

    pub fn is_missing_load(&self) -> bool {
        matches!(self, Self::NoRows | Self::ZeroTarget)
            || matches!(self, Self::Unread(text) if text.ends_with(Self::EMPTY_DATASET))
    }
}
