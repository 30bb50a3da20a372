//! `rowcall diff`. It writes a suite with one `data_diff` check, and runs that.

use std::path::{Path, PathBuf};

use super::common::{Exit, Globals, ReadArgs, parse_pair};
use super::{check, failed_rows, open};
use crate::error::{Error, Result, fail};
use crate::outcome::Status;
use crate::plan::Dialect;
use crate::runtime::output;
use crate::suite::Suite;
use crate::suite::document::{NewCheck, NewDataset, NewSuite, escape_variables};
use crate::text::suggestion;
use crate::yaml::{self, Content, Emitter, Kind, Node, Yaml};
use crate::{suggest, tui};

const CHECK_ID: &str = "diff";

#[derive(Debug, clap::Args)]
pub struct Args {
    /// A file, a folder, a glob, or a dataset of the suite
    old: String,
    /// The same, for the other side
    new: String,
    /// A field that pairs the rows; may be repeated [default: the dataset's key, or one that it finds]
    #[arg(long, value_name = "FIELD", value_delimiter = ',')]
    key: Vec<String>,
    /// Compare whole rows, and look for no key
    #[arg(long, conflicts_with = "key")]
    no_key: bool,
    /// Compare only this field; may be repeated
    #[arg(long, value_name = "FIELD", value_delimiter = ',')]
    field: Vec<String>,
    /// Leave out this field; may be repeated
    #[arg(long, value_name = "FIELD", value_delimiter = ',', conflicts_with = "field")]
    ignore: Vec<String>,
    /// A column that only one side has, and that is not ignored, is an error
    #[arg(long)]
    same_columns: bool,
    /// A field of OLD, and its name in NEW; may be repeated
    #[arg(long, value_name = "FIELD=NAME", value_parser = parse_pair)]
    rename: Vec<(String, String)>,
    /// How far apart a field's values may be, as in total=0.01, rate=1% or placed_at=1s; may be repeated
    #[arg(long, value_name = "FIELD=AMOUNT", value_parser = parse_pair)]
    tolerance: Vec<(String, String)>,
    /// Spaces round text don't count
    #[arg(long)]
    trim: bool,
    /// Letter case doesn't count
    #[arg(long)]
    ignore_case: bool,
    /// The kinds of difference that fail [default: all]
    #[arg(long, value_name = "KIND", value_delimiter = ',', value_parser = ["added", "removed", "changed"])]
    changes: Vec<String>,
    /// Compare only the rows that meet this SQL condition, on both sides
    #[arg(long, value_name = "SQL")]
    filter: Option<String>,
    /// The suite whose datasets OLD and NEW may name [default: the one in this folder]
    #[arg(long, value_name = "SUITE")]
    suite: Option<PathBuf>,
    /// In place of a report, write all differences to this file, or as CSV to standard output for -
    #[arg(long, value_name = "FILE")]
    rows: Option<PathBuf>,
    /// In place of a report, print the SQL that returns the differences
    #[arg(long, value_name = "DIALECT", num_args = 0..=1, require_equals = true, ignore_case = true)]
    #[arg(value_parser = failed_rows::dialects(), conflicts_with = "rows")]
    sql: Option<Option<Dialect>>,
    #[command(flatten)]
    read: ReadArgs,
    /// Let a warning fail the run too
    #[arg(long)]
    strict: bool,
    /// The report's form. With it, there is no interface
    #[arg(long, value_enum)]
    format: Option<super::reports::Format>,
    /// Write the check as a suite to this file, for `rowcall explain` and the other commands, and run nothing
    #[arg(long, value_name = "FILE", conflicts_with_all = ["rows", "sql", "suite"])]
    save: Option<PathBuf>,
    #[command(flatten)]
    interface: tui::Flags,
}

pub fn run(args: &Args, globals: &Globals) -> Result<Exit> {
    let (file, text, id) = suite_text(args, globals)?;
    // The lines are those of a text that the user has never seen.
    let suite = Suite::parse(&text, &file, &globals.overrides()).map_err(Error::without_location)?;
    if args.save.is_some() {
        output::write_text(&file, false, &text)?;
        output::tell(format_args!("wrote the check '{id}' to {}", file.display()));
        return Ok(Exit::Passed);
    }
    if args.rows.is_some() || args.sql.is_some() {
        return print_differences(args, &suite, &id, globals);
    }
    if open::has_terminal() && args.format.is_none() {
        let data = [&args.old, &args.new].map(PathBuf::from).to_vec();
        let subject = tui::Subject::Suggested { file, data, write: Box::new(move |_| Ok(text.clone())) };
        return open::launch(subject, args.interface.clone(), globals);
    }
    check::suite(&suite, Path::new(""), &check::Flags::only(id, args.format.unwrap_or_default(), args.strict), globals)
}

fn print_differences(args: &Args, suite: &Suite, id: &str, globals: &Globals) -> Result<Exit> {
    let check = globals.run_one(suite, id)?;
    check.outcome.notes.iter().for_each(|note| output::tell(format_args!("note: {note}")));
    let exit = match (args.sql, &args.rows) {
        (Some(dialect), _) => failed_rows::print_sql(&check, dialect)?,
        (None, rows) => {
            let to = failed_rows::RowsArgs::to(rows.clone().filter(|file| file != Path::new("-")));
            failed_rows::write_rows(&to, || Ok(check.clone()))?
        }
    };
    let fails = check.outcome.failed_rows > Some(0) || args.strict && check.outcome.status == Status::Warn;
    Ok(if exit == Exit::Passed && fails { Exit::Failed } else { exit })
}

fn is_path(typed: &str) -> bool {
    Path::new(typed).exists() || typed == "-" || typed.contains(['*', '?', '[']) || typed.contains("://")
}

/// The suite whose datasets the sides name, if they do.
fn named_suite(args: &Args, globals: &Globals) -> Result<Option<Suite>> {
    let has_suite_here = ["rowcall.yaml", "rowcall.yml"].iter().any(|name| Path::new(name).exists());
    match (&args.suite, [&args.old, &args.new].into_iter().find(|typed| !is_path(typed))) {
        (Some(suite), _) => globals.load(suite).map(Some),
        (None, Some(_)) if has_suite_here => globals.load(Path::new(".")).map(Some),
        (None, Some(missing)) => {
            fail!("there is no file or folder {missing}", help = "for a dataset, name its suite with --suite")
        }
        (None, None) => Ok(None),
    }
}

/// The names of the two sides, and a new dataset for each that is not among `known`.
fn sides(args: &Args, known: &[&str], file: &Path) -> Result<(Vec<String>, Vec<NewDataset>)> {
    let (typed, read) = ([args.old.as_str(), args.new.as_str()], args.read.flags()?);
    let mut wanted = typed.map(|typed| suggest::dataset_name(Path::new(crate::source::without_query(typed))));
    if wanted[0] == wanted[1] || typed.iter().any(|typed| *typed == "-" || typed.starts_with("/dev/")) {
        wanted = ["old", "new"].map(String::from);
    }
    let (mut names, mut datasets) = (Vec::new(), Vec::new());
    for (typed, mut name) in typed.into_iter().zip(wanted) {
        if known.contains(&typed) {
            names.push(typed.to_owned());
            continue;
        }
        if !is_path(typed) {
            fail!(
                "there is no file, folder or dataset '{typed}'",
                help = "{}",
                suggestion(typed, known.iter().copied())
            );
        }
        while known.iter().any(|other| other.eq_ignore_ascii_case(&name)) {
            name.push_str("_file");
        }
        let is_local = typed != "-" && !typed.contains("://");
        let path = if is_local { suggest::path_in_suite(Path::new(typed), file)? } else { typed.into() };
        let mut settings = vec![("path", Yaml::Text(escape_variables(&path.to_string_lossy(), &[])))];
        settings.extend((!read.entries.is_empty()).then(|| ("read", Yaml::map(read.entries.clone()))));
        names.push(name.clone());
        datasets.push(NewDataset { name, settings, ..NewDataset::default() });
    }
    if datasets.is_empty() {
        args.read.refuse()?;
    }
    Ok((names, datasets))
}

/// The suite's file, which need not exist, its text, and the id of its check.
fn suite_text(args: &Args, globals: &Globals) -> Result<(PathBuf, String, String)> {
    let check = |id: &str, target: &str| NewCheck { comments_above: Vec::new(), keys: check_keys(args, id, target) };
    let Some(suite) = named_suite(args, globals)? else {
        let file = args.save.clone().unwrap_or("rowcall.yaml".into());
        let (names, mut datasets) = sides(args, &[], &file)?;
        datasets[0].checks.push(check(CHECK_ID, &names[1]));
        let text = NewSuite { datasets, ..NewSuite::default() }.write(&file).text().to_owned();
        return Ok((file, text, CHECK_ID.to_owned()));
    };
    let file = &suite.file;
    if args.save.is_some() {
        fail!("--save is for two files", help = "add a data_diff check to {}", file.display());
    }
    let known: Vec<&str> = suite.datasets.iter().map(|dataset| dataset.name.as_str()).collect();
    let (names, datasets) = sides(args, &known, file)?;
    let mut id = CHECK_ID.to_owned();
    while suite.checks.iter().any(|check| check.id == id) {
        id.push('_');
    }
    // The tree is written out afresh, which an edit of the text can't do under an anchor or on one line.
    let root = yaml::parse(&yaml::read(file)?, &file.display().to_string())?;
    let Yaml::Block(mut settings) = rewritten(&root) else { return Err(Error::internal("a suite is no map")) };
    let Some((_, Yaml::Block(all))) = settings.iter_mut().find(|(key, _)| key == "datasets") else {
        fail!("{} has no datasets of its own", file.display(), help = "name the file that has them with --suite");
    };
    all.extend(datasets.into_iter().map(|new| (new.name, Yaml::Block(owned(new.settings)))));
    if all.iter().all(|(name, _)| *name != names[0]) {
        fail!("'{}' is in another file than {}", names[0], file.display(), help = "name that file with --suite");
    }
    for (name, dataset) in all {
        let Yaml::Block(keys) = dataset else { continue };
        keys.retain(|(key, _)| key != "checks" && key != "use");
        keys.extend((*name == names[0]).then(|| ("checks".to_owned(), Yaml::List(vec![check(&id, &names[1]).keys]))));
    }
    let mut emitter = Emitter::new(1);
    settings.iter().for_each(|(key, value)| emitter.entry(0, key, value));
    Ok((file.clone(), emitter.finish(), id))
}

fn owned(entries: Vec<(&str, Yaml)>) -> Vec<(String, Yaml)> {
    entries.into_iter().map(|(key, value)| (key.to_owned(), value)).collect()
}

fn rewritten(node: &Node) -> Yaml {
    match &node.content {
        Content::Scalar(text, Kind::Text) => Yaml::text(text),
        Content::Scalar(text, _) => Yaml::plain(text),
        Content::List(items) => Yaml::List(items.iter().map(rewritten).collect()),
        Content::Map(entries) => Yaml::Block(entries.iter().map(|it| (it.key.clone(), rewritten(&it.value))).collect()),
    }
}

fn check_keys(args: &Args, id: &str, target: &str) -> Yaml {
    let list = |names: &[String]| (!names.is_empty()).then(|| Yaml::texts(names));
    let pairs = |pairs: &[(String, String)]| {
        (!pairs.is_empty()).then(|| Yaml::map(pairs.iter().map(|(name, value)| (name.as_str(), Yaml::text(value)))))
    };
    let flag = |is_set: bool| is_set.then(|| Yaml::plain(true));
    let keys = [
        ("id", Some(Yaml::text(id))),
        ("rule", Some(Yaml::plain("data_diff"))),
        ("target", Some(Yaml::map([("dataset", Yaml::text(target))]))),
        ("key", list(&args.key).or(args.no_key.then(|| Yaml::List(Vec::new())))),
        ("find_key", flag(args.key.is_empty() && !args.no_key)),
        ("fields", list(&args.field)),
        ("ignore", list(&args.ignore)),
        ("same_columns", flag(args.same_columns)),
        ("rename", pairs(&args.rename)),
        ("tolerance", pairs(&args.tolerance)),
        ("trim", flag(args.trim)),
        ("ignore_case", flag(args.ignore_case)),
        ("changes", list(&args.changes)),
        ("filter", args.filter.as_deref().map(Yaml::text)),
    ];
    Yaml::Block(keys.into_iter().filter_map(|(name, value)| Some((name.to_owned(), value?))).collect())
}
