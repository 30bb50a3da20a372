//! `rowcall import`.

use std::path::{Path, PathBuf};

use super::common::{Exit, Globals, without_passwords};
use crate::error::{Result, fail};
use crate::import::{Target, import, manifest_at, profile_connection};
use crate::plan::{Connection, Dialect};
use crate::runtime::output::{self, tell};
use crate::suite::Suite;
use crate::text::{counted, printable};

#[derive(Debug, clap::Args)]
pub struct Args {
    /// A dbt project or its manifest.json, dbt schema files, SodaCL files, Soda contracts or ODCS contracts
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Where to look for a file named after each table
    #[arg(long, value_name = "FOLDER", default_value = ".")]
    data: PathBuf,
    /// Check the tables in a warehouse, through the connection of this name in --suite or in dbt's profile
    #[arg(long, value_name = "NAME", conflicts_with = "data")]
    connection: Option<String>,
    /// The suite that has the connection; by default rowcall.yaml, if it has one of that name
    #[arg(long, value_name = "FILE", requires = "connection")]
    suite: Option<PathBuf>,
    /// The dialect that the checks' SQL is written in; by default that of a dbt project
    #[arg(long, value_name = "DIALECT", value_parser = parse_dialect)]
    written_for: Option<Dialect>,
    /// Write the suite here, rather than print it
    #[arg(long, short, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Replace the output file if it exists
    #[arg(long, requires = "output")]
    force: bool,
}

pub fn run(args: Args, _globals: &Globals) -> Result<Exit> {
    let connection = args.connection.as_ref().map(|name| connection(name, &args)).transpose()?;
    let target = Target { connection: connection.as_ref().map(without_passwords), written_for: args.written_for };
    let imported =
        import(&args.files, &args.data, args.output.as_deref().unwrap_or(Path::new("rowcall.yaml")), target)?;
    for line in &imported.left_out {
        tell(format_args!("not imported: {}", printable(line)));
    }
    if imported.checks == 0 {
        fail!("there is no check to import, so no suite was written");
    }
    match &args.output {
        Some(file) => output::write_text(file, args.force, &imported.suite)?,
        None => output::print(&imported.suite)?,
    }
    for (dataset, path) in &imported.without_data {
        tell(format_args!("no file for {dataset} was found under {}; the suite expects {path}", args.data.display()));
    }
    let rest = match imported.left_out.len() {
        0 => String::new(),
        count => format!(", and left out {count}, listed above and at the top of the suite"),
    };
    if imported.inexact_checks > 0 {
        let checks = counted(imported.inexact_checks as u64, "check");
        tell(format_args!("{checks} can give another verdict here; a comment above each says when"));
    }
    tell(format_args!("Imported {}{rest}.", counted(imported.checks as u64, "check")));
    Ok(Exit::Passed)
}

fn connection(name: &str, args: &Args) -> Result<Connection> {
    let in_suite = Suite::connection_named(args.suite.as_deref().unwrap_or(Path::new(".")), name);
    let Some(manifest) =
        args.files.iter().find_map(|path| manifest_at(path)).filter(|_| in_suite.is_err() && args.suite.is_none())
    else {
        return in_suite.map_err(|error| {
            if args.suite.is_some() {
                error
            } else {
                error.with_help("name the suite that has the connection with --suite")
            }
        });
    };
    match profile_connection(&manifest, name)? {
        Some(connection) => Ok(connection),
        None => fail!(
            "neither rowcall.yaml nor a profile of dbt has a connection '{name}'",
            help = "name the suite that has it with --suite, or the folder of profiles.yml with DBT_PROFILES_DIR"
        ),
    }
}

fn parse_dialect(name: &str) -> Result<Dialect, String> {
    Dialect::named(name).ok_or_else(|| format!("write one of {}", Dialect::ALL.map(Dialect::name).join(", ")))
}
