//! Soda's group-by checks: a query with a row for each group, and a threshold on one of its columns.

use sqlparser::ast::{Expr, SelectItem, SetExpr, Statement};
use sqlparser::dialect::GenericDialect;
use sqlparser::parser::Parser;

use super::check::Check;
use super::draft::Draft;
use super::measure::{Scope, nested, statistic};
use super::sql_text::{name, names, unquoted};
use super::threshold::{Threshold, bounds_map};
use crate::error::{Result, fail};
use crate::yaml::Yaml;

pub struct GroupedQuery {
    query: String,
    fields: Vec<String>,
    /// Its columns, where it is one SELECT: each one's name and SQL.
    columns: Vec<(String, String)>,
    /// Its rows, where it does no more than group the dataset by `fields`.
    scope: Option<Scope>,
}

impl GroupedQuery {
    pub fn new(query: &str, fields: Vec<String>, dataset: &str, draft: &mut Draft) -> Result<Self> {
        let query = draft.query(query)?;
        let mut grouped = Self { query, fields, columns: Vec::new(), scope: None };
        let statements = Parser::parse_sql(&GenericDialect, &grouped.query).unwrap_or_default();
        let [Statement::Query(parsed)] = &statements[..] else { return Ok(grouped) };
        let SetExpr::Select(select) = &*parsed.body else { return Ok(grouped) };
        for item in &select.projection {
            match item {
                SelectItem::ExprWithAlias { expr, alias } => {
                    grouped.columns.push((alias.value.clone(), expr.to_string()))
                }
                SelectItem::UnnamedExpr(expr @ Expr::Identifier(word)) => {
                    grouped.columns.push((word.value.clone(), expr.to_string()))
                }
                _ => {}
            }
        }
        // Written again from just these parts, a query with any other clause comes out different.
        let filter = select.selection.as_ref().map(Expr::to_string);
        let items = select.projection.iter().map(SelectItem::to_string).collect::<Vec<_>>().join(", ");
        let condition = filter.as_ref().map(|filter| format!(" WHERE {filter}")).unwrap_or_default();
        let plain = format!("SELECT {items} FROM {}{condition} GROUP BY {}", name(dataset), names(&grouped.fields));
        let renames_a_field =
            grouped.columns.iter().any(|(column, sql)| grouped.is_field(column) && unquoted(sql) != *column);
        if plain.eq_ignore_ascii_case(&parsed.to_string()) && !renames_a_field {
            grouped.scope = Some(Scope::whole(dataset).and(filter.as_deref()));
        }
        Ok(grouped)
    }

    fn is_field(&self, column: &str) -> bool {
        self.fields.iter().any(|field| field.eq_ignore_ascii_case(column))
    }

    /// Its one column that is not among the fields.
    pub fn only_measure(&self) -> Result<String> {
        match self.columns.iter().filter(|(column, _)| !self.is_field(column)).collect::<Vec<_>>()[..] {
            [(column, _)] => Ok(column.clone()),
            _ => fail!("its query must have one named column beside its `fields`"),
        }
    }

    /// The rule that measures this column for each group, if there is one.
    pub fn metric(&self, column: &str) -> Option<Check> {
        let (_, sql) = self.columns.iter().find(|(known, _)| known.eq_ignore_ascii_case(column))?;
        let (function, argument) = sql.strip_suffix(')')?.split_once('(')?;
        let (scope, field) = (self.scope.as_ref()?, unquoted(argument));
        let check = match function.to_lowercase().as_str() {
            "count" if argument == "*" => scope.check("row_count", &[]),
            function if name(&field) == argument => statistic(scope, function, &field)?.metric(),
            _ => return None,
        };
        (check.rule != "custom_sql").then(|| check.with("group_by", Yaml::texts(&self.fields)))
    }

    pub fn check(&self, column: &str, accepted: &Threshold) -> Check {
        if let (Some(metric), Some(bounds)) = (self.metric(column), accepted.bounds()) {
            return metric.with("must_be", bounds_map(&bounds, ""));
        }
        let refused = accepted.negated().sql(&name(column));
        let query =
            format!("SELECT *\nFROM {} AS grouped\nWHERE {} IS NULL OR {refused}", nested(&self.query), name(column));
        Check::new("custom_sql").with("query", Yaml::Text(query))
    }
}
