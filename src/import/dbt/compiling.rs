//! What one run of dbt leaves in a test's SQL, and another run would not.

use std::sync::LazyLock;

use regex::Regex;

static DATE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?-u)(?:'(\d{4}-\d\d-\d\d)|['\s=<>(](20\d\d(?:-?[01]\d){0,1}(?:[0-3]\d)?)(?:['\s)]|$))")
        .expect("the pattern is valid")
});

/// A date that the project's `written` text lacks, as `run_started_at` or a variable leaves one. A year, a month or
/// bare digits count only in the year of the run.
pub fn frozen_date<'s>(sql: &'s str, written: &str, compiled_at: Option<&str>) -> Option<&'s str> {
    let is_of_run = |digits: &regex::Match| compiled_at.is_some_and(|at| at.starts_with(&digits.as_str()[..4]));
    let dates = DATE.captures_iter(sql).filter_map(|found| found.get(1).or(found.get(2).filter(is_of_run)));
    dates.map(|date| date.as_str()).find(|date| !written.contains(date))
}

/// Under `--empty`, dbt puts this round each table.
pub fn reads_no_rows(sql: &str) -> bool {
    sql.contains(" where false limit 0)")
}
