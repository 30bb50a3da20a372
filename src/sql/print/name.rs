//! Names of columns and tables. Whatever a name holds, it stays a name.

use super::dialects::Folding;
use super::fragment::{hold_line_feeds, joined};
use super::printer::Printer;
use crate::error::{Result, fail};
use crate::plan::{Origin, Table};
use crate::text::printable;

/// Words that every dialect reserves, or that most read as something other than a column.
const RESERVED: &str = "ALL AND ANY ARRAY AS ASC BETWEEN BOTH BY CASE CAST CHECK COLLATE COLUMN CONSTRAINT CREATE \
    CROSS CURRENT_CATALOG CURRENT_DATE CURRENT_ROLE CURRENT_SCHEMA CURRENT_TIME CURRENT_TIMESTAMP CURRENT_USER DEFAULT \
    DESC DISTINCT ELSE END EXCEPT EXISTS FALSE FETCH FOR FOREIGN FROM FULL GRANT GROUP GROUPING HAVING ILIKE IN INNER \
    INTERSECT INTERVAL INTO IS JOIN LATERAL LEADING LEFT LIKE LIMIT LOCALTIME LOCALTIMESTAMP NATURAL NOT NULL OFFSET \
    ON OR ORDER OUTER PIVOT QUALIFY RECURSIVE RIGHT SELECT SESSION_USER SOME TABLE TABLESAMPLE THEN TO TRAILING TRUE \
    UNION UNIQUE UNPIVOT USER USING VALUES WHEN WHERE WINDOW WITH";

/// One part of a table's name.
#[derive(Debug, PartialEq, Eq)]
struct NamePart {
    text: String,
    quoted: bool,
}

impl Printer<'_> {
    /// A name that is spelled exactly so in the source.
    pub(super) fn name(&self, name: &str) -> Result<String> {
        let has = |case: fn(&u8) -> bool| name.as_bytes().iter().any(case);
        let survives_folding = match self.traits().folding {
            Folding::None => true,
            Folding::Lower => !has(u8::is_ascii_uppercase),
            // A column that was created bare as `email` is `EMAIL`, which only the bare name finds.
            Folding::Upper => !has(u8::is_ascii_uppercase) || !has(u8::is_ascii_lowercase),
        };
        if survives_folding && !self.quote_identifiers && self.is_plain(name) {
            return Ok(name.to_owned());
        }
        self.quoted(name)
    }

    fn quoted(&self, name: &str) -> Result<String> {
        if name.is_empty() || name.contains('\0') {
            return self.refuse(format!("the name '{}'", printable(name)));
        }
        Ok(hold_line_feeds(&self.syntax.quoted_name(name)?))
    }

    fn is_plain(&self, name: &str) -> bool {
        let mut reserved = RESERVED.split(' ').chain(self.traits().reserved.split(' '));
        is_word(name) && !reserved.any(|word| word.eq_ignore_ascii_case(name))
    }

    /// A name as the suite's `table` has it, where a bare part means what it would in the warehouse.
    pub(super) fn table_name(&self, typed: &str) -> Result<String> {
        let part = |part: &NamePart| match self.traits().folding {
            _ if part.quoted => self.quoted(&part.text),
            _ if self.is_plain(&part.text) => Ok(part.text.clone()),
            Folding::Lower if is_word(&part.text) => self.quoted(&part.text.to_lowercase()),
            Folding::Upper if is_word(&part.text) => self.quoted(&part.text.to_uppercase()),
            _ => self.quoted(&part.text),
        };
        Ok(joined(parts(typed)?.iter().map(part).collect::<Result<Vec<_>>>()?, "."))
    }

    /// What follows `FROM`, and a comment if DuckDB can't be pointed at the files.
    pub(super) fn relation(&self, table: &Table) -> Result<(String, Option<String>)> {
        Ok(match &table.origin {
            Origin::Named(typed) => (self.table_name(typed)?, None),
            Origin::Files { duckdb: Ok(relation) } if self.traits().reads_files => (hold_line_feeds(relation), None),
            Origin::Files { duckdb: Err(reason) } if self.traits().reads_files => {
                let comment = format!("Load the data as the table {} first: {reason}", table.name);
                (self.name(&table.name)?, Some(printable(&comment).into_owned()))
            }
            Origin::Files { .. } | Origin::Sql(_) | Origin::Query(_) | Origin::Unnested(_) => {
                (self.name(&table.name)?, None)
            }
            Origin::Elsewhere(origin) => {
                let comment = format!("{} is in another place. This SQL needs both tables in one engine.", table.name);
                let (relation, _) = self.relation(&Table { origin: Origin::clone(origin), ..table.clone() })?;
                (relation, Some(printable(&comment).into_owned()))
            }
        })
    }
}

/// What a table is called in a statement that gives it no alias.
pub fn implied_alias(table: &Table) -> String {
    let Origin::Named(typed) = &table.origin else { return table.name.clone() };
    let last = parts(typed).ok().and_then(|mut parts| parts.pop()).map(|part| part.text).unwrap_or_default();
    last.rsplit('.').next().unwrap_or_default().to_owned()
}

/// A table's name as a driver takes it: up to three parts, without quotes. One pair of quotes may hold several.
pub fn table_path(typed: &str) -> Result<Vec<String>> {
    let whole = joined(parts(typed)?.iter().map(|part| &part.text), ".");
    let mut path: Vec<String> = whole.rsplitn(3, '.').map(str::to_owned).collect();
    path.reverse();
    Ok(path)
}

/// `wanted`, with underscores added until it differs from all that are taken by more than letter case.
pub fn unused_name<'a>(wanted: &str, taken: impl Iterator<Item = &'a str> + Clone) -> String {
    let mut name = wanted.to_owned();
    while taken.clone().any(|other| same_name(other, &name)) {
        name.push('_');
    }
    name
}

pub fn same_name(a: &str, b: &str) -> bool {
    a.chars().flat_map(char::to_lowercase).eq(b.chars().flat_map(char::to_lowercase))
}

fn is_word(name: &str) -> bool {
    name.starts_with(|first: char| first.is_ascii_alphabetic() || first == '_')
        && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
}

fn parts(typed: &str) -> Result<Vec<NamePart>> {
    let mut parts = Vec::new();
    let mut rest = typed.trim();
    loop {
        let (part, after) = match rest.chars().next() {
            Some(quote @ ('"' | '`')) => match quoted_part(&rest[1..], quote) {
                Some((text, after)) => (NamePart { text, quoted: true }, after.trim_start()),
                None => fail!("the table name '{typed}' has a quote that is never closed"),
            },
            _ => {
                let (text, after) = rest.split_at(rest.find('.').unwrap_or(rest.len()));
                (NamePart { text: text.trim_end().to_owned(), quoted: false }, after)
            }
        };
        if part.text.is_empty() || !(after.is_empty() || after.starts_with('.')) {
            fail!("'{typed}' is not a table's name", help = "write its parts between dots, as in sales.orders");
        }
        parts.push(part);
        match after.strip_prefix('.') {
            Some(after) => rest = after.trim_start(),
            None => return Ok(parts),
        }
    }
}

/// The text up to the closing quote, and what follows it. A doubled quote is one.
fn quoted_part(mut rest: &str, quote: char) -> Option<(String, &str)> {
    let mut text = String::new();
    loop {
        let (before, after) = rest.split_once(quote)?;
        text.push_str(before);
        let Some(more) = after.strip_prefix(quote) else { return Some((text, after)) };
        text.push(quote);
        rest = more;
    }
}

#[cfg(test)]
mod tests {
    use super::super::Style;
    use super::*;
    use crate::plan::Dialect;

    fn in_each(print: impl Fn(Printer) -> Result<String>) -> [String; 5] {
        Dialect::ALL.map(|dialect| print(Printer::new(Style { dialect, quote_identifiers: false })).unwrap())
    }

    #[test]
    fn a_name_is_quoted_only_where_the_bare_one_would_miss() {
        assert_eq!(in_each(|p| p.name("email")), ["email"; 5]);
        assert_eq!(in_each(|p| p.name("EMAIL")), ["EMAIL", "EMAIL", "EMAIL", "EMAIL", "\"EMAIL\""]);
        assert_eq!(in_each(|p| p.name("Email")), ["Email", "\"Email\"", "Email", "Email", "\"Email\""]);
        assert_eq!(in_each(|p| p.name("order")), ["\"order\"", "\"order\"", "`order`", "`order`", "\"order\""]);
    }

    #[test]
    fn a_table_name_is_never_code() {
        assert_eq!(in_each(|p| p.table_name("Sales . Orders")), ["Sales.Orders"; 5]);
        assert_eq!(
            in_each(|p| p.table_name("my-db.Order.`a.\"b`")),
            [
                r#""my-db"."Order"."a.""b""#,
                r#""my-db"."ORDER"."a.""b""#,
                r#"`my-db`.`Order`.`a."b`"#,
                r#"`my-db`.`Order`.`a."b`"#,
                r#""my-db"."order"."a.""b""#
            ]
        );
        assert_eq!(in_each(|p| p.table_name("t; DROP TABLE t"))[0], "\"t; DROP TABLE t\"");
        for broken in ["", "a..b", "a.", "\"a", "\"a\" b"] {
            assert!(parts(broken).is_err(), "{broken}");
        }
    }
}
