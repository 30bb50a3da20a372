//! A pattern as a small table of states, for short values. The regex crate's set-up and checks cost more there than
//! the matching does, and a loop without them lets the processor overlap one value with the next.

use indexmap::IndexSet;
use regex_automata::Anchored;
use regex_automata::hybrid::dfa::DFA;
use regex_automata::util::start;

use crate::plan::Pattern;

/// Past this length, the crate's searches for literals and its early exits win.
const LONGEST_VALUE: usize = 64;
const STATES: usize = 256;

pub struct Table {
    /// By state, then by byte. State 0 is the start.
    next: Box<[[u8; 256]]>,
    /// By state: whether a value that ends there has matched.
    accepts: [bool; STATES],
}

impl Table {
    /// `None` where the pattern needs too many states, or could match inside a character.
    pub fn new(pattern: &Pattern) -> Option<Self> {
        if pattern.hir().properties().look_set().contains_word() {
            return None;
        }
        let automaton = DFA::new(pattern.regex().as_str()).ok()?;
        let mut cache = automaton.create_cache();
        let mut states =
            IndexSet::from([automaton.start_state(&mut cache, &start::Config::new().anchored(Anchored::No)).ok()?]);
        let mut table = Self { next: vec![[0; 256]; STATES].into(), accepts: [false; STATES] };
        let mut number = 0;
        while let Some(&state) = states.get_index(number) {
            table.accepts[number] = state.is_match() || automaton.next_eoi_state(&mut cache, state).ok()?.is_match();
            for byte in 0..=255 {
                // One match is enough, so a state that has seen one is never left.
                let next = if state.is_match() { state } else { automaton.next_state(&mut cache, state, byte).ok()? };
                table.next[number][usize::from(byte)] = states.insert_full(next).0.try_into().ok()?;
            }
            number += 1;
        }
        // Clearing the cache would have renumbered the states on the way.
        (cache.clear_count() == 0).then_some(table)
    }

    #[inline]
    pub fn is_match(&self, text: &str) -> Option<bool> {
        let next: &[[u8; 256]; STATES] = (*self.next).try_into().ok().filter(|_| text.len() <= LONGEST_VALUE)?;
        let end = text.bytes().fold(0u8, |state, byte| next[usize::from(state)][usize::from(byte)]);
        Some(self.accepts[usize::from(end)])
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_agrees_with_the_regex_crate_on_every_short_text() {
        let mut texts = vec![String::new()];
        for length in 0..4 {
            let shorter = texts.iter().filter(|text| text.chars().count() == length);
            texts.extend(Vec::from_iter(
                shorter.flat_map(|text| "abB1.\né日".chars().map(move |last| format!("{text}{last}"))),
            ));
        }
        let patterns = [
            "",
            "a",
            "^a",
            "a$",
            "^$",
            "a|ab",
            "^(a|ab)$",
            r"^\w+\.\d?$",
            "(?i)b{2}",
            "(?m)^b$",
            "a.b",
            "[^a]é",
            "a*?日",
            r"\D\D",
        ];
        for (text, full_match) in patterns.into_iter().flat_map(|text| [(text, false), (text, true)]) {
            let pattern = Pattern::new(text, full_match, false).unwrap();
            let table = Table::new(&pattern).unwrap();
            for value in &texts {
                assert_eq!(table.is_match(value), Some(pattern.regex().is_match(value)), "{text} on {value:?}");
            }
        }
    }

    #[test]
    fn large_patterns_are_left_to_the_crate() {
        assert!(Table::new(&Pattern::new("[ab]*a[ab]{12}$", false, false).unwrap()).is_none());
    }
}
