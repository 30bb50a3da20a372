//! A field that others decide, as a postcode decides its city.

use super::plan::{Cells, RowPlan, stated};
use super::{Context, Family, Fields, Params, Plan, Planner, Rule};
use crate::error::Result;
use crate::outcome::{Dimension, Highlight};
use crate::plan::{NullRows, PeerTest, Peers, Rows};
use crate::yaml::{Key, Shape};

pub static DEPENDENCY: Rule = Rule {
    name: "dependency",
    aliases: &[],
    family: Family::Row,
    dimension: Dimension::Validity,
    fields: Fields::One,
    filtered: true,
    keys: &[
        Key::required("determined_by", Shape::Scalars, "The fields that decide it."),
        Key::optional(
            "nulls",
            Shape::Choice(&["pass", "fail", "fail_if_known"]),
            "Whether a row with a NULL passes (the default) or fails. With `fail_if_known`, a NULL in the field fails \
             where another row with the same `determined_by` has a value.",
        ),
    ],
    meaning: "The value is the single commonest among the rows with the same `determined_by`. The message names that \
        value. Where two values tie, every row of the group fails.",
    example: "field: city, determined_by: [postcode]",
    read,
};

fn read(params: &Params) -> Result<Planner> {
    let item = params.item.require("determined_by")?;
    let determinants = item.spellings()?;
    if determinants.is_empty() {
        return Err(item.invalid("'determined_by' is empty").with_help("list at least one field"));
    }
    let choices = [("pass", NullRows::None), ("fail", NullRows::All), ("fail_if_known", NullRows::WithKnownValue)];
    let nulls = params.item.read("nulls", |item| item.choice(&choices))?.unwrap_or(NullRows::None);
    Ok(Box::new(move |context| {
        let others = context.with_fields(&determinants).map_err(|error| error.within("in 'determined_by'"))?;
        let value = context.keys()?.remove(0);
        let peers = Peers { groups: Vec::new(), keys: others.keys()?, value, test: PeerTest::Commonest, nulls };
        require_other_fields(context, &others)?;
        context.elsewhere.borrow_mut().push((context.scope.clone(), peers.keys.clone()));
        let fault = format!("do not have the commonest value for their '{}'", others.names().join(", "));
        let count = determinants.len();
        let plan = context.row_plan(Rows::UnlikePeers(Box::new(peers)), fault, move |cells| message(cells, count));
        let mentioned = others.highlight().columns();
        let highlight = Highlight { unmarked: mentioned.clone(), ..context.highlight() };
        Ok(Plan::Rows(RowPlan { mentioned, highlight, ..plan }))
    }))
}

fn require_other_fields(context: &Context, others: &Context) -> Result<()> {
    if others.subjects.iter().any(|other| other.position == context.subjects[0].position) {
        let message = format!("'{}' is in its own 'determined_by', so the check could never fail", context.name());
        return Err(crate::error::Error::new(message).with_help("remove it there"));
    }
    Ok(())
}

/// The cells are the field's, the determinants', and the commonest value where there is one.
fn message(cells: &Cells, determinants: usize) -> String {
    let (own, rest) = cells.split_at(1);
    let (keys, commonest) = rest.split_at(determinants);
    if let Some((name, _)) = keys.iter().find(|(_, value)| value.is_null()) {
        return format!("The field '{name}' has no value assigned");
    }
    let opening =
        if own[0].1.is_null() { format!("The field '{}' has no value assigned", own[0].0) } else { stated(own) };
    let peers: Vec<String> = keys.iter().map(|(name, value)| format!("{name} = {}", value.quoted())).collect();
    match commonest {
        [(_, value)] => format!("{opening}, but the rows with {} mostly have {}", peers.join(", "), value.quoted()),
        _ if own[0].1.is_null() => opening,
        _ => format!("{opening}, and the rows with {} disagree", peers.join(", ")),
    }
}
