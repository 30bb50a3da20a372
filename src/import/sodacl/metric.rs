//! SodaCL's checks of the form `metric(columns) threshold`.

use super::check::SodaCheck;
use super::over_time::OverTime;
use crate::error::{Error, Result, fail, invalid};
use crate::import::check::{CheckWithSeverity, Label};
use crate::import::draft::Draft;
use crate::import::measure::{Measure, Scope, max_age, percentile, statistic};
use crate::import::sql_text::unquoted;
use crate::import::validity::{Condition, Validity};
use crate::plan::Type;
use crate::yaml::Yaml;

/// `(a, "b, c")` as its names.
pub fn arguments(text: &str) -> Vec<String> {
    let mut closer = None;
    let is_separator = |letter| {
        closer = match (closer, letter) {
            (None, '"' | '`') => Some(letter),
            (None, '[') => Some(']'),
            (Some(end), _) if end == letter => None,
            _ => closer,
        };
        letter == ',' && closer.is_none()
    };
    let text = text.trim().trim_start_matches('(').trim_end_matches(')');
    text.split(is_separator).map(unquoted).filter(|name| !name.is_empty()).collect()
}

/// The metric's name, its columns and the threshold.
pub fn parts(text: &str) -> (&str, Vec<String>, Option<&str>) {
    let end = text.find(|letter: char| !(letter.is_alphanumeric() || letter == '_')).unwrap_or(text.len());
    let (metric, rest) = text.split_at(end);
    let (fields, threshold) = if let Some(old) = rest.strip_prefix(" using ") {
        old.split_at(old.find('<').unwrap_or(old.len()))
    } else if rest.trim_start().starts_with('(') {
        // A bracket in a threshold comes after `between`.
        let before = rest.find(" between ").unwrap_or(rest.len());
        rest.split_at(rest[..before].rfind(')').map_or(0, |close| close + 1))
    } else {
        ("", rest)
    };
    (metric, arguments(fields), Some(threshold.trim()).filter(|text| !text.is_empty()))
}

pub fn read(check: &mut SodaCheck) -> Result<(Label, Vec<CheckWithSeverity>)> {
    if ["distribution_", "group evolution"].iter().any(|start| check.text.starts_with(start)) {
        fail!(
            "rowcall has no such check",
            help = "`rule: monitor` finds a changed mix of values, and new or lost ones"
        );
    }
    let (over_time, text) = OverTime::split(check.text);
    let (metric, fields, threshold) = parts(text);
    if let Some(over_time) = over_time {
        let label = Label::new(&check.scope.dataset, &format!("{}.{metric}", over_time.name()), &fields);
        let metric = measure(check, metric, &fields)?.metric();
        return Ok((label, over_time.checks(check, metric, threshold)?));
    }
    let label = Label::new(&check.scope.dataset, metric, &fields);
    if metric == "freshness" {
        return Ok((label, freshness(check, &fields, threshold)?));
    }

    let measure = measure(check, metric, &fields)?;
    let mut levels = check.thresholds(threshold)?;
    if ["missing_percent", "invalid_percent", "duplicate_percent"].contains(&metric) {
        levels = levels.map(|level| level.map(|accepted| accepted.before_rounding()));
    }
    let [fail, warn] = levels;
    Ok((label, measure.levels(fail, warn)))
}

fn measure(check: &mut SodaCheck, metric: &str, fields: &[String]) -> Result<Measure> {
    let scope = check.scope.clone();
    if let Some(query) = check.settings.text(&format!("{metric} query"))? {
        return Ok(Measure::number(check.draft.query(query)?));
    }
    if let Some(expression) = check.settings.text(&format!("{metric} expression"))? {
        return Ok(Measure::number(scope.select(expression.trim())));
    }
    let (counted, is_percentage) = metric.strip_suffix("_percent").map_or((metric, false), |counted| (counted, true));
    let count = match (counted.trim_end_matches("_count"), fields) {
        ("row", []) => Measure::row_count(&scope),
        ("duplicate", [_, ..]) => Measure::repeated_values(&scope, fields, true),
        ("missing", [field]) => validity(check, field)?.missing_count(&scope, field),
        ("invalid", [field]) => validity(check, field)?.invalid_count(&scope, field)?,
        (function, [field]) | (function @ "percentile", [field, _]) => {
            let validity = validity(check, field)?;
            if validity.include_null || !(validity.valid.is_empty() || validity.invalid.is_empty()) {
                fail!("only invalid_count and invalid_percent are read with these settings together");
            }
            let valid = scope.and(Some(&validity.present_and_valid(field)));
            match function {
                "valid" => Measure::row_count(&valid),
                "percentile" if let [_, fraction] = fields => {
                    percentile(if validity.is_empty() { &scope } else { &valid }, field, fraction)?
                }
                _ => statistic(if validity.is_empty() { &scope } else { &valid }, function, field)
                    .ok_or_else(|| unknown(metric))?,
            }
        }
        _ => return Err(unknown(metric)),
    };
    Ok(if is_percentage { count.percentage(&scope) } else { count })
}

fn unknown(metric: &str) -> Error {
    invalid!("rowcall has no rule for {metric} with these arguments", help = "write it as a custom_sql check")
}

/// The check's settings, and the column's configurations where it has none of its own. Lists of values are joined.
fn validity(check: &mut SodaCheck, field: &str) -> Result<Validity> {
    let mut validity = Validity::default();
    let own = check.settings.keys();
    for key in &own {
        if let Some(value) = check.settings.peek(key)
            && validity.take_soda_setting(&key.replace(' ', "_"), value)?
        {
            check.settings.take(key);
        }
    }
    let configured = check.definitions.configured(check.draft.dataset(&check.scope.dataset), field);
    for (key, value) in configured.into_iter().filter(|(key, _)| key.ends_with(" values") || !own.contains(key)) {
        if !validity.take_soda_setting(&key.replace(' ', "_"), value)? {
            fail!("its column has the configuration `{key}`, which is not read");
        }
    }
    let lists = validity.valid.extract_if(.., |condition| matches!(condition, Condition::OneOf(_)));
    let values: Vec<_> =
        lists.flat_map(|list| if let Condition::OneOf(values) = list { values } else { Vec::new() }).collect();
    validity.valid.extend((!values.is_empty()).then_some(Condition::OneOf(values)));
    Ok(validity)
}

fn freshness(check: &mut SodaCheck, fields: &[String], inline: Option<&str>) -> Result<Vec<CheckWithSeverity>> {
    let [field] = fields else { fail!("only the age of one column against the clock is read") };
    let (fail, warn) = (check.settings.text("fail")?, check.settings.text("warn")?);
    let fail = inline.map(|text| text.strip_prefix('<')).or(fail.map(|text| text.strip_prefix("when >")));
    let mut checks = Vec::new();
    for (age, only_warns) in [(fail, false), (warn.map(|text| text.strip_prefix("when >")), true)] {
        let Some(age) = age else { continue };
        let Some(minutes) = age.and_then(|age| minutes(age.trim_start_matches('=').trim())) else {
            fail!("its threshold is not a greatest age, such as `< 1d6h`");
        };
        let max_age = oldest_allowed(check.draft, &check.scope, field, minutes)?;
        checks.push(CheckWithSeverity {
            check: check.scope.check("freshness", fields).with("max_age", max_age),
            only_warns,
        });
    }
    Ok(checks)
}

/// Soda takes a date for the end of its day, and rowcall for the start.
fn oldest_allowed(draft: &mut Draft, scope: &Scope, field: &str, minutes: u64) -> Result<Yaml> {
    let columns = draft.columns(&scope.dataset).unwrap_or_default();
    let is_date = columns.iter().any(|column| column.name.eq_ignore_ascii_case(field) && column.ty == Type::Date);
    max_age(&(minutes + if is_date { 24 * 60 } else { 0 }).to_string(), "minutes")
}

/// `1d6h`. A last number without a unit, as in `1h30`, is in the next smaller one.
fn minutes(age: &str) -> Option<u64> {
    let (mut total, mut next_unit) = (0, None);
    for part in age.split_inclusive(['d', 'h', 'm']) {
        let (unit, next) = match part.chars().last()? {
            'd' => (24 * 60, Some(60)),
            'h' => (60, Some(1)),
            'm' => (1, None),
            _ => (next_unit?, None),
        };
        total += u64::from(part.trim_end_matches(['d', 'h', 'm']).trim().parse::<u32>().ok()?) * unit;
        next_unit = next;
    }
    Some(total)
}
