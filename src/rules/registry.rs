//! All the rules, in the order of the reference.

use super::{
    Rule, blanks, custom_sql, dependency, diff, exclusion, expression, format, freshness, monitor, nulls, range,
    reconciliation, reference, regex, required_values, sequence, statistics, structure, uniqueness, valid_values,
};
use crate::error::{Result, invalid};

pub static RULES: &[&Rule] = &[
    &nulls::ANY_NOT_NULL,
    &nulls::NOT_NULL,
    &valid_values::VALID_VALUES,
    &regex::REGEX,
    &format::FORMAT,
    &range::STRING_LENGTH,
    &range::RANGE,
    &reference::REFERENCE,
    &exclusion::NOT_EXISTS_IN,
    &uniqueness::UNIQUE,
    &dependency::DEPENDENCY,
    &sequence::SEQUENCE,
    &expression::EXPRESSION,
    &diff::DATA_DIFF,
    &nulls::NULL_COUNT,
    &nulls::NULL_PERCENTAGE,
    &blanks::BLANK_COUNT,
    &blanks::BLANK_PERCENTAGE,
    &statistics::MIN_VALUE,
    &statistics::MAX_VALUE,
    &statistics::AVERAGE,
    &statistics::MEDIAN,
    &statistics::PERCENTILE,
    &statistics::STANDARD_DEVIATION,
    &statistics::SUM,
    &uniqueness::UNIQUE_COUNT,
    &uniqueness::DUPLICATE_COUNT,
    &required_values::REQUIRED_VALUES,
    &freshness::FRESHNESS,
    &structure::ROW_COUNT,
    &structure::FIELD_COUNT,
    &structure::SCHEMA,
    &custom_sql::CUSTOM_SQL,
    &reconciliation::ROW_COUNT,
    &reconciliation::AVERAGE,
    &reconciliation::SUM,
    &reconciliation::DUPLICATE_COUNT,
    &reconciliation::UNIQUE_COUNT,
    &monitor::MONITOR,
];

impl Rule {
    pub fn named(name: &str) -> Result<&'static Self> {
        let found = RULES.iter().find(|rule| rule.names().any(|own| own == name));
        found.copied().ok_or_else(|| {
            let help = match crate::text::nearest(name, RULES.iter().flat_map(|rule| rule.names())) {
                Some(near) => format!("did you mean '{near}'?"),
                None => "`rowcall rules` lists them".to_owned(),
            };
            invalid!("unknown rule '{name}'", help = "{help}")
        })
    }
}
