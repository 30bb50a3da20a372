//! The arguments of one use of a generic test, read as dbt would paste them into its SQL.

use super::table::Table;
use super::versions;
use crate::error::{Error, Result, fail};
use crate::import::draft::{Draft, Whereabouts};
use crate::import::element::{Element, Settings};
use crate::import::measure::{Measure, Scope};
use crate::import::sql_text::{name, unquoted};
use crate::import::validity::{Condition, Literal, Validity};

pub struct GenericTest<'a, 'b> {
    pub scope: Scope,
    pub column: Option<String>,
    pub settings: Settings<'a>,
    pub table: &'b Table<'a>,
    pub draft: &'b mut Draft,
}

impl GenericTest<'_, '_> {
    /// An argument that dbt pastes into its SQL.
    pub fn sql(&mut self, key: &str) -> Result<Option<String>> {
        self.settings.text(key)?.map(without_jinja).transpose()
    }

    pub fn required_sql(&mut self, key: &str) -> Result<String> {
        without_jinja(self.settings.required(key)?.scalar()?)
    }

    pub fn sql_list(&mut self, key: &str) -> Result<Vec<String>> {
        self.settings.texts(key)?.iter().map(|text| without_jinja(text)).collect()
    }

    pub fn has_column(&self) -> bool {
        self.column.is_some()
    }

    /// The tested column as a field of the dataset.
    pub fn field(&mut self) -> Result<String> {
        let column = self.column.as_deref().ok_or_else(|| Error::new("it names no column"))?;
        Ok(field(self.draft, &self.scope.dataset, &without_jinja(column)?))
    }

    /// The dataset that `ref('a')` or `source('a', 'b')` names.
    pub fn other_table(&mut self, key: &str) -> Result<Scope> {
        let text = self.settings.required(key)?.scalar()?;
        let call = text.trim().trim_start_matches("{{").trim_end_matches("}}").trim();
        let (function, arguments) = call.strip_suffix(')').and_then(|call| call.split_once('(')).unwrap_or_default();
        let quoted = |argument: &str| {
            let argument = argument.trim();
            ['\'', '"'].into_iter().find_map(|mark| Some(argument.strip_prefix(mark)?.strip_suffix(mark)?.to_owned()))
        };
        let is_version =
            |argument: &&str| argument.split_once('=').is_some_and(|(key, _)| ["v", "version"].contains(&key.trim()));
        let (versions, names): (Vec<&str>, Vec<&str>) = arguments.split(',').partition(is_version);
        let version = versions.first().and_then(|argument| argument.split('=').nth(1));
        let names: Option<Vec<String>> = names.into_iter().map(quoted).collect();
        Ok(Scope::whole(&match (function.trim(), names.as_deref()) {
            // A test that names its own table's name with a project means another table of that name.
            ("ref", Some([project, model]))
                if self.draft.has_file_in(project, model) || model.eq_ignore_ascii_case(&self.scope.dataset) =>
            {
                self.draft.table_of(Some(project), model, Whereabouts::default())
            }
            ("ref", Some([model] | [_, model])) => {
                versions::referred_to(model, version.map(|version| version.trim_matches([' ', '\'', '"'])), self.draft)
            }
            ("source", Some([source, table])) => self.draft.table_of(Some(source), table, Whereabouts::default()),
            _ => fail!("its `{key}` is '{text}', rather than ref('model') or source('source', 'table')"),
        }))
    }

    /// dbt counts the different values that are wrong, not the rows.
    pub fn listed_values(&mut self, are_allowed: bool) -> Result<Measure> {
        let (field, listed) = (self.field()?, self.settings.required("values")?);
        let is_quoted = self.settings.flag("quote")?.unwrap_or(true);
        let texts = listed.items().into_iter().map(|value| {
            let text = value.text().unwrap_or(if is_quoted { "None" } else { "NULL" });
            // dbt pastes it between quotes, where spaces count and an apostrophe has to be escaped.
            let unescaped = || text.replace("''", "'").replace("\\'", "'");
            without_jinja(text).map(|trimmed| if is_quoted { unescaped() } else { trimmed })
        });
        let texts = texts.collect::<Result<Vec<_>>>()?;
        if texts.is_empty() || !listed.is_list() {
            fail!("its `values` is not a list of values");
        }
        let literals = match is_quoted {
            true if self.draft.is_read_as_text(&self.scope.dataset, &field) => {
                // dbt pastes a YAML boolean as Python spells it.
                let pasted = |(value, text): (Element, &String)| match value.flag() {
                    Ok(flag) if value.is_flag() => Literal::text(if flag { "True" } else { "False" }),
                    _ => Literal::text(text),
                };
                Some(listed.items().into_iter().zip(&texts).map(pasted).collect())
            }
            // A warehouse reads 'True' as a boolean beside a column that is one.
            _ if listed.items().into_iter().all(Element::is_flag) => Some(Literal::list(listed)?),
            true => Some(texts.iter().map(|text| Literal::text(text)).collect()),
            false if listed.items().into_iter().all(Element::is_number_or_flag) => Some(Literal::list(listed)?),
            false => None,
        };
        let (rows, passing) = match literals.map(|literals| vec![Condition::OneOf(literals)]) {
            Some(listed) => {
                let validity = if are_allowed {
                    Validity::requiring(listed)
                } else {
                    Validity { invalid: listed, ..Validity::default() }
                };
                (validity.invalid_count(&self.scope, &field)?, validity.present_and_valid(&field))
            }
            None => {
                let passing =
                    format!("{} {}IN ({})", name(&field), if are_allowed { "" } else { "NOT " }, texts.join(", "));
                (Measure::rows_breaking(&self.scope, &passing), passing)
            }
        };
        let failing = self.scope.and(Some(&format!("NOT ({passing})")));
        let values = Measure::number(failing.select(&format!("COUNT(DISTINCT {})", name(&field))));
        Ok(rows.counted_by(values.with_metric(failing.check("unique_count", &[field]))))
    }

    pub fn relationship(&mut self, from: Option<&str>, to: Option<&str>) -> Result<Measure> {
        let (ours, target) = (self.field()?, self.other_table("to")?.and(to));
        let theirs = self.required_sql("field")?;
        let theirs = field(self.draft, &target.dataset, &theirs);
        let (own_side, other_side) =
            ((self.scope.dataset.clone(), ours.clone()), (target.dataset.clone(), theirs.clone()));
        self.draft.joined_columns.push([own_side, other_side]);
        Ok(Measure::orphans(&self.scope.and(from), &[ours], &target, &[theirs], false))
    }
}

pub fn without_jinja(text: &str) -> Result<String> {
    // dbt renders an argument that is one such call, even without braces.
    let is_call =
        ["var(", "env_var(", "doc("].iter().any(|start| text.trim().starts_with(start)) && text.trim().ends_with(')');
    if text.contains("{{") || text.contains("{%") || is_call {
        fail!("'{}' has Jinja, which only dbt can fill in", text.trim());
    }
    Ok(text.trim().to_owned())
}

/// Where dbt takes a column it also takes an expression, which becomes a computed field.
pub fn field(draft: &mut Draft, dataset: &str, sql: &str) -> String {
    let column = unquoted(sql);
    if name(&column) == sql || !column.contains(['(', '|', '+', '*', ':', '\'']) {
        return column;
    }
    draft.dataset(dataset).computed_field(sql, None)
}
