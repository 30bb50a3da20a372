//! A column's type from its tally, with the notes and doubts that the choice earns.

use std::sync::Arc;

use super::marks::*;
use super::moment::{ISO, PATTERNS};
use super::number::Notation;
use super::tally::Shape;
use super::{Spellings, Tally};
use crate::error::{Result, fail};
use crate::plan::{Decimal, Field, Storage, Type, TypeIssue};
use crate::source::names::{listed, quoted};
use crate::text::counted;

/// How a column's text becomes values of its type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reading {
    AsWritten,
    Boolean,
    Number(Notation),
    /// By position among the detected date patterns.
    Pattern(usize),
    DateFormat,
    Time,
}

pub struct Candidate {
    pub name: String,
    pub tally: Tally,
    pub forced: Option<Type>,
    /// Whether it has empty cells that are `''` if it is text.
    pub has_blanks: bool,
    /// Whether its file separates with semicolons, as spreadsheets do where the decimal mark is a comma.
    pub has_semicolons: bool,
}

pub struct Decided {
    pub field: Field,
    pub reading: Reading,
    pub tally: Tally,
    /// The words such as `NA` that alone keep it from being numbers or dates.
    pub missing_words: Vec<String>,
}

impl Decided {
    /// Whether some value has digits below the microsecond, which reading it drops.
    pub fn is_cut(&self) -> bool {
        matches!(self.field.ty, Type::Timestamp | Type::Time) && self.tally.any(NANOSECONDS)
    }

    pub fn text(name: &str) -> Self {
        Self {
            field: Field::new(name, Type::Text),
            reading: Reading::AsWritten,
            tally: Tally::default(),
            missing_words: Vec::new(),
        }
    }
}

impl Reading {
    fn mark(self) -> Marks {
        match self {
            Self::AsWritten => 0,
            Self::Boolean => BOOLEAN,
            Self::Number(notation) => notation.mark(),
            Self::Pattern(pattern) => 1 << pattern,
            Self::DateFormat => DATE_FORMAT,
            Self::Time => TIME,
        }
    }

    fn noun(self) -> &'static str {
        match self {
            Self::AsWritten => "text",
            Self::Boolean => "boolean",
            Self::Number(_) => "number",
            Self::Pattern(_) | Self::DateFormat => "date",
            Self::Time => "time",
        }
    }

    fn gives(self, ty: Type) -> bool {
        match self {
            Self::AsWritten => false,
            Self::Boolean => ty == Type::Boolean,
            Self::Number(_) => ty.is_numeric(),
            Self::Pattern(_) | Self::DateFormat => ty.is_temporal(),
            Self::Time => ty == Type::Time,
        }
    }
}

impl Tally {
    pub(super) fn any(&self, marks: Marks) -> bool {
        self.first(marks).is_some()
    }

    fn first(&self, marks: Marks) -> Option<&Shape> {
        self.shapes.iter().find(|shape| shape.marks & marks != 0)
    }

    fn all(&self, marks: Marks) -> bool {
        self.shapes.iter().all(|shape| shape.marks & marks != 0)
    }

    /// Whether its few commas may just as well join the items of a list, as in `"2,3"`.
    fn may_be_lists(&self) -> bool {
        self.any(HAS_COMMA) && !self.any(BARE_COMMA) && self.count(HAS_COMMA) * 4 < self.values()
    }

    fn count(&self, marks: Marks) -> u64 {
        self.shapes.iter().filter(|shape| shape.marks & marks != 0).map(|shape| shape.count).sum()
    }
}

/// `files` names the files that the tallies refer to.
pub fn decide(
    columns: Vec<Candidate>,
    spellings: &Spellings,
    files: &[Arc<str>],
    notes: &mut Vec<String>,
) -> Result<Vec<Decided>> {
    // A column that reads in one way only shows which decimal mark the others use.
    let shows = |own: Marks, has_mark: Marks, other: Marks| {
        let mut tallies =
            columns.iter().filter(|column| column.forced.is_none_or(Type::is_numeric)).map(|column| &column.tally);
        tallies.any(|tally| {
            tally.all(own) && tally.any(has_mark) && !tally.all(other) && !tally.any(CODE) && !tally.may_be_lists()
        })
    };
    let (comma, point) =
        (shows(COMMA_GROUPED, HAS_COMMA, POINT_GROUPED), shows(POINT_GROUPED, HAS_POINT, COMMA_GROUPED));
    let comma = spellings.decimal_comma.or((comma != point).then_some(comma));
    let mut judge = Judge { spellings, files, comma, guesses: Vec::new(), notes };
    let decided = columns.into_iter().map(|column| judge.column(column)).collect::<Result<Vec<_>>>()?;
    for (guess, names) in judge.guesses {
        notes.push(format!("{}: {guess}", listed(&names)));
    }
    Ok(decided)
}

struct Judge<'a> {
    spellings: &'a Spellings,
    files: &'a [Arc<str>],
    /// Whether the dataset's decimal mark is a comma, where that is known.
    comma: Option<bool>,
    /// Each note that columns may share, with their names.
    guesses: Vec<(String, Vec<String>)>,
    notes: &'a mut Vec<String>,
}

/// The type and its storage, or why the column stays text.
type Verdict = std::result::Result<(Type, Storage), Option<TypeIssue>>;

impl Judge<'_> {
    fn column(&mut self, column: Candidate) -> Result<Decided> {
        let Candidate { name, tally, forced, has_blanks, .. } = &column;
        let mut field = Field::new(name, forced.unwrap_or(Type::Text));
        let mut readings = self.readings();
        readings.retain(|reading| forced.is_none_or(|ty| reading.gives(ty)));
        let fitting: Vec<Reading> = readings.iter().copied().filter(|reading| tally.all(reading.mark())).collect();
        let closest = readings.iter().rev().copied().max_by_key(|reading| tally.count(reading.mark()));
        let (mut reading, mut missing_words) = (Reading::AsWritten, Vec::new());
        match (fitting.first(), closest) {
            _ if forced.is_none() && tally.shapes.is_empty() => {
                field.ty = if *has_blanks || tally.padded_null { Type::Text } else { Type::Null }
            }
            (Some(&first), _) => match self.verdict(&column, &fitting) {
                Ok((ty, storage)) => (field.ty, field.storage, reading) = (ty, storage, first),
                Err(Some(type_issue)) if forced.is_some() => return Err(type_issue.error()),
                Err(type_issue) => {
                    if let Some(TypeIssue::Ambiguous(why)) = &type_issue {
                        self.notes.push(why.clone());
                    }
                    field.type_issue = type_issue;
                }
            },
            (None, Some(closest)) if forced.is_some() => {
                let stray =
                    tally.shapes.iter().find(|shape| shape.marks & closest.mark() == 0).unwrap_or(&tally.shapes[0]);
                fail!("{}", self.misfit(&column, stray, closest));
            }
            (None, Some(closest)) => field.type_issue = self.stray(&column, closest, &mut missing_words),
            (None, None) => {}
        }
        Ok(Decided { field, reading, tally: column.tally, missing_words })
    }

    /// Those that the options allow, the preferred first.
    fn readings(&self) -> Vec<Reading> {
        let format = self.spellings.date_format.as_ref();
        let mut notations = Notation::ALL.to_vec();
        notations.retain(|notation| self.spellings.decimal_comma.is_none_or(|comma| comma == notation.comma));
        notations.sort_by_key(|notation| notation.comma != self.comma.unwrap_or(false));
        let patterns = (0..PATTERNS.len()).filter(|at| format.is_none_or(|format| !format.contradicts(PATTERNS[*at])));
        (format.map(|_| Reading::DateFormat).into_iter())
            .chain(notations.into_iter().map(Reading::Number))
            .chain(patterns.map(Reading::Pattern))
            .chain([Reading::Boolean, Reading::Time])
            .collect()
    }

    /// `row 3 has 'x'`, with the file where there are several.
    fn sighting(&self, shape: &Shape) -> String {
        match self.files {
            [] => format!("a folder's name has '{}'", shape.value),
            [_] => format!("row {} has '{}'", shape.row + 1, shape.value),
            files => format!("row {} of {} has '{}'", shape.row + 1, files[shape.file], shape.value),
        }
    }

    fn guess(&mut self, column: &Candidate, guess: String) {
        match self.guesses.iter_mut().find(|(known, _)| *known == guess) {
            Some((_, names)) => names.push(column.name.clone()),
            None => self.guesses.push((guess, vec![column.name.clone()])),
        }
    }

    /// For a column all of whose values fit each of `fitting`.
    fn verdict(&mut self, column: &Candidate, fitting: &[Reading]) -> Verdict {
        let (name, tally) = (quoted(&column.name), &column.tally);
        if let Some(string) =
            tally.first(STRING).filter(|_| column.forced.is_none() && fitting[0] != Reading::DateFormat)
        {
            let cause = format!(
                "{name} is text, since {} as a string; give it a type in read.types to read it as a {}",
                self.sighting(string),
                fitting[0].noun()
            );
            return Err(match fitting[0] {
                _ if !tally.all(STRING) => Some(TypeIssue::Stray(cause)),
                Reading::Boolean => None,
                _ => Some(about_codes(cause, tally)),
            });
        }
        if tally.any(NANOSECONDS) {
            self.guess(column, "read to the microsecond, without the digits after that".to_owned());
        }
        match *fitting {
            [Reading::Number(notation), ..] => self.number(column, notation),
            [Reading::Pattern(first), Reading::Pattern(second), ..] if !tally.shapes.is_empty() => {
                Err(Some(TypeIssue::Ambiguous(format!(
                    "{name} is text, since its dates read both day-first and month-first ({}); set read.date_format \
                     to '{}' or '{}'",
                    self.sighting(&tally.shapes[0]),
                    PATTERNS[first],
                    PATTERNS[second]
                ))))
            }
            [Reading::Boolean, ..] => Ok((Type::Boolean, Storage::Plain)),
            [Reading::Time, ..] => Ok((Type::Time, Storage::Plain)),
            _ => self.moment(column, fitting[0]),
        }
    }

    fn moment(&mut self, column: &Candidate, reading: Reading) -> Verdict {
        let tally = &column.tally;
        if let Reading::Pattern(pattern) = reading
            && pattern != ISO
        {
            self.guess(column, format!("dates read as {} (read.date_format)", PATTERNS[pattern]));
        }
        match (tally.first(CLOCK), column.forced) {
            (Some(timed), Some(Type::Date)) => Err(Some(TypeIssue::Stray(format!(
                "{} is a date in read.types, but {}, which has a time of day; make it a timestamp",
                quoted(&column.name),
                self.sighting(timed)
            )))),
            (None, None | Some(Type::Date)) => Ok((Type::Date, Storage::Plain)),
            _ if tally.any(OFFSET) => {
                if !tally.all(OFFSET) && self.spellings.timezone.is_none() {
                    self.guess(
                        column,
                        "some times have an offset, and the others are read as UTC (read.timezone)".to_owned(),
                    );
                }
                Ok((Type::Timestamp, Storage::Zoned))
            }
            _ => Ok((Type::Timestamp, self.spellings.timezone.map_or(Storage::Plain, Storage::Local))),
        }
    }

    fn number(&mut self, column: &Candidate, notation: Notation) -> Verdict {
        let (name, tally) = (quoted(&column.name), &column.tally);
        let has_fraction = tally.any(NATIVE_FRACTION | if notation.comma { HAS_COMMA } else { HAS_POINT });
        let kept_as_text = |judge: &Self, shape: &Shape, why: &str, help: &str| {
            let advice = if column.forced.is_some() { "can't take its type in read.types" } else { "is text" };
            format!("{name} {advice}, since {}, {why}; {help}", judge.sighting(shape))
        };
        let give_type = "give it a type in read.types to read it as numbers";
        if column.forced.is_none() {
            if let Some(code) = tally.first(CODE) {
                let type_issue =
                    kept_as_text(self, code, "which would lose its first character as a number", give_type);
                return Err(Some(about_codes(type_issue, tally)));
            }
            if let Some(shape) = tally.first(HAS_COMMA).filter(|_| {
                notation.comma && self.comma != Some(true) && !tally.all(POINT_GROUPED) && tally.may_be_lists()
            }) {
                let type_issue = kept_as_text(
                    self,
                    shape,
                    "which may be a list",
                    "set read.decimal_comma to true if it is a number",
                );
                return Err(Some(TypeIssue::Stray(type_issue)));
            }
            let is_dotted = notation.comma && notation.grouped && self.comma != Some(true);
            if !has_fraction && (tally.any(SPACED) || is_dotted) && self.spellings.decimal_comma.is_none() {
                let shape = tally.shapes.iter().find(|shape| shape.marks & POINT == 0).unwrap_or(&tally.shapes[0]);
                let type_issue = kept_as_text(self, shape, "which may be a code rather than a number", give_type);
                return Err(Some(about_codes(type_issue, tally)));
            }
        }
        let doubtful = match self.comma {
            None if tally.all(COMMA) && tally.all(POINT_GROUPED) => tally.first(HAS_COMMA).zip(Some("commas")),
            None if tally.all(POINT) && tally.all(COMMA_GROUPED) && column.has_semicolons => {
                tally.first(HAS_POINT).zip(Some("points"))
            }
            _ => None,
        };
        if let Some((shape, marks)) = doubtful {
            return Err(Some(TypeIssue::Ambiguous(format!(
                "{name} is text, since its {marks} may mark decimals or thousands ({}); set read.decimal_comma to \
                 true or false",
                self.sighting(shape)
            ))));
        }
        let after_mark = if notation.comma { tally.digits.after_comma } else { tally.digits.after_point };
        let scale = if tally.any(NATIVE_FRACTION) { after_mark.max(tally.digits.after_point) } else { after_mark };
        let exact = |scale: usize| {
            (tally.digits.whole + scale <= Decimal::MAX_DIGITS.into())
                .then_some((Type::Decimal(scale as u8), Storage::Plain))
        };
        let whole = || match tally.any(OVER_64_BITS) {
            true => exact(0).map(|(ty, _)| (ty, Storage::WideInteger)),
            false => Some((Type::Integer, Storage::Plain)),
        };
        let float = Some((Type::Float, Storage::Plain));
        let typed = match column.forced {
            Some(Type::Decimal(least)) => exact(scale.max(least.into())),
            Some(Type::Integer) => whole(),
            Some(_) => float,
            None if !has_fraction && !tally.any(INEXACT) => whole(),
            None if !tally.any(LONG) => float,
            None => exact(scale).filter(|_| !tally.any(INEXACT)).or(float.filter(|_| !tally.any(OVER_64_BITS))),
        };
        let Some(typed) = typed else {
            let longest = tally.first(OVER_64_BITS).unwrap_or(&tally.shapes[0]);
            let why = "and the column needs more than 38 digits";
            return Err(Some(TypeIssue::Stray(kept_as_text(
                self,
                longest,
                why,
                "make it a float in read.types to round it",
            ))));
        };
        if typed.0 == Type::Float && column.forced.is_none() && tally.any(LONG) {
            self.guess(column, "read as floats, which round the longest values (read.types)".to_owned());
        }
        if self.spellings.decimal_comma.is_none() && !tally.all(POINT)
            || notation.grouped && self.spellings.decimal_comma.is_none()
        {
            let example = match (notation.comma, notation.grouped) {
                (true, false) => "a decimal comma, as in 1234,5",
                (true, true) => "a decimal comma and grouped thousands, as in 1.234,5",
                (false, _) => "grouped thousands, as in 1,234.5",
            };
            self.guess(column, format!("numbers read with {example} (read.decimal_comma)"));
        }
        Ok(typed)
    }

    fn misfit(&self, column: &Candidate, stray: &Shape, reading: Reading) -> String {
        let ty = column.forced.unwrap_or(Type::Text);
        format!(
            "{} is {ty} in read.types, but {}; {}",
            quoted(&column.name),
            self.sighting(stray),
            help_for(stray, reading)
        )
    }

    /// For a column that fits no reading, and `closest` better than any other.
    fn stray(&mut self, column: &Candidate, closest: Reading, missing_words: &mut Vec<String>) -> Option<TypeIssue> {
        let (name, tally) = (quoted(&column.name), &column.tally);
        let is_numeric = matches!(closest, Reading::Number(_)) || !tally.any(READINGS);
        let (closest, alike) = match is_numeric {
            true if tally.any(closest.mark()) => (closest, closest.mark() | DECORATED),
            true => (Reading::Number(Notation::PLAIN), NUMBER | DECORATED),
            false => (closest, closest.mark()),
        };
        let (fitting, missing) = (tally.count(alike), tally.count(MISSING));
        let words = tally.values() + tally.skipped - fitting - missing;
        if fitting == 0 || fitting * 10 < words || tally.any(CODE) && is_numeric && tally.count(CODE) > words + missing
        {
            return None;
        }
        let strays = || tally.shapes.iter().filter(|shape| shape.marks & closest.mark() == 0);
        let (first, noun) = (strays().next()?, closest.noun());
        if fitting < words {
            let cause = format!(
                "{name} mixes numbers and words ({}); use TRY_CAST in a computed field, or make it text in read.types",
                self.sighting(first)
            );
            return is_numeric.then_some(TypeIssue::DigitCodes { cause, width: None });
        }
        if strays().all(|shape| shape.marks & MISSING != 0) {
            *missing_words = strays().map(|shape| shape.value.clone()).collect();
            let guess = format!(
                "would be {noun}s but for {}, which is text and passes a null check; list it in read.null_values if it \
                 means no value",
                listed(missing_words)
            );
            self.guess(column, guess);
        }
        let message = format!("{name} is text, since {}, which is no {noun} like the others", self.sighting(first));
        let message =
            if tally.any(closest.mark()) { message } else { format!("{name} is text, since {}", self.sighting(first)) };
        let message = format!("{message}; {}", help_for(first, closest));
        if missing_words.is_empty() && words * 10 < fitting && !tally.any(DECORATED) {
            self.notes.push(format!("{message} ({} in all)", counted(words + missing, "such value")));
        }
        Some(match closest {
            Reading::Pattern(ISO) if !tally.any(CLOCK) => TypeIssue::Stray(message),
            Reading::Pattern(_) | Reading::DateFormat => TypeIssue::StrayAmongDates(message),
            _ => TypeIssue::Stray(message),
        })
    }
}

/// Codes of one length, such as postcodes, sort as their numbers do.
fn about_codes(cause: String, tally: &Tally) -> TypeIssue {
    match tally.lengths {
        Some((shortest, longest)) if shortest == longest => TypeIssue::DigitCodes { cause, width: Some(longest) },
        _ => TypeIssue::Stray(cause),
    }
}

fn help_for(stray: &Shape, reading: Reading) -> &'static str {
    let is_date = matches!(reading, Reading::Pattern(_) | Reading::DateFormat);
    match stray.marks {
        marks if marks & MISSING != 0 => "list it in read.null_values if it means no value",
        marks if marks & DECORATED != 0 => "take the sign off in a computed field, with REPLACE and CAST",
        marks if marks & NUMBER != 0 && !is_date => "check read.decimal_comma and read.types, or fix the value",
        _ if is_date => "set read.date_format, list the value in read.null_values, or fix it",
        _ => "fix the value, list it in read.null_values, or use TRY_CAST in a computed field",
    }
}
