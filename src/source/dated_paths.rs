//! The dates in files' paths, which say what was loaded when.

use std::sync::LazyLock;

use chrono::{DateTime, NaiveDate};
use regex::{Captures, Regex};

/// The first, as in `orders_20251201.csv`, `year=2025/month=12/day=1`, `01.12.2025.csv` or `1764547200.json`.
pub fn date_in(path: &str) -> Option<NaiveDate> {
    find(path).map(|(_, date)| date)
}

/// With what the path shares with the same feed's loads of other days: all before the date, and the folders after it.
pub fn feed_and_date(path: &str) -> Option<(String, NaiveDate)> {
    let (start, date) = find(path)?;
    let folders = path[start..].rsplit_once('/').map_or("", |(folders, _)| folders);
    Some((format!("{}{}", &path[..start], folders.replace(|own: char| own.is_ascii_digit(), "")), date))
}

/// A glob for a file's name on any date, and with any number after that: `orders_????-??-??_[0-9]*.csv`.
pub fn on_any_date(name: &str) -> Option<String> {
    const DATE_DIGITS: usize = 8;
    let (table, rest) = name.split_at(find(name)?.0);
    let (stem, ending) = rest.split_at(rest.find(|own: char| own.is_alphabetic()).unwrap_or(rest.len()));
    let (mut glob, mut digits) = (table.to_owned(), 0);
    for run in stem.as_bytes().chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit()) {
        match run[0].is_ascii_digit() {
            true if digits < DATE_DIGITS => (glob, digits) = (glob + &"?".repeat(run.len()), digits + run.len()),
            true => glob += "[0-9]*",
            false => glob += str::from_utf8(run).ok()?,
        }
    }
    Some(glob + ending)
}

/// With where it starts.
fn find(path: &str) -> Option<(usize, NaiveDate)> {
    static SPELLINGS: LazyLock<[Regex; 3]> = LazyLock::new(|| {
        let (year, part) = ("((?:19|20)[0-9]{2})", "([0-9]{1,2})");
        [
            format!("(?:^|[^0-9]){year}(?:[-/_.](?:month=)?{part}[-/_.](?:day=)?{part}|([0-9]{{2}})([0-9]{{2}}))"),
            format!(r"(?:^|[^0-9]){part}\.{part}\.{year}"),
            r"(?:^|[_/=])(1[5-9][0-9]{8})(?:[0-9]{3})?[./]".to_owned(),
        ]
        .map(|pattern| Regex::new(&pattern).expect("the pattern is valid"))
    });
    let first = |spelling: usize, read: fn(&[u32]) -> Option<NaiveDate>| {
        SPELLINGS[spelling].captures_iter(path).find_map(|found: Captures| {
            let numbers = Vec::from_iter(found.iter().skip(1).flatten().filter_map(|own| own.as_str().parse().ok()));
            Some((found.get(1)?.start(), read(&numbers)?))
        })
    };
    first(0, |own| NaiveDate::from_ymd_opt(own[0] as i32, own[1], own[2]))
        .or_else(|| first(1, |own| NaiveDate::from_ymd_opt(own[2] as i32, own[1], own[0])))
        .or_else(|| first(2, |own| Some(DateTime::from_timestamp(own[0].into(), 0)?.date_naive())))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_date_is_found_in_its_usual_spellings_and_not_in_other_numbers() {
        for path in [
            "o_20251201.csv",
            "year=2025/month=12/day=1/a",
            "o_01.12.2025.csv",
            "t/1764547200.csv",
            "o_1764547200000.json",
        ] {
            assert_eq!(date_in(path), NaiveDate::from_ymd_opt(2025, 12, 1), "{path}");
        }
        assert_eq!(["part-00001.csv", "v1.2.csv", "a1764547200.csv"].map(date_in), [None; 3]);
    }

    #[test]
    fn a_glob_keeps_the_numbers_before_the_date_and_takes_any_after_it() {
        assert_eq!(on_any_date("form_9_2025-12-01_7.csv.gz").unwrap(), "form_9_????-??-??_[0-9]*.csv.gz");
    }
}
