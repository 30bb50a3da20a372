//! Looks for wrong cells in a sample, and proposes the checks that highlight just those.

mod arithmetic;
mod dependency;
mod finding;
mod formats;
mod neighbours;
mod outliers;
mod spelling;
mod stand_ins;

use std::collections::HashMap;

use rayon::prelude::*;

pub use self::finding::Suspects;
use self::finding::{Cell, Finding};
pub use self::spelling::as_yaml as corrections;
use super::idea::Idea;
use super::sample::Sample;

/// A finding is worth a check of its own if this share of its cells is in no other.
const LEAST_NEW: f64 = 0.05;

pub struct Faults {
    pub ideas: Vec<Idea>,
    /// One for each column.
    pub suspects: Vec<Suspects>,
}

pub fn find(sample: &Sample) -> Faults {
    // Each detector leaves out the values that those before it have explained.
    let detectors = [
        stand_ins::find,
        formats::broken_accents,
        neighbours::misplaced,
        spelling::find,
        formats::stray_spaces,
        formats::minority,
        outliers::find,
    ];
    let of_column = |position: usize| {
        let mut suspects = Suspects::none(sample, position);
        let findings: Vec<Finding> = detectors.iter().filter_map(|detect| detect(sample, &mut suspects)).collect();
        (findings, suspects)
    };
    let (findings, suspects): (Vec<Vec<Finding>>, Vec<Suspects>) =
        (0..sample.columns.len()).into_par_iter().map(of_column).unzip();
    let mut findings: Vec<Finding> = findings.into_iter().flatten().collect();
    findings.extend(neighbours::run_together(sample));
    findings.extend(arithmetic::find(sample, &suspects));
    findings.extend(dependency::find(sample, &suspects, &findings));
    let found = findings.len();
    let ideas: Vec<Idea> = without_repeats(findings).into_iter().map(|finding| finding.into_idea(sample)).collect();
    log::debug!("kept {} of {found} findings in the sample of {}", ideas.len(), sample.input.name);
    Faults { ideas, suspects }
}

/// Drops the findings whose cells others have too, the smallest first.
fn without_repeats(mut findings: Vec<Finding>) -> Vec<Finding> {
    let mut finders: HashMap<Cell, u32, foldhash::fast::RandomState> = HashMap::default();
    findings.iter().flat_map(|finding| &finding.cells).for_each(|cell| *finders.entry(*cell).or_default() += 1);
    findings.sort_by(|a, b| a.cells.len().cmp(&b.cells.len()).then(a.likelihood.total_cmp(&b.likelihood)));
    findings.retain(|finding| {
        let own = finding.cells.iter().filter(|cell| finders[*cell] == 1).count();
        let is_needed = own as f64 >= LEAST_NEW * finding.cells.len() as f64;
        if !is_needed {
            finding.cells.iter().for_each(|cell| *finders.entry(*cell).or_default() -= 1);
        }
        is_needed
    });
    findings.reverse();
    findings
}
