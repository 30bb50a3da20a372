//! A Markdown code fence round a CSV file, as it is copied from a chat or a web page.

use std::ops::Range;

use super::bytes::Bytes;
use crate::error::{Result, fail};

const BACKTICKS: &str = "```";
const WINDOW: usize = 1 << 12;
/// A sentence or two may come before the fence.
const MOST_LINES_ABOVE: usize = 10;

pub struct Fence {
    /// The lines up to and including the opening one.
    pub lines_above: usize,
    /// Where the closing line starts.
    pub end: u64,
    pub has_text_after: bool,
}

impl Fence {
    pub fn find(bytes: &Bytes, start: u64) -> Result<Option<Self>> {
        let head = bytes.read_up_to(start, WINDOW)?;
        let Some((line, opening)) = opening_line(&head) else { return Ok(None) };
        let mut from = start + opening.end as u64 - 1;
        while let Some(line_end) = bytes.find(b"\n```", from)? {
            let end = line_end + 1;
            let rest = bytes.read_up_to(end, WINDOW)?;
            let (closing, after) = rest.split_at(memchr::memchr(b'\n', &rest).unwrap_or(rest.len()));
            if closing.trim_ascii().iter().all(|byte| *byte == b'`') {
                return Ok(Some(Self { lines_above: line + 1, end, has_text_after: !after.trim_ascii().is_empty() }));
            }
            from = end;
        }
        if head[..opening.start].trim_ascii().is_empty() {
            fail!(
                "the Markdown code fence that opens on line {} is never closed",
                line + 1,
                help = "copy the data again if it is cut off, or remove that line"
            );
        }
        Ok(None)
    }
}

/// Its number from 0, and its bytes with the line end.
fn opening_line(head: &[u8]) -> Option<(usize, Range<usize>)> {
    let mut at = 0;
    for (number, line) in head.split_inclusive(|byte| *byte == b'\n').take(MOST_LINES_ABOVE).enumerate() {
        let text = String::from_utf8_lossy(line);
        if text.starts_with(BACKTICKS) {
            let language = text.trim_start_matches('`').trim();
            // Further down, a bare fence may be a value, so it must name the format.
            let is_first = head[..at].trim_ascii().is_empty() && language.chars().all(char::is_alphanumeric);
            let names_format = ["csv", "tsv"].iter().any(|format| language.eq_ignore_ascii_case(format));
            return (is_first || names_format).then_some((number, at..at + line.len()));
        }
        // The fence may be inside a quoted field.
        if text.matches('"').count() % 2 == 1 {
            return None;
        }
        at += line.len();
    }
    None
}
