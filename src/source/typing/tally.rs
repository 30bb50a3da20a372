//! What a column's values look like, gathered in one pass and in constant memory.

use super::marks::*;
use super::number::{self, Digits, Notation};
use super::{Cell, Quotes, Spellings, Style, moment, without_spaces};
use crate::plan::Type;
use crate::text::shortened;

/// After this many words, and few other values, a column is text whatever follows.
const WORDS_TO_SETTLE: u64 = 200;

/// The values that have the same marks, and the first of them.
#[derive(Clone, Debug)]
pub struct Shape {
    pub marks: Marks,
    pub count: u64,
    pub file: usize,
    /// From 0, in its file.
    pub row: u64,
    pub value: String,
}

#[derive(Clone, Debug, Default)]
pub struct Tally {
    /// In the order in which they first appear.
    pub(super) shapes: Vec<Shape>,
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
    /// The values that were not looked at, since the column was plainly text by then.
    pub(super) skipped: u64,
    words: u64,
}

impl Tally {
    /// `first_row` is that of the first cell.
    #[inline(always)]
    pub fn add<'a>(
        &mut self,
        cells: impl ExactSizeIterator<Item = Cell<'a>>,
        first_row: u64,
        (spellings, style, forced): (&Spellings, Style, Option<Type>),
    ) {
        let rows = cells.len();
        if self.is_settled() {
            self.skipped += rows as u64;
            return;
        }
        let is_ordinary = forced.is_none() && spellings.date_format.is_none() && style.quotes == Quotes::Meaningless;
        let (mut shortest, mut longest) = self.lengths.unwrap_or((usize::MAX, 0));
        let mut digits = self.digits;
        let mut current = 0;
        for (row, cell) in cells.enumerate() {
            let text = without_spaces(cell.text());
            if text.is_empty() {
                self.only_spaces |= cell.len > 0;
                self.quoted_empty |= cell.len == 0 && cell.quoted && !cell.absent;
                self.bare_empty |= cell.len == 0 && !cell.quoted && !cell.absent;
                continue;
            }
            if spellings.is_typed_null(cell, text, style) {
                self.listed_null = true;
                self.padded_null |= !spellings.is_null(cell.text());
                continue;
            }
            let mut marks = match is_ordinary.then(|| common_marks(text, &mut digits)).flatten() {
                Some(marks) => marks,
                None => {
                    let marks = marks(text, cell.quoted, &mut digits, (spellings, style, forced));
                    self.words += u64::from(marks & (READINGS | MISSING | DECORATED) == 0);
                    marks
                }
            };
            marks |= if text.len() < cell.len { PADDED } else { 0 };
            (shortest, longest) = (shortest.min(text.len()), longest.max(text.len()));
            if self.shapes.get(current).is_none_or(|shape| shape.marks != marks) {
                current = self.shape_of(marks, first_row + row as u64, cell);
            }
            self.shapes[current].count += 1;
            if marks & READINGS == 0 && self.is_settled() {
                self.skipped += (rows - row - 1) as u64;
                break;
            }
        }
        (self.digits, self.lengths) = (digits, Some((shortest, longest)));
    }

    fn is_settled(&self) -> bool {
        self.words >= WORDS_TO_SETTLE && self.words * 2 > self.values()
    }

    fn shape_of(&mut self, marks: Marks, row: u64, cell: Cell) -> usize {
        self.shapes.iter().position(|shape| shape.marks == marks).unwrap_or_else(|| {
            let value = shortened(&cell.to_text(), 60).into_owned();
            self.shapes.push(Shape { marks, count: 0, file: 0, row, value });
            self.shapes.len() - 1
        })
    }

    /// Adds the tally of later rows, which start at `first_row` of this file.
    pub fn merge(&mut self, later: &Self, file: usize, first_row: u64) {
        for shape in &later.shapes {
            match self.shapes.iter_mut().find(|known| known.marks == shape.marks) {
                Some(known) => known.count += shape.count,
                None => self.shapes.push(Shape { file, row: first_row + shape.row, ..shape.clone() }),
            }
        }
        self.digits.widen(later.digits);
        self.lengths = [self.lengths, later.lengths].into_iter().flatten().reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)));
        self.bare_empty |= later.bare_empty;
        self.quoted_empty |= later.quoted_empty;
        self.only_spaces |= later.only_spaces;
        self.listed_null |= later.listed_null;
        self.padded_null |= later.padded_null;
        self.skipped += later.skipped;
        self.words += later.words;
    }

    /// How many values were looked at that are neither empty nor NULL.
    pub fn values(&self) -> u64 {
        self.shapes.iter().map(|shape| shape.count).sum()
    }

    pub fn most_digits(&self) -> usize {
        self.digits.whole + self.digits.after_point
    }

    /// Whether this one value is a number, a date, a time or a boolean.
    pub fn is_typed(text: &str) -> bool {
        let style = Style { trim: true, empty: crate::plan::EmptyIsNull::All, quotes: Quotes::Meaningless };
        let text = text.trim().as_bytes();
        marks(text, false, &mut Digits::default(), (&Spellings::default(), style, None)) & READINGS != 0
    }
}

#[inline(always)]
fn common_marks(text: &[u8], digits: &mut Digits) -> Option<Marks> {
    moment::common(text).map(|moment| moment.marks).or_else(|| number::common_marks(text, digits))
}

#[inline(never)]
fn marks(
    text: &[u8],
    quoted: bool,
    digits: &mut Digits,
    (spellings, style, forced): (&Spellings, Style, Option<Type>),
) -> Marks {
    if forced == Some(Type::Boolean) {
        return number::boolean(text, true).map_or_else(|| of_missing_word(text), |_| BOOLEAN);
    }
    let by_format =
        spellings.date_format.as_ref().and_then(|format| format.read(text)).map_or(0, |moment| moment.marks);
    let mut marks = common_marks(text, digits).unwrap_or_else(|| match number::marks(text, digits) {
        0 if number::boolean(text, false).is_some() => BOOLEAN,
        0 => moment::marks(text),
        marks => marks,
    });
    let is_native = style.quotes != Quotes::Meaningless && !quoted;
    if marks & NUMBER != 0 && matches!(forced, Some(Type::Integer | Type::Decimal(_))) {
        marks = exact_marks(text, marks, forced == Some(Type::Integer), digits);
    }
    if marks & HAS_COMMA != 0 && !quoted {
        marks |= BARE_COMMA;
    }
    if is_native && marks & NUMBER != 0 {
        let fraction = if marks & HAS_POINT != 0 { NATIVE_FRACTION } else { 0 };
        marks = if marks & POINT != 0 { marks & !HAS_POINT | NUMBER | fraction } else { 0 };
    } else if style.quotes == Quotes::MarkStrings && !is_native && marks & (NUMBER | BOOLEAN) != 0 {
        marks |= STRING;
    }
    match marks | by_format {
        0 if number::is_decorated(text) => DECORATED,
        0 => of_missing_word(text),
        marks => marks,
    }
}

/// Keeps the notations in which a number is exactly an integer, or a decimal.
fn exact_marks(text: &[u8], mut marks: Marks, whole: bool, digits: &mut Digits) -> Marks {
    let mut scratch = Vec::new();
    for notation in Notation::ALL {
        if marks & notation.mark() == 0 {
            continue;
        }
        match number::decimal(notation.plain(text, &mut scratch)) {
            Some(exact) if !whole || exact.reduced().scale == 0 => {
                let units = exact.rescale(0).map_or(0, |rounded| rounded.units);
                marks |= if i64::try_from(units).is_err() { OVER_64_BITS } else { 0 };
                let scale = usize::from(exact.scale);
                let (after_point, after_comma) = if notation.comma { (0, scale) } else { (scale, 0) };
                digits.widen(Digits { whole: units.unsigned_abs().to_string().len(), after_point, after_comma });
            }
            _ => marks &= !notation.mark(),
        }
    }
    marks
}
