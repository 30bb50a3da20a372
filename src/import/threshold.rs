//! The numbers that a check accepts.

use std::cmp::Ordering;

use crate::error::{Error, Result, fail};
use crate::plan::{Comparison, Decimal};
use crate::yaml::Yaml;

#[derive(Clone, Debug, PartialEq)]
pub enum Threshold {
    Is(Comparison, Decimal),
    All(Vec<Self>),
    Any(Vec<Self>),
}

const SIGNS: [(&str, Comparison); 8] = [
    ("<=", Comparison::LessOrEqual),
    (">=", Comparison::GreaterOrEqual),
    ("<>", Comparison::NotEqual),
    ("!=", Comparison::NotEqual),
    ("=", Comparison::Equal),
    ("==", Comparison::Equal),
    ("<", Comparison::Less),
    (">", Comparison::Greater),
];

pub fn number(text: &str) -> Result<Decimal> {
    Decimal::parse(text.trim().trim_end_matches('%').trim_end())
        .ok_or_else(|| Error::new(format!("'{}' is not a number", text.trim())))
}

pub fn sign(comparison: Comparison) -> &'static str {
    SIGNS.iter().find(|(_, known)| *known == comparison).map_or("=", |(sign, _)| sign)
}

/// Its key under `must_be`.
pub fn bound_name(comparison: Comparison) -> &'static str {
    match comparison {
        Comparison::Equal | Comparison::NotDistinct => "equal",
        Comparison::NotEqual | Comparison::Distinct => "not_equal",
        Comparison::Less => "below",
        Comparison::LessOrEqual => "at_most",
        Comparison::Greater => "above",
        Comparison::GreaterOrEqual => "at_least",
    }
}

/// As `must_be` and `must_change` take them, each with this unit after it.
pub fn bounds_map(bounds: &[(Comparison, Decimal)], unit: &str) -> Yaml {
    Yaml::map(bounds.iter().map(|(comparison, bound)| (bound_name(*comparison), Yaml::plain(format!("{bound}{unit}")))))
}

impl Threshold {
    pub fn zero() -> Self {
        Self::Is(Comparison::Equal, Decimal::whole(0))
    }

    /// Reads `> 10`, `between 1 and 5` or `not between (1 and 5]`, in which a round bracket leaves its end out.
    pub fn parse(text: &str) -> Result<Self> {
        let text = text.trim().to_lowercase();
        if let Some(rest) = text.strip_prefix("not ") {
            return Ok(Self::parse(rest)?.negated());
        }
        if let Some((low, high)) = text.strip_prefix("between").and_then(|ends| ends.trim().split_once(" and ")) {
            let above = if low.starts_with('(') { Comparison::Greater } else { Comparison::GreaterOrEqual };
            let below = if high.ends_with(')') { Comparison::Less } else { Comparison::LessOrEqual };
            let (low, high) = (number(low.trim_start_matches(['(', '[']))?, number(high.trim_end_matches([')', ']']))?);
            return Ok(Self::All(vec![Self::Is(above, low), Self::Is(below, high)]));
        }
        let rest = text.trim_start_matches(['<', '>', '=', '!']);
        match SIGNS.iter().find(|(sign, _)| *sign == &text[..text.len() - rest.len()]) {
            Some((_, comparison)) => Ok(Self::Is(*comparison, number(rest)?)),
            None => fail!("the threshold '{text}' is not a comparison with a number"),
        }
    }

    pub fn negated(&self) -> Self {
        match self {
            Self::Is(comparison, bound) => Self::Is(comparison.opposite(), *bound),
            Self::All(parts) => Self::Any(parts.iter().map(Self::negated).collect()),
            Self::Any(parts) => Self::All(parts.iter().map(Self::negated).collect()),
        }
    }

    fn accepts(&self, count: i64) -> bool {
        match self {
            Self::Is(comparison, bound) => comparison.holds(Decimal::whole(count).compare(*bound)),
            Self::All(parts) => parts.iter().all(|part| part.accepts(count)),
            Self::Any(parts) => parts.iter().any(|part| part.accepts(count)),
        }
    }

    /// Counts on both sides of each bound, ascending: between two of them, its answer does not change.
    fn boundary_counts(&self) -> Vec<i64> {
        let mut counts: Vec<i64> = match self {
            Self::Is(_, bound) => (-1..=1).map(|step| (bound.to_f64() as i64).saturating_add(step).max(0)).collect(),
            Self::All(parts) | Self::Any(parts) => parts.iter().flat_map(Self::boundary_counts).collect(),
        };
        counts.push(0);
        counts.sort_unstable();
        counts
    }

    /// `n`, if the counts that it accepts are exactly those from 0 to `n`.
    pub fn tolerated_count(&self) -> Option<i64> {
        let counts = self.boundary_counts();
        let (accepted, rest) = counts.split_at(counts.iter().position(|&count| !self.accepts(count))?);
        accepted.last().copied().filter(|_| rest.iter().all(|&count| !self.accepts(count)))
    }

    /// Whether it refuses some count that the other accepts.
    pub fn refuses_more_than(&self, other: &Self) -> bool {
        let counts = [self.boundary_counts(), other.boundary_counts()].concat();
        counts.into_iter().any(|count| other.accepts(count) && !self.accepts(count))
    }

    /// As `must_be` would have it: different comparisons that all hold.
    pub fn bounds(&self) -> Option<Vec<(Comparison, Decimal)>> {
        let bounds = match self {
            Self::Is(comparison, bound) => vec![(*comparison, *bound)],
            Self::Any(parts) if parts.len() != 1 => return None,
            Self::All(parts) | Self::Any(parts) => parts.iter().map(Self::bounds).collect::<Option<Vec<_>>>()?.concat(),
        };
        let is_repeated = |index: usize| bounds[..index].iter().any(|(other, _)| *other == bounds[index].0);
        (!bounds.is_empty() && !(0..bounds.len()).any(is_repeated)).then_some(bounds)
    }

    /// The same for a percentage that its tool rounds to two places before it compares: `< 5` accepts up to 4.995.
    pub fn before_rounding(&self) -> Self {
        let (comparison, bound) = match self {
            Self::All(parts) => return Self::All(parts.iter().map(Self::before_rounding).collect()),
            Self::Any(parts) => return Self::Any(parts.iter().map(Self::before_rounding).collect()),
            Self::Is(comparison, bound) => (*comparison, *bound),
        };
        let Some(nearest) = bound.rescale(2).filter(|nearest| nearest.fits(30)) else { return self.clone() };
        // The edge between the hundredths that it accepts and those that it refuses.
        let edge = |is_bound_below_edge: bool| {
            let order = nearest.compare(bound);
            let is_up = order == Ordering::Less || order == Ordering::Equal && is_bound_below_edge;
            Decimal { units: nearest.units * 10 + if is_up { 5 } else { -5 }, scale: 3 }
        };
        let at_most = |edge| Self::Is(Comparison::LessOrEqual, edge);
        match comparison {
            Comparison::Less => at_most(edge(false)),
            Comparison::LessOrEqual => at_most(edge(true)),
            Comparison::Greater => at_most(edge(true)).negated(),
            Comparison::GreaterOrEqual if bound.units == 0 => self.clone(),
            Comparison::GreaterOrEqual => at_most(edge(false)).negated(),
            Comparison::Equal | Comparison::NotDistinct if bound.units == 0 => at_most(edge(true)),
            Comparison::Equal | Comparison::NotDistinct => {
                Self::All(vec![at_most(edge(false)).negated(), at_most(edge(true))])
            }
            Comparison::NotEqual | Comparison::Distinct => self.negated().before_rounding().negated(),
        }
    }

    pub fn sql(&self, subject: &str) -> String {
        let joined = |parts: &[Self], word| {
            format!("({})", parts.iter().map(|part| part.sql(subject)).collect::<Vec<_>>().join(word))
        };
        match self {
            Self::Is(comparison, bound) => format!("{subject} {} {bound}", sign(*comparison)),
            Self::All(parts) => joined(parts, " AND "),
            Self::Any(parts) => joined(parts, " OR "),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn threshold(text: &str) -> Threshold {
        Threshold::parse(text).unwrap()
    }

    #[test]
    fn a_tolerance_is_recognised_however_it_is_written() {
        for (text, tolerated) in [
            ("= 0", Some(0)),
            ("< 1", Some(0)),
            ("<=10", Some(10)),
            ("< 2.5", Some(2)),
            ("between 0 and 5)", Some(4)),
            ("between (0 and 5]", None),
            ("= 3", None),
            (">= 0", None),
            ("< 0", None),
            ("not between 3 and 5", None),
        ] {
            assert_eq!(threshold(text).tolerated_count(), tolerated, "{text}");
        }
    }

    #[test]
    fn rounding_moves_each_bound_to_the_edge_of_a_hundredth() {
        for (text, sql) in [
            ("< 5%", "x <= 4.995"),
            ("<= 5", "x <= 5.005"),
            ("= 0", "x <= 0.005"),
            ("!= 0", "x > 0.005"),
            (">= 1", "x > 0.995"),
            (">= 0", "x >= 0"),
            ("< 0.001", "x <= 0.005"),
            ("<= 0.009", "x <= 0.005"),
            ("= 50", "(x > 49.995 AND x <= 50.005)"),
        ] {
            assert_eq!(threshold(text).before_rounding().sql("x"), sql, "{text}");
        }
    }
}
