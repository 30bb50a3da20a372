//! `${name}` in paths, table names and SQL. In SQL a variable is a value, never code.

use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;

use indexmap::IndexMap;

use crate::error::{Result, fail};
use crate::plan::{Decimal, Dialect};
use crate::rules::Sql;
use crate::sql::lexer::{self, Kind, Token};
use crate::text::suggestion;
use crate::yaml::Item;

pub struct Variables {
    /// `None` for one that is declared without a default.
    values: IndexMap<String, Option<String>>,
    /// Given on the command line but not declared, and so far unused.
    unclaimed: RefCell<BTreeSet<String>>,
    used: RefCell<BTreeSet<String>>,
    pub defaults: Vec<(String, String)>,
    /// Of the dataset or the check that is being read. It decides how a value is written inside quotes.
    pub written_for: Cell<Option<Dialect>>,
}

impl Variables {
    pub fn read<'a>(declared: impl Iterator<Item = Item<'a>>, overrides: &[(String, String)]) -> Result<Self> {
        let (mut values, declared) = (IndexMap::new(), Vec::from_iter(declared));
        for item in &declared {
            let text = item.node.text().unwrap_or_default();
            if let Some(other) = declared.iter().find(|other| text.contains(&format!("${{{}}}", other.name))) {
                let cause = format!("a variable's value is taken as written, so '{}' is not filled in", other.name);
                return Err(item.invalid(cause).with_help("use that variable where this one stands"));
            }
            values.insert(item.name.to_owned(), (!item.node.is_null()).then(|| item.spelling()).transpose()?);
        }
        let unclaimed =
            overrides.iter().map(|(name, _)| name.clone()).filter(|name| !values.contains_key(name)).collect();
        let defaults = values.iter().filter_map(|(name, value)| Some((name.clone(), value.clone()?))).collect();
        values.extend(overrides.iter().map(|(name, value)| (name.clone(), Some(value.clone()))));
        Ok(Self {
            values,
            unclaimed: RefCell::new(unclaimed),
            used: RefCell::default(),
            defaults,
            written_for: Cell::default(),
        })
    }

    /// The names filled in since the last call.
    pub fn take_used(&self) -> Vec<String> {
        self.used.take().into_iter().collect()
    }

    /// Refuses a `--var` that changed nothing, since its user believes that it did.
    pub fn into_values(self) -> Result<Vec<(String, String)>> {
        let unclaimed = self.unclaimed.into_inner();
        if let Some(name) = unclaimed.first() {
            let known = self.values.keys().filter(|known| !unclaimed.contains(*known)).map(String::as_str);
            fail!("--var names no variable '{name}' of the suite", help = "{}", suggestion(name, known));
        }
        Ok(self.values.into_iter().filter_map(|(name, value)| Some((name, value?))).collect())
    }

    pub fn text(&self, item: &Item) -> Result<String> {
        self.filled(item, |_, _, value| Ok(value.to_owned()))
    }

    /// A listed value is never replaced, so one that names a variable would match nothing.
    pub fn refuse_in(&self, list: &Item) -> Result<()> {
        let names = |value: &String| self.values.keys().any(|name| value.contains(&format!("${{{name}}}")));
        let keys = list.entries().unwrap_or_default().into_iter().map(|entry| entry.name.to_owned());
        match list.spellings().unwrap_or_default().into_iter().chain(keys).find(names) {
            Some(value) => Err(list
                .invalid(format_args!("'{value}' names a variable, which a list of values does not take"))
                .with_help("write the check as an `expression`")),
            None => Ok(()),
        }
    }

    pub fn sql(&self, item: &Item) -> Result<Sql> {
        self.sql_in(item, self.written_for.get())
    }

    pub fn sql_in(&self, item: &Item, dialect: Option<Dialect>) -> Result<Sql> {
        let dialect = dialect.unwrap_or_default();
        let is_line_comment = |token: &Token| token.kind == Kind::Comment && !token.text.starts_with("/*");
        let swallows = |(before, after): (&str, &str)| {
            lexer::tokens(before, dialect).last().is_some_and(is_line_comment)
                && !lexer::tokens(after, dialect).first().is_some_and(is_line_comment)
        };
        if item.node.split_at_folds().any(swallows) {
            return Err(item
                .invalid("YAML joins these lines into one, so the comment swallows the SQL after it")
                .with_help(format!("start it with `{}: |`, which keeps the lines apart", item.name)));
        }
        let is_word = |own: char| own.is_alphanumeric() || matches!(own, '(' | ')');
        let is_at_word = |(before, after): (&str, &str)| before.ends_with(is_word) || after.starts_with(is_word);
        if item.node.text().and_then(|text| text.split_once('\u{8}')).is_some_and(is_at_word) {
            return Err(item
                .invalid("in double quotes, YAML has made a backspace of the SQL's \\b")
                .with_help(format!("start it with `{}: |`, which keeps backslashes", item.name)));
        }
        let text = self.filled(item, |before, name, value| {
            match lexer::tokens(before, dialect).pop().filter(|last| !last.is_closed) {
                Some(open) if open.kind == Kind::Comment => Ok(String::new()),
                Some(open) => open.continued_by(value).ok_or_else(|| {
                    item.invalid(format_args!("these quotes can't hold the value of ${{{name}}}"))
                        .with_help("put it in plain single quotes, with no backslash before it")
                }),
                // After a minus, a negative number would start a comment.
                None if Decimal::parse(value).is_some() && value.starts_with('-') => Ok(format!("({value})")),
                None if Decimal::parse(value).is_some() => Ok(value.to_owned()),
                None => Err(item
                    .invalid(format_args!("outside quotes ${{{name}}} must be a number, but it is '{value}'"))
                    .with_help(format!("write '${{{name}}}' for text or a date"))),
            }
        })?;
        Ok(Sql { typed: item.text()?.trim().to_owned(), text })
    }

    /// `render` is given the text so far, the variable's name and its value.
    fn filled(&self, item: &Item, render: impl Fn(&str, &str, &str) -> Result<String>) -> Result<String> {
        let (text, mut filled) = (item.text()?, String::new());
        let mut rest = text.as_str();
        while let Some((before, after)) = rest.split_once("${") {
            filled.push_str(before);
            if before.ends_with('$') {
                filled.push('{');
                rest = after;
                continue;
            }
            let (name, after) = after
                .split_once('}')
                .ok_or_else(|| item.invalid("'${' is never closed").with_help("write $${ for the text ${"))?;
            let value = match self.values.get(name) {
                Some(Some(value)) => value,
                Some(None) => {
                    return Err(item
                        .invalid(format_args!("the variable '{name}' has no value"))
                        .with_help(format!("pass --var {name}=VALUE")));
                }
                None => {
                    let near = crate::text::nearest(name, self.values.keys().map(String::as_str));
                    let help = near.map_or_else(
                        || format!("add it to 'vars', or pass --var {name}=VALUE"),
                        |near| format!("did you mean '{near}'?"),
                    );
                    return Err(item.invalid(format_args!("no variable '{name}'")).with_help(help));
                }
            };
            self.unclaimed.borrow_mut().remove(name);
            self.used.borrow_mut().insert(name.to_owned());
            filled.push_str(&render(&filled, name, value)?);
            rest = after;
        }
        Ok(filled + rest)
    }
}
