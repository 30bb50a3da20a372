//! DuckDB, whose meaning the plans have.

use super::super::fragment::{Sql, atom, joined, sql};
use super::super::literal::is_unseen;
use super::super::temporal::unit_name;
use super::{Flavour, Folding, Printer, Syntax, Traits, negated_if};
use crate::error::Result;
use crate::plan::{Expr, Pattern, TimeUnit, Type};

pub struct DuckDb;

impl Syntax for DuckDb {
    fn traits(&self) -> &'static Traits {
        &Traits {
            title: "DuckDB",
            folding: Folding::None,
            reserved: "ANALYSE ANALYZE ANTI ASOF ASYMMETRIC AT AUTHORIZATION BINARY COLLATION COLUMNS CONCURRENTLY \
                DEFERRABLE DESCRIBE DO FREEZE GENERATED GLOB INITIALLY ISNULL LAMBDA MAP NOTNULL ONLY OVERLAPS \
                PIVOT_LONGER PIVOT_WIDER PLACING POSITIONAL PRIMARY REFERENCES RETURNING SEMI SHOW SIMILAR STRUCT \
                SUMMARIZE SYMMETRIC TRY_CAST TUPLE UNPACK VARIADIC VERBOSE",
            flavour: Flavour::Re2,
            type_names: ["VARCHAR", "BIGINT", "DOUBLE", "TIMESTAMP"],
            nulls_first: [Some(false), Some(false)],
            try_cast: Some("TRY_CAST"),
            enforces_widths: true,
            has_narrow_numbers: true,
            has_float_remainder: true,
            has_qualify: true,
            divides_integers_as_floats: true,
            like_escapes_by_backslash: false,
            recases_by_context: false,
        }
    }

    /// Its strings have no escapes, so what can't be seen is joined in by its number.
    fn string(&self, text: &str) -> Result<Sql> {
        let quoted = |text: &str| format!("'{}'", text.replace('\'', "''"));
        let mut parts = Vec::new();
        for piece in text.split_inclusive(is_unseen) {
            let seen = piece.trim_end_matches(is_unseen);
            parts.extend((!seen.is_empty()).then(|| quoted(seen)));
            parts.extend(piece[seen.len()..].chars().map(|unseen| format!("CHR({})", u32::from(unseen))));
        }
        Ok(match &parts[..] {
            [] => atom!("''"),
            [only] => atom!("{only}"),
            _ => sql!(Concat, "{}", joined(parts, " || ")),
        })
    }

    fn to_text(&self, x: &Sql, _ty: Type) -> Option<Sql> {
        Some(atom!("CAST({x} AS VARCHAR)"))
    }

    fn is_nan(&self, x: &Sql) -> Sql {
        atom!("ISNAN({x})")
    }

    fn matches(&self, printer: &Printer, text: &Sql, pattern: &Pattern, negated: bool) -> Result<Sql> {
        Ok(negated_if(negated, atom!("REGEXP_MATCHES({text}, {})", self.string(&printer.search_pattern(pattern)?)?)))
    }

    fn date_diff(&self, printer: &Printer, unit: TimeUnit, start: &Expr, end: &Expr) -> Result<Sql> {
        Ok(atom!("DATE_DIFF('{}', {}, {})", unit_name(unit).to_lowercase(), printer.expr(start)?, printer.expr(end)?))
    }
}
