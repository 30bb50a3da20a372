//! A column's reading in DuckDB's SQL.

use super::cell::Style;
use super::column::{Decided, Reading};
use super::date::ISO;
use super::date_sql::date_sql;
use super::flags::*;
use super::number::{GROUP_MARKS, Notation};
use super::options::Spellings;
use crate::error::{Result, fail};
use crate::plan::{EmptyIsNull, Type};
use crate::sql::print::duckdb::{literal, type_name};

/// A text column's value, from the column as DuckDB reads it. `nulls` are the null values that it has not applied.
pub fn text_sql(name: &str, style: Style, nulls: &[String]) -> String {
    let trimmed = format!("trim({name}, ' ')");
    let text = match style.empty {
        _ if !style.trim => name.to_owned(),
        EmptyIsNull::None => trimmed,
        EmptyIsNull::All => format!("nullif({trimmed}, '')"),
        EmptyIsNull::Bare => format!("CASE WHEN {name} = '' THEN '' ELSE nullif({trimmed}, '') END"),
    };
    without(text, nulls)
}

/// The text of a column of another type, NULL wherever its value is.
pub fn typed_text_sql(name: &str, has_blanks: bool, trim: bool, nulls: &[String]) -> String {
    let text = without(if trim && !nulls.is_empty() { format!("trim({name}, ' ')") } else { name.to_owned() }, nulls);
    if has_blanks { format!("nullif(trim({text}, ' '), '')") } else { text }
}

fn without(text: String, nulls: &[String]) -> String {
    nulls.iter().fold(text, |text, null| format!("nullif({text}, {})", literal(null)))
}

impl Decided {
    /// Whether DuckDB's own cast reads the values as rowcall does.
    pub fn is_castable(&self) -> bool {
        let tally = &self.tally;
        match self.reading {
            Reading::AsWritten => self.field.ty != Type::Binary,
            Reading::Number(notation) => {
                notation == Notation::PLAIN
                    || tally.groups.iter().all(|group| group.flags & (POINT | COMMA) == POINT | COMMA)
            }
            Reading::Boolean => !tally.any(PADDED),
            Reading::Time => !tally.any(PADDED | MERIDIEM | IRREGULAR),
            Reading::Pattern(ISO) => {
                // It refuses an offset straight after the minutes.
                let has_plain_offsets = !tally.any(OFFSET) || tally.all(OFFSET) && tally.all(SECONDS);
                has_plain_offsets && !tally.any(PADDED | MERIDIEM | IRREGULAR | SERIAL)
            }
            Reading::Pattern(_) | Reading::DateFormat => tally.groups.is_empty(),
        }
    }

    /// The typed value of `text`, an expression that is already NULL wherever the value is.
    pub fn sql(&self, text: &str, spellings: &Spellings) -> Result<String> {
        let cast = |value: &str| format!("CAST({value} AS {})", type_name(&self.field));
        let text =
            if self.tally.any(PADDED) && self.reading != Reading::AsWritten { &format!("trim({text})") } else { text };
        Ok(match self.reading {
            Reading::AsWritten if self.field.ty == Type::Binary => format!("encode({text})"),
            Reading::AsWritten => text.to_owned(),
            _ if self.is_castable() => cast(text),
            Reading::Number(_) if self.tally.any(NATIVE_FRACTION) => {
                fail!("'{}' mixes numbers with strings that spell them in another way", self.field.name)
            }
            Reading::Number(Notation { comma, grouped }) => {
                let separators = literal(&format!("[{}{}]", if comma { '.' } else { ',' }, GROUP_MARKS.concat()));
                let text = if grouped { &format!("regexp_replace({text}, {separators}, '', 'g')") } else { text };
                if comma { cast(&format!("replace({text}, ',', '.')")) } else { cast(text) }
            }
            Reading::Boolean => cast(text),
            Reading::Time | Reading::Pattern(_) | Reading::DateFormat => date_sql(self, text, spellings)?,
        })
    }
}
