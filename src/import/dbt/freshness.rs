//! The freshness of a dbt source.

use super::generic_test::{field, without_jinja};
use super::table::Table;
use crate::error::{Result, fail};
use crate::import::check::{CheckWithSeverity, Label};
use crate::import::draft::Draft;
use crate::import::element::Element;
use crate::import::measure::{Scope, max_age};

/// `None` where both bounds are switched off.
pub fn read(table: &Table, dataset: &str, draft: &mut Draft) -> Result<Option<(Label, Vec<CheckWithSeverity>)>> {
    let levels: Vec<Element> = table.settings("freshness").into_iter().take_while(|level| !level.is_null()).collect();
    let bounds = [("error_after", false), ("warn_after", true)].into_iter();
    let bounds: Vec<_> = bounds.filter_map(|(key, only_warns)| Some((bound(&levels, key)?, only_warns))).collect();
    if bounds.is_empty() {
        return Ok(None);
    }
    let fields = [field(draft, dataset, &without_jinja(loaded_at_field(table)?)?)];
    let filter = levels.iter().find_map(|level| level.entry("filter")).filter(|filter| !filter.is_null());
    let filter = filter.map(|filter| without_jinja(filter.scalar()?)).transpose()?;
    let scope = Scope::whole(dataset).and(filter.as_deref());
    let mut checks = Vec::new();
    for ((count, period), only_warns) in bounds {
        let check = scope.check("freshness", &fields).with("max_age", max_age(count.scalar()?, period.scalar()?)?);
        checks.push(CheckWithSeverity { check, only_warns });
    }
    Ok(Some((Label::new(dataset, "freshness", &fields), checks)))
}

/// A bound's count and period. A null switches it off. To dbt, one that lacks either part is not given at all.
fn bound<'a>(levels: &[Element<'a>], key: &str) -> Option<(Element<'a>, Element<'a>)> {
    let given = levels.iter().filter_map(|level| level.entry(key));
    given.take_while(|bound| !bound.is_null()).find_map(|bound| bound.get("count").zip(bound.get("period")))
}

fn loaded_at_field<'a>(table: &Table<'a>) -> Result<&'a str> {
    let own = Table::new(table.levels[0], None);
    let has_query = own.setting("loaded_at_query").is_some();
    match table.setting("loaded_at_field").and_then(Element::text) {
        Some(field) if !has_query => Ok(field),
        _ => fail!("it has no loaded_at_field to read from a file"),
    }
}
