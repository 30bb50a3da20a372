//! The checks that compare a dataset's latest period with the earlier ones.

use indexmap::IndexSet;

use super::naming::in_sql;
use super::periods::Periods;
use super::trial::Trial;
use crate::error::Result;
use crate::outcome::{CheckOutcome, Signal, Status};
use crate::plan::{Every, Table};
use crate::suite::document::{CheckPosition, Document, NewCheck};
use crate::text::shortened;
use crate::yaml::Yaml;

/// A span that holds the latest period, and as little as possible of the one before.
pub fn recent() -> Yaml {
    Yaml::plain("1d")
}

/// Adds a monitor that fails the run on an unusual latest period, but passes on the data as it is now. Returns whether
/// the data can be monitored.
pub fn add_gate(document: &mut Document, dataset: &str, periods: &Periods, trial: Trial) -> Result<bool> {
    let unit = periods.every.name();
    let mut comments_above =
        vec![format!("The latest {unit} is like the {unit}s before it. If a load brings several, widen `recent`")];
    if periods.every == Every::Day && periods.due.is_none() {
        comments_above
            .push("A missing day shows when the next one arrives. `due` in `time` shows it at once".to_owned());
    }
    if periods.is_open {
        let earlier =
            format!("{} - INTERVAL 1 {}", in_sql(&periods.field.name).replace('\'', "''"), unit.to_uppercase());
        comments_above.extend([
            format!("This {unit} has rows but has not ended, so a load that is short or missing shows a {unit} late."),
            format!(
                "If a {unit}'s rows come in one load, make this the `time`: computed: {{load_{unit}: '{earlier}'}}"
            ),
        ]);
    }
    let keys = Yaml::map([("rule", Yaml::plain("monitor")), ("recent", recent())]);
    let mut gate = NewCheck { comments_above, keys };
    let mut attempt = document.clone();
    let position = attempt.add_check(dataset, &gate)?;
    let Some(first) = outcome(&attempt, dataset, trial)? else { return Ok(false) };
    let mut weakening = None;
    if first.status == Status::Fail {
        let signals: Vec<&Signal> = first
            .anomalies
            .iter()
            .filter_map(|anomaly| anomaly.group.as_ref())
            .flat_map(|group| &group.signals)
            .collect();
        let (key, value) = least_weakening(&attempt, &position, &signals, trial)?;
        let cause = signals.first().map_or("it has no rows", |signal| &signal.message);
        gate.comments_above.extend([
            format!("The latest {unit} is unusual or incomplete now, so this has `{key}`:"),
            format!("  {}", shortened(cause, 100)),
            format!("Delete `{key}` after the next load, unless the latest {unit} is always like that"),
        ]);
        weakening = Some((key, value));
    } else if first.status == Status::Warn {
        gate.comments_above.push(format!("It warns until there are enough {unit}s to learn from"));
    }
    let position = document.add_check(dataset, &gate)?;
    if let Some((key, value)) = weakening {
        document.set_key(&position, key, &value)?;
    }
    // With `due`, a monitor leaves an empty day to the run that was due to see it, and there may have been none.
    if periods.due.is_some() && !periods.has_gaps {
        let keys = Yaml::map([
            ("id", Yaml::Text(format!("{dataset}.no_day_skipped"))),
            ("rule", Yaml::plain("row_count")),
            ("every", Yaml::plain("day")),
            ("recent", Yaml::plain("2d")),
            ("must_be", Yaml::map([("above", Yaml::plain(0))])),
        ]);
        document.add_check(dataset, &NewCheck { comments_above: Vec::new(), keys })?;
    }
    Ok(true)
}

/// The key with which a monitor that fails now no longer does, and which leaves the most of the gate.
fn least_weakening(
    document: &Document,
    monitor: &CheckPosition,
    signals: &[&Signal],
    trial: Trial,
) -> Result<(&'static str, Yaml)> {
    // A signal on the whole table has no field to ignore.
    let fields: Option<IndexSet<String>> = signals.iter().map(|signal| signal.field.clone()).collect();
    let ignore =
        fields.filter(|fields| !fields.is_empty()).map(|fields| ("ignore", Yaml::texts(&Vec::from_iter(fields))));
    for (key, value) in [("sensitivity", Yaml::plain("low"))].into_iter().chain(ignore) {
        let mut attempt = document.clone();
        attempt.set_key(monitor, key, &value)?;
        if outcome(&attempt, &monitor.dataset, trial)?.is_some_and(|outcome| outcome.status != Status::Fail) {
            return Ok((key, value));
        }
    }
    Ok(("severity", Yaml::plain("warn")))
}

/// Without a time, the rows of earlier files would hide a load that came empty.
pub fn add_file_check(document: &mut Document, dataset: &str) -> Result<()> {
    let keys = Yaml::map([
        ("id", Yaml::Text(format!("{dataset}.no_empty_file"))),
        ("rule", Yaml::plain("row_count")),
        ("group_by", Yaml::texts(&[Table::FILE_COLUMN.to_owned()])),
        ("must_be", Yaml::map([("above", Yaml::plain(0))])),
    ]);
    document.add_check(dataset, &NewCheck { comments_above: Vec::new(), keys }).map(drop)
}

/// Adds a monitor of all periods, which only warns.
pub fn add_history(document: &mut Document, dataset: &str, periods: &Periods) -> Result<()> {
    let unit = periods.every.name();
    let comment =
        format!("Every unusual {unit} so far. Delete this before you gate on the suite, or it warns on each run");
    let keys = Yaml::map([
        ("id", Yaml::Text(format!("{dataset}.unusual_{unit}s"))),
        ("rule", Yaml::plain("monitor")),
        ("severity", Yaml::plain("warn")),
    ]);
    document.add_check(dataset, &NewCheck { comments_above: vec![comment], keys }).map(drop)
}

/// `None` if the monitor has an error.
fn outcome(document: &Document, dataset: &str, trial: Trial) -> Result<Option<CheckOutcome>> {
    let outcomes = trial
        .run(document, |suite, check| check.rule.name == "monitor" && suite.datasets[check.dataset].name == dataset)?;
    if let Some(error) = outcomes.iter().find_map(|outcome| outcome.error.as_ref()) {
        log::debug!("{dataset} can't be monitored: {}", error.masked());
        return Ok(None);
    }
    Ok(outcomes.into_iter().next())
}
