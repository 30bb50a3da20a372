//! A number that another tool measures, and the plainest check that holds it to a threshold.

use super::check::{Check, CheckWithSeverity};
use super::sql_text::{self, bracketed, name, names};
use super::threshold::{Threshold, bounds_map, number};
use crate::error::{Result, fail};
use crate::plan::{Comparison, Decimal};
use crate::yaml::Yaml;

/// The rows that a check looks at.
#[derive(Clone, Debug)]
pub struct Scope {
    pub dataset: String,
    pub filter: Option<String>,
}

/// Row rules are preferred, since their failed rows can be browsed and decided on one by one.
#[derive(Clone, Debug)]
pub struct Measure {
    /// A check that passes exactly when the number is 0, and how its failing rows relate to the number.
    rule: Option<(Check, Equivalence)>,
    /// A check whose value is the number, still without `must_be`.
    metric: Option<Check>,
    /// Returns the number.
    query: String,
    is_percentage: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Equivalence {
    /// The number is their count, or their share.
    Exact,
    Loose,
    /// The number only says whether a metric is within its bounds.
    Verdict,
}

impl Scope {
    pub fn whole(dataset: &str) -> Self {
        Self { dataset: dataset.to_owned(), filter: None }
    }

    pub fn and(&self, condition: Option<&str>) -> Self {
        let filter = sql_text::all(self.filter.as_deref().into_iter().chain(condition));
        Self { dataset: self.dataset.clone(), filter }
    }

    pub fn check(&self, rule: &'static str, fields: &[String]) -> Check {
        Check::new(rule).fields(fields).with_some("filter", self.filter.as_deref().map(Yaml::text))
    }

    fn as_target(&self, keys: &[String]) -> Yaml {
        let target = Check::new("").with("dataset", Yaml::text(&self.dataset)).fields(keys);
        Yaml::Map(target.with_some("filter", self.filter.as_deref().map(Yaml::text)).keys)
    }

    /// Ends with a line feed, so that more clauses can follow.
    pub fn select(&self, items: &str) -> String {
        let filter = self.filter.iter().map(|filter| format!("WHERE {filter}\n")).collect::<String>();
        format!("SELECT {items}\nFROM {}\n{filter}", name(&self.dataset))
    }

    /// Its rows as an item of a `FROM`.
    pub fn relation(&self) -> String {
        if self.filter.is_some() { nested(&self.select("*")) } else { name(&self.dataset) }
    }
}

/// A query in brackets, indented.
pub fn nested(query: &str) -> String {
    // Indenting would change a string that spans lines.
    if query.lines().any(|line| line.matches('\'').count() % 2 == 1) {
        return format!("(\n{}\n)", query.trim_end());
    }
    format!("(\n{})", query.lines().map(|line| format!("  {line}\n")).collect::<String>())
}

impl Measure {
    /// The number that a query returns.
    pub fn number(query: String) -> Self {
        Self { rule: None, metric: None, query, is_percentage: false }
    }

    /// The number of rows that a query returns.
    pub fn rows_of(query: &str) -> Self {
        let rows = Check::new("custom_sql").with("query", Yaml::text(query));
        let count = Self::number(format!("SELECT COUNT(*) FROM {} AS failures", nested(query)));
        Self { rule: Some((rows.clone(), Equivalence::Loose)), metric: Some(rows), ..count }
    }

    pub fn row_count(scope: &Scope) -> Self {
        Self::number(scope.select("COUNT(*)")).with_metric(scope.check("row_count", &[]))
    }

    /// The number of rows for which `failing` is TRUE. `rule` must fail on just those.
    pub fn rows_where(scope: &Scope, failing: &str, rule: Check) -> Self {
        // Variables are filled into filters, but not into expressions.
        let rule = (!failing.contains("${") || rule.rule != "expression").then_some((rule, Equivalence::Exact));
        Self { rule, ..Self::row_count(&scope.and(Some(failing))) }
    }

    /// The number of rows for which the condition is FALSE.
    pub fn rows_breaking(scope: &Scope, condition: &str) -> Self {
        if sql_text::has_subquery(condition) {
            return Self::rows_of(&scope.and(Some(&format!("NOT {}", bracketed(condition)))).select("*"));
        }
        let rule = Check::new("expression").with("expression", Yaml::text(condition.trim()));
        let rule = rule.with_some("filter", scope.filter.as_deref().map(Yaml::text));
        Self::rows_where(scope, &format!("NOT {}", bracketed(condition)), rule)
    }

    /// The number of rows for which the condition is TRUE.
    pub fn rows_meeting(scope: &Scope, condition: &str) -> Self {
        Self::rows_breaking(scope, &format!("NOT {}", bracketed(condition)))
    }

    pub fn nulls(scope: &Scope, field: &str) -> Self {
        let fields = [field.to_owned()];
        Self::rows_where(scope, &format!("{} IS NULL", name(field)), scope.check("not_null", &fields))
            .with_metric(scope.check("null_count", &fields))
    }

    /// The number of values that occur more than once.
    pub fn repeated_values(scope: &Scope, fields: &[String], ignore_nulls: bool) -> Self {
        let present: Vec<String> = fields.iter().map(|field| format!("{} IS NOT NULL", name(field))).collect();
        let counted = scope.and(ignore_nulls.then(|| present.join(" AND ")).as_deref());
        let groups = format!("{}GROUP BY {}\nHAVING COUNT(*) > 1", counted.select(&names(fields)), names(fields));
        let check = |rule| scope.check(rule, fields).with_some("ignore_nulls", ignore_nulls.then(|| Yaml::plain(true)));
        Self::rows_of(&groups).with_metric(check("duplicate_count")).zero_when(check("unique"))
    }

    /// The number of rows whose fields no row of the target has. A row with a NULL in any of them passes, or under
    /// `partial_nulls_fail`, one with a NULL in all of them.
    pub fn orphans(
        scope: &Scope,
        fields: &[String],
        target: &Scope,
        keys: &[String],
        partial_nulls_fail: bool,
    ) -> Self {
        let is_strict = partial_nulls_fail && fields.len() > 1;
        let present: Vec<String> = fields.iter().map(|field| format!("{} IS NOT NULL", name(field))).collect();
        let valued = scope.and(Some(&present.join(if is_strict { " OR " } else { " AND " })));
        let rule = if is_strict { &valued } else { scope }.check("reference", fields);
        let rule =
            rule.with("target", target.as_target(keys)).with_some("nulls", is_strict.then(|| Yaml::plain("fail")));
        let query = matching(&valued, fields, target, keys, "NOT EXISTS");
        Self { rule: Some((rule, Equivalence::Exact)), ..Self::rows_of(&query) }
    }

    /// The number of rows whose fields a row of the target has.
    pub fn matches(scope: &Scope, fields: &[String], target: &Scope, keys: &[String]) -> Self {
        let rule = scope.check("not_exists_in", fields).with("target", target.as_target(keys));
        Self {
            rule: Some((rule, Equivalence::Exact)),
            ..Self::rows_of(&matching(scope, fields, target, keys, "EXISTS"))
        }
    }

    /// A metric rule whose value is the number.
    pub fn with_metric(self, metric: Check) -> Self {
        Self { metric: Some(metric), ..self }
    }

    /// A check that passes exactly when the number is 0.
    pub fn zero_when(self, rule: Check) -> Self {
        Self { rule: Some((rule, Equivalence::Loose)), ..self }
    }

    /// As [`Measure::zero_when`], for a number that is only ever 0 or 1.
    pub fn judged_by(self, rule: Check) -> Self {
        Self { rule: Some((rule, Equivalence::Verdict)), ..self }
    }

    /// Without a rule whose value would be another count than the tool's own.
    pub fn with_its_count(self) -> Self {
        Self {
            rule: self
                .rule
                .filter(|(rule, equivalence)| *equivalence != Equivalence::Loose || rule.rule == "custom_sql"),
            ..self
        }
    }

    pub fn query(&self) -> &str {
        &self.query
    }

    /// Another number, which is 0 exactly when this one is.
    pub fn counted_by(self, other: Self) -> Self {
        Self { rule: self.rule.map(|(rule, _)| (rule, Equivalence::Loose)), ..other }
    }

    /// This count as a percentage of the scope's rows, and 0 where there are none.
    pub fn percentage(self, scope: &Scope) -> Self {
        let (count, rows) = (nested(&self.query), nested(&scope.select("COUNT(*)")));
        // A rule that has narrowed the scope would take its coverage of fewer rows.
        let filter = scope.filter.as_deref().map(Yaml::text);
        let rule = self.rule.map(|(rule, equivalence)| {
            let has_all_rows = rule.get("filter") == filter.as_ref();
            (rule, if has_all_rows { equivalence } else { Equivalence::Loose })
        });
        Self {
            rule,
            metric: (self.metric.filter(|metric| metric.rule == "null_count"))
                .map(|metric| Check { rule: "null_percentage", ..metric }),
            query: format!("SELECT COALESCE(100.0 * {count} / {rows}, 0)"),
            is_percentage: true,
        }
    }

    /// A check for each severity that has a threshold.
    pub fn levels(&self, fail: Option<Threshold>, warn: Option<Threshold>) -> Vec<CheckWithSeverity> {
        let level = |(accepted, only_warns): (Option<Threshold>, bool)| {
            Some(CheckWithSeverity { check: self.check(&accepted?), only_warns })
        };
        [(fail, false), (warn, true)].into_iter().filter_map(level).collect()
    }

    pub fn check(&self, accepted: &Threshold) -> Check {
        let bounds = accepted.bounds();
        if let Some(check) = self.as_rule(accepted, bounds.as_deref()) {
            return check;
        }
        let Some(bounds) = bounds else {
            let measured = nested(&format!("SELECT {} AS measured", nested(&self.query)));
            let refused = accepted.negated().sql("measured");
            let query = format!("SELECT measured\nFROM {measured} AS result\nWHERE measured IS NULL OR {refused}");
            return Check::new("custom_sql").with("query", Yaml::text(&query));
        };
        self.metric().with("must_be", bounds_map(&bounds, ""))
    }

    /// A check whose value is the number, still without bounds.
    pub fn metric(&self) -> Check {
        let number =
            || Check::new("custom_sql").with("returns", Yaml::plain("number")).with("query", Yaml::text(&self.query));
        self.metric.clone().unwrap_or_else(number)
    }

    fn as_rule(&self, accepted: &Threshold, bounds: Option<&[(Comparison, Decimal)]>) -> Option<Check> {
        let (rule, equivalence) = self.rule.clone()?;
        if !self.is_percentage {
            return match accepted.tolerated_count()? {
                0 => Some(rule),
                tolerated => {
                    (equivalence == Equivalence::Exact).then(|| rule.with("max_failures", Yaml::plain(tolerated)))
                }
            };
        }
        match *bounds? {
            [(Comparison::Equal | Comparison::LessOrEqual, Decimal { units: 0, .. })] => Some(rule),
            [(Comparison::LessOrEqual, most)] if equivalence == Equivalence::Exact && self.metric.is_none() => {
                let coverage =
                    Decimal::whole(100).checked_add(most.negated()).filter(|left| left.units > 0 && most.units > 0)?;
                Some(rule.with("coverage", Yaml::plain(format!("{coverage}%"))))
            }
            _ => None,
        }
    }
}

/// The scope's rows for which a target row with the same keys `EXISTS`, or does `NOT EXISTS`.
fn matching(scope: &Scope, fields: &[String], target: &Scope, keys: &[String], test: &str) -> String {
    let pairs = fields.iter().zip(keys).map(|(field, key)| format!("theirs.{} = ours.{}", name(key), name(field)));
    let found =
        format!("SELECT 1\nFROM {} AS theirs\nWHERE {}", target.relation(), pairs.collect::<Vec<_>>().join(" AND "));
    format!("SELECT *\nFROM {} AS ours\nWHERE {test} {}", scope.relation(), nested(&found))
}

/// An aggregate of one field, by its name in Soda.
pub fn statistic(scope: &Scope, function: &str, field: &str) -> Option<Measure> {
    let (aggregate, of_length) =
        function.strip_suffix("_length").map_or((function, false), |aggregate| (aggregate, true));
    let rule = match aggregate {
        "min" => Some("min_value"),
        "max" => Some("max_value"),
        "avg" => Some("average"),
        "median" => Some("median"),
        "sum" => Some("sum"),
        "stddev" | "stddev_samp" => Some("standard_deviation"),
        "stddev_pop" | "variance" | "var_pop" | "var_samp" => None,
        _ => return None,
    };
    let argument = if of_length { format!("LENGTH({})", name(field)) } else { name(field) };
    let number = Measure::number(scope.select(&format!("{}({argument})", aggregate.to_uppercase())));
    Some(Measure { metric: rule.filter(|_| !of_length).map(|rule| scope.check(rule, &[field.to_owned()])), ..number })
}

/// The value at this fraction from 0 to 1.
pub fn percentile(scope: &Scope, field: &str, fraction: &str) -> Result<Measure> {
    let at = number(fraction)?.checked_mul(Decimal::whole(100)).map(Decimal::reduced);
    let Some(at) = at.filter(|at| at.units >= 0 && at.compare(Decimal::whole(100)).is_le()) else {
        fail!("its fraction {fraction} is not from 0 to 1")
    };
    let query = scope.select(&format!("PERCENTILE_CONT({fraction}) WITHIN GROUP (ORDER BY {})", name(field)));
    let rule = scope.check("percentile", &[field.to_owned()]).with("at", Yaml::plain(at));
    Ok(Measure::number(query).with_metric(
        rule.differing("rowcall interpolates a percentile between two values, where Soda takes one of them"),
    ))
}

/// So many of a unit of time, as a `freshness` check takes it.
pub fn max_age(count: &str, unit: &str) -> Result<Yaml> {
    let minutes = match unit.to_lowercase().as_str() {
        "m" | "min" | "minute" | "minutes" => 1,
        "h" | "hr" | "hour" | "hours" => 60,
        "d" | "day" | "days" => 24 * 60,
        "w" | "week" | "weeks" => 7 * 24 * 60,
        _ => fail!("'{unit}' is not minutes, hours, days or weeks"),
    };
    let total = number(count)?.checked_mul(Decimal::whole(minutes)).map(Decimal::reduced);
    let Some(Decimal { units: total @ 1.., scale: 0 }) = total else {
        fail!("{count} {unit} is no whole number of minutes")
    };
    let parts =
        [(total / 1440, 'd'), (total / 60 % 24, 'h'), (total % 60, 'm')].into_iter().filter(|(count, _)| *count > 0);
    Ok(Yaml::Plain(parts.map(|(count, unit)| format!("{count}{unit}")).collect()))
}
