//! Text to a syntax tree, within limits, and errors that point into the text.

use sqlparser::ast::{self, Statement};
use sqlparser::dialect::GenericDialect;
use sqlparser::parser::{Parser, ParserError};
use sqlparser::tokenizer::{Location, Span, Token, TokenWithSpan, Tokenizer};
use unicode_width::UnicodeWidthStr;

use crate::error::{Error, Result, fail, invalid};
use crate::plan::{Dialect, Expr};
use crate::runtime::panic::contain_panic;
use crate::sql::lexer::{self, Kind};
use crate::text::{printable, shortened};

pub const MAX_DEPTH: usize = 128;
const MAX_TOKENS: usize = 20_000;
const MAX_NODES: usize = 50_000;
/// The parser's trees are as deep as a chain of operators is long, and dropping one recurses.
const STACK_BYTES: usize = 256 << 20;

pub fn expression<T: Send>(
    text: &str,
    written_for: Option<Dialect>,
    bind: impl FnOnce(&ast::Expr) -> Result<T> + Send,
) -> Result<T> {
    on_deep_stack(|| {
        let mut parser = parser(text, written_for)?;
        let tree = parser.parse_expr().map_err(|error| syntax_error(&error, text))?;
        expect_end(&mut parser, text, invalid!("invalid SQL: expected one expression, but the text goes on"))?;
        bind(&tree)
    })
}

pub fn query<T: Send>(
    text: &str,
    written_for: Option<Dialect>,
    bind: impl FnOnce(&ast::Query) -> Result<T> + Send,
) -> Result<T> {
    on_deep_stack(|| {
        let mut parser = parser(text, written_for)?;
        let first = parser.peek_token();
        let Statement::Query(tree) = parser.parse_statement().map_err(|error| syntax_error(&error, text))? else {
            return Err(marked(invalid!("only a query is allowed, not {}", first.token), text, first.span));
        };
        let ended = parser.peek_token().token == Token::SemiColon;
        let error = match ended {
            true => invalid!("invalid SQL: several statements are not allowed", help = "keep one query"),
            false => invalid!("invalid SQL: the query ends before this"),
        };
        expect_end(&mut parser, text, error)?;
        bind(&tree)
    })
}

fn on_deep_stack<T: Send>(work: impl FnOnce() -> Result<T> + Send) -> Result<T> {
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, || contain_panic(work));
        let thread = thread.map_err(|error| Error::io("can't start a thread to read SQL", &error))?;
        thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}

/// The tokens of `source`, which is the text itself or the text with blanks in it.
fn plain_tokens(source: &str, text: &str) -> Result<Vec<TokenWithSpan>> {
    Tokenizer::new(&GenericDialect, source).tokenize_with_location().map_err(|error| {
        marked(invalid!("invalid SQL: {}", error.message), text, Span::new(error.location, error.location))
    })
}

/// Quotes and comments are read by the dialect's rules, and the parser's own tokenizer sees blanks in their place.
fn dialect_tokens(text: &str, dialect: Dialect) -> Result<Vec<TokenWithSpan>> {
    let (mut blanked, mut tokens, mut done, mut location) = (String::new(), Vec::new(), 0, Location::new(1, 1));
    let (all, mut follows_operand) = (closed_tokens(text, dialect)?, false);
    for token in all {
        let is_operator = dialect == Dialect::Databricks && follows_operand && token.is("DIV");
        follows_operand = token.kind != Kind::Symbol || token.is(")");
        let value = || {
            token.value(dialect).map_err(|escape| {
                let error = invalid!(
                    "{escape} is no escape in {}",
                    dialect.name(),
                    help = "write r'…', or double the backslash"
                );
                marked_token(error, text, &token)
            })
        };
        let own = match token.kind {
            Kind::Word if is_operator => Some(Token::DuckIntDiv),
            Kind::Word | Kind::Symbol => continue,
            Kind::Comment => None,
            Kind::Text => Some(Token::SingleQuotedString(value()?)),
            Kind::QuotedName => Some(Token::make_word(&value()?, token.text.chars().next())),
        };
        let start = after(location, &text[done..token.start]);
        blanked.push_str(&text[done..token.start]);
        blanked.extend(token.text.chars().map(|character| if character == '\n' { character } else { ' ' }));
        (done, location) = (token.end(), after(start, token.text));
        tokens.extend(own.map(|own| TokenWithSpan::at(own, start, location)));
    }
    tokens.extend(plain_tokens(&(blanked + &text[done..]), text)?);
    tokens.sort_by_key(|token| token.span.start);
    Ok(tokens)
}

/// The tokens of a text in which every quote and comment ends.
pub fn closed_tokens(text: &str, dialect: Dialect) -> Result<Vec<lexer::Token<'_>>> {
    let tokens = lexer::tokens(text, dialect);
    match tokens.last().filter(|last| !last.is_closed && (last.kind != Kind::Comment || last.text.starts_with("/*"))) {
        Some(open) => {
            Err(marked_token(invalid!("invalid SQL: in {} this is never closed", dialect.name()), text, open))
        }
        None => Ok(tokens),
    }
}

fn after(start: Location, text: &str) -> Location {
    text.chars().fold(start, |Location { line, column }, character| match character {
        '\n' => Location::new(line + 1, 1),
        _ => Location::new(line, column + 1),
    })
}

pub fn marked_token(error: Error, text: &str, token: &lexer::Token) -> Error {
    let start = after(Location::new(1, 1), &text[..token.start]);
    marked(error, text, Span::new(start, after(start, token.text)))
}

/// A line with a caret under the character at this position, from 0.
pub fn excerpt(line: &str, position: usize) -> String {
    let place = Location::new(1, position as u64 + 1);
    underlined(line, Span::new(place, place))
}

fn parser(text: &str, written_for: Option<Dialect>) -> Result<Parser<'static>> {
    let tokens = written_for.map_or_else(|| plain_tokens(text, text), |dialect| dialect_tokens(text, dialect))?;
    // Long lists of values are flat, so they don't count.
    let nests = |token: &Token| {
        !matches!(token, Token::Whitespace(_) | Token::Comma | Token::Number(..) | Token::SingleQuotedString(_))
    };
    if tokens.iter().filter(|token| nests(&token.token)).count() > MAX_TOKENS {
        fail!(
            "the SQL has more than {MAX_TOKENS} words and operators, which is the limit",
            help = "split it into several checks"
        );
    }
    Ok(Parser::new(&GenericDialect)
        .with_recursion_limit(MAX_DEPTH)
        .with_tokens_with_locations(super::tokens::mended(tokens, written_for)))
}

fn expect_end(parser: &mut Parser, text: &str, error: Error) -> Result<()> {
    while parser.consume_token(&Token::SemiColon) {}
    let next = parser.peek_token();
    if next.token == Token::EOF { Ok(()) } else { Err(marked(error, text, next.span)) }
}

fn syntax_error(error: &ParserError, text: &str) -> Error {
    let (ParserError::ParserError(message) | ParserError::TokenizerError(message)) = error else {
        return too_deep();
    };
    let place = |place: &str| {
        let (line, column) = place.split_once(", Column: ")?;
        Some(Location::new(line.parse().ok()?, column.parse().ok()?))
    };
    let last_line = text.trim_end().lines().last().unwrap_or_default();
    let end = Location::new(text.trim_end().lines().count().max(1) as u64, last_line.chars().count() as u64 + 1);
    let (cause, location) = match message.rsplit_once(" at Line: ") {
        Some((cause, location)) => (cause, place(location).unwrap_or(end)),
        None => (message.as_str(), end),
    };
    let cause =
        cause.replace("Expected:", "expected").replace("found: EOF", "but the text ends").replace("found:", "found");
    marked(invalid!("invalid SQL: {cause}"), text, Span::new(location, location))
}

pub fn unsupported(construct: impl std::fmt::Display) -> Error {
    invalid!("{} is not supported", shortened(&construct.to_string(), 80), help = "`rowcall rules sql` lists what is")
}

pub fn too_deep() -> Error {
    invalid!("the SQL is nested more than {MAX_DEPTH} deep, which is the limit", help = "flatten it")
}

/// Computed fields are written out where they are used, so a short text can still make a huge plan.
pub fn within_limits(expr: Expr) -> Result<Expr> {
    let (mut nodes, mut level) = (0, vec![&expr]);
    for _ in 0..3 * MAX_DEPTH {
        nodes += level.len();
        if nodes > MAX_NODES {
            fail!(
                "written out in full, the SQL has more than {MAX_NODES} parts, which is the limit",
                help = "simplify it"
            );
        }
        level = level.into_iter().flat_map(Expr::operands).collect();
        if level.is_empty() {
            return Ok(expr);
        }
    }
    Err(too_deep())
}

/// Adds the line of the user's text with carets under the span.
pub fn marked(error: Error, text: &str, span: Span) -> Error {
    error.with_excerpt(underlined(text, span))
}

fn underlined(text: &str, span: Span) -> String {
    const CONTEXT: usize = 50;
    let line: Vec<char> =
        text.lines().nth((span.start.line as usize).saturating_sub(1)).unwrap_or("").chars().collect();
    let start = (span.start.column as usize).saturating_sub(1).min(line.len());
    let end = if span.end.line == span.start.line { (span.end.column as usize).saturating_sub(1) } else { line.len() };
    let mut end = end.clamp(start, line.len().min(start + CONTEXT));
    // The parser's spans stop short of closing parentheses.
    let count = |end: usize, bracket: char| line[start..end].iter().filter(|other| **other == bracket).count();
    while line.get(end) == Some(&')') && count(end, '(') > count(end, ')') {
        end += 1;
    }
    let piece = |from: usize, to: usize| printable(&line[from..to].iter().collect::<String>()).into_owned();
    let before = format!("{}{}", if start > CONTEXT { "…" } else { "" }, piece(start.saturating_sub(CONTEXT), start));
    let after =
        format!("{}{}", piece(end, line.len().min(end + CONTEXT)), if line.len() > end + CONTEXT { "…" } else { "" });
    let number = if text.trim_end().contains('\n') { format!("line {}: ", span.start.line) } else { String::new() };
    let (indent, middle) = (" ".repeat(number.len() + before.width()), piece(start, end));
    format!("  {number}{before}{middle}{after}\n  {indent}{}", "^".repeat(middle.width().max(1)))
}
