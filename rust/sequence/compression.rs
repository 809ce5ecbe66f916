//! Kinds of file, told by their first bytes, and the readers that undo their compression.

use std::io::{self, BufRead, ErrorKind, Read};

use flate2::bufread::GzDecoder;

pub type Stream = Box<dyn Read + Send>;

/// Enough to tell every compression apart.
pub const MAGIC_BYTES: usize = 4;
/// Enough content to tell every kind of file apart.
pub const OPENING_BYTES: usize = 512;
/// The largest window that zstd writes, with `--long=31`.
const ZSTD_WINDOW_LOG: u32 = 31;

/// The content of a gzip, BGZF or zstd stream that starts with `magic`. Any other is left as it is.
pub fn decompress(magic: &[u8], stream: impl BufRead + Send + 'static) -> io::Result<Stream> {
    Ok(match magic {
        [0x1f, 0x8b, ..] => Box::new(Members {
            member: Some(GzDecoder::new(stream)),
            empty: true,
        }),
        // pzstd starts with a skippable frame.
        [0x28, 0xb5, 0x2f, 0xfd] | [0x50..=0x5f, 0x2a, 0x4d, 0x18] => {
            let mut frames = zstd::Decoder::with_buffer(stream)?;
            frames.window_log_max(ZSTD_WINDOW_LOG)?;
            Box::new(frames)
        }
        _ => Box::new(stream),
    })
}

/// The members of a gzip file, which tapes and some transfers pad with zeros.
struct Members<R> {
    member: Option<GzDecoder<R>>,
    /// Whether the current member has given nothing so far.
    empty: bool,
}

impl<R: BufRead> Read for Members<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while let Some(member) = &mut self.member {
            let count = member.read(buffer)?;
            if count > 0 || buffer.is_empty() {
                self.empty &= count == 0;
                return Ok(count);
            }
            if skip_zeros(member.get_mut())? {
                self.member = (self.member.take()).map(|done| GzDecoder::new(done.into_inner()));
                self.empty = true;
                continue;
            }
            // What a killed bgzip leaves is valid gzip, but for BGZF's last, empty member.
            let extra = member.header().and_then(|header| header.extra());
            if extra.is_some_and(|extra| extra.starts_with(b"BC\x02\x00")) && !self.empty {
                let reason = "BGZF without its end block";
                return Err(io::Error::new(ErrorKind::UnexpectedEof, reason));
            }
            self.member = None;
        }
        Ok(0)
    }
}

/// Whether anything follows the zeros.
fn skip_zeros(stream: &mut impl BufRead) -> io::Result<bool> {
    loop {
        let bytes = stream.fill_buf()?;
        let zeros = bytes.iter().take_while(|&&byte| byte == 0).count();
        if zeros == 0 {
            return Ok(!bytes.is_empty());
        }
        stream.consume(zeros);
    }
}

/// What a file is and what to do about it, if its content starts as no input of any command does.
pub fn unusable(start: &[u8]) -> Option<&'static str> {
    let has = |at: usize, magic: &[u8]| start.get(at..).is_some_and(|rest| rest.starts_with(magic));
    let opening = start[..start.len().min(32)]
        .trim_ascii_start()
        .to_ascii_lowercase();
    let tags = ["<!doctype", "<html", "<head", "<body", "<pre>", "<p>"];
    Some(
        if has(0, b"BZh") && has(4, b"1AY&SY") || has(0, b"\xfd7zXZ") {
            "bzip2 and xz are not supported; use gzip, BGZF or zstd"
        } else if has(0, b"PK\x03\x04") {
            "this is a zip archive or a workbook, and is not text; unzip it, or save the sheet as CSV or TSV"
        } else if has(257, b"ustar\0") || has(257, b"ustar  \0") {
            "this is a tar archive; unpack it, and give the files in it"
        } else if has(0, b"\x43\x27\x41\x1a") || has(0, b"\x1a\x41\x27\x43") {
            "this is a 2bit file; make FASTA of it with twoBitToFa"
        } else if has(0, b"\x1f\x8b\x08") {
            "this file was compressed twice; decompress it once"
        } else if tags.iter().any(|tag| opening.starts_with(tag.as_bytes())) {
            "this is a web page (HTML); download the file itself, or copy the page's text into one"
        } else {
            return None;
        },
    )
}
