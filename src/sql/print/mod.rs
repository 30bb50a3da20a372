//! Plans as SQL text. What all dialects share is here; where one differs, its file in `dialects` says how.

mod aggregate;
mod analysis;
mod cast;
mod dialects;
mod diff;
pub mod duckdb;
mod expr;
mod fragment;
mod function;
mod literal;
mod logic;
mod name;
mod nested;
mod number;
mod pattern;
mod peers;
mod printer;
mod query;
mod redact;
pub mod remote;
mod rows;
mod spelling;
mod statement;
mod subquery;
mod temporal;
mod validator;
mod verbatim;

pub use dialects::Traits;
pub use diff::counted_differences;
use printer::Printer;
pub use printer::Style;
pub use redact::without_literals;

use crate::error::Result;
use crate::plan::{Dialect, Selection};

/// One statement that returns exactly the selection's rows, or that says at its top that values are masked.
pub fn selection(selection: &Selection, style: Style) -> Result<String> {
    let masked = selection.masked();
    let mut statement = Printer::new(style).selection(masked.as_ref().unwrap_or(selection))?;
    let caveat = "Values are masked, so this does not run. `rowcall sql --reveal` prints them.";
    statement.comments.splice(0..0, masked.map(|_| caveat.to_owned()));
    Ok(statement.finish())
}

/// The facts about a dialect's engine.
pub fn traits(dialect: Dialect) -> &'static Traits {
    dialects::syntax(dialect).traits()
}
