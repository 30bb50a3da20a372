//! A column before and after its type is chosen.

use super::date::{FirstPart, ISO, PATTERNS};
use super::flags::*;
use super::number::Notation;
use super::tally::Tally;
use crate::plan::{Field, ReadOptions, Type};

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
    /// Where only some of its files do: the tallies of those that don't, and of those that do.
    pub by_separator: Option<[Tally; 2]>,
}

pub struct Decided {
    pub field: Field,
    pub reading: Reading,
    /// Whether `read.types` gives its type.
    pub is_declared: bool,
    pub tally: Tally,
    /// The words such as `NA` that alone keep it from being numbers or dates.
    pub missing_words: Vec<String>,
}

impl Decided {
    /// The words in it that may stand for missing numbers, dates or the like, and are read as text.
    pub fn null_words(&self) -> impl Iterator<Item = &str> {
        let is_left_as_text = self.field.ty == Type::Text && !self.is_declared;
        let others = self.tally.missing_words_among_typed().filter(move |_| self.missing_words.is_empty());
        self.missing_words.iter().map(|word| word.trim()).chain(others).filter(move |_| is_left_as_text)
    }

    /// Whether some value has digits below the microsecond, which reading it drops.
    pub fn is_cut(&self) -> bool {
        matches!(self.field.ty, Type::Timestamp | Type::Time) && self.tally.any(NANOSECONDS)
    }

    /// Whether it is worth reading for a value of `read.null_values` in another spelling.
    pub fn may_respell_a_null(&self) -> bool {
        self.tally.near_null
            || matches!(self.reading, Reading::DateFormat)
            || matches!(self.reading, Reading::Pattern(own) if own != ISO)
    }

    pub fn text(name: &str) -> Self {
        Self {
            field: Field::new(name, Type::Text),
            reading: Reading::AsWritten,
            is_declared: false,
            tally: Tally::default(),
            missing_words: Vec::new(),
        }
    }
}

impl Reading {
    pub(super) fn flag(self) -> Flags {
        match self {
            Self::AsWritten => 0,
            Self::Boolean => BOOLEAN,
            Self::Number(notation) => notation.flag(),
            Self::Pattern(pattern) => 1 << pattern,
            Self::DateFormat => DATE_FORMAT,
            Self::Time => TIME,
        }
    }

    pub(super) fn noun(self) -> &'static str {
        match self {
            Self::AsWritten => "text",
            Self::Boolean => "boolean",
            Self::Number(_) => "number",
            Self::Pattern(_) | Self::DateFormat => "date",
            Self::Time => "time",
        }
    }

    pub(super) fn gives(self, ty: Type) -> bool {
        match self {
            Self::AsWritten => false,
            Self::Boolean => ty == Type::Boolean,
            Self::Number(_) => ty.is_numeric(),
            Self::Pattern(_) | Self::DateFormat => ty.is_temporal(),
            Self::Time => ty == Type::Time,
        }
    }
}

/// The options that fix the order of day and month and the decimal mark, where all columns agree on them.
pub fn detected_options<'a>(columns: impl Iterator<Item = &'a Decided>) -> ReadOptions {
    let (mut patterns, mut commas) = (Vec::new(), Vec::new());
    for column in columns {
        match column.reading {
            Reading::Pattern(pattern) if FirstPart::of(PATTERNS[pattern]).is_some() => patterns.push(PATTERNS[pattern]),
            Reading::Number(notation) if !column.is_castable() || column.tally.any(HAS_POINT) => commas.push(notation),
            _ => {}
        }
    }
    let one_order = patterns.windows(2).all(|pair| FirstPart::of(pair[0]) == FirstPart::of(pair[1]));
    let one_mark = commas.windows(2).all(|pair| pair[0].comma == pair[1].comma);
    ReadOptions {
        date_format: patterns.first().filter(|_| one_order).map(|pattern| (*pattern).to_owned()),
        decimal_comma: commas
            .iter()
            .find(|notation| one_mark && (notation.comma || notation.grouped))
            .map(|notation| notation.comma),
        ..ReadOptions::default()
    }
}
