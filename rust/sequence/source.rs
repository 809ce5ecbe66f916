//! From a file, compressed or not, to UTF-8 text.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Cursor, ErrorKind, Read};
use std::path::Path;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use encoding_rs_io::DecodeReaderBytesBuilder;

use crate::parallel::Workers;
use crate::{Error, Result};

const BUFFER_BYTES: usize = 1 << 17;
/// niffler refuses streams shorter than the magic numbers it looks for.
const MAGIC_BYTES: usize = 5;

type Stream = Box<dyn Read + Send>;

/// Enough of each end of a file to recognise BGZF's header and the trailer of an empty block.
const END_BYTES: usize = 16;

/// What has been taken from the file: the number of bytes, and the first and last few.
#[derive(Default)]
struct Taken {
    count: u64,
    head: Vec<u8>,
    tail: Vec<u8>,
}

fn lock(taken: &Mutex<Taken>) -> MutexGuard<'_, Taken> {
    taken.lock().unwrap_or_else(PoisonError::into_inner)
}

struct Watched(Stream, Arc<Mutex<Taken>>);

impl Read for Watched {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.0.read(buffer)?;
        let Taken { count, head, tail } = &mut *lock(&self.1);
        *count += length as u64;
        head.extend(&buffer[..length.min(END_BYTES - head.len())]);
        tail.extend(&buffer[length.saturating_sub(END_BYTES)..length]);
        tail.drain(..tail.len().saturating_sub(END_BYTES));
        Ok(length)
    }
}

/// Decompressed, decoded text.
pub struct Source {
    /// What messages call the input.
    pub name: String,
    text: BufReader<Stream>,
    taken: Arc<Mutex<Taken>>,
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
        let taken = Arc::<Mutex<Taken>>::default();
        let mut stream = Watched(stream, taken.clone());
        let (mut magic, mut filled) = ([0; MAGIC_BYTES], 0);
        while filled < MAGIC_BYTES {
            match patiently(workers, may_block, || stream.read(&mut magic[filled..]))? {
                Ok(0) => break,
                Ok(count) => filled += count,
                Err(error) => return Err(unreadable(&name, &error)),
            }
        }
        let mut bytes: Stream = Box::new(Cursor::new(magic).take(filled as u64));
        if filled == MAGIC_BYTES {
            (bytes, _) =
                niffler::send::get_reader(Box::new(bytes.chain(stream))).map_err(|_| {
                    Error::Invalid(format!(
                        "{name}: bzip2 and xz are not supported; use gzip, BGZF or zstd"
                    ))
                })?;
        }
        let text = DecodeReaderBytesBuilder::new()
            .utf8_passthru(true)
            .strip_bom(true)
            .build(bytes);
        Ok(Self {
            name,
            text: BufReader::with_capacity(BUFFER_BYTES, Box::new(text)),
            taken,
            may_block,
        })
    }

    /// The next stretch of text; empty at the end. `line` locates an error.
    #[inline]
    pub fn peek(&mut self, line: u64, workers: &Workers) -> Result<&[u8]> {
        if self.text.buffer().is_empty() {
            self.refill(line, workers)?;
        }
        Ok(self.text.buffer())
    }

    fn refill(&mut self, line: u64, workers: &Workers) -> Result<()> {
        let result = patiently(workers, self.may_block, || self.text.fill_buf().map(drop))?;
        result.map_err(|error| {
            if error.raw_os_error().is_some() {
                return unreadable(&self.name, &error);
            }
            let state = match error.kind() {
                ErrorKind::UnexpectedEof => "truncated; copy or download it again",
                _ => "damaged",
            };
            let name = &self.name;
            Error::Invalid(format!(
                "{name}, line {line}: the compressed file is {state} ({error})"
            ))
        })
    }

    #[inline]
    pub fn consume(&mut self, count: usize) {
        self.text.consume(count);
    }

    /// Bytes taken from the file so far, before decompression.
    pub fn position(&self) -> u64 {
        lock(&self.taken).count
    }

    /// Whether this is BGZF that stops short of its empty last block. Such a file is still valid
    /// gzip, and is what a killed `bgzip` leaves.
    pub fn lacks_bgzf_end(&self) -> bool {
        let Taken { head, tail, .. } = &*lock(&self.taken);
        head.starts_with(b"\x1f\x8b\x08\x04")
            && head.ends_with(b"BC\x02\x00")
            && !tail.ends_with(&[0; 8])
    }
}
