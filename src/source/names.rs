//! Column names: made usable within a file, and matched across files.

use std::collections::{HashMap, HashSet};

use crate::text::shortened;

/// A blank name becomes `column_N`, and a repeated one gets a suffix.
pub fn usable(written: &[String], notes: &mut Vec<String>) -> Vec<String> {
    let mut taken: HashSet<String> = written.iter().map(|name| name.to_lowercase()).collect();
    let mut next_suffix: HashMap<&str, usize> = HashMap::new();
    let (mut blank, mut repeated) = (Vec::new(), Vec::new());
    let mut names = Vec::new();
    for (index, name) in written.iter().enumerate() {
        let is_blank = name.trim().is_empty();
        if !is_blank && !next_suffix.contains_key(name.as_str()) {
            next_suffix.insert(name, 2);
            names.push(name.clone());
            continue;
        }
        let stem = if is_blank { format!("column_{}", index + 1) } else { name.clone() };
        let mut first_suffix = 2;
        let suffix = next_suffix.get_mut(name.as_str()).unwrap_or(&mut first_suffix);
        let mut fresh = stem.clone();
        while !taken.insert(fresh.to_lowercase()) {
            fresh = format!("{stem}_{suffix}");
            *suffix += 1;
        }
        if is_blank { &mut blank } else { &mut repeated }.push(fresh.clone());
        names.push(fresh);
    }
    if !blank.is_empty() {
        notes.push(format!("columns without a name are called {}", listed(&blank)));
    }
    if !repeated.is_empty() {
        notes.push(format!("columns that repeat a name are called {}", listed(&repeated)));
    }
    names
}

/// `'a', 'b', 'c' and 4 more`.
pub fn listed<T: AsRef<str>>(names: &[T]) -> String {
    const SHOWN: usize = 5;
    let shown: Vec<String> = names.iter().take(SHOWN).map(|name| quoted(name.as_ref())).collect();
    match names.len().saturating_sub(SHOWN) {
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}

pub fn quoted(text: &str) -> String {
    format!("'{}'", shortened(text, 60))
}

/// The columns of all files, in the order in which they first appear.
#[derive(Default)]
pub struct ColumnUnion {
    pub names: Vec<String>,
    exact: HashMap<String, usize>,
    folded: HashMap<String, usize>,
}

impl ColumnUnion {
    /// The position of each of one file's columns. Letter case and outer spaces count only where they must.
    pub fn add(&mut self, names: &[String]) -> Vec<usize> {
        let mut used: HashSet<usize> = names.iter().filter_map(|name| self.exact.get(name).copied()).collect();
        let position = |name: &String| {
            if let Some(exact) = self.exact.get(name) {
                return *exact;
            }
            let folded = *self.folded.entry(name.trim().to_lowercase()).or_insert(self.names.len());
            if folded < self.names.len() && used.insert(folded) {
                return folded;
            }
            used.insert(self.names.len());
            self.exact.insert(name.clone(), self.names.len());
            self.names.push(name.clone());
            self.names.len() - 1
        };
        names.iter().map(position).collect()
    }
}

/// `unit_price` and `unitPrice` are one name, but `_id` is not `id`.
pub fn without_joints(name: &str) -> String {
    let (start, rest) = name.split_at(name.chars().next().map_or(0, char::len_utf8));
    (start.to_owned() + &rest.replace(['_', '-', ' '], "")).to_lowercase()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn owned(names: &[&str]) -> Vec<String> {
        names.iter().map(|name| (*name).to_owned()).collect()
    }

    #[test]
    fn new_names_never_take_a_written_one() {
        let names = usable(&owned(&["a", "a", "a_2", " ", "column_4", "a"]), &mut Vec::new());
        assert_eq!(names, ["a", "a_3", "a_2", "column_4_2", "column_4", "a_4"]);
    }

    #[test]
    fn files_match_by_name_in_any_case_unless_both_spellings_are_there() {
        let mut union = ColumnUnion::default();
        assert_eq!(union.add(&owned(&["id", "a"])), [0, 1]);
        assert_eq!(union.add(&owned(&["A", "a", "ID "])), [2, 1, 0]);
        assert_eq!(union.names, ["id", "a", "A"]);
    }
}
