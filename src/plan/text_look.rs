//! What the values of a text column look like, and whether their order as text is that of their meaning.

use std::collections::HashSet;
use std::hash::{DefaultHasher, Hash, Hasher};

use super::text_shape::{Order, TextKind, classify, has_late_year, has_parts_out_of_order, write_shape};

/// So few different words among quantities stand for missing ones.
const MOST_PLACEHOLDERS: usize = 5;
/// Past this many different values of a kind, each further one is taken to be new.
const MOST_REMEMBERED: usize = 1000;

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
    has_digits: bool,
}

impl DistinctCount {
    fn add(&mut self, text: &str) {
        self.first.get_or_insert_with(|| text.to_owned());
        self.has_digits = self.has_digits || text.bytes().any(|byte| byte.is_ascii_digit());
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
        self.has_digits |= other.has_digits;
        self.first = self.first.take().or_else(|| other.first.clone());
    }

    fn count(&self) -> usize {
        self.hashes.len() + self.more
    }
}

#[derive(Clone, Default)]
pub struct TextLook {
    /// By [`TextKind`].
    counts: [DistinctCount; 4],
    /// Those of the [`TextKind::Labelled`] values.
    labels: DistinctCount,
    /// Those seen so far, while they are all in order against each other.
    shapes: Vec<Shape>,
    is_out_of_order: bool,
}

impl TextLook {
    /// Stops early where the values are plainly words.
    pub fn of<'a>(values: impl Iterator<Item = &'a str>) -> Self {
        let mut look = Self::default();
        let (mut shape, mut last_shape, mut kind) = (String::new(), String::new(), TextKind::Words);
        let (mut sampled, mut out_of_order) = (0, 0);
        for text in values.filter(|text| !text.trim().is_empty()) {
            write_shape(text, &mut shape);
            if shape != last_shape {
                let order;
                (kind, order) = classify(&shape);
                look.add_shape(Shape { text: shape.clone(), order, is_literal: false });
                if kind == TextKind::Labelled {
                    look.labels.add(&shape.replace(|own: char| !own.is_alphabetic(), ""));
                }
                std::mem::swap(&mut shape, &mut last_shape);
            }
            let is_date = kind == TextKind::Words && last_shape.contains("0000") && has_late_year(text);
            let own_kind = if is_date { TextKind::DateOrTime } else { kind };
            look.counts[own_kind as usize].add(text);
            if sampled < MOST_REMEMBERED {
                sampled += 1;
                out_of_order += usize::from(has_parts_out_of_order(text));
            }
            if look.is_plainly_words() {
                break;
            }
        }
        look.is_out_of_order |= out_of_order * 2 > sampled;
        look
    }

    pub fn of_literal(text: &str) -> Self {
        let mut look = Self::of([text].into_iter());
        // One value's digits say too little, so only its shape counts.
        if look.is_out_of_order && has_parts_out_of_order(text) {
            let mut shape = String::new();
            write_shape(text, &mut shape);
            look.is_out_of_order = classify(&shape).1 == Order::Never;
        }
        look.shapes.iter_mut().for_each(|shape| shape.is_literal = true);
        look
    }

    pub fn merge(&mut self, other: &Self) {
        self.counts.iter_mut().zip(&other.counts).for_each(|(own, other)| own.merge(other));
        self.labels.merge(&other.labels);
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

    fn of_kind(&self, kind: TextKind) -> &DistinctCount {
        &self.counts[kind as usize]
    }

    /// Quantities repeat a few units, while the letters of codes vary.
    fn labelled_kind(&self) -> TextKind {
        let (labels, values) = (self.labels.count(), self.of_kind(TextKind::Labelled).count());
        let is_only_label = labels == 1 && self.of_kind(TextKind::Quantity).count() == 0;
        if is_only_label || (1..=3).contains(&labels) && values >= labels * 2 {
            TextKind::Quantity
        } else {
            TextKind::Words
        }
    }

    fn count(&self, kind: TextKind) -> usize {
        let labelled = if kind == self.labelled_kind() { self.of_kind(TextKind::Labelled).count() } else { 0 };
        self.of_kind(kind).count() + labelled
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

    /// Whether the values are quantities, but for a few words such as `unknown`.
    pub fn is_quantities_and_placeholders(&self) -> bool {
        let has_digits =
            |kind| self.of_kind(kind).has_digits || kind == self.labelled_kind() && self.labels.count() > 0;
        self.count(TextKind::Quantity) >= 2
            && has_digits(TextKind::Quantity)
            && self.count(TextKind::Words) <= MOST_PLACEHOLDERS
            && !has_digits(TextKind::Words)
    }

    pub fn has_some_measures(&self) -> bool {
        self.measures() * 10 > self.count(TextKind::Words)
    }

    /// The first value of the commoner kind of measure.
    pub fn example(&self) -> Option<(TextKind, &str)> {
        let is_dates = self.count(TextKind::DateOrTime) >= self.count(TextKind::Quantity);
        let kind = if is_dates { TextKind::DateOrTime } else { TextKind::Quantity };
        let labelled = self.of_kind(TextKind::Labelled).first.as_deref().filter(|_| kind == self.labelled_kind());
        Some((kind, self.of_kind(kind).first.as_deref().or(labelled)?))
    }
}
