//! The periods into which a dataset's rows fall, if it has a time field and enough rows for each.

use super::sample::Sample;
use super::time_field::{self, TimeField};
use super::trial::Trial;
use crate::error::Result;
use crate::outcome::Point;
use crate::plan::{Every, MICROS_PER_DAY};
use crate::suite::document::{NewCheck, NewDataset, NewSuite, escape_variables};
use crate::yaml::Yaml;

/// Each one that is tried costs a reading of the data.
const MOST_CANDIDATES: usize = 3;
/// In a typical period. With fewer, chance would hide most incidents.
const LEAST_ROWS: u64 = 20;
/// Only so many of the latest periods tell how the table is loaded now.
const LATEST_PERIODS: usize = 60;
const MICROS_PER_HOUR: i64 = MICROS_PER_DAY / 24;

pub struct Periods {
    pub field: TimeField,
    pub every: Every,
    /// How many of them have rows.
    pub filled: u64,
    /// Whether any of the latest is empty.
    pub has_gaps: bool,
    /// Whether the clock is in the latest, whose rows then can't be counted yet.
    pub is_open: bool,
    /// In hours. Only for daily data that is up to date, since an old file would fail at once.
    pub due: Option<i64>,
}

impl Periods {
    /// `dataset` has the sample's path and how to read it.
    pub fn find(sample: &Sample, dataset: &NewDataset, trial: Trial) -> Result<Option<Self>> {
        // Days soon make a history of their own. Weeks and months must have one already.
        let choices = [(Every::Day, 3), (Every::Week, 10), (Every::Month, 10)];
        if sample.rows < 3 * LEAST_ROWS {
            return Ok(None);
        }
        for field in time_field::candidates(sample, trial.now).into_iter().take(MOST_CANDIDATES) {
            let mut counting =
                NewDataset { name: dataset.name.clone(), settings: dataset.settings.clone(), ..Default::default() };
            counting.settings.extend(computed(&field));
            counting.settings.push(("time", Yaml::text(&field.name)));
            counting.checks = choices.iter().map(|(every, _)| row_counts(*every)).collect();
            let suite = NewSuite { datasets: vec![counting], comment_gap: 2, ..NewSuite::default() };
            let outcomes = trial.run(&suite.write(trial.suite_file), |_, _| true)?;
            for (outcome, (every, least_periods)) in outcomes.iter().zip(choices) {
                let points = outcome.series.first().map_or(&[][..], |series| &series.points);
                let filled = points.iter().filter(|point| point.rows > 0).count() as u64;
                let latest = &points[points.len().saturating_sub(LATEST_PERIODS)..];
                if filled >= least_periods && are_dense(latest) {
                    log::debug!("{} has {filled} {}s by {}", dataset.name, every.name(), field.name);
                    let has_gaps = latest.iter().any(|point| point.rows == 0);
                    let due = latest.last().filter(|_| every == Every::Day).and_then(|last| due(last, trial.now));
                    let is_open = latest.last().is_some_and(|last| last.passed.is_none());
                    return Ok(Some(Self { field, every, filled, has_gaps, is_open, due }));
                }
            }
            log::debug!("the dates in {} of {} are too few to make periods", field.name, dataset.name);
        }
        Ok(None)
    }

    /// The dataset's `time`.
    pub fn setting(&self) -> (&'static str, Yaml) {
        let field = Yaml::text(&self.field.name);
        let time = match (self.every, self.due) {
            (Every::Day, None) => field,
            (Every::Day, Some(hours)) => Yaml::map([("field", field), ("due", Yaml::plain(format!("{hours}h")))])
                .commented("delete `due` unless a load comes every day"),
            (every, _) => Yaml::map([("field", field), ("every", Yaml::plain(every.name()))]),
        };
        ("time", time)
    }
}

fn computed(field: &TimeField) -> Option<(&'static str, Yaml)> {
    let sql = escape_variables(field.sql.as_ref()?, &[]);
    Some(("computed", Yaml::Block(vec![(field.name.clone(), Yaml::Text(sql))])))
}

fn row_counts(every: Every) -> NewCheck {
    let any_count = Yaml::map([("at_least", Yaml::plain(0))]);
    let keys = [("rule", Yaml::plain("row_count")), ("every", Yaml::plain(every.name())), ("must_be", any_count)];
    NewCheck { comments_above: Vec::new(), keys: Yaml::map(keys) }
}

/// Whether most periods have enough rows. Empty weekends are allowed for.
fn are_dense(points: &[Point]) -> bool {
    points.iter().filter(|point| point.rows >= LEAST_ROWS).count() * 10 >= points.len() * 6
}

/// A day's rows are due some hours after its end, and as many whole days later as the latest day's are late now.
fn due(latest: &Point, now: i64) -> Option<i64> {
    const USUAL_HOURS: i64 = 6;
    let since_its_end = now - (latest.period.as_ref()?.as_micros()? + MICROS_PER_DAY);
    match since_its_end.div_euclid(MICROS_PER_HOUR) {
        ..0 => Some(USUAL_HOURS),
        hours @ 0..72 => Some(hours / 24 * 24 + (hours % 24).min(USUAL_HOURS)),
        _ => None,
    }
}
