//! SQL that goes to a warehouse as written. Its grammar is the warehouse's business. Here it is only held to being one
//! expression or one query, and searched for the suite's own names.

use std::collections::HashSet;
use std::sync::Arc;

use super::binder::{Datasets, Setting};
use super::from::fresh_name;
use super::parse::{closed_tokens, marked_token};
use super::scope::same_name;
use super::temporal::time_unit;
use crate::error::{Result, fail, invalid};
use crate::plan::{
    Alias, Column, Dialect, Expr, Field, From, Function, Node, Piece, Query, Relation, Select, Storage, Table, Type,
    Verbatim, VerbatimQuery, resolve_name,
};
use crate::sql::lexer::{Kind, Token};

const QUERY_STARTS: [&str; 5] = ["SELECT", "WITH", "VALUES", "FROM", "TABLE"];
/// Outside parentheses, these are no part of an expression.
const CLAUSES: [&str; 6] = [",", "SELECT", "WITH", "WHERE", "UNION", "HAVING"];
/// These end the list of tables.
const AFTER_FROM: [&str; 8] = ["SELECT", "WHERE", "GROUP", "HAVING", "QUALIFY", "WINDOW", "ORDER", "LIMIT"];
/// A column may have such a name, but without quotes the word is not about it.
const KEYWORDS: [&str; 16] = [
    "AND", "OR", "NOT", "IN", "IS", "NULL", "TRUE", "FALSE", "CASE", "WHEN", "THEN", "ELSE", "END", "FROM", "LIKE",
    "INTERVAL",
];

/// The dialect in which the table's warehouse takes SQL as written, if it does.
pub fn dialect_of(table: &Table, setting: Setting) -> Option<Dialect> {
    setting.written_for.filter(|dialect| table.inspector.connection().is_some_and(|(_, own)| own == *dialect))
}

/// With the positions of the fields that it names.
pub fn condition(text: &str, table: &Table, dialect: Dialect) -> Result<(Expr, Vec<usize>)> {
    let (expr, fields) = expression(text, table, dialect)?;
    if !matches!(expr.ty, Type::Boolean | Type::Null) {
        fail!("a condition is needed here, but this is {}", expr.ty, help = "compare it with something");
    }
    Ok((expr.widened(Type::Boolean), fields))
}

pub fn computed(name: &str, text: &str, table: &Table, dialect: Dialect) -> Result<(Field, Expr)> {
    let expr = expression(text, table, dialect)?.0;
    Ok((Field::new(name, expr.ty), expr))
}

fn is_any(token: &Token, words: &[&str]) -> bool {
    words.iter().any(|word| token.is(word))
}

/// The tokens of one statement, without its comments, each with the position of the parenthesis that it is in.
struct Statement<'a> {
    text: &'a str,
    dialect: Dialect,
    tokens: Vec<Token<'a>>,
    parents: Vec<Option<usize>>,
}

impl<'a> Statement<'a> {
    fn read(text: &'a str, dialect: Dialect) -> Result<Self> {
        let mut tokens = closed_tokens(text, dialect)?;
        tokens.retain(|token| token.kind != Kind::Comment);
        while tokens.pop_if(|last| last.is(";")).is_some() {}
        if tokens.is_empty() || text.contains('\0') {
            fail!("invalid SQL: it is empty, or has a NUL character");
        }
        let has_backticks = matches!(dialect, Dialect::BigQuery | Dialect::Databricks);
        let (mut open, mut parents) = (Vec::new(), Vec::new());
        for (index, token) in tokens.iter().enumerate() {
            parents.push(open.last().copied());
            let error = match token.text {
                "(" | "[" | "{" => {
                    open.push(index);
                    continue;
                }
                ")" | "]" | "}"
                    if open
                        .pop()
                        .is_none_or(|at| !["()", "[]", "{}"].contains(&&*[tokens[at].text, token.text].concat())) =>
                {
                    invalid!("invalid SQL: this closes nothing")
                }
                ";" => invalid!("invalid SQL: several statements are not allowed", help = "keep one"),
                name if name.starts_with('`') && !has_backticks => {
                    invalid!("invalid SQL: {} has no backticks", dialect.name(), help = "use double quotes")
                }
                _ => continue,
            };
            return Err(marked_token(error, text, token));
        }
        if let Some(at) = open.pop() {
            return Err(marked_token(invalid!("invalid SQL: this is never closed"), text, &tokens[at]));
        }
        let statement = Self { text, dialect, tokens, parents };
        match (0..statement.tokens.len()).find(|index| statement.changes_data(*index)) {
            Some(index) => Err(statement.no_query(index)),
            None => Ok(statement),
        }
    }

    fn no_query(&self, index: usize) -> crate::error::Error {
        let token = &self.tokens[index];
        marked_token(invalid!("only a query is allowed, not {}", token.text), self.text, token)
    }

    /// Whether the token this far from `index` is one of these words.
    fn has(&self, index: usize, distance: isize, words: &[&str]) -> bool {
        index.checked_add_signed(distance).and_then(|at| self.tokens.get(at)).is_some_and(|token| is_any(token, words))
    }

    /// Functions and columns have some of these names too, so the words round them decide.
    fn changes_data(&self, index: usize) -> bool {
        let starts_statement = index == 0 || self.has(index, -1, &["(", ")"]);
        let is_followed_by = |words: &[&str], within: isize| (1..=within).any(|ahead| self.has(index, ahead, words));
        match self.tokens[index].text.to_uppercase().as_str() {
            "INTO" => !self.has(index, -1, &[".", ":", "AS"]),
            "INSERT" | "MERGE" => is_followed_by(&["INTO", "OVERWRITE"], 1),
            "DELETE" => starts_statement && is_followed_by(&["FROM"], 1),
            "UPDATE" => starts_statement && is_followed_by(&["SET"], 9) || self.has(index, -1, &["FOR"]),
            _ => false,
        }
    }

    /// The parentheses round a token, innermost first.
    fn ancestors(&self, index: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(self.parents[index], |parent| self.parents[*parent])
    }

    fn is_in_subquery(&self, index: usize) -> bool {
        self.ancestors(index).any(|parent| self.has(parent, 1, &["SELECT", "WITH"]))
    }

    /// The name of the function whose parenthesis this is.
    fn function_of(&self, parenthesis: usize) -> Option<String> {
        let name = self.tokens[parenthesis.checked_sub(1)?];
        (name.kind == Kind::Word && !is_any(&name, &KEYWORDS)).then(|| name.text.to_uppercase())
    }

    /// Whether a word stands where a keyword, a type, a unit of time or a member's name does.
    fn is_syntax(&self, index: usize) -> bool {
        let token = &self.tokens[index];
        if self.has(index, -1, &[".", ":", "::", "AS", "@"]) || self.has(index, 1, &["("]) {
            return true;
        }
        let function = self.parents[index].and_then(|parent| self.function_of(parent)).unwrap_or_default();
        let is_about_time = ["DIFF", "TRUNC", "ADD", "PART"].iter().any(|end| function.ends_with(end));
        let (is_first, is_last) = (self.has(index, -1, &["("]), self.has(index, 1, &[")"]));
        let unit_is_last = self.dialect == Dialect::BigQuery;
        let is_unit = time_unit(token.text).is_some()
            && (is_about_time && (if unit_is_last { is_last } else { is_first && !function.contains("_ADD") })
                || self.tokens[..index]
                    .last()
                    .is_some_and(|before| before.kind != Kind::Symbol && !is_any(before, &KEYWORDS) || before.is(")")));
        token.kind == Kind::Word
            && (is_unit
                || is_any(token, &KEYWORDS)
                || function == "EXTRACT" && is_first
                || self.tokens.get(index + 1).is_some_and(|next| next.kind == Kind::Text || next.is("ZONE")))
    }

    /// The field that the tokens from `index` name, and the last of those tokens. A subquery's names are its own.
    fn field_at(&self, index: usize, table: &Table) -> Option<(usize, usize)> {
        let name = self.tokens[index].name(self.dialect)?;
        if self.is_syntax(index) || self.is_in_subquery(index) {
            return None;
        }
        let member = || {
            let member =
                self.tokens.get(index + 2).filter(|_| self.has(index, 1, &["."]) && same_name(&name, &table.name))?;
            Some((table.position(&member.name(self.dialect)?).ok()?, index + 2))
        };
        table.position(&name).ok().map(|position| (position, index)).or_else(member)
    }

    /// The tokens that stand for a whole table's name in a `FROM`.
    fn tables(&self) -> Vec<&Token<'a>> {
        let mut in_from = HashSet::new();
        let mut tables = Vec::new();
        for (index, (token, parent)) in self.tokens.iter().zip(&self.parents).enumerate() {
            let is_listed = self.has(index, -1, &[",", "("]) && in_from.contains(parent);
            let starts_table =
                is_listed || self.has(index, -1, &["FROM", "JOIN"]) && !self.has(index, -2, &["DISTINCT"]);
            if token.is("FROM") {
                in_from.insert(*parent);
            } else if is_any(token, &AFTER_FROM) {
                in_from.remove(parent);
            } else if starts_table && token.is("(") {
                in_from.insert(Some(index));
            } else if starts_table && !self.has(index, 1, &[".", "("]) {
                tables.push(token);
            }
        }
        tables
    }
}

fn expression(text: &str, table: &Table, dialect: Dialect) -> Result<(Expr, Vec<usize>)> {
    let statement = Statement::read(text, dialect)?;
    let (tokens, mut fields, mut pieces) = (&statement.tokens, Vec::new(), Vec::new());
    let (mut done, mut can_fail) = (tokens[0].start, false);
    for (index, token) in tokens.iter().enumerate() {
        // `TIMESTAMP WITH TIME ZONE` starts no query.
        if statement.parents[index].is_none() && is_any(token, &CLAUSES) && !statement.has(index, 1, &["TIME", "LOCAL"])
        {
            return Err(marked_token(
                invalid!("invalid SQL: expected one expression, but the text goes on"),
                text,
                token,
            ));
        }
        can_fail |= is_any(token, &["/", "%", "[", "SELECT"])
            || token.is("::") && tokens[..index].last().is_none_or(|before| before.kind != Kind::Text);
        let Some((position, last)) = statement.field_at(index, table) else { continue };
        can_fail |= statement.ancestors(index).any(|parent| statement.function_of(parent).is_some());
        if !fields.contains(&position) {
            fields.push(position);
        }
        let argument = fields.iter().position(|field| *field == position).unwrap_or_default();
        let typed = (last == index && position < table.fields.len()).then(|| token.text.to_owned());
        pieces.extend([Piece::Text(text[done..token.start].to_owned()), Piece::Field { argument, typed }]);
        done = tokens[last].end();
    }
    pieces.push(Piece::Text(text[done..tokens[tokens.len() - 1].end()].to_owned()));
    // A subquery may use the row's columns too. They count as read, so that what is made from a masked one is masked.
    let in_subqueries = (0..tokens.len())
        .filter(|index| statement.is_in_subquery(*index))
        .filter_map(|index| table.position(&tokens[index].name(dialect)?).ok());
    let read = fields.iter().copied().chain(in_subqueries.filter(|position| *position < table.fields.len()));
    let arguments = read.map(|position| table.expr(position)).collect::<Result<Vec<_>>>()?;
    let call = |ty, storage| {
        let verbatim = Verbatim { dialect, pieces: pieces.clone(), storage, can_fail };
        Expr::call(Function::Verbatim(Arc::new(verbatim)), arguments.clone(), ty)
    };
    let result = table.inspector.describe_expr(table, &call(Type::Null, Storage::Plain))?;
    Ok((call(result.ty, result.storage), fields))
}

/// Without the comments and semicolons round it.
pub fn one_query(text: &str, dialect: Dialect) -> Result<String> {
    let statement = Statement::read(text, dialect)?;
    let tokens = &statement.tokens;
    let first = tokens.iter().position(|token| !token.is("(")).unwrap_or_default();
    if !is_any(&tokens[first], &QUERY_STARTS) {
        return Err(statement.no_query(first));
    }
    Ok(text[tokens[0].start..tokens[tokens.len() - 1].end()].to_owned())
}

/// `None` where it names a dataset that the table's warehouse does not hold.
pub fn query(text: &str, table: &Table, datasets: &dyn Datasets, dialect: Dialect) -> Result<Option<Query>> {
    let (statement, text) = (Statement::read(text, dialect)?, one_query(text, dialect)?);
    let tokens = &statement.tokens;
    let (names, mut named) = (datasets.names(), Vec::<(String, Arc<Table>)>::new());
    for token in statement.tables() {
        let name = token.name(dialect).unwrap_or_default();
        let Ok(position) = resolve_name(&name, "dataset", names.iter().copied()) else { continue };
        // A CTE that comes before this use hides the dataset, unless the use is in that CTE itself.
        let at = tokens.partition_point(|other| other.start < token.start);
        let hides = |index: usize| {
            statement.has(index, 1, &["AS"])
                && statement.has(index, 2, &["("])
                && tokens[index].name(dialect).is_some_and(|own| same_name(&own, &name))
                && statement.ancestors(at).all(|parent| parent != index + 2)
                && statement.parents[index].is_none_or(|level| statement.ancestors(at).any(|parent| parent == level))
        };
        if (0..at).any(hides) || named.iter().any(|(_, known)| known.name == names[position]) {
            continue;
        }
        let other = datasets.table(names[position])?;
        if other.inspector.connection() != table.inspector.connection() {
            return Ok(None);
        }
        named.push((token.text.to_owned(), other));
    }
    let mut query =
        VerbatimQuery { dialect, text, home: Arc::new(table.clone()), datasets: named, renamed: Vec::new() };
    let mut fields = table.inspector.describe_query(&query)?;
    let (mut taken, mut needs_names) = (HashSet::new(), false);
    for field in &mut fields {
        let unique = fresh_name(&field.name, |name| taken.contains(&name.to_lowercase()));
        // BigQuery calls a column without a name `f0_`, but an outer query can't.
        let is_unnamed = unique
            .strip_prefix('f')
            .and_then(|rest| rest.strip_suffix('_'))
            .is_some_and(|rest| rest.parse::<u32>().is_ok());
        needs_names |= unique != field.name || is_unnamed;
        taken.insert(unique.to_lowercase());
        field.name = unique;
    }
    query.renamed = fields.iter().filter(|_| needs_names).map(|field| field.name.clone()).collect();
    Ok(Some(select_all(query, fields)))
}

fn select_all(query: VerbatimQuery, fields: Vec<Field>) -> Query {
    let alias = Alias { id: 1, name: "written".to_owned() };
    let item = |field: &Field| {
        let column = Column { name: field.name.clone(), relation: Some(alias.clone()), storage: field.storage };
        Expr::new(Node::Column(column), field.ty)
    };
    let items = fields.iter().map(item).collect();
    let from = Some(From::Item(Relation::Verbatim(Arc::new(query)), alias));
    Query::of_select(Select { star: true, ..Select::of(items, from) }, fields)
}
