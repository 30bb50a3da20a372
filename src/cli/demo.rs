//! `rowcall demo`: unpacks the sample shop, which the binary carries, and opens it.

use std::io::Write;
use std::path::{Path, PathBuf};

use super::common::{Exit, Globals};
use crate::error::io_cause;
use crate::error::{Error, Result, fail};
use crate::runtime::output::{self, tell};

macro_rules! sample {
    ($($name:literal),*) => { [$(($name, include_bytes!(concat!("../../sample-data/", $name)))),*] };
}

const SUITE: &str = "rowcall.yaml";
/// The suite comes last, so that a folder which has it has the rest too.
const FILES: [(&str, &[u8]); 7] = sample!(
    "customers.csv",
    "orders.csv",
    "payments.csv",
    "products.csv",
    "visits.csv",
    "warehouse_orders.parquet",
    "rowcall.yaml"
);

#[derive(Debug, clap::Args)]
pub struct Args {
    /// Where to put the sample; files that are there already are kept
    #[arg(default_value = "rowcall-demo")]
    folder: PathBuf,
    #[command(flatten)]
    interface: crate::tui::Flags,
}

pub fn run(args: Args, globals: &Globals) -> Result<Exit> {
    unpack(&args.folder)?;
    super::open::suite(&args.folder, args.interface, globals)
}

fn unpack(folder: &Path) -> Result<()> {
    let name = folder.display();
    if folder.is_file() {
        fail!("{name} is a file", help = "name a folder for the sample");
    }
    let missing: Vec<_> = FILES.iter().filter(|(file, _)| folder.join(file).symlink_metadata().is_err()).collect();
    let is_as_shipped =
        |(file, content): &(&str, &[u8])| std::fs::read(folder.join(file)).is_ok_and(|found| found == *content);
    if !missing.is_empty() && missing.len() < FILES.len() && !FILES.iter().any(is_as_shipped) {
        let taken = FILES.iter().map(|(file, _)| *file).find(|file| folder.join(file).exists()).unwrap_or(SUITE);
        fail!("{name} has a {taken} that is not the sample's", help = "name another folder");
    }
    std::fs::create_dir_all(folder)
        .map_err(|error| Error::new(format!("can't create {name}: {}", io_cause(&error))))?;
    for (file, content) in &missing {
        let path = folder.join(file);
        output::write_file(&path, false, |out| {
            out.write_all(content).map_err(|error| Error::new(io_cause(&error)).within(path.display()))
        })?;
    }
    match missing.len() {
        0 => tell(format_args!("Opening the sample that is in {name} already.")),
        _ => tell(format_args!("Unpacked the sample into {name}.")),
    }
    Ok(())
}
