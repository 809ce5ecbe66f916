//! Rows of TSV and CSV tables.

use std::io;
use std::ops::Range;

use crate::parallel::Workers;
use crate::{Refusal, Result};

/// About how many cells one thread formats at a time.
const CELLS_PER_PIECE: usize = 1 << 15;
const PIECES_PER_THREAD: usize = 4;

#[derive(Debug, thiserror::Error)]
#[error("a table's columns must have one length, not {0} and {1}")]
pub struct RaggedColumns(usize, usize);

impl Refusal for RaggedColumns {}

/// What one cell holds.
#[derive(Clone, Copy)]
pub enum Value<'a> {
    /// NaN is an empty cell.
    Number(f64),
    Integer(i64),
    Text(&'a [u8]),
}

/// Adjacent columns.
pub enum Block<'a> {
    /// Row-major, with the numbers of rows and columns.
    Numbers(&'a [f64], [usize; 2]),
    Integers(&'a [i64], [usize; 2]),
    Column(Vec<Value<'a>>),
}

impl Block<'_> {
    fn shape(&self) -> [usize; 2] {
        match self {
            Self::Numbers(_, shape) | Self::Integers(_, shape) => *shape,
            Self::Column(values) => [values.len(), 1],
        }
    }
}

/// Room for the longest `f64`, which has 24 characters.
const CELL_BYTES: usize = 31;
const CACHE_BITS: u32 = 11;

/// The shortest text that reads back as a number; none for NaN.
#[derive(Clone, Copy)]
struct Number {
    bits: u64,
    text: [u8; CELL_BYTES],
    length: u8,
}

impl Number {
    #[inline(never)]
    fn set(&mut self, value: f64) {
        let (mut integer, mut float) = (itoa::Buffer::new(), zmij::Buffer::new());
        let digits = match value as i32 {
            whole if f64::from(whole) == value => integer.format(whole),
            _ if value.is_nan() => "",
            _ => float.format(value),
        };
        self.text[..digits.len()].copy_from_slice(digits.as_bytes());
        (self.bits, self.length) = (value.to_bits(), digits.len() as u8);
    }
}

/// The text of recent numbers. Counts, frequencies and energies take few distinct values, so
/// most cost a look-up and one copy of fixed size.
struct Numbers(Box<[Number; 1 << CACHE_BITS]>);

impl Numbers {
    fn new() -> Self {
        let mut zero = Number {
            bits: 0,
            text: [0; CELL_BYTES],
            length: 0,
        };
        zero.set(0.0);
        Self(Box::new([zero; _]))
    }

    #[inline(always)]
    fn push(&mut self, out: &mut Vec<u8>, value: f64) {
        let bits = value.to_bits();
        let hash = (bits ^ (bits >> 32)).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        let cell = &mut self.0[(hash >> (64 - CACHE_BITS)) as usize];
        if cell.bits != bits {
            cell.set(value);
        }
        let end = out.len() + usize::from(cell.length);
        out.extend_from_slice(&cell.text);
        out.truncate(end);
    }
}

/// Whether a spreadsheet would take `text` for a formula or strip its quotes. A lone sign is a
/// strand. Spaces at an end, which readers trim, are guarded too. So is text that already looks
/// guarded, so that a reader can undo it.
fn needs_apostrophe(text: &[u8]) -> bool {
    let bare = &text[text.iter().take_while(|&&byte| byte == b'\'').count()..];
    match (bare.first(), bare.last()) {
        (Some(b'=' | b'+' | b'-' | b'@' | b'"'), _) => !matches!(text, b"+" | b"-"),
        (Some(b'!'..=b'~'), Some(b'!'..=b'~')) => false,
        _ => {
            let bare = String::from_utf8_lossy(bare);
            bare.trim().len() < bare.len()
        }
    }
}

/// Writes `text` so that nothing in it ends the cell or the row.
fn push_text(out: &mut Vec<u8>, text: &[u8], delimiter: u8) {
    let text = text.trim_ascii();
    let quoted = delimiter != b'\t' && memchr::memchr2(delimiter, b'"', text).is_some();
    out.extend(quoted.then_some(b'"'));
    out.extend(needs_apostrophe(text).then_some(b'\''));
    let tame = |&byte: &u8| match byte {
        b'\t' | b'\n' | b'\r' => b' ',
        _ => byte,
    };
    if quoted {
        for part in text.split_inclusive(|&byte| byte == b'"') {
            out.extend(part.iter().map(tame));
            out.extend(part.ends_with(b"\"").then_some(b'"'));
        }
        out.push(b'"');
    } else {
        out.extend(text.iter().map(tame));
    }
}

fn push_integer(out: &mut Vec<u8>, value: i64) {
    out.extend_from_slice(itoa::Buffer::new().format(value).as_bytes());
}

pub struct Table<'a> {
    pub blocks: Vec<Block<'a>>,
    pub delimiter: u8,
}

impl Table<'_> {
    /// Passes the text of the rows to `sink`, in order.
    pub fn write(&self, workers: &Workers, sink: impl Fn(&[u8]) -> io::Result<()>) -> Result<()> {
        let shapes = || self.blocks.iter().map(Block::shape);
        let count = shapes().next().map_or(0, |[rows, _]| rows);
        if let Some([other, _]) = shapes().find(|&[rows, _]| rows != count) {
            return Err(RaggedColumns(count, other).into());
        }
        let width = shapes().map(|[_, columns]| columns).sum::<usize>();
        let step = CELLS_PER_PIECE.div_ceil(width.max(1));
        let piece = |numbers: &mut Numbers, start: usize| {
            Ok(self.format_rows(start..count.min(start + step), width, numbers))
        };
        // A few pieces at a time stay in the cache, and reuse their memory.
        let wave = step * PIECES_PER_THREAD * workers.threads();
        for first in (0..count).step_by(wave) {
            let starts = (first..count.min(first + wave)).step_by(step);
            for text in workers.map(starts, Numbers::new, piece)? {
                sink(&text)?;
            }
        }
        Ok(())
    }

    fn format_rows(&self, rows: Range<usize>, width: usize, numbers: &mut Numbers) -> Vec<u8> {
        let mut out = Vec::with_capacity(rows.len() * (20 * width + 32));
        for row in rows {
            for block in &self.blocks {
                match *block {
                    Block::Numbers(values, [_, width]) => {
                        for &value in &values[row * width..][..width] {
                            numbers.push(&mut out, value);
                            out.push(self.delimiter);
                        }
                    }
                    Block::Integers(values, [_, width]) => {
                        for &value in &values[row * width..][..width] {
                            push_integer(&mut out, value);
                            out.push(self.delimiter);
                        }
                    }
                    Block::Column(ref values) => {
                        match values[row] {
                            Value::Number(value) => numbers.push(&mut out, value),
                            Value::Integer(value) => push_integer(&mut out, value),
                            Value::Text(text) => push_text(&mut out, text, self.delimiter),
                        }
                        out.push(self.delimiter);
                    }
                }
            }
            // The last delimiter becomes the end of the line.
            if let Some(last) = out.last_mut() {
                *last = b'\n';
            }
        }
        out
    }
}
