//! A change to one check of a suite, which leaves every other check and every id as it was.

use std::path::Path;

use super::document::{CheckPosition, Document, NewCheck, escape_variables};
use super::{Overrides, Suite};
use crate::error::{Error, Result, fail, invalid};
use crate::runtime::output::write_file;
use crate::yaml::{self, Node, Yaml};

/// Checks and datasets go by their positions in the suite.
#[derive(Clone, Debug)]
pub enum CheckEdit {
    Add {
        dataset: usize,
        keys: Yaml,
    },
    Drop(usize),
    /// A key without a value is removed.
    Set {
        check: usize,
        key: String,
        value: Option<Yaml>,
    },
    /// Lets `valid_values` pass this value.
    Allow {
        check: usize,
        value: String,
    },
    /// Evaluates only the rows that also meet this SQL condition.
    Filter {
        check: usize,
        condition: String,
    },
}

pub struct Revision {
    pub suite: Suite,
    /// The position of the check that was added or changed.
    pub check: Option<usize>,
}

impl CheckEdit {
    /// From `key: value`, as it was typed.
    pub fn setting(check: usize, text: &str) -> Result<Self> {
        let node = yaml::parse(text, "").map_err(Error::without_location)?;
        let Some([entry]) = node.entries() else {
            fail!("this is not one key with its value", help = "write it as in the suite, such as max_failures: 5");
        };
        let is_left_out = entry.value.is_null() && text.trim_end().ends_with(':');
        Ok(Self::Set { check, key: entry.key.clone(), value: (!is_left_out).then(|| Yaml::of(&entry.value)) })
    }

    /// From a check's keys as they were typed, with or without the braces.
    pub fn adding(dataset: usize, text: &str) -> Result<Self> {
        let text = if text.trim_start().starts_with('{') { text.to_owned() } else { format!("{{{text}}}") };
        Ok(Self::Add { dataset, keys: Yaml::of(&yaml::parse(&text, "").map_err(Error::without_location)?) })
    }

    pub fn check(&self) -> Option<usize> {
        match self {
            Self::Add { .. } => None,
            Self::Drop(check) | Self::Set { check, .. } | Self::Allow { check, .. } | Self::Filter { check, .. } => {
                Some(*check)
            }
        }
    }
}

impl Suite {
    fn document(&self) -> Document {
        Document::new(self.text.clone(), &self.file)
    }

    /// Where a check is written, and its keys.
    fn locate(&self, root: &Node, check: usize) -> Result<(CheckPosition, Node)> {
        let (own, dataset) = (&self.checks[check], &self.datasets[self.checks[check].dataset].name);
        let list = root.get("datasets").and_then(|datasets| datasets.get(dataset)?.get("checks")?.list());
        let on_its_line = list.unwrap_or_default().iter().enumerate().filter(|(_, node)| node.line == own.line);
        let before = self.checks[..check].iter().filter(|other| (other.dataset, other.line) == (own.dataset, own.line));
        let is_its_rule = |(_, node): &(usize, &Node)| {
            own.rule.names().any(|name| node.get("rule").and_then(Node::text) == Some(name))
        };
        match on_its_line.into_iter().nth(before.count()).filter(is_its_rule) {
            Some((index, node)) => Ok((CheckPosition { dataset: dataset.clone(), index }, node.clone())),
            None => fail!(
                "the check '{}' is not written under its dataset's `checks` in {}",
                own.id,
                self.file.display(),
                help = "change it in an editor"
            ),
        }
    }

    pub fn keys_of(&self, check: usize) -> Result<Node> {
        Ok(self.locate(&self.document().root()?, check)?.1)
    }

    /// A check as the file has it, comments included.
    pub fn written(&self, check: usize) -> Option<String> {
        let document = self.document();
        document.check_text(&self.locate(&document.root().ok()?, check).ok()?.0)
    }

    /// Nothing is written. What would make the suite invalid is refused.
    pub fn revised(&self, edit: &CheckEdit, overrides: &Overrides) -> Result<Revision> {
        let mut document = self.document();
        let position = self.apply(edit, &mut document)?;
        let mut suite = Self::parse(document.text(), &self.file, overrides).map_err(Error::without_location)?;
        let mut ids: Vec<&str> = self.checks.iter().map(|check| check.id.as_str()).collect();
        let added_id;
        let check = match edit {
            CheckEdit::Drop(check) => {
                ids.remove(*check);
                None
            }
            CheckEdit::Add { dataset, .. } => {
                let root = document.root()?;
                let is_added = |index: &usize| {
                    suite.checks[*index].dataset == *dataset
                        && suite.locate(&root, *index).is_ok_and(|found| found.0 == position)
                };
                let added = (0..suite.checks.len()).rfind(is_added).filter(|added| *added <= ids.len());
                let added = added.ok_or_else(|| Error::internal("the new check is not in the suite"))?;
                added_id = suite.checks[added].id.clone();
                ids.insert(added, &added_id);
                Some(added)
            }
            _ => edit.check(),
        };
        if ids.len() != suite.checks.len() {
            fail!("this would change other checks too", help = "change it in an editor");
        }
        // Decisions hang on ids, and a default id changes with the checks that would share it. Those are written out.
        let mut unpinned = check;
        for _ in 0..=ids.len() {
            let Some(moved) = (0..ids.len()).find(|index| suite.checks[*index].id != ids[*index]) else {
                return Ok(Revision { suite, check });
            };
            let pinned = unpinned.take().unwrap_or(moved);
            document.set_key(&suite.locate(&document.root()?, pinned)?.0, "id", &Yaml::text(ids[pinned]))?;
            suite = Self::parse(document.text(), &self.file, overrides).map_err(Error::without_location)?;
        }
        fail!("this would change the ids of other checks", help = "change it in an editor")
    }

    fn apply(&self, edit: &CheckEdit, document: &mut Document) -> Result<CheckPosition> {
        if let CheckEdit::Add { dataset, keys } = edit {
            let check = NewCheck { comments_above: Vec::new(), keys: keys.clone() };
            return document.add_check(&self.datasets[*dataset].name, &check);
        }
        let (position, keys) = self.locate(&document.root()?, edit.check().unwrap_or_default())?;
        match edit {
            CheckEdit::Add { .. } => {}
            CheckEdit::Drop(_) => document.drop_check(&position)?,
            CheckEdit::Set { key, .. } if key == "id" => {
                fail!("another id would start the check's triage afresh", help = "change it in an editor")
            }
            CheckEdit::Set { key, value: Some(value), .. } => document.set_key(&position, key, value)?,
            CheckEdit::Set { key, .. } if keys.get(key).is_none() => fail!("the check has no key '{key}' to remove"),
            CheckEdit::Set { key, .. } => document.unset_key(&position, key)?,
            CheckEdit::Allow { value, .. } => document.allow(&position, &keys, value)?,
            CheckEdit::Filter { condition, .. } => {
                let condition = escape_variables(condition, &[]);
                let both = |old: &str| {
                    format!("({}{}) AND ({condition})", old.trim(), if old.contains("--") { "\n" } else { "" })
                };
                let filter = keys.get("filter").and_then(Node::text).map_or(condition.clone(), both);
                document.set_key(&position, "filter", &Yaml::Text(filter))?;
            }
        }
        Ok(position)
    }
}

/// Writes `after` in place of `before`, unless the file holds anything else.
pub fn replace_text(file: &Path, before: &str, after: &str) -> Result<()> {
    const MARK: &str = "\u{feff}";
    let unchanged = || {
        let bytes =
            std::fs::read(file).map_err(|error| Error::io(format_args!("can't read {}", file.display()), &error))?;
        let mark = if bytes.starts_with(MARK.as_bytes()) { MARK } else { "" };
        if bytes[mark.len()..] == *before.as_bytes() {
            Ok(mark)
        } else if yaml::read(file).is_ok_and(|text| text == before) {
            Err(invalid!("{} is not in UTF-8, so it was left as it is", file.display(), help = "save it as UTF-8"))
        } else {
            Err(invalid!(
                "{} has been changed meanwhile, so it was left as it is",
                file.display(),
                help = "run it again to take that change in"
            ))
        }
    };
    let mark = unchanged()?;
    if file.metadata().is_ok_and(|found| found.permissions().readonly()) {
        fail!("{} is read-only, so it was left as it is", file.display());
    }
    write_file(file, true, |out| {
        let written = std::io::Write::write_all(out, format!("{mark}{after}").as_bytes()).and_then(|()| out.sync_all());
        written.map_err(|error| Error::io(file.display(), &error))?;
        // Writing takes a moment, in which an editor may have saved.
        unchanged().map(drop)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn revised(checks: &str, edit: Result<CheckEdit>) -> Result<(String, Vec<String>)> {
        let head = "version: 1\ndatasets:\n  t:\n    path: t.csv\n    checks:";
        let suite = Suite::parse(&format!("{head}{checks}"), "rowcall.yaml".as_ref(), &Overrides::default())?;
        let suite = suite.revised(&edit?, &Overrides::default())?.suite;
        Ok((suite.text[head.len()..].to_owned(), suite.checks.iter().map(|check| check.id.clone()).collect()))
    }

    #[test]
    fn comments_inside_a_bound_stay() {
        let written = |bounds| format!("\n      - rule: range # why\n        field: x\n        must_be:\n{bounds}");
        let before = written("          above: 0 # gone\n          at_most: 5 # the limit\n");
        let (after, _) = revised(&before, CheckEdit::setting(0, "must_be: {at_most: 9, at_least: 1}")).unwrap();
        assert_eq!(after, written("          at_most: 9 # the limit\n          at_least: 1\n"));
    }

    #[test]
    fn checks_on_one_line_are_told_apart_and_keys_can_be_removed() {
        let before = " [{rule: not_null, field: a, max_failures: 2}, {rule: not_null, field: b}]\n";
        assert_eq!(revised(before, Ok(CheckEdit::Drop(0))).unwrap().0, " [{rule: not_null, field: b}]\n");
        let (after, _) = revised(before, CheckEdit::setting(0, "max_failures:")).unwrap();
        assert_eq!(after, before.replace(", max_failures: 2", ""));
        assert!(revised(before, CheckEdit::setting(1, "coverage: 7")).unwrap_err().to_string().contains("coverage"));
    }

    #[test]
    fn no_edit_changes_an_id() {
        let one = "\n      - {rule: range, field: x, must_be: {above: 0}}\n";
        let twins = format!("{one}      - {{rule: range, field: x, must_be: {{below: 9}}}}\n");
        let (_, ids) = revised(&twins, CheckEdit::setting(0, "severity: warn")).unwrap();
        assert_eq!(revised(&twins, CheckEdit::setting(0, "must_be: {above: 1}")).unwrap().1, ids);
        assert_eq!(revised(&twins, Ok(CheckEdit::Drop(0))).unwrap().1, ids[1..]);
        let (text, ids) = revised(one, CheckEdit::adding(0, "rule: range, field: x, must_be: {below: 9}")).unwrap();
        assert!(ids[0] == "t.range.x" && text.starts_with(one), "{text}");
    }

    #[test]
    fn a_value_is_allowed_in_either_list() {
        let allow = |value: &str| Ok(CheckEdit::Allow { check: 0, value: value.to_owned() });
        let check = |list: &str| format!("\n      - {{rule: valid_values, field: x, {list}}}\n");
        assert_eq!(revised(&check("allowed: [a]"), allow("b, c")).unwrap().0, check("allowed: [a, 'b, c']"));
        assert_eq!(revised(&check("allowed: a"), allow("b")).unwrap().0, check("allowed: [a, b]"));
        assert_eq!(revised(&check("disallowed: [a, b]"), allow("a")).unwrap().0, check("disallowed: [b]"));
    }
}
