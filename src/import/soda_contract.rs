//! The data contracts of Soda 4.

use super::check::{Check, CheckWithSeverity, Label};
use super::draft::Draft;
use super::element::{Element, Settings};
use super::grouped_query::GroupedQuery;
use super::measure::{Measure, Scope, max_age, nested, statistic};
use super::sql_text::{TableName, name, names};
use super::threshold::{Threshold, number};
use super::validity::Validity;
use crate::error::{Result, fail};
use crate::plan::{Comparison, Decimal};
use crate::yaml::Yaml;

const COMPARISONS: [(&str, Comparison); 4] = [
    ("greater_than", Comparison::Greater),
    ("greater_than_or_equal", Comparison::GreaterOrEqual),
    ("less_than", Comparison::Less),
    ("less_than_or_equal", Comparison::LessOrEqual),
];

struct Contract<'a, 'b> {
    root: Element<'a>,
    scope: Scope,
    draft: &'b mut Draft,
}

/// From `source/database/schema/table`. A warehouse does not know the source's name.
fn table_name(path: &str) -> TableName {
    let parts: Vec<&str> = path.split('/').collect();
    let schema = parts.get(1..parts.len() - 1).filter(|schema| !schema.is_empty());
    TableName { schema: schema.map(|schema| schema.join(".").to_lowercase()), name: parts[parts.len() - 1].to_owned() }
}

pub fn read(root: Element, draft: &mut Draft) {
    let Some(path) = root.get("dataset").and_then(Element::text) else {
        return draft.leave_out(root, "the contract", "its `dataset` must name a table");
    };
    let dataset = draft.table_in(&table_name(path), &[]);
    let scope = Scope::whole(&dataset).and(root.get("filter").and_then(Element::text));
    if let Some(section) = root.get("reconciliation") {
        draft.leave_out(section, "reconciliation", "write it with rowcall's reconciliation rules");
    }
    let mut contract = Contract { root, scope, draft };
    for column in root.list("columns").into_iter().map(Some).chain([None]) {
        for item in column.unwrap_or(root).list("checks") {
            let (kind, settings) = match item.entries()[..] {
                [(kind, settings)] => (kind, Settings::of([settings])),
                _ => (item, Settings::default()),
            };
            let kind = kind.text().unwrap_or("a check with more than one type");
            let read = contract.check(kind, column, settings);
            contract.draft.add(&dataset, item, kind, read);
        }
    }
}

impl<'a> Contract<'a, '_> {
    fn check(
        &mut self,
        kind: &str,
        column: Option<Element<'a>>,
        mut settings: Settings<'a>,
    ) -> Result<(Label, Vec<CheckWithSeverity>)> {
        let scope = self.scope.and(settings.text("filter")?);
        let mut fields: Vec<String> =
            column.and_then(|column| column.get("name")?.text()).map(String::from).into_iter().collect();
        fields.extend([settings.texts("column")?, settings.texts("columns")?].concat());
        if column.is_some_and(|column| column.get("column_expression").is_some()) {
            fail!("its column has a column_expression", help = "write that as a computed field");
        }
        let mut threshold = Settings::of(settings.take("threshold"));
        let additional = threshold.take("additional").map(|additional| Settings::of([additional]));
        let checks = if kind == "schema" {
            let only_warns = threshold.text("level")? == Some("warn");
            vec![CheckWithSeverity { check: self.schema(&mut settings)?, only_warns }]
        } else if kind == "group_by" {
            let query = settings.required("query")?.scalar()?;
            let groups = GroupedQuery::new(query, settings.texts("fields")?, &scope.dataset, self.draft)?;
            let mut checks = Vec::new();
            for mut level in [threshold].into_iter().chain(additional) {
                let only_warns = level.text("level")? == Some("warn");
                let check = groups.check(&groups.only_measure()?, &accepted(&mut level, kind)?);
                level.finish()?;
                checks.push(CheckWithSeverity { check, only_warns });
            }
            checks
        } else {
            let unit = threshold.text("unit")?.unwrap_or("hour");
            let is_percentage = threshold.text("metric")? == Some("percent");
            let measured = (kind != "freshness").then(|| self.measure(kind, &scope, &fields, column, &mut settings));
            let measure =
                measured.transpose()?.map(|(count, all)| if is_percentage { count.percentage(&all) } else { count });
            let mut checks = Vec::new();
            for mut level in [threshold].into_iter().chain(additional) {
                let only_warns = level.text("level")? == Some("warn");
                let accepted = accepted(&mut level, kind)?;
                level.finish()?;
                let check = match (&measure, accepted.bounds().as_deref()) {
                    (Some(measure), _) => measure.check(&accepted),
                    (None, Some([(Comparison::Less | Comparison::LessOrEqual, age)])) => {
                        scope.check("freshness", &fields).with("max_age", max_age(&age.to_string(), unit)?)
                    }
                    (None, _) => fail!("its threshold is not a greatest age"),
                };
                checks.push(CheckWithSeverity { check, only_warns });
            }
            checks
        };
        let description = settings.text("name")?.map(String::from);
        settings.ignore(&["qualifier", "attributes", "store_failed_rows"]);
        settings.finish()?;
        if checks.iter().any(|each| each.check.texts().iter().any(|(_, text)| text.contains("${"))) {
            fail!("it uses a variable", help = "write it with the suite's `vars`");
        }
        Ok((Label { description, ..Label::new(&scope.dataset, kind, &fields) }, checks))
    }

    /// With the rows that it is a percentage of.
    fn measure(
        &mut self,
        kind: &str,
        scope: &Scope,
        fields: &[String],
        column: Option<Element<'a>>,
        settings: &mut Settings<'a>,
    ) -> Result<(Measure, Scope)> {
        let (validity, reference) = validity(settings, column)?;
        let mut all_rows = scope.clone();
        let measure = match (kind, fields) {
            ("row_count", _) => Measure::row_count(scope),
            ("missing", [field]) => validity.missing_count(scope, field),
            ("invalid", [field]) => match reference.map(|reference| Settings::of([reference])) {
                Some(_) if !validity.is_empty() => fail!("valid_reference_data is read only on its own"),
                Some(mut reference) => {
                    let table = reference.required("dataset")?.scalar()?;
                    let target = Scope::whole(&self.draft.table_in(&table_name(table), &[]));
                    let key = reference.required("column")?.scalar()?.to_owned();
                    reference.finish()?;
                    Measure::orphans(scope, fields, &target, &[key], false)
                }
                None => validity.invalid_count(scope, field)?,
            },
            ("duplicate", [field, ..]) => {
                // The rows beyond the first of each value. One column's missing values don't count.
                let present = Validity { missing: validity.missing, ..Validity::default() };
                let counted = scope.and(column.map(|_| present.present_and_valid(field)).as_deref());
                let repeated = Measure::repeated_values(
                    if present.is_empty() { scope } else { &counted },
                    fields,
                    column.is_some(),
                );
                let groups = format!("{}GROUP BY {}", counted.select("COUNT(*) AS copies"), names(fields));
                all_rows = counted;
                repeated.counted_by(Measure::number(format!(
                    "SELECT COALESCE(SUM(copies - 1), 0)\nFROM {} AS counted",
                    nested(&groups)
                )))
            }
            ("aggregate", [field]) => {
                let function = settings.required("function")?.scalar()?;
                let scope = scope.and(validity.aggregated_by_soda_4(field).as_deref());
                let other = || Measure::number(scope.select(&format!("{}({})", function.to_uppercase(), name(field))));
                statistic(&scope, function, field).unwrap_or_else(other)
            }
            ("failed_rows" | "metric", _) => match (kind, settings.text("expression")?) {
                ("metric", Some(expression)) => Measure::number(scope.select(expression.trim())),
                (_, Some(condition)) => Measure::rows_meeting(scope, condition),
                (_, None) => {
                    let query = self.draft.query(settings.required("query")?.scalar()?)?;
                    if kind == "metric" { Measure::number(query) } else { Measure::rows_of(&query) }
                }
            },
            _ => fail!("rowcall has no rule for this type of check here"),
        };
        Ok((measure, all_rows))
    }

    fn schema(&mut self, settings: &mut Settings) -> Result<Check> {
        let mut columns = Vec::new();
        for column in self.root.list("columns") {
            let column_name = Settings::of([column]).required("name")?.scalar()?;
            if column.get("optional").is_some_and(|optional| optional.flag() == Ok(true)) {
                fail!("a schema check has no optional columns, such as {column_name}");
            }
            let declared = column.get("data_type").and_then(Element::text);
            let ty = declared.and_then(|declared| self.draft.column_type(&self.scope.dataset, column_name, declared));
            if declared.is_some() && ty.is_none() || column.get("character_maximum_length").is_some() {
                self.draft.leave_out(
                    column,
                    &format!("the exact type of {column_name}"),
                    "files have no one type for it",
                );
            }
            columns.push((column_name.to_owned(), Yaml::plain(ty.unwrap_or("any"))));
        }
        if settings.flag("allow_other_column_order")? != Some(true) {
            self.draft.leave_out(
                self.root.get("columns").unwrap_or(self.root),
                "the order of the columns",
                "a schema check has only names and types",
            );
        }
        let allow_extra = settings.flag("allow_extra_columns")?.unwrap_or(false);
        Ok(Check::new("schema").with("columns", Yaml::Map(columns)).with("allow_extra", Yaml::plain(allow_extra)))
    }
}

/// The check's settings on missing and valid values, and its `valid_reference_data`. It takes each of those two
/// groups from its column only if it has no setting of that group itself.
fn validity<'a>(settings: &mut Settings<'a>, column: Option<Element<'a>>) -> Result<(Validity, Option<Element<'a>>)> {
    let (mut validity, mut reference) = (Validity::default(), None);
    let mut inherited = Settings::of(column);
    for group in [&["missing_"][..], &["valid_", "invalid_"]] {
        let keys_in = |settings: &Settings<'a>| -> Vec<&'a str> {
            settings.keys().into_iter().filter(|key| group.iter().any(|start| key.starts_with(start))).collect()
        };
        let source = if keys_in(settings).is_empty() { &mut inherited } else { &mut *settings };
        for key in keys_in(source) {
            let value = source.required(key)?;
            if key == "valid_reference_data" {
                reference = Some(value);
            } else if !validity.take_soda_setting(key, value)? {
                fail!("its setting `{key}` is not read, and might change its verdict");
            }
        }
    }
    Ok((validity, reference))
}

fn accepted(level: &mut Settings, kind: &str) -> Result<Threshold> {
    let comparisons = |settings: &mut Settings, prefix: &str| -> Result<Vec<Threshold>> {
        let mut found = Vec::new();
        for (key, comparison) in COMPARISONS {
            found.extend(
                settings
                    .text(&format!("{prefix}{key}"))?
                    .map(number)
                    .transpose()?
                    .map(|bound| Threshold::Is(comparison, bound)),
            );
        }
        Ok(found)
    };
    let mut parts = comparisons(level, "must_be_")?;
    for (key, comparison) in [("must_be", Comparison::Equal), ("must_not_be", Comparison::NotEqual)] {
        parts.extend(level.text(key)?.map(number).transpose()?.map(|bound| Threshold::Is(comparison, bound)));
    }
    // The ends of `must_be_not_between` state what is accepted too: less than the one, or greater than the other.
    for (key, join) in [("must_be_between", Threshold::All as fn(_) -> _), ("must_be_not_between", Threshold::Any)] {
        if let Some(ends) = level.take(key) {
            let mut ends = Settings::of([ends]);
            let limits = comparisons(&mut ends, "")?;
            let limit = |wanted: [Comparison; 2]| {
                limits.iter().find_map(|own| {
                    if let Threshold::Is(how, at) = own { wanted.contains(how).then_some(*at) } else { None }
                })
            };
            let (above, below) = (
                limit([Comparison::Greater, Comparison::GreaterOrEqual]),
                limit([Comparison::Less, Comparison::LessOrEqual]),
            );
            if key == "must_be_not_between"
                && above.zip(below).is_some_and(|(above, below)| above.compare(below).is_lt())
            {
                fail!("its must_be_not_between accepts every number, since less_than is the lower end there");
            }
            parts.push(join(limits));
            ends.finish()?;
        }
    }
    match kind {
        _ if !parts.is_empty() => Ok(Threshold::All(parts)),
        "row_count" => Ok(Threshold::Is(Comparison::Greater, Decimal::whole(0))),
        "aggregate" | "metric" | "freshness" | "group_by" => fail!("it has no threshold"),
        _ => Ok(Threshold::zero()),
    }
}
