//! The functions on one text, with exactly the plan's meaning.

use std::fmt::Write;

use md5::{Digest, Md5};

use crate::plan::{Function, LikePart, Side, Value};

/// `rest` are the further arguments, none of them NULL.
pub fn apply(function: &Function, text: &str, rest: &[Value]) -> Option<Value> {
    let needle = || rest.first()?.as_text();
    Some(match function {
        Function::Position => {
            Value::Integer(text.find(needle()?).map_or(0, |byte| text[..byte].chars().count() as i64 + 1))
        }
        Function::StartsWith => Value::Boolean(text.starts_with(needle()?)),
        Function::EndsWith => Value::Boolean(text.ends_with(needle()?)),
        Function::Contains => Value::Boolean(text.contains(needle()?)),
        _ => Value::Text(edited(function, text, rest, &mut String::new())?.to_owned()),
    })
}

/// For the functions that give text: a piece of the text itself, or what they have written in `buffer`.
pub fn edited<'a>(function: &Function, text: &'a str, rest: &[Value], buffer: &'a mut String) -> Option<&'a str> {
    let word = |index: usize| rest.get(index).and_then(Value::as_text);
    let count = |index: usize| rest.get(index).and_then(Value::as_decimal).map(|number| number.units);
    let is_ascii = text.is_ascii();
    let length = || if is_ascii { text.len() } else { text.chars().count() } as i128;
    let byte = |position: i128| match position.clamp(0, text.len() as i128) as usize {
        position if is_ascii => position,
        position => text.char_indices().nth(position).map_or(text.len(), |(byte, _)| byte),
    };
    let between = |start: i128, end: i128| Some(&text[byte(start.min(end))..byte(end)]);
    buffer.clear();
    match function {
        Function::Lower if is_ascii => {
            buffer.push_str(text);
            buffer.make_ascii_lowercase();
        }
        Function::Upper if is_ascii => {
            buffer.push_str(text);
            buffer.make_ascii_uppercase();
        }
        Function::Lower => *buffer = lower_case(text),
        Function::Upper => buffer.extend(text.chars().map(upper_case)),
        Function::Trim(side) => {
            let listed = word(0);
            let unwanted =
                |character| listed.map_or(is_space_separator(character), |listed| listed.contains(character));
            let text = if *side == Side::Trailing { text } else { text.trim_start_matches(unwanted) };
            return Some(if *side == Side::Leading { text } else { text.trim_end_matches(unwanted) });
        }
        Function::Substring => {
            let start = if count(0)? < 0 { length() + count(0)? } else { count(0)? - 1 };
            let end = start + count(1).unwrap_or(i64::MAX.into());
            return between(start.min(end), start.max(end));
        }
        Function::Left => return between(0, if count(0)? < 0 { length() + count(0)? } else { count(0)? }),
        Function::Right => return between(if count(0)? < 0 { -count(0)? } else { length() - count(0)? }, length()),
        Function::Replace if word(0)?.is_empty() || !text.contains(word(0)?) => return Some(text),
        Function::Replace => *buffer = text.replace(word(0)?, word(1)?),
        Function::PadLeft | Function::PadRight => {
            buffer.extend(word(1)?.chars().cycle().take((count(0)? - length()).max(0) as usize));
            buffer.insert_str(if *function == Function::PadLeft { buffer.len() } else { 0 }, between(0, count(0)?)?);
        }
        Function::SplitPart => {
            let parts = || word(0).map(|separator| text.split(separator));
            let index = if count(1)? < 0 { parts()?.count() as i128 + count(1)? } else { count(1)? - 1 };
            return Some(usize::try_from(index).ok().and_then(|index| parts()?.nth(index)).unwrap_or_default());
        }
        Function::RegexExtract(pattern) => {
            return Some(
                pattern.regex().captures(text).and_then(|found| found.get(1)).map_or("", |part| part.as_str()),
            );
        }
        Function::Md5 => write!(buffer, "{:032x}", u128::from_be_bytes(Md5::digest(text).into())).ok()?,
        Function::RegexReplace { pattern, replacement, all } => {
            buffer.push_str(&pattern.regex().replacen(text, usize::from(!all), regex::NoExpand(replacement)));
        }
        _ => return None,
    }
    Some(buffer)
}

pub fn lower_case(text: &str) -> String {
    if text.is_ascii() {
        return text.to_ascii_lowercase();
    }
    text.chars().map(|character| character.to_lowercase().next().unwrap_or(character)).collect()
}

fn upper_case(character: char) -> char {
    let mut upper = character.to_uppercase();
    match (character, upper.len()) {
        ('ß', _) => 'ẞ',
        (_, 1) => upper.next().unwrap_or(character),
        _ => character,
    }
}

fn is_space_separator(character: char) -> bool {
    matches!(character, ' ' | '\u{a0}' | '\u{1680}' | '\u{2000}'..='\u{200a}' | '\u{202f}' | '\u{205f}' | '\u{3000}')
}

/// Backtracks to the latest `%` only, which is enough and keeps it from going exponential.
pub fn is_like(text: &str, pattern: &[LikePart]) -> bool {
    let (mut rest, mut part) = (text, 0);
    let mut retry: Option<(&str, usize)> = None;
    loop {
        let matched = match pattern.get(part) {
            None if rest.is_empty() => return true,
            None => None,
            Some(LikePart::Many) if part + 1 == pattern.len() => return true,
            Some(LikePart::Many) => {
                retry = Some((rest, part + 1));
                Some(rest)
            }
            Some(LikePart::One) => after_first(rest),
            Some(LikePart::Text(expected)) => rest.strip_prefix(expected.as_str()),
        };
        (rest, part) = match matched {
            Some(rest) => (rest, part + 1),
            None => {
                retry = retry.and_then(|(rest, part)| Some((after_first(rest)?, part)));
                let Some(again) = retry else { return false };
                again
            }
        };
    }
}

fn after_first(text: &str) -> Option<&str> {
    text.chars().next().map(|first| &text[first.len_utf8()..])
}
