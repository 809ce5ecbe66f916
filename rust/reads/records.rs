//! The records of a FASTQ, FASTA or BAM file.

use std::io::{self, BufRead, Read};
use std::path::Path;

use foldhash::HashSet;
use needletail::errors::{ParseError, ParseErrorKind};
use noodles_sam::alignment::record::data::field::Tag;
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use crate::parallel::Workers;
use crate::sequence::{Base, N, Source, complement, encode, encode_valid};
use crate::{Error, Refusal, Result};

/// ShortStack's count of the reads that a BAM record stands for.
const WEIGHT: Tag = Tag::new(b'X', b'W');
const MAX_BAM_RECORD: u32 = 1 << 24;
const CUT: &str = "the file ends within this record; copy or download it again";

#[derive(Debug, thiserror::Error)]
#[error("{file}, record {record}: {fault}")]
pub struct BadRecord {
    file: String,
    record: u64,
    fault: String,
}

impl Refusal for BadRecord {}

#[derive(Debug, thiserror::Error)]
#[error("{0}, after record {1}")]
pub struct BadFile(Error, u64);

impl Refusal for BadFile {}

/// One read as it was sequenced.
pub struct Record<'a> {
    pub name: &'a [u8],
    pub bases: &'a [Base],
    /// The number of reads that it stands for, if the format has a field for that.
    pub weight: Option<u32>,
}

/// What is wrong with a record, in a user's words.
pub type Fault = String;

/// Visits each read of a file once, and then `None`. `progress` is told of the bytes taken.
pub fn each(
    path: &Path,
    workers: &Workers,
    progress: &(dyn Fn(u64) + Sync),
    mut visit: impl FnMut(Option<Record>) -> std::result::Result<(), Fault>,
) -> Result<()> {
    let mut source = Source::open(path, workers)?;
    let (start, returns) = loop {
        let text = source.peek(0, workers)?;
        match text.iter().take_while(|c| c.is_ascii_whitespace()).count() {
            0 => {
                let returns = text.trim_ascii_end().contains(&b'\r') && !text.contains(&b'\n');
                break (text.first().copied(), returns);
            }
            blank => source.consume(blank),
        }
    };
    let mut feed = Feed {
        source,
        workers,
        progress,
        told: 0,
        failure: None,
    };
    let mut record = 1;
    let outcome = match start {
        None => Ok(()),
        Some(b'>' | b'@') => text(Lines(&mut feed, returns), &mut record, &mut visit),
        Some(_) => bam(&mut feed, &mut record, &mut visit),
    };
    let outcome = outcome.and_then(|()| visit(None));
    let fault = match (feed.failure, outcome) {
        (Some(error @ (Error::Io(_) | Error::Interrupted)), _) => return Err(error),
        // Decompression runs a little ahead of parsing.
        (Some(error), _) => Err(BadFile(error, record - 1))?,
        (None, Err(fault)) => fault,
        (None, Ok(())) => return Ok(()),
    };
    let file = feed.source.name;
    Err(BadRecord {
        file,
        record,
        fault,
    })?
}

/// A [`Source`] for parsers that take a reader. It keeps the error that they would flatten.
struct Feed<'a> {
    source: Source,
    workers: &'a Workers<'a>,
    progress: &'a (dyn Fn(u64) + Sync),
    told: u64,
    failure: Option<Error>,
}

impl Read for Feed<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        match self.source.peek(0, self.workers) {
            Ok(mut bytes) => {
                let length = bytes.read(buffer)?;
                self.source.consume(length);
                let position = self.source.position();
                (self.progress)(position - std::mem::replace(&mut self.told, position));
                Ok(length)
            }
            Err(error) => {
                self.failure = Some(error);
                Err(io::ErrorKind::Other.into())
            }
        }
    }
}

/// Text with its lines as the parser needs them. The flag says that they may end in a bare CR.
struct Lines<R>(R, bool);

impl<R: Read> Read for Lines<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.0.read(buffer)?;
        let text = &mut buffer[..length];
        if self.1 {
            (text.iter_mut().filter(|c| **c == b'\r')).for_each(|c| *c = b'\n');
        }
        // Of the blank lines at the end one stays, as it may be a read with no bases.
        let blank = text.trim_ascii_end().len();
        let Some(first) = memchr::memchr(b'\n', &text[blank..]).map(|at| blank + at) else {
            return Ok(length);
        };
        let kept = 1 + usize::from(text[first + 1..].contains(&b'\n'));
        text[first..first + kept].fill(b'\n');
        Ok(first + kept)
    }
}

fn text(
    lines: Lines<&mut Feed>,
    number: &mut u64,
    visit: &mut impl FnMut(Option<Record>) -> std::result::Result<(), Fault>,
) -> std::result::Result<(), Fault> {
    let mut reader = needletail::parse_fastx_reader(lines).map_err(explain)?;
    let mut bases = Vec::new();
    while let Some(record) = reader.next() {
        let record = record.map_err(explain)?;
        decode(record.raw_seq(), &mut bases)?;
        visit(Some(Record {
            name: record.id(),
            bases: &bases,
            weight: None,
        }))?;
        *number += 1;
    }
    Ok(())
}

fn explain(error: ParseError) -> Fault {
    let fault = match error.kind {
        ParseErrorKind::UnequalLengths => "its bases and qualities differ in length",
        ParseErrorKind::InvalidSeparator => "its third line does not start with '+'",
        ParseErrorKind::InvalidStart => "it does not start with '@'",
        _ => return CUT.into(),
    };
    let line = error.position.line;
    format!("{fault} (line {line}): the file is cut short or damaged, or is not FASTQ")
}

fn decode(letters: &[u8], bases: &mut Vec<Base>) -> std::result::Result<(), Fault> {
    bases.clear();
    bases.extend(letters.iter().map(|&letter| encode_valid(letter)));
    if bases.iter().fold(0, |all, base| all | base) < N {
        return Ok(());
    }
    bases.clear();
    for &letter in letters.iter().filter(|c| !c.is_ascii_whitespace()) {
        bases.push(match (encode(letter), letter) {
            (Some(base), _) => base,
            // Early Illumina pipelines wrote a dot for a failed cycle.
            (None, b'.') => N,
            (None, b'0'..=b'3') => Err("colour-space (SOLiD) reads are not supported")?,
            (None, _) => Err(format!("'{}' is not a nucleotide", letter.escape_ascii()))?,
        });
    }
    Ok(())
}

fn bam(
    feed: &mut Feed,
    number: &mut u64,
    visit: &mut impl FnMut(Option<Record>) -> std::result::Result<(), Fault>,
) -> std::result::Result<(), Fault> {
    let damaged = |error: io::Error| match error.kind() {
        io::ErrorKind::UnexpectedEof => CUT.into(),
        _ => format!("the BAM file is damaged ({error})"),
    };
    let mut reader = noodles_bam::io::Reader::from(io::BufReader::with_capacity(1 << 16, feed));
    // The header's text is skipped, as older aligners break its rules.
    let mut header = reader.header_reader();
    if !(header.read_magic_number()).is_ok_and(|magic| &magic == b"BAM\x01") {
        return Err("this is not FASTQ, FASTA or BAM".into());
    }
    let skipped = header.raw_sam_header_reader();
    (skipped.and_then(|mut text| text.discard_to_end())).map_err(damaged)?;
    skip_references(reader.get_mut()).map_err(damaged)?;

    let (mut record, mut bases) = (noodles_bam::Record::default(), Vec::new());
    let mut aligned = HashSet::default();
    loop {
        // The parser would set aside as much memory as a damaged length asks for.
        let next = reader.get_mut().fill_buf().map_err(damaged)?.first_chunk();
        if next.is_some_and(|&length| u32::from_le_bytes(length) > MAX_BAM_RECORD) {
            return Err("the BAM file is damaged, or holds no short reads".into());
        }
        if reader.read_record(&mut record).map_err(damaged)? == 0 {
            return Ok(());
        }
        let flags = record.flags();
        let second_mate = flags.is_last_segment() && !flags.is_first_segment();
        bases.clear();
        bases.extend(record.sequence().iter().map(encode_valid));
        if flags.is_reverse_complemented() {
            bases.reverse();
            bases.iter_mut().for_each(|base| *base = complement(*base));
        }
        let name = record.name().map_or(&[][..], |name| name);
        // Bowtie flags none of a read's several alignments as secondary.
        let mut repeated = || !aligned.insert(xxh3_64_with_seed(name, xxh3_64(&bases)));
        let again = flags.is_secondary()
            || flags.is_supplementary()
            || second_mate
            || (!flags.is_unmapped() && !name.is_empty() && repeated());
        if !again {
            let field = record.data().get(&WEIGHT).transpose().map_err(damaged)?;
            let weight = field.and_then(|value| value.as_int()).map(u32::try_from);
            visit(Some(Record {
                name,
                bases: &bases,
                weight: weight.transpose().map_err(|_| "its XW count is negative")?,
            }))?;
        }
        *number += 1;
    }
}

/// Passes over a BAM header's list of names and lengths, without keeping it.
fn skip_references(stream: &mut impl Read) -> io::Result<()> {
    fn number(stream: &mut impl Read) -> io::Result<u64> {
        let mut bytes = [0; 4];
        stream.read_exact(&mut bytes)?;
        Ok(u32::from_le_bytes(bytes).into())
    }
    for _ in 0..number(stream)? {
        let name = number(stream)?;
        io::copy(&mut stream.take(name), &mut io::sink())?;
        number(stream)?;
    }
    Ok(())
}
