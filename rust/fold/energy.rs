//! The energy of one loop, and of a whole structure (`dangles=2`), in 0.01 kcal/mol.
//!
//! Traceback calls these functions, and the kernels' look-up tables are filled from them.

use super::Structure;
use super::turner2004::{ENTHALPY, FREE_ENERGY, MAX_LOOP, Params, Table};
use crate::sequence::Base;

/// What lies beyond either end of a sequence.
pub const EDGE: Base = 5;

/// The least distance between two bases that pair.
pub const MIN_SPAN: usize = 4;

const NO_PAIR: usize = 6;

/// The row of a pair in the parameter tables, or `NO_PAIR`.
#[inline(always)]
fn pair(five: Base, three: Base) -> usize {
    const X: u8 = NO_PAIR as u8;
    #[rustfmt::skip]
    const PAIRS: [[u8; 8]; 8] = [
        [X, X, X, 0, X, X, X, X], [X, X, 2, X, X, X, X, X], [X, 3, X, 4, X, X, X, X],
        [1, X, 5, X, X, X, X, X], [X; 8], [X; 8], [X; 8], [X; 8],
    ];
    PAIRS[five as usize & 7][three as usize & 7].into()
}

#[inline(always)]
pub fn can_pair(five: Base, three: Base) -> bool {
    pair(five, three) != NO_PAIR
}

/// Whether a pair is AU or GU.
#[inline(always)]
pub fn is_weak(five: Base, three: Base) -> bool {
    !matches!(pair(five, three), 2 | 3)
}

/// The entry for the pair `(i, j)` and the bases `i + 1` and `j - 1`.
#[inline(always)]
pub fn mismatch(table: &Table, [i, after]: [Base; 2], [before, j]: [Base; 2]) -> i32 {
    table.get(pair(i, j), [after, before])
}

impl Params {
    #[inline(always)]
    fn helix_end(&self, five: Base, three: Base) -> i32 {
        self.constants.weak_end * i32::from(is_weak(five, three))
    }

    /// The size term of a hairpin loop. Minimum free energies use it truncated.
    pub fn hairpin_size(&self, size: usize) -> f64 {
        let tabulated = f64::from(self.constants.hairpin(size.min(MAX_LOOP)));
        if size <= MAX_LOOP {
            return tabulated;
        }
        tabulated + self.extrapolation * (size as f64 / MAX_LOOP as f64).ln()
    }

    /// The hairpin loop closed by the first and last of `bases`.
    pub fn hairpin(&self, bases: &[Base]) -> i32 {
        let (size, last) = (bases.len() - 2, bases.len() - 1);
        let mut special = self.special_hairpins.iter().filter(|_| size <= 6);
        if let Some((_, energy)) = special.find(|(letters, _)| letters == bases) {
            return *energy;
        }
        self.hairpin_size(size) as i32
            + if size <= 3 {
                self.helix_end(bases[0], bases[last])
            } else {
                mismatch(
                    &self.hairpin_mismatch,
                    [bases[0], bases[1]],
                    [bases[size], bases[last]],
                )
            }
    }

    /// The stack, bulge or interior loop with the sides `i..=p` and `q..=j`.
    #[inline(always)]
    pub fn interior(&self, five: &[Base], three: &[Base]) -> i32 {
        let (left, right) = (five.len() - 2, three.len() - 2);
        let ([i, p], [q, j]) = ([five[0], five[left + 1]], [three[0], three[right + 1]]);
        let pairs = pair(i, j) * 6 + pair(q, p);
        let (size, constants) = (left + right, &self.constants);
        let asymmetry = constants.asymmetry(left.abs_diff(right));
        let with_mismatches = |table, asymmetry: i32| {
            constants.interior(size)
                + asymmetry
                + mismatch(table, [i, five[1]], [three[right], j])
                + mismatch(table, [q, three[1]], [five[left], p])
        };
        match (left, right) {
            (0, 0) | (0, 1) | (1, 0) => constants.bulge(size) + self.stack.get(pairs, []),
            (0, _) | (_, 0) => constants.bulge(size) + self.helix_end(i, j) + self.helix_end(q, p),
            (1, 1) => self.loop_1x1.get(pairs, [five[1], three[1]]),
            (1, 2) => self.loop_1x2.get(pairs, [five[1], three[1], three[2]]),
            (2, 1) => self
                .loop_1x2
                .get(pair(q, p) * 6 + pair(i, j), [three[1], five[1], five[2]]),
            (2, 2) => self
                .loop_2x2
                .get(pairs, [five[1], five[2], three[1], three[2]]),
            (1, _) | (_, 1) => with_mismatches(&self.mismatch_1xn, asymmetry),
            (2, 3) | (3, 2) => with_mismatches(&self.mismatch_2x3, constants.asymmetry),
            _ => with_mismatches(&self.interior_mismatch, asymmetry),
        }
    }

    /// A stem's share of the exterior loop or a multiloop. Its neighbours may be `EDGE`.
    #[inline(always)]
    pub fn stem(&self, [before, i]: [Base; 2], [j, after]: [Base; 2]) -> i32 {
        let pair = pair(i, j);
        self.helix_end(i, j)
            + match (before, after) {
                (EDGE, EDGE) => 0,
                (_, EDGE) => self.dangle_5.get(pair, [before]),
                (EDGE, _) => self.dangle_3.get(pair, [after]),
                _ => self.stem_mismatch.get(pair, [before, after]),
            }
            .min(0)
    }

    /// `stem` for the pair `(i, j)` of a sequence.
    #[inline(always)]
    pub fn stem_at(&self, bases: &[Base], i: usize, j: usize) -> i32 {
        let base = |at: usize| bases.get(at).copied().unwrap_or(EDGE);
        self.stem([base(i.wrapping_sub(1)), bases[i]], [bases[j], base(j + 1)])
    }

    /// What closing a multiloop with `(i, j)` costs.
    pub fn multiloop(&self, bases: &[Base], i: usize, j: usize) -> i32 {
        self.constants.multiloop
            + self.constants.multiloop_stem
            + self.stem([bases[j - 1], bases[j]], [bases[i], bases[i + 1]])
    }

    fn total(&self, bases: &[Base], structure: &Structure) -> i32 {
        let stem = |(p, q)| self.stem_at(bases, p, q);
        let closed_by = |(i, j)| {
            let mut branches = structure.branches(i + 1, j);
            match (branches.next(), branches.next()) {
                (None, _) => self.hairpin(&bases[i..=j]),
                (Some((p, q)), None) => self.interior(&bases[i..=p], &bases[q..=j]),
                _ => {
                    let stems = structure.branches(i + 1, j).map(stem);
                    let stems: i32 = stems.map(|e| e + self.constants.multiloop_stem).sum();
                    self.multiloop(bases, i, j) + stems
                }
            }
        };
        let exterior = structure.branches(0, bases.len()).map(stem);
        exterior.chain(structure.pairs().map(closed_by)).sum()
    }
}

/// The free energy of a structure that folding `bases` can give.
pub fn evaluate(bases: &[Base], structure: &Structure) -> i32 {
    FREE_ENERGY.total(bases, structure)
}

/// The enthalpy of a structure that folding `bases` can give.
pub fn enthalpy(bases: &[Base], structure: &Structure) -> i32 {
    ENTHALPY.total(bases, structure)
}
