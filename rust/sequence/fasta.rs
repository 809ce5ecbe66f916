//! The FASTA reader. It streams, so a record of any length needs no more than a buffer.

use std::fmt::Display;
use std::path::Path;

use fearless_simd::{Level, dispatch, prelude::*, u8x32};

use super::source::Source;
use super::{Batch, encode, is_invisible, why_not_a_base};
use crate::parallel::Workers;
use crate::{Error, Result};

pub const MAX_ID_BYTES: usize = 10_000;
const PIECE_LETTERS: usize = 1 << 16;

/// Call [`Reader::next_id`], then [`Reader::read_letters`] until it gives 0, and repeat.
pub struct Reader {
    source: Source,
    level: Level,
    place: Place,
    in_record: bool,
}

/// A position among lines that end in LF, CRLF or CR.
struct Place {
    line: u64,
    after_cr: bool,
    /// Nothing but white space precedes on this line.
    line_start: bool,
}

impl Place {
    #[inline(always)]
    fn pass_space(&mut self, byte: u8) {
        self.line += u64::from(byte == b'\r' || (byte == b'\n' && !self.after_cr));
        self.line_start |= matches!(byte, b'\r' | b'\n');
        self.after_cr = byte == b'\r';
    }

    #[inline(always)]
    fn pass_text(&mut self) {
        (self.line_start, self.after_cr) = (false, false);
    }
}

/// Many ids in one buffer.
#[derive(Default)]
pub struct Ids {
    bytes: Vec<u8>,
    ends: Vec<usize>,
}

impl Ids {
    pub fn count(&self) -> usize {
        self.ends.len()
    }

    #[inline]
    pub fn get(&self, index: usize) -> &[u8] {
        let start = index.checked_sub(1).map_or(0, |before| self.ends[before]);
        &self.bytes[start..self.ends[index]]
    }
}

/// Consecutive records of a file.
pub struct Records {
    pub ids: Ids,
    pub sequences: Batch,
    /// Index and length of the records over the limit, whose sequences are left empty.
    pub too_long: Vec<(usize, u64)>,
}

/// Appends letters and passes over ASCII white space, until `out` has the length `end` or another
/// byte comes. Returns the number of bytes used.
#[inline(always)]
fn copy_letters<S: Simd>(
    simd: S,
    text: &[u8],
    out: &mut Vec<u8>,
    end: usize,
    place: &mut Place,
) -> usize {
    let mut at = 0;
    while at < text.len() && out.len() < end {
        if let Some(block) = text[at..].first_chunk::<32>()
            && end - out.len() >= 32
        {
            let lower = u8x32::from_slice(simd, block) | 0x20;
            let common = lower.simd_eq(b'a')
                | lower.simd_eq(b'c')
                | lower.simd_eq(b'g')
                | lower.simd_eq(b't')
                | lower.simd_eq(b'u')
                | lower.simd_eq(b'n');
            let run = common.to_bitmask().trailing_ones() as usize;
            // A copy of fixed size, cut back afterwards, is one store.
            out.extend_from_slice(block);
            if run == 32 {
                at += 32;
                place.pass_text();
                continue;
            }
            out.truncate(out.len() - 32 + run);
            at += run;
            if run > 0 {
                place.pass_text();
            }
        }
        let byte = text[at];
        if byte.is_ascii_whitespace() {
            place.pass_space(byte);
        } else if encode(byte).is_some() {
            out.push(byte);
            place.pass_text();
        } else {
            break;
        }
        at += 1;
    }
    at
}

/// What text that should start with a header is, if it is another format for sequences.
fn other_format(text: &[u8]) -> Option<&'static str> {
    Some(if text.starts_with(b"LOCUS  ") {
        "this is GenBank format, not FASTA; download or export the sequence as FASTA"
    } else if text.starts_with(b"ID   ") {
        "this is EMBL format, not FASTA; download or export the sequence as FASTA"
    } else if text.starts_with(b"BAM\x01") {
        "this is BAM, not FASTA"
    } else {
        return None;
    })
}

impl Reader {
    /// Opens plain, gzip, BGZF or zstd text; `-` is standard input.
    pub fn open(path: &Path, workers: &Workers) -> Result<Self> {
        Self::new(Source::open(path, workers)?)
    }

    pub fn new(source: Source) -> Result<Self> {
        Ok(Self {
            source,
            level: crate::simd::level()?,
            place: Place {
                line: 1,
                after_cr: false,
                line_start: true,
            },
            in_record: false,
        })
    }

    /// Bytes taken from the file so far, before decompression.
    pub fn position(&self) -> u64 {
        self.source.position()
    }

    /// An error at the current line, which after [`Reader::next_id`] is the header's.
    pub fn error(&self, reason: impl Display) -> Error {
        self.source.error(self.place.line, reason)
    }

    /// Moves to the next record and gives its id: the header's first word, byte for byte.
    pub fn next_id(&mut self, workers: &Workers) -> Result<Option<Vec<u8>>> {
        let mut id = Vec::new();
        Ok(self.read_id(&mut id, workers)?.then_some(id))
    }

    /// Fills `id` with the next record's, if there is one.
    fn read_id(&mut self, id: &mut Vec<u8>, workers: &Workers) -> Result<bool> {
        self.skip_letters(workers)?;
        if self.source.peek(self.place.line, workers)?.is_empty() {
            return Ok(false);
        }
        self.source.consume(1);
        self.place.pass_text();
        self.in_record = true;
        id.clear();
        loop {
            let text = self.source.peek(self.place.line, workers)?;
            let blank = |byte: &&u8| id.is_empty() && matches!(byte, b' ' | b'\t');
            let start = text.iter().take_while(blank).count();
            let end = text[start..].iter().position(u8::is_ascii_whitespace);
            let used = end.map_or(text.len(), |end| start + end);
            id.extend_from_slice(&text[start..used]);
            self.source.consume(used);
            if id.len() > MAX_ID_BYTES {
                return Err(self.error(format!("the id is longer than {MAX_ID_BYTES} bytes")));
            }
            if end.is_some() || used == 0 {
                break;
            }
        }
        if id.contains(&0) {
            return Err(self.error("the id holds a NUL byte; save the file as UTF-8 text"));
        }
        self.skip_line(workers)?;
        Ok(true)
    }

    /// Appends up to `limit` letters of the current record, as written (case, T or U and IUPAC
    /// codes are kept), and gives their number. Fewer than `limit` means that the record is over.
    pub fn read_letters(
        &mut self,
        out: &mut Vec<u8>,
        limit: usize,
        workers: &Workers,
    ) -> Result<usize> {
        let start = out.len();
        let end = start.saturating_add(limit);
        while out.len() < end {
            let text = self.source.peek(self.place.line, workers)?;
            let Some(&first) = text.first() else {
                break;
            };
            if first == b'>' && self.place.line_start {
                break;
            } else if !self.in_record
                && let Some(reason) = other_format(text)
            {
                return Err(self.error(reason));
            } else if !self.in_record && encode(first).is_some() {
                return Err(self.unexpected(first.into()));
            }
            // Ahead of the first header, a letter must not slip in behind white space.
            let text = if self.in_record { text } else { &text[..1] };
            let place = &mut self.place;
            let used = dispatch!(self.level, simd => copy_letters(simd, text, out, end, place));
            self.source.consume(used);
            match first {
                _ if used > 0 => {}
                b';' if self.place.line_start => self.skip_line(workers)?,
                _ => self.skip_invisible(workers)?,
            }
        }
        Ok(out.len() - start)
    }

    /// Reads records until there are `max_records`, they hold `max_bytes`, or the file ends.
    pub fn read_records(
        &mut self,
        max_records: usize,
        max_bytes: usize,
        max_length: usize,
        workers: &Workers,
    ) -> Result<Records> {
        let (mut ids, mut id) = (Ids::default(), Vec::new());
        let (mut letters, mut ends, mut too_long) = (Vec::new(), Vec::new(), Vec::new());
        while ids.count() < max_records
            && ids.bytes.len() + letters.len() < max_bytes
            && self.read_id(&mut id, workers)?
        {
            let length = self.read_letters(&mut letters, max_length.saturating_add(1), workers)?;
            if length > max_length {
                too_long.push((ids.count(), length as u64 + self.skip_letters(workers)?));
                letters.truncate(letters.len() - length);
            }
            ends.push(letters.len());
            ids.bytes.extend_from_slice(&id);
            ids.ends.push(ids.bytes.len());
        }
        Ok(Records {
            ids,
            sequences: Batch::from_letters(letters, ends),
            too_long,
        })
    }

    /// Checks and drops the rest of the record, and gives its length.
    fn skip_letters(&mut self, workers: &Workers) -> Result<u64> {
        let (mut piece, mut length) = (Vec::new(), 0);
        while self.read_letters(&mut piece, PIECE_LETTERS, workers)? > 0 {
            length += piece.len() as u64;
            piece.clear();
        }
        Ok(length)
    }

    fn skip_line(&mut self, workers: &Workers) -> Result<()> {
        self.place.pass_text();
        loop {
            let text = self.source.peek(self.place.line, workers)?;
            let end = memchr::memchr2(b'\n', b'\r', text);
            let used = end.unwrap_or(text.len());
            self.source.consume(used);
            if end.is_some() || used == 0 {
                return Ok(());
            }
        }
    }

    /// Passes over one character, which must be a no-break space or the like.
    fn skip_invisible(&mut self, workers: &Workers) -> Result<()> {
        let mut bytes = Vec::new();
        while let Some(&byte) = self.source.peek(self.place.line, workers)?.first() {
            self.source.consume(1);
            bytes.push(byte);
            if !str::from_utf8(&bytes).is_err_and(|error| error.error_len().is_none()) {
                break;
            }
        }
        self.place.after_cr = false;
        match String::from_utf8_lossy(&bytes).chars().next() {
            Some(found) if !is_invisible(found) => Err(self.unexpected(found)),
            _ => Ok(()),
        }
    }

    fn unexpected(&self, found: char) -> Error {
        match found {
            '@' | '+' if self.place.line_start => self
                .error("this looks like FASTQ, not FASTA; reads go to `mirsift annotate --reads`"),
            '#' if !self.in_record => self.error(
                "this is not FASTA; if it is a scan's GFF3, `mirsift convert` makes FASTA of it",
            ),
            _ if !self.in_record => {
                self.error("this is not FASTA: a header line starting with '>' must come first")
            }
            '>' => self
                .error("'>' in the middle of a line; were two files joined without a line break?"),
            _ => self.error(why_not_a_base(found)),
        }
    }
}
