//! The recorded observations that one run may learn from, as plain data.

use std::collections::HashMap;
use std::time::Instant;

use super::context::Contexts;
use super::database::{Database, suite_name};
use super::observations::Series;
use crate::error::Error;
use crate::outcome::Observation;
use crate::suite::{Check, Suite};

/// The default is empty, as where there is no store.
#[derive(Debug, Default)]
pub struct History {
    /// By check id.
    checks: HashMap<String, Recorded>,
    error: Option<Error>,
}

#[derive(Debug)]
struct Recorded {
    runs: Vec<Observation>,
    periods: Vec<Observation>,
}

impl History {
    /// For those of the checks at these positions that learn. It never creates or changes a store, and opens none if
    /// no check learns.
    pub fn load(suite: &Suite, checks: &[usize], now: i64) -> Self {
        let learning: Vec<&Check> =
            checks.iter().map(|index| &suite.checks[*index]).filter(|check| check.learns).collect();
        if learning.is_empty() {
            return Self::default();
        }
        let (start, name, contexts) = (Instant::now(), suite_name(&suite.file), Contexts::new(suite, now));
        let loaded = Database::beside(&suite.file).read(|connection| {
            let mut checks = HashMap::new();
            for check in &learning {
                let context = contexts.of(check);
                let runs = Series::of_runs(&name, &check.id, &context).load(connection, now)?;
                let periods = Series::of_periods(&name, &check.id, &context).load(connection, i64::MAX)?;
                log::debug!("check {}: {} recorded runs and {} recorded periods", check.id, runs.len(), periods.len());
                checks.insert(check.id.clone(), Recorded { runs, periods });
            }
            Ok(checks)
        });
        log::debug!("loaded the history of {} checks in {:.1?}", learning.len(), start.elapsed());
        match loaded {
            Ok(checks) => Self { checks, error: None },
            Err(error) => Self { error: Some(error.within("this check learns from recorded runs")), ..Self::default() },
        }
    }

    /// One for each earlier run on the same paths and variables, the oldest first.
    pub fn runs(&self, check_id: &str) -> &[Observation] {
        self.checks.get(check_id).map_or(&[], |recorded| &recorded.runs)
    }

    /// One for each recorded period, in order, from paths and variables that differ at most in their dates.
    pub fn periods(&self, check_id: &str) -> &[Observation] {
        self.checks.get(check_id).map_or(&[], |recorded| &recorded.periods)
    }

    /// Why the store could not be read. Each check that learns ends in this error, since it would otherwise pass for
    /// lack of history.
    pub fn error(&self) -> Option<&Error> {
        self.error.as_ref()
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use super::*;
    use crate::outcome::Status;
    use crate::run::{self, Run};
    use crate::runtime::Progress;
    use crate::suite::Overrides;
    use crate::triage::Store;

    struct Shop(tempfile::TempDir);

    impl Shop {
        fn new() -> Self {
            Self(tempfile::tempdir().unwrap())
        }

        /// Its first check learns, and its second does not.
        fn suite(&self, region: &str, day: &str) -> Suite {
            std::fs::write(self.0.path().join(format!("{region}-{day}.csv")), "x\n1\n").unwrap();
            let checks = "[{id: c, rule: not_null, field: x}, {id: plain, rule: unique, field: x}]";
            let text = format!("version: 1\ndatasets:\n  t: {{path: '${{region}}-${{day}}.csv', checks: {checks}}}\n");
            let vars = vec![("region".into(), region.into()), ("day".into(), day.into())];
            let overrides = Overrides { vars, paths: Vec::new() };
            let mut suite = Suite::parse(&text, &self.0.path().join("rowcall.yaml"), &overrides).unwrap();
            suite.checks[0].learns = true;
            suite
        }
    }

    fn run(suite: &Suite, now: i64) -> Run {
        let options = run::Options { now, checks: vec![0, 1], history: Arc::new(History::load(suite, &[0, 1], now)) };
        run::run(suite, &options, &Progress::default(), &mut |_| {})
    }

    fn observed(period: Option<i64>, value: f64) -> Observation {
        Observation { period, values: [("rows".to_owned(), value), ("größe".to_owned(), f64::INFINITY)].into() }
    }

    fn record(suite: &Suite, now: i64, observations: Vec<Observation>) {
        let mut run = run(suite, now);
        run.checks[0].outcome.observations = observations;
        Store::of(suite).record(&mut run, &Progress::default()).unwrap();
    }

    #[test]
    fn a_run_learns_from_earlier_runs_on_the_same_inputs_only() {
        let shop = Shop::new();
        let suite = shop.suite("eu", "2025-12-01");
        assert_eq!(History::load(&suite, &[0], 9).runs("c"), []);
        assert!(!shop.0.path().join(".rowcall").exists());
        for (now, value) in [(2, 2.0), (1, 1.0), (2, 0.1 + 0.2), (3, 3.0), (4, 4.0)] {
            record(&suite, now, vec![observed(None, value)]);
        }
        assert_eq!(History::load(&suite, &[0], 3).runs("c"), [observed(None, 1.0), observed(None, 0.1 + 0.2)]);
        for other in [shop.suite("us", "2025-12-01"), shop.suite("eu", "2025-12-02")] {
            assert_eq!(History::load(&other, &[0], 9).runs("c"), []);
        }
    }

    #[test]
    fn periods_carry_over_to_another_days_file_but_not_to_another_region() {
        let shop = Shop::new();
        record(&shop.suite("eu", "2025-12-01"), 1, vec![observed(Some(20), 2.0), observed(Some(10), 1.0)]);
        record(&shop.suite("eu", "2025-12-02"), 2, vec![observed(Some(20), 5.0)]);
        record(&shop.suite("us", "2025-12-02"), 2, vec![observed(Some(10), 9.0)]);
        let history = History::load(&shop.suite("eu", "2025-12-03"), &[0], 3);
        assert_eq!(history.periods("c"), [observed(Some(10), 1.0), observed(Some(20), 5.0)]);
        assert_eq!(history.runs("c"), []);
    }

    #[test]
    fn only_the_latest_are_kept() {
        let shop = Shop::new();
        let suite = shop.suite("eu", "2025-12-01");
        let mut outcome = run(&suite, 0).checks.remove(0).outcome;
        let saved = Database::beside(&suite.file).write(|connection| {
            for now in 0..410 {
                outcome.context.now = now;
                let periods = (0..5).map(|step| observed(Some(now * 5 + step), 0.0));
                outcome.observations = periods.chain([observed(None, now as f64)]).collect();
                super::super::observations::save(connection, "rowcall.yaml", &outcome)?;
            }
            Ok(())
        });
        saved.unwrap();
        let history = History::load(&suite, &[0], 999);
        assert_eq!((history.runs("c").len(), &history.runs("c")[0]), (400, &observed(None, 10.0)));
        assert_eq!((history.periods("c").len(), history.periods("c")[0].period), (2000, Some(50)));
    }

    #[test]
    fn a_store_that_cannot_be_read_is_an_error_for_the_checks_that_learn() {
        let shop = Shop::new();
        std::fs::create_dir(shop.0.path().join(".rowcall")).unwrap();
        std::fs::write(shop.0.path().join(".rowcall/state.db"), "no database at all").unwrap();
        let run = run(&shop.suite("eu", "2025-12-01"), 0);
        assert_eq!(Vec::from_iter(run.checks.iter().map(|check| check.outcome.status)), [Status::Error, Status::Pass]);
        assert!(run.checks[0].outcome.error.as_ref().unwrap().to_string().contains("is damaged"));
    }
}
