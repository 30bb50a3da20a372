//! A column's reading in DuckDB's SQL.

use super::cell::Style;
use super::column::{Decided, Reading};
use super::flags::*;
use super::moment::{ISO, PATTERNS};
use super::number::{GROUP_MARKS, Notation};
use super::options::Spellings;
use crate::error::{Result, fail};
use crate::plan::{EmptyIsNull, Type};
use crate::sql::print::duckdb::{literal, literals, type_name};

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
        let has_odd_offsets =
            tally.any(SPACED_OFFSET) || tally.groups.iter().any(|group| group.flags & OFFSET == 0) && tally.any(OFFSET);
        match self.reading {
            Reading::AsWritten => self.field.ty != Type::Binary,
            Reading::Number(notation) => {
                notation == Notation::PLAIN
                    || tally.groups.iter().all(|group| group.flags & (POINT | COMMA) == POINT | COMMA)
            }
            Reading::Boolean | Reading::Time => !tally.any(PADDED),
            Reading::Pattern(ISO) => !has_odd_offsets && !tally.any(PADDED),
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
            Reading::Pattern(ISO) if self.tally.any(OFFSET) => {
                let zone = literal(spellings.timezone.map_or("UTC", |zone| zone.name()));
                let joined = format!("regexp_replace(replace({text}, 'UTC', 'Z'), ' ([Z+-])', '\\1')");
                format!(
                    "CASE WHEN regexp_matches({text}, ':.*[ZC+-]') THEN {} ELSE timezone({zone}, CAST({text} AS TIMESTAMP)) END",
                    cast(if self.tally.any(SPACED_OFFSET) { &joined } else { text })
                )
            }
            Reading::Boolean | Reading::Time | Reading::Pattern(ISO) => cast(text),
            Reading::Pattern(pattern) => self.parsed(text, self.formats(PATTERNS[pattern])),
            Reading::DateFormat => {
                let format = spellings.date_format.as_ref().map_or("", |format| &format.text);
                if format == "%s" {
                    return Ok(format!("to_timestamp(CAST({text} AS BIGINT))"));
                }
                let known =
                    |step: &str| step.starts_with(|code| "YymdHIMSpbBaAjz".contains(code)) || step.starts_with(".f");
                if !format.split('%').skip(1).all(known) {
                    fail!("its strptime has no equal of the date format '{format}'");
                }
                self.parsed(text, vec![format.replace("%.f", ""), format.replace("%.f", ".%n")])
            }
        })
    }

    /// The pattern with each kind of clock that the column has.
    fn formats(&self, pattern: &str) -> Vec<String> {
        let format = |flags: Flags| {
            let hour = if flags & MERIDIEM != 0 { " %I:%M" } else { " %H:%M" };
            let steps = [(CLOCK, hour), (SECONDS, ":%S"), (FRACTION, ".%n"), (MERIDIEM, " %p")];
            steps
                .iter()
                .filter(|(mark, _)| flags & mark != 0)
                .fold(pattern.to_owned(), |format, (_, step)| format + step)
        };
        self.tally.groups.iter().map(|group| format(group.flags)).collect()
    }

    fn parsed(&self, text: &str, formats: Vec<String>) -> String {
        let mut formats: Vec<String> =
            formats.iter().flat_map(|format| [format.replace("%B", "%b"), format.replace("%b", "%B")]).collect();
        formats.sort();
        formats.dedup();
        let has_nanoseconds = formats.iter().any(|format| format.contains("%n"));
        // Parsing to nanoseconds and back would round, where rowcall drops the digits.
        let text =
            if has_nanoseconds { &format!("regexp_replace({text}, '(:\\d+\\.\\d{{6}})\\d+', '\\1')") } else { text };
        let formats: Vec<String> = formats.iter().map(|format| format.replace("%n", "%f")).collect();
        let parsed = format!("strptime({text}, {})", literals(&formats));
        if self.field.ty == Type::Date { format!("CAST({parsed} AS DATE)") } else { parsed }
    }
}
