//! The references and the JSON Schema, written from the definitions of the keys and rules.

use std::fmt::Write;

use serde_json::{Value as Json, json};

use super::format;
use crate::rules::{BOUND_KEYS, Family, Fields, RULES, Rule};
use crate::yaml::keys::{json_schema, table};

const FAMILIES: [(Family, &str, &str); 4] = [
    (
        Family::Row,
        "Row rules",
        "Each row passes or fails, and the check's value is the number that fail. Without a tolerance, each failing row is\n\
         a Record anomaly, up to `max_record_anomalies`; a Shape anomaly with the full counts stands for any more. With a\n\
         tolerance, a failing check has one Shape anomaly, and a passing one keeps its rows for browsing.",
    ),
    (
        Family::Metric,
        "Metric rules",
        "One number is held against `must_be`, and a failing check has one Shape anomaly. A minimum, maximum, average,\n\
         deviation or freshness with nothing to measure fails, as does a statistic over a NaN. An average, deviation or\n\
         float sum that agrees with a bound to 12 significant digits equals it, with a warning on files where that hides half a cent.",
    ),
    (
        Family::Reconciliation,
        "Reconciliations",
        "The value is the absolute difference between two datasets, in the unit of `max_difference`, and equal to that\n\
         passes. `filter` narrows both sides unless the target has its own. Floats that agree to 12 significant digits\n\
         differ by 0, with a warning on files where that hides half a cent. Against a source of 0, a percentage passes only for a\n\
         target of 0. They have no failed rows, except by group or period.",
    ),
    (
        Family::Monitor,
        "Monitoring",
        "It needs no bounds: it learns them. [monitoring.md](monitoring.md) lists its signals, its method and its limits.",
    ),
];

fn summary(rule: &Rule) -> &str {
    rule.meaning.split_inclusive(". ").next().unwrap_or_default().trim_end()
}

fn example(rule: &Rule) -> String {
    format!("- {{rule: {}, {}}}", rule.name, rule.example)
}

fn facts(rule: &Rule) -> String {
    let fields = match rule.fields {
        Fields::None => "",
        Fields::One => " Takes one `field`.",
        Fields::Several => " Takes `field` or `fields`.",
        Fields::Any => " Takes `fields`; by default all.",
    };
    let aliases: String = rule.aliases.iter().map(|alias| format!(" Also called `{alias}`.")).collect();
    format!(
        "Dimension: {}.{fields}{}{aliases}",
        rule.dimension.name(),
        if rule.filtered { "" } else { " Takes no `filter`." }
    )
}

/// A line for each rule, for a terminal.
pub fn rule_list() -> String {
    let mut text = String::new();
    for (family, title, _) in FAMILIES {
        let _ = writeln!(text, "{title}");
        for rule in RULES.iter().filter(|rule| rule.family == family) {
            let _ = writeln!(text, "  {:<31} {}", rule.name, summary(rule));
        }
        text.push('\n');
    }
    text + "`rowcall rules RULE` gives one in full, and `rowcall rules sql` the SQL that filters and queries may use.\n"
}

/// One rule with all its keys, for a terminal.
pub fn rule_help(rule: &Rule) -> String {
    let mut text = format!("{}\n\n{}\n{}\n\n  {}\n\nKeys\n", rule.name, rule.meaning, facts(rule), example(rule));
    let mut keys: Vec<_> =
        format::of_rule(rule).filter(|key| !["rule", "field", "fields"].contains(&key.name)).collect();
    keys.rotate_right(rule.keys.len());
    for key in keys {
        let _ = writeln!(text, "  {:<22} {}{}", key.name, if key.required { "Required. " } else { "" }, key.meaning);
    }
    if rule.keys.iter().any(|key| key.name == "must_be") {
        let names: Vec<&str> = BOUND_KEYS.iter().map(|key| key.name).collect();
        let _ = writeln!(text, "\nBounds: {}.", names.join(", "));
    }
    text
}

/// The page on rules, in Markdown.
pub fn rules_page() -> String {
    let mut page = String::from(
        "# Rules\n\n`rowcall rules` lists them in a terminal. Only NULL is missing: `''`, `0`, `false`, NaN and `N/A` are values.\n\n",
    );
    page.push_str("| Rule | Checks |\n|---|---|\n");
    for rule in RULES {
        let _ = writeln!(page, "| [`{0}`](#{0}) | {1} |", rule.name, summary(rule));
    }
    let _ = write!(page, "\n## Every check\n\n{}", table(format::CHECK.iter().chain(format::FILTER)));
    let _ = write!(page, "\nThe keys of `must_be` combine with AND:\n\n{}", table(BOUND_KEYS));
    let groups = "A rule that takes a `filter` also takes these, which [groups.md](groups.md) explains:";
    let _ = write!(page, "\n{groups}\n\n{}", table(super::time::GROUPS));
    for (family, title, about) in FAMILIES {
        let _ = writeln!(page, "\n## {title}\n\n{about}");
        if family == Family::Row {
            let _ = write!(page, "\n{}", table(format::ROW_RULE));
        }
        if family == Family::Metric {
            let learned = "`must_be: usual` [learns the bounds](monitoring.md). A rule with `must_be` also takes these, and\n\
                with `must_change` it needs no `must_be`:";
            let _ = write!(page, "\n{learned}\n\n{}", table(crate::rules::EXPECTATION_KEYS));
        }
        for rule in RULES.iter().filter(|rule| rule.family == family) {
            let _ = writeln!(
                page,
                "\n### {}\n\n{}\n\n{}\n\n```yaml\n{}\n```",
                rule.name,
                rule.meaning,
                facts(rule),
                example(rule)
            );
            if !rule.keys.is_empty() {
                let _ = write!(page, "\n{}", table(rule.keys));
            }
        }
    }
    page
}

/// The JSON Schema of a suite file.
pub fn schema() -> Json {
    let for_rule = |rule: &&Rule| {
        let mut keys = json_schema(format::of_rule(rule));
        keys["description"] = rule.meaning.into();
        if let (Some(required), Some(bound)) =
            (keys["required"].as_array_mut(), rule.metric_bound().filter(|key| key.required))
        {
            required.retain(|name| name != bound.name);
            keys["anyOf"] = json!([{"required": ["must_be"]}, {"required": ["must_change"]}]);
        }
        if matches!(rule.fields, Fields::One | Fields::Several) {
            keys["oneOf"] = json!([{"required": ["field"]}, {"required": ["fields"]}]);
        }
        json!({"if": {"properties": {"rule": {"enum": Vec::from_iter(rule.names())}}, "required": ["rule"]}, "then": keys})
    };
    let mut schema = json_schema(format::SUITE.iter());
    schema["$schema"] = "http://json-schema.org/draft-07/schema#".into();
    schema["title"] = "A rowcall suite".into();
    schema["patternProperties"] = json!({"^x-": {}});
    schema["properties"]["version"]["const"] = 1.into();
    schema["definitions"]["check"] = json!({
        "type": "object",
        "required": ["rule"],
        "properties": {"rule": {"enum": Vec::from_iter(RULES.iter().flat_map(|rule| rule.names()))}},
        "allOf": Vec::from_iter(RULES.iter().map(for_rule)),
    });
    schema
}
