//! Finds the header among the rows, as where files were joined.

use std::collections::BTreeSet;

/// The offset of a line with just these names. Each file may have their own quotes, order of
/// columns and byte-order mark.
pub fn find_header(bytes: &[u8], names: &[String], delimiter: u8) -> Option<usize> {
    let longest = names.iter().max_by_key(|name| name.len()).filter(|name| !name.is_empty())?;
    let most_bytes = names.iter().map(|name| name.len() + 4).sum::<usize>() + 3;
    let plain = |name: &[u8]| String::from_utf8_lossy(name).trim_matches(['"', ' ', '\u{feff}']).to_lowercase();
    let wanted = BTreeSet::from_iter(names.iter().map(|name| plain(name.as_bytes())));
    let mut done = 0;
    memchr::memmem::find_iter(bytes, longest).find_map(|at| {
        let start = memchr::memrchr2(b'\n', b'\r', bytes.get(done..at)?).map_or(done, |end| done + end + 1);
        done = memchr::memchr2(b'\n', b'\r', &bytes[at..]).map_or(bytes.len(), |end| at + end);
        let cells = || bytes[start..done].split(|byte| *byte == delimiter).map(plain);
        let is_header = done - start <= most_bytes
            && cells().all(|cell| wanted.contains(&cell))
            && BTreeSet::from_iter(cells()) == wanted;
        is_header.then_some(start)
    })
}
