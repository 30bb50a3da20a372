//! The one file of a zip archive that holds the data.

use std::io::BufReader;
use std::path::{Path, PathBuf};

use super::bytes::Bytes;
use super::context::ReadContext;
use super::folders::{is_document, is_hidden};
use super::format;
use super::names::{listed, quoted};
use crate::error::{Error, Result, fail, invalid};
use crate::plan::Format;
use crate::text::suggestion;

fn damaged(cause: impl std::fmt::Display) -> Error {
    invalid!("the zip file is cut off or damaged ({cause})", help = "fetch or export it again")
}

/// The member, and its name. `None` for what is no zip archive, or is a workbook.
pub fn unpack(
    bytes: &Bytes,
    path: &Path,
    context: &ReadContext,
    notes: &mut Vec<String>,
) -> Result<Option<(Bytes, PathBuf)>> {
    let is_named_zip = path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("zip"));
    let is_workbook = !is_named_zip && context.options.format.or(format::of_name(path)) == Some(Format::Xlsx);
    if is_workbook || !matches!(bytes.read_up_to(0, 4)?[..], [b'P', b'K', 3, 4] | [b'P', b'K', 5, 6]) {
        return Ok(None);
    }
    bytes.prefetch_all();
    let mut archive = zip::ZipArchive::new(BufReader::with_capacity(1 << 16, bytes.reader())).map_err(damaged)?;
    let names: Vec<String> =
        archive.file_names().map(|name| name.map(String::from)).collect::<Result<_, _>>().map_err(damaged)?;
    if names.iter().any(|name| name == "[Content_Types].xml" || name == "xl/workbook.xml") {
        return Ok(None);
    }
    let is_file =
        |name: &&String| !name.ends_with('/') && !name.split('/').any(|part| is_hidden(part) || part == "__MACOSX");
    let data: Vec<&String> = names.iter().filter(is_file).filter(|name| !is_document(Path::new(name))).collect();
    let chosen = match (&context.options.member, &data[..]) {
        (Some(wanted), _) => member_named(wanted, &names, &data)?,
        (None, [only]) => *only,
        (None, []) => fail!("the zip file holds no data file"),
        (None, _) => fail!("the zip file holds {}", listed(&data), help = "choose one with read.member"),
    };
    let log = format!("{chosen}-wal");
    if archive.by_name(&log).is_ok_and(|log| log.size() > 0) {
        fail!("{} has its latest rows in {}", quoted(chosen), quoted(&log), help = "unpack both first");
    }
    if context.options.member.is_none() && names.iter().filter(is_file).count() > 1 {
        notes.push(format!("read {} from the zip file (read.member)", quoted(chosen)));
    }
    let index = names.iter().position(|name| name == chosen).unwrap_or_default();
    let packed = archive.by_index_raw(index).map_err(damaged).map(|raw| (raw.encrypted(), raw.compressed_size()))?;
    if packed.0 {
        fail!("the zip file has a password", help = "unpack it first");
    }
    let member = archive.by_index(index).map_err(|error| match error {
        zip::result::ZipError::Io(_) | zip::result::ZipError::InvalidArchive(_) => damaged(error),
        _ => invalid!("{} is not compressed with Deflate", quoted(chosen), help = "unpack it first"),
    })?;
    Ok(Some((format::copy_unpacked(member, bytes, || packed.1.min(bytes.len()), context)?, chosen.into())))
}

/// By its whole name, else by the only name or glob that fits with or without the folders.
fn member_named<'a>(wanted: &str, names: &'a [String], data: &[&'a String]) -> Result<&'a String> {
    if let Some(exact) = names.iter().find(|name| *name == wanted) {
        return Ok(exact);
    }
    let pattern = glob::Pattern::new(wanted).ok();
    let fits = |name: &str| name == wanted || pattern.as_ref().is_some_and(|pattern| pattern.matches(name));
    let fitting: Vec<&String> =
        data.iter().copied().filter(|name| fits(name) || name.rsplit('/').next().is_some_and(fits)).collect();
    match fitting[..] {
        [only] => Ok(only),
        [] => fail!(
            "the zip file has no member '{wanted}'",
            help = "{}",
            suggestion(wanted, data.iter().map(|name| name.as_str()))
        ),
        _ => fail!("read.member fits {}", listed(&fitting), help = "name one of them"),
    }
}
