//! The freshness of a dbt source.

use super::generic_test::{field, without_jinja};
use crate::error::{Result, fail};
use crate::import::check::{CheckWithSeverity, Label};
use crate::import::draft::Draft;
use crate::import::element::{Element, Settings};
use crate::import::measure::{Scope, max_age};

/// `levels` has the table's settings, then those of its source, which fill the gaps.
pub fn read(
    dataset: &str,
    loaded_at: Option<Element>,
    levels: [Option<Element>; 2],
    draft: &mut Draft,
) -> Result<(Label, Vec<CheckWithSeverity>)> {
    let Some(loaded_at) = loaded_at.and_then(Element::text) else {
        fail!("it has no loaded_at_field to read from a file")
    };
    let setting = |key| levels.into_iter().flatten().find_map(|level| level.entry(key)).filter(|it| !it.is_null());
    let filter = setting("filter").map(|filter| without_jinja(filter.scalar()?)).transpose()?;
    let fields = [field(draft, dataset, &without_jinja(loaded_at)?)];
    let mut checks = Vec::new();
    for (key, only_warns) in [("error_after", false), ("warn_after", true)] {
        let Some(limit) = setting(key) else { continue };
        let mut limit = Settings::of([limit]);
        let max_age = max_age(limit.required("count")?.scalar()?, limit.required("period")?.scalar()?)?;
        let scope = Scope::whole(dataset).and(filter.as_deref());
        checks
            .push(CheckWithSeverity { check: scope.check("freshness", &fields).with("max_age", max_age), only_warns });
    }
    Ok((Label::new(dataset, "freshness", &fields), checks))
}
