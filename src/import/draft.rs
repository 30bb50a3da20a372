//! The suite as it is put together, and the list of what is left out of it.

use std::collections::HashMap;
use std::fmt::Display;

use indexmap::IndexSet;

use super::check::{Check, CheckWithSeverity, Label};
use super::data::{DataFile, DataFolder, Search};
use super::element::Element;
use super::sql_text::{self, TableName, without_database};
use super::target::Target;
use super::{column_types, dialect_gaps};
use crate::error::{Result, fail};
use crate::plan::{Field, Type};
use crate::source::NULL_MARK;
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
    /// The dbt source, or the other dbt project, that it belongs to.
    source: Option<String>,
    table: String,
    /// The schemas under which it has been named. `None` stands for its bare name.
    schemas: Vec<Option<String>>,
    pub file: DataFile,
    /// Its name in a warehouse, where the other tool gives it whole.
    pub relation: Option<String>,
    pub key: Vec<String>,
    /// For `read.types`, if its file needs them.
    pub types: Vec<(String, Type)>,
    /// dbt loads a seed's `null`, in any letter case, and its blanks as NULL.
    pub is_seed: bool,
    /// How its file writes NULL, besides as a bare empty field.
    pub null_values: Vec<String>,
    /// Whether its file has a mark for NULL, and so writes the empty string as an empty field.
    pub is_dump: bool,
    /// Whether its file ends in rows of only NULLs, which the other tool counts.
    pub ends_in_empty_rows: bool,
    pub computed: Vec<(String, String)>,
    pub time: Option<Time>,
    pub checks: Vec<ImportedCheck>,
}

/// Where dbt keeps a table, if not under its own name in the usual schema.
#[derive(Clone, Copy, Default)]
pub struct Whereabouts<'a> {
    pub database: Option<&'a str>,
    pub schema: Option<&'a str>,
    pub alias: Option<&'a str>,
}

/// A dataset's `time`.
pub struct Time {
    pub field: String,
    pub due: Yaml,
}

impl Dataset {
    /// The name of a computed field with this SQL, which is added if it is new.
    pub fn computed_field(&mut self, sql: &str, name: Option<String>) -> String {
        if let Some((name, _)) = self.computed.iter().find(|(_, known)| known == sql) {
            return name.clone();
        }
        let name = name.unwrap_or_else(|| format!("expression_{}", self.computed.len() + 1));
        self.computed.push((name.clone(), sql.to_owned()));
        name
    }

    /// Whether this could be a name of its table.
    pub fn answers_to(&self, table: &TableName) -> bool {
        let fits = table.schema.is_none() || self.schemas.iter().all(|own| own.is_none() || *own == table.schema);
        self.source.is_none() && self.table.eq_ignore_ascii_case(&table.name) && fits
    }

    pub fn table_in_warehouse(&self) -> String {
        let schema = self.schemas.iter().flatten().next().or(self.source.as_ref());
        self.relation
            .clone()
            .unwrap_or_else(|| schema.map_or(self.table.clone(), |schema| format!("{schema}.{}", self.table)))
    }

    /// The first type that is given for a column stays.
    fn read_as(&mut self, column: &str, ty: Type) {
        if self.types.iter().all(|(known, _)| !known.eq_ignore_ascii_case(column)) {
            self.types.push((column.to_owned(), ty));
        }
    }
}

pub struct Draft {
    /// The one that is being read.
    pub file: String,
    pub vars: Vec<(String, String)>,
    pub datasets: Vec<Dataset>,
    pub left_out: Vec<String>,
    /// The dataset of each dbt model's latest version, by the model's name in lower case.
    pub latest_versions: HashMap<String, String>,
    /// Pairs of columns, each with its dataset first, that a check compares. They need one type.
    pub joined_columns: Vec<[(String, String); 2]>,
    pub target: Target,
    data: DataFolder,
}

impl Draft {
    pub fn new(data: DataFolder, target: Target) -> Self {
        Self {
            file: String::new(),
            vars: Vec::new(),
            datasets: Vec::new(),
            left_out: Vec::new(),
            latest_versions: HashMap::new(),
            joined_columns: Vec::new(),
            target,
            data,
        }
    }

    /// The name of a table's dataset, which is added if it is new.
    pub fn table(&mut self, table: &str) -> String {
        self.table_of(None, table, Whereabouts::default())
    }

    /// A file that fits `kept` comes before one that is only named after the table.
    pub fn table_of(&mut self, source: Option<&str>, table: &str, kept: Whereabouts) -> String {
        let is_it =
            |dataset: &Dataset| dataset.source.as_deref() == source && dataset.table.eq_ignore_ascii_case(table);
        let position = self.datasets.iter().position(is_it).unwrap_or_else(|| self.push(source, None, table));
        let (alias, stored) =
            (kept.alias.filter(|alias| !alias.eq_ignore_ascii_case(table)), kept.alias.unwrap_or(table));
        // A file that is named after the source is surer than one under a schema that several may share.
        let is_settled = source.is_some_and(|source| self.has_file_in(source, stored));
        let in_schema = kept.schema.filter(|_| !is_settled).map(|schema| self.data.find_under(schema, stored));
        let by_name = || match (alias, kept.schema) {
            (Some(alias), _) => self.unused_file(source, alias),
            (None, _) if self.datasets[position].file.exists() => None,
            (None, schema) => self.unused_file(schema, table),
        };
        if let Some(file) = in_schema.filter(DataFile::exists).or_else(by_name).filter(DataFile::exists) {
            let is_taken =
                self.datasets.iter().enumerate().any(|(at, other)| at != position && other.file.path == file.path);
            let name = &self.datasets[position].name;
            self.datasets[position].file = if is_taken { self.data.missing(name, Search::Ambiguous) } else { file };
        }
        if alias.or(kept.schema).or(kept.database).is_some() {
            let schema = kept.schema.or(source);
            let parts = [kept.database.filter(|_| schema.is_some()), schema, Some(stored)];
            self.datasets[position].relation = Some(Vec::from_iter(parts.into_iter().flatten()).join("."));
        }
        self.datasets[position].name.clone()
    }

    /// Gives a dataset without a file the one of this other name.
    pub fn also_called(&mut self, dataset: &str, other: &str) {
        if self.dataset(dataset).file.search == Search::Missing
            && let Some(file) = self.unused_file(None, other).filter(DataFile::exists)
        {
            self.dataset(dataset).file = file;
        }
    }

    pub fn set_aside(&mut self, schema: &str, table: &str) {
        self.data.set_aside(schema, table);
    }

    pub fn has_file(&self, table: &str) -> bool {
        self.data.find(table).exists()
    }

    /// Whether a folder or a file's name puts such a table in this schema.
    pub fn has_file_in(&self, schema: &str, table: &str) -> bool {
        self.data.find_in(schema, table).exists()
    }

    /// The file of this name, whether or not a dataset has it.
    fn file_named(&self, table: &TableName) -> Option<DataFile> {
        let last = table.schema.as_deref().map(without_database);
        let in_schema = last.map(|schema| self.data.find_in(schema, &table.name)).filter(DataFile::exists);
        in_schema.or_else(|| Some(self.data.find(&table.name)).filter(DataFile::exists))
    }

    /// `None` where there is none, or another dataset has it: a check would hold that table against itself.
    fn unused_file(&self, schema: Option<&str>, table: &str) -> Option<DataFile> {
        let is_there = |file: &DataFile| file.search != Search::Missing;
        let in_schema = schema.map(|schema| self.data.find_in(schema, table)).filter(is_there);
        let file = in_schema.or_else(|| Some(self.data.find(table)).filter(is_there))?;
        self.datasets.iter().all(|other| other.file.path != file.path).then_some(file)
    }

    /// As [`Draft::table`]. A bare name and one with a schema are taken for one table, unless each has its file or
    /// the tables are in a warehouse. Nor by a check that also reads the other of them, among `beside`: it would hold a
    /// table against itself.
    pub fn table_in(&mut self, table: &TableName, beside: &[String]) -> String {
        let has_same_name =
            |dataset: &Dataset| dataset.source.is_none() && dataset.table.eq_ignore_ascii_case(&table.name);
        let is_exact = |dataset: &Dataset| has_same_name(dataset) && dataset.schemas[0] == table.schema;
        let own = self.file_named(table);
        let may_be_it = |dataset: &Dataset| {
            let has_same_file = own.as_ref().is_none_or(|own| own.path == dataset.file.path);
            self.target.connection.is_none()
                && has_same_file
                && dataset.answers_to(table)
                && !beside.contains(&dataset.name)
        };
        let known = self.datasets.iter().position(is_exact).or_else(|| self.datasets.iter().position(may_be_it));
        let position = known.unwrap_or_else(|| self.push(None, table.schema.as_deref(), &table.name));
        self.datasets[position].schemas.push(table.schema.clone());
        self.datasets[position].name.clone()
    }

    fn push(&mut self, source: Option<&str>, schema: Option<&str>, table: &str) -> usize {
        let last = schema.map(without_database);
        let is_free = |name: &String| self.datasets.iter().all(|other| !other.name.eq_ignore_ascii_case(name));
        let qualified = format!("{}_{table}", source.or(last).unwrap_or("model"));
        let numbered = (2..).map(|number| format!("{table}_{number}"));
        // A query's bare name must go on meaning the table of that name outside this schema.
        let [bare, own] = [None, schema].map(|schema| {
            let name = TableName { schema: schema.map(String::from), name: table.to_owned() };
            self.file_named(&name).map(|file| file.path)
        });
        let plain = (bare.is_none() || bare == own).then(|| table.to_owned());
        let name = plain.into_iter().chain([qualified]).chain(numbered).find(is_free).unwrap_or_default();
        let file = self.unused_file(source.or(last), table).or_else(|| self.unused_file(None, &name));
        self.datasets.push(Dataset {
            file: file.unwrap_or_else(|| self.data.missing(&name, Search::Missing)),
            name,
            source: source.map(String::from),
            table: table.to_owned(),
            schemas: vec![schema.map(String::from)],
            relation: None,
            key: Vec::new(),
            types: Vec::new(),
            is_seed: false,
            null_values: Vec::new(),
            is_dump: false,
            ends_in_empty_rows: false,
            computed: Vec::new(),
            time: None,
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

    pub fn column(&mut self, dataset: &str, name: &str) -> Option<Field> {
        self.columns(dataset)?.into_iter().find(|field| field.name.eq_ignore_ascii_case(name))
    }

    /// A user's query, with a dataset for each table that it reads.
    pub fn query(&mut self, query: &str) -> Result<String> {
        // There it goes as written, and finds its tables by their own names.
        if self.target.connection.as_ref().is_some_and(|connection| Some(connection.dialect) == self.target.written_for)
        {
            return Ok(query.trim().trim_end_matches(';').trim_end().to_owned());
        }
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

    /// The type for a `schema` check, from a warehouse's or a contract's name for it.
    pub fn column_type(&mut self, dataset: &str, column: &str, declared: &str) -> Option<&'static str> {
        let ty = column_types::named(declared)?;
        let needs_setting = match ty {
            Type::Boolean => self.column(dataset, column).is_none_or(|field| field.ty != Type::Boolean),
            _ => ty == Type::Text,
        };
        if needs_setting && (!self.dataset(dataset).file.exists() || self.column(dataset, column).is_some()) {
            self.dataset(dataset).read_as(column, ty);
        }
        Some(ty.name())
    }

    /// Leaves out what is no column of the file, since `read.types` would refuse it.
    pub fn read_as_text(&mut self, dataset: &str, column: &str) {
        let is_computed = self.dataset(dataset).computed.iter().any(|(name, _)| name == column);
        let may_be_there = !self.dataset(dataset).file.exists() && !is_computed && !column.contains('.');
        if may_be_there || self.column(dataset, column).is_some() {
            self.dataset(dataset).read_as(column, Type::Text);
        }
    }

    pub fn is_read_as_text(&mut self, dataset: &str, column: &str) -> bool {
        self.dataset(dataset).types.iter().any(|(name, ty)| name.eq_ignore_ascii_case(column) && *ty == Type::Text)
    }

    /// A column that is joined to text, directly or through others, is text too.
    fn spread_text_over_joins(&mut self) {
        let mut pairs = std::mem::take(&mut self.joined_columns);
        while let Some(position) =
            pairs.iter().position(|pair| pair.iter().any(|(dataset, column)| self.is_read_as_text(dataset, column)))
        {
            for (dataset, column) in pairs.swap_remove(position) {
                self.read_as_text(&dataset, &column);
            }
        }
    }

    /// A check that the columns stay as the file has them now, for tools that compare them with those of the last run.
    pub fn unchanged_columns(&mut self, dataset: &str) -> Result<Check> {
        let Some(fields) = self.columns(dataset) else {
            fail!("only the data can name its columns", help = "pass --data with a file for {dataset}");
        };
        // The next CSV file could be read with other types.
        let is_untyped = self.dataset(dataset).file.is_untyped;
        let column =
            |field: &Field| (field.name.clone(), Yaml::plain(if is_untyped { "any" } else { field.type_name() }));
        let check = Check::new("schema").with("columns", Yaml::Block(fields.iter().map(column).collect()));
        let difference =
            "These are the columns at the time of the import. A change fails until you edit them, not just once.";
        let mut check = check.with("allow_extra", Yaml::plain(false)).differing(difference);
        check.differences.extend(
            is_untyped.then(|| "A CSV file has no types, so a change of type passes until you replace `any`.".into()),
        );
        Ok(check)
    }

    /// Sets the type of each CSV column that the checks need in another one than its values suggest.
    pub fn decide_column_types(&mut self) {
        self.spread_text_over_joins();
        for dataset in self.datasets.iter_mut().filter(|dataset| dataset.file.is_untyped) {
            let is_null = |text: &str| {
                text == NULL_MARK
                    || dataset.is_seed && (text.trim().is_empty() || text.trim().eq_ignore_ascii_case("null"))
            };
            let usual = ["NULL", "Null", "null", " "].into_iter().filter(|_| dataset.is_seed).map(String::from);
            let found = self.data.texts(&dataset.file, None, is_null);
            dataset.ends_in_empty_rows = self.data.ends_in_empty_rows(&dataset.file);
            dataset.is_dump = !dataset.is_seed && !found.is_empty() && !self.data.has_empty_values(&dataset.file);
            // Among numbers or dates, it can be nothing but the export's word for NULL.
            let stray =
                self.data.columns(&dataset.file).into_iter().flatten().filter(|field| field.type_issue.is_some());
            let words = stray.flat_map(|field| field.null_words).filter(|word| word.eq_ignore_ascii_case("null"));
            dataset.null_values =
                Vec::from_iter(indexmap::IndexSet::<String>::from_iter(found.into_iter().chain(usual).chain(words)));
        }
        for dataset in self.datasets.iter_mut().filter(|dataset| dataset.file.is_untyped && !dataset.checks.is_empty())
        {
            for field in self.data.columns(&dataset.file).unwrap_or_default() {
                let is_lettered = || {
                    self.data
                        .texts(&dataset.file, Some(&field.name), |text| !["t", "f", NULL_MARK].contains(&text))
                        .is_empty()
                };
                if let Some(ty) =
                    column_types::needed_by(dataset.checks.iter().map(|each| &each.check), &field, is_lettered)
                {
                    dataset.read_as(&field.name, ty);
                }
                if column_types::is_better_undeclared(dataset.checks.iter().map(|each| &each.check), &field) {
                    dataset.types.retain(|(name, ty)| *ty != Type::Text || !name.eq_ignore_ascii_case(&field.name));
                }
            }
        }
    }

    /// The check with a comment on each way in which its SQL can differ, or why it can't be carried over.
    fn reviewed(&mut self, dataset: &str, mut check: Check) -> Result<Check> {
        for name in check.field_names() {
            let Some((parent, _)) = name.split_once('.') else { continue };
            let is_nested = self.column(dataset, parent).is_some_and(|field| field.ty == Type::Nested);
            if is_nested && self.column(dataset, name).is_none() {
                fail!("{name} is inside the nested column {parent}, and checks apply to whole columns");
            }
        }
        let is_in_doubt = self.target.written_for.is_none();
        let computed = self.dataset(dataset).computed.iter();
        let computed = computed.filter(|(name, _)| check.texts().iter().any(|(_, text)| text.contains(name)));
        let sql: Vec<&str> = check.sql().chain(computed.map(|(_, sql)| sql.as_str())).collect();
        let differences =
            sql.into_iter().filter(|_| is_in_doubt).map(dialect_gaps::differences).collect::<Result<Vec<_>>>()?;
        for difference in differences.concat().into_iter().collect::<IndexSet<_>>() {
            check = check.differing(difference);
        }
        Ok(check)
    }

    /// Adds what came of reading `item`, or lists why nothing did.
    pub fn add(&mut self, dataset: &str, item: Element, what: &str, read: Result<(Label, Vec<CheckWithSeverity>)>) {
        let read = read.and_then(|(label, checks)| {
            let reviewed =
                |each: CheckWithSeverity| Ok(CheckWithSeverity { check: self.reviewed(dataset, each.check)?, ..each });
            Ok((label, checks.into_iter().map(reviewed).collect::<Result<Vec<_>>>()?))
        });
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
            let suffix = check.id_suffix.as_ref().map(|suffix| format!(".{suffix}")).unwrap_or_default();
            let id = format!("{}{suffix}{}", label.id, if has_both && only_warns { ".warn" } else { "" });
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
        if item.line() == 0 { self.file.clone() } else { format!("{}:{}", self.file, item.line()) }
    }
}
