//! The signal that a column has come, gone or changed its type.

use indexmap::IndexSet;

use super::plan::Monitor;
use super::profile::{IGNORED, MEMBER, NO_TYPE, Profile, RARE_MEMBER};
use crate::learn::Band;
use crate::outcome::{Limits, Signal};

impl Monitor {
    /// Against the last of the `earlier` profiles, if its columns were recorded. Going back to what most of them had is
    /// a repair. Each signal comes with what tells it from all others.
    pub(super) fn changed_columns(&self, earlier: &[Profile], own: &Profile) -> Vec<(Signal, String)> {
        let Some(last) = earlier.last().and_then(|last| last.columns.as_ref()) else { return Vec::new() };
        let (now, recorded) = (self.columns_in(own), Vec::from_iter(earlier.iter().flat_map(|own| &own.columns)));
        let change = |name: &String| {
            let (old, new) = (type_in(last, name), type_in(&now, name));
            let is_usual =
                || 2 * recorded.iter().filter(|then| fits(type_in(then, name), new)).count() > recorded.len();
            let was_filled =
                || 2 * recorded.iter().filter(|then| type_in(then, name) == Some(MEMBER)).count() > recorded.len();
            let is_in_watched_column = || {
                let holds_it = |column: &str| name.strip_prefix(column).is_some_and(|rest| rest.starts_with('.'));
                self.columns
                    .iter()
                    .any(|own| holds_it(&own.name) && !own.is_sensitive && !self.ignored.contains(&own.name))
            };
            if fits(old, new) || self.ignored.contains(name) || is_usual() {
                return None;
            }
            let message = match (old, new) {
                (_, None) if old == Some(MEMBER) && was_filled() && is_in_watched_column() => {
                    format!("The member '{name}' is gone")
                }
                _ if [old, new].into_iter().flatten().all(|ty| [MEMBER, RARE_MEMBER].contains(&ty)) => return None,
                (Some(old), Some(new)) => format!("The column '{name}' is {new}, and was {old}"),
                (_, None) => format!("The column '{name}' is gone"),
                (None, _) => format!("The column '{name}' is new"),
            };
            let signal = Signal {
                name: "columns",
                field: Some(name.clone()),
                value: 1.0,
                limits: Limits { low: Some(0.0), high: Some(0.0) },
                message: message.clone(),
                strength: Band::FARTHEST,
                cells: None,
            };
            Some((signal, message))
        };
        if *last == now {
            return Vec::new();
        }
        IndexSet::<&String>::from_iter(last.iter().chain(&now).map(|(name, _)| name))
            .into_iter()
            .filter_map(change)
            .collect()
    }
}

fn type_in<'a>(columns: &'a [(String, String)], name: &str) -> Option<&'a str> {
    columns.iter().find(|(own, _)| own == name).map(|(_, ty)| ty.as_str())
}

/// `None` is a column that is not there. A CSV column of prices is integer on a day that has no cents.
fn fits(old: Option<&str>, new: Option<&str>) -> bool {
    let is_number = |ty: &str| ["integer", "decimal", "float"].contains(&ty);
    match (old, new) {
        (Some(IGNORED), _) | (_, Some(IGNORED)) | (Some(NO_TYPE), Some(_)) | (Some(_), Some(NO_TYPE)) => true,
        (Some(old), Some(new)) => old == new || is_number(old) && is_number(new),
        _ => old == new,
    }
}
