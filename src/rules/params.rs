//! A check's keys, as a rule reads them.

use super::bounds::{Bounds, Quantity};
use super::context::{OtherSide, Sql};
use super::expectation::Expectation;
use super::metric::Unit;
use crate::error::Result;
use crate::plan::Decimal;
use crate::yaml::{Item, Key, Shape};

pub const NULLS: Key = Key::optional(
    "nulls",
    Shape::Choice(&["pass", "fail"]),
    "Whether a row with a NULL passes (the default) or fails.",
);

pub struct Params<'a> {
    pub item: Item<'a>,
    /// As typed.
    pub fields: &'a [String],
    pub datasets: &'a [&'a str],
    /// Reads SQL, and fills in its variables.
    pub sql: &'a dyn Fn(&Item) -> Result<Sql>,
}

/// How many rows may fail before a row rule does.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Tolerance {
    None,
    /// The fraction that must pass.
    Coverage(Decimal),
    Failures(u64),
}

impl Params<'_> {
    pub fn flag(&self, key: &str) -> Result<bool> {
        Ok(self.item.read(key, Item::flag)?.unwrap_or(false))
    }

    pub fn nulls_fail(&self) -> Result<bool> {
        Ok(self.item.read("nulls", |item| item.choice(&[("pass", false), ("fail", true)]))?.unwrap_or(false))
    }

    /// Without `must_be`, the quantity must be 0.
    pub fn bounds(&self, quantity: Quantity) -> Result<Bounds> {
        Ok(self.item.read("must_be", |item| Bounds::read(*item, quantity))?.unwrap_or_else(Bounds::zero))
    }

    pub fn expectation(&self, unit: Unit) -> Result<Expectation> {
        Expectation::read(&self.item, unit.into())
    }

    /// The one of two keys that is there, and whether it is the first.
    pub fn either(&self, first: &str, second: &str) -> Result<(Item<'_>, bool)> {
        match (self.item.get(first), self.item.get(second)) {
            (Some(item), None) => Ok((item, true)),
            (None, Some(item)) => Ok((item, false)),
            (None, None) => Err(self.item.invalid(format_args!("'{}' needs '{first}' or '{second}'", self.item.name))),
            (_, Some(item)) => {
                Err(item.invalid(format_args!("give '{first}' or '{second}', not both")).with_help("write two checks"))
            }
        }
    }

    /// `field` or `fields`, of a check or its target.
    pub fn fields_of(item: &Item) -> Result<Vec<String>> {
        let listed = match (item.get("field"), item.get("fields")) {
            (Some(_), Some(both)) => return Err(both.invalid("give 'field' or 'fields', not both")),
            (one, many) => one.or(many),
        };
        let Some(listed) = listed else { return Ok(Vec::new()) };
        let fields = listed.spellings()?;
        match fields.iter().enumerate().find(|(index, field)| fields[..*index].contains(field)) {
            Some((_, field)) => {
                Err(listed.invalid(format_args!("the field '{field}' is listed twice")).with_help("keep one"))
            }
            None => Ok(fields),
        }
    }

    pub fn target(&self, keys: &[Key]) -> Result<OtherSide> {
        let item = self.item.require("target")?.with_keys(keys)?;
        let datasets: Vec<(&str, &str)> = self.datasets.iter().map(|name| (*name, *name)).collect();
        let named = item.require("dataset")?;
        let dataset = match named.text()? {
            exact if self.datasets.contains(&exact.as_str()) => exact,
            _ => named.choice(&datasets)?.to_owned(),
        };
        let fields = Some(Self::fields_of(&item)?).filter(|fields| !fields.is_empty()).unwrap_or(self.fields.to_vec());
        if fields.len() != self.fields.len() {
            let counts = (fields.len(), self.fields.len());
            return Err(item
                .invalid(format_args!("the target has {} fields and the check {}", counts.0, counts.1))
                .with_help("they must pair up"));
        }
        Ok(OtherSide { dataset, fields, filter: item.read("filter", self.sql)? })
    }
}

/// `12.5%` as 12.5 and true, and `12.5` as 12.5 and false.
pub fn number_or_percentage(item: &Item) -> Option<(Decimal, bool)> {
    let text = item.node.text()?.trim();
    let number = text.strip_suffix('%');
    Some((Decimal::parse(number.unwrap_or(text).trim_end())?, number.is_some()))
}

impl Tolerance {
    pub fn read(check: &Item) -> Result<Self> {
        match (check.get("coverage"), check.get("max_failures")) {
            (Some(_), Some(both)) => Err(both.invalid("give 'coverage' or 'max_failures', not both")),
            (Some(item), None) => {
                let fraction = number_or_percentage(&item)
                    .and_then(|(number, percent)| {
                        Decimal::new(number.units, number.scale + if percent { 2 } else { 0 })
                    })
                    .map(Decimal::reduced)
                    .filter(|fraction| {
                        fraction.scale <= 18 && fraction.units >= 0 && fraction.compare(Decimal::whole(1)).is_le()
                    });
                let fraction = fraction.ok_or_else(|| item.expected("from 0 to 1, or a percentage such as 99.5%"))?;
                Ok(if fraction == Decimal::whole(1) { Self::None } else { Self::Coverage(fraction) })
            }
            (None, Some(item)) => Ok(Some(item.count()?).filter(|count| *count > 0).map_or(Self::None, Self::Failures)),
            (None, None) => Ok(Self::None),
        }
    }

    /// How many of this many rows may fail. In whole numbers, so that exactly reaching a coverage passes.
    pub fn allowance(self, evaluated: u64) -> u64 {
        match self {
            Self::None => 0,
            Self::Failures(count) => count,
            Self::Coverage(fraction) => {
                let one = 10u128.pow(fraction.scale.into());
                (u128::from(evaluated) * (one - fraction.units.unsigned_abs()) / one) as u64
            }
        }
    }

    pub fn shown(self) -> Option<String> {
        match self {
            Self::None => None,
            Self::Failures(count) => Some(format!("≤ {} may fail", crate::text::grouped(count))),
            Self::Coverage(fraction) => {
                Some(format!("≥ {}% must pass", Decimal { units: fraction.units * 100, ..fraction }.reduced()))
            }
        }
    }
}
