//! Text made safe to send to a terminal.

use std::borrow::Cow;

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
    if json.is_ascii() && !json.contains('\x7f') {
        return json.to_owned();
    }
    let mut safe = String::with_capacity(json.len());
    for character in json.chars() {
        match symbol_for(character) {
            Some(_) if character != '\n' => safe.push_str(&format!("\\u{:04x}", character as u32)),
            _ => safe.push(character),
        }
    }
    safe
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn control_characters_become_symbols() {
        assert_eq!(printable("a\tb\x1b[2J\n\u{9b}\u{202e}"), "a⇥b␛[2J↵��");
        assert_eq!(printable_lines("a\r\nb"), "a␍\nb");
    }
}
