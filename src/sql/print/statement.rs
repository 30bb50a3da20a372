//! The clauses of one statement, and their layout.

use super::fragment::{Level, Sql, enclosed, fits_a_line, indented, joined, release_line_feeds, wrapped};

#[derive(Clone, Debug, Default)]
pub struct Statement {
    /// Each is one line, safe to follow `--`.
    pub comments: Vec<String>,
    pub with: Vec<String>,
    /// A set operation, in place of the clauses from `SELECT` to `QUALIFY`.
    pub compound: Option<String>,
    pub distinct: bool,
    /// Empty for `*`.
    pub items: Vec<String>,
    pub from: Option<String>,
    pub filter: Vec<Sql>,
    pub group_by: Vec<String>,
    pub having: Vec<Sql>,
    pub qualify: Vec<Sql>,
    pub order_by: Vec<String>,
    /// `LIMIT` and `OFFSET`.
    pub limit: Option<String>,
}

impl Statement {
    /// Selects everything from it, under this alias.
    pub fn nested(mut self, alias: &str) -> Self {
        let (comments, with) = (std::mem::take(&mut self.comments), std::mem::take(&mut self.with));
        Self { comments, with, from: Some(format!("{} AS {alias}", enclosed(&self.text()))), ..Self::default() }
    }

    pub fn text(&self) -> String {
        let mut lines: Vec<String> = self.comments.iter().map(|comment| format!("-- {comment}")).collect();
        if !self.with.is_empty() {
            lines.push(format!("WITH {}", self.with.join(",\n")));
        }
        lines.push(self.compound.clone().unwrap_or_else(|| self.select()));
        lines.extend(self.from.iter().map(|from| format!("FROM {from}")));
        lines.extend(conditions("WHERE", &self.filter));
        lines.extend(list("GROUP BY", &self.group_by));
        lines.extend(conditions("HAVING", &self.having));
        lines.extend(conditions("QUALIFY", &self.qualify));
        lines.extend(list("ORDER BY", &self.order_by));
        lines.extend(self.limit.clone());
        lines.join("\n")
    }

    pub fn finish(&self) -> String {
        release_line_feeds(&self.text())
    }

    fn select(&self) -> String {
        let verb = if self.distinct { "SELECT DISTINCT" } else { "SELECT" };
        if self.items.is_empty() {
            format!("{verb} *")
        } else if fits_a_line(&self.items) || self.items.iter().all(|item| !item.contains(['(', '\n'])) {
            format!("{verb} {}", wrapped(&self.items))
        } else {
            format!("{verb}\n  {}", indented(&self.items.join(",\n")))
        }
    }
}

fn list(keyword: &str, items: &[String]) -> Option<String> {
    (!items.is_empty()).then(|| format!("{keyword} {}", wrapped(items)))
}

fn conditions(keyword: &str, conditions: &[Sql]) -> Option<String> {
    match conditions {
        [] => None,
        [only] => Some(format!("{keyword} {only}")),
        [first, rest @ ..] => {
            let rest = joined(rest.iter().map(|each| format!("\nAND {}", each.at(Level::And))), "");
            Some(format!("{keyword} {}{}", first.at(Level::And), indented(&rest)))
        }
    }
}
