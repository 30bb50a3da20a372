//! What a column's values look like, gathered in one pass and in constant memory.

use std::collections::BTreeSet;

use super::cell::{Cell, Quotes, Style, without_spaces};
use super::flags::*;
use super::number::{self, Digits, Notation};
use super::options::Spellings;
use super::usual::Run;
use super::{clock, date, serial};
use crate::plan::{NumberStyle, Type};
use crate::text::shortened;

/// After this many words, and few other values, a column is text whatever follows.
const WORDS_THAT_MAKE_TEXT: u64 = 200;

/// Only so many of the cells that come together are tried as the start of a run.
const FIRST_ROWS: usize = 8;

/// The values that have the same flags, and the first of them.
#[derive(Clone, Debug)]
pub struct ValueGroup {
    pub flags: Flags,
    pub count: u64,
    pub file: usize,
    /// From 0, in its file.
    pub row: u64,
    pub value: String,
}

#[derive(Clone, Debug, Default)]
pub struct Tally {
    /// In the order in which they first appear.
    pub(super) groups: Vec<ValueGroup>,
    pub(super) digits: Digits,
    /// The least and greatest length of a number.
    pub(super) lengths: Option<(usize, usize)>,
    pub bare_empty: bool,
    pub quoted_empty: bool,
    pub only_spaces: bool,
    /// Whether any value is in `read.null_values`.
    pub listed_null: bool,
    /// Whether any of those is there only without its spaces.
    pub padded_null: bool,
    /// Whether some other value has the digits of one of those.
    pub(super) near_null: bool,
    /// Which of a database's marks for NULL are among its values.
    pub null_marks: BTreeSet<&'static str>,
    /// The values that were not looked at, since the column was plainly text by then.
    pub(super) skipped: u64,
    /// Whether one of those was no JSON string.
    skipped_bare: bool,
    words: u64,
}

impl Tally {
    /// In JSON, whether it has a number or a boolean that is not a string.
    pub fn has_bare_values(&self) -> bool {
        let is_bare = |group: &ValueGroup| group.flags & (NUMBER | BOOLEAN) != 0 && group.flags & STRING == 0;
        self.skipped_bare || self.groups.iter().any(is_bare)
    }

    /// The words for a missing value that it has, if it has nothing else.
    pub fn lone_missing_words(&self) -> impl Iterator<Item = &str> {
        let has_no_other = self.skipped == 0 && self.all(MISSING);
        self.groups.iter().filter(move |_| has_no_other).map(|group| group.value.trim())
    }

    /// The words for a missing value that it has, if nearly all of its other values are numbers, dates or the like.
    pub fn missing_words_among_typed(&self) -> impl Iterator<Item = &str> {
        let (missing, known) = (self.count(MISSING), self.count(READINGS | DECORATED | MISSING));
        let is_typed = (self.most_values() - known) * 10 < known - missing;
        self.groups.iter().filter(move |group| is_typed && group.flags & MISSING != 0).map(|group| group.value.trim())
    }

    /// Whether some value is no number, date or the like.
    pub fn has_words(&self) -> bool {
        self.groups.iter().any(|group| group.flags & READINGS == 0)
    }

    /// Its first value that is no number, date or the like, if others are.
    pub fn first_odd_word(&self) -> Option<&str> {
        let word = self.groups.iter().find(|group| group.flags == 0)?;
        self.any(READINGS).then_some(&word.value)
    }

    /// `first_row` is that of the first cell.
    #[inline(always)]
    pub fn add<'a>(
        &mut self,
        mut cells: impl ExactSizeIterator<Item = Cell<'a>>,
        first_row: u64,
        (spellings, style, forced): (&Spellings, Style, Option<Type>),
    ) {
        let rows = cells.len();
        if self.is_plainly_text() {
            return self.skip(cells, style);
        }
        let is_ordinary = forced.is_none() && spellings.date_format.is_none();
        let (mut shortest, mut longest) = self.lengths.unwrap_or((usize::MAX, 0));
        let mut digits = self.digits;
        let mut current = 0;
        // With the group of its cells.
        let mut run: Option<(Run, usize)> = None;
        let may_run = is_ordinary && spellings.null_values.is_empty();
        while let Some(cell) = match &mut run {
            Some((run, _)) => run.take(&mut cells),
            None => cells.next(),
        } {
            let row = rows - cells.len() - 1;
            let text = without_spaces(cell.text());
            if text.is_empty() {
                self.add_blank(cell);
                continue;
            }
            if spellings.is_typed_null(cell, text, style) {
                self.listed_null = true;
                self.padded_null |= !spellings.is_null(cell.text());
                continue;
            }
            self.near_null |= spellings.has_digits_of_null(text);
            let mut flags = match if is_ordinary { cell_flags(cell, text, &mut digits) } else { None } {
                Some(flags) => by_quotes(flags, text, cell.quoted, style),
                None => {
                    let flags = flags(text, cell.quoted, &mut digits, (spellings, style, forced));
                    self.words += u64::from(flags & (READINGS | MISSING | DECORATED) == 0);
                    flags
                }
            };
            flags |= if text.len() < cell.len { PADDED } else { 0 };
            (shortest, longest) = (shortest.min(text.len()), longest.max(text.len()));
            if self.groups.get(current).is_none_or(|group| group.flags != flags) {
                current = self.group_of(flags, first_row + row as u64, cell);
            }
            self.groups[current].count += 1;
            if flags & READINGS == 0 {
                // Only a word can make the column text, and that goes by all the counts so far.
                run.iter_mut().for_each(|(run, group)| self.groups[*group].count += std::mem::take(&mut run.count));
                if self.is_plainly_text() {
                    self.skip(&mut cells, style);
                    break;
                }
            } else if may_run && run.is_none() && row < FIRST_ROWS && !(cell.quoted && style.quotes == Quotes::MarkText)
            {
                run = Run::like(cell).map(|run| (run, current));
            }
        }
        if let Some((run, group)) = run {
            self.groups[group].count += run.count;
            self.bare_empty |= run.has_bare_empty;
            digits.widen(run.digits);
            if let Some(most) = run.lengths.checked_ilog2() {
                (shortest, longest) = (shortest.min(run.lengths.trailing_zeros() as usize), longest.max(most as usize));
            }
        }
        (self.digits, self.lengths) = (digits, Some((shortest, longest)));
    }

    #[inline(always)]
    fn add_blank(&mut self, cell: Cell) {
        self.only_spaces |= cell.len > 0;
        self.quoted_empty |= cell.len == 0 && cell.quoted && !cell.absent;
        self.bare_empty |= cell.len == 0 && !cell.quoted && !cell.absent;
    }

    /// For the cells of a column that is text whatever they say.
    #[inline(always)]
    fn skip<'a>(&mut self, cells: impl Iterator<Item = Cell<'a>>, style: Style) {
        for cell in cells {
            if cell.len == 0 {
                self.add_blank(cell);
            } else {
                self.skipped += 1;
                self.skipped_bare |= style.quotes == Quotes::MarkStrings && !cell.quoted;
            }
        }
    }

    /// Counts so many rows without a look at them, if the column is text whatever they say.
    pub fn passes_over(&mut self, rows: usize) -> bool {
        let is_text = self.is_plainly_text();
        self.skipped += if is_text { rows as u64 } else { 0 };
        is_text
    }

    fn is_plainly_text(&self) -> bool {
        self.words >= WORDS_THAT_MAKE_TEXT && self.words * 2 > self.values()
    }

    fn group_of(&mut self, flags: Flags, row: u64, cell: Cell) -> usize {
        self.groups.iter().position(|group| group.flags == flags).unwrap_or_else(|| {
            let value = shortened(&cell.to_text(), 60).into_owned();
            self.groups.push(ValueGroup { flags, count: 0, file: 0, row, value });
            self.groups.len() - 1
        })
    }

    /// Adds the tally of later rows, which start at `first_row` of this file.
    pub fn merge(&mut self, later: &Self, file: usize, first_row: u64) {
        for group in &later.groups {
            match self.groups.iter_mut().find(|known| known.flags == group.flags) {
                Some(known) => known.count += group.count,
                None => self.groups.push(ValueGroup { file, row: first_row + group.row, ..group.clone() }),
            }
        }
        self.digits.widen(later.digits);
        self.lengths = [self.lengths, later.lengths].into_iter().flatten().reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)));
        self.bare_empty |= later.bare_empty;
        self.quoted_empty |= later.quoted_empty;
        self.only_spaces |= later.only_spaces;
        self.listed_null |= later.listed_null;
        self.padded_null |= later.padded_null;
        self.near_null |= later.near_null;
        self.null_marks.extend(&later.null_marks);
        self.skipped += later.skipped;
        self.skipped_bare |= later.skipped_bare;
        self.words += later.words;
    }

    /// How many values were looked at that are neither empty nor NULL.
    pub fn values(&self) -> u64 {
        self.groups.iter().map(|group| group.count).sum()
    }

    /// With those that were not looked at.
    pub fn most_values(&self) -> u64 {
        self.values() + self.skipped
    }

    pub(super) fn number_style(&self) -> NumberStyle {
        let mut style = self.digits.style;
        (style.has_whole, style.has_unusual) = (!self.all(HAS_POINT | INEXACT), self.any(UNUSUAL));
        style.has_bare_exponent = self.any(BARE_EXPONENT);
        style
    }

    pub fn has_serial_dates(&self) -> bool {
        self.any(SERIAL)
    }

    pub fn most_digits(&self) -> usize {
        self.digits.whole + self.digits.after_point
    }

    /// Whether this one value is a number, a date, a time or a boolean.
    pub fn is_typed(text: &str) -> bool {
        let style = Style { trim: true, empty: crate::plan::EmptyIsNull::All, quotes: Quotes::Meaningless };
        let text = text.trim().as_bytes();
        flags(text, false, &mut Digits::default(), (&Spellings::default(), style, None)) & READINGS != 0
    }
}

impl Tally {
    pub(super) fn any(&self, flags: Flags) -> bool {
        self.first(flags).is_some()
    }

    pub(super) fn first(&self, flags: Flags) -> Option<&ValueGroup> {
        self.groups.iter().find(|group| group.flags & flags != 0)
    }

    /// The first group that has none of these flags, else the first of all.
    pub(super) fn first_without(&self, flags: Flags) -> &ValueGroup {
        self.groups.iter().find(|group| group.flags & flags == 0).unwrap_or(&self.groups[0])
    }

    pub(super) fn all(&self, flags: Flags) -> bool {
        self.groups.iter().all(|group| group.flags & flags != 0)
    }

    /// Whether its few commas may just as well join the items of a list, as in `"2,3"`.
    pub(super) fn may_be_lists(&self) -> bool {
        self.any(HAS_COMMA) && !self.any(BARE_COMMA) && self.count(HAS_COMMA) * 4 < self.values()
    }

    pub(super) fn count(&self, flags: Flags) -> u64 {
        self.groups.iter().filter(|group| group.flags & flags != 0).map(|group| group.count).sum()
    }
}

/// `text` is the cell without its spaces.
#[inline(always)]
fn cell_flags(cell: Cell, text: &[u8], digits: &mut Digits) -> Option<Flags> {
    if number::short_whole(cell).is_some() && (text[0] != b'0' || text.len() == 1) {
        digits.whole = digits.whole.max(text.len());
        return Some(NUMBER);
    }
    common_flags(text, digits)
}

#[inline(always)]
fn common_flags(text: &[u8], digits: &mut Digits) -> Option<Flags> {
    match date::common(text) {
        Some(moment) => Some(moment.flags),
        None => number::common_flags(text, digits),
    }
}

/// With what the cell's quotes, or their absence, say in its format.
#[inline(always)]
fn by_quotes(flags: Flags, text: &[u8], quoted: bool, style: Style) -> Flags {
    match style.quotes {
        Quotes::Meaningless => flags,
        _ if !quoted && flags & NUMBER != 0 => {
            let traits = flags & !(HAS_POINT | UNUSUAL | CHANGES_AS_NUMBER);
            when(flags & POINT != 0, traits | NUMBER | when(flags & HAS_POINT != 0, NATIVE_FRACTION) | NATIVE)
        }
        Quotes::MarkText if flags & POINT != 0 => {
            let has_spare_end = flags & HAS_POINT != 0 && matches!(text.last(), Some(b'0' | b'.'));
            flags | when(has_spare_end || flags & (UNUSUAL | INEXACT) != 0, CHANGES_AS_NUMBER)
        }
        Quotes::MarkText => flags,
        Quotes::MarkStrings => flags | when(quoted && flags & (NUMBER | BOOLEAN) != 0, STRING),
    }
}

#[inline(never)]
fn flags(
    text: &[u8],
    quoted: bool,
    digits: &mut Digits,
    (spellings, style, forced): (&Spellings, Style, Option<Type>),
) -> Flags {
    if forced == Some(Type::Boolean) {
        return number::boolean(text, true).map_or_else(|| of_missing_word(text), |_| BOOLEAN);
    }
    let by_format = spellings
        .date_format
        .as_ref()
        .and_then(|format| format.read(text, spellings.century()))
        .map_or(0, |moment| moment.flags);
    if by_format == 0
        && forced.is_some_and(Type::is_temporal)
        && let Some(flags) = number_as_date(text, spellings)
    {
        return flags;
    }
    let mut flags = common_flags(text, digits).unwrap_or_else(|| match number::flags(text, digits) {
        0 if number::boolean(text, false).is_some() => BOOLEAN,
        0 => clock::time_of_day(text).map_or_else(|| date::flags(text, spellings.century()), |time| time.flags),
        flags => flags,
    });
    if flags & NUMBER != 0 && matches!(forced, Some(Type::Integer | Type::Decimal(_))) {
        flags = exact_flags(text, flags, forced == Some(Type::Integer), digits);
    }
    if flags & HAS_COMMA != 0 && !quoted {
        flags |= BARE_COMMA;
    }
    match by_quotes(flags, text, quoted, style) | by_format {
        0 if number::is_decorated(text) => DECORATED,
        0 => of_missing_word(text),
        flags if flags & INEXACT != 0 => flags | of_missing_word(text),
        flags => flags,
    }
}

/// For a column that `read.types` makes dates: `20251231`, or one of Excel's serial dates.
fn number_as_date(text: &[u8], spellings: &Spellings) -> Option<Flags> {
    if spellings.date_format.as_ref().is_some_and(|format| format.is_numeric()) {
        return None;
    }
    let compact = date::by_pattern(text, date::COMPACT, spellings.century());
    compact.or_else(|| serial::read(text)).map(|moment| moment.flags)
}

/// Keeps the notations in which a number is exactly an integer, or a decimal.
fn exact_flags(text: &[u8], mut flags: Flags, whole: bool, digits: &mut Digits) -> Flags {
    let mut scratch = Vec::new();
    for notation in Notation::ALL {
        if flags & notation.flag() == 0 {
            continue;
        }
        match number::decimal(notation.plain(text, &mut scratch)) {
            Some(exact) if !whole || exact.reduced().scale == 0 => {
                let units = exact.rescale(0).map_or(0, |rounded| rounded.units);
                flags |= if i64::try_from(units).is_err() { OVER_64_BITS } else { 0 };
                let scale = usize::from(exact.scale);
                let (after_point, after_comma) = if notation.comma { (0, scale) } else { (scale, 0) };
                digits.widen(Digits {
                    whole: units.unsigned_abs().to_string().len(),
                    after_point,
                    after_comma,
                    ..Digits::default()
                });
            }
            _ => flags &= !notation.flag(),
        }
    }
    flags
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn near_the_usual_forms() -> impl Strategy<Value = Vec<String>> {
        let forms = vec![
            "-?[0-9]{1,17}",
            "-?[0-9]{0,4}\\.[0-9]{0,4}",
            "-?[0-9]{1,9}\\.[0-9]{1,9}",
            "20(00|23|24)-[01][0-3]-[0-3][019]",
            "2024-02-[23][09][ Tx][0-2][34]:[056]9[:+][056]0",
        ];
        let with_strays = |form| format!("{form}|{form}|{form}|{form}||[-.,0-9 a]{{0,6}}");
        prop::sample::select(forms).prop_flat_map(move |form| {
            prop::collection::vec(prop::string::string_regex(&with_strays(form)).unwrap(), 1..40)
        })
    }

    proptest! {
        #[test]
        fn runs_give_the_tally_of_one_cell_at_a_time(
            texts in near_the_usual_forms(),
            quoted in prop::collection::vec(prop::bool::weighted(0.2), 40),
            quotes in prop::sample::select(vec![Quotes::Meaningless, Quotes::MarkText, Quotes::MarkStrings]),
        ) {
            let followed = Vec::from_iter(texts.iter().map(|text| format!("{text}.12,4567890123456789")));
            let cell = |row: usize| Cell { len: texts[row].len(), ..Cell::of(Some(&followed[row]), quoted[row]) };
            let reading = (&Spellings::default(), Style { trim: false, empty: crate::plan::EmptyIsNull::Bare, quotes }, None);
            let (mut together, mut apart) = (Tally::default(), Tally::default());
            together.add((0..texts.len()).map(cell), 0, reading);
            (0..texts.len()).for_each(|row| apart.add([cell(row)].into_iter(), row as u64, reading));
            prop_assert_eq!(format!("{together:?}"), format!("{apart:?}"));
        }
    }
}
