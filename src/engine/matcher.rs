//! A pattern as a small table of states, for short values. The regex crate's set-up and checks cost more there than
//! the matching does, and a loop without them lets the processor overlap one value with the next.

use indexmap::IndexSet;
use polars_arrow::array::Utf8ViewArray;
use polars_arrow::bitmap::Bitmap;
use regex_automata::Anchored;
use regex_automata::hybrid::dfa::DFA;
use regex_automata::util::start;

use crate::plan::Pattern;

/// Past this length, the crate's searches for literals and its early exits win.
const LONGEST_VALUE: u32 = 64;
const STATES: usize = 256;

pub struct Table {
    /// By byte, then by state, so that all but the last of a step can be done ahead. State 0 is the start.
    next: Box<[[u8; STATES]; 256]>,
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
        let mut table = Self { next: Box::new([[0; STATES]; 256]), accepts: [false; STATES] };
        let mut number = 0;
        while let Some(&state) = states.get_index(number) {
            table.accepts[number] = state.is_match() || automaton.next_eoi_state(&mut cache, state).ok()?.is_match();
            for byte in 0..=255 {
                // One match is enough, so a state that has seen one is never left.
                let next = if state.is_match() { state } else { automaton.next_state(&mut cache, state, byte).ok()? };
                table.next[usize::from(byte)][number] = states.insert_full(next).0.try_into().ok()?;
            }
            number += 1;
        }
        // Clearing the cache would have renumbered the states on the way.
        (cache.clear_count() == 0).then_some(table)
    }

    /// Whether each text matches. `otherwise` tests the long ones.
    pub fn matches(&self, texts: &Utf8ViewArray, otherwise: impl Fn(&str) -> bool) -> Bitmap {
        let step = |state: u8, byte: &u8| self.next[usize::from(*byte)][usize::from(state)];
        let ends_well = |state: u8, rest: &[u8]| self.accepts[usize::from(rest.iter().fold(state, step))];
        // NULLs are empty, and would leave the others nothing to do together.
        let (mut answers, mut rows, mut count) = (vec![self.accepts[0]; texts.len()], vec![0; texts.len()], 0);
        for (row, view) in texts.views().iter().enumerate() {
            if view.length > LONGEST_VALUE {
                answers[row] = otherwise(texts.value(row));
            }
            rows[count] = row;
            count += usize::from((1..=LONGEST_VALUE).contains(&view.length));
        }
        // Each step waits for the one before, so four texts take theirs side by side.
        let (fours, rest) = rows[..count].as_chunks::<4>();
        for &[first, second, third, fourth] in fours {
            let text = |row: usize| texts.value(row).as_bytes();
            let (a, b, c, d) = (text(first), text(second), text(third), text(fourth));
            let (mut states, together) = ([0; 4], a.len().min(b.len()).min(c.len()).min(d.len()));
            for (((a, b), c), d) in a.iter().zip(b).zip(c).zip(d) {
                states = [step(states[0], a), step(states[1], b), step(states[2], c), step(states[3], d)];
            }
            answers[first] = ends_well(states[0], &a[together..]);
            answers[second] = ends_well(states[1], &b[together..]);
            answers[third] = ends_well(states[2], &c[together..]);
            answers[fourth] = ends_well(states[3], &d[together..]);
        }
        rest.iter().for_each(|row| answers[*row] = ends_well(0, texts.value(*row).as_bytes()));
        Bitmap::from(answers)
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
        texts.extend(["a".repeat(65), "b".repeat(64) + "a"]);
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
            // In this order, texts of all lengths come side by side.
            let mixed = Vec::from_iter((0..texts.len()).map(|index| texts[index * 97 % texts.len()].as_str()));
            let found = table.matches(&Utf8ViewArray::from_slice_values(&mixed), |long| pattern.regex().is_match(long));
            assert!(found.iter().eq(mixed.iter().map(|value| pattern.regex().is_match(value))), "{text}");
        }
    }

    #[test]
    fn large_patterns_are_left_to_the_crate() {
        assert!(Table::new(&Pattern::new("[ab]*a[ab]{12}$", false, false).unwrap()).is_none());
    }
}
