//! From a file, compressed or not, to its content.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Cursor, ErrorKind, Read};
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use encoding_rs_io::DecodeReaderBytesBuilder;

use super::compression::{MAGIC_BYTES, OPENING_BYTES, Stream, decompress, unusable};
use crate::parallel::Workers;
use crate::{Error, Refusal, Result};

const BUFFER_BYTES: usize = 1 << 17;

/// What is wrong with an input, and where: a file, and a line if it has them.
#[derive(Debug, thiserror::Error)]
#[error("{place}: {reason}")]
pub struct BadInput {
    pub place: String,
    pub reason: String,
}

impl Refusal for BadInput {}

/// Counts the bytes taken from a file.
struct Counted(Stream, Arc<AtomicU64>);

impl Read for Counted {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.0.read(buffer)?;
        self.1.fetch_add(length as u64, Relaxed);
        Ok(length)
    }
}

/// Decompressed content. Text that starts with a byte-order mark becomes UTF-8; everything else,
/// BAM for one, comes byte for byte.
pub struct Source {
    /// What messages call the input.
    pub name: String,
    content: BufReader<Stream>,
    taken: Arc<AtomicU64>,
    may_block: bool,
}

/// Repeats a read that a signal cut short, unless the signal was a request to stop.
fn patiently<T>(
    workers: &Workers,
    may_block: bool,
    mut read: impl FnMut() -> io::Result<T>,
) -> Result<io::Result<T>> {
    loop {
        // A signal that came earlier would not wake a read from an idle pipe.
        if may_block {
            workers.check_now()?;
        } else {
            workers.check()?;
        }
        match read() {
            Err(error) if error.kind() == ErrorKind::Interrupted => {}
            result => return Ok(result),
        }
    }
}

fn unreadable(name: &str, error: &io::Error) -> Error {
    let reason = error.to_string();
    let reason = reason.split(" (os error").next().unwrap_or_default();
    Error::Io(io::Error::new(error.kind(), format!("{name}: {reason}")))
}

impl Source {
    /// Opens a file, or standard input for `-`.
    pub fn open(path: &Path, workers: &Workers) -> Result<Self> {
        if path.as_os_str() == "-" {
            return Self::start(
                Box::new(io::stdin()),
                "standard input".into(),
                true,
                workers,
            );
        }
        let name = path.display().to_string();
        let file = File::open(path).map_err(|error| unreadable(&name, &error))?;
        let may_block = !file.metadata().is_ok_and(|about| about.is_file());
        Self::start(Box::new(file), name, may_block, workers)
    }

    /// Reads a stream that never waits for data, such as bytes in memory.
    pub fn new(stream: Stream, name: String, workers: &Workers) -> Result<Self> {
        Self::start(stream, name, false, workers)
    }

    fn start(stream: Stream, name: String, may_block: bool, workers: &Workers) -> Result<Self> {
        let taken = Arc::<AtomicU64>::default();
        let mut stream = BufReader::with_capacity(BUFFER_BYTES, Counted(stream, taken.clone()));
        let mut magic = Vec::new();
        while magic.len() < MAGIC_BYTES {
            let more = patiently(workers, may_block, || stream.fill_buf().map(<[u8]>::len))?;
            let count = more.map_err(|error| unreadable(&name, &error))?;
            if count == 0 {
                break;
            }
            magic.extend_from_slice(stream.buffer());
            stream.consume(count);
        }
        let kind = magic[..magic.len().min(MAGIC_BYTES)].to_vec();
        let content = DecodeReaderBytesBuilder::new()
            .utf8_passthru(true)
            .strip_bom(true)
            .build(decompress(&kind, Cursor::new(magic).chain(stream))?);
        let mut source = Self {
            name,
            content: BufReader::with_capacity(BUFFER_BYTES, Box::new(content)),
            taken,
            may_block,
        };
        let mut opening = Vec::new();
        while opening.len() < OPENING_BYTES
            && let more @ [_, ..] = source.peek(0, workers)?
        {
            opening.extend_from_slice(more);
            source.consume(source.content.buffer().len());
        }
        if let Some(reason) = unusable(&opening) {
            return Err(source.error(0, reason));
        }
        let whole = Cursor::new(opening).chain(source.content.into_inner());
        source.content = BufReader::with_capacity(BUFFER_BYTES, Box::new(whole));
        Ok(source)
    }

    /// The file and, unless it is 0, a line of it.
    pub fn place(&self, line: u64) -> String {
        match line {
            0 => self.name.clone(),
            _ => format!("{}, line {line}", self.name),
        }
    }

    /// An error at [`Source::place`].
    pub fn error(&self, line: u64, reason: impl ToString) -> Error {
        let (place, reason) = (self.place(line), reason.to_string());
        BadInput { place, reason }.into()
    }

    /// The next stretch of content; empty at the end. The first is long enough to tell a format
    /// by. `line` locates an error.
    #[inline]
    pub fn peek(&mut self, line: u64, workers: &Workers) -> Result<&[u8]> {
        if self.content.buffer().is_empty() {
            self.refill(line, workers)?;
        }
        Ok(self.content.buffer())
    }

    fn refill(&mut self, line: u64, workers: &Workers) -> Result<()> {
        let fill = || self.content.fill_buf().map(drop);
        patiently(workers, self.may_block, fill)?.map_err(|error| {
            if error.raw_os_error().is_some() {
                return unreadable(&self.name, &error);
            }
            let state = match error.kind() {
                ErrorKind::UnexpectedEof => "truncated; copy or download it again",
                _ => "damaged",
            };
            self.error(line, format!("the compressed file is {state} ({error})"))
        })
    }

    #[inline]
    pub fn consume(&mut self, count: usize) {
        self.content.consume(count);
    }

    /// Bytes taken from the file so far, before decompression.
    pub fn position(&self) -> u64 {
        self.taken.load(Relaxed)
    }

    /// The rest of the content, for another library's parser. Give its errors to
    /// [`Source::explain`].
    pub fn bytes<'a>(&'a mut self, workers: &'a Workers) -> impl BufRead + 'a {
        Bytes(self, workers)
    }

    /// The error that [`Source::bytes`] met, or else the parser's own.
    pub fn explain(error: io::Error) -> Error {
        error.downcast().unwrap_or_else(Error::Io)
    }
}

struct Bytes<'a>(&'a mut Source, &'a Workers<'a>);

impl BufRead for Bytes<'_> {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        self.0.peek(0, self.1).map_err(io::Error::other)
    }

    fn consume(&mut self, count: usize) {
        self.0.consume(count);
    }
}

impl Read for Bytes<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.fill_buf()?.read(buffer)?;
        self.consume(count);
        Ok(count)
    }
}
