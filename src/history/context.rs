//! Works out each check's [`Context`] from the suite alone, so that it is known before the run and after an error.

use std::path::Path;

use super::check_sql::{CheckSql, sums_up};
use super::dates::{without_dates, without_dates_in_variable};
use crate::outcome::{Context, fingerprint};
use crate::suite::{Check, Dataset, Location, Suite};
use crate::warehouse;

pub struct Contexts<'a> {
    suite: &'a Suite,
    /// One for each of the suite's connections.
    addresses: Vec<String>,
    now: i64,
}

#[derive(Clone, Copy, PartialEq)]
enum Dates {
    Kept,
    Blanked,
}

impl<'a> Contexts<'a> {
    pub fn new(suite: &'a Suite, now: i64) -> Self {
        Self { suite, addresses: suite.connections.iter().map(warehouse::address).collect(), now }
    }

    pub fn of(&self, check: &Check) -> Context {
        let datasets: Vec<&Dataset> = self.suite.read_by(check).collect();
        let inputs = self.hash_of_changes(check, &datasets, Dates::Blanked);
        let with_dates = self.hash_of_changes(check, &datasets, Dates::Kept);
        let addresses = datasets.iter().filter_map(|dataset| Some(self.addresses[dataset.connection()?].clone()));
        let test = CheckSql::testing_rows(check, &datasets);
        let is_summed_up = datasets.iter().copied().any(sums_up);
        let rests_on_others = is_summed_up || check.rule.name == "reference";
        let others = CheckSql::choosing_others(check, &datasets, &self.suite.datasets[check.dataset]);
        let is_dated = |name: &str, value: &str| without_dates_in_variable(name, value) != format!("{name}={value}");
        Context {
            exact: self.hash_of_all(check, &datasets, Dates::Kept),
            undated: self.hash_of_all(check, &datasets, Dates::Blanked),
            dates: if with_dates == inputs { String::new() } else { with_dates },
            inputs,
            variables: hash_of_set(self.changed_variables(check, &datasets, Dates::Blanked)),
            warehouse: hash_of_set(addresses.collect()),
            has_variables: !check.vars_used.is_empty() || datasets.iter().any(|dataset| !dataset.vars_used.is_empty()),
            follows_clock: check.learns
                || check.division.recent.is_some()
                || CheckSql::choosing_rows(check, &datasets).reads_clock(),
            tests_by_clock: test.reads_clock() || rests_on_others && others.reads_clock(),
            tests_by_date: self
                .suite
                .vars
                .iter()
                .any(|(name, value)| test.reads_variable(name) && is_dated(name, value))
                || is_summed_up,
            now: self.now,
        }
    }

    /// Stores hold this hash, so it must never change.
    fn hash_of_all(&self, check: &Check, datasets: &[&Dataset], dates: Dates) -> String {
        let hash_with_variables = |place: String, used: &[String]| {
            let words = variables(&self.suite.vars, used, dates).into_iter().flat_map(|(name, value)| [name, value]);
            hash(&[place].into_iter().chain(words).collect::<Vec<_>>())
        };
        let of_dataset = |dataset: &&Dataset| hash_with_variables(self.place(dataset, dates), &dataset.vars_used);
        let mut hashes: Vec<String> = datasets.iter().map(of_dataset).collect();
        hashes.sort_unstable();
        hashes.push(hash_with_variables(String::new(), &check.vars_used));
        hash(&hashes)
    }

    /// Of the variables and paths that differ from the suite's own. Stores and baselines hold it, so it must never change.
    fn hash_of_changes(&self, check: &Check, datasets: &[&Dataset], dates: Dates) -> String {
        let mut changes = self.changed_variables(check, datasets, dates);
        let portable = |path: &str| dates.applied(&self.within_folder(path));
        for dataset in datasets {
            if let Some(path) = dataset.path().map(portable)
                && dataset.written_path.as_deref().map(portable).as_ref() != Some(&path)
            {
                changes.push(format!("path {}={path}", dataset.name));
            }
        }
        hash_of_set(changes)
    }

    fn changed_variables(&self, check: &Check, datasets: &[&Dataset], dates: Dates) -> Vec<String> {
        let used = datasets.iter().flat_map(|dataset| &dataset.vars_used).chain(&check.vars_used);
        let used: Vec<String> = used.cloned().collect();
        let defaults = variables(&self.suite.default_vars, &used, dates);
        let changed = variables(&self.suite.vars, &used, dates).into_iter().filter(|own| !defaults.contains(own));
        changed.map(|(name, value)| format!("var {name}={value}")).collect()
    }

    fn place(&self, dataset: &Dataset, dates: Dates) -> String {
        match (&dataset.location, dates) {
            (Location::Warehouse { connection, table }, _) => {
                format!("{} {}", self.addresses[*connection], dates.applied(table))
            }
            // Its variables, and the datasets that it reads, are counted by themselves.
            (Location::Query { connection, .. }, _) => {
                format!("{} {}", connection.map_or("", |connection| &self.addresses[connection]), dataset.name)
            }
            (Location::Files { path, .. }, Dates::Kept) => path.clone(),
            (Location::Files { path, .. }, Dates::Blanked) => without_dates(&self.within_folder(path)),
        }
    }

    /// The path from the suite's folder, where it lies in it, which is the same in every checkout.
    fn within_folder(&self, path: &str) -> String {
        let resolved = |path: &Path| path.canonicalize().or_else(|_| std::path::absolute(path)).unwrap_or_default();
        let (folder, path) = (self.suite.folder(), Path::new(path));
        let folders = [std::path::absolute(folder).unwrap_or_default(), resolved(folder), ".".into()];
        let inner = folders.iter().find_map(|folder| path.strip_prefix(folder).ok());
        inner.unwrap_or(path).display().to_string()
    }
}

impl Dates {
    fn applied(self, text: &str) -> String {
        if self == Self::Kept { text.to_owned() } else { without_dates(text) }
    }
}

/// Those with these names, sorted.
fn variables(all: &[(String, String)], names: &[String], dates: Dates) -> Vec<(String, String)> {
    let with_value = |(name, value): &(String, String)| match dates {
        Dates::Kept => (name.clone(), value.clone()),
        Dates::Blanked => (name.clone(), without_dates_in_variable(name, value)),
    };
    let mut variables: Vec<_> = all.iter().filter(|(name, _)| names.contains(name)).map(with_value).collect();
    variables.sort();
    variables
}

fn hash(words: &[String]) -> String {
    fingerprint::of_words(&words.iter().map(String::as_str).collect::<Vec<_>>())
}

/// Empty for no words.
fn hash_of_set(mut words: Vec<String>) -> String {
    words.sort_unstable();
    words.dedup();
    if words.is_empty() { String::new() } else { hash(&words) }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::suite::Overrides;

    fn context(text: &str, vars: &[(&str, &str)], paths: &[(&str, &str)]) -> Context {
        let pairs = |pairs: &[(&str, &str)]| pairs.iter().map(|&(name, value)| (name.into(), value.into())).collect();
        let overrides = Overrides { vars: pairs(vars), paths: pairs(paths) };
        let suite = Suite::parse(&format!("version: 1\n{text}"), "rowcall.yaml".as_ref(), &overrides).unwrap();
        Contexts::new(&suite, 0).of(&suite.checks[0])
    }

    const DAILY: &str = "vars: {region: eu, day: 2025-12-01, other: a}\ndatasets:\n  \
        t: {path: '${region}/${day}.csv', checks: [{rule: not_null, field: x}]}\n  u: {path: '${other}.csv'}\n";

    #[test]
    fn another_day_is_the_same_series_and_another_region_is_not() {
        let [second, third] = ["2025-12-02", "2025-12-03"].map(|day| context(DAILY, &[("day", day)], &[]));
        assert_eq!((&second.undated, &second.inputs), (&third.undated, &third.inputs));
        assert_eq!(second.inputs, "");
        assert!(second.exact != third.exact && second.dates != third.dates);
        let elsewhere = context(DAILY, &[("day", "2025-12-02"), ("region", "us")], &[]);
        assert!(elsewhere.undated != second.undated && elsewhere.inputs != second.inputs);
    }

    #[test]
    fn flags_that_change_nothing_for_the_check_do_not_count() {
        let plain = context(DAILY, &[], &[]);
        assert_eq!((&*plain.inputs, &*plain.dates, &*plain.warehouse), ("", "", ""));
        assert_eq!(context(DAILY, &[("region", "eu"), ("other", "b")], &[("u", "c.csv")]), plain);
        assert_eq!(context(DAILY, &[], &[("t", "./eu/2025-12-01.csv")]).inputs, "");
        assert_ne!(context(DAILY, &[], &[("t", "copy.csv")]).inputs, "");
    }

    #[test]
    fn a_target_and_the_tables_of_a_query_count() {
        for check in ["rule: reference, field: x, target: {dataset: u}", "rule: custom_sql, query: SELECT * FROM U"] {
            let text = format!("datasets:\n  t: {{path: t.csv, checks: [{{{check}}}]}}\n  u: {{path: u.csv}}\n");
            assert_ne!(context(&text, &[], &[("u", "v.csv")]).undated, context(&text, &[], &[]).undated, "{check}");
        }
    }

    #[test]
    fn another_warehouse_is_another_context_but_another_password_is_not() {
        let at = |uri: &str| {
            let dataset = "t: {connection: w, table: t, checks: [{rule: not_null, field: x}]}";
            context(
                &format!("connections: {{w: {{driver: postgresql, uri: '{uri}'}}}}\ndatasets:\n  {dataset}\n"),
                &[],
                &[],
            )
        };
        let (live, staging) =
            (at("postgresql://me:first@localhost/live"), at("postgresql://me:first@localhost/staging"));
        assert!(live.exact != staging.exact && live.undated != staging.undated && live.warehouse != staging.warehouse);
        assert_eq!(live, at("postgresql://me:other@localhost/live"));
        let with_at = |password, name| at(&format!("postgresql://me:{password}@db:5432/{name}?options=a@b"));
        assert_ne!(with_at("first", "live"), with_at("first", "staging"));
        assert_eq!(with_at("first", "live"), with_at("other", "live"));
    }
}
