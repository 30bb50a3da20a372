//! Small text helpers that messages and displays share.

use std::borrow::Cow;

/// The candidate that `word` is most likely a slip for.
pub fn nearest<'a>(word: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let word = word.to_lowercase();
    candidates
        .into_iter()
        .map(|candidate| (strsim::jaro_winkler(&word, &candidate.to_lowercase()), candidate))
        .filter(|(likeness, _)| *likeness >= 0.78)
        .reduce(|best, next| if next.0 > best.0 { next } else { best })
        .map(|(_, candidate)| candidate)
}

/// The mend for an unknown name: the nearest valid one, else the first few of them.
pub fn suggestion<'a>(word: &str, candidates: impl IntoIterator<Item = &'a str>) -> String {
    const LISTED: usize = 16;
    let candidates: Vec<&str> = candidates.into_iter().collect();
    match nearest(word, candidates.iter().copied()) {
        Some(name) => format!("did you mean '{name}'?"),
        None if candidates.is_empty() => "there are none".to_owned(),
        None if candidates.len() > LISTED => format!("expected one of {}, ...", candidates[..LISTED].join(", ")),
        None => format!("expected one of {}", candidates.join(", ")),
    }
}

/// The symbol that stands for a character which would move the cursor, reorder the line or not be seen.
pub fn symbol_for(character: char) -> Option<char> {
    match character {
        '\t' => Some('⇥'),
        '\n' => Some('↵'),
        '\0'..='\x1f' => char::from_u32(0x2400 + character as u32),
        '\x7f' => Some('␡'),
        '\u{80}'..='\u{9f}' | '\u{ad}' | '\u{61c}' | '\u{200b}' | '\u{200e}' | '\u{200f}' | '\u{feff}' => Some('�'),
        '\u{2028}'..='\u{202e}' | '\u{2060}'..='\u{2069}' => Some('�'),
        _ => None,
    }
}

/// One line that is safe to send to a terminal.
pub fn printable(text: &str) -> Cow<'_, str> {
    if text.chars().all(|character| symbol_for(character).is_none()) {
        return Cow::Borrowed(text);
    }
    text.chars().map(|character| symbol_for(character).unwrap_or(character)).collect()
}

/// As [`printable`], but line feeds stay.
pub fn printable_lines(text: &str) -> String {
    text.split('\n').map(printable).collect::<Vec<_>>().join("\n")
}

/// The same JSON, safe for a terminal: JSON itself escapes only the C0 controls.
pub fn printable_json(json: &str) -> String {
    let mut safe = String::with_capacity(json.len());
    for character in json.chars() {
        match symbol_for(character) {
            Some(_) if character != '\n' => safe.push_str(&format!("\\u{:04x}", character as u32)),
            _ => safe.push(character),
        }
    }
    safe
}

/// `1234567` as `1,234,567`.
pub fn grouped(number: u64) -> String {
    let digits = number.to_string();
    let mut text = String::new();
    for (index, digit) in digits.chars().enumerate() {
        if index > 0 && (digits.len() - index).is_multiple_of(3) {
            text.push(',');
        }
        text.push(digit);
    }
    text
}

/// `1 row`, `1,200 rows`.
pub fn counted(number: u64, noun: &str) -> String {
    format!("{} {noun}{}", grouped(number), if number == 1 { "" } else { "s" })
}

/// At most `limit` characters, the last of them an ellipsis if any were cut.
pub fn shortened(text: &str, limit: usize) -> Cow<'_, str> {
    if text.chars().nth(limit).is_none() {
        return Cow::Borrowed(text);
    }
    text.chars().take(limit.saturating_sub(1)).chain(['…']).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn suggests_the_nearest_name_or_lists_them() {
        assert_eq!(suggestion("emial", ["id", "email"]), "did you mean 'email'?");
        assert_eq!(suggestion("zzz", ["id", "email"]), "expected one of id, email");
    }

    #[test]
    fn control_characters_become_symbols() {
        assert_eq!(printable("a\tb\x1b[2J\n\u{9b}\u{202e}"), "a⇥b␛[2J↵��");
        assert_eq!(printable_lines("a\r\nb"), "a␍\nb");
    }

    #[test]
    fn numbers_are_grouped_and_text_is_cut() {
        assert_eq!([grouped(0), grouped(999), grouped(1_234_567)], ["0", "999", "1,234,567"]);
        assert_eq!([counted(1, "row"), counted(1200, "row")], ["1 row", "1,200 rows"]);
        assert_eq!([shortened("日本語", 3), shortened("日本語x", 3)], ["日本語", "日本…"]);
    }
}
