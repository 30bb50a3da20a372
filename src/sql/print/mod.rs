//! Plans as SQL text. What all dialects share is here; where one differs, its file in `dialects` says how.

mod aggregate;
mod analysis;
mod cast;
mod dialects;
pub mod duckdb;
mod expr;
mod fragment;
mod function;
mod literal;
mod logic;
mod name;
mod number;
mod pattern;
mod printer;
mod query;
mod redact;
pub mod remote;
mod rows;
mod spelling;
mod statement;
mod subquery;
mod temporal;

pub use dialects::Traits;
use printer::Printer;
pub use printer::Style;
pub use redact::without_literals;

use crate::error::Result;
use crate::plan::{Dialect, Selection};

/// One statement that returns exactly the selection's rows.
pub fn selection(selection: &Selection, style: Style) -> Result<String> {
    Ok(Printer::new(style).selection(selection)?.finish())
}

/// The facts about a dialect's engine.
pub fn traits(dialect: Dialect) -> &'static Traits {
    dialects::syntax(dialect).traits()
}
