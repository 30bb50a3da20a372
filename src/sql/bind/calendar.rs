//! Time zones, dates made from parts, and the places where engines count the calendar differently.

use chrono_tz::Tz;
use sqlparser::ast::Expr as Ast;

use super::binder::Binder;
use super::conversion::plain_cast;
use super::date_format::{Case, Name};
use super::date_text::named;
use super::literal::quoted_text;
use super::meaning::{either, integer, text};
use super::parse::unsupported;
use super::temporal::Operand;
use crate::error::{Result, fail};
use crate::plan::Dialect::{BigQuery, Databricks, DuckDb, Postgres, Snowflake};
use crate::plan::{
    Arithmetic, CastMode, Comparison, DatePart, Expr, Function, MICROS_PER_SECOND, MONTHS, TimeUnit, Type, Value,
    WEEKDAYS, Width,
};

fn zone_of(name: &Expr) -> Result<Tz> {
    let name = quoted_text(name, "a time zone")?;
    match chrono_tz::TZ_VARIANTS.iter().find(|zone| zone.name().eq_ignore_ascii_case(name)) {
        Some(zone) => Ok(*zone),
        None => fail!("no time zone '{name}'", help = "use a name such as 'Europe/Berlin' or 'UTC'"),
    }
}

fn part_of(part: DatePart, moment: Expr) -> Expr {
    Expr::call(Function::Extract(part), vec![moment], Type::Integer)
}

impl Binder<'_> {
    fn in_zone(&self, moment: Expr, zone: &Expr, function: fn(Tz) -> Function) -> Result<Expr> {
        let (moment, zone) = (self.moment(moment)?.widened(Type::Timestamp), zone_of(zone)?);
        if zone == Tz::UTC {
            return Ok(moment);
        }
        let converted = Expr::call(function(zone), vec![moment.clone()], Type::Timestamp);
        if function(zone) == Function::WallClock(zone) {
            return Ok(converted);
        }
        // Engines differ on the hour that comes twice. Written out like this, each gives the one that is meant.
        let takes_first = self.is_written_for(&[BigQuery, Databricks, Snowflake]);
        let other = self.date_add(converted.clone(), TimeUnit::Hour, integer(if takes_first { -1 } else { 1 }))?;
        let shows_the_same = Expr::call(Function::WallClock(zone), vec![other.clone()], Type::Timestamp)
            .compare(Comparison::Equal, moment);
        super::parse::within_limits(either(shows_the_same, other, converted))
    }

    pub(super) fn wall_clock(&self, moment: Expr, zone: &Expr) -> Result<Expr> {
        self.in_zone(moment, zone, Function::WallClock)
    }

    /// An instant becomes the zone's wall clock, and a wall clock an instant.
    pub(super) fn at_time_zone(&mut self, tree: &Ast, zone: &Ast) -> Result<Expr> {
        let (moment, is_instant) = self.watching_instants(|binder| binder.expr(tree))?;
        // DuckDB takes a date for a wall clock's midnight, and PostgreSQL for an instant.
        let is_date = moment.ty == Type::Date && !self.promoted_dates.contains(&moment) && self.dialect() != DuckDb;
        let is_instant = is_instant || is_date || self.dialect() == BigQuery;
        let zone = self.expr(zone)?;
        self.note_instant(!is_instant);
        self.in_zone(moment, &zone, if is_instant { Function::WallClock } else { Function::Instant })
    }

    pub(super) fn calendar_function(&mut self, name: &str, mut arguments: Vec<Expr>) -> Result<Expr> {
        let lenient = name.starts_with("SAFE.");
        let first = arguments.remove(0);
        match (name.trim_start_matches("SAFE."), &arguments[..]) {
            ("DATE", []) => self.converted(first, Type::Date, Width::Full, lenient),
            ("DATE", [zone]) => Ok(plain_cast(self.wall_clock(first, zone)?, Type::Date, CastMode::Strict)),
            ("DATE" | "MAKE_DATE", [month, day]) => {
                let digits = |number: &Expr| self.as_text(self.coerced(number.clone(), Type::Integer)?);
                let year = Expr::call(Function::PadLeft, vec![digits(&first)?, integer(4), text("0")], Type::Text);
                let written = Expr::call(
                    Function::Concat,
                    vec![year, text("-"), digits(month)?, text("-"), digits(day)?],
                    Type::Text,
                );
                Ok(plain_cast(written, Type::Date, if lenient { CastMode::Try } else { CastMode::Strict }))
            }
            ("DATE_FROM_PARTS" | "DATEFROMPARTS", [month, day]) => {
                let less = |number: &Expr, by| self.arithmetic(number.clone(), Arithmetic::Subtract, integer(by));
                let date = self.date_add(Expr::literal(Value::Date(0)), TimeUnit::Year, less(&first, 1970)?)?;
                self.date_add(self.date_add(date, TimeUnit::Month, less(month, 1)?)?, TimeUnit::Day, less(day, 1)?)
            }
            ("DATETIME" | "TIMESTAMP", []) => {
                match first.as_literal().and_then(Value::as_text).and_then(crate::plan::convert::Moment::parse) {
                    Some(moment) => Ok(Expr::literal(moment.value()).widened(Type::Timestamp)),
                    None => {
                        let first = self.as_engine_casts(first, Type::Timestamp, lenient)?;
                        self.converted(first, Type::Timestamp, Width::Full, lenient)
                    }
                }
            }
            ("DATETIME" | "FROM_UTC_TIMESTAMP", [zone]) => self.wall_clock(first, zone),
            ("TIMESTAMP" | "TO_UTC_TIMESTAMP", [zone]) => self.in_zone(first, zone, Function::Instant),
            ("CONVERT_TIMEZONE", [to, moment]) => {
                self.wall_clock(self.in_zone(moment.clone(), &first, Function::Instant)?, to)
            }
            ("CONVERT_TIMEZONE", [moment]) if self.dialect() == Databricks || zone_of(&first)? == Tz::UTC => {
                self.wall_clock(moment.clone(), &first)
            }
            ("CONVERT_TIMEZONE", _) => {
                fail!(
                    "with two arguments, CONVERT_TIMEZONE gives a time with an offset, which rowcall lacks",
                    help = "name the source zone first, as in CONVERT_TIMEZONE('UTC', zone, moment)"
                )
            }
            (name @ ("DAYNAME" | "MONTHNAME"), []) => {
                let is_short = self.follows(&[Snowflake, Databricks], &format!("{name} has three letters"));
                let (part, words) = if name == "DAYNAME" {
                    (DatePart::IsoDayOfWeek, &WEEKDAYS[..])
                } else {
                    (DatePart::Month, &MONTHS[..])
                };
                Ok(named(
                    part_of(part, self.moment(first)?),
                    words,
                    Name { is_short, case: Case::Title, is_padded: false },
                ))
            }
            ("TIMESTAMP_SECONDS", []) => self.since_1970(first, TimeUnit::Second),
            ("TIMESTAMP_MILLIS", []) => self.since_1970(first, TimeUnit::Millisecond),
            ("TIMESTAMP_MICROS", []) => self.since_1970(first, TimeUnit::Microsecond),
            ("UNIX_SECONDS" | "UNIX_TIMESTAMP", []) => {
                self.date_diff(TimeUnit::Second, Expr::literal(Value::Timestamp(0)), first)
            }
            ("UNIX_MILLIS", []) => self.date_diff(TimeUnit::Millisecond, Expr::literal(Value::Timestamp(0)), first),
            _ => Err(unsupported(format_args!("this form of {name}"))),
        }
    }

    /// The microseconds since the start of a timestamp's unit.
    pub(super) fn past(&self, unit: TimeUnit, timestamp: Expr) -> Result<Expr> {
        let start = Expr::call(Function::DateTrunc(unit), vec![timestamp.clone()], Type::Timestamp);
        self.date_diff(TimeUnit::Microsecond, start, timestamp)
    }

    /// As [`Binder::date_part`]. The years of an `AGE` are the only use of that span that it knows.
    pub(super) fn part_of_tree(&mut self, name: &str, tree: &Ast) -> Result<Expr> {
        let is_years = super::temporal::time_unit(name.trim_matches('\'')) == Some(TimeUnit::Year);
        match super::split::call_of(tree) {
            Some((function, arguments)) if function == "AGE" && is_years && (1..=2).contains(&arguments.len()) => {
                let mut moments = self.exprs(arguments)?;
                let start = moments.remove(moments.len() - 1);
                self.whole_units(TimeUnit::Year, start, moments.pop().unwrap_or_else(|| self.today()))
            }
            _ => self.operand(tree).and_then(|operand| self.date_part(name, operand, false)),
        }
    }

    /// `EXTRACT` and `DATE_PART`, or with `is_function` the function that has the part's name.
    pub(super) fn date_part(&mut self, name: &str, operand: Operand, is_function: bool) -> Result<Expr> {
        let name = name.trim_matches('\'').to_lowercase();
        let moment = match &operand {
            Operand::Value(moment) if moment.ty.is_temporal() => moment.clone(),
            Operand::Elapsed(micros) if matches!(name.as_str(), "day" | "days") => {
                return self.quotient(micros.clone(), integer(crate::plan::MICROS_PER_DAY));
            }
            _ => return self.extract(&name, operand),
        };
        match name.as_str() {
            "date" => Ok(plain_cast(moment, Type::Date, CastMode::Strict)),
            "epoch_second" => self.date_diff(TimeUnit::Second, Expr::literal(Value::Timestamp(0)), moment),
            "dow" | "dayofweek"
                if self.follows(&[BigQuery, Databricks], "the days of the week count from Sunday as 1") =>
            {
                self.arithmetic(part_of(DatePart::DayOfWeek, moment), Arithmetic::Add, integer(1))
            }
            "week" if self.follows(&[BigQuery], "WEEK counts Sundays from the start of the year") => {
                let days =
                    self.arithmetic(part_of(DatePart::DayOfYear, moment.clone()), Arithmetic::Add, integer(6))?;
                self.quotient(
                    self.arithmetic(days, Arithmetic::Subtract, part_of(DatePart::DayOfWeek, moment))?,
                    integer(7),
                )
            }
            "second" | "seconds"
                if !is_function
                    && moment.ty == Type::Timestamp
                    && self.follows(&[Postgres, Databricks], "EXTRACT(SECOND) keeps the fraction") =>
            {
                self.arithmetic(self.past(TimeUnit::Minute, moment)?, Arithmetic::Divide, integer(MICROS_PER_SECOND))
            }
            _ => self.extract(&name, operand),
        }
    }

    /// The start of a week that begins on Sunday.
    pub(super) fn sunday_of(&mut self, moment: Expr) -> Result<Expr> {
        let next_day = self.date_add(moment, TimeUnit::Day, integer(1))?;
        let monday = self.date_trunc(TimeUnit::Week, next_day)?;
        self.date_add(monday, TimeUnit::Day, integer(-1))
    }

    /// The starts of weeks between two moments.
    pub(super) fn weeks_between(&mut self, start: Expr, end: Expr, from_sunday: bool) -> Result<Expr> {
        let mut first_day =
            |moment| if from_sunday { self.sunday_of(moment) } else { self.date_trunc(TimeUnit::Week, moment) };
        let (start, end) = (first_day(start)?, first_day(end)?);
        self.date_diff(TimeUnit::Week, start, end)
    }

    /// The whole units between two moments, towards zero.
    pub(super) fn whole_units(&mut self, unit: TimeUnit, start: Expr, end: Expr) -> Result<Expr> {
        let (start, end) = (self.moment(start)?.widened(Type::Timestamp), self.moment(end)?.widened(Type::Timestamp));
        let Some(months) = unit.months() else {
            let micros = self.date_diff(TimeUnit::Microsecond, start, end)?;
            return self.quotient(micros, integer(unit.micros().unwrap_or(1)));
        };
        let crossed = self.date_diff(TimeUnit::Month, start.clone(), end.clone())?;
        let (from, to) = (self.past(TimeUnit::Month, start)?, self.past(TimeUnit::Month, end)?);
        let falls_short = |way: Comparison| {
            Expr::all([crossed.clone().compare(way, integer(0)), from.clone().compare(way, to.clone())])
        };
        let correction = either(
            falls_short(Comparison::Greater),
            integer(-1),
            either(falls_short(Comparison::Less), integer(1), integer(0)),
        );
        self.quotient(self.arithmetic(crossed, Arithmetic::Add, correction)?, integer(months))
    }

    /// `DATEDIFF(unit, start, end)`.
    pub(super) fn units_between(&mut self, unit: TimeUnit, start: Expr, end: Expr) -> Result<Expr> {
        let is_alike = unit == TimeUnit::Day && (start.ty, end.ty) == (Type::Date, Type::Date);
        if !is_alike && self.follows(&[Databricks], "DATEDIFF with a unit counts whole units, not boundaries") {
            self.whole_units(unit, start, end)
        } else if unit == TimeUnit::Week && self.follows(&[Snowflake], "DATEDIFF in weeks counts Mondays") {
            self.weeks_between(start, end, false)
        } else {
            self.date_diff(unit, start, end)
        }
    }

    pub(super) fn add_months(&self, moment: Expr, count: Expr) -> Result<Expr> {
        let plain = self.date_add(moment.clone(), TimeUnit::Month, count.clone())?;
        if !self.follows(&[Snowflake], "ADD_MONTHS takes a month's last day to a last day") {
            return Ok(plain);
        }
        let next_day = self.date_add(moment, TimeUnit::Day, integer(1))?;
        let is_last = part_of(DatePart::Day, next_day.clone()).having_value(Value::Integer(1));
        Ok(either(
            is_last,
            self.date_add(self.date_add(next_day, TimeUnit::Month, count)?, TimeUnit::Day, integer(-1))?,
            plain,
        ))
    }
}
