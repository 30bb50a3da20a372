//! What each status means for later runs.

use crate::outcome::Triage;

pub fn status_named(name: &str) -> Option<Triage> {
    Triage::ALL.into_iter().find(|status| status.name() == name)
}

/// Whether the status holds for as long as the anomaly does. `resolved` does not: seeing it again disproves it.
pub fn is_standing(status: Triage) -> bool {
    !matches!(status, Triage::Active | Triage::Resolved)
}
