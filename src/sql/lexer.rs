//! Splits SQL into words, quoted text and comments by one dialect's rules, without knowing its grammar.

use crate::plan::Dialect::{self, BigQuery, Databricks, DuckDb, Postgres, Snowflake};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// A keyword, a name without quotes, or digits.
    Word,
    Text,
    QuotedName,
    Comment,
    /// `::`, or any other one character.
    Symbol,
}

#[derive(Clone, Copy, Debug)]
pub struct Token<'a> {
    pub kind: Kind,
    pub start: usize,
    /// As written, with its quotes.
    pub text: &'a str,
    /// False where the SQL ends inside it.
    pub is_closed: bool,
    quoting: Quoting<'a>,
}

#[derive(Clone, Copy, Debug, Default)]
struct Quoting<'a> {
    /// The letters before the quote, as in `E'…'`.
    prefix: &'a str,
    quote: &'a str,
    /// A backslash takes the next character with it.
    escapes: bool,
    /// Two quotes stand for one.
    doubles: bool,
    /// Escapes stay as they are written.
    is_raw: bool,
}

/// Without the white space.
pub fn tokens(sql: &str, dialect: Dialect) -> Vec<Token<'_>> {
    let (mut tokens, mut start, mut follows_escapes) = (Vec::new(), 0, false);
    loop {
        start = sql.len() - sql[start..].trim_start().len();
        let rest = &sql[start..];
        let Some(first) = rest.chars().next() else { return tokens };
        let word = &rest[..rest.find(|next| !is_in_word(next, dialect)).unwrap_or(rest.len())];
        let mut quoting = Quoting::default();
        let (kind, length) = if let Some(length) = comment_length(rest, dialect) {
            (Kind::Comment, length)
        } else if let Some((kind, found)) = opening(rest, word, dialect) {
            // PostgreSQL continues `E'a'` with the `'b'` on the next line.
            let continues = follows_escapes && dialect == Postgres && found.quote == "'";
            quoting = Quoting { escapes: found.escapes || continues, ..found };
            (kind, quoting.length(rest))
        } else if !word.is_empty() && first != '$' {
            (Kind::Word, Some(word.len()))
        } else {
            (Kind::Symbol, Some(if rest.starts_with("::") { 2 } else { first.len_utf8() }))
        };
        follows_escapes = quoting.escapes || follows_escapes && kind == Kind::Comment;
        let text = &rest[..length.unwrap_or(rest.len())];
        tokens.push(Token { kind, start, text, is_closed: length.is_some(), quoting });
        start += text.len();
    }
}

fn is_in_word(character: char, dialect: Dialect) -> bool {
    character.is_ascii_alphanumeric()
        || character == '_'
        || !character.is_ascii() && !character.is_whitespace()
        || character == '$' && !matches!(dialect, BigQuery | Databricks)
}

/// `None` where no comment starts, and `Some(None)` for one that runs to the end.
fn comment_length(rest: &str, dialect: Dialect) -> Option<Option<usize>> {
    let own_mark = match dialect {
        Snowflake => "//",
        BigQuery => "#",
        _ => "--",
    };
    if rest.starts_with("--") || rest.starts_with(own_mark) {
        return Some(rest.find(['\n', '\r']));
    }
    let (mut inside, mut depth) = (rest.strip_prefix("/*")?.as_bytes(), 1);
    while depth > 0 {
        (inside, depth) = match inside {
            [b'*', b'/', after @ ..] => (after, depth - 1),
            [b'/', b'*', after @ ..] if !matches!(dialect, Snowflake | BigQuery) => (after, depth + 1),
            [_, after @ ..] => (after, depth),
            [] => return Some(None),
        };
    }
    Some(Some(rest.len() - inside.len()))
}

/// The quoted text or name that starts here, if one does. `word` is the word that starts here.
fn opening<'a>(rest: &'a str, word: &'a str, dialect: Dialect) -> Option<(Kind, Quoting<'a>)> {
    if let Some(after) = word.strip_prefix('$') {
        let tag = &after[..after.find('$')?];
        let is_tag = tag.is_empty() || dialect != Snowflake && !tag.starts_with(|first: char| first.is_ascii_digit());
        return is_tag.then(|| (Kind::Text, Quoting { quote: &rest[..tag.len() + 2], ..Quoting::default() }));
    }
    let is_any = |prefixes: &[&str]| prefixes.iter().any(|prefix| word.eq_ignore_ascii_case(prefix));
    let is_raw = is_any(&["r", "rb", "br"]) && matches!(dialect, BigQuery | Databricks);
    let is_escaped = is_any(&["e"]) && matches!(dialect, Postgres | DuckDb);
    if !(word.is_empty() || is_raw || is_escaped) {
        return None;
    }
    let after = &rest[word.len()..];
    let quotes = ["'''", "\"\"\"", "'", "\"", "`"].into_iter().skip(if dialect == BigQuery { 0 } else { 2 });
    let quote = quotes.into_iter().find(|quote| after.starts_with(quote))?;
    let is_name = quote == "`" || quote == "\"" && !matches!(dialect, BigQuery | Databricks);
    let escapes = match dialect {
        BigQuery => true,
        Snowflake | Databricks => !is_name && !is_raw,
        Postgres | DuckDb => is_escaped,
    };
    let quoting = Quoting { prefix: word, quote, escapes, doubles: dialect != BigQuery && !is_raw, is_raw };
    (!is_name || word.is_empty()).then_some((if is_name { Kind::QuotedName } else { Kind::Text }, quoting))
}

impl Quoting<'_> {
    fn length(&self, token: &str) -> Option<usize> {
        let mut rest = &token[self.prefix.len() + self.quote.len()..];
        loop {
            if let Some(after) = rest.strip_prefix(self.quote) {
                match after.strip_prefix(self.quote).filter(|_| self.doubles) {
                    Some(more) => rest = more,
                    None => return Some(token.len() - after.len()),
                }
                continue;
            }
            let mut characters = rest.chars();
            if characters.next()? == '\\' && self.escapes {
                characters.next()?;
            }
            rest = characters.as_str();
        }
    }
}

impl Token<'_> {
    pub fn end(&self) -> usize {
        self.start + self.text.len()
    }

    /// Whether it is this keyword or symbol.
    pub fn is(&self, word: &str) -> bool {
        self.text.eq_ignore_ascii_case(word)
    }

    /// The name that it spells, if it could be one.
    pub fn name(&self, dialect: Dialect) -> Option<String> {
        match self.kind {
            Kind::Word if !self.text.starts_with(|first: char| first.is_ascii_digit()) => Some(self.text.to_owned()),
            Kind::QuotedName => self.value(dialect).ok(),
            _ => None,
        }
    }

    /// What closed quotes hold. The error is an escape that the dialect lacks.
    pub fn value(&self, dialect: Dialect) -> Result<String, String> {
        let Quoting { prefix, quote, escapes, doubles, is_raw } = self.quoting;
        let mut rest = self.text.get(prefix.len() + quote.len()..self.text.len() - quote.len()).unwrap_or_default();
        let mut value = String::new();
        while let Some(next) = rest.chars().next() {
            rest = &rest[next.len_utf8()..];
            if next == '\\' && escapes && !is_raw {
                let shown = || format!("\\{}", String::from_iter(rest.chars().take(1)));
                let (character, length) = escape(rest, dialect).ok_or_else(shown)?;
                value.push(character);
                rest = &rest[length..];
            } else {
                value.push(next);
                rest = rest.strip_prefix(quote).filter(|_| doubles && quote.starts_with(next)).unwrap_or(rest);
            }
        }
        Ok(value)
    }

    /// A value as it must be written to continue these open quotes. `None` where they can't hold it.
    pub fn continued_by(&self, value: &str) -> Option<String> {
        let Quoting { quote, escapes, doubles, is_raw, .. } = self.quoting;
        let backslashes = |text: &str| text.len() - text.trim_end_matches('\\').len();
        if escapes && !is_raw {
            let escaped = value.replace('\\', r"\\").replace('\n', r"\n").replace('\r', r"\r");
            // Spark replaces `${name}` before it parses, even inside quotes.
            let escaped = escaped.replace(&quote[..1], &format!(r"\{}", &quote[..1])).replace("${", r"$\u007B");
            return backslashes(self.text).is_multiple_of(2).then_some(escaped);
        }
        if doubles {
            return Some(value.replace(quote, &quote.repeat(2)));
        }
        let could_close = value.contains(&quote[..1]) || self.text[quote.len()..].ends_with('$');
        let is_altered = is_raw && (value.contains("${") || value.contains(['\n', '\r']) || value.ends_with('\\'));
        (!could_close && !is_altered).then(|| value.to_owned())
    }
}

/// The character that a backslash and the start of `rest` stand for, and how many bytes of `rest` that takes.
fn escape(rest: &str, dialect: Dialect) -> Option<(char, usize)> {
    let coded = |start: usize, end: usize, radix: u32| {
        let digits = rest.get(start..end).filter(|digits| digits.chars().all(|digit| digit.is_digit(radix)))?;
        Some((char::from_u32(u32::from_str_radix(digits, radix).ok()?)?, end))
    };
    let first = rest.chars().next()?;
    let known = match (first, dialect) {
        ('n', _) => Some(('\n', 1)),
        ('r', _) => Some(('\r', 1)),
        ('t', _) => Some(('\t', 1)),
        ('b', _) => Some(('\u{8}', 1)),
        ('\\' | '\'' | '"' | '`' | '?', _) => Some((first, 1)),
        ('u', _) => coded(1, 5, 16),
        ('U', _) if dialect != Snowflake => coded(1, 9, 16),
        ('0'..='7', Postgres | DuckDb) => (1..=3).rev().find_map(|end| coded(0, end, 8)),
        ('0', Snowflake | Databricks) => coded(0, 3, 8).or(Some(('\0', 1))),
        ('0'..='3', _) => coded(0, 3, 8),
        // The backslash stays, for LIKE.
        ('%' | '_', Databricks) => Some(('\\', 0)),
        ('Z', Databricks) => Some(('\u{1a}', 1)),
        (_, Databricks) => None,
        ('f', _) => Some(('\u{c}', 1)),
        ('x', _) => coded(1, 3, 16),
        ('a', BigQuery) => Some(('\u{7}', 1)),
        ('v', BigQuery) => Some(('\u{b}', 1)),
        _ => None,
    };
    known.or((dialect != BigQuery).then_some((first, first.len_utf8())))
}
