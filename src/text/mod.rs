//! Text for people, as messages and displays share it.

mod format;
mod spelling;
mod terminal;

pub use format::{counted, grouped, shortened};
pub use spelling::{nearest, suggestion};
pub use terminal::{printable, printable_json, printable_lines, symbol_for};

/// Whether `word` stands in `text` by itself, and not as a part of a longer name.
pub fn has_word(text: &str, word: &str) -> bool {
    let is_in_word = |character: char| character.is_alphanumeric() || character == '_';
    let stands_alone =
        |at: usize| !text[..at].ends_with(is_in_word) && !text[at + word.len()..].starts_with(is_in_word);
    text.match_indices(word).any(|(at, _)| stands_alone(at))
}
