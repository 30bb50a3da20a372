//! Other tools' checks, written again as a suite that gives their verdicts.
//!
//! Each tool's check is a number that it measures ([`measure`]) and a [`threshold`] on that number. A file per format
//! reads those two, and `measure` picks the plainest rule that passes exactly when they do.

mod data;
mod dbt;
mod dbt_utils;
mod draft;
mod item;
mod measure;
mod odcs;
mod render;
mod soda_contract;
mod soda_metric;
mod sodacl;
mod sql_text;
mod threshold;
mod validity;

use std::path::{Path, PathBuf};

use self::data::DataFolder;
use self::draft::Draft;
use self::item::Item;
use crate::error::{Result, fail};
use crate::yaml;

pub struct Imported {
    pub suite: String,
    pub checks: usize,
    /// What could not be carried over, each as `file:line: what: why`.
    pub left_out: Vec<String>,
    /// The datasets for which no file was found, with the path that stands in.
    pub without_data: Vec<(String, String)>,
}

/// `data` is searched for each table's file. Paths in the suite are relative to the folder of `suite_file`.
pub fn import(files: &[PathBuf], data: &Path, suite_file: &Path) -> Result<Imported> {
    let mut draft = Draft::new(DataFolder::search(data, suite_file)?);
    let mut documents = Vec::new();
    for file in files {
        let name = file.display().to_string();
        let document = yaml::parse(&yaml::read(file)?, &name)?;
        documents.push((name, document));
    }
    // Filters and variables in one SodaCL file serve the checks of all of them.
    let mut shared = sodacl::Shared::default();
    for (_, document) in &documents {
        shared.gather(Item::Value(document), &mut draft);
    }
    for (name, document) in &documents {
        let root = Item::Value(document);
        draft.file = name.clone();
        let has = |key: &str| root.entry(key).is_some();
        if root.get("kind").and_then(Item::text) == Some("DataContract") || has("apiVersion") && has("schema") {
            odcs::read(root, &mut draft)?;
        } else if has("dataContractSpecification") {
            fail!(
                "{name} follows the Data Contract Specification",
                help = "convert it to the Open Data Contract Standard first"
            );
        } else if has("dataset") && (has("columns") || has("checks")) {
            soda_contract::read(root, &mut draft)?;
        } else if sodacl::is_its(root) {
            sodacl::read(root, &shared, &mut draft);
        } else if dbt::is_its(root) {
            dbt::read(root, &mut draft);
        } else {
            fail!(
                "{name} is in no format that can be imported: a dbt schema file has `models`, `seeds` or `sources`, \
                 SodaCL has `checks for TABLE`, a Soda contract has `dataset`, and ODCS has `kind: DataContract`"
            );
        }
    }
    render::finish(draft, suite_file)
}
