//! Reads one of the files to import, and tells its format by its content.

use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;

use super::element::Element;
use super::{dbt, sodacl};
use crate::error::{ErrorKind, Result, fail, invalid};
use crate::yaml::{self, Node, RepeatedKeys};

/// A file that has none of these holds no check of any of the formats.
const SIGNS_OF_CHECKS: [&str; 7] =
    ["tests:", "checks:", "checks for ", "constraints:", "freshness:", "DataContract", "configurations for "];

/// Soda allows spaces round a variable's name, and a suite does not.
static SPACED_VARIABLE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\$\{ *(\w+) *\}").expect("the pattern is valid"));

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Format {
    Dbt,
    SodaCl,
    SodaContract,
    Odcs,
}

pub struct RuleFile {
    pub name: String,
    pub root: Node,
    pub format: Format,
}

impl RuleFile {
    /// The outer error stops the import: the file may hold checks, and can't be read. The inner one says why a file is
    /// passed over, as a glob over a project finds many that hold none.
    pub fn read(path: &Path) -> Result<Result<Self>> {
        let name = path.display().to_string();
        if path.is_dir() {
            return Ok(Err(invalid!("it is a folder", help = "name the YAML files in it").within(name)));
        }
        let is_named_yaml = path.extension().is_some_and(|end| end == "yml" || end == "yaml");
        let text = match yaml::read(path) {
            // It is too large or no text, as a data file may be.
            Err(error) if error.kind() == ErrorKind::Invalid && !is_named_yaml => return Ok(Err(error)),
            text => text?,
        };
        let root = match yaml::parse_with(&text, &name, RepeatedKeys::KeepLast) {
            Ok(root) => root,
            Err(error) if SIGNS_OF_CHECKS.iter().any(|sign| text.contains(sign)) => return Err(error),
            Err(error) => return Ok(Err(error)),
        };
        Ok(match format_of(Element::Value(&root)) {
            // Only dbt is known to keep the last of a repeated key. Elsewhere that might drop checks unseen.
            Ok(Format::Dbt) => Ok(Self { name, root, format: Format::Dbt }),
            Ok(format @ Format::SodaCl) => {
                Ok(Self { root: yaml::parse(&SPACED_VARIABLE.replace_all(&text, "$${$1}"), &name)?, name, format })
            }
            Ok(format) => Ok(Self { root: yaml::parse(&text, &name)?, name, format }),
            Err(reason) => Err(reason.within(name)),
        })
    }
}

fn format_of(root: Element) -> Result<Format> {
    let has = |key: &str| root.entry(key).is_some();
    let text = |key: &str| root.get(key).and_then(Element::text);
    if text("kind") == Some("DataContract") || has("apiVersion") && has("schema") {
        if let Some(version) = text("apiVersion").filter(|version| !version.trim_start_matches('v').starts_with('3')) {
            fail!("it follows version {version} of the Open Data Contract Standard, and only version 3 is read");
        }
        Ok(Format::Odcs)
    } else if has("dataContractSpecification") {
        fail!(
            "it follows the Data Contract Specification",
            help = "convert it to the Open Data Contract Standard first"
        )
    } else if has("dataset") && (has("columns") || has("checks")) {
        Ok(Format::SodaContract)
    } else if sodacl::is_this_format(root) {
        Ok(Format::SodaCl)
    } else if dbt::is_this_format(root) {
        Ok(Format::Dbt)
    } else if root.is_null() {
        fail!("it is empty, and so in no format that can be imported")
    } else {
        fail!(
            "it is in no format that can be imported: a dbt schema file has `models`, `seeds` or `sources`, SodaCL has \
             `checks for TABLE`, a Soda contract has `dataset`, and ODCS has `kind: DataContract`"
        )
    }
}
