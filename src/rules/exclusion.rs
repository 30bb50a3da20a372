//! Keys that must not exist in another dataset.

use super::plan::{RowPlan, stated};
use super::reference::REFERENCE;
use super::{Family, Fields, Params, Plan, Planner, Rule};
use crate::error::{Error, Result};
use crate::outcome::Dimension;
use crate::plan::Rows;

pub static NOT_EXISTS_IN: Rule = Rule {
    name: "not_exists_in",
    aliases: &[],
    family: Family::Row,
    dimension: Dimension::Validity,
    fields: Fields::Several,
    filtered: true,
    keys: REFERENCE.keys,
    meaning: "No row of the target has the same values. It is the opposite of `reference`, and a NULL matches nothing.",
    example: "field: email, target: {dataset: unsubscribed}",
    read,
};

/// The two sides pair up as those of a reference do.
fn read(params: &Params) -> Result<Planner> {
    let reference = (REFERENCE.read)(params)?;
    Ok(Box::new(move |context| {
        let Plan::Rows(RowPlan { rows: Rows::Orphaned { keys, target, target_keys, nulls_fail }, .. }) =
            reference(context)?
        else {
            return Err(Error::internal("a reference selects orphans"));
        };
        let name = target.table.name.clone();
        let fault = format!("have {}a match in {name}", if nulls_fail { "no value, or " } else { "" });
        let rows = Rows::Matched { keys, target, target_keys, nulls_fail };
        Ok(Plan::Rows(context.row_plan(
            rows,
            fault,
            move |cells| match cells.iter().find(|(_, value)| value.is_null()) {
                Some((field, _)) => format!("The field '{field}' has no value assigned"),
                None => format!("{}, which {name} has too", stated(cells)),
            },
        )))
    }))
}
