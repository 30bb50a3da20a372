//! A line of text that the user is typing.

use crossterm::event::{KeyCode, KeyEvent};
use unicode_segmentation::UnicodeSegmentation;

use crate::plan::{Expr, Field, Type};
use crate::sql::print;
use crate::tui::keys::is_control;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Question {
    Search,
    Column,
    Condition,
    Note,
    Export,
    Save,
    StandingCondition,
    StandingNote,
    LastDay,
    /// One of a check's keys, with its value.
    Setting,
    NewCheck,
}

impl Question {
    pub fn is_condition(self) -> bool {
        matches!(self, Self::Condition | Self::StandingCondition)
    }
}

pub struct Prompt {
    pub question: Question,
    /// The text on either side of the cursor.
    pub before: String,
    pub after: String,
    /// While Tab goes round several names: where they start, the names, and which one is there.
    cycle: Option<(usize, Vec<String>, usize)>,
    /// While earlier answers are shown: how far back, and what had been typed.
    recalled: Option<(usize, String)>,
}

impl Prompt {
    pub fn new(question: Question, text: impl Into<String>) -> Self {
        Self { question, before: text.into(), after: String::new(), cycle: None, recalled: None }
    }

    pub fn text(&self) -> String {
        format!("{}{}", self.before, self.after)
    }

    pub fn paste(&mut self, text: &str) {
        self.cycle = None;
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
        self.cycle = None;
        true
    }

    /// Shows the answer before or after the one on screen. Past the latest, what had been typed comes back.
    pub fn recall(&mut self, earlier: &[String], is_back: bool) {
        let (steps, typed) = self.recalled.take().unwrap_or_else(|| (0, self.text()));
        let steps = if is_back { (steps + 1).min(earlier.len()) } else { steps.saturating_sub(1) };
        let text = if steps == 0 { &typed } else { &earlier[earlier.len() - steps] };
        *self = Self::new(self.question, text);
        self.recalled = (steps > 0).then_some((steps, typed));
    }

    /// Completes the name before the cursor, which may have spaces, as far as the names agree. From there it goes round
    /// them. Gives those that are possible.
    pub fn complete<'a>(&mut self, names: impl Iterator<Item = &'a str>) -> Vec<String> {
        let (start, possible, at) = match self.cycle.take() {
            Some((start, possible, at)) => (start, possible, at + 1),
            None => {
                let Some((start, possible)) = self.name_before(&names.collect::<Vec<_>>()) else { return Vec::new() };
                let (first, typed) = (&possible[0], self.before.len() - start);
                let is_shared = |end: &usize| possible.iter().all(|name| name.starts_with(&first[..*end]));
                let ends = first.char_indices().take_while(|(_, character)| in_word(*character));
                let shared = ends.map(|(at, character)| at + character.len_utf8()).take_while(is_shared).last();
                if let Some(shared) = shared.filter(|shared| *shared > typed && possible.len() > 1) {
                    self.before.replace_range(start.., &first[..shared]);
                    return possible;
                }
                (start - usize::from(self.before[..start].ends_with('"')), possible, 0)
            }
        };
        self.before.replace_range(start.., &format!("{} ", as_name(&possible[at % possible.len()])));
        self.cycle = (possible.len() > 1).then(|| (start, possible.clone(), at));
        possible
    }

    /// The longest text before the cursor that starts any names: where it starts, and those names.
    fn name_before(&self, names: &[&str]) -> Option<(usize, Vec<String>)> {
        let starts = self.before.char_indices().map(|(at, _)| at).chain([self.before.len()]);
        starts.filter(|at| !self.before[..*at].ends_with(in_word)).find_map(|start| {
            let typed = self.before[start..].to_lowercase();
            let possible = names.iter().filter(|name| name.to_lowercase().starts_with(&typed));
            let possible: Vec<String> = possible.map(|name| (*name).to_owned()).collect();
            (!possible.is_empty()).then_some((start, possible))
        })
    }
}

fn in_word(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}

/// In quotes where SQL needs them, as for a space or a keyword.
fn as_name(name: &str) -> String {
    let column = Expr::column(&Field::new(name, Type::Boolean));
    print::condition(&column).unwrap_or_else(|_| print::duckdb::identifier(name))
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
        assert_eq!(["a AND body m", "(\"Body "].map(completed), ["a AND \"Body Mass\" ", "(\"Body Mass\" "]);
    }
}
