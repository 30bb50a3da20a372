//! The differences between two tables.
//!
//! Both sides are stacked and then grouped by their keys. Unlike a join, that pairs NULL with NULL and NaN with NaN in
//! every engine, and a repeated key multiplies no rows.

use super::fragment::{Sql, atom, joined, sql};
use super::name::unused_name;
use super::printer::{Printer, Style};
use super::statement::Statement;
use crate::error::{Error, Result};
use crate::plan::{
    AggregateFunction, Change, Diff, DiffField, Expr, Field, Node, OWN, Rows, Scope, Selection, SortKey, Storage,
    TARGET, Type,
};

/// In place of a change, for the keys whose rows are the same.
const SAME: &str = "same";

/// The one query of a diff inside a warehouse. It has the columns of a difference, and then how many such differences
/// there are, how many rows are the same besides, and how many rows the result has. What is neither changed nor failing
/// has no keys or values, so each such kind is one row.
pub fn counted_differences(selection: &Selection, style: Style) -> Result<String> {
    let Rows::Differences { target, diff } = &selection.rows else { return Err(Error::internal("it is no diff")) };
    let printer = DiffPrinter::new(Printer::new(style), [&selection.scope, target], diff)?;
    Ok(printer.counted()?.finish())
}

impl Printer<'_> {
    pub(super) fn differences(&self, selection: &Selection, target: &Scope, diff: &Diff) -> Result<Statement> {
        let printer = DiffPrinter::new(self.top_level(), [&selection.scope, target], diff)?;
        let all = if diff.is_keyed || !diff.counts_copies { printer.compared()? } else { printer.surplus_copies()? };
        let mut statement = Statement { items: printer.exported()?, ..all.nested(&printer.alias("compared")?) };
        statement.filter.push(printer.is_among(&diff.failing)?);
        statement
            .filter
            .extend(selection.narrowing.iter().map(|each| self.condition(each)).collect::<Result<Vec<_>>>()?);
        Ok(Statement { order_by: printer.key_order()?, ..statement })
    }
}

struct DiffPrinter<'a> {
    printer: Printer<'a>,
    scopes: [&'a Scope; 2],
    diff: &'a Diff,
    /// The column that is 0 for the dataset's rows and 1 for the target's.
    is_target: String,
    /// The columns that count a key's rows on each side.
    rows: [String; 2],
}

impl<'a> DiffPrinter<'a> {
    fn new(printer: Printer<'a>, scopes: [&'a Scope; 2], diff: &'a Diff) -> Result<Self> {
        let mut new = Self { printer, scopes, diff, is_target: String::new(), rows: Default::default() };
        new.is_target = new.alias("is_target")?;
        new.rows = [new.alias("source_rows")?, new.alias("target_rows")?];
        Ok(new)
    }

    /// A name that no column has.
    fn alias(&self, wanted: &str) -> Result<String> {
        let columns = self.diff.columns().chain(self.diff.keys.iter().map(|key| &key.field));
        self.printer.name(&unused_name(wanted, columns.map(|field| field.name.as_str())))
    }

    fn names<'f>(&self, fields: impl Iterator<Item = &'f Field>) -> Result<Vec<String>> {
        fields.map(|field| self.printer.name(&field.name)).collect()
    }

    fn exported(&self) -> Result<Vec<String>> {
        self.names(self.diff.columns().take(self.diff.exported_columns()))
    }

    fn value(&self, value: &Expr, column: &Field) -> Result<Sql> {
        let printer = &self.printer;
        let is_kept = column.storage != Storage::Plain && matches!(value.node, Node::Column(_));
        match value.ty {
            Type::Nested => Ok(printer.syntax.to_json(&printer.expr(value)?)),
            Type::Binary => {
                let [before, after] = printer.traits().hex_digits;
                Ok(sql!(Concat, "'0x' || {before}{}{after}", printer.expr(value)?))
            }
            _ if is_kept => printer.stored(value),
            _ => printer.expr(value),
        }
    }

    /// Its side, its keys, and its values beside NULLs for the other side's.
    fn side(&self, side: usize) -> Result<Statement> {
        let mut items = vec![format!("{side} AS {}", self.is_target)];
        for key in &self.diff.keys {
            items.push(self.printer.item(self.value(&key.values[side], &key.field)?, &key.field.name)?);
        }
        for DiffField { values, columns, .. } in &self.diff.fields {
            for (position, column) in columns.iter().enumerate() {
                let value = if position == side { self.value(&values[side], column)? } else { atom!("NULL") };
                // The first side names the columns. A name on the second could hide one that it reads.
                items.push(if side == OWN { self.printer.item(value, &column.name)? } else { value.text });
            }
        }
        let groups = (0..self.diff.keys.len()).filter(|_| self.diff.is_of_totals);
        let group_by = groups.map(|key| (key + 2).to_string()).collect();
        Ok(Statement { items, group_by, ..self.printer.scan(self.scopes[side], [])? })
    }

    fn stacked(&self) -> Result<Statement> {
        let (mut both, mut texts) = (Statement::default(), Vec::new());
        for side in [OWN, TARGET] {
            let mut rows = self.side(side)?;
            both.comments.append(&mut rows.comments);
            let new = Vec::from_iter(rows.with.drain(..).filter(|named| !both.with.contains(named)));
            both.with.extend(new);
            texts.push(rows.text());
        }
        both.comments.dedup();
        Ok(Statement { compound: Some(texts.join("\nUNION ALL\n")), ..both }.nested(&self.alias("both_sides")?))
    }

    fn rows_on(&self, side: usize) -> String {
        format!("SUM({}{})", if side == OWN { "1 - " } else { "" }, self.is_target)
    }

    /// A row for each key: how many rows each side has for it, and their values.
    fn paired(&self) -> Result<Statement> {
        let keys = self.names(self.diff.keys.iter().map(|key| &key.field))?;
        let mut items = keys.clone();
        items.extend([OWN, TARGET].map(|side| format!("{} AS {}", self.rows_on(side), self.rows[side])));
        for column in self.diff.fields.iter().flat_map(|field| &field.columns) {
            let value = match column.ty {
                Type::Boolean => self.printer.expr(&Expr::aggregate(AggregateFunction::Max, Expr::column(column)))?,
                _ => atom!("MAX({})", self.printer.name(&column.name)?),
            };
            items.push(self.printer.item(value, &column.name)?);
        }
        Ok(Statement { items, group_by: keys, ..self.stacked()? })
    }

    /// The columns of a difference, for every key.
    fn compared(&self) -> Result<Statement> {
        let (diff, [own, theirs]) = (self.diff, &self.rows);
        let mut branches = Vec::new();
        let mut when =
            |condition: String, change: Change| branches.push(format!("WHEN {condition} THEN '{}'", change.name()));
        if diff.is_keyed {
            when(format!("{own} > 1 OR {theirs} > 1"), Change::Repeated);
        }
        if diff.is_keyed || !diff.counts_copies {
            when(format!("{theirs} = 0"), Change::Removed);
            when(format!("{own} = 0"), Change::Added);
        } else {
            when(format!("{own} > {theirs}"), Change::Removed);
            when(format!("{own} < {theirs}"), Change::Added);
        }
        if !diff.fields.is_empty() {
            let tests = diff.fields.iter().map(|field| Ok(self.printer.expr(&field.differs())?.tight().into_owned()));
            when(tests.collect::<Result<Vec<_>>>()?.join("\n    OR "), Change::Changed);
        }
        let change = atom!("CASE\n  {}\n  ELSE '{SAME}'\nEND", branches.join("\n  "));
        let mut items = vec![self.printer.item(change, &diff.change.name)?];
        items.extend(self.names(diff.keys[..diff.shown_keys].iter().map(|key| &key.field))?);
        for field in &diff.fields {
            for (rows, name) in self.rows.iter().zip(self.names(field.columns.iter())?) {
                items.push(format!("CASE WHEN {rows} = 1 THEN {name} END AS {name}"));
            }
        }
        items.extend(self.rows.clone());
        Ok(Statement { items, ..self.paired()?.nested(&self.alias("paired")?) })
    }

    /// Without a key: each copy of a row beyond those that the other side has.
    fn surplus_copies(&self) -> Result<Statement> {
        let (is_target, [own, theirs], copy) = (&self.is_target, &self.rows, self.alias("copy_number")?);
        let mut keys = Vec::new();
        for key in &self.diff.keys {
            let (column, name) = (Expr::column(&key.field), self.printer.name(&key.field.name)?);
            // As text, the two zeros would differ.
            let is_spelled = key.field.ty == Type::Float && !self.printer.traits().has_float_keys;
            keys.push(if is_spelled {
                self.printer.plain_cast(&atom!("{name} + 0"), Type::Text)?
            } else {
                self.printer.key(&column)?
            });
        }
        let keys = joined(keys, ", ");
        let items = vec![
            "*".to_owned(),
            format!("ROW_NUMBER() OVER (PARTITION BY {keys}, {is_target} ORDER BY {is_target}) AS {copy}"),
            format!("{} OVER (PARTITION BY {keys}) AS {own}", self.rows_on(OWN)),
            format!("{} OVER (PARTITION BY {keys}) AS {theirs}", self.rows_on(TARGET)),
        ];
        let numbered = Statement { items, ..self.stacked()? }.nested(&self.alias("numbered")?);
        let change = atom!(
            "CASE\n  WHEN {is_target} = 0 AND {copy} > {theirs} THEN '{}'\n  WHEN {is_target} = 1 AND {copy} > {own} THEN '{}'\nEND",
            Change::Removed.name(),
            Change::Added.name()
        );
        let mut items = self.exported()?;
        items[0] = self.printer.item(change, &self.diff.change.name)?;
        Ok(Statement { items, ..numbered })
    }

    fn is_among(&self, changes: &[Change]) -> Result<Sql> {
        let occurs = |change: &&Change| self.diff.is_keyed || matches!(change, Change::Added | Change::Removed);
        let names = changes.iter().filter(occurs).map(|change| format!("'{}'", change.name()));
        Ok(sql!(Predicate, "{} IN ({})", self.printer.name(&self.diff.change.name)?, joined(names, ", ")))
    }

    fn key_order(&self) -> Result<Vec<String>> {
        let mut terms = Vec::new();
        for key in &self.diff.keys[..self.diff.shown_keys] {
            let order = SortKey { expr: Expr::column(&key.field), descending: false, nulls_first: false };
            terms.extend(self.printer.sort_key(atom!("{}", self.printer.name(&key.field.name)?), &order));
        }
        Ok(terms)
    }

    fn counted(&self) -> Result<Statement> {
        let (diff, [own, theirs]) = (self.diff, &self.rows);
        let wanted = Change::ALL.into_iter().filter(|change| *change == Change::Changed || diff.fails(*change));
        let is_wanted = self.is_among(&Vec::from_iter(wanted))?;
        let mut items = self.exported()?;
        for name in &mut items[1..] {
            *name = format!("CASE WHEN {is_wanted} THEN {name} END AS {name}");
        }
        let (copies, same) = (self.alias("copies")?, self.alias("same_rows")?);
        let group_by = (1..=items.len()).map(|position| position.to_string()).collect();
        if diff.is_keyed || !diff.counts_copies {
            items.extend([format!("COUNT(*) AS {copies}"), format!("0 AS {same}")]);
        } else {
            items.extend([
                format!("SUM(ABS({own} - {theirs})) AS {copies}"),
                format!("SUM(LEAST({own}, {theirs})) AS {same}"),
            ]);
        }
        let counted = Statement { items, group_by, ..self.compared()?.nested(&self.alias("compared")?) };

        // Sorting is a step of its own, so that it goes by the columns as the warehouse holds them.
        let qualifier = unused_name("counted", diff.columns().map(|field| field.name.as_str()));
        let inside = Printer { qualifier: Some(&qualifier), ..self.printer };
        let (mut items, mut order_by) = (Vec::new(), Vec::new());
        for (position, field) in diff.columns().take(diff.exported_columns()).enumerate() {
            let expr = Expr::column(field);
            items.push(format!("{} AS c{position}", inside.fetched(&expr)?));
            if (1..=diff.shown_keys).contains(&position) {
                order_by.extend(
                    inside.sort_key(inside.stored(&expr)?, &SortKey { expr, descending: false, nulls_first: false }),
                );
            }
        }
        items.extend([copies, same, format!("COUNT(*) OVER () AS {}", self.alias("result_rows")?)]);
        Ok(Statement { items, order_by, ..counted.nested(&self.printer.name(&qualifier)?) })
    }
}
