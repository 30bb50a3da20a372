//! What the values of a text column look like, and whether their order as text is that of their meaning.
//!
//! A value's *shape* is its text with each digit replaced by 0. A *measure* is a date, a time or a quantity.

use std::collections::HashSet;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::LazyLock;

use regex::RegexSet;

use super::{MONTHS, WEEKDAYS};

/// No measure is longer.
const LONGEST: usize = 80;
/// Past this many different values of a kind, each further one is taken to be new.
const MOST_REMEMBERED: usize = 1000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TextKind {
    DateOrTime,
    /// Also a bare `May` or `Monday`, which could be a name.
    Quantity,
    Words,
}

/// Against which values one is in order as text.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Order {
    Never,
    SameShape,
    /// Also against a literal that leaves out its last parts.
    Clock,
    /// Also against any value that leaves out its last parts.
    YearFirst,
}

/// The rules for a shape in lower case. The first that matches decides.
fn rules() -> Vec<(String, TextKind, Order)> {
    use TextKind::{DateOrTime, Quantity};
    let names =
        |names: &[&str]| names.iter().map(|name| format!("{name}|{}", &name[..3])).collect::<Vec<_>>().join("|");
    let name = format!("(?:{}|{}|sept|tues|thurs?|spring|summer|autumn|fall|winter)", names(&MONTHS), names(&WEEKDAYS));
    let month_start = MONTHS.map(|month| &month[..3]).join("|");
    let word = r"[a-z[^\x00-\x7f]]+";
    let few_words = format!(r"^(?:{word}[ ,.]+){{0,2}}");
    let zone = r"(?: ?(?:z|utc|gmt|[+-]0[0:]+))?";
    let unit = "[kmgtpµunc]?(?:m|g|l|b|ib|s|w|wh|hz|v|bps)|[dhkxy]|bn|mn|mo|wk|yrs?|hrs?|mins?|secs?|days?|weeks?|months?|\
                years?|hours?|minutes?|seconds?|ft|in|mi|lbs?|oz|mph|kph|pcs?|px|pt|st|nd|rd|th|eur|usd|gbp|chf";
    let before_number =
        r"^[<>=≤≥~+ ]*(?:[a-z]{0,2}[$€£¥₹] ?|(?:eur|usd|gbp|chf|jpy|cad|aud|inr|kr\.?|rs\.?|week|day|month) ?|[vw])?";
    let number = r"\.?0[0 .,'’/x+–\u{a0}\u{202f}-]*";
    let after_number =
        format!(r#"(?:(?:{unit})[23]?| {word}(?: {word})?[0.]?)?(?:/{word})?(?:[^a-z0 ] ?[cf]?){{0,2}}$"#);
    let rules = [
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
    ];
    rules.into()
}

fn classify(shape: &str) -> (TextKind, Order) {
    static RULES: LazyLock<(RegexSet, Vec<(TextKind, Order)>)> = LazyLock::new(|| {
        let (patterns, meanings): (Vec<_>, _) =
            rules().into_iter().map(|(pattern, kind, order)| (pattern, (kind, order))).unzip();
        (RegexSet::new(patterns).expect("the patterns are valid"), meanings)
    });
    let is_possible = shape.len() <= LONGEST && (shape.contains('0') || shape.len() <= "wednesday".len());
    let plain: String =
        shape.trim().trim_matches(['[', ']']).chars().map(|own| if own.is_ascii_digit() { '0' } else { own }).collect();
    let rule = is_possible.then(|| RULES.0.matches(&plain.to_lowercase()).into_iter().next()).flatten();
    rule.map_or((TextKind::Words, Order::Never), |rule| RULES.1[rule])
}

/// The digits of an offset stay, since times with different offsets are not in order.
fn write_shape(text: &str, shape: &mut String) {
    shape.clear();
    let (mut has_clock, mut in_offset) = (false, false);
    for character in text.chars() {
        in_offset |= has_clock && matches!(character, '+' | '-');
        has_clock |= matches!(character, ':' | 'T');
        shape.push(if character.is_ascii_digit() && !in_offset { '0' } else { character });
    }
}

#[derive(Clone)]
struct Shape {
    text: String,
    order: Order,
    is_literal: bool,
}

impl Shape {
    fn is_in_order_with(&self, other: &Self) -> bool {
        let (short, long) = if self.text.len() <= other.text.len() { (self, other) } else { (other, self) };
        let Some(rest) = long.text.strip_prefix(&short.text) else { return false };
        let ends_a_part = !rest.starts_with('0') || short.text.trim_end_matches('0').ends_with(":00.");
        let allows_start = long.order == Order::YearFirst || long.order == Order::Clock && short.is_literal;
        rest.is_empty() || ends_a_part && allows_start
    }
}

/// Counts different values, so that a much repeated `n/a` does not outweigh the others.
#[derive(Clone, Default)]
struct DistinctCount {
    hashes: HashSet<u64>,
    more: usize,
    first: Option<String>,
}

impl DistinctCount {
    fn add(&mut self, text: &str) {
        self.first.get_or_insert_with(|| text.to_owned());
        if self.hashes.len() >= MOST_REMEMBERED {
            self.more += 1;
            return;
        }
        let mut hasher = DefaultHasher::new();
        text.hash(&mut hasher);
        self.hashes.insert(hasher.finish());
    }

    fn merge(&mut self, other: &Self) {
        self.hashes.extend(&other.hashes);
        self.more += other.more;
        self.first = self.first.take().or_else(|| other.first.clone());
    }

    fn count(&self) -> usize {
        self.hashes.len() + self.more
    }
}

#[derive(Clone, Default)]
pub struct TextLook {
    /// By [`TextKind`].
    counts: [DistinctCount; 3],
    /// Those seen so far, while they are all in order against each other.
    shapes: Vec<Shape>,
    is_out_of_order: bool,
}

impl TextLook {
    /// Stops early where the values are plainly words.
    pub fn of<'a>(values: impl Iterator<Item = &'a str>) -> Self {
        let mut look = Self::default();
        let (mut shape, mut last_shape, mut kind) = (String::new(), String::new(), TextKind::Words);
        for text in values.filter(|text| !text.trim().is_empty()) {
            write_shape(text, &mut shape);
            if shape != last_shape {
                let order;
                (kind, order) = classify(&shape);
                look.add_shape(Shape { text: shape.clone(), order, is_literal: false });
                std::mem::swap(&mut shape, &mut last_shape);
            }
            look.counts[kind as usize].add(text);
            if look.is_plainly_words() {
                break;
            }
        }
        look
    }

    pub fn of_literal(text: &str) -> Self {
        let mut look = Self::of([text].into_iter());
        look.shapes.iter_mut().for_each(|shape| shape.is_literal = true);
        look
    }

    pub fn merge(&mut self, other: &Self) {
        self.counts.iter_mut().zip(&other.counts).for_each(|(own, other)| own.merge(other));
        self.is_out_of_order |= other.is_out_of_order;
        other.shapes.iter().for_each(|shape| self.add_shape(shape.clone()));
    }

    fn add_shape(&mut self, shape: Shape) {
        self.is_out_of_order |=
            shape.order == Order::Never || !self.shapes.iter().all(|known| known.is_in_order_with(&shape));
        if !self.is_out_of_order && self.shapes.iter().all(|known| known.text != shape.text) {
            self.shapes.push(shape);
        }
    }

    fn count(&self, kind: TextKind) -> usize {
        self.counts[kind as usize].count()
    }

    fn measures(&self) -> usize {
        self.count(TextKind::DateOrTime) + self.count(TextKind::Quantity)
    }

    /// Whether all values are measures whose order as text is right.
    pub fn is_in_order(&self) -> bool {
        !self.is_out_of_order
    }

    /// Whether more values are not worth looking at.
    pub fn is_plainly_words(&self) -> bool {
        self.count(TextKind::Words) >= MOST_REMEMBERED && self.measures() * 100 < self.count(TextKind::Words)
    }

    pub fn is_year_first(&self) -> bool {
        self.is_in_order() && self.shapes.iter().all(|shape| shape.order == Order::YearFirst)
    }

    /// Dates count for more than quantities, since words seldom look like them by chance.
    pub fn is_mostly_measures(&self) -> bool {
        self.count(TextKind::DateOrTime) * 10 + self.count(TextKind::Quantity) > self.count(TextKind::Words)
    }

    pub fn has_some_measures(&self) -> bool {
        self.measures() * 10 > self.count(TextKind::Words)
    }

    /// The first value of the commoner kind of measure.
    pub fn example(&self) -> Option<(TextKind, &str)> {
        let is_dates = self.count(TextKind::DateOrTime) >= self.count(TextKind::Quantity);
        let kind = if is_dates { TextKind::DateOrTime } else { TextKind::Quantity };
        Some((kind, self.counts[kind as usize].first.as_deref()?))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn is_refused(values: &str) -> bool {
        let look = TextLook::of(values.split('|'));
        look.is_mostly_measures() && !look.is_in_order()
    }

    #[test]
    fn measures_that_sort_wrongly_as_text_are_found() {
        let columns = "\
            15.03.18|20.02.18 ; 1.3.18|2.1.18 ; 03/2024|12/2023 ; 03.2024|12.2023 ; Mar 2024|Dec 2023 ; Mar-24|Apr-24 ; \
            5. März 2024|6. Juni 2024 ; 5 de marzo de 2024|6 de enero de 2024 ; marzo 5, 2024|enero 6, 2025 ; \
            Januar 2024|Februar 2024 ; Mar  5 13:00:00|Apr  6 13:00:00 ; 5 Mar|6 Apr ; 15/03|20/02 ; Q1 2024|Q4 2023 ; \
            1Q24|4Q23 ; W5 2024|W6 2023 ; Week 9|Week 10 ; Spring 2024|Fall 2024 ; Monday|Friday ; Jan|Feb ; \
            01:00 PM|09:30 AM ; 1pm|9am ; 9:30|13:00 ; 9h30|13h00 ; 100:00:00|25:00:00 ; 59:59|01:00:00 ; \
            13:00:00+01:00|12:30:00+00:00 ; 2024-03-05 01:00 PM CST|2024-03-05 09:30 AM CST ; 2025-9|2025-10 ; \
            2024-03-05T10:00:00|2024-03-05 11:00:00 ; 2024-03-05T10:00+02:00|2024-03-05T09:00+00:00 ; 2025-12|TBD ; \
            2024-W9|2024-W10 ; 2024年3月|2024年10月 ; 2024/3/5|2024/10/5 ; Tue, 05 Mar 2024 13:00:00 CST|n/a|n/a|n/a ; \
            9 kg|10 kg ; 5kg|9g ; 900MB|1.5GB ; $9|$10 ; 9 €|10 € ; USD 9|USD 10 ; 9%|10% ; -5|-6 ; (5)|(6) ; 9|10 ; \
            1h30m|45m ; 3 days|2 weeks ; 2 days 3 hours|10 days ; PT5M|PT10M ; 2 weeks ago|3 days ago ; 1.9.0|1.10.0 ; \
            v9|v10 ; 10.0.0.9|10.0.0.10 ; 5-9|10-14 ; <5|10 ; 9°C|10°C ; 5'9\"|5'11\" ; 1/2|1/4 ; 9th|10th ; 50 km/h|100 km/h ; \
            [05/Mar/2024:13:00:00 +0000]|[06/Apr/2024:13:00:00 +0000] ; 1.9.0-beta|1.10.0-rc1 ; kr 9|kr 10 ; 9 to 5|10 to 6";
        let missed: Vec<&str> = columns.split(" ; ").filter(|values| !is_refused(values)).collect();
        assert_eq!(missed, [""; 0]);
    }

    #[test]
    fn words_ids_and_measures_that_sort_rightly_keep_their_order() {
        let columns = "\
            2025-12|2025-01 ; 2025-Q1|2024-Q4 ; 2025-W05|2025-W10 ; FY2024|FY2025 ; 2025-12-01|2025-12-01 10:00:00 ; \
            2025-12-01T10:00:00Z|2025-12-02T09:00:00Z ; 2025-12-01 10:00:00.5|2025-12-01 10:00:00.25 ; 2024/25|2023/24 ; \
            09:30|13:00 ; 25:00:00|08:00:00 ; 007|010 ; 05 kg|10 kg ; 555-123-4567|555-987-6543 ; 2025-12|| ; \
            Ann|May|Bob ; C9|C10 ; ORD-9|ORD-10 ; 12A|9C ; 1001A|2002B ; 3f9a1c2|9be0d41|1234567 ; a@example.com|b1@example.com ; \
            123e4567-e89b-12d3-a456-426614174000|550e8400-e29b-41d4-a716-446655440000 ; 12 Main Street North|9 Old Mill Road ; \
            Room 1234|Room 99 ; SW1A 1AA|M1 1AE ; N14228|N9EAMQ ; Market 12|Decision 3";
        let refused: Vec<&str> = columns.split(" ; ").filter(|values| is_refused(values)).collect();
        assert_eq!(refused, [""; 0]);
    }
}
