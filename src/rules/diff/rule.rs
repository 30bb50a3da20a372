//! The rule `data_diff`.

use std::sync::Arc;

use super::key::{find_key, is_named_like_a_key};
use super::options::DiffOptions;
use super::pairing::plan_diff;
use crate::error::Result;
use crate::outcome::Dimension;
use crate::plan::{Change, Expr, Rows};
use crate::rules::context::OtherSide;
use crate::rules::params::Params;
use crate::rules::plan::Plan;
use crate::rules::rule::{Family, Fields, Planner, Rule};
use crate::yaml::{Key, Shape};

const TARGET: &[Key] = &[
    Key::required("dataset", Shape::Text, "The dataset to compare with."),
    Key::optional("filter", Shape::Text, "Replaces the check's filter on the target."),
];

pub static DATA_DIFF: Rule = Rule {
    name: "data_diff",
    aliases: &[],
    family: Family::Row,
    dimension: Dimension::Consistency,
    fields: Fields::Any,
    filtered: true,
    keys: &[
        Key::required("target", Shape::Map(TARGET), "`dataset`, and its own `filter`."),
        Key::optional("key", Shape::Scalars, "The fields that pair rows; by default the dataset's key. `[]` is none."),
        Key::optional("find_key", Shape::Flag, "Where there is no key, look for one in the data. A note names it."),
        Key::optional("ignore", Shape::Scalars, "In place of `fields`: those to leave out."),
        Key::optional(
            "same_columns",
            Shape::Flag,
            "A column that only one side has, and that is not ignored, is an error.",
        ),
        Key::optional("rename", Shape::Named(&Shape::Text), "For a field, its name in the target."),
        Key::optional(
            "tolerance",
            Shape::Named(&Shape::Scalar),
            "For a field, how far apart its values may be: `0.01`, `1%`, or a span such as `1s`.",
        ),
        Key::optional("trim", Shape::Flag, "Spaces round text don't count."),
        Key::optional("ignore_case", Shape::Flag, "Letter case doesn't count."),
        Key::optional("ignore_copies", Shape::Flag, "Without a key: it doesn't count how often each side has a row."),
        Key::optional("changes", Shape::Scalars, "Which of `added`, `removed` and `changed` fail; by default all."),
    ],
    meaning: "The target has the same rows, with the same values. A key fails when it is `removed` (only in the \
        dataset), `added` (only in the target), `changed`, or `repeated` on either side. Without a key, whole rows are \
        compared, and copies count. By default it compares all the fields that both sides have. It takes no groups or \
        periods. [diff.md](diff.md) has the details.",
    example: "target: {dataset: warehouse_orders}, key: [order_id], tolerance: {total: 0.01}",
    read,
};

fn read(params: &Params) -> Result<Planner> {
    let target = OtherSide { fields: Vec::new(), ..params.target(TARGET)? };
    let (options, finds_key) = (DiffOptions::read(params)?, params.flag("find_key")?);
    Ok(Box::new(move |context| {
        let other = context.target(&target, target.filter.as_ref().or(context.filter))?;
        let (own, mut options) = (&*context.scope.table, options.clone());
        if options.rename.is_empty() {
            context.doubt_if_same(&other);
        }
        if finds_key && options.key.is_none() {
            let mut key: Vec<String> = own.key.iter().map(|position| own.field(*position).name.clone()).collect();
            if key.is_empty() {
                key = find_key(&options, [&context.scope, &other.scope], context.datasets)?;
                let lets_rows_go =
                    options.allowed.iter().any(|change| matches!(change, Change::Added | Change::Removed));
                if let Some(guess) = key.iter().find(|name| lets_rows_go && !is_named_like_a_key(name)) {
                    context.caveats.borrow_mut().push(format!(
                        "the key '{guess}' is a guess, and a row in which it changed counts as removed and added; give the key"
                    ));
                }
            }
            context.notes.borrow_mut().push(match &key[..] {
                [] => "no key was found, so whole rows are compared: a changed row is one removed and one added".into(),
                key => format!("rows are paired by the key {}", key.join(", ")),
            });
            options.key = Some(key);
        }
        let (diff, remarks) = plan_diff(&options, [own, &other.scope.table])?;
        context.notes.borrow_mut().extend(remarks.notes);
        context.caveats.borrow_mut().extend(remarks.caveats);
        for (side, scope) in [&context.scope, &other.scope].into_iter().enumerate() {
            let is_compared = |column: &Expr| diff.fields.iter().any(|own| own.values[side].shares_data(column));
            let lost = scope.table.fields.iter().filter(|field| field.loss.is_some()).map(Expr::column);
            context.elsewhere.borrow_mut().push((scope.clone(), lost.filter(is_compared).collect()));
        }
        let fault = format!("differ from {}", target.dataset);
        let rows = Rows::Differences { target: other.scope, diff: Arc::new(diff) };
        // Its marks and messages follow from what it finds.
        let plan = context.row_plan(rows, fault, |_| String::new());
        Ok(Plan::Rows(crate::rules::plan::RowPlan { subject: format!("the dataset '{}'", own.name), ..plan }))
    }))
}
