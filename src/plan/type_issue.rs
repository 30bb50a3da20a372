//! Why a column that looks like numbers or dates was read as text.

use super::convert::Moment;
use crate::error::Error;

/// Using such a column as numbers or dates is an error, which names a row, its value and the `read` option that helps.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct TypeIssue {
    pub kind: TypeIssueKind,
    error: Error,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum TypeIssueKind {
    /// Some values don't fit the type of the others. The column has no order, but can be tested for equality.
    Mismatch,
    /// As `Mismatch`, among dates that are not written as SQL and suites write them.
    DateMismatch,
    /// Every value reads in two ways, as `01/02/2025` does. Even a test for equality is an error.
    Ambiguous,
    /// Codes made of digits. They are in order only against codes of the same `width`, where they all have one.
    DigitCodes { width: Option<usize> },
}

impl TypeIssue {
    pub fn new(kind: TypeIssueKind, error: Error) -> Self {
        Self { kind, error }
    }

    pub fn error(&self) -> Error {
        self.error.clone()
    }

    pub fn is_ambiguous(&self) -> bool {
        self.kind == TypeIssueKind::Ambiguous
    }

    pub fn is_mismatch(&self) -> bool {
        matches!(self.kind, TypeIssueKind::Mismatch | TypeIssueKind::DateMismatch)
    }

    pub fn is_digit_codes(&self) -> bool {
        matches!(self.kind, TypeIssueKind::DigitCodes { .. })
    }

    /// Whether a test for equality with this text could miss the same date in the column's own spelling.
    pub fn could_miss(&self, text: &str) -> bool {
        self.kind == TypeIssueKind::DateMismatch && Moment::parse(text).is_some()
    }
}
