//! Cuts a stream of sequence into chunks that can be searched in any order, anywhere.
//!
//! Letters go from the reader's buffer straight into their chunk; only margins are copied again.

use std::collections::HashMap;
use std::mem;
use std::ops::Range;
use std::sync::Arc;

use indexmap::IndexMap;
use xxhash_rust::xxh3::Xxh3;

use super::intervals::{Intervals, overlapping, subtract, union};
use crate::{Refusal, Result};

/// What a piece costs in time and memory beside its letters, counted in letters.
const PIECE_COST: usize = 32;

/// Part of one sequence, with a margin on either side.
///
/// It answers for what starts in `own` and lies within one of `wanted`. Both count from the first
/// of `letters`, which is at `offset` in the sequence.
#[derive(Clone, Debug)]
pub struct Piece<'a> {
    pub name: &'a [u8],
    pub offset: usize,
    /// Valid letters, as they were written.
    pub letters: &'a [u8],
    pub own: Range<usize>,
    /// Sorted and disjoint; each touches `own`.
    pub wanted: &'a [Range<usize>],
}

#[derive(Clone)]
struct Entry {
    name: Vec<u8>,
    offset: usize,
    letters: Range<usize>,
    own: Range<usize>,
    wanted: Vec<Range<usize>>,
}

/// A part of a chromosome, or many small contigs.
#[derive(Default)]
pub struct Chunk {
    /// Its place among the chunks of a pass, from 0.
    pub number: usize,
    letters: Vec<u8>,
    entries: Vec<Entry>,
}

impl Chunk {
    pub fn pieces(&self) -> impl ExactSizeIterator<Item = Piece<'_>> {
        (0..self.entries.len()).map(|index| self.piece(index))
    }

    pub fn piece(&self, index: usize) -> Piece<'_> {
        let entry = &self.entries[index];
        Piece {
            name: &entry.name,
            offset: entry.offset,
            letters: &self.letters[entry.letters.clone()],
            own: entry.own.clone(),
            wanted: &entry.wanted,
        }
    }

    /// Appends a copy of a piece.
    pub fn push(&mut self, piece: &Piece) {
        let start = self.letters.len();
        self.letters.extend_from_slice(piece.letters);
        self.entries.push(Entry {
            name: piece.name.to_vec(),
            offset: piece.offset,
            letters: start..self.letters.len(),
            own: piece.own.clone(),
            wanted: piece.wanted.to_vec(),
        });
    }

    /// The number of letters, with an allowance for each piece.
    pub fn cost(&self) -> usize {
        self.letters.len() + PIECE_COST * self.entries.len()
    }

    /// A hash of all that a search can see.
    pub fn digest(&self) -> u128 {
        let mut hasher = Xxh3::new();
        for piece in self.pieces() {
            let sizes = [piece.name.len(), piece.letters.len(), piece.wanted.len()];
            let ranges = [&piece.own].into_iter().chain(piece.wanted);
            let ends = ranges.flat_map(|range| [range.start, range.end]);
            for number in sizes.into_iter().chain([piece.offset]).chain(ends) {
                hasher.update(&(number as u64).to_le_bytes());
            }
            hasher.update(piece.name);
            hasher.update(piece.letters);
        }
        hasher.digest128()
    }
}

#[derive(Debug, thiserror::Error)]
pub enum BadName {
    #[error("the sequence has no name, so its hits would have no place")]
    Missing,
    #[error("the name '{0}' is repeated, which makes coordinates ambiguous")]
    Repeated(String),
}

impl Refusal for BadName {}

/// The parts of each sequence that are wanted.
#[derive(Default)]
pub struct Targets {
    /// `None` is everything.
    pub regions: Option<HashMap<Vec<u8>, Vec<Range<usize>>>>,
    pub excluded: Vec<Arc<Intervals>>,
}

/// The sequence that is being read. Its last letters are the last of the chunk.
#[derive(Default)]
struct Open {
    name: Vec<u8>,
    /// Both are sorted and disjoint; the second lacks what is excluded.
    included: Vec<Range<usize>>,
    wanted: Vec<Range<usize>>,
    /// Where the next piece's letters begin in the chunk, and in the sequence.
    from: usize,
    offset: usize,
    /// Where its own range begins in the sequence.
    start: usize,
}

/// Call [`Cutter::begin`], then [`Cutter::fill`] while [`Cutter::in_sequence`], and repeat.
/// The chunks do not depend on how many letters come at a time.
#[derive(Default)]
pub struct Cutter {
    margin: usize,
    size: usize,
    targets: Targets,
    open: Option<Open>,
    chunk: Chunk,
    /// The sequences that have ended.
    pub lengths: IndexMap<Vec<u8>, usize>,
    /// Their bases that lie in a region but are excluded.
    pub excluded: usize,
}

impl Cutter {
    pub fn new(margin: usize, size: usize, targets: Targets) -> Self {
        Self {
            margin,
            size: size.max(1),
            targets,
            ..Self::default()
        }
    }

    pub fn in_sequence(&self) -> bool {
        self.open.is_some()
    }

    pub fn begin(&mut self, name: Vec<u8>) -> std::result::Result<(), BadName> {
        if name.is_empty() {
            return Err(BadName::Missing);
        } else if self.lengths.contains_key(&name) {
            return Err(BadName::Repeated(String::from_utf8_lossy(&name).into()));
        }
        let included = union(match &self.targets.regions {
            Some(regions) => regions.get(&name).cloned().unwrap_or_default(),
            None => std::iter::once(0..usize::MAX).collect(),
        });
        let files = self.targets.excluded.iter();
        let holes = union(files.flat_map(|file| file.spans(&name)).collect());
        self.open = Some(Open {
            wanted: subtract(&included, &holes),
            included,
            name,
            from: self.chunk.letters.len(),
            ..Open::default()
        });
        Ok(())
    }

    /// Calls `read`, which appends up to a given number of letters and says whether the sequence
    /// is over. Gives a chunk if that completes one.
    pub fn fill(
        &mut self,
        read: impl FnOnce(&mut Vec<u8>, usize) -> Result<bool>,
    ) -> Result<Option<Chunk>> {
        let Some(mut open) = self.open.take() else {
            return Ok(None);
        };
        // A letter past the margin shows that the piece is not the sequence's last.
        let full = open.from + (open.start + self.size + self.margin + 1 - open.offset);
        let room = full - self.chunk.letters.len();
        let over = read(&mut self.chunk.letters, room)?;
        if self.chunk.letters.len() == full {
            let end = open.start + self.size;
            let offset = end.saturating_sub(self.margin);
            let carried = self.chunk.letters[open.from + offset - open.offset..].to_vec();
            self.chunk.letters.pop();
            let chunk = self.close_piece(&open, end);
            (open.from, open.offset, open.start) = (self.chunk.letters.len(), offset, end);
            self.chunk.letters.extend(carried);
            self.open = Some(open);
            return Ok(chunk);
        } else if !over {
            self.open = Some(open);
            return Ok(None);
        }
        let length = open.offset + self.chunk.letters.len() - open.from;
        let bases = |spans: &[Range<usize>]| -> usize {
            let inside = |span: &Range<usize>| (span.start..span.end.min(length)).len();
            spans.iter().map(inside).sum()
        };
        self.excluded += bases(&open.included) - bases(&open.wanted);
        let chunk = self.close_piece(&open, length);
        self.lengths.insert(open.name, length);
        Ok(chunk)
    }

    /// Makes a piece of the chunk's last letters, or drops them if none is wanted.
    fn close_piece(&mut self, open: &Open, end: usize) -> Option<Chunk> {
        let near = overlapping(&open.wanted, &(open.start..end));
        if near.is_empty() || open.start == end {
            self.chunk.letters.truncate(open.from);
            return None;
        }
        let letters = open.from..self.chunk.letters.len();
        let inside = |at: usize| at.saturating_sub(open.offset).min(letters.len());
        let clipped = |span: &Range<usize>| inside(span.start)..inside(span.end);
        self.chunk.entries.push(Entry {
            name: open.name.clone(),
            offset: open.offset,
            own: clipped(&(open.start..end)),
            wanted: near.iter().map(clipped).collect(),
            letters,
        });
        if self.chunk.cost() < self.size {
            return None;
        }
        let chunk = self.finish();
        // The reader writes a vector's width ahead.
        let room = self.size + 2 * self.margin + 64;
        self.chunk.letters.reserve(room);
        chunk
    }

    /// What is left after the last sequence.
    pub fn finish(&mut self) -> Option<Chunk> {
        (!self.chunk.entries.is_empty()).then(|| {
            let chunk = mem::take(&mut self.chunk);
            self.chunk.number = chunk.number + 1;
            chunk
        })
    }
}
