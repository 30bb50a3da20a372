//! `rowcall` without a command: the terminal interface, or a report where there is no terminal.

use std::io::IsTerminal;
use std::path::{Path, PathBuf};

use super::beside::{self, Covering};
use super::check;
use super::common::{Exit, Globals, ReadArgs, with_progress};
use crate::error::{Result, fail};
use crate::runtime::Progress;
use crate::source::{is_local, is_table};
use crate::suggest::{self, Purpose};
use crate::suite::{ReadFlags, Suite};
use crate::tui::{self, Flags, Launch, Subject};

pub fn has_terminal() -> bool {
    std::io::stdout().is_terminal() && std::env::var_os("TERM").is_none_or(|term| term != "dumb")
}

fn is_missing(path: &Path) -> bool {
    is_local(&path.to_string_lossy()) && !path.exists()
}

pub fn launch(subject: Subject, flags: Flags, globals: &Globals) -> Result<Exit> {
    tui::open(Launch { subject, overrides: globals.overrides(), now: globals.now, flags }).map(|()| Exit::Passed)
}

/// `program` has the commands that a missing file may be a slip for.
pub fn targets(
    targets: &[PathBuf],
    read: &ReadArgs,
    program: &clap::Command,
    flags: Flags,
    globals: &Globals,
) -> Result<Exit> {
    let is_suite = |path: &Path| {
        path.is_dir() && (!is_table(path) || path.join("rowcall.yaml").exists())
            || path.extension().is_some_and(|end| end.eq_ignore_ascii_case("yaml") || end.eq_ignore_ascii_case("yml"))
    };
    let missing = targets.first().filter(|first| is_missing(first) && first.extension().is_none());
    let commands = program.get_subcommands().map(clap::Command::get_name);
    if let Some(near) = missing.and_then(|first| crate::text::nearest(&first.to_string_lossy(), commands)) {
        fail!("there is no command or file '{}'", targets[0].display(), help = "did you mean `rowcall {near}`?");
    }
    match targets {
        [] => read.refuse().and_then(|()| suite(Path::new("."), flags, globals)),
        [path] if is_suite(path) => read.refuse().and_then(|()| suite(path, flags, globals)),
        _ if targets.iter().any(|path| path.is_file() && is_suite(path)) => fail!("name one suite, or data files only"),
        // `--read` is for files that no suite reads.
        _ => match read.refuse().ok().and_then(|()| beside::covering(targets, globals)) {
            Some(covering) => covered_files(covering, flags, globals),
            None => data_files(targets, read.flags()?, flags, globals),
        },
    }
}

fn covered_files(Covering { mut suite, datasets, notice }: Covering, flags: Flags, globals: &Globals) -> Result<Exit> {
    if has_terminal() {
        return launch(Subject::Covered { suite, datasets, notice }, flags, globals);
    }
    crate::runtime::output::tell(notice);
    suite.checks.retain(|check| datasets.contains(&check.dataset));
    check::suite(&suite, &suite.file, &Default::default(), globals)
}

pub fn suite(path: &Path, flags: Flags, globals: &Globals) -> Result<Exit> {
    let suite = globals.load(path)?;
    if has_terminal() {
        launch(Subject::Suite(suite), flags, globals)
    } else {
        check::suite(&suite, path, &Default::default(), globals)
    }
}

fn data_files(data: &[PathBuf], read: ReadFlags, flags: Flags, globals: &Globals) -> Result<Exit> {
    if let Some(missing) =
        data.iter().find(|path| is_missing(path) && !path.to_string_lossy().contains(['*', '?', '[']))
    {
        fail!("there is no file or folder {}", missing.display());
    }
    let file = PathBuf::from("rowcall.yaml");
    let (paths, suite_file, now) = (data.to_vec(), file.clone(), globals.clock());
    let write = move |progress: &Progress| suggest::suite(&paths, &read, &suite_file, Purpose::Explore, now, progress);
    if has_terminal() {
        return launch(Subject::Suggested { file, data: data.to_vec(), write: Box::new(write) }, flags, globals);
    }
    let suite = Suite::parse(&with_progress(write)?, &file, &globals.overrides())?;
    if file.exists() {
        crate::runtime::output::tell("These are suggested checks; those of rowcall.yaml are not run.");
    }
    check::suite(&suite, Path::new("."), &Default::default(), globals)
}
