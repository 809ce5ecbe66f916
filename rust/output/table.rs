//! Rows of tab-separated tables: an id, values, a note, and perhaps more values.

use std::ops::Range;

use crate::parallel::Workers;
use crate::{Error, Result};

/// About how many cells one thread formats at a time.
const CELLS_PER_PIECE: usize = 1 << 16;

/// Adjacent columns, with one row for each record that has no note.
pub enum Block<'a> {
    /// Row-major.
    Numbers {
        values: &'a [f64],
        width: usize,
    },
    /// Compressed rows, with ascending columns in each.
    Sparse {
        values: &'a [f64],
        columns: &'a [i64],
        starts: &'a [i64],
        width: usize,
    },
    Flags(&'a [bool]),
    Text(&'a [String]),
}

/// Writes a tab and the shortest text that reads back as `value`; nothing for NaN.
#[inline]
fn push_number(out: &mut Vec<u8>, value: f64) {
    let whole = value as i32;
    if f64::from(whole) != value {
        out.push(b'\t');
        if !value.is_nan() {
            out.extend_from_slice(zmij::Buffer::new().format(value).as_bytes());
        }
    } else if (0..10).contains(&whole) {
        out.extend_from_slice(&[b'\t', b'0' + whole as u8]);
    } else {
        out.push(b'\t');
        out.extend_from_slice(itoa::Buffer::new().format(whole).as_bytes());
    }
}

fn push_zeros(out: &mut Vec<u8>, count: usize) {
    out.extend(std::iter::repeat_n(*b"\t0", count).flatten());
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
            Self::Numbers { width, .. } | Self::Sparse { width, .. } => *width,
            Self::Flags(_) | Self::Text(_) => 1,
        }
    }

    /// `None` if the block has no such row, or is malformed.
    fn push_row(&self, out: &mut Vec<u8>, row: usize) -> Option<()> {
        match *self {
            Self::Numbers { values, width } => {
                for &value in values.get(row * width..(row + 1) * width)? {
                    push_number(out, value);
                }
            }
            Self::Sparse {
                values,
                columns,
                starts,
                width,
            } => {
                let stored = *starts.get(row)? as usize..*starts.get(row + 1)? as usize;
                let mut next = 0;
                for (&column, &value) in
                    columns.get(stored.clone())?.iter().zip(values.get(stored)?)
                {
                    let column = usize::try_from(column).ok().filter(|&c| c < width)?;
                    push_zeros(out, column.checked_sub(next)?);
                    push_number(out, value);
                    next = column + 1;
                }
                push_zeros(out, width - next);
            }
            Self::Flags(flags) => push_text(out, if *flags.get(row)? { "true" } else { "false" }),
            Self::Text(texts) => push_text(out, texts.get(row)?),
        }
        Some(())
    }
}

pub struct Table<'a> {
    pub ids: &'a [Vec<u8>],
    /// Index and reason of the records that have no values, in ascending order.
    pub notes: &'a [(usize, String)],
    pub before_note: &'a [Block<'a>],
    pub after_note: &'a [Block<'a>],
}

impl Table<'_> {
    /// The text of the rows, in consecutive pieces.
    pub fn format(&self, workers: &Workers) -> Result<Vec<Vec<u8>>> {
        let blocks = self.before_note.iter().chain(self.after_note);
        let width = 2 + blocks.map(Block::width).sum::<usize>();
        let (count, step) = (self.ids.len(), CELLS_PER_PIECE.div_ceil(width));
        let piece = |(): &mut (), start: usize| {
            self.format_rows(start..count.min(start + step), width)
                .ok_or_else(|| Error::Invalid("the values do not match the records".into()))
        };
        workers.map((0..count).step_by(step), || (), piece)
    }

    fn format_rows(&self, records: Range<usize>, width: usize) -> Option<Vec<u8>> {
        let mut out = Vec::with_capacity(records.len() * (4 * width + 32));
        let mut noted = self.notes.partition_point(|note| note.0 < records.start);
        for record in records {
            let note = self.notes.get(noted).filter(|note| note.0 == record);
            let push_values = |out: &mut Vec<u8>, blocks: &[Block]| {
                blocks.iter().try_for_each(|block| match note {
                    Some(_) => {
                        out.resize(out.len() + block.width(), b'\t');
                        Some(())
                    }
                    None => block.push_row(out, record - noted),
                })
            };
            out.extend_from_slice(&self.ids[record]);
            push_values(&mut out, self.before_note)?;
            push_text(&mut out, note.map_or("", |note| &note.1));
            push_values(&mut out, self.after_note)?;
            out.push(b'\n');
            noted += usize::from(note.is_some());
        }
        Some(out)
    }
}
