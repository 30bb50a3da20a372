//! Mends the tokens that the parser's tokenizer splits otherwise than the engines do.

use sqlparser::keywords::Keyword;
use sqlparser::tokenizer::{Token, TokenWithSpan};

use crate::plan::Dialect;

pub fn mended(tokens: Vec<TokenWithSpan>, written_for: Option<Dialect>) -> Vec<TokenWithSpan> {
    let tokens = with_path_operators(tokens);
    match written_for {
        None | Some(Dialect::DuckDb | Dialect::Postgres) => with_null_tests(with_whole_numbers(tokens)),
        Some(_) => tokens,
    }
}

/// The tokenizer takes the `#` of `payload#>>'{a}'` for a part of the name.
fn with_path_operators(mut tokens: Vec<TokenWithSpan>) -> Vec<TokenWithSpan> {
    for at in 1..tokens.len() {
        let operator = match tokens[at].token {
            Token::Gt => Token::HashArrow,
            Token::ShiftRight => Token::HashLongArrow,
            _ => continue,
        };
        if let Token::Word(word) = &tokens[at - 1].token
            && let Some(name) = word.value.strip_suffix('#').filter(|_| word.quote_style.is_none())
            && matches!(tokens[at + 1..].iter().find(|next| !matches!(next.token, Token::Whitespace(_))),
                Some(TokenWithSpan { token: Token::SingleQuotedString(path), .. }) if path.starts_with('{'))
        {
            (tokens[at - 1].token, tokens[at].token) = (Token::make_word(name, None), operator);
        }
    }
    tokens
}

/// It takes `1_000` for a 1 with the name `_000`. Other groups, as in `18_24`, are more likely a column's name,
/// and become a syntax error.
fn with_whole_numbers(tokens: Vec<TokenWithSpan>) -> Vec<TokenWithSpan> {
    let is_digits =
        |rest: &str| rest.split('_').all(|group| group.len() == 3 && group.bytes().all(|byte| byte.is_ascii_digit()));
    let mut joined: Vec<TokenWithSpan> = Vec::with_capacity(tokens.len());
    let mut has_joined = false;
    for next in tokens {
        let rest = match &next.token {
            Token::Word(word) if word.quote_style.is_none() && word.value.strip_prefix('_').is_some_and(is_digits) => {
                Some(word.value.replace('_', ""))
            }
            Token::Period if has_joined => Some(".".to_owned()),
            Token::Number(digits, _) if has_joined => Some(digits.clone()),
            _ => None,
        };
        has_joined = false;
        match (joined.last_mut(), rest) {
            (Some(TokenWithSpan { token: Token::Number(digits, _), span }), Some(rest)) => {
                digits.push_str(&rest);
                (span.end, has_joined) = (next.span.end, true);
            }
            (Some(TokenWithSpan { token: Token::Number(..), .. }), None) if matches!(&next.token, Token::Word(word) if word.quote_style.is_none() && word.value.starts_with('_')) => {
                joined.push(TokenWithSpan { token: Token::Char('_'), ..next })
            }
            _ => joined.push(next),
        }
    }
    joined
}

/// The parser takes the `ISNULL` of `SELECT x ISNULL` for a name.
fn with_null_tests(tokens: Vec<TokenWithSpan>) -> Vec<TokenWithSpan> {
    let mut mended: Vec<TokenWithSpan> = Vec::with_capacity(tokens.len());
    for next in tokens {
        let follows_operand =
            || match mended.iter().rfind(|own| !matches!(own.token, Token::Whitespace(_))).map(|own| &own.token) {
                Some(Token::Word(word)) => !LEADING.contains(&word.keyword),
                Some(Token::RParen | Token::RBracket | Token::Number(..) | Token::SingleQuotedString(_)) => true,
                _ => false,
            };
        let words: &[&str] = match &next.token {
            Token::Word(word) if word.quote_style.is_some() => &[],
            Token::Word(word) if word.value.eq_ignore_ascii_case("isnull") && follows_operand() => &["IS", "NULL"],
            Token::Word(word) if word.value.eq_ignore_ascii_case("notnull") && follows_operand() => {
                &["IS", "NOT", "NULL"]
            }
            _ => &[],
        };
        mended.extend(words.iter().map(|word| TokenWithSpan::new(Token::make_keyword(word), next.span)));
        mended.extend(words.is_empty().then_some(next));
    }
    mended
}

/// The keywords after which an operand or a name starts. Many others are columns' names.
const LEADING: [Keyword; 17] = [
    Keyword::CASE,
    Keyword::SELECT,
    Keyword::DISTINCT,
    Keyword::FROM,
    Keyword::JOIN,
    Keyword::WHERE,
    Keyword::ON,
    Keyword::HAVING,
    Keyword::QUALIFY,
    Keyword::BY,
    Keyword::AS,
    Keyword::AND,
    Keyword::OR,
    Keyword::NOT,
    Keyword::WHEN,
    Keyword::THEN,
    Keyword::ELSE,
];
