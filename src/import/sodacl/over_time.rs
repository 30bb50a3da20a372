//! SodaCL's checks against earlier scans: `change for ...`, `anomaly detection for ...` and `anomaly score for ...`.

use super::check::SodaCheck;
use crate::error::{Result, fail};
use crate::import::check::{Check, CheckWithSeverity};
use crate::import::threshold::bounds_map;
use crate::yaml::Yaml;

const FROM_RECORDED_RUNS: &str = "Earlier values come from the runs of `rowcall check --record`, not from Soda Cloud.";
/// These tune Soda's own model, which rowcall does not use.
const TUNING: [&str; 4] =
    ["severity_level_parameters", "training_dataset_parameters", "model", "take_over_existing_anomaly_score_check"];

pub enum OverTime<'a> {
    /// `baseline` is such as `avg last 7`, or empty for the previous scan.
    Change {
        baseline: Vec<&'a str>,
        is_percent: bool,
    },
    Anomaly,
}

impl<'a> OverTime<'a> {
    /// Splits off the words before the metric, if the check has any.
    pub fn split(text: &'a str) -> (Option<Self>, &'a str) {
        let Some((before, metric)) = text.split_once(" for ") else { return (None, text) };
        let kind = match before.split_whitespace().collect::<Vec<_>>()[..] {
            ["anomaly", "detection" | "score"] => Self::Anomaly,
            ["change", ref words @ ..] => Self::Change {
                baseline: words.iter().copied().filter(|word| *word != "percent").collect(),
                is_percent: words.contains(&"percent"),
            },
            _ => return (None, text),
        };
        (Some(kind), metric.trim())
    }

    /// For a check's id.
    pub fn name(&self) -> &'static str {
        if matches!(self, Self::Anomaly) { "anomaly" } else { "change" }
    }

    pub fn checks(
        &self,
        check: &mut SodaCheck,
        metric: Check,
        threshold: Option<&str>,
    ) -> Result<Vec<CheckWithSeverity>> {
        let mut metric = metric.differing(FROM_RECORDED_RUNS);
        let Self::Change { baseline, is_percent } = self else {
            let only_warns = check.settings.flag("warn_only")? == Some(true);
            check.settings.ignore(&TUNING);
            let usual = metric.with("must_be", Yaml::plain("usual"));
            let usual = usual.differing("Soda forecasts with a model of its own. rowcall learns its own band.");
            return Ok(vec![CheckWithSeverity { check: usual, only_warns }]);
        };
        if !baseline.is_empty() {
            metric =
                metric.differing(format!("Soda compares with `{}`, and this with the last run.", baseline.join(" ")));
        }
        let mut checks = Vec::new();
        for (accepted, only_warns) in check.thresholds(threshold)?.into_iter().zip([false, true]) {
            let Some(accepted) = accepted else { continue };
            let Some(bounds) = accepted.bounds() else {
                fail!("the changes that it accepts are not one range");
            };
            let bounds = bounds_map(&bounds, if *is_percent { "%" } else { "" });
            checks.push(CheckWithSeverity { check: metric.clone().with("must_change", bounds), only_warns });
        }
        Ok(checks)
    }
}
