//! Where the pages of a Parquet column chunk lie, so that a part of a huge row group reads only its own.

use std::io::Cursor;
use std::ops::Range;

use polars_parquet_format::PageHeader;
use polars_parquet_format::thrift::protocol::TCompactInputProtocol;

use crate::source::bytes::Bytes;

pub struct Pages {
    /// Empty if there is no dictionary.
    pub dictionary: Range<u64>,
    /// The offset and first row of each data page, and then of the chunk's end.
    starts: Vec<(u64, usize)>,
}

impl Pages {
    /// For a column that is not nested. `None` if its pages don't add up, which decoding it whole will explain.
    pub fn find(bytes: &Bytes, chunk: Range<u64>, rows: usize) -> Option<Self> {
        let mut pages = Self { dictionary: chunk.start..chunk.start, starts: Vec::new() };
        let (mut at, mut row) = (chunk.start, 0);
        while row < rows {
            // Statistics can make a header long.
            let (header, length) = [1 << 10, 1 << 20].into_iter().find_map(|window| {
                let mut cursor = Cursor::new(bytes.read_up_to(at, window).ok()?);
                let header =
                    PageHeader::read_from_in_protocol(&mut TCompactInputProtocol::new(&mut cursor, 4 * window));
                Some((header.ok()?, cursor.position()))
            })?;
            let end = at + length + u64::try_from(header.compressed_page_size).ok()?;
            let values = header.data_page_header.map(|page| page.num_values);
            match values.or(header.data_page_header_v2.map(|page| page.num_values)) {
                Some(values) => {
                    pages.starts.push((at, row));
                    row += usize::try_from(values).ok()?;
                }
                None if at == chunk.start => pages.dictionary.end = end,
                None => return None,
            }
            at = Some(end).filter(|end| *end <= chunk.end)?;
        }
        pages.starts.push((at, row));
        Some(pages)
    }

    /// The bytes of the pages that hold these rows, and the first row of those pages.
    pub fn holding(&self, rows: &Range<usize>) -> (Range<u64>, usize) {
        let (start, first_row) = self.starts[self.starts.partition_point(|(_, row)| *row <= rows.start) - 1];
        let (end, _) = self.starts[self.starts.partition_point(|(_, row)| *row < rows.end)];
        (start..end, first_row)
    }
}
