//! Check digits and JSON, spelled out in functions that every engine has. Their own parsers of JSON all differ.

use super::fragment::{Sql, atom, joined, sql};
use super::printer::Printer;
use crate::error::Result;
use crate::plan::{Expr, Field, Function, Pattern, Type, Validator, Value};

/// With `#` for a backslash, which engines escape in many ways.
const JSON_STRING: &str = r##""[^"#\x00-\x1F]*(?:#(?:["#/bfnrt]|u[0-9a-fA-F]{4})[^"#\x00-\x1F]*)*""##;
const JSON_SCALAR: &str = r"-?(?:0|[1-9][0-9]*)(?:\.[0-9]+)?(?:[eE][+-]?[0-9]+)?|true|false|null";
/// Once every string is `""` and every other value `0`.
const JSON_CONTAINER: &str = r#"\[(?:(?:0|"")(?:,(?:0|""))*)?\]|\{(?:"":(?:0|"")(?:,"":(?:0|""))*)?\}"#;

impl Printer<'_> {
    pub(super) fn is_valid(&self, validator: Validator, text: &Expr) -> Result<Sql> {
        let x = self.expr(text)?;
        let holds = match validator {
            Validator::Json => return self.is_json(x),
            Validator::Card => self.has_luhn_digit(&x),
            Validator::Iban => self.has_iban_digits(&x)?,
        };
        let has_shape = self.syntax.matches(&x, validator.shape(), false)?;
        Ok(atom!("CASE WHEN {has_shape} THEN {holds} WHEN {} IS NOT NULL THEN FALSE END", x.side()))
    }

    pub(super) fn contains_valid(&self, validator: Validator, candidates: &Pattern, text: &Expr) -> Result<Sql> {
        let (printer, variable) = (self.top_level(), Expr::column(&Field::new("found_text", Type::Text)));
        let length = Expr::literal(Value::count(validator.longest_match() as u64));
        let tested = Expr::call(Function::Left, vec![variable.clone(), length], Type::Text);
        let (x, pattern) = (self.expr(text)?, self.string(&self.traits().search_pattern(candidates)?)?);
        let found =
            self.syntax.any_match(&x, &pattern, &printer.expr(&variable)?, &printer.is_valid(validator, &tested)?);
        Ok(atom!("CASE WHEN {} IS NOT NULL THEN {found} END", x.side()))
    }

    /// A digit's position in the list is one more than what it adds to the sum.
    fn has_luhn_digit(&self, x: &Sql) -> Sql {
        const DIGITS: usize = 19;
        let padded = format!("LPAD(REPLACE(REPLACE({x}, ' ', ''), '-', ''), {DIGITS}, '0')");
        let term = |place: usize| {
            let worths = if place % 2 == 1 { "0123456789" } else { "0516273849" };
            self.syntax.position(&atom!("'{worths}'"), &atom!("SUBSTR({padded}, {place}, 1)"))
        };
        let sum = sql!(Sum, "{} - {DIGITS}", joined((1..=DIGITS).map(term), " + "));
        sql!(Predicate, "{} = 0", self.syntax.remainder(&sum, &atom!("10")))
    }

    /// The number has up to 70 digits, so it is divided in pieces that fit 64 bits.
    fn has_iban_digits(&self, x: &Sql) -> Result<Sql> {
        const PIECES: u32 = 5;
        const DIGITS: u32 = 14;
        let moved = format!("REPLACE(SUBSTR({x}, 5) || SUBSTR({x}, 1, 4), ' ', '')");
        let digits = ('A'..='Z')
            .zip(10..)
            .fold(moved, |text, (letter, number)| format!("REPLACE({text}, '{letter}', '{number}')"));
        let term = |piece: u32| {
            let text = atom!("SUBSTR(LPAD({digits}, {}, '0'), {}, {DIGITS})", PIECES * DIGITS, piece * DIGITS + 1);
            let weight = (10u64.pow(DIGITS) % 97).pow(PIECES - 1 - piece) % 97;
            Ok(format!("{} * {weight}", self.plain_cast(&text, Type::Integer)?))
        };
        let sum = sql!(Sum, "{}", (0..PIECES).map(term).collect::<Result<Vec<_>>>()?.join(" + "));
        Ok(sql!(Predicate, "{} = 1", self.syntax.remainder(&sum, &atom!("97"))))
    }

    /// Shrinks each value to a simplest one, from the inside out, until one is left.
    fn is_json(&self, x: Sql) -> Result<Sql> {
        let mut x = atom!("REPLACE(REPLACE({x}, '#', '_'), {}, '#')", self.string("\\")?);
        for (pattern, replacement, times) in [
            (JSON_STRING, "\"\"", 1),
            (JSON_SCALAR, "0", 1),
            // Two quotes with white space between them are a broken string, and must not become an empty one.
            ("\"[ \t\r\n]+\"", "?", 1),
            ("[ \t\r\n]", "", 1),
            (JSON_CONTAINER, "0", Validator::JSON_DEPTH),
        ] {
            let pattern = Pattern::new(pattern, false, false)?;
            for _ in 0..times {
                x = self.syntax.replace(&x, &pattern, replacement, true)?;
            }
        }
        Ok(sql!(Predicate, "{x} IN ('0', '\"\"')"))
    }
}
