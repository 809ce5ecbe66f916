//! The loop model: every stack, bulge and interior loop between a pair and the next one.
//!
//! A loop's energy is the same seen from either pair, so the inside pass (`OUTWARD = false`) and
//! the outside pass share this code and differ in the sign of their offsets.

use std::ops::Range;

use fearless_simd::prelude::*;

use super::memory::{Buffer, fill_with, pitch};
use super::ring::Ring;
use super::terms::{self, GROUP, NO_PAIR, Pass, Term, WEAK_PAIR};
use super::{Shape, Strands};
use crate::fold::MAX_LENGTH;
use crate::fold::turner2004::{Constants, FREE, MAX_LOOP, WEAK_1XN};

/// Tables in the far window: a cell's weight with its own share of each kind of loop.
const BULGE: usize = 0;
const ONE_BY_N: usize = 1;
const GENERIC: usize = 2;

/// Tables in the near window.
const PAIRED: usize = 0;
const TWO_BY_THREE: usize = 1;
/// The first of the tables for the caller's multiloops: one inward, three outward.
pub const SPARE: usize = 2;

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
    const LEAD: usize = if Self::K == 1 { R::LANES } else { 0 };

    fn len(columns: usize, spans: usize) -> usize {
        (spans + 1) * Self::PITCH + columns + Self::MARGIN
    }

    #[inline(always)]
    fn around(values: &mut [R::T], column: usize, span: usize) -> &mut [R::T] {
        &mut values[span * Self::PITCH + column..][..Self::MARGIN + Self::PITCH]
    }

    /// Where, `around` a cell, the one `a` positions ahead of `i` and `b` ahead of `j` is.
    #[inline(always)]
    const fn at(table: usize, a: usize, b: usize) -> usize {
        let distance = (a + b) * Self::PITCH - a * Self::K;
        // Half the loads from far table `t` have `a = t + 1`. This shift aligns them.
        let shift = if Self::K == 1 && REACH > MAX_LOOP {
            table + 1
        } else {
            0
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
type Near<S, R, const ACROSS: bool, const OUTWARD: bool> = Window<S, R, ACROSS, OUTWARD, 4>;

/// The state of one pass.
pub struct Loops<'a, S: Simd, R: Ring<S>, const ACROSS: bool, const OUTWARD: bool> {
    ring: R,
    terms: &'a mut [u8],
    far: &'a mut [R::T],
    near: &'a mut [R::T],
    /// For each `i + j` and loop size, the generic loops of the last cell with that sum.
    generic: &'a mut [R::T],
}

impl<'a, S: Simd, R: Ring<S>, const ACROSS: bool, const OUTWARD: bool>
    Loops<'a, S, R, ACROSS, OUTWARD>
{
    /// The step in `generic` from one loop size to the next.
    const SIZE_STEP: usize = if ACROSS {
        R::LANES
    } else {
        pitch::<R::T>(2 * MAX_LENGTH + 512)
    };
    const SIZES_LEN: usize = (MAX_LOOP - 3) * Self::SIZE_STEP;

    #[inline(always)]
    fn generic_at(column: usize, span: usize) -> usize {
        if ACROSS {
            (2 * column / R::LANES + span) * Self::SIZES_LEN
        } else {
            column + span / 2 + span % 2 * (Self::SIZE_STEP / 2)
        }
    }

    /// With `clear`, all cells start at zero; otherwise they must be written before they count.
    #[inline(always)]
    pub fn new(
        ring: R,
        buffers: [&'a mut Buffer; 4],
        columns: usize,
        spans: usize,
        clear: bool,
    ) -> Self {
        let [terms, far, near, generic] = buffers;
        let groups = Shape::<S, R, ACROSS>::STRIP / GROUP;
        let generic_len = Self::generic_at(columns, spans | 1) + Self::SIZES_LEN;
        let loops = Self {
            ring,
            terms: terms.sized(groups * terms::block_len::<S>()),
            far: far.sized(Far::<S, R, ACROSS, OUTWARD>::len(columns, spans)),
            near: near.sized(Near::<S, R, ACROSS, OUTWARD>::len(columns, spans)),
            generic: generic.sized(generic_len),
        };
        if clear {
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
        loops
    }

    /// Readies the terms of the strip at `column` for the first `terms::spans` of `spans`.
    #[inline(always)]
    pub fn look_up(&mut self, pass: Pass, strands: &Strands, column: usize, spans: Range<usize>) {
        for group in 0..Shape::<S, R, ACROSS>::STRIP / GROUP {
            let column = column + group * GROUP;
            let within = strands
                .len
                .saturating_sub(column / Shape::<S, R, ACROSS>::K);
            let spans = spans.start..spans.end.min(within);
            if !spans.is_empty() {
                let block = &mut self.terms[group * terms::block_len::<S>()..];
                terms::look_up(self.ring.simd(), pass, strands, column, spans, block);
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
    ) -> Cell<'_, S, R, ACROSS, OUTWARD> {
        let lane = column % Shape::<S, R, ACROSS>::STRIP;
        let terms = lane / GROUP * terms::block_len::<S>() + nth * GROUP + lane % GROUP;
        let terms_len = Term::Closing as usize * terms::term_len::<S>() + terms::spans::<S>();
        Cell {
            ring: self.ring,
            terms: bytemuck::cast_slice(&self.terms[terms..][..terms_len]),
            far: Far::<S, R, ACROSS, OUTWARD>::around(self.far, column, span),
            near: Near::<S, R, ACROSS, OUTWARD>::around(self.near, column, span),
            generic: &mut self.generic[Self::generic_at(column, span)..][..Self::SIZES_LEN],
        }
    }

    /// Makes a vector of cells impossible in every table.
    #[inline(always)]
    pub fn clear(&mut self, column: usize, span: usize) {
        let far = Far::<S, R, ACROSS, OUTWARD>::around(self.far, column, span);
        for table in 0..3 {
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

/// A vector of cells and its surroundings. The slices have constant lengths, so no access to
/// them needs a bounds check.
pub struct Cell<'a, S: Simd, R: Ring<S>, const ACROSS: bool, const OUTWARD: bool> {
    ring: R,
    terms: &'a [i8],
    far: &'a mut [R::T],
    near: &'a mut [R::T],
    generic: &'a mut [R::T],
}

/// The size term of a loop, by the table that it reads. The generic one includes the largest
/// asymmetry penalty.
#[inline(always)]
const fn size_energy(table: usize, size: usize) -> i32 {
    let size = if size > MAX_LOOP { MAX_LOOP } else { size };
    match table {
        BULGE => FREE.bulge(size),
        ONE_BY_N => FREE.interior(size) + FREE.asymmetry(size - 2),
        _ => FREE.interior(size) + Constants::MAX_ASYMMETRY,
    }
}

impl<S: Simd, R: Ring<S>, const ACROSS: bool, const OUTWARD: bool> Cell<'_, S, R, ACROSS, OUTWARD> {
    #[inline(always)]
    pub fn numbers(&self, term: Term) -> R::V {
        self.ring
            .load_numbers(self.terms, term as usize * terms::term_len::<S>())
    }

    #[inline(always)]
    pub fn term(&self, term: Term) -> R::V {
        self.ring.tenths(self.numbers(term))
    }

    /// The weight of `energy` where the pair is AU or GU.
    #[inline(always)]
    pub fn if_weak(&self, energy: i32) -> R::V {
        let ring = self.ring;
        ring.if_code(
            self.numbers(Term::Pair),
            WEAK_PAIR,
            ring.cost(energy, 0),
            ring.one(),
        )
    }

    /// `weight` where the bases can pair, and zero elsewhere.
    #[inline(always)]
    pub fn if_paired(&self, weight: R::V) -> R::V {
        self.ring
            .if_code(self.numbers(Term::Pair), NO_PAIR, self.ring.zero(), weight)
    }

    #[inline(always)]
    pub fn stem(&self) -> R::V {
        let (ring, numbers) = (self.ring, self.numbers(Term::Stem));
        let smoothed = ring.smoothed(terms::SMOOTHED_ZERO);
        ring.if_code(numbers, terms::ZERO_DANGLE, smoothed, ring.tenths(numbers))
    }

    #[inline(always)]
    pub fn near(&self, table: usize, a: usize, b: usize) -> R::V {
        self.ring
            .load(self.near, Near::<S, R, ACROSS, OUTWARD>::at(table, a, b))
    }

    #[inline(always)]
    pub fn set_near(&mut self, table: usize, weight: R::V) {
        self.ring.store(
            self.near,
            Near::<S, R, ACROSS, OUTWARD>::at(table, 0, 0),
            weight,
        );
    }

    /// The two loops of a size that have `short` unpaired bases on one side.
    #[inline(always)]
    fn both_ways(&self, table: usize, size: usize, short: usize) -> R::V {
        let (ring, near, far) = (self.ring, short + 1, size - short + 1);
        let one_way = ring.load(self.far, Far::<S, R, ACROSS, OUTWARD>::at(table, near, far));
        if near == far {
            return one_way;
        }
        ring.plus(
            one_way,
            ring.load(self.far, Far::<S, R, ACROSS, OUTWARD>::at(table, far, near)),
        )
    }

    /// All loops of a size with at least two unpaired bases a side: those two sizes smaller of
    /// the cell one pair ahead, which are as asymmetric, and the two with a side of exactly two
    /// (Lyngsø, Zuker and Pedersen 1999). Sizes must come largest first.
    #[inline(always)]
    fn generic(&mut self, size: usize) -> R::V {
        let (ring, step) = (self.ring, Loops::<S, R, ACROSS, OUTWARD>::SIZE_STEP);
        let mut loops = self.both_ways(GENERIC, size, 2);
        let relief = FREE.asymmetry(size - 4) - Constants::MAX_ASYMMETRY;
        if relief != 0 {
            loops = ring.times(loops, ring.cost(relief, 0));
        }
        if size >= 6 {
            loops = ring.plus(loops, ring.load(self.generic, (size - 6) * step));
        }
        if size + 2 <= MAX_LOOP {
            ring.store(self.generic, (size - 4) * step, loops);
        }
        loops
    }

    /// Adds the loops of one size to the sums over larger ones, by Horner's rule. The steps in
    /// energy between sizes take few values, so their weights stay in registers.
    #[inline(always)]
    fn add_size<const SIZE: usize>(&mut self, sums: &mut [R::V; 3]) {
        let ring = self.ring;
        macro_rules! add {
            ($table:ident, $loops:expr) => {{
                let step = const { size_energy($table, SIZE + 1) - size_energy($table, SIZE) };
                sums[$table] = ring.times_plus(sums[$table], ring.cost(step, 1), $loops);
            }};
        }
        add!(BULGE, self.both_ways(BULGE, SIZE, 0));
        if SIZE >= 4 {
            add!(ONE_BY_N, self.both_ways(ONE_BY_N, SIZE, 1));
            let generic = self.generic(SIZE);
            // 2x2 and 2x3 loops have energies of their own, and only seed the larger sizes.
            if SIZE >= 6 {
                add!(GENERIC, generic);
            }
        }
    }

    #[inline(always)]
    fn add_tabulated(&self, term: Term, sizes: usize, sum: R::V) -> R::V {
        match term.sides() {
            Some((a, b)) if a + b < sizes => {
                let weight = self.ring.covering(self.term(term), a + b + 2);
                self.ring
                    .times_plus(weight, self.near(PAIRED, a + 1, b + 1), sum)
            }
            _ => sum,
        }
    }

    /// `sum` plus every loop to a next pair that has fewer than `sizes` unpaired bases.
    #[inline(always)]
    pub fn add_loops(&mut self, sizes: usize, mut sum: R::V) -> R::V {
        let ring = self.ring;
        let mut sums = [ring.zero(); 3];
        macro_rules! add_sizes {
            ($($size:literal)*) => { $(if $size < sizes { self.add_size::<$size>(&mut sums); })* };
        }
        add_sizes!(30 29 28 27 26 25 24 23 22 21 20 19 18 17 16 15 14 13 12 11 10 9 8 7 6 5 4 3 2);

        let bulge = ring.times(sums[BULGE], ring.cost(size_energy(BULGE, 2), 4));
        sum = ring.times_plus(bulge, self.if_weak(FREE.weak_end), sum);
        let one_by_n = ring.times(sums[ONE_BY_N], ring.cost(size_energy(ONE_BY_N, 4), 6));
        sum = ring.times_plus(one_by_n, self.if_weak(WEAK_1XN), sum);
        let generic = ring.times(sums[GENERIC], ring.cost(size_energy(GENERIC, 6), 8));
        sum = ring.times_plus(generic, self.term(Term::GenericAhead), sum);
        if 5 < sizes {
            let loops = ring.plus(self.near(TWO_BY_THREE, 3, 4), self.near(TWO_BY_THREE, 4, 3));
            let loops = ring.times(loops, ring.cost(FREE.interior(5) + FREE.asymmetry(1), 7));
            sum = ring.times_plus(loops, self.term(Term::Loop2x3Ahead), sum);
        }
        sum = self.add_tabulated(Term::Loop2x2, sizes, sum);
        sum = self.add_tabulated(Term::Loop2x1, sizes, sum);
        sum = self.add_tabulated(Term::Loop1x2, sizes, sum);
        sum = self.add_tabulated(Term::Loop1x1, sizes, sum);
        sum = self.add_tabulated(Term::Loop1x0, sizes, sum);
        sum = self.add_tabulated(Term::Loop0x1, sizes, sum);
        self.add_tabulated(Term::Stack, sizes, sum)
    }

    /// Records the cell's final weight for the loops of later cells.
    #[inline(always)]
    pub fn finish(&mut self, paired: R::V) {
        let ring = self.ring;
        self.set_near(PAIRED, paired);
        self.set_near(
            TWO_BY_THREE,
            ring.times(paired, self.term(Term::Loop2x3Behind)),
        );
        for (table, share) in [
            (BULGE, self.if_weak(FREE.weak_end)),
            (ONE_BY_N, self.if_weak(WEAK_1XN)),
            (GENERIC, self.term(Term::GenericBehind)),
        ] {
            ring.store(
                self.far,
                Far::<S, R, ACROSS, OUTWARD>::at(table, 0, 0),
                ring.times(paired, share),
            );
        }
    }
}
