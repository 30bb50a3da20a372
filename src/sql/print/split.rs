//! The statements for the two sides of a split. Each row gets the ids of the checks that it breaks, in one reading.

use std::sync::Arc;

use super::analysis::is_constant;
use super::fragment::{Sql, atom, enclosed, indented, joined, sql};
use super::name::unused_name;
use super::printer::Printer;
use super::rows::names;
use super::statement::Statement;
use crate::error::{Result, fail};
use crate::plan::{Expr, Field, Origin, Rows, Scope, SortKey, Split, SplitSide, Table, Type};

/// The name of the column with the ids, until it gets its own.
pub fn marks_column(split: &Split) -> Field {
    Field::new(unused_name("failed_checks", names(&split.table.fields)), Type::Text)
}

fn is_lookup(rows: &Rows) -> bool {
    matches!(rows, Rows::Orphaned { .. } | Rows::Matched { .. })
}

/// Whether a row's verdict can be written as an expression on that row.
fn has_condition(rows: &Rows) -> bool {
    matches!(rows, Rows::All | Rows::Where(_) | Rows::Duplicated { .. }) || is_lookup(rows)
}

impl Printer<'_> {
    pub(super) fn split_side(&self, split: &Split, side: SplitSide) -> Result<Statement> {
        let marks = self.name(&marks_column(split).name)?;
        let columns = split.columns(side).into_iter().map(|position| self.name(&split.table.fields[position].name));
        let mut items = columns.collect::<Result<Vec<_>>>()?;
        let filter = match side {
            SplitSide::Passed => sql!(Predicate, "{marks} = ''"),
            SplitSide::Failed => {
                items.push(self.item(atom!("SUBSTR({marks}, 2)"), Split::COLUMN)?);
                sql!(Predicate, "{marks} <> ''")
            }
        };
        Ok(Statement { items, filter: vec![filter], ..self.nested(self.marked(split)?, &split.table.fields)? })
    }

    /// All rows, and a column that has a comma and an id for each check that the row breaks.
    pub(super) fn marked(&self, split: &Split) -> Result<Statement> {
        // A check by `_file` reads one more column.
        let tables = split.checks.iter().map(|(_, selection)| &selection.scope.table);
        let widest = tables.chain([&split.table]).max_by_key(|table| table.fields.len()).unwrap_or(&split.table);
        let mut source = Table { filter: split.table.filter.clone(), ..(**widest).clone() };
        let mut numbering = Statement::default();
        if !split.checks.iter().all(|(_, selection)| has_condition(&selection.rows)) {
            (source, numbering) = self.numbered(source)?;
        }
        let source = Arc::new(source);
        let mut all = self.scan(&Scope::whole(&source), [])?;
        let (mut terms, mut aliased) = (Vec::new(), None);
        for (id, own) in &split.checks {
            let mut selection = own.clone();
            let filter = own.scope.table.filter.clone().filter(|filter| Some(filter) != split.table.filter.as_ref());
            selection.scope.table = Arc::new(Table { filter, ..(*source).clone() });
            let mut rows = self.selection(&selection)?;
            all.comments.append(&mut rows.comments);
            if is_lookup(&selection.rows) && *aliased.get_or_insert_with(|| rows.from.clone()) != rows.from {
                fail!(
                    "the check '{id}' needs another alias for the table than the others",
                    help = "rename the dataset"
                );
            }
            let breaks = match &selection.rows {
                Rows::Duplicated { keys, ignore_nulls } => self.is_repeated(&selection.scope, keys, *ignore_nulls)?,
                _ if !has_condition(&selection.rows) => {
                    // The test must see the same peers as the check did, which the dataset's filter decides.
                    selection.scope.table =
                        Arc::new(Table { filter: own.scope.table.filter.clone(), ..(*source).clone() });
                    let number = self.name(&source.fields[source.fields.len() - 1].name)?;
                    let rows = Statement {
                        items: vec![number.clone()],
                        ..self.nested(self.selection(&selection)?, &source.fields)?
                    };
                    sql!(Predicate, "{number} IN {}", enclosed(&rows.text()))
                }
                _ if rows.filter.is_empty() => atom!("TRUE"),
                _ => Sql::all(rows.filter),
            };
            terms.push(format!("CASE WHEN {breaks} THEN {} ELSE '' END", self.string(&format!(",{id}"))?));
        }
        let marks = if terms.is_empty() { "''".to_owned() } else { indented(&terms.join("\n|| ")) };
        all.items = vec!["*".to_owned(), format!("{marks} AS {}", self.name(&marks_column(split).name)?)];
        all.from = aliased.unwrap_or(all.from);
        let comments: indexmap::IndexSet<String> = numbering.comments.into_iter().chain(all.comments).collect();
        Ok(Statement { comments: comments.into_iter().collect(), with: numbering.with, ..all })
    }

    fn is_repeated(&self, scope: &Scope, keys: &[Expr], ignore_nulls: bool) -> Result<Sql> {
        let present = keys.iter().filter(|_| ignore_nulls).map(|key| key.clone().null_test().negated());
        let takes_part: Vec<Expr> = scope.condition().into_iter().chain(present).collect();
        let keys = keys
            .iter()
            .filter(|key| !is_constant(key))
            .map(|key| self.key(&Self::guarded(scope.condition().as_ref(), key)));
        let keys = keys.collect::<Result<Vec<_>>>()?;
        let partition = if keys.is_empty() { String::new() } else { format!("PARTITION BY {}", joined(keys, ", ")) };
        if takes_part.is_empty() {
            return Ok(sql!(Predicate, "COUNT(*) OVER ({partition}) > 1"));
        }
        let takes_part = self.condition(&Expr::all(takes_part))?;
        let repeats = sql!(Predicate, "COUNT(CASE WHEN {takes_part} THEN 1 END) OVER ({partition}) > 1");
        Ok(Sql::all(vec![takes_part, repeats]))
    }

    /// The table with a number for each row, and the `WITH` that defines it. The order is by all that can be ordered,
    /// so that an engine which reads it twice gives each row the same number.
    fn numbered(&self, table: Table) -> Result<(Table, Statement)> {
        let number = unused_name("row_position", names(&table.fields));
        let name = unused_name("numbered_rows", names(&table.fields).chain([table.name.as_str()]));
        let mut order = Vec::new();
        for field in table.fields.iter().filter(|field| !matches!(field.ty, Type::Null | Type::Nested)) {
            let key = SortKey { expr: Expr::column(field), descending: false, nulls_first: false };
            order.extend(self.sort_key(self.stored(&key.expr)?, &key));
        }
        let mut rows = self.scan(&Scope::whole(&Arc::new(Table { filter: None, ..table.clone() })), [])?;
        let order = if order.is_empty() { "1".to_owned() } else { order.join(", ") };
        rows.items = vec!["*".to_owned(), self.item(atom!("ROW_NUMBER() OVER (ORDER BY {order})"), &number)?];
        let comments = std::mem::take(&mut rows.comments);
        let with = vec![format!("{} AS {}", self.table_name(&name)?, enclosed(&rows.text()))];
        let mut numbered = table.with_file_column(Origin::Named(name));
        numbered.fields[table.fields.len()] = Field::new(number, Type::Integer);
        Ok((numbered, Statement { comments, with, ..Statement::default() }))
    }
}
