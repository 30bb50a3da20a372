//! Checks that read other data than they seem to.

use super::lineage::queries_behind;
use crate::plan::{Relation, Rows};
use crate::run::datasets::Opener;
use crate::suite::{Check, Dataset, Suite};

/// `counted` are the rows that the check itself counts.
pub fn caveats(suite: &Suite, check: &Check, counted: &[&Rows], opener: &Opener) -> Vec<String> {
    let own = &suite.datasets[check.dataset];
    let mut caveats = Vec::from_iter(template_for_another(own, check, counted));
    caveats.extend(suite.read_by(check).find_map(|read| file_left_in_place(suite, check, read)));
    let is_diff = counted.iter().any(|rows| matches!(rows, Rows::Differences { .. }));
    for index in &check.datasets_read {
        let name = &suite.datasets[*index].name;
        let Some(files) = opener.files_of(name) else { continue };
        if let Some(sheets) = is_diff.then(|| files.unread_sheets()).flatten() {
            caveats.push(format!("{name}: not compared: {sheets}; name a sheet in read.sheet, one for each diff"));
        }
        if files.has_guessed_encoding() && has_other_letters(suite, check) {
            caveats.push(format!(
                "{name}: read as Windows-1252, which lacks letters that the check has; set read.encoding"
            ));
        }
    }
    caveats
}

fn has_other_letters(suite: &Suite, check: &Check) -> bool {
    let mut texts = check.constants.iter().chain(suite.sql_of(check).map(|sql| &sql.text));
    texts.any(|text| encoding_rs::WINDOWS_1252.encode(&text.replace(|own: char| !own.is_alphabetic(), "")).2)
}

/// A query names its dataset, so one from a template gives the same result wherever it is used.
fn template_for_another(own: &Dataset, check: &Check, counted: &[&Rows]) -> Option<String> {
    let (template, Rows::Query(query)) = (check.template.as_ref()?, counted.first()?) else { return None };
    let is_verbatim = matches!(query.items()[..], [(Relation::Verbatim(_), _)]);
    let mut queries = queries_behind(query.tables()).into_iter().chain([query]);
    let reads_it = queries.any(|query| query.tables().iter().any(|table| table.name == own.name));
    (!is_verbatim && !reads_it).then(|| {
        format!(
            "the query of the template '{template}' does not read {}; give the dataset a query of its own",
            own.name
        )
    })
}

/// One file makes several datasets where it is filtered or its lists are unnested, and `--path` replaces it for one only.
/// A check that reads both may be there to compare them.
fn file_left_in_place(suite: &Suite, check: &Check, own: &Dataset) -> Option<String> {
    let path = own.written_path.as_ref().filter(|_| own.read.replaced_path.is_none())?;
    let filter = |dataset: &Dataset| dataset.filter.as_ref().map(|filter| filter.typed.clone());
    let is_sibling = |other: &&Dataset| {
        let is_other_part = filter(other) != filter(own) && suite.read_by(check).all(|read| read.name != other.name);
        other.read.replaced_path.is_some()
            && other.written_path.as_ref() == Some(path)
            && (other.unnest != own.unnest || is_other_part)
    };
    let other = suite.datasets.iter().find(is_sibling)?;
    Some(format!(
        "--path replaces the file of {}, but {1} still reads that one; give {1} a --path too",
        other.name, own.name
    ))
}
