//! Text in any encoding to UTF-8.

use encoding_rs::{DecoderResult, Encoding, UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1252};
use rayon::prelude::*;

use super::bytes::Bytes;
use super::context::ReadContext;
use super::delimited::with_bytes;
use crate::error::{Result, fail};

const BLOCK: usize = 1 << 18;

#[derive(Clone)]
pub struct DecodedText {
    /// UTF-8, unless a later pass finds otherwise.
    pub bytes: Bytes,
    /// Past any byte-order mark.
    pub start: u64,
    pub encoding: &'static Encoding,
    /// Whether its characters are all in Latin-1, where it was transcoded.
    pub fits_latin1: bool,
    has_mark: bool,
    /// Whether Windows-1252 was guessed for it, and yet some letter is written as in UTF-8.
    is_mixed: bool,
}

impl DecodedText {
    /// Goes by a byte-order mark, then `read.encoding`, then the zero bytes of UTF-16.
    pub fn open(bytes: Bytes, context: &ReadContext, notes: &mut Vec<String>) -> Result<Self> {
        let head = bytes.read_up_to(0, 4096)?;
        if head.starts_with(b"\xff\xfe\0\0") || head.starts_with(b"\0\0\xfe\xff") {
            fail!("it is in UTF-32, which rowcall does not read", help = "save it as UTF-8");
        }
        let zeros = |parity| head.iter().skip(parity).step_by(2).filter(|byte| **byte == 0).count();
        let mostly_zero = |parity: usize| zeros(parity) * 4 > head.len() && zeros(1 - parity) * 20 < head.len();
        let (encoding, start) = match (Encoding::for_bom(&head), context.options.encoding) {
            (Some(marked), _) => marked,
            (None, Some(given)) => (given, 0),
            (None, None) if mostly_zero(1) => (UTF_16LE, 0),
            (None, None) if mostly_zero(0) => (UTF_16BE, 0),
            (None, None) => (UTF_8, 0),
        };
        if context.options.encoding != Some(encoding) && encoding != UTF_8 {
            notes.push(format!("read as {} (read.encoding)", encoding.name()));
        } else if start > 0 && encoding == UTF_8 {
            notes.push("read as UTF-8, as its byte-order mark says".to_owned());
        }
        let text = Self {
            bytes,
            start: start as u64,
            encoding: UTF_8,
            fits_latin1: false,
            has_mark: start > 0,
            is_mixed: false,
        };
        if encoding != UTF_8 {
            return text.transcoded(encoding, context);
        }
        if head.iter().filter(|byte| matches!(byte, 0..=8 | 14..=26)).count() > 8 + head.len() / 16 {
            fail!(
                "it is not text, nor in a format that rowcall knows",
                help = "set read.format or read.encoding if it is"
            );
        }
        Ok(text)
    }

    /// For text whose byte at `offset` is not UTF-8: the same text as Windows-1252, if that is believable.
    pub fn reread(&self, offset: u64, context: &ReadContext, notes: &mut Vec<String>) -> Result<Self> {
        let line = self.bytes.line_at(offset)?;
        let around = self.bytes.read_up_to(offset.saturating_sub(BLOCK as u64), 2 * BLOCK)?;
        let before = self.bytes.read_up_to(0, BLOCK.min(offset as usize))?;
        let (mut valid, mut invalid) = (before.iter().filter(|byte| **byte >= 0xc2).count(), 0);
        for chunk in around.utf8_chunks() {
            valid += chunk.valid().chars().filter(|character| !character.is_ascii()).count();
            invalid += chunk.invalid().len();
        }
        // Western words have an accent here and there. Other scripts are runs of high bytes.
        let high = around.iter().filter(|byte| !byte.is_ascii()).count();
        let in_runs = around.split(u8::is_ascii).map(<[u8]>::len).filter(|run| *run >= 4).sum::<usize>();
        if self.has_mark || context.options.encoding.is_some() || valid >= invalid {
            fail!(
                "line {line} has a byte that is not UTF-8, as the rest of the file is",
                help = "fix that line, or set read.encoding"
            );
        }
        if in_runs * 2 > high {
            fail!(
                "line {line} is not UTF-8, and does not look like Windows-1252",
                help = "set read.encoding, for example to windows-1251, shift_jis, gbk or euc-kr"
            );
        }
        notes.push(format!("read as Windows-1252, since line {line} is not UTF-8 (read.encoding)"));
        self.transcoded(WINDOWS_1252, context)
    }

    /// Text in another encoding is hardly ever valid UTF-8 too, unless it is all ASCII, which transcoding leaves alone.
    pub fn caveat(&self, original: &Bytes) -> Result<Option<String>> {
        let as_utf8 = Self { bytes: original.clone(), ..self.clone() };
        let is_garbled =
            self.encoding.is_single_byte() && self.bytes.len() > original.len() && as_utf8.first_invalid()?.is_none();
        Ok(is_garbled
            .then(|| format!("it is in UTF-8, and was read as {}; remove read.encoding", self.encoding.name())))
    }

    pub fn mixed_encodings(&self) -> Option<String> {
        let doubt =
            "some of it looks like UTF-8, and was read as Windows-1252; save it all in one, or set read.encoding";
        self.is_mixed.then(|| doubt.to_owned())
    }

    /// The offset of the first byte that is not UTF-8.
    pub fn first_invalid(&self) -> Result<Option<u64>> {
        const MOST_CONTINUING: u64 = 3;
        let in_block = |start: &u64| {
            // Blocks meet at the start of a character, or where there are too many bytes for one.
            let end = self.bytes.len().min(start + BLOCK as u64 + MOST_CONTINUING);
            with_bytes(&self.bytes, *start..end, |bytes| {
                let continuing = |from: usize| {
                    let rest = bytes.iter().skip(from).take(MOST_CONTINUING as usize);
                    rest.take_while(|byte| **byte & 0xc0 == 0x80).count()
                };
                let first = if *start == self.start { 0 } else { continuing(0) };
                let checked = simdutf8::compat::from_utf8(&bytes[first..bytes.len().min(BLOCK + continuing(BLOCK))]);
                Ok(checked.err().map(|error| start + (first + error.valid_up_to()) as u64))
            })
        };
        let starts = Vec::from_iter((self.start..self.bytes.len()).step_by(BLOCK));
        for round in starts.chunks(16 * rayon::current_num_threads()) {
            if let Some(offset) =
                round.par_iter().map(in_block).collect::<Result<Vec<_>>>()?.into_iter().flatten().next()
            {
                return Ok(Some(offset));
            }
        }
        Ok(None)
    }

    fn transcoded(&self, encoding: &'static Encoding, context: &ReadContext) -> Result<Self> {
        let mut decoder = encoding.new_decoder_without_bom_handling();
        let mut copy = context.spool.writer(&self.bytes);
        let mut decoded = String::with_capacity(4 * BLOCK);
        let (mut fits_latin1, mut is_mixed) = (true, false);
        let is_guess = encoding == WINDOWS_1252 && context.options.encoding.is_none();
        for at in (self.start..self.bytes.len()).step_by(BLOCK) {
            context.progress.check()?;
            let block = self.bytes.read_up_to(at, BLOCK)?;
            let last = at + BLOCK as u64 >= self.bytes.len();
            decoded.clear();
            let (result, _) = decoder.decode_to_string_without_replacement(&block, &mut decoded, last);
            copy.push(decoded.as_bytes())?;
            if result != DecoderResult::InputEmpty {
                let read = copy.finish()?;
                let line = read.line_at(read.len())?;
                fail!(
                    "line {line} is cut off or is not valid {}",
                    encoding.name(),
                    help = "fix it, or set read.encoding"
                );
            }
            fits_latin1 &= !block.iter().any(|byte| matches!(byte, 0x80..=0x9f));
            // In Windows-1252 these are Ã before a symbol.
            let is_letter = |at: usize| matches!(block.get(at + 1), Some(0x80..=0xbf));
            is_mixed |= is_guess && memchr::memchr_iter(0xc3, &block).any(is_letter);
        }
        Ok(Self { bytes: copy.finish()?, start: 0, encoding, fits_latin1, has_mark: self.has_mark, is_mixed })
    }

    /// DuckDB's name for the encoding, where it has one.
    pub fn duckdb_encoding(&self) -> Option<&'static str> {
        match self.encoding {
            encoding if encoding == UTF_8 => Some("utf-8"),
            encoding if encoding == UTF_16LE => Some("utf-16"),
            encoding if encoding == WINDOWS_1252 && self.fits_latin1 => Some("latin-1"),
            _ => None,
        }
    }
}
