//! The table function, or subquery, by which DuckDB reads a dataset's files.

use std::collections::HashSet;
use std::fmt::Display;
use std::path::{Path, PathBuf};

use super::remote::is_url;
use super::shape::Shape;
use crate::error::{Result, fail};
use crate::plan::Field;
use crate::sql::print::duckdb::{identifier, literal, literals, type_name};

/// Up to this many files are always listed. More become a glob, where one matches exactly them.
const LISTED_FILES: usize = 8;
const LINE: usize = 100;

/// How DuckDB reads one file, whatever its path.
#[derive(Clone, PartialEq)]
pub struct ReadCall {
    function: &'static str,
    options: Vec<String>,
    /// The list whose elements are the rows, where the function returns what wraps them.
    records: Option<String>,
    /// An expression for each column.
    pub values: Vec<String>,
    /// Whether the function also returns columns that are no fields, or returns them in another order.
    pub has_other_columns: bool,
    /// For the functions that would otherwise go by the file's extension.
    pub compression: Option<&'static str>,
    pub limit: Option<u64>,
    /// The condition on the function's rows.
    pub filter: Option<String>,
    /// Whether the function takes one plain path, and no options.
    takes_one_file: bool,
    /// Files share a call only if this is equal too.
    pub signature: String,
}

impl ReadCall {
    pub fn new(function: &'static str) -> Self {
        Self {
            function,
            options: Vec::new(),
            records: None,
            values: Vec::new(),
            has_other_columns: false,
            compression: None,
            limit: None,
            filter: None,
            takes_one_file: false,
            signature: String::new(),
        }
    }

    pub fn option(&mut self, name: &str, value: impl Display) {
        self.options.push(format!("{name} = {value}"));
    }

    /// For a function that takes one file, and this after it.
    pub fn argument(&mut self, value: String) {
        self.options.push(value);
        self.takes_one_file = true;
    }

    pub fn columns(&mut self, types: &[(String, String)]) {
        let types: Vec<String> = types.iter().map(|(name, ty)| format!("{}: {}", literal(name), literal(ty))).collect();
        self.option("columns", format!("{{{}}}", filled(&types).trim_start()));
    }

    /// As [`ReadCall::columns`], for records in a list that these keys lead to.
    pub fn records_in(&mut self, keys: &[String], types: &[(String, String)]) {
        let Some((outermost, inner)) = keys.split_first() else { return self.columns(types) };
        let members: Vec<String> = types.iter().map(|(name, ty)| format!("{} {ty}", identifier(name))).collect();
        let list = format!("STRUCT({})[]", members.join(", "));
        let ty = inner.iter().rev().fold(list, |ty, key| format!("STRUCT({} {ty})", identifier(key)));
        self.columns(&[(outermost.clone(), ty)]);
        self.records = Some(keys.iter().map(|key| identifier(key)).collect::<Vec<_>>().join("."));
    }

    fn has_option(&self, name: &str) -> bool {
        self.options.iter().any(|option| option.split(' ').next() == Some(name))
    }
}

/// Joins the calls, each of which has a value for each field.
pub fn relation(fields: &[Field], calls: Vec<(&Path, ReadCall)>) -> Result<String> {
    check_names(fields.iter().map(|field| field.name.as_str()))?;
    let mut groups: Vec<(ReadCall, Vec<&Path>)> = Vec::new();
    for (path, mut call) in calls {
        let implied = match path.extension().and_then(|extension| extension.to_str()) {
            Some("gz") => "gzip",
            Some("zst") => "zstd",
            _ => "none",
        };
        if let Some(compression) = call.compression.take().filter(|compression| *compression != implied) {
            call.option("compression", literal(if compression == "none" { "uncompressed" } else { compression }));
        }
        if path.to_string_lossy().contains('=') && !call.has_option("hive_partitioning") && !call.takes_one_file {
            call.option("hive_partitioning", false);
        }
        match groups.last_mut() {
            Some((last, paths)) if *last == call && call.limit.is_none() && !call.takes_one_file => paths.push(path),
            _ => groups.push((call, vec![path])),
        }
    }
    let mut selects = Vec::new();
    for (call, paths) in &groups {
        let files = if call.takes_one_file { literal(&paths[0].to_string_lossy()) } else { paths_argument(paths)? };
        let arguments: Vec<String> = [files].into_iter().chain(call.options.clone()).collect();
        let function = match arguments.join(", ") {
            arguments if arguments.len() <= LINE => format!("{}({arguments})", call.function),
            _ => format!("{}(\n{})", call.function, filled(&arguments)),
        };
        let function = match &call.records {
            Some(list) => format!("(SELECT UNNEST({list}, max_depth := 2) FROM {function})"),
            None => function,
        };
        let item = |(value, field): (&String, &Field)| match identifier(&field.name) {
            name if name == *value => name,
            name => format!("{value} AS {name}"),
        };
        let items: Vec<String> = call.values.iter().zip(fields).map(item).collect();
        let is_plain = !call.has_other_columns && items == call.values;
        if is_plain && call.limit.is_none() && groups.len() == 1 {
            return Ok(function);
        }
        let items = if is_plain { " *".to_owned() } else { filled(&items).replacen("   ", "", 1) };
        let filter = call.filter.as_ref().map_or(String::new(), |filter| format!("\n  WHERE {filter}"));
        let select = format!("  SELECT{items}\n  FROM {function}{filter}");
        selects.push(match call.limit {
            Some(rows) if groups.len() > 1 => format!("  ({}\n  LIMIT {rows})", select.trim_start()),
            Some(rows) => format!("{select}\n  LIMIT {rows}"),
            None => select,
        });
    }
    Ok(format!("(\n{}\n)", selects.join("\n  UNION ALL\n")))
}

pub fn nested_type_name(shape: &Shape) -> String {
    let members = |shape: &Shape, with_names: bool| {
        let name = |name: &str| if with_names { identifier(name) + " " } else { String::new() };
        Vec::from_iter(shape.children().iter().map(|child| name(&child.name) + &nested_type_name(&child.shape)))
            .join(", ")
    };
    match shape {
        Shape::Struct(_) => format!("STRUCT({})", members(shape, true)),
        Shape::List(element) => format!("{}[]", nested_type_name(element)),
        Shape::Map(entry) => format!("MAP({})", members(entry, false)),
        _ => type_name(&Field { storage: shape.ty().1, ..Field::new("", shape.ty().0) }),
    }
}

/// Indented lines with as many of the items on each as fit.
fn filled(items: &[String]) -> String {
    let mut lines: Vec<String> = Vec::new();
    for item in items {
        match lines.last_mut() {
            Some(line) if line.len() + item.len() <= LINE => line.extend([", ", item]),
            _ => lines.push(format!("    {item}")),
        }
    }
    lines.join(",\n")
}

pub fn check_names<'a>(names: impl Iterator<Item = &'a str>) -> Result<()> {
    let mut seen = HashSet::new();
    for name in names {
        if !seen.insert(name.to_ascii_lowercase()) {
            fail!("it can't tell the column '{name}' from another that differs only by letter case");
        }
        if name.contains('\0') {
            fail!("a column's name has a NUL character");
        }
    }
    Ok(())
}

fn paths_argument(paths: &[&Path]) -> Result<String> {
    let mut patterns = Vec::new();
    for path in paths {
        match path.to_str() {
            Some(text) if is_url(text) && text.starts_with("http") => patterns.push(text.to_owned()),
            // DuckDB splits a glob at backslashes too.
            Some(text) if !(text.contains('\\') && text.contains(['*', '?', '['])) => patterns.push(escaped(text)),
            _ => fail!("it can't spell the path {}", path.display()),
        }
    }
    Ok(match shared_glob(paths) {
        Some(pattern) => literal(&pattern),
        None => literals(&patterns),
    })
}

fn escaped(path: &str) -> String {
    path.replace('[', "[[]").replace('*', "[*]").replace('?', "[?]")
}

/// A glob that matches these files and no others.
fn shared_glob(paths: &[&Path]) -> Option<String> {
    let first = paths.first().filter(|first| paths.len() > LISTED_FILES && first.is_absolute())?;
    let mut pattern = PathBuf::new();
    for (depth, part) in first.iter().enumerate() {
        let part = part.to_str()?;
        let others = || paths.iter().filter_map(|path| path.iter().nth(depth)?.to_str());
        if others().all(|other| other == part) {
            pattern.push(escaped(part));
            continue;
        }
        let prefix = part
            .split_inclusive(['=', '-', '_'])
            .next()
            .filter(|prefix| others().all(|other| other.starts_with(prefix)));
        let suffix =
            part.rfind('.').map(|dot| &part[dot..]).filter(|suffix| others().all(|other| other.ends_with(suffix)));
        pattern.push(format!("{}*{}", escaped(prefix.unwrap_or_default()), escaped(suffix.unwrap_or_default())));
    }
    let pattern = pattern.to_str()?;
    let matches: Vec<PathBuf> = glob::glob(pattern).ok()?.collect::<Result<_, _>>().ok()?;
    matches.iter().eq(paths.iter().copied()).then(|| pattern.to_owned())
}
