//! The energy terms that depend on the bases around a cell.
//!
//! Each term is a table with a row for every context of `i` and an entry for every context of
//! `j`. Rows are short enough for a byte shuffle.

use std::sync::LazyLock;

use crate::fold::energy::{EDGE, can_pair, is_weak, mismatch};
use crate::fold::turner2004::{FREE_ENERGY, Table};
use crate::sequence::{Base, N};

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
        ROW_UNIT as u16
            * match self {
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
    Loop1x2,
    Loop2x2,
    Loop0x1,
    Loop1x1,
    Loop2x1,
    Stack,
    Loop1x0,
    GenericAhead,
    Loop2x3Ahead,
    Hairpin,
    GenericBehind,
    Loop2x3Behind,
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

/// Terms that share their entries are neighbours.
pub const TERMS: [Term; 15] = [
    Pair,
    Loop1x2,
    Loop2x2,
    Loop0x1,
    Loop1x1,
    Loop2x1,
    Stack,
    Loop1x0,
    GenericAhead,
    Loop2x3Ahead,
    Hairpin,
    GenericBehind,
    Loop2x3Behind,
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
    pub const fn contexts(self, outward: bool) -> [Context; 2] {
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
        assert!(
            (-640..640).contains(&energy),
            "`Ring::load_tenths` takes no larger term"
        );
        Some((energy / 10) as i8)
    }
}

/// The codes of rows are multiples of the shortest row's length, which makes them its offsets.
pub const ROW_UNIT: usize = 16;
/// With tables this long, no row needs a bounds check. The odd lines keep their first rows in
/// different cache sets.
pub type TableBytes = [u8; (1 << u16::BITS) + 320];

pub type Tables = [TableBytes; TERMS.len()];

fn fill(bytes: &mut TableBytes, term: Term, outward: bool) {
    let [of_i, of_j] = term.contexts(outward);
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
    let all_j = every(of_j);
    for at_i in every(of_i) {
        for at_j in all_j.iter().filter(|at_j| can_pair(at_i[0], at_j[0])) {
            if let Some(value) = term.value(outward, &at_i[..of_i.width()], &at_j[..of_j.width()]) {
                bytes[of_i.row(at_i) as usize / ROW_UNIT * row_len + of_j.entry(*at_j) as usize] =
                    value as u8;
            }
        }
    }
}

fn tables(outward: bool) -> Box<Tables> {
    let mut tables: Box<Tables> = bytemuck::zeroed_box();
    for (bytes, term) in tables.iter_mut().zip(TERMS) {
        fill(bytes, term, outward);
    }
    tables
}

pub static INWARD: LazyLock<Box<Tables>> = LazyLock::new(|| tables(false));
pub static OUTWARD: LazyLock<Box<Tables>> = LazyLock::new(|| tables(true));
