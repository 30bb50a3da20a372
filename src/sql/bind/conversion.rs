//! Each engine's own way to convert a value, and the `TO_` functions.

use super::binder::Binder;
use super::literal::whole_number;
use super::meaning::{either, integer, text};
use super::parse::unsupported;
use crate::error::{Result, fail};
use crate::plan::Dialect::{BigQuery, Databricks, Postgres, Snowflake};
use crate::plan::{Cast, CastMode, Comparison, Decimal, Expr, Function, Node, Pattern, TimeUnit, Type, Value, Width};

/// Stands for the places of a `NUMERIC` that keeps as many as each value has.
const OPEN_SCALE: u8 = 12;

/// Seconds since 1970, `12/31/2025`, `31-DEC-2025` and the style of mail.
const AUTO_FORMATS: &str = r"\s*(?:-?\d+|\d\d?/\d\d?/\d{4}.*|\d\d?-[a-z]{3}-\d{4}.*|[a-z]{3},? .*\d:\d\d.*)\s*";
const WITHOUT_SECONDS: &str = r"\s*\d{4}-\d\d?-\d\d?[ T]+\d\d?:\d\d?\s*";
const WITH_OFFSET: &str = r"\s*\d{4}-.*:[0-9.]+ *[+-]0*:?0*[1-9].*";

/// A cast that needs none of the binder's checks.
pub fn plain_cast(operand: Expr, ty: Type, mode: CastMode) -> Expr {
    Expr::new(Node::Cast(Box::new(operand), Cast { mode, width: Width::Full }), ty)
}

/// `value` where the text has the shape. Other text becomes NULL, or else text that no cast takes and that says why.
pub fn shaped(subject: &Expr, shape: Pattern, value: Expr, otherwise: Option<&str>) -> Expr {
    let fits = Expr::boolean(Node::Matches(Box::new(subject.clone()), shape));
    let spoilt = |why| Expr::call(Function::Concat, vec![subject.clone(), text(format!(" (not {why})"))], Type::Text);
    either(fits, value, otherwise.map_or(Expr::null(Type::Text), spoilt))
}

impl Binder<'_> {
    /// What `NUMERIC` or `DECIMAL` is without digits and places.
    pub(super) fn bare_numeric(&self, operand: &Expr) -> Result<Option<(Type, Width)>> {
        let places = match operand.ty {
            Type::Integer | Type::Boolean | Type::Null => Some(0),
            Type::Decimal(scale) => Some(scale),
            _ => None,
        };
        let theirs = match self.dialect() {
            Snowflake => (Type::Decimal(0), Width::Full, "a bare NUMERIC has no decimal places"),
            Databricks => (Type::Decimal(0), Width::Digits(10), "a bare NUMERIC has no decimal places"),
            BigQuery => (Type::Decimal(9), Width::Full, "a bare NUMERIC keeps 9 decimal places, not 3"),
            Postgres => (
                Type::Decimal(places.unwrap_or(OPEN_SCALE)),
                Width::Full,
                "a bare NUMERIC keeps all decimal places, not 3",
            ),
            _ => return Ok(None),
        };
        if self.setting.written_for.is_some() {
            return Ok(Some((theirs.0, theirs.1)));
        }
        let rounds = places.is_none_or(|places| places > 3) && self.has_more_places(operand, 3)?;
        if rounds || places != Some(0) && theirs.0 == Type::Decimal(0) {
            self.doubt(theirs.2, rounds);
        }
        Ok(None)
    }

    /// True also where that can't be told.
    fn has_more_places(&self, number: &Expr, places: u8) -> Result<bool> {
        let Some((table, own)) = self.over_one_table(number) else { return Ok(true) };
        let float = if own.ty == Type::Float { own } else { plain_cast(own, Type::Float, CastMode::Try) };
        let rounded = Expr::call(Function::Round(places as i8), vec![float.clone()], Type::Float);
        Ok(table.inspector.has_row(&rounded.compare(Comparison::NotEqual, float))?.unwrap_or(true))
    }

    /// For a column with such text, which the engine converts in a way that rowcall's cast does not.
    fn refuse_text(&self, operand: &Expr, shape: &str, difference: &str) -> Result<()> {
        let Some((table, own)) = self.over_one_table(operand) else { return Ok(()) };
        let has_shape = Expr::boolean(Node::Matches(Box::new(own), Pattern::new(shape, true, true)?));
        if table.inspector.has_row(&has_shape)? == Some(true) {
            fail!(
                "this text has values for which rowcall's cast is not the engine's: there, {difference}",
                help = "convert it with a format, or give the column its type in read.types"
            );
        }
        Ok(())
    }

    /// The operand, changed so that rowcall's cast of it gives what the engine's own would.
    pub(super) fn as_engine_casts(&self, operand: Expr, ty: Type, lenient: bool) -> Result<Expr> {
        let rounded = |function, ty| Ok(Expr::call(function, vec![operand.clone()], ty));
        let only = |shape: &str, noun: &str| {
            let shape = Pattern::new(shape, true, true)?;
            let fits = operand.as_literal().and_then(Value::as_text).is_some_and(|text| shape.regex().is_match(text));
            Ok(if fits {
                operand.clone()
            } else {
                shaped(&operand, shape, operand.clone(), (!lenient).then_some(noun))
            })
        };
        if self.type_issue(&operand).is_some_and(|issue| issue.is_ambiguous()) {
            return Ok(operand);
        }
        if operand.ty == Type::Text && ty.is_temporal() && lenient && self.is_written_for(&[Snowflake]) {
            self.refuse_text(&operand, AUTO_FORMATS, "Snowflake reads dates that don't start with the year")?;
        }
        if (operand.ty, ty) == (Type::Text, Type::Timestamp) && self.is_written_for(&[BigQuery, Databricks]) {
            self.refuse_text(&operand, WITH_OFFSET, "a cast keeps the offset of a time")?;
        }
        if (operand.ty, ty) == (Type::Text, Type::Timestamp) && lenient && self.is_written_for(&[BigQuery]) {
            self.refuse_text(&operand, WITHOUT_SECONDS, "a time needs its seconds")?;
        }
        match (operand.ty, ty) {
            (Type::Text, Type::Boolean) if self.is_written_for(&[Snowflake, Postgres]) => {
                let is = |word: &str| {
                    Pattern::new(word, true, true)
                        .map(|word| Expr::boolean(Node::Matches(Box::new(operand.clone()), word)))
                };
                Ok(either(is("on")?, text("true"), either(is("off")?, text("false"), operand.clone())))
            }
            (Type::Float | Type::Decimal(1..), Type::Integer)
                if self.follows(&[Databricks], "a cast to an integer drops the fraction") =>
            {
                rounded(Function::Truncate, if operand.ty == Type::Float { Type::Float } else { Type::Decimal(0) })
            }
            (Type::Float, Type::Integer)
                if self.follows(
                    &[Snowflake, BigQuery],
                    "a cast of a float to an integer rounds a half away from zero",
                ) =>
            {
                rounded(Function::Round(0), Type::Float)
            }
            // By way of its shortest digits, so that 0.1 does not bring its binary tail along.
            (Type::Float, Type::Decimal(scale))
                if self.is_written_for(&[Postgres, Databricks]) || scale > 6 && self.is_written_for(&[BigQuery]) =>
            {
                Ok(plain_cast(operand, Type::Text, CastMode::Strict))
            }
            (Type::Text, Type::Integer)
                if operand
                    .as_literal()
                    .and_then(Value::as_text)
                    .is_none_or(|text| text.trim().parse::<i64>().is_err())
                    && self.follows(&[Postgres, BigQuery, Databricks], "text with a decimal point is no integer") =>
            {
                only(r"\s*[+-]?\d+\s*", "a whole number")
            }
            (Type::Text, Type::Boolean) if self.is_written_for(&[BigQuery]) => only("true|false", "true or false"),
            (Type::Text, Type::Date) if self.is_written_for(&[BigQuery]) => only(r"\d{4}-\d\d?-\d\d?", "YYYY-MM-DD"),
            (Type::Text, Type::Date | Type::Timestamp) if self.is_written_for(&[Snowflake, BigQuery, Databricks]) => {
                only(r"(?s)\s*\d{4}-.*", "YYYY-MM-DD")
            }
            _ => Ok(operand),
        }
    }

    pub(super) fn conversion(&mut self, name: &str, mut arguments: Vec<Expr>) -> Result<Expr> {
        let plain = name.trim_start_matches("TRY_").trim_start_matches("SAFE.");
        let lenient = plain != name;
        // BigQuery's take the format first.
        if plain.starts_with("PARSE_") || plain.starts_with("FORMAT_") {
            arguments.swap(0, 1);
        }
        let value = arguments.remove(0);
        let (ty, width) = match plain {
            "TO_CHAR" | "TO_VARCHAR" if arguments.is_empty() => (Type::Text, Width::Full),
            "TO_CHAR" | "TO_VARCHAR" | "STRFTIME" | "DATE_FORMAT" | "FORMAT_DATE" | "FORMAT_DATETIME"
            | "FORMAT_TIMESTAMP" => {
                let moment = self.moment(value)?;
                let moment = match arguments.get(1) {
                    Some(zone) => self.wall_clock(moment, zone)?,
                    None => moment,
                };
                return self.formatted(moment, &arguments[0], plain == "DATE_FORMAT");
            }
            "TO_DATE" | "PARSE_DATE" => (Type::Date, Width::Full),
            "TO_TIMESTAMP" | "TO_TIMESTAMP_NTZ" | "PARSE_TIMESTAMP" | "PARSE_DATETIME" | "STRPTIME" => {
                (Type::Timestamp, Width::Full)
            }
            "TO_DOUBLE" => (Type::Float, Width::Full),
            "TO_BOOLEAN" => (Type::Boolean, Width::Full),
            _ if arguments.first().is_some_and(|format| format.ty == Type::Text) => {
                return Err(unsupported(format_args!("{name} with a format")));
            }
            _ => {
                let size = |at: usize| arguments.get(at).map(|size| whole_number::<u8>(size, "a size")).transpose();
                let (digits, scale) = (size(0)?.unwrap_or(Decimal::MAX_DIGITS), size(1)?.unwrap_or(0));
                if !(scale.max(1)..=Decimal::MAX_DIGITS).contains(&digits) {
                    fail!("{name} takes from 1 to 38 digits, and no more places than digits");
                }
                (Type::Decimal(scale), Width::Digits(digits))
            }
        };
        match arguments.first() {
            Some(format) if ty.is_temporal() => self.parsed(value, format, ty, lenient),
            None if ty == Type::Timestamp && value.ty.is_numeric() => self.since_1970(value, TimeUnit::Second),
            _ => {
                let value = self.as_engine_casts(value, ty, lenient)?;
                self.converted(value, ty, width, lenient)
            }
        }
    }

    /// The timestamp this many units after 1970 began.
    pub(super) fn since_1970(&mut self, count: Expr, unit: TimeUnit) -> Result<Expr> {
        let start = Expr::literal(Value::Timestamp(0));
        if count.ty == Type::Integer {
            return self.date_add(start, unit, count);
        }
        let micros = self.arithmetic(count, crate::plan::Arithmetic::Multiply, integer(unit.micros().unwrap_or(1)))?;
        let micros = self.converted(micros, Type::Integer, Width::Full, false)?;
        self.date_add(start, TimeUnit::Microsecond, micros)
    }
}
