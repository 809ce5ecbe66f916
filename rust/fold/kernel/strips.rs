//! The layout of whole folds: narrow strips of columns, each taken through all its spans.
//!
//! The inside pass (`OUTWARD = false`) and the outside pass differ in the sign of their offsets.

use std::marker::PhantomData;

use fearless_simd::prelude::*;
use fearless_simd::u8x32;

use super::look_up::{self, GROUP};
use super::loops::{CARRIED, Cell, FAR_TABLES, Layout, NEAR_REACH, SPARE};
use super::memory::{Buffer, fill_with, pitch, run};
use super::ring::Ring;
use super::terms::Term;
use super::{Shape, Strands};
use crate::Result;
use crate::fold::MAX_LENGTH;
use crate::fold::turner2004::MAX_LOOP;

/// A few tables of which only the last `REACH` positions are ever read.
///
/// Rows are only as long as that window, so columns run on into the next row and overwrite cells
/// that are no longer needed. All offsets from a cell are therefore constants.
struct Window<S, R, const ACROSS: bool, const OUTWARD: bool, const REACH: usize>(
    Shape<S, R, ACROSS>,
);

impl<S: Simd, R: Ring<S>, const ACROSS: bool, const OUTWARD: bool, const REACH: usize>
    Window<S, R, ACROSS, OUTWARD, REACH>
{
    const K: usize = Shape::<S, R, ACROSS>::K;
    const TABLES: usize = if OUTWARD && REACH < MAX_LOOP {
        SPARE + 3
    } else {
        3
    };
    const TABLE: usize =
        (REACH * Self::K + Self::LEAD + Shape::<S, R, ACROSS>::STRIP).next_multiple_of(R::LANES);
    const PITCH: usize = pitch::<R::T>(Self::TABLES * Self::TABLE);
    /// How far before and after a cell its neighbours lie.
    const MARGIN: usize = (REACH + 3) * Self::PITCH;
    /// Room for the shift in `at`.
    const LEAD: usize = if Self::K == 1 { R::LANES } else { 2 * Self::K };

    fn len(columns: usize, spans: usize) -> usize {
        (spans + 1) * Self::PITCH + columns + Self::MARGIN
    }

    #[inline(always)]
    fn around(values: &mut [R::T], column: usize, span: usize) -> &mut [R::T] {
        &mut values[run(span * Self::PITCH + column, Self::MARGIN + Self::PITCH)]
    }

    /// Where, `around` a cell, the one `a` positions ahead of `i` and `b` ahead of `j` is.
    #[inline(always)]
    const fn at(table: usize, a: usize, b: usize) -> usize {
        let distance = (a + b) * Self::PITCH - a * Self::K;
        // Half the loads from far table `t` have `a = t + 1`. This shift aligns them: to a
        // vector, or across sequences the whole strip's to a cache line.
        let shift = match (REACH > MAX_LOOP, Self::K) {
            (false, _) => 0,
            (true, 1) => table + 1,
            (true, k) => k,
        };
        let start = Self::LEAD + table * Self::TABLE;
        if OUTWARD {
            start + distance + shift
        } else {
            start + Self::MARGIN - distance - shift
        }
    }
}

type Far<S, R, const ACROSS: bool, const OUTWARD: bool> =
    Window<S, R, ACROSS, OUTWARD, { MAX_LOOP + 1 }>;
type Near<S, R, const ACROSS: bool, const OUTWARD: bool> =
    Window<S, R, ACROSS, OUTWARD, NEAR_REACH>;

#[derive(Clone, Copy)]
pub struct Offsets<S, R, const ACROSS: bool, const OUTWARD: bool>(PhantomData<(S, R)>);

impl<S: Simd, R: Ring<S>, const ACROSS: bool, const OUTWARD: bool> Layout
    for Offsets<S, R, ACROSS, OUTWARD>
{
    const TERM_STEP: usize = look_up::TERM_LEN;

    #[inline(always)]
    fn far(self, table: usize, a: usize, b: usize) -> usize {
        Far::<S, R, ACROSS, OUTWARD>::at(table, a, b)
    }

    #[inline(always)]
    fn near(self, table: usize, a: usize, b: usize) -> usize {
        Near::<S, R, ACROSS, OUTWARD>::at(table, a, b)
    }

    /// A cell overwrites the one ahead of it.
    #[inline(always)]
    fn carried(self, nth: usize, _ahead: bool) -> usize {
        nth * Strips::<S, R, ACROSS, OUTWARD>::SIZE_STEP
    }
}

/// The state of one pass.
pub struct Strips<'a, S: Simd, R: Ring<S>, const ACROSS: bool, const OUTWARD: bool> {
    ring: R,
    entries: look_up::Entries<S>,
    terms: &'a mut [u8],
    far: &'a mut [R::T],
    near: &'a mut [R::T],
    /// For each `i + j` and loop size, the generic loops of the last cell with that sum.
    generic: &'a mut [R::T],
}

impl<'a, S: Simd, R: Ring<S>, const ACROSS: bool, const OUTWARD: bool>
    Strips<'a, S, R, ACROSS, OUTWARD>
{
    /// The step in `generic` from one loop size to the next.
    const SIZE_STEP: usize = if ACROSS {
        R::LANES
    } else {
        pitch::<R::T>(2 * MAX_LENGTH + 512)
    };
    const SIZES_LEN: usize = (CARRIED + 2) * Self::SIZE_STEP;

    #[inline(always)]
    fn generic_at(column: usize, span: usize) -> usize {
        if ACROSS {
            (2 * column / R::LANES + span) * Self::SIZES_LEN
        } else {
            column + span / 2 + span % 2 * (Self::SIZE_STEP / 2)
        }
    }

    /// Outward, all cells start at zero; inward, they must be written before they count.
    #[inline(always)]
    pub fn new(
        ring: R,
        buffers: [&'a mut Buffer; 4],
        columns: usize,
        spans: usize,
    ) -> Result<Self> {
        let [terms, far, near, generic] = buffers;
        let groups = Shape::<S, R, ACROSS>::STRIP / GROUP;
        let generic_len = Self::generic_at(columns, spans | 1) + Self::SIZES_LEN;
        let loops = Self {
            ring,
            entries: [[u8x32::splat(ring.simd(), 0); _]; _],
            terms: terms.try_sized(groups * look_up::BLOCK_LEN)?,
            far: far.try_sized(Far::<S, R, ACROSS, OUTWARD>::len(columns, spans))?,
            near: near.try_sized(Near::<S, R, ACROSS, OUTWARD>::len(columns, spans))?,
            generic: generic.try_sized(generic_len)?,
        };
        if OUTWARD {
            fill_with(loops.far, R::ZERO);
            fill_with(loops.near, R::ZERO);
            // Only cells that start within the sequences, and end at most a strip past them.
            let used = if ACROSS {
                Self::generic_at(columns, 0)
            } else {
                columns + 2 * R::LANES
            };
            let row = if ACROSS {
                generic_len
            } else {
                Self::SIZE_STEP / 2
            };
            for row in loops.generic.chunks_mut(row) {
                let used = used.min(row.len());
                fill_with(&mut row[..used], R::ZERO);
            }
        }
        Ok(loops)
    }

    /// Readies the terms of the strip at `column` for `look_up::SPANS` spans from `span` on.
    #[inline(always)]
    pub fn look_up(&mut self, strands: &Strands, column: usize, span: usize) {
        for group in 0..Shape::<S, R, ACROSS>::STRIP / GROUP {
            let column = column + group * GROUP;
            let within = strands
                .len
                .saturating_sub(column / Shape::<S, R, ACROSS>::K);
            if span < within {
                let block = &mut self.terms.as_chunks_mut().0[group];
                look_up::group::<S, OUTWARD>(
                    self.ring.simd(),
                    strands,
                    column,
                    span,
                    &mut self.entries,
                    block,
                );
            }
        }
    }

    /// The vector of cells at `column` and `span`, which is the `nth` span last looked up.
    #[inline(always)]
    pub fn cell(
        &mut self,
        column: usize,
        span: usize,
        nth: usize,
    ) -> Cell<'_, S, R, Offsets<S, R, ACROSS, OUTWARD>> {
        let lane = column % Shape::<S, R, ACROSS>::STRIP;
        let terms = lane / GROUP * look_up::BLOCK_LEN + nth * GROUP + lane % GROUP;
        let terms_len = Term::Closing as usize * look_up::TERM_LEN + S::u8s::LEN;
        Cell {
            ring: self.ring,
            layout: Offsets(PhantomData),
            terms: bytemuck::cast_slice(&self.terms[run(terms, terms_len)]),
            far: Far::<S, R, ACROSS, OUTWARD>::around(self.far, column, span),
            near: Near::<S, R, ACROSS, OUTWARD>::around(self.near, column, span),
            carried: &mut self.generic[run(Self::generic_at(column, span), Self::SIZES_LEN)],
        }
    }

    /// Makes a vector of cells impossible in every table.
    #[inline(always)]
    pub fn clear(&mut self, column: usize, span: usize) {
        let far = Far::<S, R, ACROSS, OUTWARD>::around(self.far, column, span);
        for table in 0..FAR_TABLES {
            self.ring.store(
                far,
                Far::<S, R, ACROSS, OUTWARD>::at(table, 0, 0),
                self.ring.zero(),
            );
        }
        let near = Near::<S, R, ACROSS, OUTWARD>::around(self.near, column, span);
        for table in 0..Near::<S, R, ACROSS, OUTWARD>::TABLES {
            self.ring.store(
                near,
                Near::<S, R, ACROSS, OUTWARD>::at(table, 0, 0),
                self.ring.zero(),
            );
        }
    }
}
