//! Which values this process keeps out of what it says.
//!
//! It is one setting for the process, because any code may turn an error or a value into text, and all of it must obey.

use std::cell::Cell;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{PoisonError, RwLock};

pub const MASK: &str = "***";

static HIDES_ALL: AtomicBool = AtomicBool::new(false);
/// Of every dataset that has been loaded: an error does not say whose field it names.
static SENSITIVE: RwLock<Vec<String>> = RwLock::new(Vec::new());

thread_local! {
    static IS_REVEALED: Cell<bool> = const { Cell::new(false) };
}

/// For `--no-values`.
pub fn hide_all() {
    HIDES_ALL.store(true, Relaxed);
}

pub fn hides_all() -> bool {
    HIDES_ALL.load(Relaxed)
}

pub fn hide_fields(names: impl IntoIterator<Item = String>) {
    let mut sensitive = SENSITIVE.write().unwrap_or_else(PoisonError::into_inner);
    sensitive.extend(names.into_iter().map(|name| name.trim().to_lowercase()));
    sensitive.sort_unstable();
    sensitive.dedup();
}

fn any_sensitive(test: impl Fn(&str) -> bool) -> bool {
    hides_all() || SENSITIVE.read().unwrap_or_else(PoisonError::into_inner).iter().any(|name| test(name))
}

/// Whether anything is hidden.
pub fn is_on() -> bool {
    any_sensitive(|_| true)
}

/// A value whose field is not known could be of any.
pub fn hides(field: Option<&str>) -> bool {
    any_sensitive(|name| field.is_none_or(|field| overlap(name, field)))
}

/// Whether the text names a field that is hidden.
pub fn is_about_hidden(text: &str) -> bool {
    let text = text.to_lowercase();
    any_sensitive(|name| crate::text::has_word(&text, name))
}

/// Whether two names are one field, or one is nested in the other.
pub fn overlap(a: &str, b: &str) -> bool {
    let [a, b] = [a, b].map(|name| name.trim().to_lowercase());
    let is_within =
        |inner: &str, outer: &str| inner.strip_prefix(outer).is_some_and(|rest| rest.starts_with(['.', '[']));
    a == b || is_within(&a, &b) || is_within(&b, &a)
}

/// Lets this thread alone see masked cells. The threads that write the store never do.
pub fn reveal(is_revealed: bool) {
    IS_REVEALED.set(is_revealed);
}

pub fn is_revealed() -> bool {
    IS_REVEALED.get()
}

/// For text that did not keep its values apart: masks what stands in quotes, unless it is known to be no value.
/// A value may hold quotes itself, so the mask runs from the first unknown one to the last quote of all.
pub fn without_quoted(text: &str, is_known: impl Fn(&str) -> bool) -> String {
    let is_word = |character: char| character.is_alphanumeric();
    let quotes = || text.match_indices('\'').map(|(at, _)| at);
    let mut from = 0;
    while let Some(open) = quotes().find(|at| *at >= from && !text[..*at].ends_with(is_word)) {
        let closing = || quotes().filter(move |at| *at > open && !text[at + 1..].starts_with(is_word));
        match closing().find(|close| &text[open + 1..*close] == MASK || is_known(&text[open + 1..*close])) {
            Some(close) => from = close + 1,
            None => {
                return format!(
                    "{}{MASK}{}",
                    &text[..open],
                    closing().next_back().map_or("", |close| &text[close + 1..])
                );
            }
        }
    }
    text.to_owned()
}

/// For what the store kept before a field was hidden, where any number or quoted text may be a value.
pub fn of_earlier_run(text: &str, is_name: impl Fn(&str) -> bool) -> String {
    if !is_about_hidden(text) {
        return text.to_owned();
    }
    let text = without_quoted(text, is_name);
    let is_value = |word: &str| !word.starts_with('\'') && word.contains(|character: char| character.is_ascii_digit());
    let mut before = "";
    let words = text.split(' ').map(|word| {
        let counts_rows = std::mem::replace(&mut before, word) == "row";
        if is_value(word) && !counts_rows { MASK } else { word }
    });
    words.collect::<Vec<_>>().join(" ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn unknown_quoted_text_is_masked_whatever_quotes_it_holds() {
        let masked = |text| without_quoted(text, |quoted| quoted == "name");
        assert_eq!(masked("'name' can't be 'O'Neil' here"), "'name' can't be *** here");
        assert_eq!(masked("'name' has 'a' b 'c', twice"), "'name' has ***, twice");
        assert_eq!(masked("'name' has '***'"), "'name' has '***'");
        assert_eq!(masked("it has 'no end"), "it has ***");
    }

    #[test]
    fn a_member_overlaps_its_parents_and_not_its_siblings() {
        assert!(overlap("payload.user.email", "Payload") && overlap("payload", "payload.user"));
        assert!(!overlap("payload.user.email", "payload.user.id") && !overlap("pay", "payload"));
    }
}
