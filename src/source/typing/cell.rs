//! One cell's text, and what its file's format says about it.

use crate::plan::EmptyIsNull;

/// What a cell's quotes say about its type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Quotes {
    /// Nothing, as in CSV.
    Meaningless,
    /// A bare cell is a real number, boolean or date, and a quoted one is text that may still spell one.
    MarkText,
    /// As `MarkText`, but text is no number unless `read.types` says so, as in JSON.
    MarkStrings,
}

/// How one file's cells are to be taken.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Style {
    pub trim: bool,
    pub empty: EmptyIsNull,
    pub quotes: Quotes,
}

#[derive(Clone, Copy)]
pub struct Cell<'a> {
    /// Starts with the cell's text. What follows that lets short text be loaded in one step.
    pub onward: &'a [u8],
    pub len: usize,
    pub quoted: bool,
    /// Its text still has the `escape` characters in it. A doubled quote is a quote that escapes itself.
    pub escaped: bool,
    pub escape: u8,
    /// NULL under any option, as is the rest of a short row.
    pub absent: bool,
}

impl<'a> Cell<'a> {
    pub fn of(text: Option<&'a str>, quoted: bool) -> Self {
        let onward = text.unwrap_or_default().as_bytes();
        Self { onward, len: onward.len(), quoted, escaped: false, escape: b'"', absent: text.is_none() }
    }

    #[inline(always)]
    pub fn text(&self) -> &'a [u8] {
        &self.onward[..self.len]
    }

    pub fn to_text(self) -> String {
        let text = String::from_utf8_lossy(self.text());
        if !self.escaped {
            return text.into_owned();
        }
        let (mut plain, mut rest) = (String::with_capacity(text.len()), &*text);
        while let Some((before, after)) = rest.split_once(char::from(self.escape)) {
            // Before a letter or a digit, as in `\N` or a path, it is an ordinary character.
            let escaped = after.chars().next().filter(|next| !next.is_ascii_alphanumeric());
            plain.push_str(before);
            plain.push(escaped.unwrap_or(self.escape.into()));
            rest = &after[escaped.map_or(0, char::len_utf8)..];
        }
        plain + rest
    }
}

#[inline(always)]
pub fn without_spaces(mut text: &[u8]) -> &[u8] {
    while let [b' ', rest @ ..] = text {
        text = rest;
    }
    while let [rest @ .., b' '] = text {
        text = rest;
    }
    text
}
