//! The facts about an engine that decide which form of SQL it gets.

use super::super::fragment::{Sql, atom};
use super::super::pattern::Flavour;
use super::nesting::Nesting;
use crate::error::{Error, Result, invalid};
use crate::plan::{Pattern, Type};

/// What becomes of a name without quotes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Folding {
    /// It matches in any letter case.
    None,
    Lower,
    Upper,
}

pub struct Traits {
    pub title: &'static str,
    /// Plans have this engine's meaning, so its casts and functions need no correction.
    pub is_reference: bool,

    // Names and tables.
    pub folding: Folding,
    /// Beyond those that all dialects reserve.
    pub reserved: &'static str,
    /// The quotes inside which a backslash starts an escape.
    pub escaping_quotes: &'static str,
    /// It reads a dataset's files, where the others need a table.
    pub reads_files: bool,
    /// A table's name hides its column of the same name.
    pub table_name_hides_column: bool,
    /// What to select from, if `WHERE` needs a `FROM`.
    pub one_row_table: Option<&'static str>,

    // Types and casts.
    /// The names of text, integers, floats and timestamps without a zone.
    pub type_names: [&'static str; 4],
    pub try_cast: Option<&'static str>,
    /// `try_cast` converts numbers as well as text.
    pub try_cast_takes_numbers: bool,
    /// `TRY_CAST` to `SMALLINT` and the like is NULL for a number that does not fit.
    pub enforces_widths: bool,
    /// A cast may name a decimal's digits and places.
    pub casts_take_precision: bool,

    pub nesting: Nesting,

    // Numbers.
    /// It has integers and floats of under 64 bits.
    pub has_narrow_numbers: bool,
    pub has_float_remainder: bool,
    pub divides_integers_as_floats: bool,
    /// `AVG` and the deviations of exact numbers are floats, and not rounded to a few places.
    pub averages_as_floats: bool,
    /// `SUM` of integers overflows at 64 bits.
    pub sums_in_64_bits: bool,
    /// NaN equals itself, and sorts after every other float.
    pub nan_is_largest: bool,
    /// Floats can partition a window, and match as keys with NaN equal to NaN.
    pub has_float_keys: bool,
    /// `SQRT` and `POWER` give NaN or infinity where IEEE 754 does, and no error.
    pub roots_give_nan: bool,

    // Text.
    pub flavour: Flavour,
    pub has_ilike: bool,
    pub like_escapes_by_backslash: bool,
    /// `LOWER` follows Unicode's special cases, such as the sigma at the end of a word.
    pub recases_by_context: bool,
    /// `LEFT` and `RIGHT` take a negative count as the number of characters to drop.
    pub left_takes_negative_count: bool,
    /// Text is ordered by the database's locale, and not by code point.
    pub sorts_text_by_locale: bool,
    /// What goes before and after bytes to spell them in lower-case hexadecimal.
    pub hex_digits: [&'static str; 2],

    // Conditions.
    pub has_is_true: bool,
    /// The conditions that guard a cast are also written outside their `CASE`, where they can skip partitions.
    pub repeats_guard_conditions: bool,
    /// `IN (SELECT …)` is FALSE where it should be NULL.
    pub in_subquery_loses_null: bool,
    /// A subquery that stands for one value fails on several rows even where no row reaches it.
    pub runs_unreached_subqueries: bool,

    // Clauses.
    /// Whether NULLs come first in ascending and in descending order. `None` where it is a setting.
    pub nulls_first: [Option<bool>; 2],
    pub has_qualify: bool,
    pub has_materialized_cte: bool,
    /// It has `EXCEPT ALL` and `INTERSECT ALL`.
    pub has_except_all: bool,
    /// A set operator must say either `ALL` or `DISTINCT`.
    pub set_operators_need_distinct: bool,
    /// An expression of `GROUP BY` may be used inside a larger one, and in `HAVING`.
    pub recognises_group_keys: bool,
    /// Of `LIMIT` and `OFFSET` together.
    pub largest_limit: u64,
    pub offset_needs_limit: bool,
    /// A frame, and any window function but an aggregate, needs an `ORDER BY`.
    pub windows_need_order: bool,
    /// A `RANGE` frame keeps NULLs at their usual end, whatever the order says.
    pub frames_fix_null_order: bool,
    /// Without a frame, `LAST_VALUE` sees the whole partition.
    pub last_value_needs_frame: bool,

    // Its own tables.
    /// A bare name misses a column that was created in lower case, so the names that it lists need quotes.
    pub listed_names_need_quotes: bool,
    /// Its list of a table's columns shows their collations.
    pub lists_collations: bool,
    /// It lists the columns of a query as it does those of a table.
    pub describes_queries: bool,
    /// A query costs the whole of each column that it names, unless it samples the table by blocks.
    pub bills_whole_columns: bool,
    /// A float from 0 to 1, anew for each row.
    pub random: &'static str,
    /// Every integer column is a decimal with no places.
    pub integers_are_decimals: bool,
    /// The type called `TIMESTAMP` has a zone.
    pub timestamp_has_zone: bool,
    pub decimals_hold_nan: bool,
}

impl Traits {
    /// What most engines do. A dialect lists where it differs.
    pub(super) const USUAL: Self = Self {
        title: "SQL",
        is_reference: false,
        folding: Folding::None,
        reserved: "",
        escaping_quotes: "",
        reads_files: false,
        table_name_hides_column: false,
        one_row_table: None,
        type_names: ["VARCHAR", "BIGINT", "DOUBLE", "TIMESTAMP"],
        try_cast: Some("TRY_CAST"),
        try_cast_takes_numbers: true,
        enforces_widths: false,
        casts_take_precision: true,
        nesting: Nesting::JsonExtract,
        has_narrow_numbers: true,
        has_float_remainder: true,
        divides_integers_as_floats: true,
        averages_as_floats: false,
        sums_in_64_bits: false,
        nan_is_largest: true,
        has_float_keys: true,
        roots_give_nan: false,
        flavour: Flavour::Re2,
        has_ilike: true,
        like_escapes_by_backslash: true,
        recases_by_context: true,
        left_takes_negative_count: false,
        sorts_text_by_locale: false,
        hex_digits: ["LOWER(HEX(", "))"],
        has_is_true: true,
        repeats_guard_conditions: true,
        in_subquery_loses_null: false,
        runs_unreached_subqueries: false,
        nulls_first: [Some(true), Some(false)],
        has_qualify: true,
        has_materialized_cte: false,
        has_except_all: true,
        set_operators_need_distinct: false,
        recognises_group_keys: true,
        largest_limit: i64::MAX as u64,
        offset_needs_limit: false,
        windows_need_order: true,
        frames_fix_null_order: false,
        last_value_needs_frame: false,
        listed_names_need_quotes: false,
        lists_collations: false,
        describes_queries: false,
        bills_whole_columns: false,
        random: "RANDOM()",
        integers_are_decimals: false,
        timestamp_has_zone: false,
        decimals_hold_nan: false,
    };

    /// The error for a construct that the engine can't express.
    pub fn refusal(&self, construct: impl std::fmt::Display) -> Error {
        let title = self.title;
        invalid!("{title} has no SQL with the same meaning for {construct}", help = "reword it, or use another dialect")
    }

    /// A lenient cast gives NULL in place of an error, if the engine has one.
    pub fn cast(&self, x: &Sql, type_name: &str, lenient: bool) -> Sql {
        atom!("{}({x} AS {type_name})", self.try_cast.filter(|_| lenient).unwrap_or("CAST"))
    }

    pub fn search_pattern(&self, pattern: &Pattern) -> Result<String> {
        self.flavour.search_pattern(pattern).map_err(|construct| self.refusal(construct))
    }

    pub(super) fn match_pattern(&self, pattern: &Pattern) -> Result<String> {
        self.flavour.match_pattern(pattern).map_err(|construct| self.refusal(construct))
    }

    /// With the number of its group there.
    pub(super) fn capture_pattern(&self, pattern: &Pattern) -> Result<(String, usize)> {
        self.flavour.capture_pattern(pattern).map_err(|construct| self.refusal(construct))
    }

    /// The name of `Type::Date` or `Type::Timestamp`.
    pub(super) fn moment_type_name(&self, ty: Type) -> &'static str {
        if ty == Type::Date { "DATE" } else { self.type_names[3] }
    }

    pub(super) fn usual_type_name(&self, ty: Type) -> Option<String> {
        let [text, integer, float, timestamp] = self.type_names;
        Some(match ty {
            Type::Text => text.to_owned(),
            Type::Integer => integer.to_owned(),
            Type::Float => float.to_owned(),
            Type::Timestamp => timestamp.to_owned(),
            Type::Decimal(scale) => format!("DECIMAL(38, {scale})"),
            Type::Boolean | Type::Date | Type::Time | Type::Binary => ty.name().to_uppercase(),
            Type::Null | Type::Nested => return None,
        })
    }
}
