//! The statements with which a warehouse measures and browses a selection. Their expressions are over its columns.

use std::collections::HashSet;

use super::analysis::is_constant;
use super::fragment::{Operand, Sql, atom, joined, release_line_feeds, sql};
pub use super::name::table_path;
use super::name::unused_name;
use super::printer::{Printer, Style};
use super::rows::names;
use super::statement::Statement;
use crate::error::Result;
use crate::plan::Split;
use crate::plan::{
    AggregateFunction, Field, Frame, FrameEdge, Frequencies, Node, Scope, Table, Value, VerbatimQuery, Window,
    WindowFunction,
};
use crate::plan::{Aggregation, Comparison, Expr, Function, Rows, Selection, SortKey, Type};

/// How to learn a table's columns without reading its rows.
pub enum ColumnQuery {
    /// It returns a name and a type for each column.
    Listing(String),
    /// It returns no rows, with the table's columns.
    EmptyResult(String),
}

pub fn table_columns(table: &str, style: Style) -> Result<ColumnQuery> {
    let printer = Printer::new(style);
    let table = release_line_feeds(&printer.table_name(table)?);
    Ok(match printer.syntax.column_listing(&table)? {
        Some(listing) => ColumnQuery::Listing(listing),
        None => ColumnQuery::EmptyResult(format!("SELECT * FROM {table} LIMIT 0")),
    })
}

/// A query without rows whose one column is a verbatim expression. Its `WHERE` makes the warehouse refuse one that is
/// about several rows.
pub fn of_expression(table: &Table, expr: &Expr, style: Style) -> Result<String> {
    let (printer, table) = (Printer::new(style), Table { filter: None, ..table.clone() });
    let (from, value) =
        (printer.scan(&Scope::whole(&table.into()), [])?.from.unwrap_or_default(), printer.as_held(expr)?);
    Ok(release_line_feeds(&format!("SELECT\n{value}\nAS rowcall_value FROM {from} WHERE FALSE AND\n{value}\nIS NULL")))
}

pub fn of_query(query: &VerbatimQuery, style: Style) -> Result<String> {
    Ok(Printer::new(style).verbatim_query(query)?.finish())
}

/// How to learn the columns of a query without running it.
pub fn result_columns(query: &str, style: Style) -> Result<ColumnQuery> {
    let (printer, rows) = (Printer::new(style), format!("(\n{query}\n) AS result"));
    Ok(match printer.syntax.column_listing(&rows)?.filter(|_| printer.traits().describes_queries) {
        Some(listing) => ColumnQuery::Listing(listing),
        None => ColumnQuery::EmptyResult(format!("SELECT * FROM {rows} LIMIT 0")),
    })
}

/// A table's name as it follows `FROM`.
pub fn table_name(table: &str, style: Style) -> Result<String> {
    Printer::new(style).table_name(table)
}

/// A row of NULLs with a query's columns, for a driver that gives no columns without a row.
pub fn null_row(query: &str) -> String {
    format!(
        "SELECT result.* FROM (SELECT 1 AS one) AS one LEFT JOIN (SELECT * FROM (\n{query}\n) LIMIT 0) AS result ON TRUE"
    )
}

/// One row, read from no row of the table: whether each of these text columns compares otherwise than by code point.
/// A constant takes on the collation of a column that it stands in for.
pub fn collations(relation: &str, columns: &[&str], style: Style) -> Result<String> {
    let printer = Printer::new(style);
    let test = |(index, column): (usize, &&str)| {
        let letter = format!("COALESCE(MIN({}), 'a')", printer.name(column)?);
        Ok(format!("{letter} IN ('A', 'á', 'a ', ' a', 'a-') OR {letter} < 'B' AS rowcall_collated_{index}"))
    };
    let tests = columns.iter().enumerate().map(test).collect::<Result<Vec<_>>>()?.join(",\n  ");
    Ok(release_line_feeds(&format!("SELECT\n  {tests}\nFROM (SELECT * FROM {relation} LIMIT 0) AS no_rows")))
}

/// One row of these aggregates.
pub fn aggregates(selection: &Selection, aggregates: &[Expr], style: Style) -> Result<String> {
    grouped_aggregates(selection, &[], aggregates, style)
}

/// A row for each group, of its keys and then these aggregates. It stops at one group past the limit.
pub fn grouped_aggregates(selection: &Selection, groups: &[Expr], aggregates: &[Expr], style: Style) -> Result<String> {
    let printer = Printer::new(style);
    let mut rows = printer.selection(selection)?;
    if !matches!(selection.rows, Rows::All | Rows::Where(_)) {
        rows = printer.nested(rows, &selection.fields())?;
    }
    // Some engines let a later item see an earlier one's name.
    let fields = selection.fields();
    let item = |(index, aggregate): (usize, &Expr)| {
        printer.item(printer.fetched(aggregate)?, &unused_name(&format!("m{}", index + 1), names(&fields)))
    };
    for (index, group) in groups.iter().enumerate() {
        rows.items
            .push(printer.item(printer.group_key(group)?, &unused_name(&format!("g{}", index + 1), names(&fields)))?);
        rows.group_by.push((index + 1).to_string());
        rows.limit = printer.limit(Some(Aggregation::MAX_GROUPS as u64 + 1), 0);
    }
    rows.items.extend(aggregates.iter().enumerate().map(item).collect::<Result<Vec<_>>>()?);
    Ok(rows.finish())
}

/// For each group and each of the values, the rows of [`Frequencies`]: the group's keys, the value's position, a column
/// for each of `types` with the value in its own, its count, and how many distinct values the group has.
pub fn frequencies(
    selection: &Selection,
    groups: &[Expr],
    values: &[&Expr],
    types: &[Type],
    style: Style,
) -> Result<String> {
    let printer = Printer::new(style);
    let fields = selection.fields();
    let (mut key_names, mut partition) = (Vec::new(), Vec::new());
    for (index, group) in groups.iter().enumerate() {
        let key = Field::new(unused_name(&format!("g{}", index + 1), names(&fields)), group.ty);
        key_names.push(printer.name(&key.name)?);
        partition.push(printer.key(&Expr::column(&key))?);
    }
    let over = format!("OVER (PARTITION BY {})", joined(partition, ", "));
    let [v, n] = ["v", "n"].map(|name| unused_name(name, names(&fields)));
    let branch = |(position, value): (usize, &&Expr)| {
        let mut counted = printer.selection(&selection.narrowed((*value).clone().null_test().negated()))?;
        for (group, name) in groups.iter().zip(&key_names) {
            counted.items.push(format!("{} AS {name}", printer.group_key(group)?));
        }
        counted.items.extend([format!("{} AS {v}", printer.expr(value)?), format!("COUNT(*) AS {n}")]);
        counted.group_by = (1..=groups.len() + 1).map(|position| position.to_string()).collect();
        let items =
            vec!["*".to_owned(), format!("COUNT(*) {over} AS distinct_values"), format!("SUM({n}) {over} AS filled")];
        let ranked = Statement { items, ..counted.nested("counted") };
        let mut items = key_names.clone();
        items.push(format!("{position} AS field_number"));
        for (index, ty) in types.iter().enumerate() {
            let cell = if *ty == value.ty { v.clone() } else { printer.plain_cast(&atom!("NULL"), *ty)?.to_string() };
            items.push(format!("{cell} AS value_{index}"));
        }
        items.extend([n.clone(), "distinct_values".to_owned()]);
        let is_listed =
            sql!(Atom, "(distinct_values <= {} OR {n} * {} >= filled)", Frequencies::MOST_VALUES, Frequencies::COMMON);
        Ok(Statement { items, filter: vec![is_listed], ..ranked.nested("ranked") }.text())
    };
    let branches = values.iter().enumerate().map(branch).collect::<Result<Vec<_>>>()?;
    Ok(Statement { compound: Some(branches.join("\nUNION ALL\n")), ..Statement::default() }.finish())
}

/// These columns of the rows from `offset` on.
pub fn page(
    selection: &Selection,
    columns: &[Expr],
    order: &[SortKey],
    (offset, limit): (u64, Option<u64>),
    style: Style,
) -> Result<String> {
    over(selection, columns.iter().chain(order.iter().map(|key| &key.expr)).collect(), style, |printer, rows| {
        let cell = |(index, column): (usize, &Expr)| Ok(format!("{} AS c{index}", printer.fetched(column)?));
        let items = columns.iter().enumerate().map(cell).collect::<Result<_>>()?;
        Ok(Statement { items, order_by: printer.order(order)?, limit: printer.limit(limit, offset), ..rows })
    })
}

/// Each row of a split in the order of its key: its source columns, then a comma and an id for each check it breaks.
pub fn marked_rows(split: &Split, style: Style) -> Result<String> {
    let (printer, table) = (Printer::new(style), &split.table);
    let rows = printer.nested(printer.marked(split)?, &table.fields)?;
    let alias = unused_name("result", names(&table.fields));
    let printer = Printer { qualifier: Some(&alias), ..printer };
    let marks = super::split::marks_column(split);
    let cell = |(index, field)| Ok(format!("{} AS c{index}", printer.fetched(&Expr::column(field))?));
    let items = table.fields.iter().chain([&marks]).enumerate().map(cell).collect::<Result<_>>()?;
    let key = table.key.iter().filter_map(|position| table.expr(*position).ok()).filter(|key| key.ty != Type::Nested);
    let order = Vec::from_iter(key.map(|expr| SortKey { expr, descending: false, nulls_first: false }));
    Ok(Statement { items, order_by: printer.order(&order)?, ..rows }.finish())
}

/// These columns of the rows that are among the first so many to meet any of the conditions, from one scan. A further
/// column for each condition has the row's place, from 1, among those that meet it.
pub fn first_rows(
    scope: &Scope,
    columns: &[Expr],
    order: &[SortKey],
    wanted: &[(Expr, usize)],
    style: Style,
) -> Result<String> {
    let printer = Printer::new(style);
    let mut rows = printer.scan(scope, [Expr::any(wanted.iter().map(|(condition, _)| condition.clone()))])?;
    for (index, column) in columns.iter().enumerate() {
        let cell = printer.fetched(column)?.text;
        // Spark's optimiser doubles what it infers from the filter with each of its columns that has a second name.
        let is_bare = matches!(&column.node, Node::Column(own) if printer.name(&own.name)? == cell);
        // BigQuery's pseudo-columns, which start so, must be given a name.
        let is_bare = is_bare && !cell.trim_start_matches('`').starts_with('_');
        let keeps_name = is_bare && !rows.items.contains(&cell);
        rows.items.push(if keeps_name { cell } else { format!("{cell} AS rowcall_cell_{index}") });
    }
    let mut early = Vec::new();
    for (index, (condition, limit)) in wanted.iter().enumerate() {
        let window = Window {
            function: WindowFunction::Aggregate(AggregateFunction::Count),
            arguments: vec![Expr::literal(Value::Integer(1)).only_where(Some(condition.clone()))],
            partition_by: Vec::new(),
            order_by: order.to_vec(),
            frame: Some(Frame { rows: true, start: FrameEdge::Unbounded, end: FrameEdge::Offset(0) }),
        };
        let place = Expr::new(Node::Window(Box::new(window)), Type::Integer).only_where(Some(condition.clone()));
        rows.items.push(format!("{} AS rowcall_place_{index}", printer.expr(&place)?));
        early.push(sql!(Predicate, "rowcall_place_{index} <= {limit}"));
    }
    Ok(Statement { filter: vec![Sql::any(early)], ..rows.nested("failed") }.finish())
}

/// The names of a schema's tables and views, in the column at the position given. Without a schema, the session's own.
pub fn tables_in(schema: Option<&str>, style: Style) -> Result<(String, usize)> {
    let printer = Printer::new(style);
    let (name, path) =
        (schema.map(|schema| printer.table_name(schema)).transpose()?, schema.map(table_path).transpose()?);
    let (sql, position) = printer.syntax.table_listing(name.as_deref(), &path.unwrap_or_default())?;
    Ok((release_line_feeds(&sql), position))
}

/// A name that the warehouse has listed, as a part of a suite's `table`.
pub fn listed_name(name: &str, dialect: crate::plan::Dialect) -> Result<String> {
    let needs_quotes = super::traits(dialect).listed_names_need_quotes && name.contains(char::is_lowercase);
    Ok(release_line_feeds(&Printer::new(Style { dialect, quote_identifiers: needs_quotes }).name(name)?))
}

/// Statements for about this share of a table's rows, taken at random. A view may take only the last.
pub fn samples(table: &Table, columns: &[Expr], share: f64, limit: u64, style: Style) -> Result<Vec<String>> {
    let printer = Printer::new(style);
    let items = columns
        .iter()
        .map(|column| Ok(if column.ty == Type::Text { printer.expr(column)? } else { printer.fetched(column)? }.text))
        .collect::<Result<_>>()?;
    let all = Statement {
        items,
        limit: printer.limit(Some(limit), 0),
        ..printer.scan(&Scope::whole(&table.clone().into()), [])?
    };
    if share >= 1.0 {
        return Ok(vec![all.finish()]);
    }
    let blocks = printer.traits().bills_whole_columns.then(|| {
        let from = all.from.as_ref().map(|from| format!("{from} TABLESAMPLE SYSTEM ({:.9} PERCENT)", share * 100.0));
        Statement { from, ..all.clone() }.finish()
    });
    let filter = vec![sql!(Predicate, "{} < {share:.12}", printer.traits().random)];
    Ok(blocks.into_iter().chain([Statement { filter, ..all }.finish()]).collect())
}

/// One row: the position of the nearest row from `from` on with the needle in a cell, then that from the far end.
pub fn search(
    selection: &Selection,
    columns: &[Expr],
    order: &[SortKey],
    (needle, from, backwards): (&str, u64, bool),
    style: Style,
) -> Result<String> {
    over(selection, columns.iter().chain(order.iter().map(|key| &key.expr)).collect(), style, |printer, rows| {
        let needle = needle.to_lowercase();
        let literal = printer.string(&needle)?;
        let mut hits = vec![atom!("FALSE")];
        for column in columns {
            if "null".contains(&needle) {
                hits.push(printer.condition(&column.clone().null_test())?);
            }
            let shown = printer.shown(column, &needle)?;
            hits.extend(shown.map(|text| printer.syntax.contains(&atom!("LOWER({text})"), &literal)));
        }
        let order = Some(printer.order(order)?.join(", ")).filter(|order| !order.is_empty()).unwrap_or("1".to_owned());
        let items =
            vec![format!("ROW_NUMBER() OVER (ORDER BY {order}) - 1 AS place"), format!("{} AS hit", Sql::any(hits))];
        let (nearest, side) = if backwards { ("MAX", "<=") } else { ("MIN", ">=") };
        Ok(Statement {
            items: vec![
                format!("{nearest}(CASE WHEN place {side} {from} THEN place END) AS ahead"),
                format!("{nearest}(place) AS wrapped"),
            ],
            filter: vec![atom!("hit")],
            ..Statement { items, ..rows }.nested("numbered")
        })
    })
}

/// The commonest values that are not NULL, each with its count.
pub fn commonest(selection: &Selection, expr: &Expr, top: usize, style: Style) -> Result<String> {
    over(selection, vec![expr], style, |printer, rows| {
        let values = Statement { items: vec![format!("{} AS v", printer.fetched(expr)?)], ..rows }.nested("cells");
        let least_first = SortKey { expr: expr.clone(), descending: false, nulls_first: false };
        Ok(Statement {
            items: vec!["v".to_owned(), "COUNT(*) AS n".to_owned()],
            filter: vec![sql!(Predicate, "v IS NOT NULL")],
            group_by: vec!["v".to_owned()],
            order_by: [vec!["n DESC".to_owned()], printer.sort_key(atom!("v"), &least_first)].concat(),
            limit: printer.limit(Some(top as u64), 0),
            ..values
        })
    })
}

/// Builds on a statement that selects from the selection. Columns are qualified, so that no output's name hides one.
/// Of source rows it takes only the columns that `used` names.
fn over(
    selection: &Selection,
    used: Vec<&Expr>,
    style: Style,
    build: impl FnOnce(&Printer, Statement) -> Result<Statement>,
) -> Result<String> {
    let (printer, fields) = (Printer::new(style), selection.fields());
    let mut rows = printer.selection(selection)?;
    let used: HashSet<&str> = used.into_iter().flat_map(Expr::columns).map(|column| column.name.as_str()).collect();
    let stored = &selection.scope.table.fields;
    let needed: Vec<Field> = stored.iter().filter(|field| used.contains(field.name.as_str())).cloned().collect();
    // Verbatim SQL may name columns in ways that were not recognised.
    let is_known = selection
        .scope
        .table
        .computed
        .iter()
        .flat_map(|computed| &computed.expr)
        .all(|expr| !expr.contains(&|part| matches!(part.node, Node::Call(Function::Verbatim(_), _))));
    if selection.is_source_rows() && is_known && needed.len() == used.len() && (1..stored.len()).contains(&needed.len())
    {
        rows.items = printer.column_names(&needed)?;
    }
    let rows = printer.nested(rows, &fields)?;
    let alias = unused_name("result", names(&fields));
    Ok(build(&Printer { qualifier: Some(&alias), ..printer }, rows)?.finish())
}

impl Printer<'_> {
    fn group_key(&self, group: &Expr) -> Result<Sql> {
        match group.ty {
            Type::Null => self.key(group),
            Type::Timestamp | Type::Time => self.fetched(group),
            _ => self.expr(group),
        }
    }

    /// An expression as a column of a result that a driver delivers. Every such column must be printed by this.
    pub(super) fn fetched(&self, expr: &Expr) -> Result<Sql> {
        Ok(self.syntax.for_driver(Operand { expr, sql: self.stored(expr)? }))
    }

    fn order(&self, keys: &[SortKey]) -> Result<Vec<String>> {
        let keys = keys.iter().filter(|key| !is_constant(&key.expr));
        Ok(keys.map(|key| Ok(self.sort_key(self.stored(&key.expr)?, key))).collect::<Result<Vec<_>>>()?.concat())
    }

    /// A cell's text as the grid shows it, or `None` if that can't hold the needle.
    fn shown(&self, column: &Expr, needle: &str) -> Result<Option<Sql>> {
        let alphabet = match column.ty {
            Type::Text => return self.expr(column).map(Some),
            Type::Nested => return Ok(Some(self.syntax.to_json(&self.expr(column)?))),
            Type::Null | Type::Binary => return Ok(None),
            Type::Boolean => "truefals",
            Type::Float => "0123456789.-enaif",
            _ => "0123456789.-: ",
        };
        if !needle.chars().all(|character| alphabet.contains(character)) {
            return Ok(None);
        }
        let x = self.expr(column)?;
        if column.ty != Type::Float {
            return Ok(self.syntax.to_text(&x, column.ty));
        }
        // Engines write large numbers with an exponent, and whole ones without their point.
        let floor = Expr::call(Function::Floor, vec![column.clone()], Type::Float);
        let is_whole = self.expr(&column.clone().compare(Comparison::Equal, floor))?;
        let digits = self.plain_cast(&self.plain_cast(&x, Type::Integer)?, Type::Text)?;
        let otherwise = self.plain_cast(&x, Type::Text)?;
        Ok(Some(atom!("CASE WHEN ABS({x}) < 1e16 AND ({is_whole}) THEN {digits} || '.0' ELSE {otherwise} END")))
    }
}
