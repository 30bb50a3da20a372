//! The reports of one run: one on standard output, and any number in files.

use std::io::{IsTerminal, Write};
use std::path::{Path, PathBuf};

use clap::ValueEnum;

use super::common::with_progress;
use crate::error::{Error, Result, fail};
use crate::report::{self, Report};
use crate::run::Run;
use crate::runtime::output::{self, Pending};
use crate::suite::Suite;

#[derive(Clone, Copy, Debug, Default, ValueEnum)]
pub enum Format {
    #[default]
    Text,
    Json,
    Junit,
    Markdown,
    Html,
}

#[derive(Debug, Default, clap::Args)]
#[group(skip)]
pub struct ReportFlags {
    /// Also write a report to a file, which it replaces, as in html=report.html; may be repeated
    #[arg(long = "report", value_name = "FORMAT=FILE", value_parser = parse_report)]
    reports: Vec<(Format, PathBuf)>,
}

/// They are made before the run, so that a wrong path is known at once.
pub struct ReportFiles<'a>(Vec<(Format, &'a Path, Pending<'a>)>);

fn parse_report(text: &str) -> Result<(Format, PathBuf), String> {
    let parsed = text.split_once('=').filter(|(_, file)| !file.is_empty());
    parsed.and_then(|(format, file)| Some((Format::from_str(format, true).ok()?, file.into()))).ok_or_else(|| {
        let names = Format::value_variants().iter().filter_map(Format::to_possible_value);
        format!(
            "write one of {}, then =, then a file",
            Vec::from_iter(names.map(|name| name.get_name().to_owned())).join(", ")
        )
    })
}

/// Refuses an output that is also another output, the suite, or a dataset's file.
pub fn require_own_files<'a>(suite: &Suite, outputs: impl Iterator<Item = &'a Path>) -> Result<()> {
    let data = suite.datasets.iter().filter_map(|dataset| Some(suite.folder().join(dataset.path()?)));
    let mut taken: Vec<PathBuf> = data.chain([suite.file.clone()]).map(|path| output::identity(&path)).collect();
    let inputs = taken.len();
    for path in outputs.filter(|path| !output::is_device(path) && !path.is_dir()) {
        let own = output::identity(path);
        match taken.iter().position(|other| *other == own) {
            Some(at) if at < inputs => fail!("{} is read by this run", path.display(), help = "write to another file"),
            Some(_) => fail!("{} is named for two outputs", path.display(), help = "give each its own file"),
            None => taken.push(own),
        }
    }
    Ok(())
}

impl ReportFlags {
    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        self.reports.iter().map(|(_, path)| path.as_path())
    }

    pub fn create(&self) -> Result<ReportFiles<'_>> {
        let files =
            self.reports.iter().map(|(format, path)| Ok((*format, path.as_path(), Pending::create(path, true)?)));
        files.collect::<Result<_>>().map(ReportFiles)
    }
}

impl ReportFiles<'_> {
    /// `printed` goes to standard output, and `suite` is what the user named the suite by, if anything.
    pub fn write(self, run: &Run, printed: Option<Format>, suite: &Path, is_strict: bool) -> Result<()> {
        let argument = format!(" {}", shell_words::quote(&suite.to_string_lossy()));
        let argument = (!suite.as_os_str().is_empty()).then_some(if suite == Path::new(".") { "" } else { &argument });
        let gather = |contents| with_progress(|progress| Report::gather(run, contents, progress));
        let render = |format: Format, colour: bool| match format {
            Format::Text => report::text::render(&gather(report::text::CONTENTS), argument, colour),
            Format::Json => report::json::render(&gather(report::json::CONTENTS)),
            Format::Junit => report::junit::render(&gather(report::junit::CONTENTS), is_strict),
            Format::Markdown => report::markdown::render(&gather(report::markdown::CONTENTS)),
            Format::Html => with_progress(|progress| report::html::Page::gather(run, progress)).to_string(),
        };
        let colour =
            std::io::stdout().is_terminal() && std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty());
        printed.into_iter().try_for_each(|format| output::print(&render(format, colour)))?;
        for (format, path, mut pending) in self.0 {
            let written = pending.file().write_all(render(format, false).as_bytes());
            written.map_err(|error| Error::io(format_args!("can't write {}", path.display()), &error))?;
            Pending::keep_all(vec![pending])?;
        }
        Ok(())
    }
}
