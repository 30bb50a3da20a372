//! An expression that goes to a warehouse as its user wrote it.

use super::{Dialect, Storage};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Verbatim {
    pub dialect: Dialect,
    pub pieces: Vec<Piece>,
    /// How the warehouse holds its result.
    pub storage: Storage,
    /// Whether a row could make it raise an error.
    pub can_fail: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Piece {
    Text(String),
    /// A field, by its position among the call's arguments. `typed` is set where the warehouse knows that spelling.
    Field {
        argument: usize,
        typed: Option<String>,
    },
}
