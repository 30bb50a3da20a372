//! Which segments are worth telling, and in what order.

use super::chance::Count;
use super::segment::{Segment, SegmentKind};
use super::sides::Sides;
use super::spans;

/// The chance of naming any single condition when the failures are spread at random.
pub const FALSE_ALARM: f64 = 0.01;
/// The share of that chance which pairs of conditions get, and triples too.
const COMBINED_SHARE: f64 = 0.1;
/// How far a segment's share of the failures must exceed its share of the other rows to be worth telling.
pub const LEAST_LEAD: f64 = 0.05;

/// Strength alone favours the worst corner of a cause over the cause, so the share of the failures counts too.
pub fn rank(segment: &Segment, whole: Count) -> f64 {
    let covered = segment.failed_rows as f64 / whole.failed.max(1) as f64;
    segment.count().strength(whole) * covered.powf(0.75) * plainness(segment)
}

pub fn sort(segments: &mut [Segment], whole: Count) {
    segments.sort_by(|a, b| rank(b, whole).total_cmp(&rank(a, whole)));
}

/// Where two segments fit about as well, a person learns more from a value than from a span, more from a date than
/// from an id that grows with it, and more from fewer conditions.
fn plainness(segment: &Segment) -> f64 {
    match (&segment.kind, &segment.column) {
        (SegmentKind::All(parts), _) => {
            parts.iter().map(plainness).product::<f64>() * 0.97f64.powi(parts.len() as i32 - 1)
        }
        (SegmentKind::Span(_), Some((_, column))) if column.ty.is_temporal() => 0.95,
        (SegmentKind::Span(_), _) => 0.8,
        (SegmentKind::File(_), _) => 0.99,
        (SegmentKind::NotNull, _) => 0.98,
        _ => 1.0,
    }
}

/// A weighted Bonferroni correction. The false alarms allowed are shared equally among the fields, or sets of fields,
/// and within one by each segment's share of the rows, so that the values which were never counted are paid for too.
pub struct SignificanceTest<'a> {
    pub sides: &'a Sides<'a>,
    pub fields: usize,
}

impl SignificanceTest<'_> {
    pub fn admits(&self, segment: &Segment) -> bool {
        let (count, whole, parts) = (segment.count(), self.sides.whole, segment.parts());
        let field_sets: f64 =
            (0..parts.len()).map(|chosen| (self.fields - chosen) as f64 / (chosen + 1) as f64).product();
        let share = if parts.len() > 1 { COMBINED_SHARE } else { 1.0 };
        let tries = field_sets * parts.iter().map(tries).product::<f64>() / share;
        count.lead(whole) >= LEAST_LEAD && self.is_beyond_chance(count, whole, tries)
    }

    /// Whether adding `part` to the conditions of `wider`, which leaves `narrower`, tells more than chance would.
    pub fn narrows(&self, part: &Segment, narrower: Count, wider: Count) -> bool {
        self.is_beyond_chance(narrower, wider, self.fields as f64 * tries(part))
    }

    fn is_beyond_chance(&self, count: Count, whole: Count, tries: f64) -> bool {
        let allowed = FALSE_ALARM * (count.rows as f64 / whole.rows as f64) / tries;
        count.stands_out_from(whole) && count.surprise(whole) / self.sides.clustering > -allowed.ln()
    }
}

fn tries(condition: &Segment) -> f64 {
    if let SegmentKind::Span(span) = &condition.kind { spans::tries(span) } else { 1.0 }
}
