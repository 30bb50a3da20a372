//! The rule's keys, and the fields that it watches.

use super::Monitor;
use crate::error::{Result, fail};
use crate::outcome::Dimension;
use crate::plan::Type;
use crate::rules::expectation::SENSITIVITY;
use crate::rules::{Family, Fields, Params, Plan, Planner, Rule};
use crate::yaml::{Item, Key, Shape};

pub static MONITOR: Rule = Rule {
    name: "monitor",
    aliases: &[],
    family: Family::Monitor,
    dimension: Dimension::Statistical,
    fields: Fields::Any,
    filtered: true,
    keys: &[Key::optional("ignore", Shape::Scalars, "Fields to leave out."), SENSITIVITY],
    meaning: "Each period is like the earlier ones. It watches the volume, repeated rows, and each field's NULLs, \
        level, spread, common values and shape of text. Without a `time` on the dataset it compares recorded runs.",
    example: "ignore: [email]",
    read,
};

fn read(params: &Params) -> Result<Planner> {
    let ignored = params.item.read("ignore", Item::spellings)?.unwrap_or_default();
    Ok(Box::new(move |context| {
        let table = &context.scope.table;
        let mut watched: Vec<usize> = context.subjects.iter().map(|subject| subject.position).collect();
        let watches_all = watched.is_empty();
        let is_inside = |own: usize, outer: usize| table.field(own).is_inside(table.field(outer));
        let is_meant =
            |own: &usize| watches_all || context.subjects.iter().any(|outer| is_inside(*own, outer.position));
        let further = table.source_positions().into_iter().filter(|own| is_meant(own) && table.expr(*own).is_ok());
        watched.extend(Vec::from_iter(further.filter(|own| !watched.contains(own))));
        let ignored = ignored.iter().map(|name| table.position(name)).collect::<Result<Vec<usize>>>();
        let ignored = ignored.map_err(|error| error.within("in 'ignore'"))?;
        watched.retain(|own| !ignored.iter().any(|other| other == own || is_inside(*own, *other)));
        if watched.is_empty() && !watches_all {
            fail!("'ignore' leaves out every one of 'fields'", help = "remove one of the two");
        }
        let issues = watched.iter().filter_map(|position| table.field(*position).type_issue.as_ref());
        let as_text = issues
            .filter(|issue| issue.is_mismatch())
            .map(|issue| format!("watched as text, and as numbers where it has plain ones: {}", issue.error()));
        context.notes.borrow_mut().extend(as_text);
        let is_closed = |own: &&usize| {
            let field = table.field(**own);
            let has_objects = field.narrower_in.as_ref().is_some_and(|(_, other)| *other == Type::Nested.name());
            (field.ty == Type::Nested || has_objects) && !table.has_members_in(field)
        };
        let closed = Vec::from_iter(watched.iter().filter(is_closed).map(|own| table.field(*own).name.as_str()));
        context.notes.borrow_mut().extend((!closed.is_empty()).then(|| {
            format!(
                "nothing inside '{}' is watched; name its members in `fields`, or `unnest` a list",
                closed.join("', '")
            )
        }));
        let compared = (0..table.fields.len()).filter(|position| !ignored.contains(position)).collect();
        Ok(Plan::Monitor(Monitor::new(&context.scope, &watched, compared, context.time)?))
    }))
}
