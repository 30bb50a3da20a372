//! The settings that Elementary's anomaly tests share: the periods, which of them are judged, and how strictly.

use crate::error::{Result, fail};
use crate::import::check::Check;
use crate::import::dbt::generic_test::{GenericTest, field, without_jinja};
use crate::import::draft::Time;
use crate::import::element::{Element, Settings};
use crate::import::measure::max_age;
use crate::import::threshold::number;
use crate::yaml::Yaml;

const PERIODS: [&str; 4] = ["hour", "day", "week", "month"];
/// These tune Elementary's own method, which rowcall does not use.
const TUNING: [&str; 8] = [
    "training_period",
    "days_back",
    "seasonality",
    "min_training_set_size",
    "ignore_small_changes",
    "anomaly_exclude_metrics",
    "exclude_final_results",
    "exclude_detection_period_from_training",
];

pub struct Periods {
    /// `None` without a timestamp column, when each run is compared with earlier runs.
    pub every: Option<&'static str>,
    pub direction: Option<&'static str>,
    recent: Yaml,
    sensitivity: Option<&'static str>,
    unused_settings: Vec<&'static str>,
}

/// The test's own setting, or else that of its model or source.
fn setting<'a>(test: &mut GenericTest<'a, '_>, key: &str) -> Option<Element<'a>> {
    let in_meta = test.table.settings("meta").into_iter().filter_map(|meta| meta.get("elementary"));
    let mut inherited = test.table.settings("elementary").into_iter().chain(in_meta);
    test.settings.take(key).or_else(|| inherited.find_map(|config| config.get(key)))
}

fn text(test: &mut GenericTest, key: &str) -> Result<Option<String>> {
    setting(test, key).map(|value| without_jinja(value.scalar()?)).transpose()
}

/// `{period: day, count: 2}` as `2d`.
fn span(value: Element) -> Result<Yaml> {
    let mut parts = Settings::of([value]);
    match (parts.text("count")?.unwrap_or("1"), parts.text("period")?.unwrap_or("day")) {
        ("0", _) => Ok(Yaml::plain("0h")),
        (count, "month") => max_age(&(number(count)?.to_f64() * 30.0).to_string(), "day"),
        (count, period) => max_age(count, period),
    }
}

impl Periods {
    /// Also narrows the test's scope, and gives its dataset a `time`. `timestamp` replaces `timestamp_column`.
    pub fn read(test: &mut GenericTest, timestamp: Option<String>) -> Result<Self> {
        let condition = text(test, "where_expression")?;
        test.scope = test.scope.and(condition.as_deref());
        let mut bucket = Settings::of(setting(test, "time_bucket"));
        let period = bucket.text("period")?.unwrap_or("day");
        let is_single = bucket.text("count")?.is_none_or(|count| count == "1");
        let Some(every) = PERIODS.into_iter().find(|known| *known == period && is_single) else {
            fail!("its time_bucket is not one hour, day, week or month");
        };
        let recent = match (setting(test, "detection_period"), text(test, "backfill_days")?) {
            (Some(period), _) => span(period)?,
            (None, days) => max_age(days.as_deref().unwrap_or("2"), "day")?,
        };
        let score = text(test, "anomaly_sensitivity")?.or(text(test, "sensitivity")?);
        let sensitivity = match score.as_deref().map(number).transpose()?.map(|score| score.to_f64()) {
            Some(score) if score < 3.0 => Some("high"),
            Some(score) if score > 3.0 => Some("low"),
            _ => None,
        };
        let direction = match text(test, "anomaly_direction")?.or(text(test, "direction")?).as_deref() {
            None | Some("both") => None,
            Some("spike") => Some("up"),
            Some("drop") => Some("down"),
            Some(other) => fail!("its direction is '{other}', rather than both, spike or drop"),
        };
        let mut unused_settings: Vec<_> = TUNING.into_iter().filter(|key| setting(test, key).is_some()).collect();
        // Elementary's periods run up to the clock, so a load that never came is an anomaly there too.
        let due = setting(test, "detection_delay").map_or(Ok(Yaml::plain("0h")), span)?;
        let timestamp = timestamp.or(text(test, "timestamp_column")?);
        if let Some(timestamp) = &timestamp
            && set_time(test, timestamp, &due)? != due
        {
            unused_settings.push("detection_delay (that of the table's first test counts)");
        }
        Ok(Self { every: timestamp.map(|_| every), direction, recent, sensitivity, unused_settings })
    }

    /// The metric in each recent period.
    pub fn by_period(&self, metric: Check) -> Check {
        let Some(every) = self.every else { return metric };
        metric.with("every", Yaml::plain(every)).with("recent", self.recent.clone())
    }

    pub fn usual(&self, metric: Check) -> Check {
        let check = self.by_period(metric).with("must_be", Yaml::plain("usual"));
        self.learning(check.with_some("direction", self.direction.map(Yaml::plain)))
    }

    pub fn monitor(&self, monitor: Check) -> Check {
        let check = self.learning(self.by_period(monitor));
        let check = check.differing("monitor also watches the row count, repeated rows and the mix of categories.");
        if self.direction.is_some() { check.differing("It reports both spikes and drops.") } else { check }
    }

    fn learning(&self, check: Check) -> Check {
        let mut check = check.with_some("sensitivity", self.sensitivity.map(Yaml::plain));
        check = check.differing("Elementary's band is some standard deviations wide. rowcall learns its own.");
        if self.every.is_none() {
            check = check.differing("Without a timestamp column, it learns from the runs of `rowcall check --record`.");
        }
        if !self.unused_settings.is_empty() {
            check = check.differing(format!("These settings are not used: {}.", self.unused_settings.join(", ")));
        }
        check
    }
}

/// Returns the `due` that the dataset has now.
fn set_time(test: &mut GenericTest, timestamp: &str, due: &Yaml) -> Result<Yaml> {
    let field = field(test.draft, &test.scope.dataset, timestamp);
    let time = &mut test.draft.dataset(&test.scope.dataset).time;
    let time = time.get_or_insert_with(|| Time { field: field.clone(), due: due.clone() });
    if !time.field.eq_ignore_ascii_case(&field) {
        fail!(
            "an earlier test has made {} the time of this dataset, and a dataset has one",
            time.field,
            help = "write a second dataset on the same file"
        );
    }
    Ok(time.due.clone())
}
