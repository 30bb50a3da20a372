//! The objects that a URL names, by the same rules as files on a disk.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use futures::future::{join, join_all};
use object_store::path::Path as Key;

use super::address::Cloud;
use super::fault::Fault;
use super::file::open_object;
use super::patience::runtime;
use super::store::{Object, Store};
use crate::error::{Result, fail, invalid};
use crate::runtime::Progress;
use crate::source::folders::{Folders, Selection, data_files, is_hidden};
use crate::source::table_format::{LoggedTable, TableFinder, TableFormat};
use crate::source::{dead_rows, format};

/// Enough of a log's files to tell what kind of table it is.
const LOG_SAMPLE: usize = 100;

pub enum Listed {
    /// In name order, with whether the URL named a folder or a glob.
    Objects(Vec<Object>, bool),
    Delta(Arc<Store>, PathBuf, Selection),
}

/// What is known of a bucket, by URL.
#[derive(Default)]
struct Listing(BTreeMap<String, Object>);

impl Listing {
    fn add(&mut self, objects: Vec<Object>) {
        self.0.extend(objects.into_iter().map(|object| (object.url(), object)));
    }

    fn below(&self, folder: &Path) -> impl Iterator<Item = &str> {
        let prefix = format!("{}/", folder.to_string_lossy().trim_end_matches('/'));
        self.0.range(prefix.clone()..).map_while(move |(url, _)| url.strip_prefix(&prefix))
    }

    fn object(&self, file: &Path) -> Option<&Object> {
        self.0.get(&*file.to_string_lossy())
    }
}

impl Folders for Listing {
    fn is_folder(&self, path: &Path) -> bool {
        self.below(path).next().is_some()
    }

    fn names_in(&self, folder: &Path) -> BTreeSet<String> {
        self.below(folder).filter_map(|rest| rest.split('/').next()).map(str::to_owned).collect()
    }

    fn is_empty(&self, file: &Path) -> bool {
        self.object(file).is_some_and(|object| object.size == 0)
    }

    fn start_of(&self, file: &Path, length: usize) -> Option<Vec<u8>> {
        open_object(self.object(file)?, &Arc::default()).and_then(|bytes| bytes.read_up_to(0, length)).ok()
    }

    fn resolved(&self, path: &Path) -> Option<PathBuf> {
        Some(path.to_owned())
    }
}

fn key_of(text: &str) -> Result<Key> {
    Key::parse(text).map_err(|_| invalid!("the path has an empty part, `.`, `..` or a control character"))
}

pub fn locate(
    (cloud, root, key): (Cloud, &str, &str),
    options: &crate::plan::ReadOptions,
    progress: &Progress,
    (notes, caveats): (&mut Vec<String>, &mut Vec<String>),
) -> Result<Listed> {
    let store = Store::connect(cloud, root, options.anonymous)?;
    let parts: Vec<&str> = key.split_terminator('/').collect();
    let fixed_parts = parts.iter().take_while(|part| !part.contains(['*', '?', '['])).count();
    let (whole, fixed) = (key_of(key)?, key_of(&parts[..fixed_parts].join("/"))?);
    let url_of = |key: &Key| PathBuf::from(format!("{root}/{key}").trim_end_matches('/'));

    // The logs of tables round it are looked for while the object itself is.
    let folders =
        (0..=fixed_parts).map(|depth| parts[..depth].iter().map(|part| format!("{part}/")).collect::<String>());
    let logs =
        folders.flat_map(|folder| TableFormat::ALL.map(|format| key_of(&(folder.clone() + format.log_folder()))));
    let logs: Vec<Key> = logs.collect::<Result<_>>()?;
    let may_be_object = !parts.is_empty() && !key.ends_with('/');
    let head = async { if may_be_object { Some(store.head(&whole).await) } else { None } };
    let (head, logs) =
        runtime()?.block_on(join(head, join_all(logs.iter().map(|log| store.list(log, LOG_SAMPLE, progress)))));
    // A login may read one folder, or only objects whose names it knows.
    let is_refusal = |fault: &Fault| matches!(fault.status, Some(400..=404));
    let mut listing = Listing::default();
    for log in logs {
        listing.add(log.or_else(|fault| if is_refusal(&fault) { Ok(Vec::new()) } else { Err(fault.error) })?);
    }
    let enclosing = TableFinder::new(&listing).enclosing(&url_of(&fixed));
    let only = |object: Object, caveats: &mut Vec<String>| {
        caveats.extend(enclosing.iter().map(LoggedTable::caveat));
        Ok(Listed::Objects(vec![object], false))
    };
    // An empty object may stand for a folder.
    let head = match head {
        Some(Ok(object)) if object.size > 0 => return only(object, caveats),
        Some(Err(fault)) if !is_refusal(&fault) => return Err(fault.error),
        head => head,
    };

    let selection = Selection::new(&url_of(&fixed), &parts[fixed_parts..].join("/"))?;
    let is_glob = fixed_parts < parts.len();
    let is_in_log = parts.contains(&TableFormat::Delta.log_folder());
    match &enclosing {
        Some(table) if table.format == TableFormat::Delta && !is_in_log => {
            return Ok(Listed::Delta(store, table.root.clone(), selection));
        }
        Some(table) if !is_glob => return Err(table.refusal()),
        _ => {}
    }
    let objects = runtime()?.block_on(store.list(&fixed, usize::MAX, progress)).map_err(|fault| fault.error)?;
    log::debug!("listed {} objects below {}", objects.len(), url_of(&fixed).display());
    let mut urls: Vec<PathBuf> = objects.iter().map(|object| object.url().into()).collect();
    urls.retain(|url| selection.holds(url));
    match head {
        _ if !urls.is_empty() => listing.add(objects),
        Some(Ok(object)) => return only(object, caveats),
        Some(Err(fault)) if fault.status != Some(404) && !is_glob => return Err(fault.error),
        _ if is_glob => fail!("it matches no object", help = "check the path"),
        _ => fail!("there is no such object or folder", help = "check the path"),
    }

    let mut finder = TableFinder::new(&listing);
    let places: BTreeSet<&Path> = urls.iter().filter_map(|url| url.parent()).collect();
    for table in places.into_iter().filter_map(|place| finder.enclosing(place)) {
        if table.format == TableFormat::Delta && is_glob && urls.iter().all(|url| url.starts_with(&table.root)) {
            return Ok(Listed::Delta(store, table.root, selection));
        } else if table.format == TableFormat::Delta || !is_glob || selection.holds(&table.root) {
            return Err(table.refusal());
        } else if !caveats.contains(&table.caveat()) {
            caveats.push(table.caveat());
        }
    }
    let asks_for_hidden = parts[fixed_parts..].iter().any(|part| is_hidden(part));
    let start = url_of(&fixed);
    let is_shown = |url: &PathBuf| {
        let mut parts = url.strip_prefix(&start).unwrap_or(url).iter();
        let is_marker = listing.is_empty(url) && (format::of_name(url).is_none() || listing.is_folder(url));
        !is_marker && (asks_for_hidden || !parts.any(|part| is_hidden(&part.to_string_lossy())))
    };
    let (mut files, inside): (Vec<_>, Vec<_>) =
        urls.into_iter().filter(is_shown).partition(|url| selection.matches(url));
    files.extend(data_files(inside, options.format, &listing, notes, caveats)?);
    files.sort();
    if files.is_empty() {
        fail!("it holds no data files", help = "name a file, or a folder of CSV, Parquet, Arrow, JSON or xlsx files");
    }
    caveats.extend(dead_rows::caveats(&files, &listing));
    Ok(Listed::Objects(files.iter().filter_map(|file| listing.object(file).cloned()).collect(), true))
}
