//! Exact numbers of up to 38 digits, as in Arrow and the warehouses.

use std::cmp::Ordering;
use std::fmt;

/// `units` × 10^-`scale`. The derived equality tells `1.0` from `1.00`; [`Decimal::compare`] does not.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Decimal {
    pub units: i128,
    pub scale: u8,
}

impl Decimal {
    pub const MAX_DIGITS: u8 = 38;
    /// Stands for the scale of a bare `NUMERIC` or a `BIGNUMERIC`, whose values each keep the places that they have.
    pub const UNDECLARED_SCALE: u8 = 12;

    /// `None` past 38 digits.
    pub fn new(units: i128, scale: u8) -> Option<Self> {
        let decimal = Self { units, scale };
        (scale <= Self::MAX_DIGITS && decimal.fits(Self::MAX_DIGITS)).then_some(decimal)
    }

    pub fn whole(number: i64) -> Self {
        Self { units: number.into(), scale: 0 }
    }

    pub fn fits(self, digits: u8) -> bool {
        self.units.unsigned_abs() < 10u128.pow(digits.into())
    }

    /// Reads `-12.50`, `.5` or `1.5e3`, and keeps the scale as written.
    pub fn parse(text: &str) -> Option<Self> {
        let (mantissa, exponent) = match text.split_once(['e', 'E']) {
            Some((mantissa, exponent)) => (mantissa, exponent.parse::<i16>().ok()?),
            None => (text, 0),
        };
        let unsigned = mantissa.strip_prefix(['-', '+']).unwrap_or(mantissa);
        let (whole, fraction) = unsigned.split_once('.').unwrap_or((unsigned, ""));
        if whole.is_empty() && fraction.is_empty() {
            return None;
        }
        let mut units = 0i128;
        for digit in whole.chars().chain(fraction.chars()) {
            units = units.checked_mul(10)?.checked_add(digit.to_digit(10)?.into())?;
        }
        let units = if mantissa.starts_with('-') { -units } else { units };
        match i32::try_from(fraction.len()).ok()? - i32::from(exponent) {
            scale @ 0.. => Self::new(units, u8::try_from(scale).ok()?),
            zeros => Self::new(units.checked_mul(10i128.checked_pow(zeros.unsigned_abs())?)?, 0),
        }
    }

    /// Rounds half away from zero.
    pub fn rescale(self, scale: u8) -> Option<Self> {
        if scale >= self.scale {
            return Self::new(self.units.checked_mul(10i128.checked_pow((scale - self.scale).into())?)?, scale);
        }
        let divisor = 10i128.pow((self.scale - scale).into());
        let carry = (self.units % divisor).abs() >= divisor / 2;
        Self::new(self.units / divisor + if carry { self.units.signum() } else { 0 }, scale)
    }

    /// Without trailing zeros in the fraction.
    pub fn reduced(mut self) -> Self {
        while self.scale > 0 && self.units % 10 == 0 {
            self = Self { units: self.units / 10, scale: self.scale - 1 };
        }
        self
    }

    pub fn negated(self) -> Self {
        Self { units: -self.units, ..self }
    }

    pub fn checked_add(self, other: Self) -> Option<Self> {
        let scale = self.scale.max(other.scale);
        Self::new(self.rescale(scale)?.units.checked_add(other.rescale(scale)?.units)?, scale)
    }

    pub fn checked_mul(self, other: Self) -> Option<Self> {
        Self::new(self.units.checked_mul(other.units)?, self.scale + other.scale)
    }

    pub fn compare(self, other: Self) -> Ordering {
        // Whole parts, then fractions: bringing both to one scale could overflow.
        let scale = self.scale.max(other.scale);
        let parts = |decimal: Self| {
            let one = 10i128.pow(decimal.scale.into());
            (decimal.units / one, decimal.units % one * 10i128.pow((scale - decimal.scale).into()))
        };
        parts(self).cmp(&parts(other))
    }

    /// The nearest float.
    pub fn to_f64(self) -> f64 {
        if self.units.unsigned_abs() < 1 << 53 && self.scale <= 22 {
            // Both operands are exact, so the division rounds once.
            return self.units as f64 / 10i128.pow(self.scale.into()) as f64;
        }
        self.to_string().parse().unwrap_or(f64::NAN)
    }
}

impl fmt::Display for Decimal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let scale = usize::from(self.scale);
        let digits = format!("{:0width$}", self.units.unsigned_abs(), width = scale + 1);
        let (whole, fraction) = digits.split_at(digits.len() - scale);
        let sign = if self.units < 0 { "-" } else { "" };
        write!(f, "{sign}{whole}{}{fraction}", if scale > 0 { "." } else { "" })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn decimal(text: &str) -> Decimal {
        Decimal::parse(text).unwrap()
    }

    #[test]
    fn keeps_its_spelling() {
        for (text, shown) in [("1.10", "1.10"), ("-.5", "-0.5"), ("1.5e3", "1500"), ("+7", "7"), ("1e-3", "0.001")] {
            assert_eq!(decimal(text).to_string(), shown);
        }
        for text in ["", ".", "-", "1.2.3", "1e", "NaN", "1e39", "--1"] {
            assert_eq!(Decimal::parse(text), None, "{text}");
        }
    }

    #[test]
    fn rounds_half_away_from_zero() {
        for (text, rounded) in [("2.5", "3"), ("-2.5", "-3"), ("2.49", "2"), ("-0.4", "0")] {
            assert_eq!(decimal(text).rescale(0).unwrap().to_string(), rounded);
        }
    }

    #[test]
    fn compares_across_scales_without_overflow() {
        assert_eq!(decimal("1.0").compare(decimal("1.00")), Ordering::Equal);
        assert_eq!(decimal("-0.5").compare(decimal("0.25")), Ordering::Less);
        assert_eq!(decimal(&"9".repeat(38)).compare(decimal("0.123456789")), Ordering::Greater);
    }
}
