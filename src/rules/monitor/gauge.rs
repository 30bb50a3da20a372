//! The numbers that `monitor` takes of each period, and how much each may move before it matters.
//!
//! A period has hundreds of gauges, so each one's threshold is far stricter than that of a single check. Volume and
//! NULLs get the largest part of the false alarms allowed, since most incidents show there.

use crate::error::Result;
use crate::learn::{Kind, Measured, Model};
use crate::outcome::CellTest;
use crate::plan::{
    AggregateFunction, Aggregation, Comparison, CountHandle, Expr, Function, MICROS_PER_DAY, Pattern, Rows, TimeUnit,
    Totals, Type, Value, ValueHandle,
};

const fn model(kind: Kind, threshold: f64, relative_slack: f64) -> Model {
    Model { kind, threshold, relative_slack, slack_limit: f64::INFINITY, can_be_fixed: false, counts_faults: false }
}

const STRICT: f64 = 5.0;
const VOLUME: Model = model(Kind::Count, 3.0, 0.35);
/// A field that has some NULLs anyway may have several times as many on a bad day.
const NULLS: Model = Model { slack_limit: 0.17, counts_faults: true, ..model(Kind::Share, 3.8, 12.0) };
const NULLS_SLACK: f64 = 0.03;
const SHARE: Model = model(Kind::Share, STRICT, 0.0);
const SHARE_SLACK: f64 = 0.05;
pub const LEVEL: Model = model(Kind::Level, STRICT, 0.0);
const SIZE: Model = model(Kind::Size, STRICT, 0.8);
const SPREAD: Model = model(Kind::Size, STRICT, 2.0);
const LENGTH: Model = model(Kind::Level, STRICT, 0.1);
/// A deviation or an average length of fewer values says too little.
const LEAST_VALUES: u64 = 5;

/// Each with what is said of a field's share of such text.
const TEXT_SHAPES: [(&str, &str, &str); 6] = [
    ("lower_case", "[a-z]", "has lower-case letters"),
    ("upper_case", "[A-Z]", "has capital letters"),
    ("digits", "[0-9]", "has digits"),
    ("symbols", "[!-/:-@\\[-`{-~]", "has punctuation"),
    ("non_ascii", "[^ -~]", "has accents or other unusual characters"),
    ("padding", "^ | $", "starts or ends with a space"),
];

pub struct Gauge {
    pub signal: &'static str,
    /// Its position among the table's fields, and its name.
    pub field: Option<(usize, String)>,
    pub model: Model,
    pub words: Words,
    /// The cells that it counts or measures.
    pub cells: Option<CellTest>,
    /// Whether only a rise is unusual.
    pub only_rises: bool,
    formula: Formula,
}

#[derive(Clone, Copy)]
pub enum Words {
    /// `30% of 'a' {}`.
    Share(&'static str),
    /// `The {} of 'a' is 5`, then the unit.
    Amount(&'static str, &'static str),
}

/// `filled` counts the rows that it is about.
enum Formula {
    Rows,
    Share {
        count: CountHandle,
        filled: Option<CountHandle>,
        slack: f64,
    },
    Plain {
        value: ValueHandle,
        filled: CountHandle,
    },
    /// A shift matters once it is as large as the deviation of the values, and at least `least_slack`.
    Average {
        average: ValueHandle,
        deviation: ValueHandle,
        filled: CountHandle,
        unit: f64,
        least_slack: f64,
    },
    /// The geometric mean of the sizes, which a change of unit moves and a few outliers don't.
    Size {
        logarithm: ValueHandle,
        filled: CountHandle,
    },
}

impl Gauge {
    pub fn of_table(aggregation: &mut Aggregation, row_key: Vec<Expr>) -> Vec<Self> {
        let gauge = |signal, model, words, formula| Self {
            signal,
            field: None,
            model,
            words,
            cells: None,
            only_rises: false,
            formula,
        };
        let mut gauges = vec![gauge("volume", VOLUME, Words::Amount("row count", ""), Formula::Rows)];
        if !row_key.is_empty() {
            let share = Formula::Share { count: aggregation.repeats(row_key), filled: None, slack: SHARE_SLACK };
            gauges.push(Self {
                only_rises: true,
                ..gauge("repeated_rows", SHARE, Words::Share("repeat another row"), share)
            });
        }
        gauges
    }

    pub fn read(&self, totals: &Totals) -> Option<Measured> {
        let number = |handle: &ValueHandle| totals.value(*handle).as_f64().filter(|number| number.is_finite());
        let enough = |filled: &CountHandle| Some(totals.count(*filled)).filter(|count| *count >= LEAST_VALUES);
        let (value, rows, slack) = match &self.formula {
            Formula::Rows => (totals.rows() as f64, totals.rows(), 0.0),
            Formula::Share { count, filled, slack } => {
                let rows =
                    Some(filled.map_or(totals.rows(), |filled| totals.count(filled))).filter(|rows| *rows > 0)?;
                (totals.count(*count) as f64 / rows as f64, rows, *slack)
            }
            Formula::Plain { value, filled } => (number(value)?, enough(filled)?, 0.0),
            Formula::Average { average, deviation, filled, unit, least_slack } => {
                let average = number(average)? / unit;
                // Engines differ in the last digits of equal values' average.
                (
                    average,
                    totals.count(*filled),
                    (number(deviation).unwrap_or(0.0) / unit).max(*least_slack).max(1e-6 * average.abs()),
                )
            }
            Formula::Size { logarithm, filled } => (number(logarithm)?.exp(), totals.count(*filled), 0.0),
        };
        Some(Measured { value, rows: rows as f64, slack })
    }
}

/// Adds the gauges of one field.
pub struct FieldGauges<'a> {
    aggregation: &'a mut Aggregation,
    field: (usize, String),
    value: Expr,
    pub filled: CountHandle,
    pub gauges: Vec<Gauge>,
}

impl<'a> FieldGauges<'a> {
    /// It starts with the NULLs, which every field has.
    pub fn new(aggregation: &'a mut Aggregation, field: (usize, String), value: Expr) -> Self {
        let [count, filled] = [CellTest::IsNull, CellTest::HasValue]
            .map(|test| aggregation.count(Rows::Where(test.condition(value.clone()))));
        let mut own = Self { aggregation, field, value, filled, gauges: Vec::new() };
        own.add(
            "nulls",
            NULLS,
            Words::Share("is NULL"),
            CellTest::IsNull,
            Formula::Share { count, filled: None, slack: NULLS_SLACK },
        );
        own
    }

    fn add(&mut self, signal: &'static str, model: Model, words: Words, cells: CellTest, formula: Formula) {
        self.gauges.push(Gauge {
            signal,
            field: Some(self.field.clone()),
            model,
            words,
            cells: Some(cells),
            only_rises: false,
            formula,
        });
    }

    fn share(&mut self, signal: &'static str, words: &'static str, cells: CellTest) {
        let count = self.aggregation.count(Rows::Where(cells.condition(self.value.clone())));
        self.add(
            signal,
            SHARE,
            Words::Share(words),
            cells,
            Formula::Share { count, filled: Some(self.filled), slack: SHARE_SLACK },
        );
    }

    fn average(&mut self, value: Expr, unit: f64, least_slack: f64) -> (Formula, ValueHandle) {
        let average = self.aggregation.statistic(AggregateFunction::Average, value.clone());
        let deviation = self.aggregation.statistic(AggregateFunction::StdDevSample, value);
        (Formula::Average { average, deviation, filled: self.filled, unit, least_slack }, deviation)
    }

    /// `is_not_zero` holds for the cells that have a size.
    fn of_sizes(&mut self, number: Expr, is_not_zero: CellTest) {
        let (average, deviation) = self.average(number.clone(), 1.0, 0.0);
        self.add("level", LEVEL, Words::Amount("average", ""), CellTest::HasValue, average);
        let spread = Formula::Plain { value: deviation, filled: self.filled };
        self.add("spread", SPREAD, Words::Amount("standard deviation", ""), CellTest::HasValue, spread);

        let filled = self.aggregation.count(Rows::Where(is_not_zero.condition(self.value.clone())));
        let call = |function, arguments| Expr::call(function, arguments, Type::Float);
        let size = call(Function::NullIf, vec![call(Function::Abs, vec![number]), Expr::literal(Value::Float(0.0))]);
        let logarithm = self.aggregation.statistic(AggregateFunction::Average, call(Function::Ln, vec![size]));
        self.add("size", SIZE, Words::Amount("typical size", ""), is_not_zero, Formula::Size { logarithm, filled });
    }

    /// For numbers that a stray word has made text. The word may be weeks old, and must not blind the monitor.
    pub fn of_numbers_among_words(&mut self) -> Result<()> {
        let matches = |pattern: &str| Pattern::new(pattern, true, true).map(CellTest::Matches);
        let is_number = matches(r" *[+-]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:e[+-]?[0-9]{1,2})? *")?;
        let text = self.value.clone().only_where(Some(is_number.condition(self.value.clone())));
        let number = text.try_cast(Type::Float);
        self.of_sizes(number, matches(r" *[+-]?[0.]*[1-9][0-9.e+-]* *")?);
        self.share("negatives", "is negative", matches(r" *-[0.]*[1-9][0-9.e+-]* *")?);
        self.share("iso_dates", "is a date as YYYY-MM-DD", matches(r" *[0-9]{4}-[0-9]{2}-[0-9]{2}.*")?);
        self.share("not_numbers", "is no plain number", CellTest::Not(Box::new(is_number)));
        Ok(())
    }

    /// A file's column has whole numbers for its type on the day that it loses its decimals.
    pub fn of_numbers(&mut self, is_in_files: bool) {
        let (ty, zero) = (self.value.ty, || Value::Integer(0));
        let is_finite = (ty == Type::Float).then(|| CellTest::IsNotFinite.condition(self.value.clone()).negated());
        let number = self.value.clone().widened(Type::Float).only_where(is_finite);
        self.of_sizes(number, CellTest::Compare(Comparison::NotEqual, zero()));
        self.share("zeros", "is 0", CellTest::having(&zero()));
        self.share("negatives", "is negative", CellTest::Compare(Comparison::Less, zero()));
        if !matches!(ty, Type::Integer | Type::Decimal(0)) {
            self.share("fractions", "has decimals", CellTest::HasFraction);
        } else if is_in_files {
            let count = self.aggregation.count(Rows::Where(Expr::literal(Value::Boolean(false))));
            let none = Formula::Share { count, filled: Some(self.filled), slack: SHARE_SLACK };
            self.add("fractions", SHARE, Words::Share("has decimals"), CellTest::HasFraction, none);
        }
        if ty == Type::Float {
            self.share("not_finite", "is NaN or infinite", CellTest::IsNotFinite);
        }
    }

    /// Files hold a nested value as its JSON text.
    pub fn of_lists(&mut self) -> Result<()> {
        self.share("empty_lists", "is an empty list", CellTest::Matches(Pattern::new(r"^\[\s*\]$", false, false)?));
        Ok(())
    }

    pub fn of_text(&mut self) -> Result<()> {
        let length = Expr::call(Function::Length, vec![self.value.clone()], Type::Integer);
        let value = self.aggregation.statistic(AggregateFunction::Average, length);
        self.add(
            "length",
            LENGTH,
            Words::Amount("average length", ""),
            CellTest::HasValue,
            Formula::Plain { value, filled: self.filled },
        );
        for (signal, pattern, words) in TEXT_SHAPES {
            self.share(signal, words, CellTest::Matches(Pattern::new(pattern, false, false)?));
        }
        Ok(())
    }

    /// Another date or timestamp: the stand-ins at both ends of the calendar, and its distance from the time field.
    pub fn of_times(&mut self, time: Option<&Expr>) {
        const SECONDS_PER_HOUR: f64 = 3600.0;
        const DAYS_TO_2099: i32 = 47_117;
        let ty = self.value.ty;
        let day = |days: i32| {
            if ty == Type::Date { Value::Date(days) } else { Value::Timestamp(i64::from(days) * MICROS_PER_DAY) }
        };
        self.share("early_dates", "is 1970-01-01 or earlier", CellTest::Compare(Comparison::Less, day(1)));
        self.share(
            "late_dates",
            "is in 2099 or later",
            CellTest::Compare(Comparison::GreaterOrEqual, day(DAYS_TO_2099)),
        );
        let Some(time) = time else { return };
        let ends = [time, &self.value].map(|end| end.clone().widened(Type::Timestamp));
        let seconds = Expr::call(Function::DateDiff(TimeUnit::Second), ends.to_vec(), Type::Integer);
        let (average, _) = self.average(seconds.widened(Type::Float), SECONDS_PER_HOUR, 0.5);
        self.add("lag", LEVEL, Words::Amount("average lag", " hours"), CellTest::HasValue, average);
    }
}
