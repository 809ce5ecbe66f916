//! Rows of tab-separated tables: an id, values, a note, and perhaps more values.

use std::io;
use std::ops::Range;

use crate::parallel::Workers;
use crate::sequence::fasta::Ids;
use crate::{Error, Result};

/// About how many cells one thread formats at a time.
const CELLS_PER_PIECE: usize = 1 << 15;
const PIECES_PER_THREAD: usize = 4;

/// Adjacent columns, with one row for each record that has no note.
pub enum Block<'a> {
    /// Row-major.
    Numbers {
        values: &'a [f64],
        width: usize,
    },
    Flags(&'a [bool]),
    Text(&'a [String]),
}

/// Room for a tab and the longest `f64`, which has 24 characters.
const CELL_BYTES: usize = 31;
const CACHE_BITS: u32 = 11;

/// A tab and the shortest text that reads back as a number; a tab alone for NaN.
#[derive(Clone, Copy)]
struct Cell {
    bits: u64,
    text: [u8; CELL_BYTES],
    length: u8,
}

impl Cell {
    #[inline(never)]
    fn set(&mut self, value: f64) {
        let (mut integer, mut float) = (itoa::Buffer::new(), zmij::Buffer::new());
        let digits = match value as i32 {
            whole if f64::from(whole) == value => integer.format(whole),
            _ if value.is_nan() => "",
            _ => float.format(value),
        };
        self.text[1..=digits.len()].copy_from_slice(digits.as_bytes());
        (self.bits, self.length) = (value.to_bits(), 1 + digits.len() as u8);
    }
}

/// The cells of recent numbers. Counts, frequencies and energies take few distinct values, so
/// most cost a look-up and one copy of fixed size.
struct Cells(Box<[Cell; 1 << CACHE_BITS]>);

impl Cells {
    fn new() -> Self {
        let mut zero = Cell {
            bits: 0,
            text: [b'\t'; CELL_BYTES],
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

/// Writes a tab and `text`, in which nothing may end the cell or the row.
fn push_text(out: &mut Vec<u8>, text: &str) {
    out.push(b'\t');
    let tame = |byte: u8| {
        if byte.is_ascii_whitespace() {
            b' '
        } else {
            byte
        }
    };
    out.extend(text.bytes().map(tame));
}

impl Block<'_> {
    fn width(&self) -> usize {
        match self {
            Self::Numbers { width, .. } => *width,
            Self::Flags(_) | Self::Text(_) => 1,
        }
    }

    /// `None` if the block has no such row.
    fn push_row(&self, out: &mut Vec<u8>, row: usize, cells: &mut Cells) -> Option<()> {
        match *self {
            Self::Numbers { values, width } => {
                for &value in values.get(row * width..(row + 1) * width)? {
                    cells.push(out, value);
                }
            }
            Self::Flags(flags) => push_text(out, if *flags.get(row)? { "true" } else { "false" }),
            Self::Text(texts) => push_text(out, texts.get(row)?),
        }
        Some(())
    }
}

pub struct Table<'a> {
    pub ids: &'a Ids,
    /// Index and reason of the records that have no values, in ascending order.
    pub notes: &'a [(usize, String)],
    pub before_note: &'a [Block<'a>],
    pub after_note: &'a [Block<'a>],
}

impl Table<'_> {
    /// Passes the text of the rows to `sink`, in order.
    pub fn write(&self, workers: &Workers, sink: impl Fn(&[u8]) -> io::Result<()>) -> Result<()> {
        let blocks = self.before_note.iter().chain(self.after_note);
        let width = 2 + blocks.map(Block::width).sum::<usize>();
        let (count, step) = (self.ids.count(), CELLS_PER_PIECE.div_ceil(width));
        let piece = |cells: &mut Cells, start: usize| {
            self.format_rows(start..count.min(start + step), width, cells)
                .ok_or_else(|| Error::Invalid("the values do not match the records".into()))
        };
        // A few pieces at a time stay in the cache, and reuse their memory.
        let wave = step * PIECES_PER_THREAD * workers.threads();
        for first in (0..count).step_by(wave) {
            let starts = (first..count.min(first + wave)).step_by(step);
            for text in workers.map(starts, Cells::new, piece)? {
                sink(&text)?;
            }
        }
        Ok(())
    }

    fn format_rows(
        &self,
        records: Range<usize>,
        width: usize,
        cells: &mut Cells,
    ) -> Option<Vec<u8>> {
        let mut out = Vec::with_capacity(records.len() * (20 * width + 32));
        let mut noted = self.notes.partition_point(|note| note.0 < records.start);
        for record in records {
            let note = self.notes.get(noted).filter(|note| note.0 == record);
            let mut push_values = |out: &mut Vec<u8>, blocks: &[Block]| {
                blocks.iter().try_for_each(|block| match note {
                    Some(_) => {
                        out.resize(out.len() + block.width(), b'\t');
                        Some(())
                    }
                    None => block.push_row(out, record - noted, cells),
                })
            };
            out.extend_from_slice(self.ids.get(record));
            push_values(&mut out, self.before_note)?;
            push_text(&mut out, note.map_or("", |note| &note.1));
            push_values(&mut out, self.after_note)?;
            out.push(b'\n');
            noted += usize::from(note.is_some());
        }
        Some(out)
    }
}
