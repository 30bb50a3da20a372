//! A text field against a pattern.

use super::params::NULLS;
use super::{Family, Fields, Params, Planner, Rule};
use crate::error::Result;
use crate::outcome::Dimension;
use crate::plan::{Expr, Node, Pattern};
use crate::yaml::{Key, Shape};

pub static REGEX: Rule = Rule {
    name: "regex",
    aliases: &["matches_pattern"],
    family: Family::Row,
    dimension: Dimension::Validity,
    fields: Fields::One,
    filtered: true,
    keys: &[
        Key::optional("pattern", Shape::Text, "Must be found in the value."),
        Key::optional("not_pattern", Shape::Text, "Or must not be."),
        Key::optional("full_match", Shape::Flag, "The pattern must cover the whole value."),
        NULLS,
    ],
    meaning: "The pattern is found in the text, or `not_pattern` is not. The syntax is that of Rust's `regex` crate, \
        except that `\\d`, `\\w`, `\\s` and `\\b` are ASCII, as in the warehouses. `.` excludes a line feed, and \
        `$` is the very end.",
    example: r"field: sku, pattern: '^SKU-\d{5}$'",
    read,
};

fn read(params: &Params) -> Result<Planner> {
    let (item, wanted) = params.either("pattern", "not_pattern")?;
    let (full_match, nulls_fail) = (params.flag("full_match")?, params.nulls_fail()?);
    let text = item.spelling().map_err(|_| item.expected("a pattern in single quotes"))?;
    if text.contains('\u{8}') {
        return Err(item
            .invalid("in double quotes, YAML has made a backspace of the pattern's \\b")
            .with_help("use single quotes"));
    }
    let flags = text.split("(?").skip(1).map(|rest| rest.split(|own: char| !own.is_ascii_lowercase()).next());
    let has_exact_spaces = !flags.flatten().any(|flags| flags.contains('x'));
    let is_block = |line: &str| !line.trim().is_empty() && !line.ends_with(['|', '\r']) && has_exact_spaces;
    if !wanted && text.strip_suffix('\n').is_some_and(is_block) {
        return Err(item
            .invalid("YAML has kept the line break at the pattern's end, so it would find next to nothing")
            .with_help("put the pattern in single quotes, where a line break is \\n"));
    }
    let breaks = text.trim_end().match_indices('\n').map(|(at, _)| text.split_at(at)).filter(|_| !item.node.is_quoted);
    let is_at_bar = |(before, after): (&str, &str)| before.ends_with('|') || after.trim_start().starts_with('|');
    if !wanted && has_exact_spaces && item.node.split_at_folds().chain(breaks).any(is_at_bar) {
        return Err(item
            .invalid(
                "YAML has put a space or a line break between the pattern's lines, which would have to be found too",
            )
            .with_help("write it on one line, or start it with (?x), which ignores them"));
    }
    let pattern = Pattern::new(&text, full_match, false).map_err(|error| item.invalid(error))?;
    Ok(Box::new(move |context| {
        if !wanted && Pattern::has_doubled_backslash(&text) {
            let caveat = "the doubled backslash in the pattern matches a backslash; in single quotes, write one";
            context.caveats.borrow_mut().push(caveat.to_owned());
        }
        let found = Expr::boolean(Node::Matches(Box::new(context.text()?), pattern.clone()));
        Ok(if wanted {
            context.value_rule(found.negated(), nulls_fail, format!("does not match the pattern '{text}'"))
        } else {
            context.value_rule(found, nulls_fail, format!("matches the forbidden pattern '{text}'"))
        })
    }))
}
