//! The expressions that a check's verdict rests on, and the caveats of the columns that they use.

use std::collections::HashSet;
use std::sync::Arc;

use indexmap::IndexSet;

use super::expected::Expected;
use super::lineage::{Lineage, inside_result, queries_behind};
use super::lost_values::{Deciding, SettledCasts};
use crate::error::Result;
use crate::plan::{
    Access, AggregateFunction, Body, Expr, Member, Node, Origin, Query, Rows, Scope, Select, Step, Table, Type,
};
use crate::rules::{Context, Metric, Plan, RowPlan};

/// The expressions that a check tests, each over the source columns of its table.
#[derive(Default)]
pub struct Tested {
    exprs: Vec<(Arc<Table>, Expr)>,
    deciding: Vec<Deciding>,
    /// The rule's own condition or fields, which are among those.
    judged: Vec<Expr>,
    /// The queries that its datasets are made from, which have given those their caveats already.
    behind: Vec<Arc<Query>>,
}

impl Tested {
    /// Its fields and its target's, its time, its groups, its filters, and its condition or query.
    pub fn of_check(context: &Context, plan: &Plan, groups: &[(String, Expr)], counted: &[&Rows]) -> Self {
        let table = &context.scope.table;
        let time = context.time.and_then(|time| table.expr(time).ok());
        let dividing = groups.iter().map(|(_, group)| group).chain(&time);
        let in_table = |expr: &Expr| (table.clone(), expr.clone());
        let mut tested = Self::default();
        tested.exprs.extend(Self::own(context, plan).chain(dividing.clone()).map(in_table));
        tested.add_filter(table);
        let guards = Vec::from_iter(context.scope.filter.clone());
        tested.judged = Self::judged(context, plan).into_iter().cloned().collect();
        let own = tested.judged.iter().chain(&context.scope.filter).chain(dividing).map(in_table);
        tested.deciding.extend(own.map(|(table, expr)| Deciding::new(table, expr, &guards)));
        for (target, exprs) in context.elsewhere.take() {
            // Looking past a filter reads the whole table, which a warehouse charges for.
            if target.table != *table && target.table.inspector.connection().is_none() {
                tested.add_filter(&target.table);
            }
            for expr in exprs {
                tested.exprs.push((target.table.clone(), expr.clone()));
                tested.deciding.push(Deciding::new(target.table.clone(), expr, target.filter.as_slice()));
            }
        }
        for rows in counted {
            if let Rows::Query(query) = rows {
                let own = Self::of_query(query, false);
                tested.exprs.extend(own.exprs);
                tested.deciding.extend(own.deciding);
            }
        }
        let read = counted.iter().flat_map(|rows| rows.tables()).chain(tested.exprs.iter().map(|(table, _)| table));
        tested.behind = queries_behind(read.chain([table])).into_iter().cloned().collect();
        tested
    }

    pub fn deciding(&self) -> Vec<Deciding> {
        self.followed(self.deciding.clone())
    }

    /// Those that choose rows as their author wrote them. A rule's own condition is the opposite of what was written.
    pub fn selecting(&self) -> Vec<Deciding> {
        self.followed(self.deciding.iter().filter(|own| !self.judged.contains(&own.expr)).cloned().collect())
    }

    /// With what chooses the rows of its datasets' queries, and with the columns that it uses of those followed back.
    fn followed(&self, mut all: Vec<Deciding>) -> Vec<Deciding> {
        for query in &self.behind {
            all.extend(Self::of_exprs(query, clauses(query, |select| select.items.len())).deciding);
        }
        for index in 0.. {
            let Some(own) = all.get(index) else { break };
            if let Origin::Query(query) = &own.table.origin {
                let inside = inside_result(query, own);
                let exprs = inside.iter().map(|(expr, filter)| (expr, Some(filter))).collect();
                let further = Self::of_exprs(query, exprs).deciding;
                all.extend(Vec::from_iter(further.into_iter().filter(|new| !all.contains(new))));
            }
        }
        all
    }

    /// A rule's own condition, which says what it makes of a NULL, or else its fields.
    pub(super) fn judged<'a>(context: &'a Context, plan: &'a Plan) -> Vec<&'a Expr> {
        match plan {
            Plan::Rows(RowPlan { rows: Rows::Where(condition), .. }) => vec![condition],
            Plan::Metric(Metric { failed_rows: Some(failed), .. }, _) if let Rows::Where(own) = &failed.rows => {
                vec![own]
            }
            _ => Vec::from_iter(context.subjects.iter().map(|subject| &subject.expr)),
        }
    }

    /// Its fields, its own filter and its condition.
    pub fn own<'a>(context: &'a Context, plan: &'a Plan) -> impl Iterator<Item = &'a Expr> {
        let condition =
            if let Plan::Rows(RowPlan { rows: Rows::Where(condition), .. }) = plan { Some(condition) } else { None };
        context.subjects.iter().map(|subject| &subject.expr).chain(&context.scope.filter).chain(condition)
    }

    /// Those of its expressions that use one dataset. `with_star` counts the columns of a `*` too.
    pub fn of_query(query: &Query, with_star: bool) -> Self {
        Self::of_exprs(query, clauses(query, |select| if select.star && !with_star { select.items.len() } else { 0 }))
    }

    /// Of these expressions in the query, each with the filter before it.
    fn of_exprs<'q>(query: &'q Query, mut pending: Vec<(&'q Expr, Option<&'q Expr>)>) -> Self {
        let (lineage, mut tested) = (Lineage::of(query), Self::default());
        lineage.tables().for_each(|table| tested.add_filter(table));
        let mut followed = HashSet::new();
        while let Some((expr, filter)) = pending.pop() {
            if let Some(traced) = lineage.traced(expr, filter) {
                if let [only] = &traced[..] {
                    tested.exprs.push((only.table.clone(), only.expr.clone()));
                } else {
                    // A path into JSON need not lead anywhere on each side of a UNION.
                    traced.iter().for_each(|side| tested.add_columns_of(side));
                }
                tested.deciding.extend(traced);
                continue;
            }
            if let Node::Aggregate(count) = &expr.node
                && let (AggregateFunction::Count, Some(counted)) = (count.function, &count.argument)
            {
                tested.deciding.extend(lineage.traced(&counted.clone().null_test(), filter).into_iter().flatten());
            }
            let items = lineage.behind(expr).into_iter();
            pending.extend(items.filter(|(item, _)| followed.insert(std::ptr::from_ref::<Expr>(item))));
            pending.extend(expr.operands().into_iter().map(|operand| (operand, filter)));
        }
        tested
    }

    fn add_columns_of(&mut self, deciding: &Deciding) {
        deciding.expr.visit(&mut |part| {
            if let Node::Column(_) = part.node {
                self.exprs.push((deciding.table.clone(), part.clone()));
            }
        });
    }

    /// A dataset's filter decides on the rows that it leaves out, too.
    fn add_filter(&mut self, table: &Arc<Table>) {
        let Some(filter) = &table.filter else { return };
        self.exprs.push((table.clone(), filter.clone()));
        let table = Arc::new(Table { filter: None, ..(**table).clone() });
        self.deciding.push(Deciding::new(table, filter.clone(), &[]));
    }

    /// Those of the columns that it reads, and of the values that it would take for NULL.
    pub fn caveats(&self) -> Result<IndexSet<String>> {
        let (mut caveats, mut seen) = (IndexSet::new(), IndexSet::new());
        for (table, expr) in &self.exprs {
            let members = table.computed.iter().filter(|own| own.field.is_member && own.field.caveat.is_some());
            let used =
                members.filter(|own| own.expr.as_ref().is_ok_and(|member| expr.contains(&|part| part == member)));
            caveats.extend(used.filter_map(|own| own.field.caveat.clone()));
            for column in expr.columns().into_iter().filter(|column| seen.insert((&table.name, &column.name))) {
                let Some(field) = table.fields.iter().find(|field| field.name == column.name) else { continue };
                caveats.extend(field.caveat.clone());
                caveats.extend(table.inspector.caveat(&field.name)?);
            }
        }
        let mut settled = SettledCasts::new();
        for deciding in &self.deciding {
            caveats.extend(deciding.caveats(&mut settled)?);
        }
        Ok(caveats)
    }

    /// A path that JSON's operators follow may lead nowhere in any row, and then all tests but one for NULL pass.
    /// `allows_none` is `on_empty: pass`, which counts in a warehouse.
    pub fn members(&self, deciding: &[Deciding], allows_none: bool) -> Vec<Expected> {
        let mut expected = IndexSet::new();
        let mut behind = Vec::from_iter(self.behind.iter().flat_map(|query| Self::of_query(query, false).exprs));
        // A `*` hands on computed fields, of which only those that the check uses count.
        let has_star = |query: &Arc<Query>| matches!(&query.body, Body::Select(select) if select.star);
        let handed_on = deciding.iter().skip(self.deciding.len()).filter(|_| self.behind.iter().any(has_star));
        behind.extend(handed_on.map(|own| (own.table.clone(), own.expr.clone())));
        let all = self.exprs.iter().chain(&behind);
        for (table, expr) in all.filter(|(table, _)| !allows_none || table.inspector.connection().is_none()) {
            let is_field =
                |expr: &Expr| table.computed.iter().any(|own| own.field.is_member && own.expr.as_ref() == Ok(expr));
            let hides_keys = |name: &str| table.fields.iter().any(|field| field.name == name && field.hides_keys);
            let mut pending = vec![expr];
            while let Some(expr) = pending.pop() {
                match (&expr.node, expr.as_member()) {
                    (Node::IsNull(operand), _)
                        if operand.as_member().is_some()
                            && !operand.columns().iter().any(|column| hides_keys(&column.name)) => {}
                    (_, Some((member, holder)))
                        if let holder = holder
                            .as_member()
                            .filter(|(own, _)| own.path.is_empty())
                            .map_or(holder, |(_, text)| text)
                            && let Node::Column(column) = &holder.node
                            && !member.path.is_empty()
                            && !is_field(expr) =>
                    {
                        let anything = Member { is_lenient: true, ..Member::new(member.path.clone(), Access::Json) };
                        let is_there = holder.clone().member(anything, Type::Nested).null_test().negated();
                        let mend = match hides_keys(&column.name) {
                            true => "a path does not reach into a file's map or variant, so give a map to `unnest`",
                            false if table.inspector.connection().is_some() => {
                                "mind the letter case, or set `on_empty: pass`"
                            }
                            false => "mind the letter case, and give a map to `unnest`",
                        };
                        let caveat = format!(
                            "no row of '{}' has a value at {}, so it is NULL; {mend}",
                            column.name,
                            path_text(&member.path)
                        );
                        expected.insert(Expected::some(Scope::whole(table), Rows::Where(is_there), caveat));
                    }
                    _ => pending.extend(expr.operands()),
                }
            }
        }
        Vec::from_iter(expected)
    }
}

/// The expressions of a query and its subqueries, each with its `WHERE`, but for the first items of each `SELECT`.
fn clauses(query: &Query, skipped_items: impl Fn(&Select) -> usize) -> Vec<(&Expr, Option<&Expr>)> {
    let mut found = Vec::new();
    query.visit(&mut |query| {
        let select = if let Body::Select(select) = &query.body { Some(&**select) } else { None };
        let filter = select.and_then(|select| select.filter.as_ref());
        found.extend(query.exprs().into_iter().skip(select.map_or(0, &skipped_items)).map(|expr| (expr, filter)));
    });
    found
}

fn path_text(path: &[Step]) -> String {
    path.iter().fold("$".to_owned(), |text, step| match step {
        Step::Key(key) => format!("{text}.{key}"),
        Step::Index(index) => format!("{text}[{index}]"),
    })
}
