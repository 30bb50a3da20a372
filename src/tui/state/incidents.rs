//! The checks that fail on the same rows, which the list folds into one line.

use std::collections::BTreeSet;

use crate::insight::Incident;

#[derive(Default)]
pub struct Incidents {
    pub found: Vec<Incident>,
    pub is_sought: bool,
    /// By the id of each one's first check, so that it outlasts a run.
    pub unfolded: BTreeSet<String>,
}

impl Incidents {
    pub fn of(&self, check: usize) -> Option<&Incident> {
        self.found.iter().find(|incident| incident.has(check))
    }

    /// The incident that this check's line stands for.
    pub fn folded(&self, check: usize) -> Option<&Incident> {
        self.of(check).filter(|incident| !self.unfolded.contains(&incident.members[0].id))
    }

    pub fn toggle(&mut self, check: usize) {
        if let Some(first) = self.of(check).map(|incident| incident.members[0].id.clone())
            && !self.unfolded.remove(&first)
        {
            self.unfolded.insert(first);
        }
    }

    /// Brings each incident's checks to the line of its first. Of a folded one only `keep` stays, or else that first.
    pub fn arrange(&self, listed: Vec<usize>, keep: Option<usize>) -> Vec<usize> {
        let (mut lines, mut placed) = (Vec::new(), BTreeSet::new());
        for &check in &listed {
            let Some(incident) = self.of(check) else {
                lines.push(check);
                continue;
            };
            if placed.insert(incident.members[0].index) {
                let mut members = listed.iter().copied().filter(|other| incident.has(*other));
                match self.folded(check) {
                    Some(_) => lines.push(members.find(|member| Some(*member) == keep).unwrap_or(check)),
                    None => lines.extend(members),
                }
            }
        }
        lines
    }
}
