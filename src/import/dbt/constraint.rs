//! A constraint of a model or of one of its columns.

use super::generic_test::without_jinja;
use crate::error::{Result, fail};
use crate::import::check::{CheckWithSeverity, Label};
use crate::import::element::{Element, Settings};
use crate::import::measure::{Measure, Scope};
use crate::import::sql_text::unquoted;
use crate::import::threshold::Threshold;
use crate::yaml::Yaml;

pub fn read(item: Element, dataset: &str, column: Option<&str>) -> Result<(Label, Vec<CheckWithSeverity>)> {
    let mut settings = Settings::of([item]);
    let kind = settings.required("type")?.scalar()?;
    let fields: Vec<String> =
        column.map(String::from).into_iter().chain(settings.texts("columns")?).map(|it| unquoted(&it)).collect();
    let scope = Scope::whole(dataset);
    let checks = match kind {
        "not_null" | "unique" | "primary_key" if fields.is_empty() => fail!("it names no column"),
        "not_null" => vec![scope.check("not_null", &fields)],
        "unique" => vec![scope.check("unique", &fields).with("ignore_nulls", Yaml::plain(true))],
        "primary_key" => vec![scope.check("unique", &fields), scope.check("not_null", &fields)],
        "check" => {
            let condition = without_jinja(settings.required("expression")?.scalar()?)?;
            vec![Measure::rows_breaking(&scope, &condition).check(&Threshold::zero())]
        }
        _ => fail!("one of the type {kind} is not read", help = "write it as a test"),
    };
    Ok((Label::new(dataset, kind, &fields), checks.into_iter().flat_map(CheckWithSeverity::failing).collect()))
}
