//! Takes numbers and words off the front of text. Where there is no match, the text is left as it was.

use super::number::leading_digits;

/// The value of two digits.
#[inline(always)]
pub fn pair(tens: u8, ones: u8) -> Option<u32> {
    let (tens, ones) = (tens.wrapping_sub(b'0'), ones.wrapping_sub(b'0'));
    ((tens < 10) & (ones < 10)).then(|| u32::from(tens) * 10 + u32::from(ones))
}

/// A number of `least` to `most` digits.
pub fn take_number(text: &mut &[u8], least: usize, most: usize) -> Option<u32> {
    let length = leading_digits(text).min(most);
    if length < least {
        return None;
    }
    let digits = text.split_off(..length)?;
    Some(digits.iter().fold(0, |sum, digit| sum * 10 + u32::from(digit - b'0')))
}

/// In any letter case.
pub fn take(text: &mut &[u8], prefix: &str) -> bool {
    let found = text.get(..prefix.len()).is_some_and(|start| start.eq_ignore_ascii_case(prefix.as_bytes()));
    if found {
        *text = &text[prefix.len()..];
    }
    found
}

pub fn take_while<'a>(text: &mut &'a [u8], test: impl Fn(&u8) -> bool) -> &'a [u8] {
    let (taken, rest) = text.split_at(text.iter().take_while(|byte| test(byte)).count());
    *text = rest;
    taken
}

/// The position of the name that the next word spells, in full or cut to three letters or more.
pub fn take_name(text: &mut &[u8], names: &[&str]) -> Option<usize> {
    let mut rest = *text;
    let word = take_while(&mut rest, u8::is_ascii_alphabetic);
    let is_start =
        |name: &&str| name.as_bytes().get(..word.len()).is_some_and(|start| start.eq_ignore_ascii_case(word));
    let position = names.iter().position(is_start).filter(|_| word.len() >= 3)?;
    *text = rest;
    Some(position)
}
