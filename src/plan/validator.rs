//! Tests of text that a pattern alone can't make: check digits, and the nesting of JSON.

use std::sync::LazyLock;

use super::Pattern;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Validator {
    /// Luhn's check digit.
    Card,
    /// The remainder by 97.
    Iban,
    /// RFC 8259, nested at most [`Validator::JSON_DEPTH`] deep.
    Json,
}

impl Validator {
    /// SQL has to spell out each level.
    pub const JSON_DEPTH: usize = 32;

    /// What a whole text must match before its check digits mean anything.
    pub fn shape(self) -> &'static Pattern {
        static SHAPES: LazyLock<[Pattern; 3]> = LazyLock::new(|| {
            ["[1-9]([ -]?[0-9]){11,18}", "[A-Z]{2}[0-9]{2}( ?[A-Z0-9]){11,30}", "(?s).+"]
                .map(|shape| Pattern::new(shape, true, false).expect("a valid pattern"))
        });
        &SHAPES[self as usize]
    }

    /// How many characters of a match inside a longer text are tested. The rest only shows where it ends.
    pub fn longest_match(self) -> usize {
        if self == Self::Card { 19 } else { 42 }
    }

    pub fn accepts(self, text: &str) -> bool {
        match self {
            Self::Json => is_json(text),
            _ if !self.shape().regex().is_match(text) => false,
            Self::Card => {
                let digits = text.chars().rev().filter_map(|character| character.to_digit(10));
                let weighted = digits.enumerate().map(|(place, digit)| digit << (place % 2));
                weighted.map(|product| product / 10 + product % 10).sum::<u32>().is_multiple_of(10)
            }
            Self::Iban => {
                let numbers = text[4..].chars().chain(text[..4].chars()).filter_map(|character| character.to_digit(36));
                numbers.fold(0, |rest, number| (rest * if number < 10 { 10 } else { 100 } + number) % 97) == 1
            }
        }
    }

    /// Whether it accepts any of the pattern's matches.
    pub fn accepts_any(self, candidates: &Pattern, text: &str) -> bool {
        candidates.regex().find_iter(text).any(|found| {
            let found = found.as_str();
            self.accepts(found.char_indices().nth(self.longest_match()).map_or(found, |(end, _)| &found[..end]))
        })
    }
}

fn is_json(text: &str) -> bool {
    let (mut depth, mut in_string, mut is_escaped) = (0, false, false);
    let is_too_deep = |byte: u8| {
        match byte {
            _ if is_escaped => is_escaped = false,
            b'\\' => is_escaped = true,
            b'"' => in_string = !in_string,
            b'[' | b'{' if !in_string => depth += 1,
            b']' | b'}' if !in_string => depth -= 1,
            _ => {}
        }
        depth > Validator::JSON_DEPTH
    };
    serde_json::from_str::<serde::de::IgnoredAny>(text).is_ok() && !text.bytes().any(is_too_deep)
}
