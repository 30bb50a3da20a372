//! Finds the SQL of a check that the suite's or the connection's dialect would read otherwise than rowcall does.

use indexmap::IndexSet;

use super::lineage::queries_behind;
use crate::run::datasets::Opener;
use crate::sql::bind::{self, Datasets, Doubt};
use crate::suite::{Check, Location, Suite};
use crate::text::has_word;

/// In its own SQL, and in the filters and the computed fields that it uses of the datasets that it reads, however
/// indirectly.
pub fn of_check(suite: &Suite, check: &Check, read: &[&str], opener: &Opener) -> IndexSet<Doubt> {
    let own = &suite.datasets[check.dataset];
    let setting = opener.setting_for_check(check);
    let tables = || [own.name.as_str()].into_iter().chain(read.iter().copied()).flat_map(|name| opener.table(name));
    let mut doubts = IndexSet::new();
    for (key, sql) in &check.texts {
        // A target's filter is about the target's table.
        let found = match key.as_str() {
            "query" => bind::doubts_in_query(&sql.text, opener, setting),
            _ => tables().find_map(|table| bind::doubts_in(&sql.text, &table, setting)),
        };
        doubts.extend(found.into_iter().flatten());
    }
    let mut words: Vec<String> = check.texts.iter().map(|(_, sql)| sql.text.to_lowercase()).collect();
    let named = check.fields.iter().chain(&check.target_fields).chain(&check.division.group_by);
    let time = own.time.iter().filter(|_| check.division.needs_time()).map(|time| &time.field);
    words.extend(named.chain(time).map(|name| name.to_lowercase()));
    let tables = Vec::from_iter(tables());
    let inputs = queries_behind(&tables).into_iter().flat_map(|query| query.tables());
    let names = IndexSet::<&str>::from_iter(tables.iter().chain(inputs).map(|table| table.name.as_str()));
    for dataset in names.into_iter().flat_map(|name| suite.datasets.iter().find(|dataset| dataset.name == name)) {
        let Ok(table) = opener.table(&dataset.name) else { continue };
        if let Location::Query { connection: None, sql } = &dataset.location {
            words.push(sql.text.to_lowercase());
            doubts.extend(bind::doubts_in_query(&sql.text, opener, opener.setting_for(dataset)).into_iter().flatten());
        }
        // A computed field uses only those before it.
        let computed = dataset.computed.iter().rev().map(|(name, sql)| (Some(name.to_lowercase()), sql));
        for (name, sql) in dataset.filter.iter().map(|sql| (None, sql)).chain(computed) {
            if name.is_none_or(|name| words.iter().any(|text| has_word(text, &name))) {
                words.push(sql.text.to_lowercase());
                doubts.extend(bind::doubts_in(&sql.text, &table, opener.setting_for(dataset)).into_iter().flatten());
            }
        }
    }
    doubts
}
