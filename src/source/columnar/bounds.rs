//! The least and the greatest of a column's values, from Parquet's statistics.

use chrono_tz::Tz;
use polars::prelude::IntoColumn;

use super::convert;
use super::table::{ColumnarTable, Container};
use crate::plan::{Field, MICROS_PER_DAY, Type, Value};
use crate::source::typing::to_utc;
use crate::source::values::to_values;

impl ColumnarTable {
    /// For each row group of a column of text.
    pub fn text_bounds(&self, column: usize) -> Vec<[String; 2]> {
        match &self.container {
            Container::Parquet(footer) if self.stored[column].ty == Type::Text => {
                footer.text_extremes(column).collect()
            }
            _ => Vec::new(),
        }
    }

    /// For a column that is read as it is stored. `zone` is that of timestamps without their own.
    pub fn bounds(&self, part: usize, column: usize, field: &Field, zone: Option<Tz>) -> Option<(Value, Value)> {
        let Container::Parquet(footer) = &self.container else { return None };
        let extremes = self.parts[part].iter().map(|(group, _)| footer.time_extremes(*group, column));
        let series = convert::series(extremes.collect::<Option<_>>()?).ok()?;
        let stored = &self.stored[column];
        let values = to_values(&stored.convert(series, field, None).ok()?.into_column(), field.ty).ok()?;
        let least = values.iter().min_by_key(|value| value.as_micros())?;
        let greatest = values.iter().max_by_key(|value| value.as_micros())?;
        // A time beyond the calendar is more likely a fault of the writer's than a value.
        least.as_datetime().and(greatest.as_datetime())?;
        match (zone.filter(|_| !stored.is_instant()), least, greatest) {
            (Some(zone), Value::Timestamp(least), Value::Timestamp(greatest)) => Some((
                Value::Timestamp(least + shifts_near(*least, zone).min()?),
                Value::Timestamp(greatest + shifts_near(*greatest, zone).max()?),
            )),
            _ => Some((least.clone(), greatest.clone())),
        }
    }
}

/// What turns wall-clock times within two days of this one into UTC. Where the clocks change, a later wall-clock
/// time can be an earlier instant, so the bound's own offset is not enough.
fn shifts_near(micros: i64, zone: Tz) -> impl Iterator<Item = i64> {
    (-4..=4).map(move |half_days| micros + half_days * MICROS_PER_DAY / 2).map(move |near| to_utc(near, zone) - near)
}
