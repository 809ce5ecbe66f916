//! The loop model: every stack, bulge and interior loop between a pair and the next one.
//!
//! A loop's energy is the same seen from either pair, so the inside and outside passes share this
//! code. They, and the band of stem-loops, differ only in their `Layout`.

use fearless_simd::prelude::*;

use super::ring::Ring;
use super::strands::NOT_SPECIAL;
use super::terms::{self, NO_PAIR, Term, WEAK_PAIR};
use crate::fold::turner2004::{Constants, FREE, MAX_LOOP, WEAK_1XN};

/// The far tables: a cell's weight with its own share of each kind of loop.
const BULGE: usize = 0;
const ONE_BY_N: usize = 1;
const GENERIC: usize = 2;
pub const FAR_TABLES: usize = 3;

/// The near tables.
const PAIRED: usize = 0;
const TWO_BY_THREE: usize = 1;
/// The first of the tables for the caller's multiloops: one inward, three outward.
pub const SPARE: usize = 2;
/// No near table is read from farther ahead.
pub const NEAR_REACH: usize = 4;

/// The sizes of generic loops that pass from one cell to the next.
pub const CARRIED: usize = MAX_LOOP - 5;

/// Where a cell's neighbours are in its slices.
pub trait Layout: Copy {
    /// Bytes from one term to the next.
    const TERM_STEP: usize;

    /// The cell that is `a` positions ahead of `i` and `b` ahead of `j`.
    fn far(self, table: usize, a: usize, b: usize) -> usize;
    fn near(self, table: usize, a: usize, b: usize) -> usize;

    /// Loads a cell of a far table's row from which one cell reads many.
    #[inline(always)]
    fn load_along<S: Simd, R: Ring<S>>(
        self,
        ring: R,
        far: &[R::T],
        table: usize,
        a: usize,
        b: usize,
    ) -> R::V {
        ring.load(far, self.far(table, a, b))
    }

    /// The `nth` size of generic loops, of this cell or of the one a pair ahead.
    fn carried(self, nth: usize, ahead: bool) -> usize;
}

/// A vector of cells and its surroundings. The slices have constant lengths, so no access to
/// them needs a bounds check.
pub struct Cell<'a, S: Simd, R: Ring<S>, L> {
    pub ring: R,
    pub layout: L,
    pub terms: &'a [i8],
    pub far: &'a mut [R::T],
    pub near: &'a mut [R::T],
    pub carried: &'a mut [R::T],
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

impl<S: Simd, R: Ring<S>, L: Layout> Cell<'_, S, R, L> {
    #[inline(always)]
    fn numbers(&self, term: Term) -> R::V {
        self.ring
            .load_numbers(self.terms, term as usize * L::TERM_STEP)
    }

    #[inline(always)]
    pub fn term(&self, term: Term) -> R::V {
        self.ring
            .load_tenths(self.terms, term as usize * L::TERM_STEP)
    }

    /// The weight of `energy` where the pair is AU or GU.
    #[inline(always)]
    fn if_weak(&self, energy: i32) -> R::V {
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

    /// The hairpin loop, from the weight of its size.
    #[inline(always)]
    pub fn hairpin(&self, size: R::V) -> R::V {
        self.ring.times(size, self.term(Term::Hairpin))
    }

    /// The same where `Strands::special` may have other `ends` for it.
    #[inline(always)]
    pub fn short_hairpin(&self, size: R::V, ends: R::V) -> R::V {
        let ring = self.ring;
        let ends = ring.if_code(ends, NOT_SPECIAL, self.numbers(Term::Hairpin), ends);
        ring.times(size, ring.tenths(ends))
    }

    #[inline(always)]
    pub fn stem(&self) -> R::V {
        let (ring, numbers) = (self.ring, self.numbers(Term::Stem));
        let smoothed = ring.smoothed(terms::SMOOTHED_ZERO);
        ring.if_code(numbers, terms::ZERO_DANGLE, smoothed, self.term(Term::Stem))
    }

    #[inline(always)]
    pub fn near(&self, table: usize, a: usize, b: usize) -> R::V {
        self.ring.load(self.near, self.layout.near(table, a, b))
    }

    #[inline(always)]
    pub fn set_near(&mut self, table: usize, weight: R::V) {
        self.ring
            .store(self.near, self.layout.near(table, 0, 0), weight);
    }

    /// The two loops of a size that have `short` unpaired bases on one side.
    #[inline(always)]
    fn both_ways(&self, table: usize, size: usize, short: usize) -> [R::V; 2] {
        let (ring, near, far) = (self.ring, short + 1, size - short + 1);
        [
            self.layout.load_along(ring, self.far, table, near, far),
            ring.load(self.far, self.layout.far(table, far, near)),
        ]
    }

    /// All loops of a size with at least two unpaired bases a side: those two sizes smaller of
    /// the cell one pair ahead, which are as asymmetric, and the two with a side of exactly two
    /// (Lyngsø, Zuker and Pedersen 1999). Sizes must come largest first.
    #[inline(always)]
    fn generic(&mut self, size: usize, largest: usize) -> R::V {
        let (ring, layout) = (self.ring, self.layout);
        let [one, other] = self.both_ways(GENERIC, size, 2);
        let mut loops = if size == 4 {
            one
        } else {
            ring.plus(one, other)
        };
        let relief = FREE.asymmetry(size - 4) - Constants::MAX_ASYMMETRY;
        if relief != 0 {
            loops = ring.times(loops, ring.cost(relief, 0));
        }
        if size >= 6 {
            loops = ring.plus(
                loops,
                ring.load(self.carried, layout.carried(size - 6, true)),
            );
        }
        if size + 2 <= largest {
            ring.store(self.carried, layout.carried(size - 4, false), loops);
        }
        loops
    }

    /// Adds the loops of one size to the sums over larger ones, by Horner's rule. The steps in
    /// energy between sizes take few values, so their weights stay in registers.
    #[inline(always)]
    fn add_size<const SIZE: usize>(&mut self, largest: usize, sums: &mut [R::V; 3]) {
        let ring = self.ring;
        macro_rules! add {
            ($table:ident, $add:ident, $loops:expr) => {{
                let step = const { size_energy($table, SIZE + 1) - size_energy($table, SIZE) };
                sums[$table] = ring.$add(sums[$table], ring.cost(step, 1), $loops);
            }};
        }
        add!(BULGE, times_plus_both, self.both_ways(BULGE, SIZE, 0));
        if SIZE >= 4 {
            add!(ONE_BY_N, times_plus_both, self.both_ways(ONE_BY_N, SIZE, 1));
            let generic = self.generic(SIZE, largest);
            // 2x2 and 2x3 loops have energies of their own, and only seed the larger sizes.
            if SIZE >= 6 {
                add!(GENERIC, times_plus, generic);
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

    /// `sum` plus every loop to a next pair that has fewer than `sizes` unpaired bases. No later
    /// cell may ask for more than `largest` of them.
    #[inline(always)]
    pub fn add_loops(&mut self, sizes: usize, largest: usize, mut sum: R::V) -> R::V {
        let ring = self.ring;
        let mut sums = [ring.zero(); 3];
        macro_rules! add_sizes {
            ($($size:literal)*) => { $(if $size < sizes { self.add_size::<$size>(largest, &mut sums); })* };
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
                self.layout.far(table, 0, 0),
                ring.times(paired, share),
            );
        }
    }
}
