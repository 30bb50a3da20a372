//! Copies JSON records into rows of cells on all cores, while they are valid and have only keys that are known.
//!
//! It stops at any other record, which the reader then takes alone, to learn its keys or to say what is wrong with it.

use std::ops::Range;

use rayon::prelude::*;
use serde_json::value::RawValue;

use super::bytes::{Bytes, SpoolWriter};
use super::delimited::{JsonColumn, JsonDetails, push_quoted, with_bytes};
use super::digits::non_digits;
use super::json_text::minified;
use crate::error::Result;
use crate::runtime::Progress;

/// Tests use short segments, so that small files cross many boundaries.
pub const SEGMENT_BYTES: u64 = if cfg!(test) { 200 } else { 1 << 19 };

/// How far it got. A record may start at `end`.
pub struct Copied {
    pub end: u64,
    pub records: u64,
}

struct Segment {
    copied: Copied,
    rows: Vec<u8>,
    columns: Vec<JsonColumn>,
    longest_record: usize,
}

/// Appends a value, as JSON has it, as a cell. `None` for a string with half of a surrogate pair.
#[inline]
pub fn push_value(row: &mut Vec<u8>, raw: &str, has_escape: bool, column: &mut JsonColumn) -> Option<()> {
    match raw.as_bytes()[0] {
        b'n' => return Some(()),
        b'{' | b'[' => {
            column.has_nested = true;
            push_quoted(row, &minified(raw));
            return Some(());
        }
        b'"' if has_escape => push_quoted(row, &serde_json::from_str::<String>(raw).ok()?),
        b'"' | b't' | b'f' => row.extend_from_slice(raw.as_bytes()),
        b'N' => {
            column.has_nan = true;
            row.extend_from_slice(raw.as_bytes());
        }
        _ => {
            let has = |wanted: u8| raw.bytes().any(|byte| byte | 0x20 == wanted);
            column.has_respelled = column.has_respelled || has(b'e') || has(b'.') && has_spare_digits(raw.as_bytes());
            row.extend_from_slice(raw.as_bytes());
        }
    }
    column.has_scalars = true;
    column.has_false |= matches!(raw, "false" | "0" | "\"false\"");
    column.has_bare |= !raw.starts_with('"');
    Some(())
}

/// For a number with a fraction: whether a float would be written otherwise.
#[inline(always)]
fn has_spare_digits(number: &[u8]) -> bool {
    number.len() > 16 || number.ends_with(b"0") && !number.ends_with(b".0")
}

/// A record must start at `start`.
pub fn copy_records(
    bytes: &Bytes,
    start: u64,
    details: &mut JsonDetails,
    copy: &mut SpoolWriter,
    progress: &Progress,
) -> Result<Copied> {
    let keys = Vec::from_iter(details.keys.iter().map(|key| Key::new(&crate::plan::json_string(key))));
    let mut whole = Copied { end: start, records: 0 };
    // The first rounds are small, as all of a round past an odd record is wasted.
    let mut round = rayon::current_num_threads();
    let mut is_stopped = false;
    while !is_stopped && whole.end < bytes.len() {
        progress.check()?;
        let parser = Parser { details, keys: &keys };
        let mut ranges: Vec<Range<u64>> = Vec::new();
        let mut at = whole.end;
        while ranges.len() < round && at < bytes.len() {
            ranges.push(at..parser.likely_start(bytes, at + SEGMENT_BYTES)?);
            at = ranges[ranges.len() - 1].end;
        }
        let segment = |range: &Range<u64>| {
            let mut segment = with_bytes(bytes, range.clone(), |text| Ok(parser.segment(text, range.start)))?;
            Ok((copy.set_aside(&std::mem::take(&mut segment.rows))?, segment))
        };
        let segments = ranges.par_iter().with_max_len(1).map(segment).collect::<Result<Vec<_>>>()?;
        for ((rows, segment), range) in segments.into_iter().zip(ranges) {
            details.columns.iter_mut().zip(segment.columns).for_each(|(own, found)| own.merge(found));
            details.longest_record = details.longest_record.max(segment.longest_record);
            whole = Copied { end: segment.copied.end, records: whole.records + segment.copied.records };
            copy.push_piece(rows)?;
            // Only a segment that ends with a whole record shows that the next one starts with one.
            is_stopped = whole.end < range.end;
            if is_stopped {
                break;
            }
        }
        round = (2 * round).min(32 * rayon::current_num_threads());
    }
    Ok(whole)
}

struct Parser<'a> {
    details: &'a JsonDetails,
    keys: &'a [Key],
}

/// A key as JSON, with its colon.
struct Key {
    text: String,
    /// Its first 16 bytes, and which of those it has.
    start: u128,
    mask: u128,
}

impl Key {
    fn new(quoted: &str) -> Self {
        let text = format!("{quoted}:");
        let padded = |of: fn(u8) -> u8| {
            u128::from_le_bytes(std::array::from_fn(|at| text.as_bytes().get(at).copied().map_or(0, of)))
        };
        Self { start: padded(|byte| byte), mask: padded(|_| 0xff), text }
    }

    /// Without the colon.
    fn quoted(&self) -> &[u8] {
        &self.text.as_bytes()[..self.text.len() - 1]
    }

    /// `None` unless the text starts with it.
    #[inline(always)]
    fn length_in(&self, text: &[u8]) -> Option<usize> {
        let starts_alike = u128::from_le_bytes(*text.first_chunk()?) & self.mask == self.start;
        (starts_alike && (self.text.len() <= 16 || text.starts_with(self.text.as_bytes()))).then_some(self.text.len())
    }
}

/// A value as it is written, and whether it is a string with an escape.
type Raw<'t> = (&'t str, bool);

impl Parser<'_> {
    /// A guess at where the first record from `from` on starts.
    fn likely_start(&self, bytes: &Bytes, from: u64) -> Result<u64> {
        if from >= bytes.len() {
            return Ok(bytes.len());
        }
        let first_key = self.keys.first().map_or(&[][..], Key::quoted);
        for length in [1 << 12, 1 << 16] {
            let window = bytes.read_up_to(from, length)?;
            // Objects in a list inside a record are between commas too, but seldom have its first key.
            let opens_record = |at: &usize| {
                window.get(*at) == Some(&b'{')
                    && (!self.details.is_array || window[after_space(&window, at + 1)..].starts_with(first_key))
            };
            let after_objects = memchr::memchr_iter(b'}', &window).map(|end| self.after_separator(&window, end + 1));
            if let Some(start) = after_objects.flatten().find(opens_record) {
                return Ok(from + start as u64);
            }
        }
        Ok(from)
    }

    fn after_separator(&self, text: &[u8], at: usize) -> Option<usize> {
        let at = after_space(text, at);
        if self.details.is_array { (text.get(at) == Some(&b',')).then(|| after_space(text, at + 1)) } else { Some(at) }
    }

    fn segment(&self, bytes: &[u8], start: u64) -> Segment {
        let text = simdutf8::basic::from_utf8(bytes).ok().or_else(|| bytes.utf8_chunks().next().map(|own| own.valid()));
        let text = text.unwrap_or_default();
        let mut segment = Segment {
            copied: Copied { end: start, records: 0 },
            rows: Vec::with_capacity(text.len()),
            columns: vec![JsonColumn::default(); self.keys.len()],
            longest_record: 0,
        };
        let (mut at, mut values) = (0, Vec::new());
        loop {
            let Segment { rows, columns, .. } = &mut segment;
            let row_start = rows.len();
            let end = self.usual_record(text.as_bytes(), at, rows, columns).or_else(|| {
                rows.truncate(row_start);
                let end = self.record(text, at, &mut values)?;
                push_row(rows, &values, columns).map(|()| end)
            });
            let Some((end, next)) = end.and_then(|end| Some((end, self.after_separator(bytes, end)?))) else {
                rows.truncate(row_start);
                break;
            };
            segment.longest_record = segment.longest_record.max(end - at);
            segment.copied = Copied { end: start + next as u64, records: segment.copied.records + 1 };
            at = next;
        }
        segment
    }

    /// Copies a record that has all the keys in their order, and only plain values. Gives where it ends. What it has
    /// noted of a record that it gives up on holds all the same.
    #[inline(always)]
    fn usual_record(&self, text: &[u8], start: usize, row: &mut Vec<u8>, columns: &mut [JsonColumn]) -> Option<usize> {
        const SHORT: usize = 32;
        let (mut at, mut before) = (start, b'{');
        for (key, column) in self.keys.iter().zip(columns) {
            if text.get(at) != Some(&before) {
                return None;
            }
            at = after_space(text, at + 1);
            at = after_space(text, at + key.length_in(&text[at..])?);
            let rest = &text[at..];
            let (length, kept) = match *rest.first()? {
                b'"' => plain_string(rest).map(|length| (length, length))?,
                b'n' if rest.starts_with(b"null") => (4, 0),
                b't' if rest.starts_with(b"true") => (4, 4),
                b'f' if rest.starts_with(b"false") => (5, 5),
                _ => {
                    let (length, has_fraction) = plain_number(rest)?;
                    column.has_respelled |= has_fraction && has_spare_digits(&rest[..length]);
                    (length, length)
                }
            };
            column.has_scalars |= kept > 0;
            column.has_bare |= (kept > 0) & (rest[0] != b'"');
            // A copy of a fixed size needs no call.
            let end = row.len() + kept;
            match rest.first_chunk::<SHORT>().filter(|_| kept <= SHORT) {
                Some(short) => row.extend_from_slice(short),
                None => row.extend_from_slice(&rest[..kept]),
            }
            row.truncate(end);
            row.push(b',');
            (at, before) = (at + length, b',');
        }
        *row.last_mut().filter(|_| before == b',')? = b'\n';
        (text.get(at) == Some(&b'}')).then_some(at + 1)
    }

    /// Gives where the record ends, and leaves its values by column.
    fn record<'t>(&self, text: &'t str, start: usize, values: &mut Vec<Option<Raw<'t>>>) -> Option<usize> {
        let bytes = text.as_bytes();
        let past = |at: usize, mark: u8| (bytes.get(at) == Some(&mark)).then(|| after_space(bytes, at + 1));
        let (mut at, mut column) = (past(start, b'{')?, 0);
        values.clear();
        if bytes.get(at) == Some(&b'}') {
            return Some(at + 1);
        }
        loop {
            // Records mostly have their keys in one order.
            at = match self.keys.get(column).map(Key::quoted).filter(|key| bytes[at..].starts_with(key)) {
                Some(key) => at + key.len(),
                None => {
                    let (key, _) = value(text, at)?;
                    column = self.details.keys.get_index_of(&*super::json_text::string(key)?)?;
                    at + key.len()
                }
            };
            at = past(after_space(bytes, at), b':')?;
            let raw = value(text, at)?;
            if column >= values.len() {
                values.resize(column, None);
                values.push(Some(raw));
            } else if values[column].replace(raw).is_some() {
                return None;
            }
            at = after_space(bytes, at + raw.0.len());
            if bytes.get(at) == Some(&b'}') {
                return Some(at + 1);
            }
            (at, column) = (past(at, b',')?, column + 1);
        }
    }
}

/// All of the row or none.
fn push_row(rows: &mut Vec<u8>, values: &[Option<Raw>], columns: &mut [JsonColumn]) -> Option<()> {
    let start = rows.len();
    for (value, column) in values.iter().zip(columns) {
        if value.is_some_and(|(raw, has_escape)| push_value(rows, raw, has_escape, column).is_none()) {
            rows.truncate(start);
            return None;
        }
        rows.push(b',');
    }
    rows.truncate(rows.len() - usize::from(!values.is_empty()));
    rows.push(b'\n');
    Some(())
}

#[inline(always)]
fn after_space(text: &[u8], mut at: usize) -> usize {
    while let Some(b' ' | b'\t' | b'\r' | b'\n') = text.get(at) {
        at += 1;
    }
    at
}

/// The valid value that starts at `at`. Only the plainest are told without the parser.
#[inline(always)]
fn value(text: &str, at: usize) -> Option<Raw<'_>> {
    let rest = &text.as_bytes()[at..];
    let plain = match rest.first()? {
        b'"' => plain_string(rest),
        b'-' | b'0'..=b'9' => plain_number(rest).map(|(length, _)| length),
        _ if rest.starts_with(b"null") || rest.starts_with(b"true") => Some(4),
        _ => rest.starts_with(b"false").then_some(5),
    };
    match plain {
        Some(length) => Some((text.get(at..at + length)?, false)),
        None => parsed(text.get(at..)?),
    }
}

#[inline(never)]
fn parsed(text: &str) -> Option<Raw<'_>> {
    let raw = serde_json::Deserializer::from_str(text).into_iter::<&RawValue>().next()?.ok()?.get();
    Some((raw, raw.starts_with('"') && raw.contains('\\')))
}

/// The length of a string without an escape or a control character. It looks at eight bytes at a time.
#[inline(always)]
fn plain_string(text: &[u8]) -> Option<usize> {
    const ONES: u64 = u64::MAX / 255;
    let mut at = 1;
    loop {
        let word = u64::from_le_bytes(*text[at..].first_chunk()?);
        let below = |word: u64, bound: u8| word.wrapping_sub(ONES * u64::from(bound)) & !word & (ONES << 7);
        let equal = |byte: u8| below(word ^ (ONES * u64::from(byte)), 1);
        // A borrow can mark a later byte wrongly, but never the first one.
        let stops = equal(b'"') | equal(b'\\') | below(word, b' ');
        if stops != 0 {
            at += stops.trailing_zeros() as usize / 8;
            return (text[at] == b'"').then_some(at + 1);
        }
        at += 8;
    }
}

/// The length of a number without an exponent, and whether it has a fraction.
#[inline(always)]
fn plain_number(text: &[u8]) -> Option<(usize, bool)> {
    let digits = |at: usize| Some(digits_at_start(&text[at..])).filter(|count| *count > 0);
    let sign = usize::from(text[0] == b'-');
    let mut end = sign + digits(sign).filter(|count| *count == 1 || text[sign] != b'0')?;
    let has_fraction = text.get(end) == Some(&b'.');
    if has_fraction {
        end += 1 + digits(end + 1)?;
    }
    (!matches!(text.get(end), Some(b'e' | b'E'))).then_some((end, has_fraction))
}

/// It looks at 16 bytes at once.
#[inline(always)]
fn digits_at_start(text: &[u8]) -> usize {
    match text.first_chunk().map_or(0, non_digits) {
        0 => text.iter().take_while(|byte| byte.is_ascii_digit()).count(),
        others => others.trailing_zeros() as usize,
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #[test]
        fn a_value_is_taken_exactly_where_the_parser_takes_it(
            written in r#""(\\[un"\\]|d8|00|[aé !#\]\x00\x1f\x7f\t"]){0,20}"|-?[0-9]{0,3}\.?[0-9]{0,2}([eE][+-]?[0-9]?)?|nul|null|true|false|NaN|\[1,?\]"#,
            after in "(, \"a\": 1)?\\}",
        ) {
            let text = written + &after;
            let ends_well = |raw: &Raw| text[raw.0.len()..].starts_with([',', '}']);
            prop_assert_eq!(value(&text, 0).filter(ends_well), parsed(&text).filter(ends_well));
        }
    }
}
