//! The members of a warehouse's nested columns. A struct's have types of their own. JSON's are found by one query.

use std::sync::Arc;

use super::client::Warehouse;
use super::columns;
use crate::error::{Result, invalid};
use crate::plan::{
    Access, Computed, DottedNames, Expr, Field, Member, Node, Origin, Pattern, Rows, Scope, Selection, Storage, Table,
    Type, Unnesting,
};
use crate::runtime::Progress;
use crate::sql::print::{self, remote};

const DATE: &str = "[0-9]{4}-(0[1-9]|1[0-2])-(0[1-9]|[12][0-9]|3[01])";
const CLOCK: &str = "[T ][0-9]{2}:[0-9]{2}:[0-9]{2}([.][0-9]+)?";

/// The types that a member of JSON can get, each with a pattern for the values that it fits. The first that fits all wins.
fn json_types() -> [(String, Type, Storage); 8] {
    [
        ("-?[0-9]{1,18}".to_owned(), Type::Integer, Storage::Plain),
        ("-?[0-9]{1,38}".to_owned(), Type::Decimal(0), Storage::Plain),
        ("-?[0-9][0-9.eE+-]*".to_owned(), Type::Float, Storage::Plain),
        ("true|false".to_owned(), Type::Boolean, Storage::Plain),
        (format!("\"{DATE}\""), Type::Date, Storage::Plain),
        (format!("\"{DATE}{CLOCK}\""), Type::Timestamp, Storage::Plain),
        (format!("\"{DATE}{CLOCK}(Z|[+-][0-9]{{2}}:[0-9]{{2}})\""), Type::Timestamp, Storage::Zoned),
        (r"[\[{][\s\S]*".to_owned(), Type::Nested, Storage::Plain),
    ]
}

impl Warehouse {
    /// Only those that the suite names, since looking for others would read, and be billed for, the whole column.
    pub fn members(&self, table: &Table, names: &DottedNames, progress: &Progress) -> Result<Vec<Computed>> {
        let table = Arc::new(table.clone());
        let (mut members, mut untyped) = (Vec::new(), Vec::new());
        for column in table.fields.iter().filter(|field| field.ty == Type::Nested) {
            // An unnested list is a column of its own, and has the members inside it.
            let has_nearer_column = |keys: &[String]| {
                let name = |length: usize| format!("{}.{}", column.name, keys[..length].join("."));
                (1..=keys.len()).any(|length| table.position(&name(length)).is_ok())
            };
            for keys in names.inside(&column.name).into_iter().filter(|keys| !has_nearer_column(keys)) {
                match self.struct_field(&table, column, keys, progress)? {
                    Some((member, ty)) => members.push(computed(column, keys, Ok((member, ty)))),
                    None => untyped.push((column, keys)),
                }
            }
        }
        let types = self.json_members(&table, &untyped, progress);
        progress.check()?;
        for (index, (column, keys)) in untyped.into_iter().enumerate() {
            let name = || format!("{}.{}", column.name, keys.join("."));
            let absent =
                || invalid!("no row of {} has '{}'", table.name, name(), help = "check its spelling and letter case");
            let typed = types.clone().and_then(|mut types| types.swap_remove(index).ok_or_else(absent));
            members.push(computed(column, keys, typed));
        }
        Ok(members)
    }

    /// A table with a row for each element of the list that this field of `rows` holds.
    pub fn unnested(&self, rows: &Arc<Table>, field: usize, progress: &Progress) -> Result<Table> {
        let (list, name) = (rows.expr(field)?, &rows.field(field).name);
        let table = |element, ty| {
            let unnesting =
                Unnesting { rows: rows.clone(), list: list.clone(), name: name.clone(), element, is_map: false };
            unnesting.table(Field::new(name, ty))
        };
        let as_held = table(Member::new(Vec::new(), Access::Struct), Type::Nested);
        let element = Expr::column(&Field::new(name, Type::Nested));
        if print::traits(self.style.dialect).nesting.has_structs()
            && let Ok(Field { ty, storage, .. }) = self.type_of(&Arc::new(as_held), &element, progress)
        {
            return Ok(table(Member { storage, ..Member::new(Vec::new(), Access::Struct) }, ty));
        }
        let as_json = Arc::new(table(Member::new(Vec::new(), Access::Text), Type::Nested));
        Ok(match self.json_members(&as_json, &[(&Field::new(name, Type::Nested), &[])], progress)?.remove(0) {
            Some((element, ty)) => table(element, ty),
            None => Table::clone(&as_json),
        })
    }

    /// `None` where the warehouse has no type for it but JSON, or refuses the dots.
    fn struct_field(
        &self,
        table: &Arc<Table>,
        column: &Field,
        keys: &[String],
        progress: &Progress,
    ) -> Result<Option<(Member, Type)>> {
        if !print::traits(self.style.dialect).nesting.has_structs() {
            return Ok(None);
        }
        let member = Member::at_keys(keys, Access::Struct);
        let described =
            self.describe_value(table, &Expr::column(column).member(member.clone(), Type::Nested), progress);
        progress.check()?;
        let typed = described.ok().filter(|(_, declared)| !["json", "variant"].contains(&&*declared.to_lowercase()));
        Ok(typed.map(|(field, _)| (Member { storage: field.storage, ..member }, field.ty)))
    }

    fn type_of(&self, table: &Arc<Table>, value: &Expr, progress: &Progress) -> Result<Field> {
        self.describe_value(table, value, progress).map(|(field, _)| field)
    }

    /// With the name of its type.
    fn describe_value(&self, table: &Arc<Table>, value: &Expr, progress: &Progress) -> Result<(Field, String)> {
        let sql = remote::aggregates(&all_rows(table), std::slice::from_ref(value), self.style)?;
        let (name, declared) = columns::declared_in_result(self, &sql, progress)?.swap_remove(0);
        let (ty, storage) = columns::plan_type(&declared.to_lowercase(), print::traits(self.style.dialect));
        Ok((Field { storage, ..Field::new(name, ty) }, declared))
    }

    /// For each path, its type by all of its values. `None` where no row has it.
    fn json_members(
        &self,
        table: &Arc<Table>,
        paths: &[(&Field, &[String])],
        progress: &Progress,
    ) -> Result<Vec<Option<(Member, Type)>>> {
        if paths.is_empty() {
            return Ok(Vec::new());
        }
        progress.begin(format!("looking inside {}", table.name), 0);
        let (types, mut counts) = (json_types(), Vec::new());
        for (column, keys) in paths {
            let json = Expr::column(column).member(Member::at_keys(keys, Access::Json), Type::Text);
            counts.push(Expr::count_where([json.clone().null_test().negated()]));
            for pattern in ["null"].into_iter().chain(types.iter().map(|(pattern, ..)| pattern.as_str())) {
                let fits = Node::Matches(Box::new(json.clone()), Pattern::new(pattern, true, false)?);
                counts.push(Expr::count_where([Expr::boolean(fits)]));
            }
        }
        let sql = remote::aggregates(&all_rows(table), &counts, self.style)?;
        let row = self.session.rows(sql, &vec![Type::Integer; counts.len()], progress)?.concat();
        let counts: Vec<i128> = row.iter().map(|count| count.as_decimal().map_or(0, |count| count.units)).collect();
        let typed = |((_, keys), counts): (&(&Field, &[String]), &[i128])| {
            let (present, filled) = (counts[0], counts[0] - counts[1]);
            let fitting = types.iter().zip(&counts[2..]).find(|(_, count)| filled > 0 && **count == filled);
            let other = if filled == 0 { Type::Null } else { Type::Text };
            let (ty, storage) = fitting.map_or((other, Storage::Plain), |((_, ty, storage), _)| (*ty, *storage));
            (present > 0).then(|| (Member { storage, ..Member::at_keys(keys, Access::Text) }, ty))
        };
        Ok(paths.iter().zip(counts.chunks_exact(2 + types.len())).map(typed).collect())
    }

    /// The columns of a query in the warehouse's own SQL.
    pub fn describe_query(
        &self,
        name: &str,
        sql: &str,
        progress: &Progress,
    ) -> Result<(Origin, Vec<Field>, Vec<String>)> {
        progress.begin(format!("reading the columns of {name}"), 0);
        let (fields, notes) = columns::describe_query(self, sql, progress)?;
        Ok((Origin::Sql(sql.to_owned()), fields, notes))
    }
}

fn all_rows(table: &Arc<Table>) -> Selection {
    Selection::new(Scope::whole(table), Rows::All)
}

fn computed(column: &Field, keys: &[String], typed: Result<(Member, Type)>) -> Computed {
    let field = Field::new("", typed.as_ref().map_or(Type::Null, |(_, ty)| *ty));
    Computed::member(column, keys, field, typed.map(|(member, ty)| Expr::column(column).member(member, ty)))
}
