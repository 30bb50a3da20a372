//! Variables that do not put into a check's SQL what their author expects.

use std::sync::LazyLock;

use regex::Regex;

use super::expected::Expected;
use crate::plan::{Rows, Scope};
use crate::suite::{Check, Suite};

pub fn caveat(suite: &Suite, check: &Check) -> Option<String> {
    let list = || list_in_variable(suite, check).filter(|(_, may_be_name)| !may_be_name).map(|(caveat, _)| caveat);
    let found = [empty_variable, unfilled_variable, template_in_filter, placeholder_as_value];
    found.into_iter().find_map(|find| find(suite, check)).or_else(list)
}

/// What may be a name with a comma in it should find some rows.
pub fn expected(suite: &Suite, check: &Check, scope: &Scope) -> Option<Expected> {
    let (caveat, _) = list_in_variable(suite, check).filter(|(_, may_be_name)| *may_be_name)?;
    Some(Expected::some(scope.clone(), Rows::All, caveat))
}

fn without_spaces(suite: &Suite, check: &Check) -> String {
    suite.sql_of(check).map(|sql| sql.typed.replace(char::is_whitespace, "")).collect()
}

/// Where a variable is written as a shell, Python or Jinja would have it, and so has stayed text.
fn unfilled_variable(suite: &Suite, check: &Check) -> Option<String> {
    let typed = without_spaces(suite, check).replace(['"', '%'], "");
    // PostgreSQL's paths into JSON are in braces.
    let typed = typed.replace("#>>'{", "").replace("#>'{", "");
    let is_misspelled = |name: &String| {
        let spellings =
            [format!("'${name}'"), format!("'{{{name}}}'"), format!("{{{{{name}}}}}"), format!("{{{{var({name})")];
        spellings.iter().any(|own| typed.contains(own))
    };
    let name = suite.vars.iter().map(|(name, _)| name).find(|name| is_misspelled(name))?;
    Some(format!("the variable '{name}' is not filled in; write ${{{name}}}"))
}

/// A query may well look for such text, but a filter hardly keeps only that.
fn template_in_filter(suite: &Suite, check: &Check) -> Option<String> {
    static TEMPLATE: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"[^<!]=\s*'(\{\{ *[a-z_][^']*\}\})'").expect("the pattern is valid"));
    let mut filters = check.filter.iter().chain(suite.read_by(check).flat_map(|dataset| &dataset.filter));
    let found =
        filters.find_map(|filter| TEMPLATE.captures(&filter.typed)).filter(|_| check.rule.name != "row_count")?;
    Some(format!("nothing fills in {}; write ${{name}}, and give its value with --var", &found[1]))
}

/// Where a shell or a scheduler was meant to fill in a variable's value, and did not.
fn placeholder_as_value(suite: &Suite, check: &Check) -> Option<String> {
    static PLACEHOLDER: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"^(\$\{\w+\}|\$[A-Z_]{2,}|\$\(\w+\)|\$?\{\{ *[a-z_].*\}\})$").expect("the pattern is valid")
    });
    let is_used = |name: &String| suite.sql_of(check).any(|sql| sql.typed.contains(&format!("${{{name}}}")));
    let (name, value) = suite.vars.iter().find(|(name, value)| PLACEHOLDER.is_match(value) && is_used(name))?;
    Some(format!("the variable '{name}' is the text {value}, which nothing has filled in; give its value with --var"))
}

/// Where `IN ('${name}')` has a list in it: the caveat, and whether it may be a name, as after a comma and a space.
fn list_in_variable(suite: &Suite, check: &Check) -> Option<(String, bool)> {
    let typed = without_spaces(suite, check).to_lowercase();
    let is_list = |(name, value): &&(String, String)| {
        value.contains(',') && typed.contains(&format!("in('${{{}}}')", name.to_lowercase()))
    };
    let (name, value) = suite.vars.iter().find(is_list)?;
    Some((format!("the variable '{name}' is one text, commas and all; give each value its own"), value.contains(", ")))
}

/// As after `--var region=$REGION`, where the shell has no such variable. SQL that tests for `''` expects that.
fn empty_variable(suite: &Suite, check: &Check) -> Option<String> {
    let is_used = |name: &String| {
        let mut in_sql = suite.sql_of(check).filter(|sql| sql.typed.contains(&format!("${{{name}}}"))).peekable();
        let is_in_a_path =
            in_sql.peek().is_none() && suite.read_by(check).any(|dataset| dataset.vars_used.contains(name));
        is_in_a_path || in_sql.any(|sql| !sql.typed.contains("''"))
    };
    let emptied = suite.vars.iter().filter(|own| own.1.is_empty() && !suite.default_vars.contains(own));
    let (name, _) = emptied.into_iter().find(|(name, _)| is_used(name))?;
    Some(format!("the variable '{name}' was given no value; if that is meant, make '' its default"))
}
