//! Plans as SQL text.

use crate::error::Result;
use crate::plan::{Dialect, Selection};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Style {
    pub dialect: Dialect,
    /// Quote every name, for warehouses whose columns were created with quotes.
    pub quote_identifiers: bool,
}

/// One statement that returns exactly the selection's rows.
pub fn selection(_selection: &Selection, _style: Style) -> Result<String> {
    todo!()
}
