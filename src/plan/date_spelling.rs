//! Refuses to look for a date such as `2025-12-30` in text that spells its dates in another way.

use super::convert::Moment;
use super::{Expr, Pattern, Table, TextKind, Type};
use crate::error::{Error, Message, Result};

const COMPACT_DATE: &str = r"^(19|20)\d\d(0[1-9]|1[0-2])[0-3]\d$";

const OTHER_DIGITS: &str = r"\d[^\d\s]|[^\d\s]\d";

fn is_iso(date: &str) -> bool {
    date.as_bytes().get(4) == Some(&b'-') && Moment::parse(date).is_some()
}

/// A month counts, and so does a date with anything after it.
fn starts_as_iso(text: &str) -> bool {
    text.get(..7).is_some_and(|month| is_iso(&format!("{month}-01")))
}

impl Table {
    /// For text that is tested for equality with each of `sought`.
    pub fn require_same_date_spelling<'t>(&self, text: &Expr, sought: impl Iterator<Item = &'t str>) -> Result<()> {
        // A list with dates in other spellings too was written for such text.
        let mut dates = sought.filter(|text| text.contains(|digit: char| digit.is_ascii_digit()));
        let date = dates.next().filter(|first| is_iso(first) && dates.all(is_iso));
        date.map_or(Ok(()), |date| self.require_iso_dates(text, date))
    }

    /// For a `LIKE` pattern, which may ask for a day or a month, as `2025-12%` does.
    pub fn require_like_date_spelling(&self, text: &Expr, pattern: &str) -> Result<()> {
        let start = pattern.trim_end_matches(['%', '_', '-', ' ']);
        if !starts_as_iso(start) {
            return Ok(());
        }
        let Err(error) = self.require_iso_dates(text, pattern) else { return Ok(()) };
        // Among several spellings, such a pattern is the way to find the odd ones.
        if self.has_match(text, Pattern::new(r"^\d{4}-", false, false)?)? { Ok(()) } else { Err(error) }
    }

    fn require_iso_dates(&self, text: &Expr, sought: &str) -> Result<()> {
        let (Some(&column), Type::Text) = (text.columns().first(), text.ty) else { return Ok(()) };
        let Some(look) = self.inspector.look(text)? else { return Ok(()) };
        let message = Message::from(format!("'{}' is text with dates such as '", column.name));
        let has_some = |pattern| self.has_match(text, Pattern::new(pattern, false, false)?);
        let example = match look.example().filter(|_| look.is_mostly_measures()) {
            Some((TextKind::DateOrTime, example)) if starts_as_iso(example.trim()) => return Ok(()),
            Some((TextKind::DateOrTime, example)) => example,
            _ if has_some(COMPACT_DATE)? && !has_some(OTHER_DIGITS)? => "yyyymmdd",
            _ => return Ok(()),
        };
        let message = message.value(Some(&column.name), example).text(format!("', which '{sought}' would not find"));
        Err(Error::new(message).with_help("give its type in read.types, or make it text there to compare it as text"))
    }
}
