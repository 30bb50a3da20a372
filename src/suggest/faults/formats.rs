//! A minority of a column that is written in another way than the rest.

use std::sync::LazyLock;

use indexmap::IndexMap;
use regex::Regex;

use super::finding::{Finding, Suspects, count, idea};
use crate::plan::{Pattern, Value};
use crate::rules::TextFormat;
use crate::suggest::column_sample::ColumnSample;
use crate::suggest::idea::tolerance;
use crate::suggest::sample::Sample;
use crate::yaml::Yaml;

/// UTF-8 that was read as Latin-1 or Windows-1252, and the character that replaces what could not be read.
const BROKEN_ACCENTS: &str = r"[ÃÂÐÑÅÄ][\x{80}-\x{BF}]|Ã[€‚ƒ„…†‡ˆ‰Š‹ŒŽ‘’“”•–—˜™š›œžŸ]|â€|\x{FFFD}";
const STRAY_SPACES: &str = r"^[ \t\x{A0}]+\S|\S[ \t\x{A0}]+$";
const AMOUNT: &str = "[-+]?[0-9.,]*[0-9]";
const LEAST_VALUES: u64 = 10;

static QUANTITY: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(&format!(r"^([^0-9+-]{{0,4}}?){AMOUNT}([^0-9]{{0,24}}|/10+)$")).expect("a valid pattern")
});
static MOMENT: LazyLock<Regex> = LazyLock::new(|| {
    let month = "(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*";
    Regex::new(&format!(r"^(\d{{1,4}}[-/.]\d\d?[-/.]\d{{2,4}}|\d\d?:\d\d|\d\d?[ -]{month}\b|{month}[ -]\d)"))
        .expect("a valid pattern")
});

/// A `regex` check, which wants the pattern or forbids it.
fn by_pattern(
    sample: &Sample,
    suspects: &mut Suspects,
    (key, pattern): (&'static str, &str),
    (fault, reason): (&str, &str),
    likelihood: f64,
) -> Option<Finding> {
    let compiled = Pattern::new(pattern, false, false).ok()?;
    let idea = idea(&sample.columns[suspects.column], "regex", fault).with(key, Yaml::text(pattern)).because(reason);
    let fails =
        |value: &Value| value.as_text().is_some_and(|text| compiled.regex().is_match(text) != (key == "pattern"));
    suspects.accuse(sample, idea, likelihood, fails)
}

pub fn broken_accents(sample: &Sample, suspects: &mut Suspects) -> Option<Finding> {
    sample.columns[suspects.column].texts().find(|(text, _)| !text.is_ascii())?;
    let reason = "Broken accents: text was read in the wrong encoding somewhere";
    by_pattern(sample, suspects, ("not_pattern", BROKEN_ACCENTS), ("accents", reason), 0.95)
}

pub fn stray_spaces(sample: &Sample, suspects: &mut Suspects) -> Option<Finding> {
    let column = &sample.columns[suspects.column];
    let padded = column.count_texts(|text| text.trim() != text && !text.trim().is_empty());
    (1..=tolerance(0.05, column.filled)).contains(&padded).then_some(())?;
    by_pattern(sample, suspects, ("not_pattern", STRAY_SPACES), ("spaces", "A few values have spaces round them"), 0.6)
}

pub fn minority(sample: &Sample, suspects: &mut Suspects) -> Option<Finding> {
    let column = &sample.columns[suspects.column];
    let texts = suspects.other_texts(column);
    let total = count(&texts, |_| true);
    if total < LEAST_VALUES || count(&texts, |text| text.contains(|letter: char| letter.is_ascii_digit())) * 2 <= total
    {
        return None;
    }
    let is_number = TextFormat::Number.tester().ok()?;
    let odd: Vec<(&str, u64)> = texts.iter().copied().filter(|(text, _)| !is_number(text)).collect();
    let (odd_rows, units) = (count(&odd, |_| true), units(&odd));
    if has_own_commas(&texts) {
        let is_amount = |text: &str| Unit::of(text) == Some(Unit("", ""));
        (count(&texts, is_amount) * 10 >= total * 7).then_some(())?;
        let pattern = Unit("", "").pattern();
        return by_pattern(sample, suspects, ("pattern", &pattern), ("is_a_number", "Numbers, but for some"), 0.85);
    }
    let in_usual_units: u64 = units.iter().take(6).map(|(_, count)| count).sum();
    let has_units = in_usual_units * 10 >= odd_rows * 8 && !column.is_called_id();
    let mut as_numbers = |reason: String, likelihood| {
        let idea = idea(column, "format", "is_a_number").with("is", Yaml::plain("number")).because(reason);
        suspects.accuse(sample, idea, likelihood, |value| value.as_text().is_some_and(|text| !is_number(text)))
    };
    match units.first() {
        Some((unit, _)) if has_units && odd_rows * 2 < total => {
            as_numbers(format!("Numbers, but some are written {}", unit.shown()), 0.9)
        }
        _ if odd_rows * 2 < total => {
            (odd_rows <= tolerance(0.1, total)).then(|| as_numbers("Numbers, but for a few".to_owned(), 0.85))?
        }
        Some((unit, rows)) if has_units && rows * 10 >= total * 6 => {
            let reason = format!("Most are written {}", unit.shown());
            by_pattern(sample, suspects, ("pattern", &unit.pattern()), ("unit", &reason), 0.8)
        }
        Some((unit, _)) if has_units => {
            let spellings = units.iter().filter(|(other, _)| other.letters() == unit.letters()).count();
            let reason = format!("Amounts such as {}, with the unit spelled in {spellings} ways or more", unit.shown());
            (spellings > 1).then(|| as_numbers(reason, 0.7))?
        }
        _ => {
            let (pattern, reason) = usual_layout(column, &texts)?;
            by_pattern(sample, suspects, ("pattern", &pattern), ("layout", &reason), 0.8)
        }
    }
}

/// Whether commas are how the column writes its thousands, or its fractions, and no rows do it another way.
fn has_own_commas(texts: &[(&str, u64)]) -> bool {
    let bare = |text: &str| text.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b',' | b'.' | b'-'));
    let whole_digits = |text: &str| text.trim_start_matches('-').split('.').next().map_or(0, str::len);
    let with_comma = count(texts, |text| bare(text) && text.contains(','));
    let grouped =
        count(texts, |text| bare(text) && text.rsplit_once(',').is_some_and(|(_, last)| whole_digits(last) == 3));
    let contradicts = |text: &str| if grouped * 2 > with_comma { whole_digits(text) > 3 } else { text.contains('.') };
    let contradicting = count(texts, |text| bare(text) && !text.contains(',') && contradicts(text));
    with_comma > contradicting && (grouped * 2 > with_comma || with_comma * 10 > count(texts, |_| true))
}

/// What stands before and after a number. A plural is its singular.
#[derive(PartialEq, Eq, Hash)]
struct Unit<'a>(&'a str, &'a str);

impl<'a> Unit<'a> {
    fn of(text: &'a str) -> Option<Self> {
        let parts = QUANTITY.captures(text)?;
        let (before, after) = (parts.get(1)?.as_str(), parts.get(2)?.as_str());
        // `A12`, `12B` and `2nd` are codes and ranks.
        let is_code = before.ends_with(|last: char| last.is_alphabetic() || last == '#' || last == '_')
            || after.starts_with(char::is_uppercase) && after.len() < 4
            || matches!(after, "st" | "nd" | "rd" | "th" | "a" | "b" | "c")
            || !after.is_empty() && after.trim().is_empty()
            || after.split_whitespace().count() > 3;
        (!is_code).then(|| Self(before, after.strip_suffix('s').filter(|stem| stem.len() > 3).unwrap_or(after)))
    }

    fn letters(&self) -> String {
        [self.0, self.1].concat().to_lowercase().replace([' ', '.'], "")
    }

    fn shown(&self) -> String {
        match self {
            Self("", "") => "with a comma".to_owned(),
            Self(before, after) => format!("like '{before}1{after}'"),
        }
    }

    fn pattern(&self) -> String {
        let plural = if self.1.len() > 3 && self.1.ends_with(char::is_alphabetic) { "s?" } else { "" };
        format!("^{}{AMOUNT}{}{plural}$", regex::escape(self.0), regex::escape(self.1))
    }
}

/// The commonest first.
fn units<'a>(texts: &[(&'a str, u64)]) -> Vec<(Unit<'a>, u64)> {
    let mut units: IndexMap<Unit, u64> = IndexMap::new();
    for (text, count) in
        texts.iter().filter(|(text, _)| text.matches('.').count() < 2 || text.contains(char::is_alphabetic))
    {
        if let Some(unit) = Unit::of(text) {
            *units.entry(unit).or_default() += count;
        }
    }
    units.sorted_by(|_, a, _, b| b.cmp(a)).collect()
}

/// Each run of digits as `0`, and of words as `a`.
pub fn layout(text: &str) -> String {
    let class = |character: char| match character {
        '0'..='9' => '0',
        'a'..='z' | 'A'..='Z' => 'a',
        other => other,
    };
    let mut classes: Vec<char> = text.chars().take(64).map(class).collect();
    classes.dedup_by(|a, b| a == b && matches!(a, '0' | 'a'));
    let mut layout = String::from_iter(classes);
    while layout.contains("a a") {
        layout = layout.replace("a a", "a");
    }
    layout
}

/// A pattern for dates, times or grouped digits that most rows write alike. Other codes may well come in several forms.
fn usual_layout(column: &ColumnSample, texts: &[(&str, u64)]) -> Option<(String, String)> {
    let mut layouts: IndexMap<String, Vec<(&str, u64)>> = IndexMap::new();
    texts.iter().for_each(|own| layouts.entry(layout(own.0)).or_default().push(*own));
    let (usual, alike) = layouts.iter().rev().max_by_key(|(_, alike)| count(alike, |_| true))?;
    let (rows, total, example) = (count(alike, |_| true), count(texts, |_| true), alike[0].0);
    let digits = |text: &str| text.bytes().filter(u8::is_ascii_digit).count();
    let are_moments = rows * 2 > total && count(alike, |text| MOMENT.is_match(text)) * 10 >= rows * 9;
    let are_regrouped = rows * 10 >= total * 7
        && digits(example) >= 6
        && !usual.contains(['a', ','])
        && count(texts, |text| digits(text) == digits(example)) * 100 >= total * 95;
    let is_gap = |three: &[u8]| three[1] == b' ' && three[0].is_ascii_alphabetic() && three[2].is_ascii_alphabetic();
    let has_phrases = alike.iter().any(|(text, _)| text.as_bytes().windows(3).any(is_gap));
    let piece = |class: char| match class {
        '0' => "[0-9]+".to_owned(),
        'a' if has_phrases => "[A-Za-z]+( [A-Za-z]+)*".to_owned(),
        'a' => "[A-Za-z]+".to_owned(),
        '-' => "-".to_owned(),
        mark => regex::escape(&mark.to_string()),
    };
    let mut pattern = String::from_iter(usual.chars().map(piece));
    // Programs leave out a fraction of a second that is 0.
    if let Some(seconds) = pattern.rfind(":[0-9]+:[0-9]+").map(|start| start + ":[0-9]+:[0-9]+".len()) {
        let rest = pattern[seconds..].trim_start_matches(r"\.[0-9]+");
        pattern = format!(r"{}(\.[0-9]+)?{rest}", &pattern[..seconds]);
    }
    let reason = if column.is_personal {
        "Most are written in one way".to_owned()
    } else {
        format!("Most are written like '{example}'")
    };
    (are_moments || are_regrouped).then(|| (format!("^{pattern}$"), reason))
}
