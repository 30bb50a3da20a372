//! A condition that the user writes in SQL.

use super::params::NULLS;
use super::plan::{Cells, RowPlan};
use super::{Family, Fields, Params, Plan, Planner, Rule};
use crate::error::Result;
use crate::outcome::Dimension;
use crate::outcome::Highlight;
use crate::plan::Rows;
use crate::sql::bind;
use crate::yaml::{Key, Shape};

pub static EXPRESSION: Rule = Rule {
    name: "expression",
    aliases: &["satisfies_expression"],
    family: Family::Row,
    dimension: Dimension::Custom,
    fields: Fields::None,
    filtered: true,
    keys: &[
        Key::required("expression", Shape::Text, "A SQL condition on one row."),
        Key::optional("highlight", Shape::Scalars, "The fields at fault where it fails; by default all that it names."),
        NULLS,
    ],
    meaning: "A SQL condition holds. A row fails when it is FALSE, and the fields that it names are highlighted.",
    example: "expression: shipped_at >= placed_at",
    read,
};

fn read(params: &Params) -> Result<Planner> {
    let (sql, nulls_fail) = ((params.sql)(&params.item.require("expression")?)?, params.nulls_fail()?);
    let at_fault = params.item.read("highlight", crate::yaml::Item::spellings)?.filter(|fields| !fields.is_empty());
    Ok(Box::new(move |context| {
        let (condition, columns) = bind::condition_in(&sql.text, &context.scope, context.setting)?;
        let mut highlight = Highlight::of_columns(columns);
        let mut mentioned = Vec::new();
        if let Some(fields) = &at_fault {
            let chosen = context.with_fields(fields).map_err(|error| error.within("in 'highlight'"))?.highlight();
            mentioned = std::mem::replace(&mut highlight, chosen).columns();
            mentioned.retain(|column| !highlight.columns().contains(column));
            highlight.unmarked.clone_from(&mentioned);
        }
        let holds = if nulls_fail { condition.truth_test() } else { condition };
        let subject = format!("the expression '{}'", sql.typed);
        let opening = format!("T{} does not hold", &subject[1..]);
        let record = move |cells: &Cells| {
            let values: Vec<String> =
                cells.iter().map(|(name, value)| format!("{name} = {}", value.quoted())).collect();
            if values.is_empty() { opening.clone() } else { format!("{opening} for {}", values.join(", ")) }
        };
        Ok(Plan::Rows(RowPlan {
            rows: Rows::Where(holds.negated()),
            highlight,
            mentioned,
            record: Box::new(record),
            subject,
            fault: "do not satisfy it".to_owned(),
            bounded: None,
        }))
    }))
}
