//! The energy terms that depend on the bases around a cell, looked up without gathers.
//!
//! Each term is a table with a row for every context of `i` and an entry for every context of
//! `j`. A lane keeps its `i` through a whole strip, so one byte shuffle of its row gives the term
//! for as many spans as a vector has bytes. Transposing `GROUP` such vectors gives each span's
//! term in all lanes.

use std::ops::Range;
use std::sync::LazyLock;

use fearless_simd::prelude::*;
use fearless_simd::u8x16;

use super::Strands;
use crate::fold::energy::{EDGE, can_pair, is_weak, mismatch};
use crate::fold::turner2004::{FREE_ENERGY, Table};
use crate::sequence::{Base, N};

/// Columns transposed together.
pub const GROUP: usize = 32;

/// The bases that a term sees on each side, starting from the cell's own. "Ahead" is the way in
/// which a pass looks for loops.
#[derive(Clone, Copy, PartialEq)]
pub enum Context {
    Own,
    Behind,
    Ahead1,
    Ahead2,
    Ahead3,
}

use Context::*;

pub const CONTEXTS: [Context; 5] = [Own, Behind, Ahead1, Ahead2, Ahead3];

impl Context {
    #[inline(always)]
    const fn width(self) -> usize {
        [1, 2, 2, 3, 4][self as usize]
    }

    /// Bytes in a row. The entries with an N come last.
    const fn row_len(self) -> usize {
        [16, 16, 16, 32, 128][self as usize]
    }

    #[inline(always)]
    pub fn row(self, bases: [Base; 4]) -> u16 {
        let [own, next, then, last] = bases;
        let [own, next, then, last] = [
            u16::from(own & 3),
            next.into(),
            then.into(),
            u16::from(last & 3),
        ];
        match self {
            Own => bases[0].into(),
            Behind | Ahead1 => next * 4 + own,
            Ahead2 => (next * 4 + own) * 4 + (then & 3),
            Ahead3 => ((next.min(4) * 5 + then.min(4)) * 4 + own) * 4 + last,
        }
    }

    /// Given its partner, a paired base is known by one bit: whether it is G or U. That makes
    /// rows short enough for a shuffle. Where bases cannot pair, any entry will do.
    #[inline(always)]
    pub fn entry(self, bases: [Base; 4]) -> u8 {
        let keto = |at: usize| bases[at] >> 1 & 1;
        let [own, next, then, _] = bases;
        let (next4, then4) = (
            if next == EDGE { 0 } else { next },
            if then == EDGE { 0 } else { then },
        );
        match self {
            Own => own,
            Behind | Ahead1 => next * 2 + keto(0),
            Ahead2 => next4 * 4 + keto(2) * 2 + keto(0),
            Ahead3 => {
                let unpaired = if then4 == N {
                    20 + next4
                } else {
                    next4 * 4 + then4
                };
                unpaired * 4 + keto(3) * 2 + keto(0)
            }
        }
    }
}

/// `AxB` has `A` unpaired bases on the side of `i` and `B` on the side of `j`.
#[derive(Clone, Copy, PartialEq)]
pub enum Term {
    /// `NO_PAIR`, `WEAK_PAIR` or a GC pair.
    Pair,
    Stack,
    Loop1x0,
    Loop0x1,
    Loop1x1,
    Loop2x1,
    Loop1x2,
    Loop2x2,
    GenericAhead,
    GenericBehind,
    Loop2x3Ahead,
    Loop2x3Behind,
    Hairpin,
    /// The pair as a stem of the loop around it.
    Stem,
    /// The pair as a stem of the multiloop that it closes.
    Closing,
}

use Term::*;

pub const NO_PAIR: i8 = 0;
pub const WEAK_PAIR: i8 = 1;

/// `Stem` where a dangling base adds exactly 0. ViennaRNA's partition function smooths the cap
/// on dangles (`pf_smooth`), which changes this value alone, to `SMOOTHED_ZERO`.
pub const ZERO_DANGLE: i8 = 100;
pub const SMOOTHED_ZERO: f64 = -1.698;

const TERMS: [Term; 15] = [
    Pair,
    Stack,
    Loop1x0,
    Loop0x1,
    Loop1x1,
    Loop2x1,
    Loop1x2,
    Loop2x2,
    GenericAhead,
    GenericBehind,
    Loop2x3Ahead,
    Loop2x3Behind,
    Hairpin,
    Stem,
    Closing,
];

impl Term {
    /// The unpaired bases of a loop that is tabulated whole.
    #[inline(always)]
    pub const fn sides(self) -> Option<(usize, usize)> {
        match self {
            Stack => Some((0, 0)),
            Loop1x0 => Some((1, 0)),
            Loop0x1 => Some((0, 1)),
            Loop1x1 => Some((1, 1)),
            Loop2x1 => Some((2, 1)),
            Loop1x2 => Some((1, 2)),
            Loop2x2 => Some((2, 2)),
            _ => None,
        }
    }

    /// The contexts of `i` and of `j`.
    #[inline(always)]
    const fn contexts(self, outward: bool) -> [Context; 2] {
        const AHEAD: [Context; 3] = [Ahead1, Ahead2, Ahead3];
        match (self.sides(), self, outward) {
            (Some((a, b)), ..) => [AHEAD[a], AHEAD[b]],
            (_, Pair, _) => [Own; 2],
            (_, GenericBehind | Loop2x3Behind, _) | (_, Stem, false) | (_, Closing, true) => {
                [Behind; 2]
            }
            _ => [Ahead1; 2],
        }
    }

    /// In 0.1 kcal/mol, from each side's context.
    fn value(self, outward: bool, at_i: &[Base], at_j: &[Base]) -> Option<i8> {
        let params = &*FREE_ENERGY;
        let (i, j) = (at_i[0], at_j[0]);
        if !can_pair(i, j) || (self != Stem && (at_i.contains(&EDGE) || at_j.contains(&EDGE))) {
            return None;
        }
        let facing = |table: &Table, out: bool| match out {
            true => mismatch(table, [j, at_j[1]], [at_i[1], i]),
            false => mismatch(table, [i, at_i[1]], [at_j[1], j]),
        };
        let energy = match self {
            Pair => return Some(if is_weak(i, j) { WEAK_PAIR } else { 2 }),
            GenericAhead => facing(&params.interior_mismatch, outward),
            GenericBehind => facing(&params.interior_mismatch, !outward),
            Loop2x3Ahead => facing(&params.mismatch_2x3, outward),
            Loop2x3Behind => facing(&params.mismatch_2x3, !outward),
            Hairpin => facing(&params.hairpin_mismatch, false),
            Closing => params.stem([at_j[1], j], [i, at_i[1]]),
            Stem => match params.stem([at_i[1], i], [j, at_j[1]]) {
                0 if at_i[1] != EDGE && at_j[1] == EDGE => return Some(ZERO_DANGLE),
                energy => energy,
            },
            _ if !can_pair(*at_i.last()?, *at_j.last()?) => return None,
            _ => {
                let (mut five, mut three) = (at_i.to_vec(), at_j.to_vec());
                if outward {
                    five.reverse()
                } else {
                    three.reverse()
                }
                params.interior(&five, &three)
            }
        };
        Some((energy / 10) as i8)
    }
}

/// No context has more codes. With tables this long, no row needs a bounds check.
const MOST_ROWS: usize = 512;
type TableBytes = [u8; MOST_ROWS * 128];

struct Rows {
    term: Term,
    contexts: [Context; 2],
    bytes: Box<TableBytes>,
}

impl Rows {
    fn new(term: Term, outward: bool) -> Self {
        let contexts @ [of_i, of_j] = term.contexts(outward);
        let every = |context: Context| {
            let (width, mut all) = (context.width(), vec![[0; 4]]);
            for at in 0..width {
                // Only the pair itself and its direct neighbours are ever read as `EDGE`.
                let unpaired = if width == 2 { EDGE } else { N };
                let last = if at == 0 || (term.sides().is_some() && at + 1 == width) {
                    3
                } else {
                    unpaired
                };
                let with = |mut bases: [Base; 4]| {
                    (0..=last).map(move |base| {
                        bases[at] = base;
                        bases
                    })
                };
                all = all.into_iter().flat_map(with).collect();
            }
            all
        };
        let row_len = of_j.row_len();
        let mut bytes: Box<TableBytes> = vec![0; size_of::<TableBytes>()]
            .try_into()
            .expect("the lengths agree");
        let all_j = every(of_j);
        for at_i in every(of_i) {
            for at_j in all_j.iter().filter(|at_j| can_pair(at_i[0], at_j[0])) {
                if let Some(value) =
                    term.value(outward, &at_i[..of_i.width()], &at_j[..of_j.width()])
                {
                    bytes[of_i.row(at_i) as usize * row_len + of_j.entry(*at_j) as usize] =
                        value as u8;
                }
            }
        }
        Self {
            term,
            contexts,
            bytes,
        }
    }

    /// Terms that share their entries are neighbours.
    fn all(outward: bool) -> [Self; TERMS.len()] {
        let mut all = TERMS.map(|term| Self::new(term, outward));
        all.sort_by_key(|rows| rows.contexts[1] as usize);
        all
    }
}

static INWARD: LazyLock<[Rows; TERMS.len()]> = LazyLock::new(|| Rows::all(false));
static OUTWARD: LazyLock<[Rows; TERMS.len()]> = LazyLock::new(|| Rows::all(true));

/// Which terms a pass needs.
#[derive(Clone, Copy, PartialEq)]
pub enum Pass {
    StemLoops,
    Inside,
    Outside,
}

/// Spans looked up at a time.
#[inline(always)]
pub const fn spans<S: Simd>() -> usize {
    S::u8s::LEN
}

/// Bytes for one group's terms. The last is read a whole vector at a time.
#[inline(always)]
pub const fn block_len<S: Simd>() -> usize {
    TERMS.len() * term_len::<S>() + 64
}

/// One line more than a term needs, so that a span's terms fall in different cache sets.
#[inline(always)]
pub const fn term_len<S: Simd>() -> usize {
    spans::<S>() * GROUP + 64
}

/// Fills `block[term][span - spans.start][column - first_column]` for one group of columns.
#[inline(never)]
pub fn look_up<S: Simd>(
    simd: S,
    pass: Pass,
    strands: &Strands,
    first_column: usize,
    wanted: Range<usize>,
    block: &mut [u8],
) {
    simd.vectorize(
        #[inline(always)]
        || {
            let mut starts = [0; GROUP];
            for (lane, start) in starts.iter_mut().enumerate() {
                *start = strands.entry_of(first_column + lane);
            }
            let mut lanes = Lanes {
                simd,
                quarters: wanted.len().div_ceil(spans::<S>() / 4).min(4),
                entries: [S::u8s::splat(simd, 0); GROUP],
                fours: [[S::u32s::splat(simd, 0); 8]; 4],
            };
            let tables = if pass == Pass::Outside {
                &*OUTWARD
            } else {
                &*INWARD
            };
            let mut loaded = None;
            for table in tables {
                let (term, [of_i, of_j]) = (table.term, table.contexts);
                if matches!(
                    (pass, term),
                    (Pass::StemLoops, Stem | Closing) | (Pass::Outside, Hairpin)
                ) {
                    continue;
                }
                if loaded.replace(of_j) != Some(of_j) {
                    let codes = &strands.entries[of_j as usize][wanted.start..];
                    for lane in 0..GROUP {
                        lanes.entries[lane] =
                            S::u8s::from_slice(simd, &codes[starts[lane]..][..spans::<S>()]);
                    }
                }
                let rows = strands.rows[of_i as usize][first_column..]
                    .first_chunk()
                    .expect("rows are padded");
                let bytes = &*table.bytes;
                match (of_j, strands.ambiguous) {
                    (Ahead3, true) => lanes.shuffle::<128, 112>(bytes, rows),
                    (Ahead3, false) => lanes.shuffle::<128, 64>(bytes, rows),
                    (Ahead2, true) => lanes.shuffle::<32, 32>(bytes, rows),
                    (Ahead2, false) => lanes.shuffle::<32, 16>(bytes, rows),
                    _ => lanes.shuffle::<16, 16>(bytes, rows),
                }
                lanes.transpose(
                    &mut block[term as usize * term_len::<S>()..][..spans::<S>() * GROUP],
                );
            }
        },
    )
}

/// One term for one group of columns.
struct Lanes<S: Simd> {
    simd: S,
    /// How many quarters of a vector of spans are wanted.
    quarters: usize,
    /// By lane, the entries of consecutive spans.
    entries: [S::u8s; GROUP],
    /// By quarter, then by set of four lanes, the term with those lanes interleaved.
    fours: [[S::u32s; 8]; 4],
}

impl<S: Simd> Lanes<S> {
    /// One lane's term over consecutive spans, from the first `USED` bytes of its row.
    #[inline(always)]
    fn lane<const ROW: usize, const USED: usize>(
        &self,
        table: &TableBytes,
        rows: &[u16; GROUP],
        lane: usize,
    ) -> S::u8s {
        let row = &table[usize::from(rows[lane]) % MOST_ROWS * ROW..][..USED];
        let entries = self.entries[lane];
        if USED == spans::<S>() {
            return S::u8s::from_slice(self.simd, row).swizzle_dyn(entries);
        }
        let mut found = entries;
        for part in 0..USED / 16 {
            let bytes = S::u8s::block_splat(u8x16::from_slice(self.simd, &row[part * 16..][..16]));
            let here =
                bytes.swizzle_dyn_within_blocks(if USED == 16 { entries } else { entries & 15 });
            found = match part {
                0 => here,
                _ => entries
                    .bitcast::<S::i8s>()
                    .simd_gt(part as i8 * 16 - 1)
                    .select(here, found),
            };
        }
        found
    }

    #[inline(always)]
    fn shuffle<const ROW: usize, const USED: usize>(
        &mut self,
        table: &TableBytes,
        rows: &[u16; GROUP],
    ) {
        for set in 0..8 {
            let ab = self
                .lane::<ROW, USED>(table, rows, 4 * set)
                .interleave(self.lane::<ROW, USED>(table, rows, 4 * set + 1));
            let cd = self
                .lane::<ROW, USED>(table, rows, 4 * set + 2)
                .interleave(self.lane::<ROW, USED>(table, rows, 4 * set + 3));
            for (half, (ab, cd)) in [(0, (ab.0, cd.0)), (2, (ab.1, cd.1))] {
                let (low, high) = ab.bitcast::<S::u16s>().interleave(cd.bitcast::<S::u16s>());
                (self.fours[half][set], self.fours[half + 1][set]) =
                    (low.bitcast(), high.bitcast());
            }
        }
    }

    #[inline(always)]
    fn transpose(&self, out: &mut [u8]) {
        for quarter in 0..self.quarters {
            // Three perfect shuffles transpose eight vectors.
            let mut sets = self.fours[quarter];
            for _ in 0..3 {
                let before = sets;
                for k in 0..4 {
                    (sets[2 * k], sets[2 * k + 1]) = before[k].interleave(before[k + 4]);
                }
            }
            for (k, set) in sets.iter().enumerate() {
                set.to_bytes()
                    .store_slice(&mut out[(8 * quarter + k) * spans::<S>()..][..spans::<S>()]);
            }
        }
    }
}
