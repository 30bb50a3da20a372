//! The keys of a `data_diff` check.

use super::likeness::TextOptions;
use super::tolerance::CellTolerance;
use crate::error::Result;
use crate::plan::{Change, Table};
use crate::rules::params::Params;
use crate::yaml::Item;

/// Names are as typed, and are the dataset's unless it says otherwise.
#[derive(Clone, Default)]
pub struct DiffOptions {
    /// `None` for the dataset's.
    pub key: Option<Vec<String>>,
    /// Empty for all that both sides have.
    pub fields: Vec<String>,
    pub ignore: Vec<String>,
    /// A field, and its name in the target.
    pub rename: Vec<(String, String)>,
    pub tolerance: Vec<(String, CellTolerance)>,
    pub text: TextOptions,
    pub ignores_copies: bool,
    pub needs_same_columns: bool,
    /// The kinds that don't fail.
    pub allowed: Vec<Change>,
    /// Whether a field that can't be compared is left out with a note.
    pub is_lenient: bool,
}

impl DiffOptions {
    pub fn tolerance_on(&self, own: &Table, position: usize) -> Option<&CellTolerance> {
        self.tolerance.iter().find(|(name, _)| own.position(name) == Ok(position)).map(|(_, tolerance)| tolerance)
    }

    pub fn read(params: &Params) -> Result<Self> {
        let item = &params.item;
        if let Some(key) = ["group_by", "every", "anomaly_message_field"].into_iter().find_map(|key| item.get(key)) {
            let help = "remove it; `filter` narrows both sides, and `explain` says where the differences gather";
            return Err(key.invalid(format_args!("'data_diff' takes no '{}'", key.name)).with_help(help));
        }
        if let (Some(ignore), false) = (item.get("ignore"), params.fields.is_empty()) {
            return Err(ignore.invalid("give 'fields' or 'ignore', not both"));
        }
        let named = |key: &str| Ok::<_, crate::error::Error>(item.read(key, Item::entries)?.unwrap_or_default());
        let rename = named("rename")?.into_iter().map(|entry| Ok((entry.name.to_owned(), entry.spelling()?)));
        let tolerance = named("tolerance")?.into_iter();
        let tolerance = tolerance.map(|entry| Ok((entry.name.to_owned(), CellTolerance::read(&entry)?)));
        Ok(Self {
            key: item.read("key", Item::spellings)?,
            fields: params.fields.to_vec(),
            ignore: item.read("ignore", Item::spellings)?.unwrap_or_default(),
            rename: rename.collect::<Result<_>>()?,
            tolerance: tolerance.collect::<Result<_>>()?,
            text: TextOptions {
                trim: params.flag("trim")?,
                ignore_case: params.flag("ignore_case")?,
                ..TextOptions::default()
            },
            ignores_copies: params.flag("ignore_copies")?,
            needs_same_columns: params.flag("same_columns")?,
            allowed: item.read("changes", allowed_changes)?.unwrap_or_default(),
            is_lenient: false,
        })
    }
}

/// A repeated key always fails.
fn allowed_changes(listed: &Item) -> Result<Vec<Change>> {
    let choices = Change::ALL.map(|change| (change.name(), change));
    let failing = listed.items().iter().map(|item| item.choice(&choices)).collect::<Result<Vec<_>>>()?;
    if failing.is_empty() {
        return Err(listed.expected("one or more of added, removed and changed"));
    }
    Ok(Change::ALL.into_iter().filter(|change| *change != Change::Repeated && !failing.contains(change)).collect())
}
