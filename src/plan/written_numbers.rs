//! Finds two spellings of one number, such as `1.1` and `1.10`. They may be two codes, which a check would take for one.

use std::collections::{HashMap, HashSet};

use super::{Decimal, Expr, Field, Node, NumberStyle, Origin, Table, Value};
use crate::error::{Error, Message, Result, fail};

/// A column whose numbers were detected in text.
#[derive(Clone, Copy)]
pub struct WrittenNumbers<'a> {
    table: &'a Table,
    field: &'a Field,
    style: NumberStyle,
}

impl PartialEq for WrittenNumbers<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.table.name == other.table.name && self.field.name == other.field.name
    }
}

/// What all spellings of a number have in common.
fn number(text: &str) -> Option<Decimal> {
    Decimal::parse(text).map(Decimal::reduced)
}

/// Whether it is more than a whole number with zeros after the point, which programs add and drop freely.
fn may_be_code(text: &str) -> bool {
    text.contains(['e', 'E']) || number(text).is_some_and(|number| number.scale > 0)
}

/// Whether it is a number with a start that no stored number keeps, as `02134` and `+49` are. A month or a day, such as
/// `02`, is written either way.
fn has_code_start(column: &str, text: &str) -> bool {
    const CALENDAR: [&str; 8] = ["month", "day", "hour", "minute", "second", "week", "quarter", "period"];
    let is_of_calendar = || {
        let column = column.to_lowercase().replace("secondary", "");
        let mut words = column.split(|letter: char| !letter.is_alphabetic());
        words.any(|word| ["mon", "mm", "dd", "hh"].contains(&word) || CALENDAR.iter().any(|unit| word.contains(unit)))
    };
    matches!(text.as_bytes(), [b'+' | b'0', b'0'..=b'9', ..])
        && number(text).is_some()
        && !(text.len() == 2 && text.starts_with('0') && is_of_calendar())
}

/// Refuses a code such as `02134` that is held against stored numbers, which have lost any such start.
pub fn require_no_codes<'t>(name: &str, texts: impl IntoIterator<Item = &'t str>) -> Result<()> {
    let Some(code) = texts.into_iter().find(|text| has_code_start(name, text)) else { return Ok(()) };
    let plain = number(code).map(|number| number.to_string()).unwrap_or_default();
    fail!(
        "{name} holds numbers, so it can't tell the code '{code}' from {plain}",
        help = "make it text in read.types to see whether it has lost its start, or write {plain}"
    )
}

impl<'a> WrittenNumbers<'a> {
    /// `None` unless the expression is such a column of the table.
    pub fn of(table: &'a Table, expr: &Expr) -> Option<Self> {
        let Node::Column(column) = &expr.node else { return None };
        Self::of_field(table, table.fields.iter().find(|field| field.name == column.name)?)
    }

    pub fn of_field(table: &'a Table, field: &'a Field) -> Option<Self> {
        Some(Self { table, field, style: field.number_style? })
    }

    pub fn is_uneven(&self) -> bool {
        self.style.is_uneven()
    }

    pub fn require_one_spelling(&self) -> Result<()> {
        if !self.style.may_spell_twice() {
            return Ok(());
        }
        match self.spelled_otherwise_in(self, |_| true)? {
            Some((long, other)) => {
                let message = self.having(&other).text(" and '").value(Some(&self.field.name), long);
                Err(self.error(message.text("'")))
            }
            None => Ok(()),
        }
    }

    /// Describes a number that the other column spells differently.
    pub fn against(&self, other: &Self) -> Result<Option<Error>> {
        if !self.style.with(other.style).is_uneven() {
            return Ok(None);
        }
        let found = match self.spelled_otherwise_in(other, may_be_code)? {
            None if self != other => other.spelled_otherwise_in(self, may_be_code)?.map(|(theirs, own)| (own, theirs)),
            found => found,
        };
        Ok(found.map(|(own, theirs)| {
            let (name, table) = (&other.field.name, &other.table.name);
            let message = self.having(&own).text(format!(" and '{name}' in {table} has '")).value(Some(name), theirs);
            self.error(message.text("'"))
        }))
    }

    /// Refuses a listed code such as `02134` or `+49` where the column has that number without its start.
    pub fn require_starts_of(&self, listed: &[String]) -> Result<()> {
        let is_code = |text: &&String| has_code_start(&self.field.name, text);
        let codes: HashMap<Decimal, &String> =
            listed.iter().filter(is_code).filter_map(|text| Some((number(text)?, text))).collect();
        let lost = |text: &str| {
            let code = codes.get(&number(text)?).filter(|_| listed.iter().all(|own| own != text))?;
            Some(self.error(self.having(text).text(format!(" and the check has '{code}'"))))
        };
        if codes.is_empty() { Ok(()) } else { self.find(lost)?.map_or(Ok(()), Err) }
    }

    /// Describes a number that the list has, but not as the column spells it.
    pub fn against_list(&self, listed: &[String]) -> Result<Option<Error>> {
        let mut style = self.style;
        for text in listed {
            style.has_bare_exponent |= text.contains(['e', 'E']);
            text.split_once('.').inspect(|(_, fraction)| style.add_fraction(fraction.as_bytes()));
        }
        let numbers: HashMap<Decimal, &String> = listed.iter().filter_map(|text| Some((number(text)?, text))).collect();
        if !style.is_uneven() || numbers.is_empty() {
            return Ok(None);
        }
        let spellings: HashSet<&str> = listed.iter().map(String::as_str).collect();
        self.find(|text| {
            let other = numbers.get(&number(text)?).filter(|_| !spellings.contains(text))?;
            let is_code = may_be_code(text) || may_be_code(other);
            is_code.then(|| self.error(self.having(text).text(format!(" and the check has '{other}'"))))
        })
    }

    /// One of this column's spellings, and a different one of that number in `other`. Of two spellings one at least
    /// is not the shortest, and only those are held in memory.
    fn spelled_otherwise_in(&self, other: &Self, counts: fn(&str) -> bool) -> Result<Option<(String, String)>> {
        let mut long: HashMap<Decimal, Vec<String>> = HashMap::new();
        self.find(|text| {
            let number = number(text).filter(|number| counts(text) && number.to_string() != text)?;
            let known = long.entry(number).or_default();
            known.extend((known.len() < 2 && known.iter().all(|known| known != text)).then(|| text.to_owned()));
            None::<()>
        })?;
        if long.is_empty() {
            return Ok(None);
        }
        other.find(|text| Some((long.get(&number(text)?)?.iter().find(|own| *own != text)?.clone(), text.to_owned())))
    }

    fn find<T>(&self, mut test: impl FnMut(&str) -> Option<T>) -> Result<Option<T>> {
        let mut found = None;
        self.table.inspector.each_spelling(&self.field.name, &mut |text| {
            found = test(text);
            found.is_none()
        })?;
        Ok(found)
    }

    /// Gives cells the digits that the file has, where its zeros are uneven. `rows` ascend.
    pub fn restore<'c>(&self, rows: &[u64], cells: impl Iterator<Item = &'c mut Value>) -> Result<()> {
        if !self.style.has_uneven_zeros() {
            return Ok(());
        }
        for (cell, text) in cells.zip(self.table.inspector.spellings_at(&self.field.name, rows)?) {
            let plain = text.as_text().map(str::trim).filter(|text| !cell.is_null() && !text.contains(['e', 'E']));
            if let Some(written) = plain.and_then(Decimal::parse) {
                *cell = Value::Decimal(written);
            }
        }
        Ok(())
    }

    fn having(&self, text: &str) -> Message {
        let name = &self.field.name;
        Message::from(format!("'{name}' in {} has '", self.table.name)).value(Some(name), text).text("'")
    }

    fn error(&self, message: Message) -> Error {
        let ty = self.field.type_name();
        let whose =
            if matches!(self.table.origin, Origin::Query(_)) { " of the dataset that the query reads" } else { "" };
        Error::new(message.text(", which are one number")).with_help(format!(
            "in read.types{whose}, make '{}' text to tell them apart, or {ty} to count them as one",
            self.field.name
        ))
    }
}
