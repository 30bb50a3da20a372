//! Which of a column's values are missing and which invalid, as Soda and ODCS describe them.

use super::check::Check;
use super::element::Element;
use super::measure::{Measure, Scope};
use super::sql_text::{name, string};
use super::threshold::{bound_name, sign};
use crate::error::{Result, fail};
use crate::plan::Comparison;
use crate::rules::TextFormat;
use crate::yaml::Yaml;

/// A value as a rule takes it and as SQL spells it.
#[derive(Clone, Debug)]
pub struct Literal {
    yaml: Yaml,
    sql: String,
}

impl Literal {
    pub fn of(item: Element) -> Result<Self> {
        let text = item.scalar()?;
        Ok(if item.is_number_or_flag() {
            Self { yaml: Yaml::plain(text), sql: text.to_owned() }
        } else {
            Self::text(text)
        })
    }

    pub fn text(text: &str) -> Self {
        Self { yaml: Yaml::text(text), sql: string(text) }
    }

    /// NULL is left out: it is always missing, and never invalid.
    pub fn list(item: Element) -> Result<Vec<Self>> {
        item.items().into_iter().filter(|value| !value.is_null()).map(Self::of).collect()
    }
}

#[derive(Clone, Debug)]
pub enum Condition {
    OneOf(Vec<Literal>),
    /// The pattern is found somewhere in the value.
    Matches(String),
    /// One that a pattern defines.
    Format(TextFormat),
    Value(Comparison, Literal),
    Length(Comparison, Literal),
}

impl Condition {
    fn sql(&self, field: &str, holds: bool) -> String {
        let field = name(field);
        let not = if holds { "" } else { "NOT " };
        let sign = |comparison: &Comparison| sign(if holds { *comparison } else { comparison.opposite() });
        match self {
            Self::OneOf(values) => {
                format!(
                    "{field} {not}IN ({})",
                    values.iter().map(|value| value.sql.as_str()).collect::<Vec<_>>().join(", ")
                )
            }
            Self::Matches(pattern) => format!("{not}{}", super::sql_text::matches(&field, pattern)),
            Self::Format(format) => {
                format!("{not}REGEXP_MATCHES({field}, {})", string(&format.pattern().unwrap_or_default()))
            }
            Self::Value(comparison, bound) => format!("{field} {} {}", sign(comparison), bound.sql),
            Self::Length(comparison, bound) => format!("LENGTH({field}) {} {}", sign(comparison), bound.sql),
        }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Validity {
    /// A value is missing if it is NULL or meets any of these.
    pub missing: Vec<Condition>,
    /// One that is not missing is invalid unless it meets all of `valid` and none of `invalid`.
    pub valid: Vec<Condition>,
    pub invalid: Vec<Condition>,
    /// NULL is invalid too.
    pub include_null: bool,
}

impl Validity {
    pub fn requiring(valid: Vec<Condition>) -> Self {
        Self { valid, ..Self::default() }
    }

    /// Takes one of Soda's settings, with spaces in its key as underscores. Returns false for any other key.
    pub fn take_soda_setting(&mut self, key: &str, value: Element) -> Result<bool> {
        let Some((kind, setting)) = key.split_once('_') else { return Ok(false) };
        let conditions = match kind {
            "missing" => &mut self.missing,
            "valid" => &mut self.valid,
            "invalid" => &mut self.invalid,
            "include" if setting == "null" => {
                self.include_null = value.flag()?;
                return Ok(true);
            }
            _ => return Ok(false),
        };
        let condition = match (kind, setting) {
            (_, "values") => Condition::OneOf(Literal::list(value)?),
            (_, "regex") => Condition::Matches(value.scalar()?.to_owned()),
            ("valid", "format") if value.scalar().is_ok_and(|name| name == "phone number") => {
                Condition::Format(TextFormat::Phone)
            }
            (_, "format") => Condition::Matches(match value.get("regex") {
                Some(regex) => regex.scalar()?.to_owned(),
                None => soda_format(value.scalar()?)?,
            }),
            ("valid", "min") => Condition::Value(Comparison::GreaterOrEqual, Literal::of(value)?),
            ("valid", "max") => Condition::Value(Comparison::LessOrEqual, Literal::of(value)?),
            ("valid", "length") => Condition::Length(Comparison::Equal, Literal::of(value)?),
            ("valid", "min_length") => Condition::Length(Comparison::GreaterOrEqual, Literal::of(value)?),
            ("valid", "max_length") => Condition::Length(Comparison::LessOrEqual, Literal::of(value)?),
            _ => return Ok(false),
        };
        if !matches!(&condition, Condition::OneOf(values) if values.is_empty()) {
            conditions.push(condition);
        }
        Ok(true)
    }

    pub fn is_empty(&self) -> bool {
        self.missing.is_empty() && self.valid.is_empty() && self.invalid.is_empty() && !self.include_null
    }

    /// TRUE for the values that are neither missing nor invalid.
    pub fn present_and_valid(&self, field: &str) -> String {
        let refused = self.missing.iter().chain(&self.invalid).map(|condition| condition.sql(field, false));
        let conditions = refused.chain(self.valid.iter().map(|condition| condition.sql(field, true)));
        [format!("{} IS NOT NULL", name(field))].into_iter().chain(conditions).collect::<Vec<_>>().join(" AND ")
    }

    /// The values that Soda 4 aggregates, if not all. Where some values count as invalid, it leaves out only those
    /// that are both missing and invalid.
    pub fn aggregated_by_soda_4(&self, field: &str) -> Option<String> {
        let all =
            |conditions: &[Condition], holds| conditions.iter().map(|each| each.sql(field, holds)).collect::<Vec<_>>();
        let present = all(&self.missing, false).join(" AND ");
        let valid = [all(&self.valid, true), all(&self.invalid, false)].concat().join(" AND ");
        (!present.is_empty()).then(|| if valid.is_empty() { present } else { format!("{present} OR {valid}") })
    }

    pub fn missing_count(&self, scope: &Scope, field: &str) -> Measure {
        if self.missing.is_empty() {
            return Measure::nulls(scope, field);
        }
        let present = Self { missing: self.missing.clone(), ..Self::default() };
        let measure = Measure::rows_breaking(scope, &present.present_and_valid(field));
        match &self.missing[..] {
            [only] => match rule(scope, field, std::slice::from_ref(only), false) {
                Some(rule) => Measure::rows_where(
                    scope,
                    &format!("NOT ({})", present.present_and_valid(field)),
                    nulls_failing(rule),
                ),
                None => measure,
            },
            _ => measure,
        }
    }

    pub fn invalid_count(&self, scope: &Scope, field: &str) -> Result<Measure> {
        let required = self.valid.iter().map(|condition| condition.sql(field, true));
        let required: Vec<_> =
            required.chain(self.invalid.iter().map(|condition| condition.sql(field, false))).collect();
        if required.is_empty() {
            fail!("it does not say which values are valid, so it can't fail");
        }
        let exempt = self.missing.iter().map(|condition| condition.sql(field, true));
        let mut passing = exempt.chain([required.join(" AND ")]).collect::<Vec<_>>().join(" OR ");
        if self.include_null {
            passing = format!("{} IS NOT NULL AND ({passing})", name(field));
        }
        let rule = match (&self.missing[..], &self.valid[..], &self.invalid[..]) {
            ([], valid, []) => rule(scope, field, valid, true),
            ([], [], invalid) => rule(scope, field, invalid, false),
            _ => None,
        };
        Ok(match rule.map(|rule| if self.include_null { nulls_failing(rule) } else { rule }) {
            Some(rule) => Measure::rows_where(scope, &format!("NOT ({passing})"), rule),
            None => Measure::rows_breaking(scope, &passing),
        })
    }
}

fn nulls_failing(rule: Check) -> Check {
    rule.with("nulls", Yaml::plain("fail"))
}

/// The one rule, if there is one, that requires the conditions or forbids them.
fn rule(scope: &Scope, field: &str, conditions: &[Condition], holds: bool) -> Option<Check> {
    let check = |rule| scope.check(rule, &[field.to_owned()]);
    let bounded = |rule, is_length: bool| {
        let mut bounds: Vec<(String, Yaml)> = Vec::new();
        for condition in conditions {
            let ((Condition::Value(comparison, bound), false) | (Condition::Length(comparison, bound), true)) =
                (condition, is_length)
            else {
                return None;
            };
            bounds.iter().all(|(known, _)| known != bound_name(*comparison)).then_some(())?;
            bounds.push((bound_name(*comparison).to_owned(), bound.yaml.clone()));
        }
        Some(check(rule).with("must_be", Yaml::Map(bounds)))
    };
    match conditions {
        [Condition::OneOf(values)] => {
            let values = Yaml::List(values.iter().map(|value| value.yaml.clone()).collect());
            Some(check("valid_values").with(if holds { "allowed" } else { "disallowed" }, values))
        }
        [Condition::Matches(pattern)] => {
            Some(check("regex").with(if holds { "pattern" } else { "not_pattern" }, Yaml::text(pattern)))
        }
        [Condition::Format(format)] if holds => {
            Some(check("format").with("is", Yaml::plain(format.name())).differing(match format {
                TextFormat::Phone => {
                    "rowcall takes any phone number of 7 to 15 digits, and Soda only some ways to group them"
                }
                _ => "rowcall's own definition of the format applies, which may differ on rare spellings",
            }))
        }
        _ if holds => bounded("range", false).or_else(|| bounded("string_length", true)),
        _ => None,
    }
}

/// A pattern that accepts what Soda's format of this name does.
fn soda_format(format: &str) -> Result<String> {
    const LATIN: &str = "A-Za-z0-9À-ȳ._%";
    let (sign, kind) = format.strip_prefix("positive ").map_or(("[+-]?", format), |kind| ("\\+?", kind));
    let fraction = |marks: &str| format!("^ *{sign} *(\\d*[{marks}])?\\d+ *$");
    Ok(match kind {
        "integer" => format!("^ *{sign} *\\d+ *$"),
        "decimal" => fraction(".,"),
        "decimal point" => fraction("."),
        "decimal comma" => fraction(","),
        "email" => format!("^[{LATIN}+-]+@[{LATIN}-]+\\.[A-Za-z]{{2,4}}$"),
        "uuid" => "^[0-9A-Fa-f]{8}(-[0-9A-Fa-f]{4}){3}-[0-9A-Fa-f]{12}$".to_owned(),
        "ip address" | "ipv4 address" => "^\\d{1,3}(\\.\\d{1,3}){3}$".to_owned(),
        _ => fail!("the format '{format}' is not built in", help = "write it as a regex"),
    })
}
