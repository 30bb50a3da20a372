//! The checks that do not pass, with those of one incident together.

use super::data::{CheckReport, Report};
use crate::insight::Incident;

/// One check, or all those of an incident.
pub struct Finding<'r, 'a> {
    pub incident: Option<&'r Incident>,
    /// The worst first.
    pub checks: Vec<&'r CheckReport<'a>>,
}

impl<'r, 'a> Finding<'r, 'a> {
    /// An incident of more checks than this only names them.
    const TOLD_IN_FULL: usize = 3;

    /// Each stands where its worst check would.
    pub fn all(report: &'r Report<'a>) -> Vec<Self> {
        let mut findings: Vec<Self> = Vec::new();
        for check in report.failing_and_passing().0 {
            let incident = report.incident_of(check);
            match findings.iter_mut().find(|finding| incident.is_some() && finding.incident == incident) {
                Some(finding) => finding.checks.push(check),
                None => findings.push(Self { incident, checks: vec![check] }),
            }
        }
        findings
    }

    /// Its incident, if that is told in place of its checks.
    pub fn folded(&self) -> Option<&'r Incident> {
        self.incident.filter(|_| self.checks.len() > Self::TOLD_IN_FULL)
    }

    /// Whether no check before this one has shown the same rows.
    pub fn has_new_rows(&self, position: usize) -> bool {
        let row_set = |check: &CheckReport| {
            Some(self.incident?.members.iter().find(|member| member.id == check.outcome.id)?.row_set)
        };
        self.checks[..position].iter().all(|earlier| row_set(earlier) != row_set(self.checks[position]))
    }

    /// The checks' notes, each after its check's id.
    pub fn notes(&self) -> Vec<String> {
        let of_check = |check: &&'r CheckReport<'a>| {
            let outcome = &check.outcome;
            Vec::from_iter(outcome.notes.iter().map(|note| format!("note on {}: {note}", outcome.id)))
        };
        self.checks.iter().flat_map(of_check).collect()
    }
}

impl Report<'_> {
    pub fn incident_of(&self, check: &CheckReport) -> Option<&Incident> {
        self.incidents.iter().find(|incident| incident.members.iter().any(|member| member.id == check.outcome.id))
    }
}
