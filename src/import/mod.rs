//! Other tools' checks, written again as a suite that gives their verdicts.
//!
//! Each tool's check is a number that it measures ([`measure`]) and a [`threshold`] on that number. A file per format
//! reads those two, and `measure` picks the plainest rule that passes exactly when they do.

mod check;
mod column_types;
mod data;
mod dbt;
mod dialect_gaps;
mod draft;
mod element;
mod grouped_query;
mod measure;
mod odcs;
mod render;
mod rule_file;
mod soda_contract;
mod sodacl;
mod sql_text;
mod threshold;
mod validity;

use std::path::{Path, PathBuf};

use self::data::DataFolder;
use self::draft::Draft;
use self::element::Element;
use self::render::Imported;
use self::rule_file::{Format, RuleFile};
use crate::error::Result;

/// `data` is searched for each table's file. Paths in the suite are relative to the folder of `suite_file`.
pub fn import(paths: &[PathBuf], data: &Path, suite_file: &Path) -> Result<Imported> {
    let mut draft = Draft::new(DataFolder::search(data, suite_file)?);
    let mut files = Vec::new();
    for path in paths {
        match RuleFile::read(path)? {
            Ok(file) => files.push(file),
            Err(reason) => draft.left_out.push(reason.to_string()),
        }
    }
    // A filter, a variable or a model's versions in one file serve the checks of all of them.
    let mut definitions = sodacl::Definitions::default();
    for file in &files {
        match file.format {
            Format::SodaCl => definitions.gather(Element::Value(&file.root), &mut draft),
            Format::Dbt => dbt::gather_versions(Element::Value(&file.root), &mut draft),
            Format::Odcs | Format::SodaContract => {}
        }
    }
    for file in &files {
        log::debug!("reading {} as {:?}", file.name, file.format);
        let root = Element::Value(&file.root);
        draft.file = file.name.clone();
        match file.format {
            Format::Odcs => odcs::read(root, &mut draft),
            Format::SodaContract => soda_contract::read(root, &mut draft),
            Format::SodaCl => sodacl::read(root, &definitions, &mut draft),
            Format::Dbt => dbt::read(root, &mut draft),
        }
    }
    render::finish(draft, suite_file)
}
