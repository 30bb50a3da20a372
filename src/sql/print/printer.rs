//! The state of printing. The files beside this one each add the methods for one kind of SQL.

use super::dialects::{self, Syntax, Traits};
use crate::error::Result;
use crate::plan::{Dialect, Expr, Field, Select};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Style {
    pub dialect: Dialect,
    /// Quote every name, for warehouses whose columns were created with quotes.
    pub quote_identifiers: bool,
}

/// A style, and where in a statement it is printing. It has no way to ask which dialect it prints: only `syntax` knows.
#[derive(Clone, Copy)]
pub(super) struct Printer<'a> {
    pub syntax: &'static dyn Syntax,
    pub quote_identifiers: bool,
    /// Goes before the columns that name no relation.
    pub qualifier: Option<&'a str>,
    /// Set inside a user's query.
    pub query: Option<QueryContext<'a>>,
}

/// Where in a user's query the printer is.
#[derive(Clone, Copy)]
pub(super) struct QueryContext<'a> {
    /// Each dataset's name, and the SQL that selects from it.
    pub datasets: &'a [(String, String)],
    pub select: Option<&'a Select>,
    pub fields: &'a [Field],
    /// The one item of the `FROM`, if its columns can do without its name.
    pub only_item: Option<u32>,
    /// Expressions that the rows are grouped by, where the engine would not recognise them.
    pub unrecognised_keys: &'a [Expr],
}

impl Printer<'_> {
    pub fn new(style: Style) -> Self {
        let Style { dialect, quote_identifiers } = style;
        Self { syntax: dialects::syntax(dialect), quote_identifiers, qualifier: None, query: None }
    }

    /// The same style, outside any statement.
    pub fn top_level<'b>(&self) -> Printer<'b> {
        Printer { syntax: self.syntax, quote_identifiers: self.quote_identifiers, qualifier: None, query: None }
    }

    pub fn traits(&self) -> &'static Traits {
        self.syntax.traits()
    }

    pub fn select(&self) -> Option<&Select> {
        self.query.and_then(|context| context.select)
    }

    pub fn refuse<T>(&self, construct: impl std::fmt::Display) -> Result<T> {
        Err(self.traits().refusal(construct))
    }
}
