//! The tests of the Elementary package that look for anomalies and for changed columns.

mod periods;

use self::periods::Periods;
use super::generic_test::{GenericTest, field};
use crate::error::{Result, fail, invalid};
use crate::import::check::{Check, CheckWithSeverity};
use crate::import::element::Element;
use crate::import::sql_text::{name, unquoted};
use crate::import::threshold::{bounds_map, number};
use crate::plan::{Comparison, Type};
use crate::yaml::Yaml;

pub fn checks(kind: &str, test: &mut GenericTest) -> Result<Vec<CheckWithSeverity>> {
    let checks = match kind {
        "volume_anomalies" | "dimension_anomalies" => volume(test)?,
        "volume_threshold" => return volume_threshold(test),
        "column_anomalies" => {
            let column = test.field()?;
            columns(test, Some(vec![column]))?
        }
        "all_columns_anomalies" => columns(test, None)?,
        "freshness_anomalies" => vec![arrivals(test, None)?],
        "event_freshness_anomalies" => vec![event_freshness(test)?],
        "schema_changes" => vec![test.draft.unchanged_columns(&test.scope.dataset)?],
        "schema_changes_from_baseline" => vec![baseline(test)?],
        _ => fail!("of Elementary's tests, only those for anomalies, volume and schema changes are known"),
    };
    Ok(checks.into_iter().flat_map(CheckWithSeverity::failing).collect())
}

fn dimensions(test: &mut GenericTest) -> Result<Option<Yaml>> {
    let dimensions = test.sql_list("dimensions")?;
    let mut as_field = |sql: &String| match sql.contains(' ') && unquoted(sql) == *sql {
        true => test.draft.dataset(&test.scope.dataset).computed_field(sql, None),
        false => field(test.draft, &test.scope.dataset, sql),
    };
    let fields: Vec<String> = dimensions.iter().map(&mut as_field).collect();
    Ok((!fields.is_empty()).then(|| Yaml::texts(&fields)))
}

fn volume(test: &mut GenericTest) -> Result<Vec<Check>> {
    let (periods, groups) = (Periods::read(test, None)?, dimensions(test)?);
    let rows = test.scope.check("row_count", &[]).with_some("group_by", groups);
    let mut checks = vec![periods.usual(rows.clone())];
    if test.settings.flag("fail_on_zero")? == Some(true) {
        checks
            .push(periods.by_period(rows).with("must_be", Yaml::map([("above", Yaml::plain(0))])).suffixed("not_zero"));
    }
    Ok(checks)
}

fn volume_threshold(test: &mut GenericTest) -> Result<Vec<CheckWithSeverity>> {
    let periods = Periods::read(test, None)?;
    let least = test.settings.text("min_row_count")?.unwrap_or("100");
    let mut checks = Vec::new();
    for (key, default, only_warns) in [("error_threshold_percent", "10", false), ("warn_threshold_percent", "5", true)]
    {
        let most = number(test.settings.text(key)?.unwrap_or(default))?;
        let drop = (periods.direction != Some("up")).then_some((Comparison::GreaterOrEqual, most.negated()));
        let spike = (periods.direction != Some("down")).then_some((Comparison::LessOrEqual, most));
        let bounds: Vec<_> = drop.into_iter().chain(spike).collect();
        let check = periods.by_period(test.scope.check("row_count", &[])).with("must_change", bounds_map(&bounds, "%"));
        let difference =
            format!("Elementary judges only the last period, and only if the one before has {least} rows.");
        checks.push(CheckWithSeverity { check: check.differing(difference), only_warns });
    }
    Ok(checks)
}

/// `chosen` is `None` for all of the table's columns.
fn columns(test: &mut GenericTest, chosen: Option<Vec<String>>) -> Result<Vec<Check>> {
    let (periods, groups) = (Periods::read(test, None)?, dimensions(test)?);
    let metrics = test.settings.texts("column_anomalies")?;
    let is_one_column = chosen.is_some();
    let has_exclusions = ["exclude_prefix", "exclude_regexp"].iter().any(|key| test.settings.peek(key).is_some());
    let chosen = match chosen {
        Some(chosen) => chosen,
        None if metrics.is_empty() && !has_exclusions => Vec::new(),
        None => included_columns(test)?,
    };
    let mut checks = Vec::new();
    if metrics.is_empty() {
        let fields = (!chosen.is_empty()).then(|| Yaml::texts(&chosen));
        let monitor =
            test.scope.check("monitor", &[]).with_some("fields", fields).with_some("group_by", groups.clone());
        let difference = "Elementary also finds a few odd rows by a column's extremes and counts; monitor does not.";
        let ([column], true) = (&chosen[..], is_one_column) else {
            return Ok(vec![periods.monitor(monitor).differing(difference)]);
        };
        let number = number_in(test, column);
        checks.push(if number.is_some() {
            periods.monitor(monitor)
        } else {
            periods.monitor(monitor).differing(difference)
        });
        let of_number = number.iter().flat_map(|number| ["min", "max", "zero_count"].map(|metric| (number, metric)));
        for (field, metric) in [(column, "null_count")].into_iter().chain(of_number) {
            let check = column_metric(test, field, metric)?.map(|check| check.with_some("group_by", groups.clone()));
            checks.extend(check.map(|check| periods.usual(check).suffixed(metric)));
        }
        return Ok(checks);
    }
    for column in &chosen {
        for metric in &metrics {
            let Some(check) = column_metric(test, column, metric)? else {
                let why = "its values have another type in the file; set one in read.types, and add the check";
                let skipped =
                    is_one_column.then(|| format!("{}: the monitor {metric} of {column}: {why}", test.draft.file));
                test.draft.left_out.extend(skipped);
                continue;
            };
            let suffix = if is_one_column { metric.clone() } else { format!("{column}.{metric}") };
            checks.push(periods.usual(check.with_some("group_by", groups.clone())).suffixed(&suffix));
        }
    }
    Ok(checks)
}

/// The field that has a column's numbers, if its file has any. Other tests may yet make text or booleans of integers.
fn number_in(test: &mut GenericTest, column: &str) -> Option<String> {
    let ty = test.draft.column(&test.scope.dataset, column)?.ty;
    let is_number = ty.is_numeric() && !test.draft.is_read_as_text(&test.scope.dataset, column);
    let cast = format!("TRY_CAST({} AS DOUBLE)", name(column));
    is_number.then(|| test.draft.dataset(&test.scope.dataset).computed_field(&cast, Some(format!("{column}_number"))))
}

fn included_columns(test: &mut GenericTest) -> Result<Vec<String>> {
    let prefix = test.settings.text("exclude_prefix")?.map(str::to_lowercase);
    let pattern = test.settings.text("exclude_regexp")?.map(|pattern| {
        regex::Regex::new(&format!("(?i)^(?:{pattern})")).map_err(|_| invalid!("its exclude_regexp can't be read"))
    });
    let pattern = pattern.transpose()?;
    let dataset = &test.scope.dataset;
    let Some(fields) = test.draft.columns(dataset) else {
        fail!("only the data can name its columns", help = "pass --data with a file for {dataset}");
    };
    let is_excluded = |name: &String| {
        prefix.as_ref().is_some_and(|prefix| name.to_lowercase().starts_with(prefix))
            || pattern.as_ref().is_some_and(|pattern| pattern.is_match(name))
    };
    let names: Vec<String> = fields.into_iter().map(|field| field.name).filter(|name| !is_excluded(name)).collect();
    if names.is_empty() {
        fail!("it excludes every column");
    }
    Ok(names)
}

/// `None` for a metric of another type of column, which Elementary skips too.
fn column_metric(test: &mut GenericTest, column: &str, metric: &str) -> Result<Option<Check>> {
    let sql = name(column);
    let missing = format!("{sql} IS NULL OR TRIM({sql}) = '' OR LOWER({sql}) = 'null'");
    let percentage = |condition: &str| Some(format!("CASE WHEN {condition} THEN 100 ELSE 0 END"));
    let count = |condition: &str| Some(format!("CASE WHEN {condition} THEN 1 ELSE 0 END"));
    let length = Some(format!("LENGTH({sql})"));
    let (is_text, is_boolean) = (|ty| ty == Type::Text, |ty| ty == Type::Boolean);
    let (rule, computed, applies): (_, _, fn(Type) -> bool) = match metric {
        "null_count" => ("null_count", None, |_| true),
        "null_percent" => ("null_percentage", None, |_| true),
        "not_null_percent" => ("average", percentage(&format!("{sql} IS NOT NULL")), |_| true),
        "min" => ("min_value", None, Type::is_numeric),
        "max" => ("max_value", None, Type::is_numeric),
        "average" => ("average", None, Type::is_numeric),
        "sum" => ("sum", None, Type::is_numeric),
        "standard_deviation" | "variance" => ("standard_deviation", None, Type::is_numeric),
        "zero_count" => ("sum", count(&format!("COALESCE({sql}, 0) = 0")), Type::is_numeric),
        "zero_percent" => ("average", percentage(&format!("COALESCE({sql}, 0) = 0")), Type::is_numeric),
        "not_zero_percent" => ("average", percentage(&format!("{sql} <> 0")), Type::is_numeric),
        "min_length" => ("min_value", length, is_text),
        "max_length" => ("max_value", length, is_text),
        "average_length" => ("average", length, is_text),
        "missing_count" => ("sum", count(&missing), is_text),
        "missing_percent" => ("average", percentage(&missing), is_text),
        "not_missing_percent" => ("average", percentage(&format!("NOT ({missing})")), is_text),
        "count_true" => ("sum", count(&format!("{sql} = TRUE")), is_boolean),
        "count_false" => ("sum", count(&format!("{sql} = FALSE")), is_boolean),
        _ => fail!("its column monitor {metric} is not known"),
    };
    let declared = test.draft.is_read_as_text(&test.scope.dataset, column).then_some(Type::Text);
    let ty = declared.or_else(|| test.draft.column(&test.scope.dataset, column).map(|field| field.ty));
    if ty.is_some_and(|ty| ty != Type::Null && !applies(ty)) {
        return Ok(None);
    }
    let dataset = test.draft.dataset(&test.scope.dataset);
    let field =
        computed.map_or(column.to_owned(), |sql| dataset.computed_field(&sql, Some(format!("{column}_{metric}"))));
    Ok(Some(test.scope.check(rule, &[field])))
}

/// A longer time between updates shows as periods with too few rows.
fn arrivals(test: &mut GenericTest, timestamp: Option<String>) -> Result<Check> {
    let mut periods = Periods::read(test, timestamp)?;
    if periods.every.is_none() {
        fail!("it has no timestamp column");
    }
    periods.direction = Some("down");
    let difference = "Elementary measures the time between updates. This finds periods with too few rows.";
    Ok(periods.usual(test.scope.check("row_count", &[])).differing(difference))
}

fn event_freshness(test: &mut GenericTest) -> Result<Check> {
    let event = test.required_sql("event_timestamp_column")?;
    let Some(update) = test.sql("update_timestamp_column")? else { return arrivals(test, Some(event)) };
    let delay = format!("DATEDIFF('second', {event}, {update})");
    let periods = Periods::read(test, Some(update))?;
    let delay = test.draft.dataset(&test.scope.dataset).computed_field(&delay, None);
    Ok(periods.usual(test.scope.check("max_value", &[delay])))
}

fn baseline(test: &mut GenericTest) -> Result<Check> {
    let mut columns = Vec::new();
    let mut untyped = Vec::new();
    for column in &test.table.columns {
        let Some(name) = column.get("name").and_then(Element::text) else { continue };
        let declared = column.get("data_type").and_then(Element::text);
        let ty = declared.and_then(|declared| test.draft.column_type(&test.scope.dataset, name, declared));
        untyped.extend((declared.is_some() && ty.is_none()).then_some(name));
        columns.push((name.to_owned(), Yaml::plain(ty.unwrap_or("any"))));
    }
    if columns.is_empty() {
        fail!("its model lists no columns");
    }
    test.settings.ignore(&["enforce_types"]);
    let allow_extra = test.settings.flag("fail_on_added")? != Some(true);
    let check =
        Check::new("schema").with("columns", Yaml::Block(columns)).with("allow_extra", Yaml::plain(allow_extra));
    Ok(match untyped.is_empty() {
        true => check,
        false => check.differing(format!("Files have no one type for the data_type of {}.", untyped.join(", "))),
    })
}
