//! The columns of a dataset that the user has hidden or pinned.

use crate::plan::Field;

/// By name, so that they hold for all rows of the dataset and outlast a run.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ColumnChoices {
    pub hidden: Vec<String>,
    /// In the order in which they were pinned.
    pub pinned: Vec<String>,
}

impl ColumnChoices {
    pub fn toggle_hidden(&mut self, name: &str) {
        self.pinned.retain(|other| other != name);
        toggle(&mut self.hidden, name);
    }

    pub fn toggle_pinned(&mut self, name: &str) {
        self.hidden.retain(|other| other != name);
        toggle(&mut self.pinned, name);
    }

    /// The positions of the fields as they are shown, and how many of the first stay put. A column that may have a
    /// cell at fault is never hidden.
    pub fn order(&self, fields: &[Field], keys: &[usize], marked: &[usize]) -> (Vec<usize>, usize) {
        let is_shown = |field: &usize| marked.contains(field) || !self.hidden.contains(&fields[*field].name);
        let pinned = self.pinned.iter().filter_map(|name| fields.iter().position(|field| field.name == *name));
        let mut order: Vec<usize> = keys.iter().copied().filter(is_shown).collect();
        order.extend(pinned.filter(|field| !keys.contains(field)));
        let (fixed, others) = (order.len(), Vec::from_iter((0..fields.len()).filter(|field| !order.contains(field))));
        order.extend(others.into_iter().filter(is_shown));
        if order.is_empty() {
            order.extend(0..fields.len());
        }
        (order, fixed)
    }
}

fn toggle(names: &mut Vec<String>, name: &str) {
    match names.iter().position(|other| other == name) {
        Some(position) => drop(names.remove(position)),
        None => names.push(name.to_owned()),
    }
}
