//! What SodaCL checks refer to by name: tables, filters, column configurations and variables.

use std::collections::HashMap;

use crate::error::{Error, Result, fail};
use crate::import::draft::Draft;
use crate::import::element::Element;
use crate::import::measure::Scope;
use crate::import::sql_text::{TableName, unquoted};

/// Tables and columns are in lower case.
#[derive(Default)]
pub struct Definitions<'a> {
    /// By table and the filter's name.
    filters: HashMap<(String, String), Element<'a>>,
    /// Settings such as `valid values`, by table and column.
    pub configurations: HashMap<(String, String), Vec<(String, Element<'a>)>>,
}

/// `shop.orders [daily]` as `shop.orders` and `daily`.
pub fn table_and_filter(text: &str) -> (TableName, Option<String>) {
    let text = text.trim();
    let (table, filter) = match text.strip_suffix(']').and_then(|text| text.rsplit_once('[')) {
        Some((table, filter)) if !table.is_empty() && !table.ends_with('.') => (table, Some(filter.trim().to_owned())),
        _ => (text, None),
    };
    let table = table.trim();
    let is_one_name = unquoted(table) != table && !unquoted(table).contains(['"', '`', ']']);
    let (schema, name) = table.rsplit_once('.').filter(|_| !is_one_name).unzip();
    let schema = schema.map(|schema| schema.split('.').map(unquoted).collect::<Vec<_>>().join(".").to_lowercase());
    (TableName { schema, name: unquoted(name.unwrap_or(table)) }, filter)
}

impl<'a> Definitions<'a> {
    pub fn gather(&mut self, root: Element<'a>, draft: &mut Draft) {
        for (header, body) in root.entries().into_iter().filter_map(|(key, body)| Some((key.text()?, body))) {
            let entries = body.entries().into_iter().filter_map(|(key, value)| Some((key.text()?, value)));
            if header == "variables" {
                draft
                    .vars
                    .extend(entries.filter_map(|(name, value)| Some((name.to_owned(), value.text()?.to_owned()))));
            } else if let Some((table, Some(name))) = header.strip_prefix("filter ").map(table_and_filter) {
                self.filters.extend(body.get("where").map(|condition| ((table.name.to_lowercase(), name), condition)));
            } else if let Some((table, _)) = header.strip_prefix("configurations for ").map(table_and_filter) {
                for (setting, column, value) in
                    entries.filter_map(|(key, value)| key.split_once(" for ").map(|(a, b)| (a, b, value)))
                {
                    let of_column =
                        self.configurations.entry((table.name.to_lowercase(), unquoted(column).to_lowercase()));
                    of_column.or_default().push((setting.to_owned(), value));
                }
            }
        }
    }
}

/// `beside` is as for [`Draft::table_in`].
pub fn scope_of(
    text: &str,
    data_source: Option<&str>,
    beside: &[String],
    definitions: &Definitions,
    draft: &mut Draft,
) -> Result<Scope> {
    if text.contains("${") {
        fail!("its table is named by a variable");
    }
    let (mut table, filter) = table_and_filter(text);
    if let Some(source) = data_source.map(|source| source.trim().to_lowercase()) {
        table.schema = Some(table.schema.map_or(source.clone(), |schema| format!("{source}.{schema}")));
    }
    let condition = filter.map(|name| {
        let condition = definitions.filters.get(&(table.name.to_lowercase(), name.clone()));
        condition.ok_or_else(|| Error::new(format!("none of the files has `filter {} [{name}]`", table.name)))?.scalar()
    });
    let condition = condition.transpose()?;
    Ok(Scope::whole(&draft.table_in(&table, beside)).and(condition))
}
