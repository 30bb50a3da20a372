//! Pieces of the SQL that an imported suite holds.

use std::ops::ControlFlow;

use sqlparser::ast::{Expr, ObjectName, Query, Visit, Visitor, visit_relations_mut};
use sqlparser::dialect::GenericDialect;
use sqlparser::keywords::{Keyword, RESERVED_FOR_COLUMN_ALIAS, RESERVED_FOR_TABLE_ALIAS};
use sqlparser::parser::Parser;
use sqlparser::tokenizer::{Token, Tokenizer};

use crate::error::{Error, Result};

/// In quotes where it needs them.
pub fn name(name: &str) -> String {
    let parsed = Parser::new(&GenericDialect).try_with_sql(name).and_then(|mut parser| parser.parse_expr());
    let is_word = matches!(parsed, Ok(Expr::Identifier(word)) if word.value == name && word.quote_style.is_none());
    let mut reserved = RESERVED_FOR_COLUMN_ALIAS.iter().chain(RESERVED_FOR_TABLE_ALIAS).map(|word| format!("{word:?}"));
    let is_plain = name.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '_');
    if is_word && is_plain && !reserved.any(|word| word.eq_ignore_ascii_case(name)) && !is_operator(name) {
        name.to_owned()
    } else {
        format!("\"{}\"", name.replace('"', "\"\""))
    }
}

fn is_operator(name: &str) -> bool {
    ["all", "any", "case", "distinct", "exists", "in", "interval", "is", "like", "not", "table", "when"]
        .iter()
        .any(|word| word.eq_ignore_ascii_case(name))
}

pub fn names(fields: &[String]) -> String {
    fields.iter().map(|field| name(field)).collect::<Vec<_>>().join(", ")
}

/// A name without the quotes, backticks or brackets round it.
pub fn unquoted(name: &str) -> String {
    let name = name.trim();
    let inner = [('"', '"'), ('`', '`'), ('[', ']')]
        .into_iter()
        .find_map(|(open, close)| name.strip_prefix(open)?.strip_suffix(close));
    inner.unwrap_or(name).to_owned()
}

pub fn string(text: &str) -> String {
    format!("'{}'", text.replace('\'', "''"))
}

/// In brackets, with the closing one on a new line if a comment could swallow it.
pub fn bracketed(sql: &str) -> String {
    format!("({}{})", sql.trim(), if sql.contains("--") { "\n" } else { "" })
}

/// `None` when there are no conditions.
pub fn all<'a>(conditions: impl IntoIterator<Item = &'a str>) -> Option<String> {
    match conditions.into_iter().collect::<Vec<_>>()[..] {
        [] => None,
        [one] => Some(one.trim().to_owned()),
        ref several => Some(several.iter().map(|condition| bracketed(condition)).collect::<Vec<_>>().join(" AND ")),
    }
}

/// Only a `custom_sql` check can hold one.
pub fn has_subquery(condition: &str) -> bool {
    let tokens = Tokenizer::new(&GenericDialect, condition).tokenize().unwrap_or_default();
    tokens.iter().any(|token| matches!(token, Token::Word(word) if word.keyword == Keyword::SELECT))
}

/// The query with each table called by the last part of its name, as its dataset is, and those names.
pub fn with_local_tables(query: &str) -> Result<(String, Vec<String>)> {
    // A variable is no SQL until it is filled in.
    let filled = query.replace("${", "__open_").replace('}', "_close__");
    let mut statements = Parser::parse_sql(&GenericDialect, &filled)
        .map_err(|error| Error::new(format!("its query can't be read ({error})")))?;
    let mut ctes = CteNames::default();
    let _ = statements.visit(&mut ctes);
    let (mut tables, mut is_qualified) = (Vec::new(), false);
    let _ = visit_relations_mut(&mut statements, |ObjectName(parts)| {
        let is_bare = parts.len() == 1;
        is_qualified |= !is_bare;
        parts.drain(..parts.len().saturating_sub(1));
        let table = parts.last().and_then(|part| part.as_ident()).map(|table| table.value.clone());
        tables.extend(table.filter(|table| !(is_bare && ctes.0.contains(&table.to_lowercase()))));
        ControlFlow::<()>::Continue(())
    });
    let text = match &statements[..] {
        [statement] if is_qualified => statement.to_string().replace("__open_", "${").replace("_close__", "}"),
        _ => query.trim().trim_end_matches(';').trim_end().to_owned(),
    };
    Ok((text, tables))
}

#[derive(Default)]
struct CteNames(Vec<String>);

impl Visitor for CteNames {
    type Break = ();

    fn pre_visit_query(&mut self, query: &Query) -> ControlFlow<()> {
        self.0
            .extend(query.with.iter().flat_map(|with| &with.cte_tables).map(|cte| cte.alias.name.value.to_lowercase()));
        ControlFlow::Continue(())
    }
}
