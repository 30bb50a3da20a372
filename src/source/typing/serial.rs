//! Excel's serial dates: days since the start of 1900, with the time of day as a fraction.

use super::flags::*;
use super::moment::Moment;
use super::number::{self, leading_digits};

pub const MILLIS_PER_DAY: f64 = 86_400_000.0;
/// Excel takes 1900 for a leap year, and gives this number to its 29 February.
pub const MISSING_DAY: f64 = 60.0;
const DAY_OF_1970: i64 = 25_569;
/// The number of 10000-01-01.
const END: f64 = 2_958_466.0;

/// To the millisecond, as Excel keeps times. A serial fits among dates of any spelling.
pub fn read(text: &[u8]) -> Option<Moment> {
    let (whole, rest) = text.split_at(leading_digits(text));
    let serial = match rest {
        _ if !matches!(whole, [b'1'..=b'9', ..]) => return None,
        [] => number::float(whole)?,
        [b'.' | b',', fraction @ ..] if leading_digits(fraction) == fraction.len() => {
            number::float(&[whole, b".", fraction].concat())?
        }
        _ => return None,
    };
    if serial >= END || serial.floor() == MISSING_DAY {
        return None;
    }
    let days = serial + f64::from(serial < MISSING_DAY);
    let millis = (days * MILLIS_PER_DAY).round() as i64 - DAY_OF_1970 * MILLIS_PER_DAY as i64;
    // Such numbers are years, or dates like 202512, 251231 and 2025365, far more often than days in 1905 or after 2200.
    // The last day of all stands for no end.
    let is_unlikely = (1800.0..2200.0).contains(&serial) || (110_000.0..END - 1.0).contains(&serial);
    let traits = when(serial.fract() != 0.0, CLOCK) | when(is_unlikely, UNLIKELY_SERIAL);
    Some(Moment { micros: millis * 1000, flags: ANY_DATE | SERIAL | traits })
}
