//! Finds the header among the rows, as where files were joined.

use std::collections::BTreeSet;

const BYTE_ORDER_MARK: char = '\u{feff}';

#[derive(Clone, Copy)]
pub struct WrittenHeader<'a> {
    /// Without its last line end.
    pub text: &'a [u8],
    pub names: &'a [String],
    pub delimiter: u8,
}

impl WrittenHeader<'_> {
    /// Each file may have its own quotes, order of columns and byte-order mark. A header that its separators alone
    /// do not split is found only as it is written.
    pub fn find_in(&self, bytes: &[u8]) -> Option<usize> {
        let wanted = BTreeSet::from_iter(self.names.iter().map(|name| plain(name.as_bytes())));
        if BTreeSet::from_iter(self.cells(self.text)) != wanted {
            return self.find_as_written(bytes);
        }
        let longest = self.names.iter().max_by_key(|name| name.len()).filter(|name| !name.is_empty())?;
        let most_bytes = self.text.len() + 3 * self.names.len() + BYTE_ORDER_MARK.len_utf8();
        let mut done = 0;
        memchr::memmem::find_iter(bytes, longest).find_map(|at| {
            let start = memchr::memrchr2(b'\n', b'\r', bytes.get(done..at)?).map_or(done, |end| done + end + 1);
            done = memchr::memchr2(b'\n', b'\r', &bytes[at..]).map_or(bytes.len(), |end| at + end);
            let cells = || self.cells(&bytes[start..done]);
            let is_header = done - start <= most_bytes
                && cells().all(|cell| wanted.contains(&cell))
                && BTreeSet::from_iter(cells()) == wanted;
            is_header.then_some(start)
        })
    }

    fn find_as_written(&self, bytes: &[u8]) -> Option<usize> {
        let is_edge = |byte: Option<&u8>| matches!(byte, None | Some(b'\n' | b'\r'));
        memchr::memmem::find_iter(bytes, self.text).find(|at| {
            let before = bytes[..*at].strip_suffix(BYTE_ORDER_MARK.to_string().as_bytes()).unwrap_or(&bytes[..*at]);
            is_edge(before.last()) && is_edge(bytes.get(at + self.text.len()))
        })
    }

    fn cells(&self, line: &[u8]) -> impl Iterator<Item = String> {
        line.split(|byte| *byte == self.delimiter).map(plain)
    }
}

fn plain(name: &[u8]) -> String {
    String::from_utf8_lossy(name).trim_matches(['"', ' ', BYTE_ORDER_MARK]).to_lowercase()
}
