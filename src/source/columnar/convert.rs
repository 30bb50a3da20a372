//! The many types of Arrow and Parquet, brought to the few of a plan.

use chrono_tz::Tz;
use polars::prelude::*;
use polars_arrow::array::{Array, DictionaryArray, new_null_array};
use polars_arrow::datatypes::{IntegerType, TimeUnit as ArrowUnit};
use polars_compute::cast::CastOptionsImpl;

use super::nested;
use crate::error::{Result, fail};
use crate::plan::{self, Decimal, Storage, Type, Value};
use crate::source::shape::{Child, Shape};
use crate::source::typing::to_utc;
use crate::source::values::{dtype_of, in_nanoseconds, single_float, to_values};

pub const PANDAS_PERIOD: &str = "pandas.period";

/// A column as its file has it.
#[derive(Clone, Debug)]
pub struct Stored {
    pub ty: Type,
    pub storage: Storage,
    pub has_nanoseconds: bool,
    /// Unsigned 64-bit integers, which may not fit signed ones.
    pub may_overflow: bool,
    /// Sixteen bytes that are shown as text.
    pub is_uuid: bool,
    /// A Period of pandas: the months, days or other units since 1970.
    pub is_period: bool,
    /// Of a nested column.
    pub shape: Option<Arc<Shape>>,
    /// The shape that a table's log gives it.
    pub logged_shape: Option<Arc<Shape>>,
    /// Whether a table's log says that its timestamps are instants, though the file may not.
    pub is_utc: bool,
}

impl Stored {
    pub fn of(name: &str, dtype: &ArrowDataType) -> Result<Self> {
        use ArrowDataType as A;
        let (ty, storage) = match dtype {
            A::Extension(extension) if extension.name == "arrow.uuid" => return Ok(Self::text(true)),
            A::Extension(extension) if extension.name == PANDAS_PERIOD => {
                return Ok(Self { is_period: true, ..Self::of(name, &extension.inner)? });
            }
            A::Extension(extension) => return Self::of(name, &extension.inner),
            A::Dictionary(_, values, _) => return Self::of(name, values),
            A::Null => (Type::Null, Storage::Plain),
            A::Boolean => (Type::Boolean, Storage::Plain),
            A::Int64 => (Type::Integer, Storage::Plain),
            A::Duration(ArrowUnit::Second) => (Type::Integer, Storage::Duration(0)),
            A::Duration(ArrowUnit::Millisecond) => (Type::Integer, Storage::Duration(3)),
            A::Duration(ArrowUnit::Microsecond) => (Type::Integer, Storage::Duration(6)),
            A::Duration(ArrowUnit::Nanosecond) => (Type::Integer, Storage::Duration(9)),
            A::Int8 | A::Int16 | A::Int32 | A::UInt8 | A::UInt16 | A::UInt32 | A::UInt64 => {
                (Type::Integer, Storage::NarrowInteger)
            }
            A::Int128 | A::UInt128 => (Type::Decimal(0), Storage::WideInteger),
            A::Float16 | A::Float32 => (Type::Float, Storage::SingleFloat),
            A::Float64 => (Type::Float, Storage::Plain),
            A::Decimal(precision, scale) | A::Decimal32(precision, scale) | A::Decimal64(precision, scale)
                if *precision <= Decimal::MAX_DIGITS.into() && scale <= precision =>
            {
                (Type::Decimal(*scale as u8), Storage::Plain)
            }
            A::Utf8 | A::LargeUtf8 | A::Utf8View => (Type::Text, Storage::Plain),
            A::Binary | A::LargeBinary | A::BinaryView | A::FixedSizeBinary(_) => (Type::Binary, Storage::Plain),
            A::Date32 | A::Date64 => (Type::Date, Storage::Plain),
            A::Timestamp(_, zone) => (Type::Timestamp, if zone.is_some() { Storage::Zoned } else { Storage::Plain }),
            A::Time32(_) | A::Time64(_) => (Type::Time, Storage::Plain),
            A::List(_) | A::LargeList(_) | A::FixedSizeList(..) | A::Struct(_) | A::Map(..) => {
                (Type::Nested, Storage::Plain)
            }
            _ => fail!(
                "the column '{name}' is an interval, a union or a decimal of over 38 digits, which rowcall \
                 does not read",
                help = "export it as text"
            ),
        };
        let has_nanoseconds =
            matches!(dtype, A::Timestamp(ArrowUnit::Nanosecond, _) | A::Time64(ArrowUnit::Nanosecond));
        let shape = (ty == Type::Nested).then(|| Arc::new(shape_of(dtype)));
        Ok(Self { ty, storage, has_nanoseconds, may_overflow: *dtype == A::UInt64, shape, ..Self::text(false) })
    }

    pub fn text(is_uuid: bool) -> Self {
        Self {
            ty: Type::Text,
            storage: Storage::Plain,
            has_nanoseconds: false,
            may_overflow: false,
            is_uuid,
            is_period: false,
            shape: None,
            logged_shape: None,
            is_utc: false,
        }
    }

    /// As a table's log has it.
    pub fn declared(shape: &Shape) -> Self {
        let (ty, storage) = shape.ty();
        Self { ty, storage, ..Self::text(false) }
    }

    /// Whether `read.timezone` does not apply to it.
    pub fn is_instant(&self) -> bool {
        self.storage == Storage::Zoned || self.is_utc
    }

    /// How many of the field's units make one of this duration's, where another file has a finer unit.
    pub fn unit_factor(&self, field: &plan::Field) -> Option<i64> {
        let (Storage::Duration(own), Storage::Duration(finest)) = (self.storage, field.storage) else { return None };
        (own < finest).then(|| 10i64.pow(own.abs_diff(finest).into()))
    }

    /// To the dtype of `field`, whose type holds this one's values. `zone` is that of timestamps without their own.
    pub fn convert(&self, series: Series, field: &plan::Field, zone: Option<Tz>) -> PolarsResult<Series> {
        let target = dtype_of(field);
        let series = match (self.ty, series.dtype()) {
            (Type::Null, _) | (_, DataType::Null) => {
                return Ok(Series::full_null(PlSmallStr::EMPTY, series.len(), &target));
            }
            (Type::Nested, _) => nested::to_json(&series, self.logged_shape.as_deref())?.into_series(),
            (Type::Text, DataType::Binary) if self.is_uuid => {
                series.binary()?.iter().map(|bytes| bytes.map(uuid)).collect::<StringChunked>().into_series()
            }
            (Type::Integer, _) if let Some(factor) = self.unit_factor(field) => {
                let scaled = |count: i64| {
                    count.checked_mul(factor).ok_or_else(|| polars_err!(ComputeError: "a duration is too long"))
                };
                series.i64()?.try_apply_nonnull_values_generic::<Int64Type, _, _, _>(scaled)?.into_series()
            }
            (Type::Time, _) if self.has_nanoseconds => {
                (series.time()?.physical() / 1000 * 1000).into_time().into_series()
            }
            (Type::Timestamp, DataType::Datetime(unit, _)) => {
                let stored = series.datetime()?.physical();
                let micros = match unit {
                    TimeUnit::Nanoseconds => stored.apply_values(|nanos| nanos / 1000),
                    TimeUnit::Microseconds => stored.clone(),
                    TimeUnit::Milliseconds => stored.apply_values(|millis| millis.saturating_mul(1000)),
                };
                micros.into_datetime(TimeUnit::Microseconds, None).into_series()
            }
            _ => series,
        };
        let series = if *series.dtype() == target { series } else { series.strict_cast(&target)? };
        match zone.filter(|_| field.ty == Type::Timestamp && !self.is_instant()) {
            Some(zone) => {
                let micros = series.datetime()?.physical().apply_values(|micros| to_utc(micros, zone));
                Ok(micros.into_datetime(TimeUnit::Microseconds, None).into_series())
            }
            None => Ok(series),
        }
    }

    /// Each value as it is shown, with an offset where it has a zone.
    pub fn to_text(&self, series: Series) -> PolarsResult<StringChunked> {
        let offset = if self.storage == Storage::Zoned { "+00" } else { "" };
        if self.has_nanoseconds && !series.is_empty() {
            let text = |nanos: i64| format!("{}{offset}", in_nanoseconds(nanos, self.ty));
            return Ok(series.to_physical_repr().i64()?.iter().map(|nanos| nanos.map(text)).collect());
        }
        let field = plan::Field { storage: self.storage, ..plan::Field::new("", self.ty) };
        let series = self.convert(series, &field, None)?;
        if matches!(self.ty, Type::Text | Type::Nested | Type::Binary | Type::Null)
            || self.storage == Storage::SingleFloat
        {
            return Ok(series.strict_cast(&DataType::String)?.str()?.clone());
        }
        Ok(values_of(&series, self.ty)?
            .into_iter()
            .map(|value| (!value.is_null()).then(|| format!("{value}{offset}")))
            .collect())
    }
}

fn shape_of(dtype: &ArrowDataType) -> Shape {
    use ArrowDataType as A;
    match dtype.to_storage() {
        A::Struct(fields) => {
            Shape::Struct(fields.iter().map(|field| Child::new(&field.name, shape_of(&field.dtype))).collect())
        }
        A::List(element) | A::LargeList(element) | A::FixedSizeList(element, _) => {
            Shape::List(Box::new(shape_of(&element.dtype)))
        }
        A::Map(entries, _) => Shape::Map(Box::new(shape_of(&entries.dtype))),
        A::Dictionary(_, values, _) => shape_of(values),
        A::UInt64 => Shape::Scalar(Type::Decimal(0), Storage::WideInteger),
        // It is written in words, such as `1h 30m`.
        A::Duration(_) => Shape::Scalar(Type::Text, Storage::Plain),
        other => Stored::of("", other).map_or(Shape::Unreadable, |stored| Shape::Scalar(stored.ty, stored.storage)),
    }
}

/// Values of `read.null_values`, as the field has them once it is read.
pub fn as_held(listed: Vec<Value>, field: &plan::Field) -> Vec<Value> {
    let held = |value| match (field.storage, value) {
        (Storage::Local(zone), Value::Timestamp(micros)) => Value::Timestamp(to_utc(micros, zone)),
        (Storage::SingleFloat, Value::Float(number)) => single_float(number as f32),
        (_, value) => value,
    };
    listed.into_iter().map(held).collect()
}

/// With NULL in place of the listed values, for a series that [`Stored::convert`] has made.
pub fn without(series: Series, listed: Vec<Value>, field: &plan::Field) -> PolarsResult<Series> {
    if listed.is_empty() {
        return Ok(series);
    }
    let listed = as_held(listed, field);
    let is_kept: BooleanChunked = values_of(&series, field.ty)?.iter().map(|value| !listed.contains(value)).collect();
    series.zip_with(&is_kept, &Series::full_null(PlSmallStr::EMPTY, series.len(), series.dtype()))
}

fn values_of(series: &Series, ty: Type) -> PolarsResult<Vec<Value>> {
    to_values(&series.clone().into_column(), ty).map_err(|error| polars_err!(ComputeError: "{error}"))
}

/// Dictionaries are expanded, and extension types give way to what stores them.
pub fn plain_dtype(dtype: &ArrowDataType) -> ArrowDataType {
    use ArrowDataType as A;
    match dtype.to_storage() {
        A::Dictionary(_, values, _) => match values.to_storage() {
            A::Utf8 | A::LargeUtf8 => A::Utf8View,
            A::Binary | A::LargeBinary | A::FixedSizeBinary(_) => A::BinaryView,
            other => other.clone(),
        },
        other => other.clone(),
    }
}

pub fn plain_array(mut array: Box<dyn Array>) -> PolarsResult<Box<dyn Array>> {
    *array.dtype_mut() = array.dtype().to_storage().clone();
    if !matches!(array.dtype(), ArrowDataType::Dictionary(..)) {
        return Ok(array);
    }
    let dtype = ArrowDataType::Dictionary(IntegerType::UInt32, Box::new(plain_dtype(array.dtype())), false);
    let array = polars_compute::cast::cast(array.as_ref(), &dtype, CastOptionsImpl::default())?;
    let Some(dictionary) = array.as_any().downcast_ref::<DictionaryArray<u32>>() else { return Ok(array) };
    let (keys, values) = (dictionary.keys(), dictionary.values());
    if keys.null_count() == keys.len() {
        return Ok(new_null_array(values.dtype().clone(), keys.len()));
    }
    polars_ensure!(keys.iter().flatten().all(|key| (*key as usize) < values.len()), ComputeError: "a key has no value");
    // SAFETY: the keys were just checked.
    Ok(unsafe { polars_compute::gather::take_unchecked(values.as_ref(), keys) })
}

pub fn series(arrays: Vec<Box<dyn Array>>) -> PolarsResult<Series> {
    let mut arrays = arrays.into_iter().map(plain_array).collect::<PolarsResult<Vec<_>>>()?;
    for array in &mut arrays {
        // The instant is all that counts, and Polars refuses some zones' names.
        if let ArrowDataType::Timestamp(_, zone) = array.dtype_mut() {
            *zone = None;
        }
        // Polars has no durations in seconds, and would change their unit.
        if matches!(array.dtype(), ArrowDataType::Duration(_)) {
            *array.dtype_mut() = ArrowDataType::Int64;
        }
    }
    if arrays.is_empty() {
        Ok(Series::new_null(PlSmallStr::EMPTY, 0))
    } else {
        Series::from_arrow_chunks(PlSmallStr::EMPTY, arrays)
    }
}

fn uuid(bytes: &[u8]) -> String {
    let dash = |index: usize| if matches!(index, 4 | 6 | 8 | 10) { "-" } else { "" };
    bytes.iter().enumerate().map(|(index, byte)| format!("{}{byte:02x}", dash(index))).collect()
}
