//! What one text value looks like.
//!
//! A value's *shape* is its text with each digit replaced by 0. A *measure* is a date, a time or a quantity.

use std::sync::LazyLock;

use regex::{Regex, RegexSet};

use super::{MONTHS, WEEKDAYS};

/// No measure is longer.
const LONGEST: usize = 80;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TextKind {
    DateOrTime,
    /// Also a bare `May` or `Monday`, which could be a name.
    Quantity,
    /// A number with an unknown label, as in `900kr` or `12A`. Its column tells whether it is a quantity or a code.
    Labelled,
    Words,
}

/// Against which values one is in order as text.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Order {
    Never,
    SameShape,
    /// Also against a literal that leaves out its last parts.
    Clock,
    /// Also against any value that leaves out its last parts.
    YearFirst,
}

/// The rules for a shape in lower case. The first that matches decides.
fn rules() -> Vec<(String, TextKind, Order)> {
    use TextKind::{DateOrTime, Labelled, Quantity, Words};
    let names =
        |names: &[&str]| names.iter().map(|name| format!("{name}|{}", &name[..3])).collect::<Vec<_>>().join("|");
    let name = format!("(?:{}|{}|sept|tues|thurs?|spring|summer|autumn|fall|winter)", names(&MONTHS), names(&WEEKDAYS));
    let month_start = MONTHS.map(|month| &month[..3]).join("|");
    let word = r"[a-z[^\x00-\x7f]]+";
    let few_words = format!(r"^(?:{word}[ ,.]+){{0,2}}");
    let zone = r"(?: ?(?:z|utc|gmt|[+-]0[0:]+))?";
    let unit = "[kmgtpµunc]?(?:m|g|l|b|ib|s|w|wh|hz|v|bps)|[dhkxy]|bn|mn|mo|wk|yrs?|hrs?|mins?|secs?|days?|weeks?|months?|\
                years?|hours?|minutes?|seconds?|ft|in|mi|lbs?|oz|mph|kph|pcs?|px|pt|st|nd|rd|th|eur|usd|gbp|chf";
    let before_number = r"^[<>=≤≥~+ ]*(?:[a-z]{0,2}[$€£¥₹] ?|(?:eur|usd|gbp|chf|jpy|cad|aud|inr|kr\.?|rs\.?|week|wk|[kc]w|day|month) ?|[vw])?";
    let rank = "level|grade|tier|stage|phase|step|year|age|size|version|revision|round|rank|class|chapter|page|season|\
                episode|sprint|period|quarter|priority|band|floor|release|build|wave";
    let number = r"\.?0[0 .,'’/x+–\u{a0}\u{202f}-]*";
    let after_number =
        format!(r#"(?:(?:{unit})[23]?| {word}(?: {word})?[0.]?)?(?:/{word})?(?:[^a-z0 ] ?[cf]?){{0,2}}$"#);
    let street =
        "st|street|ave?|avenue|rd|road|dr|drive|ln|lane|way|blvd|boulevard|ct|court|pl|place|close|hwy|highway";
    let short_month = format!(
        "(?:{month_start}|janv|ene|gen|f[eé]vr?|mars|mär|mrz|mrt|a[bv]r|ma[gij]|mei|giu|juin|juil|lug|ago|août|set|o[ktu]t|d[ié]c|de[sz])"
    );
    let rules = [
        (format!(r"^0+[a-z]?,? (?:[^ 0]+ |0+[a-z]{{2}} ){{1,3}}(?:{street})(?:[ .,]|$)"), Words, Order::Never),
        // Year and month, or a number: either way in order among its own shape.
        (r"^0000\.00$".to_owned(), Quantity, Order::SameShape),
        (
            format!(r"^(?:fy ?)?0000(?:[-/._: t年月日]+00|[-/ ]?[qh]0|[-/ ]?[wm]00(?:-0)?)+(?:[.,]0+)?[月日]?{zone}$"),
            DateOrTime,
            Order::YearFirst,
        ),
        (format!(r"^0{{8}}[t _-]0{{4,6}}(?:\.0+)?{zone}$"), DateOrTime, Order::YearFirst),
        (format!(r"^00(?::00)+(?:[.,]0+)?{zone}$"), DateOrTime, Order::Clock),
        (
            format!(
                r"{few_words}[0 ,./:-]*(?:st|nd|rd|th)?[ of]*{name}[ ,./'-]*0|^[0 ./-]+(?:st|nd|rd|th)?[ of]*{name}\.?$"
            ),
            DateOrTime,
            Order::Never,
        ),
        (format!(r"{few_words}[0 ,./:t-]*0[^!-~]?[ap]\.?m\b"), DateOrTime, Order::Never),
        (format!(r"{few_words}00?(?:[-/.] ?00?[-/.] ?| 00? )00(?:00)?(?:[^0./-]|\.?$)"), DateOrTime, Order::Never),
        (
            String::from(
                r"^00?[-/. ]0000$|^00?/00?$|^00?\.00?\.$|^(?:[qhw]|[kc]w ?|week )00?[-/ ',]*(?:fy ?)?00(?:00)?$|^0[qh][- ]?00(?:00)?$",
            ),
            DateOrTime,
            Order::Never,
        ),
        (
            format!(
                r"{few_words}00?(?:er|º)?[-/. ]+(?:{word}[-/., ]+){{1,3}}00(?:00)?(?:[^0]|$)|{few_words}{word}\.? 00?,? 0000(?:[^0]|$)"
            ),
            DateOrTime,
            Order::Never,
        ),
        (format!(r"^(?:{month_start})(?:{word})?\.? 0000$"), DateOrTime, Order::Never),
        (format!(r"^{short_month}(?:\.?[-/ ']{{1,2}}00|[a-z]{{0,2}}\.?[-/ ]0000)$"), DateOrTime, Order::SameShape),
        // A clock after or before a day and a month.
        (
            format!(r"{few_words}00?[-/.]00?(?:[-/.]00)?\.?[ ,t_-]*00?:00|^00?:00[0:]*[ ,]+00?[-/.]00?(?:[^0:]|$)"),
            DateOrTime,
            Order::Never,
        ),
        (String::from(r"^0000[mp]00?$"), DateOrTime, Order::SameShape),
        (String::from(r"^-[0:.]*0:00|^0000[-/.]00?[-/.]00?.*[ap]\.?m\b"), DateOrTime, Order::Never),
        (
            format!(r"{few_words}[0 ./-]*(?:{word}[ ,]*)?0[:h]00|^0000(?:[-/年년]|\. ?00?\.|-?w) ?00?(?:[^0]|$)"),
            DateOrTime,
            Order::SameShape,
        ),
        (
            format!(r"^{name}$|^[-−(] ?[$€£¥₹]?{number}{after_number}|{before_number}-{number}$|^0+/0+$"),
            Quantity,
            Order::Never,
        ),
        (format!(r"{before_number}{number}{after_number}|^v?0+\.0+\.0+[-+]|^0+ to 0+$"), Quantity, Order::SameShape),
        (format!(r#"^(?:pt?)?(?:0[0.]* ?(?:{unit}|['"])t?[, ]*)+(?:ago)?$"#), Quantity, Order::SameShape),
        (String::from(r"^0+ ?d(?:ays?)?,? 00?:00"), Quantity, Order::SameShape),
        (format!(r"^(?:{rank})[ _-]?0[0.]*$"), Quantity, Order::SameShape),
        // A sum of money, or several numbers that each have a unit.
        (
            format!(r"^[a-z]{{0,3}}\p{{Sc}} ?\.?0|^[^\x00-\x7f]*(?:0[0.,]*(?: {word}|[^\x00-\x7f]+)[, ]*){{2,}}$"),
            Quantity,
            Order::SameShape,
        ),
        (format!(r"^-0[0.,]*{word}$|^[a-z]{{1,3}}\.? -0[0 .,']*$"), Labelled, Order::Never),
        (format!(r"^0[0.,]*{word}(?:/{word})?\.?$|^[a-z]{{1,3}}\.? 0[0 .,']*$"), Labelled, Order::SameShape),
    ];
    rules.into()
}

pub fn classify(shape: &str) -> (TextKind, Order) {
    static RULES: LazyLock<(RegexSet, Vec<(TextKind, Order)>)> = LazyLock::new(|| {
        let (patterns, meanings): (Vec<_>, _) =
            rules().into_iter().map(|(pattern, kind, order)| (pattern, (kind, order))).unzip();
        (RegexSet::new(patterns).expect("the patterns are valid"), meanings)
    });
    let is_possible = shape.len() <= LONGEST && (shape.contains('0') || shape.len() <= "wednesday".len());
    // Logs put brackets round a value, spreadsheets a quote before it, and some programs marks of direction inside it.
    let bare = shape.trim().trim_matches(['[', ']']).trim_start_matches('\'');
    let bare = bare.strip_prefix("=\"").map_or(bare, |inner| inner.trim_end_matches('"'));
    let visible = bare.chars().filter(|own| !matches!(own, '\u{200b}'..='\u{200f}' | '\u{feff}'));
    let plain: String = visible.map(|own| if own.is_ascii_digit() { '0' } else { own }).collect();
    let is_possible = is_possible && !is_number_and_name(&plain);
    let rule = is_possible.then(|| RULES.0.matches(&plain.to_lowercase()).into_iter().next()).flatten();
    rule.map_or((TextKind::Words, Order::Never), |rule| RULES.1[rule])
}

/// The digits of an offset stay, since times with different offsets are not in order.
pub fn write_shape(text: &str, shape: &mut String) {
    shape.clear();
    let (mut has_clock, mut in_offset) = (false, false);
    for character in text.chars() {
        in_offset |= has_clock && matches!(character, '+' | '-');
        has_clock |= matches!(character, ':' | 'T');
        shape.push(if is_digit(character) && !in_offset { '0' } else { character });
    }
}

/// Also the Arabic, Persian, Devanagari, Bengali, Thai and full-width digits.
fn is_digit(character: char) -> bool {
    matches!(character, '0'..='9' | '٠'..='٩' | '۰'..='۹' | '०'..='९' | '০'..='৯' | '๐'..='๙' | '０'..='９')
}

/// Such as `12 Mill Green`, which has the shape of `12 square feet` but for its capitals.
fn is_number_and_name(shape: &str) -> bool {
    static NAME: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"^0+ \p{Lu}\p{L}{2,} \p{Lu}\p{L}+\.?$").expect("the pattern is valid"));
    let units = ["days", "weeks", "months", "years", "hours", "ago", "feet", "meters", "metres"];
    NAME.is_match(shape) && !units.iter().any(|unit| shape.to_lowercase().ends_with(unit))
}

fn numbers(text: &str) -> impl Iterator<Item = &str> {
    text.split(|character: char| !character.is_ascii_digit()).filter(|digits| !digits.is_empty())
}

fn starts_with_year(digits: &str) -> bool {
    digits.len() >= 4 && (digits.starts_with("19") || digits.starts_with("20"))
}

/// A year after a few small numbers, whatever the language and the signs between them.
pub fn has_late_year(text: &str) -> bool {
    let is_small = |digits: &&str| digits.len() == 1 || digits.len() == 2 && *digits < "60";
    let before = numbers(text).take_while(is_small).count();
    let Some(year) = numbers(text).nth(before).filter(|digits| starts_with_year(digits)) else { return false };
    let Some((start, rest)) = text.split_once(year) else { return false };
    let words = text.split(|character: char| !character.is_alphabetic()).filter(|word| !word.is_empty()).count();
    if text.len() > LONGEST || words > 5 || start.ends_with(|last: char| last.is_ascii_alphabetic()) {
        return false;
    }
    match before {
        // A month's name in another alphabet.
        0 => year.len() == 4 && words == 1 && rest.is_empty() && !start.trim_end().contains(|own: char| own.is_ascii()),
        // Two names between a number and a year are a street and its postcode.
        1 => {
            let between = start.trim_start_matches(|own: char| !own.is_ascii_digit());
            year.len() == 4 && between.split(' ').filter(|word| word.starts_with(char::is_uppercase)).count() < 2
        }
        // A clock may follow the year with nothing between them.
        _ => before <= 5 && (year.len() == 4 || rest.starts_with(':')),
    }
}

/// Whether the digits fit a date whose largest part is not the first. A code can do so by chance.
pub fn has_parts_out_of_order(text: &str) -> bool {
    let is_up_to =
        |digits: &str, most: u8| digits.len() == 2 && digits.parse().is_ok_and(|own: u8| (1..=most).contains(&own));
    let is_day_and_month = |a: &str, b: &str| is_up_to(a, 31) && is_up_to(b, 12) || is_up_to(a, 12) && is_up_to(b, 31);
    let mut parts = numbers(text);
    match [parts.next(), parts.next(), parts.next()] {
        [Some(all), ..] if matches!(all.len(), 8 | 10 | 12 | 14) && text.starts_with(all) => {
            is_day_and_month(&all[..2], &all[2..4]) && starts_with_year(&all[4..])
        }
        [Some(year), Some(day), Some(month)] if year.len() == 4 => {
            starts_with_year(year) && is_day_and_month(day, month) && !is_up_to(day, 12)
        }
        [Some(a), Some(b), None] if text.len() == 5 && text.contains('-') => is_up_to(a, 12) || is_day_and_month(a, b),
        [_, _, Some(_)] => has_late_year(text),
        _ => false,
    }
}
