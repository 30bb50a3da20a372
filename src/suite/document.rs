//! A suite as text: written from its parts, and edited so that its comments, order and layout stay.

use std::path::{Path, PathBuf};

use crate::error::{Result, fail};
use crate::yaml::{self, Edit, Emitter, Node, Step, Yaml};

/// A suite that is yet to be written.
#[derive(Default)]
pub struct NewSuite {
    /// Comments, a line each.
    pub header: Vec<String>,
    /// Its keys between `version` and `datasets`.
    pub settings: Vec<(&'static str, Yaml)>,
    pub datasets: Vec<NewDataset>,
    /// The spaces between a value and its comment.
    pub comment_gap: usize,
}

#[derive(Default)]
pub struct NewDataset {
    pub name: String,
    pub comments_above: Vec<String>,
    /// Its keys before `checks`.
    pub settings: Vec<(&'static str, Yaml)>,
    pub checks: Vec<NewCheck>,
    pub comments_below: Vec<String>,
}

pub struct NewCheck {
    /// These start a paragraph.
    pub comments_above: Vec<String>,
    pub keys: Yaml,
}

/// A check, by its place in the file.
#[derive(Clone, Debug, PartialEq)]
pub struct CheckPosition {
    pub dataset: String,
    /// Among the dataset's checks.
    pub index: usize,
}

impl CheckPosition {
    /// From its dataset to one of its keys.
    fn path<'a>(&self, key: &'a str) -> [Step<'a>; 3] {
        [Step::Key("checks"), Step::Index(self.index), Step::Key(key)]
    }
}

/// An edit that fails leaves it as it was. To undo one, keep a clone.
#[derive(Clone, Debug)]
pub struct Document {
    text: String,
    file: PathBuf,
}

/// Text for a key in which `${` would start a variable. Those of `variables` still do.
pub fn escape_variables(text: &str, variables: &[&str]) -> String {
    let mut parts = text.split("${");
    let mut escaped = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        let is_variable = part.split_once('}').is_some_and(|(name, _)| variables.contains(&name));
        escaped += if is_variable { "${" } else { "$${" };
        escaped += part;
    }
    escaped
}

impl NewSuite {
    /// `file` need not exist.
    pub fn write(&self, file: &Path) -> Document {
        let mut emitter = Emitter::new(self.comment_gap);
        emitter.comment(0, "yaml-language-server: $schema=rowcall.schema.json");
        self.header.iter().for_each(|line| emitter.comment(0, line));
        emitter.entry(0, "version", &Yaml::plain(1));
        self.settings.iter().for_each(|(key, value)| emitter.entry(0, key, value));
        emitter.key(0, "datasets");
        for (index, dataset) in self.datasets.iter().enumerate() {
            if index > 0 {
                emitter.blank_line();
            }
            dataset.write(&mut emitter);
        }
        Document::new(emitter.finish(), file)
    }
}

impl NewDataset {
    fn write(&self, emitter: &mut Emitter) {
        self.comments_above.iter().for_each(|line| emitter.comment(2, line));
        emitter.key(2, &self.name);
        self.settings.iter().for_each(|(key, value)| emitter.entry(4, key, value));
        if !self.checks.is_empty() {
            emitter.key(4, "checks");
        }
        for (index, check) in self.checks.iter().enumerate() {
            if index > 0 && !check.comments_above.is_empty() {
                emitter.blank_line();
            }
            check.comments_above.iter().for_each(|line| emitter.comment(6, line));
            emitter.item(6, &check.keys);
        }
        if !self.comments_below.is_empty() {
            emitter.blank_line();
        }
        self.comments_below.iter().for_each(|line| emitter.comment(6, line));
    }
}

impl Document {
    pub fn new(text: String, file: &Path) -> Self {
        Self { text, file: file.to_owned() }
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    /// The check that this line is part of.
    pub fn check_at(&self, line: usize) -> Option<CheckPosition> {
        let root = self.root().ok()?;
        let dataset = root.get("datasets")?.entries()?.iter().rfind(|dataset| dataset.line <= line)?;
        let setting = dataset.value.entries()?.iter().rfind(|setting| setting.line <= line)?;
        let checks = setting.value.list().filter(|_| setting.key == "checks")?;
        let index = checks.iter().rposition(|check| check.line <= line)?;
        Some(CheckPosition { dataset: dataset.key.clone(), index })
    }

    /// After the dataset's other checks.
    pub fn add_check(&mut self, dataset: &str, check: &NewCheck) -> Result<CheckPosition> {
        let root = self.root()?;
        let checks = root.get("datasets").and_then(|datasets| datasets.get(dataset)?.get("checks"));
        let mut changed = self.clone();
        if checks.is_none() {
            changed.edit(dataset, &[], &Edit::Set("checks", &Yaml::plain("")))?;
        }
        changed.edit(dataset, &[Step::Key("checks")], &Edit::Push(&check.keys, &check.comments_above))?;
        *self = changed;
        Ok(CheckPosition { dataset: dataset.to_owned(), index: checks.and_then(Node::list).map_or(0, <[Node]>::len) })
    }

    pub fn drop_check(&mut self, check: &CheckPosition) -> Result<()> {
        self.edit(&check.dataset, &[Step::Key("checks")], &Edit::Remove(check.index))
    }

    /// A map is changed a key at a time, so that the comments inside it stay.
    pub fn set_key(&mut self, check: &CheckPosition, key: &str, value: &Yaml) -> Result<()> {
        let (root, path) = (self.root()?, check.path(key));
        let checks = root.get("datasets").and_then(|datasets| datasets.get(&check.dataset)?.get("checks")?.list());
        if let (Some(old), Yaml::Map(new)) =
            (checks.and_then(|checks| checks.get(check.index)?.get(key)?.entries()), value)
        {
            let is_changed = |(key, value): &&(String, Yaml)| {
                !old.iter().any(|own| own.key == *key && Yaml::of(&own.value) == *value)
            };
            let set = new.iter().filter(is_changed).map(|(key, value)| Edit::Set(key, value));
            let unset =
                old.iter().filter(|own| new.iter().all(|(key, _)| *key != own.key)).map(|own| Edit::Unset(&own.key));
            let mut changed = self.clone();
            if set.chain(unset).try_for_each(|edit| changed.edit(&check.dataset, &path, &edit)).is_ok() {
                *self = changed;
                return Ok(());
            }
        }
        self.edit(&check.dataset, &path[..2], &Edit::Set(key, value))
    }

    pub fn unset_key(&mut self, check: &CheckPosition, key: &str) -> Result<()> {
        self.edit(&check.dataset, &check.path(key)[..2], &Edit::Unset(key))
    }

    /// Adds a value to the `allowed` among a check's `keys`, or takes it out of its `disallowed`.
    pub fn allow(&mut self, check: &CheckPosition, keys: &Node, value: &str) -> Result<()> {
        let new = Yaml::text(value);
        if let Some(allowed) = keys.get("allowed") {
            return match allowed.list() {
                Some(_) => self.edit(&check.dataset, &check.path("allowed"), &Edit::Push(&new, &[])),
                None => self.set_key(check, "allowed", &Yaml::List(vec![Yaml::of(allowed), new])),
            };
        }
        let listed = keys.get("disallowed").and_then(Node::list).filter(|listed| listed.len() > 1);
        let Some(listed) = listed else {
            fail!("the check would have no value left to refuse", help = "drop it instead")
        };
        match listed.iter().position(|own| own.text() == Some(value)) {
            Some(index) => self.edit(&check.dataset, &check.path("disallowed"), &Edit::Remove(index)),
            None => fail!("the value is spelled otherwise under `disallowed`", help = "change that key instead"),
        }
    }

    pub fn check_text(&self, check: &CheckPosition) -> Option<String> {
        yaml::item_text(
            &self.text,
            &[Step::Key("datasets"), Step::Key(&check.dataset), Step::Key("checks")],
            check.index,
        )
    }

    fn edit(&mut self, dataset: &str, path: &[Step], edit: &Edit) -> Result<()> {
        let path = [&[Step::Key("datasets"), Step::Key(dataset)], path].concat();
        self.text = yaml::edited(&self.text, &self.file.display().to_string(), &path, edit)?;
        Ok(())
    }

    pub(super) fn root(&self) -> Result<Node> {
        yaml::parse(&self.text, &self.file.display().to_string())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn edits_leave_the_rest_of_a_suite_as_its_author_wrote_it() {
        let before = "\
version: 1 # ours
datasets:
  a:
    checks:
    # Keys
    - { rule: unique,   field: id }   # agreed in May
    - rule: not_null
      id: filled
      field: \"id\"
    path: a.csv
  b:
    path: b.csv
";
        let mut document = Document::new(before.to_owned(), Path::new("f"));
        let filled = document.check_at(9).unwrap();
        assert_eq!((filled.index, document.check_at(10)), (1, None));
        document.drop_check(&filled).unwrap();
        document.set_key(&CheckPosition { index: 0, ..filled }, "severity", &Yaml::plain("warn")).unwrap();
        let new = NewCheck { comments_above: vec!["New".into()], keys: Yaml::map([("rule", Yaml::plain("schema"))]) };
        assert_eq!(document.add_check("a", &new).unwrap().index, 1);
        assert_eq!(document.add_check("b", &new).unwrap().index, 0);
        assert!(document.add_check("c", &new).is_err());
        let after = "\
version: 1 # ours
datasets:
  a:
    checks:
    # Keys
    - { rule: unique,   field: id, severity: warn }   # agreed in May

    # New
    - {rule: schema}
    path: a.csv
  b:
    path: b.csv
    checks:
      # New
      - {rule: schema}
";
        assert_eq!(document.text(), after);
    }
}
