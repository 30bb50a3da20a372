//! Groups that have no row for a check to judge, though a group without rows would fail it.

use std::collections::HashSet;

use super::empty_parts::{EmptyParts, open_conditions};
use super::layout::Layout;
use crate::error::Result;
use crate::learn::Kind;
use crate::plan::{AggregateTable, Aggregation, Comparison, Expr, Field, Grouping, Node, Probe, Scope, Table, Value};
use crate::rules::{Metric, Plan, Reading, Source, Verdict};
use crate::suite::Check;
use crate::text::counted;

#[derive(Default)]
pub struct AbsentGroups {
    /// Those of the files and partitions that have no rows. They are judged.
    pub of_empty_files: Vec<Vec<Value>>,
    /// Those that may be missing with good reason, each with why it has no rows.
    doubtful: Vec<(Vec<Value>, &'static str)>,
    /// For the groups that there would be without the check's filter.
    pub unfiltered: Option<Probe>,
    /// For each of the groups' fields, the values that the filter lists. It is empty unless each group needs a row.
    listed: Vec<Vec<Value>>,
}

impl AbsentGroups {
    /// `scope` is the check's own, before `recent` narrowed it.
    pub fn new(
        check: &Check,
        plan: &Plan,
        (scope, grouping): (&Scope, &Grouping),
        empty_parts: impl Fn(&str) -> Result<EmptyParts>,
    ) -> Result<Self> {
        if grouping.fields.is_empty() || check.division.min_rows > 0 || !needs_a_row(check, plan) {
            return Ok(Self::default());
        }
        // A condition on the groups' own fields leaves some out on purpose.
        let picks_groups = |term: &&Expr| grouping.fields.iter().any(|(_, field)| field.shares_data(term));
        let (picking, others): (Vec<&Expr>, Vec<&Expr>) =
            scope.filter.iter().flat_map(Expr::terms).partition(picks_groups);
        let listed_for = |(_, field): &(String, Expr)| {
            let is_picked = picking.iter().any(|term| field.shares_data(term));
            let of_dataset = scope.table.filter.iter().flat_map(Expr::terms).filter(|term| field.shares_data(term));
            // A second condition may take some of the listed values out again.
            let of_dataset =
                Some(Vec::from_iter(of_dataset)).filter(|terms| !is_picked && terms.len() == 1).into_iter().flatten();
            let values = picking.iter().copied().chain(of_dataset).find_map(|term| listed_values(term, field));
            values.unwrap_or_default()
        };
        let listed = grouping.fields.iter().map(listed_for).collect();
        let unfiltered = (!others.is_empty()).then(|| {
            let filter = (!picking.is_empty()).then(|| Expr::all(picking.into_iter().cloned()));
            let all = Aggregation::new(Scope { table: grouping.scope.table.clone(), filter });
            Probe::Aggregate(Aggregation {
                groups: grouping.fields.iter().map(|(_, field)| field.clone()).collect(),
                ..all
            })
        });
        let (mut of_empty_files, mut doubtful) = (Vec::new(), Vec::new());
        let empty =
            if check.division.needs_time() { EmptyParts::default() } else { empty_parts(&grouping.fields[0].0)? };
        for (name, mut cells) in empty.parts {
            let doubt = match name {
                // Retention leaves such folders too.
                None => Some("a partition's folder has no files"),
                Some(_) => empty.is_behind_query.then_some("a partition that the query reads has no rows"),
            };
            let column = Field::new(Table::FILE_COLUMN, crate::plan::Type::Text);
            cells.extend(name.map(|name| (column, Value::Text(name.to_string()))));
            let cell = |name: &str| cells.iter().find(|(field, _)| field.name == name).map(|(_, value)| value.clone());
            let is_read = open_conditions(scope, &cells).is_some_and(|open| !open.iter().any(picks_groups));
            let group =
                grouping.fields.iter().map(|(name, _)| cell(name)).collect::<Option<Vec<_>>>().filter(|_| is_read);
            match doubt {
                Some(doubt) => doubtful.extend(group.map(|group| (group, doubt))),
                None => of_empty_files.extend(group),
            }
        }
        Ok(Self { of_empty_files, doubtful, unfiltered, listed })
    }

    /// Where the filter or a folder names a group that has no row, or there is no group at all.
    pub fn caveat(&self, layout: &Layout) -> Option<String> {
        let lacks = |field: usize, value: &&Value| layout.lines.iter().all(|line| line.values[field] != **value);
        let lacking = |(field, values): (usize, &Vec<Value>)| values.iter().filter(|value| lacks(field, value)).count();
        let is_unjudged = |group: &Vec<Value>| layout.lines.iter().all(|line| line.values != *group);
        let lost = match self.listed.iter().enumerate().map(lacking).sum() {
            0 if let Some((_, doubt)) = self.doubtful.iter().find(|(group, _)| is_unjudged(group)) => {
                (*doubt).to_owned()
            }
            0 if self.listed.is_empty() || !layout.lines.is_empty() => return None,
            0 => "no group has a row".to_owned(),
            lost => format!("the filter names {} without a row", counted(lost as u64, "group")),
        };
        Some(format!("{lost}, and the check would fail with none; set `min_rows: 1` if that is in order"))
    }
}

fn listed_values(condition: &Expr, field: &Expr) -> Option<Vec<Value>> {
    match &condition.node {
        Node::InList(own, values) if **own == *field => Some(values.clone()),
        Node::Compare(Comparison::Equal, own, other) if **own == *field => Some(vec![other.as_literal()?.clone()]),
        Node::Or(terms) => {
            Some(terms.iter().map(|term| listed_values(term, field)).collect::<Option<Vec<_>>>()?.concat())
        }
        _ => None,
    }
}

/// Whether the check asks for something to be there, as a lower bound on a count does. One on an average does not.
pub fn needs_a_row(check: &Check, plan: &Plan) -> bool {
    let Plan::Metric(metric @ Metric { source: Source::Aggregates { target: None, .. }, .. }, expectation) = plan
    else {
        return false;
    };
    let Some(bounds) = &expectation.bounds else { return false };
    match (check.rule.name, metric.kind) {
        ("freshness" | "required_values", _) => true,
        ("max_value", _) => bounds.has_lower_limit(),
        (_, Kind::Count | Kind::Sum) => {
            Verdict::against(bounds, metric, &Reading::exact(Value::Integer(0))).excess.is_some()
        }
        _ => false,
    }
}

/// `all` answers [`AbsentGroups::unfiltered`].
pub fn filtered_out(layout: &Layout, all: &AggregateTable) -> Option<String> {
    let judged: HashSet<&Vec<Value>> = layout.lines.iter().map(|line| &line.values).collect();
    let groups = all.keys().map(|values| Vec::from_iter(values.iter().cloned().map(Value::without_negative_zero)));
    let lost = groups.filter(|values| !judged.contains(values)).count() as u64;
    (lost > 0).then(|| {
        format!(
            "the filter leaves no row in {}, which would fail with none; move its condition into a computed `CASE` \
             to judge them, or set `min_rows: 1` to skip them",
            counted(lost, "group")
        )
    })
}
