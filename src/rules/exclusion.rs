//! Keys that must not exist in another dataset.

use super::plan::{RowPlan, stated};
use super::reference::REFERENCE;
use super::{Family, Fields, Params, Plan, Planner, Rule};
use crate::error::{Error, Result};
use crate::outcome::Dimension;
use crate::plan::{Comparison, Expr, Function, Node, Rows, Storage, Table};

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
        for (key, target_key) in keys.iter().zip(&target_keys) {
            if differ_in_float_width([(&context.scope.table, key), (&target.table, target_key)])? {
                context.caveats.borrow_mut().push(format!(
                    "one side has 32-bit floats, so {name}'s fractions would not match; ROUND both in computed fields"
                ));
            }
        }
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

/// As a 32-bit float, 0.1 is another number than in any other type.
fn differ_in_float_width(sides: [(&Table, &Expr); 2]) -> Result<bool> {
    let is_single = |key: &Expr| matches!(&key.node, Node::Column(column) if column.storage == Storage::SingleFloat);
    let [(table, key)] = Vec::from_iter(sides.into_iter().filter(|(_, key)| is_single(key)))[..] else {
        return Ok(false);
    };
    let whole = Expr::call(Function::Truncate, vec![key.clone()], key.ty);
    Ok(table.inspector.has_row(&key.clone().compare(Comparison::NotEqual, whole))? != Some(false))
}
