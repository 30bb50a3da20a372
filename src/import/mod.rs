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
mod target;
mod threshold;
mod validity;

use std::path::{Path, PathBuf};

use self::data::DataFolder;
pub use self::dbt::profile_connection;
use self::draft::Draft;
use self::element::Element;
use self::render::Imported;
use self::rule_file::{Format, RuleFile};
pub use self::target::{Target, manifest_at};
use crate::error::{Result, fail};

/// `data` is searched for each table's file. Paths in the suite are relative to the folder of `suite_file`.
pub fn import(paths: &[PathBuf], data: &Path, suite_file: &Path, mut target: Target) -> Result<Imported> {
    let manifests = paths.iter().filter_map(|path| manifest_at(path)).map(|path| dbt::Manifest::read(&path));
    let manifests = manifests.collect::<Result<Vec<_>>>()?;
    for manifest in &manifests {
        let Some(dialect) = target.written_for.or(manifest.dialect()) else {
            fail!(
                "the manifest's SQL is for '{}', which rowcall does not know",
                manifest.adapter(),
                help = "name the nearest dialect with --written-for"
            );
        };
        target.written_for = Some(dialect);
        target.connection.iter().try_for_each(|connection| manifest.require_target(&connection.name))?;
        if let Some(connection) = target.connection.as_ref().filter(|connection| connection.dialect != dialect) {
            fail!(
                "the manifest's SQL is for {}, but the connection '{}' is to {}",
                dialect.name(),
                connection.name,
                connection.dialect.name(),
                help = "compile the project for that warehouse"
            );
        }
    }
    sql_text::WRITTEN_FOR.set(target.written_for);
    let data = if target.connection.is_some() { DataFolder::default() } else { DataFolder::search(data, suite_file)? };
    let mut draft = Draft::new(data, target);
    manifests.iter().for_each(|manifest| manifest.add_to(&mut draft));
    let mut files = Vec::new();
    for path in paths.iter().filter(|path| manifest_at(path).is_none()) {
        match RuleFile::read(path)? {
            Ok(file) => files.push(file),
            Err(reason) => draft.left_out.push(reason.to_string()),
        }
    }
    // A filter, a variable or a model's versions in one file serve the checks of all of them.
    let mut definitions = sodacl::Definitions::default();
    for file in &files {
        match file.format {
            Format::SodaCl => definitions.gather(&file.name, Element::Value(&file.root), &mut draft),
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
