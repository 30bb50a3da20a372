//! Pieces of SQL that know how tightly they bind, so that only the parentheses that matter are written.

use std::borrow::Cow;
use std::fmt;

use crate::plan::Expr;

/// Stands for a line feed inside a name until the statement is finished, so that indenting leaves the name alone.
const HELD_LINE_FEED: char = '\0';
const LINE_WIDTH: usize = 100;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Level {
    Or,
    And,
    Not,
    Predicate,
    Concat,
    Sum,
    Product,
    Signed,
    Atom,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Sql {
    pub text: String,
    pub level: Level,
}

/// An expression with its SQL, for a dialect whose form depends on the operand's type or value.
pub struct Operand<'e> {
    pub expr: &'e Expr,
    pub sql: Sql,
}

/// `sql!(Sum, "{a} + {b}")`, formatted as by `format!`.
macro_rules! sql {
    ($level:ident, $($text:tt)*) => {
        $crate::sql::print::fragment::Sql {
            text: format!($($text)*),
            level: $crate::sql::print::fragment::Level::$level,
        }
    };
}

/// A name, literal, call or `CASE`.
macro_rules! atom {
    ($($text:tt)*) => { $crate::sql::print::fragment::sql!(Atom, $($text)*) };
}
pub(super) use {atom, sql};

impl Sql {
    /// Its text where at least this level is needed.
    pub fn at(&self, level: Level) -> Cow<'_, str> {
        if self.level >= level { Cow::Borrowed(&self.text) } else { Cow::Owned(format!("({})", self.text)) }
    }

    /// As one side of a comparison or test.
    pub fn side(&self) -> Cow<'_, str> {
        self.at(Level::Concat)
    }

    pub fn term(&self) -> Cow<'_, str> {
        self.at(Level::Sum)
    }

    pub fn factor(&self) -> Cow<'_, str> {
        self.at(Level::Product)
    }

    pub fn tight(&self) -> Cow<'_, str> {
        self.at(Level::Atom)
    }

    pub fn call(name: &str, arguments: &[Self]) -> Self {
        atom!("{name}({})", joined(arguments, ", "))
    }

    pub fn all(conditions: Vec<Self>) -> Self {
        Self::chain(conditions, " AND ", Level::And, Level::And)
    }

    /// An `AND` inside gets parentheses, which it does not need, for the reader.
    pub fn any(conditions: Vec<Self>) -> Self {
        Self::chain(conditions, " OR ", Level::Or, Level::Not)
    }

    fn chain(mut conditions: Vec<Self>, joint: &str, level: Level, bare_from: Level) -> Self {
        if conditions.len() == 1 {
            return conditions.remove(0);
        }
        let parts = conditions.iter().map(|each| each.at(if each.level == level { level } else { bare_from }));
        Self { text: joined(parts, joint), level }
    }
}

impl fmt::Display for Sql {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

pub fn joined(parts: impl IntoIterator<Item = impl fmt::Display>, joint: &str) -> String {
    parts.into_iter().map(|part| part.to_string()).collect::<Vec<_>>().join(joint)
}

pub fn indented(text: &str) -> String {
    text.replace('\n', "\n  ")
}

/// In parentheses: on one line if it is short, else on lines of its own.
pub fn enclosed(text: &str) -> String {
    if text.len() <= LINE_WIDTH / 2 && !text.contains("--") && !text.contains("\n ") {
        return format!("({})", text.replace('\n', " "));
    }
    format!("(\n  {}\n)", indented(text))
}

/// Between commas, on as few lines as hold them.
pub fn wrapped(items: &[String]) -> String {
    let mut text = String::new();
    let mut line_start = 0;
    for (index, item) in items.iter().enumerate() {
        if index > 0 && text.len() - line_start + item.len() > LINE_WIDTH {
            text.push_str(",\n  ");
            line_start = text.len();
        } else if index > 0 {
            text.push_str(", ");
        }
        text.push_str(item);
    }
    text
}

pub fn fits_a_line(items: &[String]) -> bool {
    items.iter().map(|item| item.len() + 2).sum::<usize>() <= LINE_WIDTH
        && items.iter().all(|item| !item.contains('\n'))
}

pub fn hold_line_feeds(text: &str) -> String {
    text.replace('\n', &HELD_LINE_FEED.to_string())
}

pub fn release_line_feeds(text: &str) -> String {
    text.replace(HELD_LINE_FEED, "\n")
}
