//! DuckDB, whose meaning the plans have.

use super::super::fragment::{Operand, Sql, atom, joined, sql};
use super::super::spelling::{is_invisible, single_quoted, unit_name};
use super::syntax::{AggregateCall, Syntax, negated_if};
use super::traits::Traits;
use crate::error::Result;
use crate::plan::{Decimal, Node, Pattern, TimeUnit, Type};

const TRAITS: Traits = Traits {
    title: "DuckDB",
    reserved: "ANALYSE ANALYZE ANTI ASOF ASYMMETRIC AT AUTHORIZATION BINARY COLLATION COLUMNS CONCURRENTLY \
        DEFERRABLE DESCRIBE DO FREEZE GENERATED GLOB INITIALLY ISNULL LAMBDA MAP NOTNULL ONLY OVERLAPS \
        PIVOT_LONGER PIVOT_WIDER PLACING POSITIONAL PRIMARY REFERENCES RETURNING SEMI SHOW SIMILAR STRUCT \
        SUMMARIZE SYMMETRIC TRY_CAST TUPLE UNPACK VARIADIC VERBOSE",
    nulls_first: [Some(false), Some(false)],
    enforces_widths: true,
    like_escapes_by_backslash: false,
    recases_by_context: false,
    is_reference: true,
    describes_queries: true,
    reads_files: true,
    averages_as_floats: true,
    roots_give_nan: true,
    left_takes_negative_count: true,
    repeats_guard_conditions: false,
    has_materialized_cte: true,
    runs_unreached_subqueries: true,
    windows_need_order: false,
    ..Traits::USUAL
};

pub struct DuckDb;

impl Syntax for DuckDb {
    fn traits(&self) -> &'static Traits {
        &TRAITS
    }

    /// Its strings have no escapes, so what can't be seen is joined in by its number.
    fn string(&self, text: &str) -> Result<Sql> {
        let mut parts = Vec::new();
        for piece in text.split_inclusive(is_invisible) {
            let seen = piece.trim_end_matches(is_invisible);
            parts.extend((!seen.is_empty()).then(|| single_quoted(seen)));
            parts.extend(piece[seen.len()..].chars().map(|invisible| format!("CHR({})", u32::from(invisible))));
        }
        Ok(match &parts[..] {
            [] => atom!("''"),
            [only] => atom!("{only}"),
            _ => sql!(Concat, "{}", joined(parts, " || ")),
        })
    }

    fn without_collation(&self, column: Sql) -> Sql {
        atom!("({column} COLLATE \"binary\")")
    }

    fn to_text(&self, x: &Sql, _ty: Type) -> Option<Sql> {
        Some(atom!("CAST({x} AS VARCHAR)"))
    }

    /// A bare column's `MAX` is answered from Parquet's statistics, which say NaN under `can_have_nan`.
    fn max(&self, x: Operand, call: AggregateCall, is_window: bool) -> Sql {
        let uses_statistics = x.expr.ty == Type::Float && matches!(x.expr.node, Node::Column(_)) && !is_window;
        call("MAX", &if uses_statistics { sql!(Product, "{} * 1", x.sql) } else { x.sql })
    }

    fn quotient(&self, x: &Sql, divisor: &Sql) -> Sql {
        sql!(Product, "{} // {}", x.factor(), divisor.tight())
    }

    fn series(&self, bounds: &str, last: &str, step: &str) -> String {
        format!("SELECT *, UNNEST(GENERATE_SERIES(0, CAST({last} AS BIGINT))) AS {step} FROM {bounds} AS bounds")
    }

    fn window_percentile(&self, x: &Sql, fraction: Decimal) -> Option<Sql> {
        Some(atom!("QUANTILE_CONT({x}, {fraction})"))
    }

    fn is_nan(&self, x: &Sql) -> Sql {
        atom!("ISNAN({x})")
    }

    fn matches(&self, text: &Sql, pattern: &Pattern, negated: bool) -> Result<Sql> {
        Ok(negated_if(
            negated,
            atom!("REGEXP_MATCHES({text}, {})", self.string(&self.traits().search_pattern(pattern)?)?),
        ))
    }

    fn long_span(&self, unit: TimeUnit, count: &Sql) -> Option<Sql> {
        let micros = unit.micros().filter(|_| unit <= TimeUnit::Second)?;
        Some(atom!("TO_MICROSECONDS(CAST({count} AS BIGINT) * {micros})"))
    }

    /// A JSON file's nested column is read as text, which `TO_JSON` would put in quotes.
    fn to_json(&self, x: &Sql) -> Sql {
        atom!("CAST(JSON(CAST({x} AS JSON)) AS VARCHAR)")
    }

    fn date_diff(&self, unit: TimeUnit, start: &Operand, end: &Operand) -> Sql {
        atom!("DATE_DIFF('{}', {}, {})", unit_name(unit).to_lowercase(), start.sql, end.sql)
    }

    fn column_listing(&self, table: &str) -> Result<Option<String>> {
        Ok(Some(format!("SELECT column_name, column_type FROM (DESCRIBE SELECT * FROM {table})")))
    }
}
