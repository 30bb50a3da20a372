//! Checks that read other data than they seem to.

use crate::plan::{Relation, Rows};
use crate::suite::{Check, Dataset, Suite};

/// `counted` are the rows that the check itself counts.
pub fn caveats(suite: &Suite, check: &Check, counted: &[&Rows]) -> impl Iterator<Item = String> {
    let own = &suite.datasets[check.dataset];
    template_for_another(own, check, counted).into_iter().chain(file_left_in_place(suite, own))
}

/// A query names its dataset, so one from a template gives the same result wherever it is used.
fn template_for_another(own: &Dataset, check: &Check, counted: &[&Rows]) -> Option<String> {
    let (template, Rows::Query(query)) = (check.template.as_ref()?, counted.first()?) else { return None };
    let is_verbatim = matches!(query.items()[..], [(Relation::Verbatim(_), _)]);
    (!is_verbatim && query.tables().iter().all(|table| table.name != own.name)).then(|| {
        format!(
            "the query of the template '{template}' does not read {}; give the dataset a query of its own",
            own.name
        )
    })
}

/// One file makes several datasets where its lists are unnested, and `--path` replaces it for one only.
fn file_left_in_place(suite: &Suite, own: &Dataset) -> Option<String> {
    let path = own.written_path.as_ref().filter(|_| own.read.replaced_path.is_none())?;
    let is_sibling = |other: &&Dataset| {
        other.read.replaced_path.is_some() && other.written_path.as_ref() == Some(path) && other.unnest != own.unnest
    };
    let other = suite.datasets.iter().find(is_sibling)?;
    Some(format!(
        "--path replaces the file of {}, but {1} still reads that one; give {1} a --path too",
        other.name, own.name
    ))
}
