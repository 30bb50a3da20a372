//! The errors that say why a column did not get a type. Each gives a row, its value and the option that helps.

use std::sync::Arc;

use super::column::{Candidate, Reading};
use super::date_format::DateFormat;
use super::flags::*;
use super::tally::{Tally, ValueGroup};
use crate::error::{Error, Message};
use crate::plan::{TypeIssue, TypeIssueKind};
use crate::source::names::quoted;

/// Writes the errors about one column.
pub struct Errors<'a> {
    pub column: &'a Candidate,
    /// The names of the files that its tally refers to. A partition key has none.
    pub files: &'a [Arc<str>],
    pub date_format: Option<&'a DateFormat>,
}

impl Errors<'_> {
    /// `'NAME' BEFORE row 3 has 'x' AFTER`, with the file where there are several.
    pub fn with_example(&self, before: &str, example: &ValueGroup, after: &str) -> Error {
        let place = match self.files {
            [] => "a folder's name".to_owned(),
            [_] => format!("row {}", example.row + 1),
            files => format!("row {} of {}", example.row + 1, files[example.file]),
        };
        let name = &self.column.name;
        let start = Message::from(format!("{} {before}{place} has '", quoted(name)));
        Error::new(start.value(Some(name), &example.value).text("'").text(after))
    }

    /// For a value that does not fit the reading.
    pub fn mismatch(&self, before: &str, example: &ValueGroup, after: &str, reading: Reading) -> Error {
        let is_date = matches!(reading, Reading::Pattern(_) | Reading::DateFormat);
        let help = match (example.flags, self.date_format) {
            (flags, _) if flags & MISSING != 0 => "list it in read.null_values if it means no value",
            (_, Some(format)) if is_date => &format!(
                "it does not fit read.date_format '{}': correct that, list the value in read.null_values, or fix it",
                format.text
            ),
            _ if is_date => "set read.date_format, list the value in read.null_values, or fix it",
            (flags, _) if flags & DECORATED != 0 => "take the sign off in a computed field, with REPLACE and CAST",
            (flags, _) if flags & NUMBER != 0 => "check read.decimal_comma and read.types, or fix the value",
            _ if self.column.forced.is_some() => "fix the value, list it in read.null_values, or change read.types",
            _ => "fix the value, list it in read.null_values, or use TRY_CAST in a computed field",
        };
        self.with_example(before, example, after).with_help(help)
    }

    /// For dates that fit both patterns.
    pub fn two_orders(&self, orders: [&str; 2], [first, second]: [&str; 2]) -> Error {
        let help = match self.date_format {
            None => format!("set read.date_format to '{first}' or '{second}'"),
            Some(format) => format!(
                "read.date_format '{}' does not fit them: change it to '{first}' or '{second}', or make the column text \
                 in read.types and build the date in a computed field",
                format.text
            ),
        };
        let before = format!("is text, since its dates read both {} and {} (", orders[0], orders[1]);
        self.with_example(&before, self.column.tally.first_without(SERIAL), ")").with_help(help)
    }

    /// For a value that could be read, but must not be.
    pub fn kept_as_text(&self, example: &ValueGroup, reason: &str, help: &str) -> Error {
        let before =
            if self.column.forced.is_some() { "can't take its type in read.types, since " } else { "is text, since " };
        self.with_example(before, example, &format!(", {reason}")).with_help(help)
    }
}

/// Codes of one length, such as postcodes, sort as their numbers do.
pub fn about_codes(error: Error, tally: &Tally) -> TypeIssue {
    let kind = match tally.lengths {
        Some((shortest, longest)) if shortest == longest => TypeIssueKind::DigitCodes { width: Some(longest) },
        _ => TypeIssueKind::Mismatch,
    };
    TypeIssue::new(kind, error)
}
