//! Plans as SQL text. What all dialects share is here; where one departs from it, its file in `dialects` says how.

mod aggregate;
mod cast;
mod dialects;
mod expr;
mod fragment;
mod function;
mod literal;
mod logic;
mod name;
mod number;
mod pattern;
mod query;
pub mod remote;
mod rows;
mod statement;
mod subquery;
mod temporal;

use dialects::Syntax;

use crate::error::{Error, Result, invalid};
use crate::plan::{Dialect, Select, Selection};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Style {
    pub dialect: Dialect,
    /// Quote every name, for warehouses whose columns were created with quotes.
    pub quote_identifiers: bool,
}

/// One statement that returns exactly the selection's rows.
pub fn selection(selection: &Selection, style: Style) -> Result<String> {
    Ok(Printer::new(style).selection(selection)?.finish())
}

/// A style, and where in a statement it is printing.
#[derive(Clone, Copy)]
struct Printer<'a> {
    style: Style,
    syntax: &'static dyn Syntax,
    /// Goes before the columns that name no relation.
    qualifier: Option<&'a str>,
    /// Set inside a user's query.
    query: Option<query::Place<'a>>,
}

impl Printer<'_> {
    fn new(style: Style) -> Self {
        Self { style, syntax: dialects::syntax(style.dialect), qualifier: None, query: None }
    }

    fn is(&self, dialect: Dialect) -> bool {
        self.style.dialect == dialect
    }

    fn select(&self) -> Option<&Select> {
        self.query.and_then(|place| place.select)
    }

    fn refuse<T>(&self, construct: impl std::fmt::Display) -> Result<T> {
        Err(refusal(self.syntax, construct))
    }
}

fn refusal(syntax: &dyn Syntax, construct: impl std::fmt::Display) -> Error {
    let title = syntax.traits().title;
    invalid!("{title} has no SQL with the same meaning for {construct}", help = "reword it, or use another dialect")
}
