//! A data test as checks: what it counts, and the thresholds and severity that dbt holds the count to.

use super::generic_test::GenericTest;
use super::{elementary, expectations, utils};
use crate::error::{Result, fail};
use crate::import::check::{CheckWithSeverity, Label};
use crate::import::element::{Element, Settings};
use crate::import::measure::Measure;
use crate::import::sql_text::unquoted;
use crate::import::threshold::Threshold;

/// Settings that change no verdict.
const HARMLESS: [&str; 7] = ["store_failures", "store_failures_as", "schema", "database", "alias", "meta", "group"];

enum Subject {
    /// The number that dbt holds to `error_if` and `warn_if`.
    Count(Measure),
    /// Checks that pass just when that number is 0.
    Checks(Vec<CheckWithSeverity>),
}

pub fn kind_and_settings(item: Element) -> (String, Settings) {
    let (kind, body) = match (item.get("test_name"), &item.entries()[..]) {
        (Some(kind), _) => (kind, item),
        (None, [(kind, body)]) => (*kind, *body),
        (None, _) => return (item.text().unwrap_or("a test with more than one name").to_owned(), Settings::default()),
    };
    let mut settings = Settings::of([body.get("config"), body.get("arguments"), Some(body)].into_iter().flatten());
    settings.ignore(&["config", "arguments", "test_name"]);
    (kind.text().unwrap_or_default().to_owned(), settings)
}

pub fn read(mut test: GenericTest, kind: &str) -> Result<(Label, Vec<CheckWithSeverity>)> {
    if test.settings.flag("enabled")? == Some(false) {
        fail!("it is disabled");
    }
    take_scope(&mut test)?;
    let short =
        ["dbt_utils.", "dbt.", "elementary."].iter().find_map(|package| kind.strip_prefix(package)).unwrap_or(kind);
    let subject = match short {
        _ if kind.starts_with("elementary.") => Subject::Checks(elementary::checks(short, &mut test)?),
        _ if let Some(kind) = kind.strip_prefix("dbt_expectations.") => {
            Subject::Count(expectations::measure(kind, &mut test, None)?)
        }
        _ => Subject::Count(measure(short, &mut test)?),
    };
    let (error, warn) = thresholds(&mut test.settings)?;
    let is_plain = error.iter().chain(&warn).all(|accepted| accepted.tolerated_count() == Some(0));
    if test.settings.text("limit")?.is_some_and(|limit| limit == "0" || !is_plain) {
        fail!("its limit changes the count that its thresholds see");
    }

    let column: Vec<String> = test.column.iter().map(|column| unquoted(column)).collect();
    let usual = Label::new(&test.scope.dataset, short, &column);
    let label = Label {
        id: test.settings.text("name")?.map_or(usual.id, String::from),
        description: test.settings.text("description")?.map(String::from),
        tags: test.settings.texts("tags")?,
    };
    test.settings.ignore(&HARMLESS);
    test.settings.finish()?;
    match subject {
        Subject::Count(measure) => Ok((label, measure.levels(error, warn))),
        Subject::Checks(_) if !is_plain => fail!("its error_if or warn_if counts Elementary's own result rows"),
        Subject::Checks(mut checks) => {
            checks.iter_mut().for_each(|each| each.only_warns |= error.is_none());
            Ok((label, checks))
        }
    }
}

/// Reads the column and the rows that it is about.
pub fn take_scope(test: &mut GenericTest) -> Result<()> {
    test.column = test.sql("column_name")?.or(test.column.take());
    test.scope.filter = test.sql("where")?;
    Ok(())
}

/// What a test of dbt itself or of dbt_utils counts.
pub fn measure(kind: &str, test: &mut GenericTest) -> Result<Measure> {
    match kind {
        "not_null" | "not_null_where" => Ok(Measure::nulls(&test.scope.clone(), &test.field()?)),
        "unique" | "unique_where" => Ok(Measure::repeated_values(&test.scope.clone(), &[test.field()?], true)),
        "accepted_values" => test.listed_values(true),
        "relationships" => test.relationship(None, None),
        _ => utils::measure(kind, test),
    }
}

/// The counts that neither fail nor warn. Each is `None` where that level never applies.
pub fn thresholds(settings: &mut Settings) -> Result<(Option<Threshold>, Option<Threshold>)> {
    let mut accepted = |key| -> Result<_> {
        Ok(settings.text(key)?.map_or(Ok(Threshold::zero()), |text| Threshold::parse(text).map(|bad| bad.negated())))
    };
    let (error, warn) = (accepted("error_if")??, accepted("warn_if")??);
    let error = match settings.text("severity")?.map(str::to_lowercase).as_deref() {
        None | Some("error") => Some(error),
        Some("warn") => None,
        Some(other) => fail!("its severity is '{other}', rather than warn or error"),
    };
    let anything = Threshold::All(Vec::new());
    let warn = Some(warn).filter(|warn| warn.refuses_more_than(error.as_ref().unwrap_or(&anything)));
    Ok((error, warn))
}
