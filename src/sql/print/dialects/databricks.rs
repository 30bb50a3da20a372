//! Databricks SQL, in the part of it that Apache Spark also runs.

use super::super::fragment::{Operand, Sql, atom, joined, sql};
use super::super::pattern::Flavour;
use super::super::spelling::{backslashed, standard_extract, unit_name};
use super::syntax::{Syntax, as_date, first_match_only};
use super::traits::Traits;
use crate::error::Result;
use crate::plan::{
    Alias, Arithmetic, Body, DatePart, Expr, From, Node, Pattern, Query, Select, Side, Subquery, TimeUnit, Type,
};

/// Spark rounds a decimal result to this many places rather than exceed 38 digits.
const SURE_PLACES: u8 = 6;

const TRAITS: Traits = Traits {
    title: "Databricks",
    nesting: super::nesting::Nesting::GetJsonObject,
    reserved: "ANTI AUTHORIZATION CALL COLLATION CURRENT_PATH ESCAPE EXECUTE FILTER MINUS ONLY OVERLAPS PRIMARY \
        REFERENCES SEMI SQL TIME UNKNOWN WITHIN",
    flavour: Flavour::Java,
    escaping_quotes: "'",
    type_names: ["STRING", "BIGINT", "DOUBLE", "TIMESTAMP_NTZ"],
    enforces_widths: true,
    has_qualify: false,
    sums_in_64_bits: true,
    roots_give_nan: true,
    // Spark would use them to prove the CASE needless.
    repeats_guard_conditions: false,
    in_subquery_loses_null: true,
    largest_limit: i32::MAX as u64,
    lists_collations: true,
    describes_queries: true,
    timestamp_has_zone: true,
    ..Traits::USUAL
};

pub struct Databricks;

impl Syntax for Databricks {
    fn traits(&self) -> &'static Traits {
        &TRAITS
    }

    fn quoted_name(&self, name: &str) -> Result<String> {
        if name.contains("${") {
            return Err(self
                .traits()
                .refusal(format!("the name '{name}', in which it would replace ${{…}} as a variable")));
        }
        Ok(format!("`{}`", name.replace('`', "``")))
    }

    /// Spark replaces `${name}` before it parses, even inside a string.
    fn string(&self, text: &str) -> Result<Sql> {
        Ok(atom!("'{}'", backslashed(text, '\'', r"\'").replace("${", r"$\u007B")))
    }

    fn timestamp_beside(&self, utc: &str, zoned: bool) -> Sql {
        if zoned { atom!("TIMESTAMP '{utc}Z'") } else { self.timestamp(utc) }
    }

    fn binary(&self, hex: &str) -> Sql {
        atom!("X'{hex}'")
    }

    fn type_name(&self, ty: Type) -> Option<String> {
        self.traits().usual_type_name(ty).filter(|_| ty != Type::Time)
    }

    /// Its zone functions go by way of the session's wall clock, which repeats an hour each autumn.
    fn zoned_in_utc(&self, column: &Sql) -> Sql {
        sql!(Sum, "TIMESTAMP_NTZ '1970-01-01' + UNIX_MICROS({column}) * INTERVAL '0.000001' SECOND")
    }

    fn utc_in_zone(&self, moment: &Sql, zone: &str) -> Sql {
        atom!("CONVERT_TIMEZONE('UTC', '{zone}', {moment})")
    }

    fn local_in_utc(&self, column: &Sql, zone: &str) -> Sql {
        atom!("CONVERT_TIMEZONE('{zone}', 'UTC', {column})")
    }

    fn without_collation(&self, column: Sql) -> Sql {
        atom!("({column} COLLATE UTF8_BINARY)")
    }

    fn to_text(&self, x: &Sql, ty: Type) -> Option<Sql> {
        match ty {
            Type::Boolean | Type::Integer | Type::Date | Type::Timestamp => Some(atom!("CAST({x} AS STRING)")),
            Type::Decimal(scale) => Some(atom!("CAST(CAST({x} AS DECIMAL(38, {scale})) AS STRING)")),
            _ => None,
        }
    }

    fn to_json(&self, x: &Sql) -> Sql {
        atom!("TO_JSON({x})")
    }

    fn parses_strictly(&self, to: Type) -> bool {
        matches!(to, Type::Integer | Type::Decimal(_))
    }

    fn decimal_operands(&self, whole: &Expr, operator: Arithmetic, operands: [(&Expr, Sql); 2]) -> Result<(Sql, Sql)> {
        let [a, b] = operands.map(|(operand, sql)| match (whole.ty, operand.ty) {
            (Type::Decimal(places), Type::Decimal(own)) if places > SURE_PLACES && operand.as_literal().is_none() => {
                let (digits, scale) = if operator == Arithmetic::Multiply { (18, own) } else { (37, places) };
                atom!("CAST({sql} AS DECIMAL({}, {scale}))", scale.max(digits))
            }
            _ => sql,
        });
        Ok((a, b))
    }

    /// Spark's are integers, in which NaN is 0. A float of 1e16 or more is whole already.
    fn to_whole(&self, name: &str, x: &Sql, ty: Type) -> Sql {
        let whole = match name {
            "TRUNC" => atom!("CASE WHEN {} < 0 THEN CEIL({x}) ELSE FLOOR({x}) END", x.side()),
            _ => atom!("{name}({x})"),
        };
        if ty == Type::Float { atom!("CASE WHEN ABS({x}) < 1e16 THEN {whole} ELSE {x} END") } else { whole }
    }

    fn round_half_even(&self, x: &Sql) -> Sql {
        atom!("RINT({x})")
    }

    fn quotient(&self, x: &Sql, divisor: &Sql) -> Sql {
        sql!(Product, "{} DIV {}", x.factor(), divisor.tight())
    }

    fn position(&self, text: &Sql, part: &Sql) -> Sql {
        atom!("INSTR({text}, {part})")
    }

    fn starts_with(&self, text: &Sql, part: &Sql) -> Sql {
        atom!("STARTSWITH({text}, {part})")
    }

    fn ends_with(&self, text: &Sql, part: &Sql) -> Sql {
        atom!("ENDSWITH({text}, {part})")
    }

    fn trim(&self, side: Side, operands: &[Sql]) -> Sql {
        let keyword = match side {
            Side::Both => "BOTH",
            Side::Leading => "LEADING",
            Side::Trailing => "TRAILING",
        };
        atom!("TRIM({keyword} {})", joined(operands.iter().rev(), " FROM "))
    }

    fn any_match(&self, text: &Sql, pattern: &Sql, variable: &Sql, condition: &Sql) -> Sql {
        atom!("EXISTS(REGEXP_EXTRACT_ALL({text}, {pattern}, 0), {variable} -> {condition})")
    }

    fn matches(&self, text: &Sql, pattern: &Pattern, negated: bool) -> Result<Sql> {
        let pattern = self.string(&self.traits().search_pattern(pattern)?)?;
        Ok(sql!(Predicate, "{} {}RLIKE {pattern}", text.side(), if negated { "NOT " } else { "" }))
    }

    fn replace(&self, text: &Sql, pattern: &Pattern, replacement: &str, all: bool) -> Result<Sql> {
        let (mut pattern, mut replacement) =
            (self.traits().match_pattern(pattern)?, replacement.replace('\\', r"\\").replace('$', r"\$"));
        if !all {
            (pattern, replacement) = (first_match_only(&pattern), format!("$1{replacement}"));
        }
        Ok(atom!("REGEXP_REPLACE({text}, {}, {})", self.string(&pattern)?, self.string(&replacement)?))
    }

    fn extract(&self, part: DatePart, moment: &Sql) -> Sql {
        match part {
            DatePart::DayOfWeek => sql!(Sum, "DAYOFWEEK({moment}) - 1"),
            DatePart::IsoDayOfWeek => sql!(Sum, "WEEKDAY({moment}) + 1"),
            DatePart::Second => atom!("SECOND({moment})"),
            _ => standard_extract(part, moment),
        }
    }

    /// Spark's `DATE_TRUNC` works in the session's zone, where some hours don't exist.
    fn date_trunc(&self, unit: TimeUnit, moment: &Sql, ty: Type) -> Sql {
        let name = unit_name(unit);
        let date =
            if unit <= TimeUnit::Day { atom!("CAST({moment} AS DATE)") } else { atom!("TRUNC({moment}, '{name}')") };
        let midnight = atom!("CAST({date} AS TIMESTAMP_NTZ)");
        match unit {
            _ if ty == Type::Date => date,
            _ if unit >= TimeUnit::Day => midnight,
            _ => atom!("TIMESTAMPADD({name}, {}, {midnight})", spans(unit, &midnight, moment)),
        }
    }

    fn date_add(&self, unit: TimeUnit, moment: &Operand, count: &Operand) -> Sql {
        let start = &moment.sql;
        if moment.expr.ty != Type::Date {
            return atom!("TIMESTAMPADD({}, {}, {start})", unit_name(unit), count.sql);
        }
        let (name, step) =
            unit.months().map_or(("DATE_ADD", if unit == TimeUnit::Week { 7 } else { 1 }), |step| ("ADD_MONTHS", step));
        let count = self.narrow_integer(count);
        if step == 1 {
            atom!("{name}({start}, {count})")
        } else {
            atom!("{name}({start}, {} * {step})", count.factor())
        }
    }

    fn date_diff(&self, unit: TimeUnit, start: &Operand, end: &Operand) -> Sql {
        match unit {
            TimeUnit::Day => atom!("DATEDIFF({}, {})", as_date(end), as_date(start)),
            _ if unit > TimeUnit::Day => self.calendar_diff(unit, &start.sql, &end.sql),
            _ => spans(unit, &self.truncated(unit, start), &self.truncated(unit, end)),
        }
    }

    /// Its `SEQUENCE` would count down to a negative end.
    fn series(&self, bounds: &str, last: &str, step: &str) -> String {
        format!("SELECT *, EXPLODE(SEQUENCE(0, {last})) AS {step} FROM {bounds} AS bounds WHERE {last} >= 0")
    }

    fn unsupported_correlation(&self, subquery: &Subquery, outer: &Select) -> Option<&'static str> {
        let query = subquery.query();
        let Body::Select(select) = &query.body else { return None };
        let borrowed = outer_relations(query, query.exprs());
        let is_near = |alias: &&Alias| outer.from.iter().flat_map(From::items).any(|(_, near)| near == *alias);
        let is_this = |expr: &Expr| matches!(&expr.node, Node::Subquery(other) if **other == *subquery);
        if !borrowed.iter().all(is_near) {
            Some("a subquery that uses the columns of a query two levels out")
        } else if select.group_by.is_some() && !outer_relations(query, select.items.iter().collect()).is_empty() {
            Some("an outer query's column beside an aggregate in a subquery's SELECT")
        } else if outer.group_by.is_some()
            && !borrowed.is_empty()
            && outer.items.iter().any(|item| item.contains(&is_this))
        {
            Some("a correlated subquery in the SELECT of a grouped query")
        } else {
            None
        }
    }

    fn joined_texts(&self, _text: &Sql, arguments: &str, order: &str) -> Sql {
        atom!("LISTAGG({arguments}) WITHIN GROUP (ORDER BY {order})")
    }

    fn table_listing(&self, schema: Option<&str>, _path: &[String]) -> Result<(String, usize)> {
        Ok((format!("SHOW TABLES{}", schema.map(|schema| format!(" IN {schema}")).unwrap_or_default()), 1))
    }

    fn column_listing(&self, table: &str) -> Result<Option<String>> {
        Ok(Some(format!("DESCRIBE QUERY SELECT * FROM {table}")))
    }
}

/// The relations that these expressions of a query use, and that are not its own.
fn outer_relations<'q>(query: &Query, exprs: Vec<&'q Expr>) -> Vec<&'q Alias> {
    let used = exprs.into_iter().flat_map(Expr::columns).filter_map(|column| column.relation.as_ref());
    used.filter(|alias| query.items().iter().all(|(_, own)| own != alias)).collect()
}

/// The whole units between two timestamps. `TIMESTAMPDIFF` would count them in the session's zone.
fn spans(unit: TimeUnit, start: &Sql, end: &Sql) -> Sql {
    sql!(Product, "({} - {}) DIV INTERVAL 1 {}", end.term(), start.factor(), unit_name(unit))
}
