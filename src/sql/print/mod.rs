//! Plans as SQL text. What all dialects share is here; where one differs, its file in `dialects` says how.

mod aggregate;
mod analysis;
mod arranged;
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
mod split;
mod statement;
mod subquery;
mod temporal;
mod validator;
mod verbatim;

pub use arranged::condition;
pub use dialects::Traits;
pub use diff::counted_differences;
use printer::Printer;
pub use printer::Style;
pub use redact::without_literals;

use crate::error::Result;
use crate::plan::{Dialect, Selection, Split, SplitSide};

const MASKED: &str = "Values are masked, so this does not run. `rowcall sql --reveal` prints them.";

/// One statement that returns exactly the selection's rows, or that says at its top that values are masked.
pub fn selection(selection: &Selection, style: Style) -> Result<String> {
    arranged(selection, &[], None, style)
}

/// The same in an order, and with some computed fields. Both go by positions among the selection's fields, and `sort`
/// says whether it descends.
pub fn arranged(
    selection: &Selection,
    computed: &[usize],
    sort: Option<(usize, bool)>,
    style: Style,
) -> Result<String> {
    let masked = selection.masked();
    let mut statement = arranged::statement(masked.as_ref().unwrap_or(selection), computed, sort, style)?;
    statement.comments.splice(0..0, masked.map(|_| MASKED.to_owned()));
    Ok(statement.finish())
}

/// One statement that returns one side of a split.
pub fn split_side(split: &Split, side: SplitSide, style: Style) -> Result<String> {
    let (mut shown, mut is_masked) = (split.clone(), false);
    for (_, selection) in &mut shown.checks {
        if let Some(masked) = selection.masked() {
            (*selection, is_masked) = (masked, true);
        }
    }
    let mut statement = Printer::new(style).split_side(&shown, side)?;
    statement.comments.splice(0..0, is_masked.then(|| MASKED.to_owned()));
    Ok(statement.finish())
}

/// The facts about a dialect's engine.
pub fn traits(dialect: Dialect) -> &'static Traits {
    dialects::syntax(dialect).traits()
}
