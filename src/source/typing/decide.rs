//! Chooses each column's type from its tally, and writes a note for each guess.

use std::sync::Arc;

use super::column::{Candidate, Decided, Reading};
use super::date::{FirstPart, ISO, PATTERNS};
use super::flags::*;
use super::issues::{Errors, about_codes};
use super::moment::Century;
use super::number::Notation;
use super::options::Spellings;
use super::tally::Tally;
use crate::error::Result;
use crate::plan::TypeIssueKind::{Ambiguous, DateMismatch, DigitCodes, Mismatch};
use crate::plan::{Decimal, Field, Storage, Type, TypeIssue};
use crate::source::names::listed;
use crate::text::counted;

/// `files` names the files that the tallies refer to.
pub fn decide(
    columns: Vec<Candidate>,
    spellings: &Spellings,
    files: &[Arc<str>],
    notes: &mut Vec<String>,
) -> Result<Vec<Decided>> {
    let [commas, points] = columns_by_decimal_mark(&columns);
    let comma = spellings.decimal_comma.or(((commas > 0) != (points > 0)).then_some(commas > 0));
    let is_mark_confirmed = spellings.decimal_comma.is_some() || comma.is_some() && commas + points > 1;
    let mut inference = Inference { spellings, files, comma, is_mark_confirmed, guesses: Vec::new(), notes };
    let decided = columns.into_iter().map(|column| inference.column(column)).collect::<Result<Vec<_>>>()?;
    for (guess, names) in inference.guesses {
        notes.push(format!("{}: {guess}", listed(&names)));
    }
    decided.iter().for_each(log_choice);
    Ok(decided)
}

/// A column that reads in one way only shows which decimal mark the others use.
fn columns_by_decimal_mark(columns: &[Candidate]) -> [usize; 2] {
    let shows = |own: Flags, has_mark: Flags, other: Flags| {
        let tallies =
            columns.iter().filter(|column| column.forced.is_none_or(Type::is_numeric)).map(|column| &column.tally);
        let showing = tallies.filter(|tally| {
            tally.all(own) && tally.any(has_mark) && !tally.all(other) && !tally.any(CODE) && !tally.may_be_lists()
        });
        showing.count()
    };
    [shows(COMMA_GROUPED, HAS_COMMA, POINT_GROUPED), shows(POINT_GROUPED, HAS_POINT, COMMA_GROUPED)]
}

fn log_choice(column: &Decided) {
    if !log::log_enabled!(log::Level::Debug) {
        return;
    }
    let values = counted(column.tally.values(), "value");
    let reason = match (&column.field.type_issue, column.reading) {
        (Some(issue), _) => issue.error().masked().to_string(),
        _ if column.is_declared => "read.types says so".to_owned(),
        _ if column.tally.groups.is_empty() => "it has no values to look at".to_owned(),
        (_, Reading::AsWritten) => format!("no other type fits the {values} looked at"),
        (_, Reading::Pattern(pattern)) => format!("{} fits its {values}", PATTERNS[pattern]),
        (_, Reading::DateFormat) => format!("read.date_format fits its {values}"),
        (_, Reading::Number(notation)) => format!("numbers like {} fit its {values}", notation.example()),
        (_, Reading::Boolean | Reading::Time) => format!("that fits its {values}"),
    };
    log::debug!("column '{}' is {}: {reason}", column.field.name, column.field.type_name());
}

struct Inference<'a> {
    spellings: &'a Spellings,
    files: &'a [Arc<str>],
    /// Whether the dataset's decimal mark is a comma, where that is known.
    comma: Option<bool>,
    /// Whether that rests on more than one column.
    is_mark_confirmed: bool,
    /// Each note that columns may share, with their names.
    guesses: Vec<(String, Vec<String>)>,
    notes: &'a mut Vec<String>,
}

/// The type and its storage, or why the column stays text.
type Choice = std::result::Result<(Type, Storage), Option<TypeIssue>>;

impl Inference<'_> {
    fn column(&mut self, column: Candidate) -> Result<Decided> {
        let Candidate { name, tally, forced, has_blanks, .. } = &column;
        let mut field = Field::new(name, forced.unwrap_or(Type::Text));
        let mut readings = self.readings();
        readings.retain(|reading| forced.is_none_or(|ty| reading.gives(ty)));
        let fitting: Vec<Reading> = readings.iter().copied().filter(|reading| tally.all(reading.flag())).collect();
        let closest = readings.iter().rev().copied().max_by_key(|reading| tally.count(reading.flag() | MISSING));
        let (mut reading, mut missing_words) = (Reading::AsWritten, Vec::new());
        match (fitting.first(), closest) {
            _ if forced.is_none() && tally.groups.is_empty() => {
                field.ty = if *has_blanks || tally.padded_null { Type::Text } else { Type::Null }
            }
            (Some(&first), _) => match self.choose(&column, &fitting) {
                Ok((ty, storage)) => (field.ty, field.storage, reading) = (ty, storage, first),
                Err(Some(issue)) if forced.is_some() => return Err(issue.error()),
                Err(issue) => {
                    self.notes.extend(
                        issue.iter().filter(|issue| issue.is_ambiguous()).map(|issue| issue.error().to_string()),
                    );
                    field.type_issue = issue;
                }
            },
            (None, Some(closest)) if forced.is_some() => {
                let mismatch = tally.first_without(closest.flag());
                let before = format!("is {} in read.types, but ", field.ty);
                return Err(self.errors(&column).mismatch(&before, mismatch, "", closest));
            }
            (None, Some(closest)) => field.type_issue = self.mismatch(&column, closest, &mut missing_words),
            (None, None) => {}
        }
        if reading == Reading::Number(Notation::PLAIN) && forced.is_none() && !tally.any(NATIVE) {
            field.number_style = Some(tally.number_style());
            if tally.number_style().has_uneven_zeros() {
                let guess = "read as numbers, so that 1.10 is 1.1; if they are codes, make them text (read.types)";
                self.guess(&column, guess.to_owned());
            }
        }
        field.caveat = super::doubts::caveat(&column, (field.ty, reading), self.spellings, self.is_mark_confirmed);
        Ok(Decided { field, reading, is_declared: forced.is_some(), tally: column.tally, missing_words })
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

    fn errors<'c>(&'c self, column: &'c Candidate) -> Errors<'c> {
        Errors { column, files: self.files, date_format: self.spellings.date_format.as_ref() }
    }

    fn guess(&mut self, column: &Candidate, guess: String) {
        match self.guesses.iter_mut().find(|(known, _)| *known == guess) {
            Some((_, names)) => names.push(column.name.clone()),
            None => self.guesses.push((guess, vec![column.name.clone()])),
        }
    }

    /// For a column all of whose values fit each of `fitting`.
    fn choose(&mut self, column: &Candidate, fitting: &[Reading]) -> Choice {
        let tally = &column.tally;
        if let Some(string) =
            tally.first(STRING).filter(|_| column.forced.is_none() && fitting[0] != Reading::DateFormat)
        {
            let help = format!("give it a type in read.types to read it as a {}", fitting[0].noun());
            let error = self.errors(column).with_example("is text, since ", string, " as a string").with_help(help);
            return Err(match fitting[0] {
                _ if !tally.all(STRING) => Some(TypeIssue::new(Mismatch, error)),
                Reading::Boolean => None,
                _ => Some(about_codes(error, tally)),
            });
        }
        if let Some(issue) = self.settled_by_other_files(column, fitting[0]) {
            return Err(Some(issue));
        }
        if tally.any(NANOSECONDS) {
            self.guess(column, "read to the microsecond, without the digits after that".to_owned());
        }
        match *fitting {
            [Reading::Number(notation), ..] => self.number(column, notation),
            [Reading::Pattern(first), Reading::Pattern(second), ..] if !tally.all(SERIAL) => {
                let patterns = [PATTERNS[first], PATTERNS[second]];
                let orders = patterns.map(|pattern| FirstPart::of(pattern).map_or("", FirstPart::name));
                Err(Some(TypeIssue::new(Ambiguous, self.errors(column).two_orders(orders, patterns))))
            }
            [Reading::Boolean, ..] => Ok((Type::Boolean, Storage::Plain)),
            [Reading::Time, ..] => Ok((Type::Time, Storage::Plain)),
            _ => self.moment(column, fitting[0]),
        }
    }

    /// Files with other separators come from other programs or countries, and say nothing of each other's spellings.
    fn settled_by_other_files(&self, column: &Candidate, reading: Reading) -> Option<TypeIssue> {
        let [others, semicolons] = column.by_separator.as_ref()?;
        let (example, option) = match reading {
            Reading::Number(notation) if self.spellings.decimal_comma.is_none() => {
                let tally = if notation.comma { others } else { semicolons };
                let reads_twice = tally.all(COMMA_GROUPED) && tally.all(POINT_GROUPED);
                (tally.first(HAS_COMMA | HAS_POINT).filter(|_| reads_twice)?, "decimal_comma")
            }
            Reading::Pattern(_) if self.spellings.date_format.is_none() => {
                let patterns =
                    |tally: &Tally| (0..PATTERNS.len()).filter(|at| tally.all(Reading::Pattern(*at).flag())).count();
                let unsettled = [others, semicolons]
                    .into_iter()
                    .find(|tally| patterns(tally) > patterns(&column.tally) && tally.values() > 0)?;
                (unsettled.first_without(SERIAL), "date_format")
            }
            _ => return None,
        };
        let after = ", which reads in two ways, and only files with another separator say which";
        let error = self.errors(column).with_example("is text, since ", example, after);
        Some(TypeIssue::new(
            Ambiguous,
            error.with_help(format!("set read.{option}, or give each kind of file its own dataset")),
        ))
    }

    fn moment(&mut self, column: &Candidate, reading: Reading) -> Choice {
        let tally = &column.tally;
        if let Some(serial) = tally.first(UNLIKELY_SERIAL).filter(|_| tally.all(UNLIKELY_SERIAL)) {
            let reason = "which is not likely to be one of Excel's serial dates";
            let error = self.errors(column).kept_as_text(serial, reason, "give its format in read.date_format");
            return Err(Some(TypeIssue::new(Mismatch, error)));
        }
        self.note_dates(column, reading);
        match (tally.first(CLOCK), column.forced) {
            (Some(timed), Some(Type::Date)) => {
                let error = self.errors(column).with_example(
                    "is a date in read.types, but ",
                    timed,
                    ", which has a time of day",
                );
                Err(Some(TypeIssue::new(Mismatch, error.with_help("make it a timestamp"))))
            }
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

    fn note_dates(&mut self, column: &Candidate, reading: Reading) {
        if column.tally.any(SERIAL) {
            self.guess(
                column,
                "numbers read as Excel's serial dates, where 45658 is 2025-01-01 (read.types)".to_owned(),
            );
        }
        let format = match (reading, &self.spellings.date_format) {
            _ if column.tally.all(SERIAL) => return,
            (Reading::Pattern(ISO), _) => return,
            (Reading::Pattern(pattern), _) => {
                self.guess(column, format!("dates read as {} (read.date_format)", PATTERNS[pattern]));
                PATTERNS[pattern]
            }
            (_, given) => given.as_ref().map_or("", |format| &format.text),
        };
        if format.contains("%y") && self.spellings.century_start.is_none() {
            let Century(first) = Century::USUAL;
            self.guess(column, format!("two-digit years read as {first} to {} (read.century_start)", first + 99));
        }
    }

    /// Why a column that reads as numbers in this notation may be something else.
    fn number_issue(&self, column: &Candidate, notation: Notation) -> Option<TypeIssue> {
        let (tally, errors) = (&column.tally, self.errors(column));
        if column.forced.is_none() {
            let give_type = "give it a type in read.types to read it as numbers";
            if let Some(code) = tally.first(CODE) {
                let error = errors.kept_as_text(code, "which would lose its first character as a number", give_type);
                return Some(about_codes(error, tally));
            }
            // Folders such as v=1.9 and v=1.10 are versions.
            let uneven_folder =
                tally.first(HAS_POINT).filter(|_| self.files.is_empty() && tally.number_style().has_uneven_zeros());
            if let Some(code) = tally.first(CHANGES_AS_NUMBER).or(uneven_folder) {
                let error = errors.kept_as_text(code, "which may be a code that a number would change", give_type);
                return Some(TypeIssue::new(Mismatch, error));
            }
            let is_unconfirmed_comma = notation.comma && self.comma != Some(true);
            if is_unconfirmed_comma && !tally.all(POINT_GROUPED) && tally.may_be_lists() {
                let help = "set read.decimal_comma to true if it is a number";
                let error = errors.kept_as_text(tally.first(HAS_COMMA)?, "which may be a list", help);
                return Some(TypeIssue::new(Mismatch, error));
            }
            let is_in_groups = tally.any(SPACED) || is_unconfirmed_comma && notation.grouped;
            if is_in_groups && !tally.any(notation.fraction_flags()) && self.spellings.decimal_comma.is_none() {
                let reason = "which may be a code rather than a number";
                return Some(about_codes(errors.kept_as_text(tally.first_without(POINT), reason, give_type), tally));
            }
        }
        let (example, signs) = match self.comma {
            None if tally.all(COMMA) && tally.all(POINT_GROUPED) => (tally.first(HAS_COMMA)?, "commas"),
            None if tally.all(POINT) && tally.all(COMMA_GROUPED) && column.has_semicolons => {
                (tally.first(HAS_POINT)?, "points")
            }
            _ => return None,
        };
        let before = format!("is text, since its {signs} may mark decimals or thousands (");
        let error = errors.with_example(&before, example, ")").with_help("set read.decimal_comma to true or false");
        Some(TypeIssue::new(Ambiguous, error))
    }

    fn number(&mut self, column: &Candidate, notation: Notation) -> Choice {
        if let Some(issue) = self.number_issue(column, notation) {
            return Err(Some(issue));
        }
        let tally = &column.tally;
        let has_fraction = tally.any(notation.fraction_flags());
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
            let longest = tally.first(OVER_64_BITS).unwrap_or(&tally.groups[0]);
            let (reason, help) =
                ("and the column needs more than 38 digits", "make it a float in read.types to round it");
            return Err(Some(TypeIssue::new(Mismatch, self.errors(column).kept_as_text(longest, reason, help))));
        };
        if typed.0 == Type::Float && column.forced.is_none() && tally.any(LONG) {
            self.guess(column, "read as floats, which round the longest values (read.types)".to_owned());
        }
        if self.spellings.decimal_comma.is_none() && (notation.grouped || !tally.all(POINT)) {
            let style = match (notation.comma, notation.grouped) {
                (true, false) => "a decimal comma",
                (true, true) => "a decimal comma and grouped thousands",
                (false, _) => "grouped thousands",
            };
            self.guess(column, format!("numbers read with {style}, as in {} (read.decimal_comma)", notation.example()));
        }
        Ok(typed)
    }

    /// For a column that fits no reading, and `closest` better than any other.
    fn mismatch(&mut self, column: &Candidate, closest: Reading, missing_words: &mut Vec<String>) -> Option<TypeIssue> {
        let tally = &column.tally;
        let is_numeric = matches!(closest, Reading::Number(_)) || !tally.any(READINGS);
        let (closest, alike) = match is_numeric {
            true if tally.any(closest.flag()) => (closest, closest.flag() | DECORATED),
            true => (Reading::Number(Notation::PLAIN), NUMBER | DECORATED),
            false => (closest, closest.flag()),
        };
        // NaN is both a number and a word for none.
        let (fitting, missing) = (tally.count(alike), tally.count(alike | MISSING) - tally.count(alike));
        let words = tally.values() + tally.skipped - fitting - missing;
        if fitting == 0 || fitting * 10 < words || tally.any(CODE) && is_numeric && tally.count(CODE) > words + missing
        {
            return None;
        }
        let mismatches = || tally.groups.iter().filter(|group| group.flags & closest.flag() == 0);
        let (first, noun) = (mismatches().next()?, closest.noun());
        if fitting < words {
            let error = self.errors(column).with_example("mixes numbers and words (", first, ")");
            let error = error.with_help("use TRY_CAST in a computed field, or make it text in read.types");
            return is_numeric.then(|| TypeIssue::new(DigitCodes { width: None }, error));
        }
        if mismatches().all(|group| group.flags & MISSING != 0) {
            *missing_words = mismatches().map(|group| group.value.clone()).collect();
            let guess = format!(
                "would be {noun}s but for {}, which is text and not NULL; list it in read.null_values if it means no \
                 value",
                listed(missing_words)
            );
            self.guess(column, guess);
        }
        let after =
            if tally.any(closest.flag()) { format!(", which is no {noun} like the others") } else { String::new() };
        let error = self.errors(column).mismatch("is text, since ", first, &after, closest);
        if missing_words.is_empty() && words * 10 < fitting && !tally.any(DECORATED) {
            self.notes.push(format!("{error} ({} in all)", counted(words + missing, "such value")));
        }
        let kind = match closest {
            Reading::Pattern(ISO) if !tally.any(CLOCK) => Mismatch,
            Reading::Pattern(_) | Reading::DateFormat => DateMismatch,
            _ => Mismatch,
        };
        Some(TypeIssue::new(kind, error))
    }
}
