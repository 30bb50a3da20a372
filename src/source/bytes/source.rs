//! What a place that stores bytes must provide.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::ops::Range;

use crate::error::Result;

/// Merged ranges are copied apart again, so a merged read is at most this many times [`ByteSource::merge_gap`].
const MERGED_GAPS: u64 = 64;

/// It differs whenever the content may.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Version(u64);

impl Version {
    pub fn of(identity: impl Hash) -> Self {
        let mut hasher = DefaultHasher::new();
        identity.hash(&mut hasher);
        Self(hasher.finish())
    }
}

pub trait ByteSource: Send + Sync {
    /// As it was when it was opened.
    fn len(&self) -> u64;

    /// The latest version known, or `None` if it is gone. This is asked after every read, so it must be cheap.
    fn version(&self) -> Option<Version>;

    /// Fills the whole buffer, in one request.
    fn read_at(&self, start: u64, buffer: &mut [u8]) -> Result<()>;

    /// The same into a new buffer.
    fn read_new(&self, range: Range<u64>) -> Result<Vec<u8>> {
        let mut buffer = vec![0; (range.end - range.start) as usize];
        self.read_at(range.start, &mut buffer).map(|()| buffer)
    }

    /// How many unwanted bytes cost as much to read as one more request.
    fn merge_gap(&self) -> u64;

    /// Says that these will be read soon. It does not wait, and a range past the end is cut short.
    fn prefetch(&self, _ranges: &[Range<u64>]) {}

    /// The bytes of each range. Ranges that follow one another closely share a request.
    fn read_ranges(&self, mut ranges: &[Range<u64>]) -> Result<Vec<Vec<u8>>> {
        let mut pieces = Vec::with_capacity(ranges.len());
        while !ranges.is_empty() {
            let (nearby, later) = ranges.split_at(count_nearby(ranges, self.merge_gap()));
            let (start, end) = (nearby[0].start, nearby[nearby.len() - 1].end);
            let merged = if start < end { self.read_new(start..end)? } else { Vec::new() };
            if nearby.len() == 1 {
                pieces.push(merged);
            } else {
                let piece = |range: &Range<u64>| &merged[(range.start - start) as usize..(range.end - start) as usize];
                pieces.extend(nearby.iter().map(|range| piece(range).to_vec()));
            }
            ranges = later;
        }
        Ok(pieces)
    }
}

/// How many ranges, from the first on, one request should cover.
fn count_nearby(ranges: &[Range<u64>], gap: u64) -> usize {
    let joins = |pair: &&[Range<u64>]| {
        let is_near = pair[1].start.checked_sub(pair[0].end).is_some_and(|between| between <= gap);
        is_near && pair[1].end - ranges[0].start <= gap * MERGED_GAPS
    };
    1 + ranges.windows(2).take_while(joins).count()
}

#[cfg(test)]
mod tests {
    use std::sync::Mutex;

    use super::*;

    /// Each byte is its own offset.
    #[derive(Default)]
    struct Recorded(Mutex<Vec<Range<u64>>>);

    impl ByteSource for Recorded {
        fn len(&self) -> u64 {
            256
        }

        fn version(&self) -> Option<Version> {
            Some(Version::of(0))
        }

        fn read_at(&self, start: u64, buffer: &mut [u8]) -> Result<()> {
            self.0.lock().unwrap().push(start..start + buffer.len() as u64);
            buffer.iter_mut().zip(start..).for_each(|(byte, offset)| *byte = offset as u8);
            Ok(())
        }

        fn merge_gap(&self) -> u64 {
            2
        }
    }

    #[test]
    fn ranges_share_a_request_unless_they_are_far_apart_large_or_out_of_order() {
        let (source, ranges) = (Recorded::default(), [0..3, 5..6, 6..8, 11..12, 12..200, 4..5, 9..9]);
        let expected: Vec<Vec<u8>> = ranges.iter().map(|range| range.clone().map(|at| at as u8).collect()).collect();
        assert_eq!(source.read_ranges(&ranges).unwrap(), expected);
        assert_eq!(*source.0.lock().unwrap(), [0..8, 11..12, 12..200, 4..5]);
    }
}
