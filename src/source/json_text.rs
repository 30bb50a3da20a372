//! Finds values in JSON text without parsing the rest. The text is taken to be valid, but none makes it panic.

use std::borrow::Cow;

use crate::plan::Step;

/// The value at the end of a path, as it is written. Of two equal keys the first counts.
pub fn find<'a>(json: &'a str, path: &[Step]) -> Option<&'a str> {
    let mut rest = json.trim_ascii_start();
    for step in path {
        let mut cursor = Cursor::inside(rest, if matches!(step, Step::Key(_)) { '{' } else { '[' })?;
        match step {
            Step::Key(wanted) => {
                while !cursor.is_key(wanted)? {
                    cursor.value()?;
                }
            }
            Step::Index(index) => (0..*index).try_for_each(|_| cursor.value().map(drop))?,
        }
        rest = cursor.rest();
    }
    Cursor(rest).value()
}

/// An object's keys and values. Anything else has none.
pub fn entries(json: &str) -> impl Iterator<Item = (Cow<'_, str>, &str)> {
    let mut cursor = Cursor::inside(json, '{');
    std::iter::from_fn(move || {
        let cursor = cursor.as_mut()?;
        Some((string(cursor.value()?)?, cursor.value()?))
    })
}

/// A list's elements. `None` for anything else.
pub fn elements(json: &str) -> Option<impl Iterator<Item = &str>> {
    let mut cursor = Cursor::inside(json, '[')?;
    Some(std::iter::from_fn(move || cursor.value()))
}

/// What a string holds. `None` for anything else.
pub fn string(json: &str) -> Option<Cow<'_, str>> {
    let inner = json.strip_prefix('"')?.strip_suffix('"')?;
    if inner.contains('\\') { serde_json::from_str(json).ok().map(Cow::Owned) } else { Some(Cow::Borrowed(inner)) }
}

pub fn is_nested(json: &str) -> bool {
    json.starts_with(['{', '['])
}

pub fn is_valid(text: &str) -> bool {
    serde_json::from_str::<serde::de::IgnoredAny>(text).is_ok()
}

/// Without the white space between its values.
pub fn minified(json: &str) -> String {
    let (mut in_string, mut escaped) = (false, false);
    let keep = |character: &char| {
        in_string ^= *character == '"' && !escaped;
        escaped = *character == '\\' && !escaped;
        in_string || !character.is_ascii_whitespace()
    };
    json.chars().filter(keep).collect()
}

/// The rest of an object or a list. A key counts as a value.
struct Cursor<'a>(&'a str);

impl<'a> Cursor<'a> {
    fn inside(json: &'a str, bracket: char) -> Option<Self> {
        json.trim_ascii_start().strip_prefix(bracket).map(Self)
    }

    #[inline]
    fn rest(&self) -> &'a str {
        let gap = self.0.bytes().take_while(|byte| matches!(byte, b',' | b':' | ..=b' ')).count();
        &self.0[gap..]
    }

    /// Moves past the next key.
    #[inline]
    fn is_key(&mut self, wanted: &str) -> Option<bool> {
        let key = self.value()?;
        // An escape is longer than what it stands for.
        Some(key.len() >= wanted.len() + 2 && string(key)? == wanted)
    }

    #[inline]
    fn value(&mut self) -> Option<&'a str> {
        let rest = self.rest();
        let bytes = rest.as_bytes();
        let length = match bytes.first()? {
            b'}' | b']' => return None,
            b'"' => string_end(bytes, 0)?,
            b'{' | b'[' => nested_end(bytes)?,
            _ => bytes.iter().take_while(|byte| !matches!(byte, b',' | b'}' | b']' | ..=b' ')).count(),
        };
        let (value, after) = rest.split_at(length);
        self.0 = after;
        Some(value)
    }
}

#[inline]
fn string_end(bytes: &[u8], quote: usize) -> Option<usize> {
    let mut at = quote + 1;
    loop {
        match bytes.get(at)? {
            b'"' => return Some(at + 1),
            b'\\' => at += 2,
            _ => at += 1,
        }
    }
}

fn nested_end(bytes: &[u8]) -> Option<usize> {
    let (mut at, mut depth) = (0, 0usize);
    loop {
        match bytes.get(at)? {
            b'"' => at = string_end(bytes, at)? - 1,
            b'{' | b'[' => depth += 1,
            b'}' | b']' if depth == 1 => return Some(at + 1),
            b'}' | b']' => depth -= 1,
            _ => {}
        }
        at += 1;
    }
}
