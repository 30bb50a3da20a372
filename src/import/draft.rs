//! The suite as it is put together, and the list of what is left out of it.

use std::fmt::Display;

use super::check::{Check, CheckWithSeverity, Label};
use super::data::{DataFile, DataFolder};
use super::element::Element;
use super::sql_text::{self, TableName};
use crate::error::Result;
use crate::plan::{Field, Type};
use crate::yaml::Yaml;

pub struct ImportedCheck {
    pub label: Label,
    pub check: Check,
    pub only_warns: bool,
    /// `file:line`.
    pub place: String,
}

pub struct Dataset {
    pub name: String,
    /// The dbt source that it belongs to.
    source: Option<String>,
    table: String,
    /// The schemas under which it has been named. `None` stands for its bare name.
    schemas: Vec<Option<String>>,
    pub file: DataFile,
    pub key: Vec<String>,
    /// Columns that hold text, however much they look like numbers.
    pub text_columns: Vec<String>,
    pub computed: Vec<(String, String)>,
    pub checks: Vec<ImportedCheck>,
}

pub struct Draft {
    /// The one that is being read.
    pub file: String,
    pub vars: Vec<(String, String)>,
    pub datasets: Vec<Dataset>,
    pub left_out: Vec<String>,
    data: DataFolder,
}

impl Draft {
    pub fn new(data: DataFolder) -> Self {
        Self { file: String::new(), vars: Vec::new(), datasets: Vec::new(), left_out: Vec::new(), data }
    }

    /// The name of a table's dataset, which is added if it is new.
    pub fn table(&mut self, table: &str) -> String {
        self.table_of(None, table, None)
    }

    /// `alias` is another name that its file may have.
    pub fn table_of(&mut self, source: Option<&str>, table: &str, alias: Option<&str>) -> String {
        let is_it =
            |dataset: &Dataset| dataset.source.as_deref() == source && dataset.table.eq_ignore_ascii_case(table);
        let position = self.datasets.iter().position(is_it).unwrap_or_else(|| self.push(source, None, table));
        let dataset = &mut self.datasets[position];
        if let Some(file) = alias.map(|alias| self.data.find(alias)).filter(|file| file.exists && !dataset.file.exists)
        {
            dataset.file = file;
        }
        dataset.name.clone()
    }

    /// As [`Draft::table`]. A bare name and one with a schema are taken for one table, but not by a check that also
    /// reads the other of them, among `beside`: it would hold a table against itself.
    pub fn table_in(&mut self, table: &TableName, beside: &[String]) -> String {
        let has_same_name =
            |dataset: &Dataset| dataset.source.is_none() && dataset.table.eq_ignore_ascii_case(&table.name);
        let is_exact = |dataset: &Dataset| has_same_name(dataset) && dataset.schemas[0] == table.schema;
        let may_be_it = |dataset: &Dataset| {
            let fits =
                table.schema.is_none() || dataset.schemas.iter().all(|own| own.is_none() || *own == table.schema);
            has_same_name(dataset) && fits && !beside.contains(&dataset.name)
        };
        let known = self.datasets.iter().position(is_exact).or_else(|| self.datasets.iter().position(may_be_it));
        let position = known.unwrap_or_else(|| self.push(None, table.schema.as_deref(), &table.name));
        self.datasets[position].schemas.push(table.schema.clone());
        self.datasets[position].name.clone()
    }

    fn push(&mut self, source: Option<&str>, schema: Option<&str>, table: &str) -> usize {
        let last = schema.and_then(|schema| schema.rsplit('.').next());
        let is_free = |name: &String| self.datasets.iter().all(|other| !other.name.eq_ignore_ascii_case(name));
        let qualified = format!("{}_{table}", source.or(last).unwrap_or("model"));
        let numbered = (2..).map(|number| format!("{table}_{number}"));
        let name = [table.to_owned(), qualified].into_iter().chain(numbered).find(is_free).unwrap_or_default();
        let is_unused = |file: &DataFile| file.exists && self.datasets.iter().all(|other| other.file.path != file.path);
        let in_schema = source.or(last).map(|folder| self.data.find(&format!("{folder}/{table}"))).filter(is_unused);
        self.datasets.push(Dataset {
            file: in_schema.unwrap_or_else(|| self.data.find(&name)),
            name,
            source: source.map(String::from),
            table: table.to_owned(),
            schemas: vec![schema.map(String::from)],
            key: Vec::new(),
            text_columns: Vec::new(),
            computed: Vec::new(),
            checks: Vec::new(),
        });
        self.datasets.len() - 1
    }

    pub fn dataset(&mut self, name: &str) -> &mut Dataset {
        let position = self.datasets.iter().position(|dataset| dataset.name == name).unwrap_or_else(|| {
            self.table(name);
            self.datasets.len() - 1
        });
        &mut self.datasets[position]
    }

    /// A dataset's columns, if its file can be read.
    pub fn columns(&mut self, dataset: &str) -> Option<Vec<Field>> {
        let file = self.dataset(dataset).file.clone();
        self.data.columns(&file)
    }

    /// A user's query, with a dataset for each table that it reads.
    pub fn query(&mut self, query: &str) -> Result<String> {
        let mut tables = sql_text::tables(query)?;
        tables.sort_by_key(|table| table.schema.is_some());
        let mut datasets = Vec::new();
        for table in &tables {
            let is_it = |dataset: &&Dataset| table.schema.is_none() && dataset.name.eq_ignore_ascii_case(&table.name);
            let known = self.datasets.iter().find(is_it).map(|dataset| dataset.name.clone());
            datasets.push(known.unwrap_or_else(|| self.table_in(table, &datasets)));
        }
        sql_text::with_local_tables(query, |table| {
            datasets[tables.iter().position(|known| known == table).unwrap_or_default()].clone()
        })
    }

    /// The type for a `schema` check, from a warehouse's or a contract's name for it. `None` where a file could rightly
    /// hold it as more than one of rowcall's types.
    pub fn column_type(&mut self, dataset: &str, column: &str, declared: &str) -> Option<&'static str> {
        let declared = declared.to_lowercase();
        let ty = match declared.split(['(', ' ']).next()? {
            "string" | "text" | "varchar" | "char" | "character" | "nvarchar" => Type::Text,
            "integer" | "int" | "bigint" | "smallint" | "tinyint" | "int2" | "int4" | "int8" | "int64" => Type::Integer,
            "boolean" | "bool" => Type::Boolean,
            "date" => Type::Date,
            "timestamp" | "datetime" | "timestamptz" | "timestamp_ntz" | "timestamp_tz" => Type::Timestamp,
            "time" => Type::Time,
            _ => return None,
        };
        let dataset = self.dataset(dataset);
        if ty == Type::Text && dataset.text_columns.iter().all(|known| known != column) {
            dataset.text_columns.push(column.to_owned());
        }
        Some(ty.name())
    }

    /// Reads a CSV column as text where checks treat it so and none as a number, since clean codes look like numbers.
    pub fn decide_text_columns(&mut self) {
        for dataset in self.datasets.iter_mut().filter(|dataset| dataset.file.is_untyped && !dataset.checks.is_empty())
        {
            for field in self.data.columns(&dataset.file).unwrap_or_default() {
                let uses = dataset.checks.iter().filter_map(|imported| imported.check.takes_as_text(&field.name));
                let uses: Vec<bool> = uses.collect();
                let is_listed = dataset.text_columns.iter().any(|known| known.eq_ignore_ascii_case(&field.name));
                if field.ty != Type::Text && !is_listed && uses.contains(&true) && !uses.contains(&false) {
                    dataset.text_columns.push(field.name);
                }
            }
        }
    }

    /// Adds what came of reading `item`, or lists why nothing did.
    pub fn add(&mut self, dataset: &str, item: Element, what: &str, read: Result<(Label, Vec<CheckWithSeverity>)>) {
        let (label, checks) = match read {
            Ok((_, checks)) if checks.is_empty() => return self.leave_out(item, what, "it can never fail"),
            Ok(read) => read,
            Err(error) => return self.leave_out(item, what, error),
        };
        let place = self.place(item);
        let has_both = checks.iter().any(|each| each.only_warns) && checks.iter().any(|each| !each.only_warns);
        for CheckWithSeverity { mut check, only_warns } in checks {
            // A condition may have brought a subquery along. One that can't be read is the check's error when it runs.
            for (key, value) in &mut check.keys {
                if let ("query", Yaml::Text(query)) = (key.as_str(), &value)
                    && let Ok(query) = self.query(query)
                {
                    *value = Yaml::Text(query);
                }
            }
            let id = format!("{}{}", label.id, if has_both && only_warns { ".warn" } else { "" });
            self.dataset(dataset).checks.push(ImportedCheck {
                label: Label { id, ..label.clone() },
                check,
                only_warns,
                place: place.clone(),
            });
        }
    }

    pub fn leave_out(&mut self, item: Element, what: &str, why: impl Display) {
        self.left_out.push(format!("{}: {what}: {why}", self.place(item)));
    }

    fn place(&self, item: Element) -> String {
        format!("{}:{}", self.file, item.line())
    }
}
