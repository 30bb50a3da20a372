//! A line of text that the user is typing.

use crossterm::event::{KeyCode, KeyEvent};
use unicode_segmentation::UnicodeSegmentation;

use crate::tui::keys::is_control;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Question {
    Search,
    Column,
    Condition,
    Note,
    Export,
    Save,
}

pub struct Prompt {
    pub question: Question,
    /// The text on either side of the cursor.
    pub before: String,
    pub after: String,
}

impl Prompt {
    pub fn new(question: Question, text: impl Into<String>) -> Self {
        Self { question, before: text.into(), after: String::new() }
    }

    pub fn text(&self) -> String {
        format!("{}{}", self.before, self.after)
    }

    pub fn paste(&mut self, text: &str) {
        self.before += &text.trim_end_matches(['\r', '\n']).replace(['\r', '\n'], " ");
    }

    /// Whether the key is one that edits a line.
    pub fn edit(&mut self, key: KeyEvent) -> bool {
        let previous = self.before.grapheme_indices(true).next_back().map_or(0, |(start, _)| start);
        let next = self.after.graphemes(true).next().map_or(0, str::len);
        match (key.code, is_control(key)) {
            (KeyCode::Char(character), false) => self.before.push(character),
            (KeyCode::Backspace, _) | (KeyCode::Char('h'), true) => self.before.truncate(previous),
            (KeyCode::Delete, _) | (KeyCode::Char('d'), true) => self.after.replace_range(..next, ""),
            (KeyCode::Left, _) | (KeyCode::Char('b'), true) => {
                self.after.insert_str(0, &self.before.split_off(previous))
            }
            (KeyCode::Right, _) | (KeyCode::Char('f'), true) => self.before.extend(self.after.drain(..next)),
            (KeyCode::Home, _) | (KeyCode::Char('a'), true) => self.after.insert_str(0, &self.before.split_off(0)),
            (KeyCode::End, _) | (KeyCode::Char('e'), true) => self.before.extend(self.after.drain(..)),
            (KeyCode::Char('u'), true) => self.before.clear(),
            (KeyCode::Char('k'), true) => self.after.clear(),
            (KeyCode::Char('w'), true) => {
                self.before.truncate(self.before.trim_end().rfind(' ').map_or(0, |space| space + 1));
            }
            _ => return false,
        }
        true
    }

    /// Completes the word before the cursor as far as the names agree, and gives those that are still possible.
    pub fn complete<'a>(&mut self, names: impl Iterator<Item = &'a str>) -> Vec<&'a str> {
        let in_word = |character: char| character.is_alphanumeric() || character == '_';
        let start = self.before.trim_end_matches(in_word).len();
        let word = self.before[start..].to_lowercase();
        let possible: Vec<&str> = names.filter(|name| name.to_lowercase().starts_with(&word)).collect();
        let completion = match possible[..] {
            [] => return possible,
            [name] if name.chars().all(in_word) && !name.starts_with(char::is_numeric) => format!("{name} "),
            [name] => format!("\"{}\" ", name.replace('"', "\"\"")),
            [first, ..] => {
                let shared = |(index, character): &(usize, char)| {
                    let so_far = &first[..index + character.len_utf8()];
                    in_word(*character) && possible.iter().all(|name| name.starts_with(so_far))
                };
                first.char_indices().take_while(shared).map(|(_, character)| character).collect()
            }
        };
        if completion.len() >= word.len() {
            self.before
                .truncate(start - usize::from(completion.starts_with('"') && self.before[..start].ends_with('"')));
            self.before += &completion;
        }
        possible
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::tui::keys::key_named;

    #[test]
    fn edits_whole_characters() {
        let mut prompt = Prompt::new(Question::Note, "one 👩‍🔬é");
        for key in ["←", "Backspace", "x", "Home", "→", "Ctrl-D", "End", "!"] {
            assert!(prompt.edit(key_named(key).unwrap()));
        }
        assert_eq!(prompt.text(), "oe xé!");
    }

    #[test]
    fn completes_names_and_quotes_those_that_need_it() {
        let completed = |typed: &str| {
            let mut prompt = Prompt::new(Question::Condition, typed);
            prompt.complete(["order_id", "order_day", "Body Mass"].into_iter());
            prompt.text()
        };
        let typed = ["1 < or", "order_d", "bo", "\"bo", "zz"];
        assert_eq!(typed.map(completed), ["1 < order_", "order_day ", "\"Body Mass\" ", "\"Body Mass\" ", "zz"]);
    }
}
