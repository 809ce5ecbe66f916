//! Encoders on a secondary structure: Triplet, PseSSC and PseDPC.
//!
//! The status of a position is its base and, if it has one, its partner's. In column order:
//! A, A-U, C, C-G, G, G-C, G-U, U, U-A, U-G.

use fearless_simd::dispatch;

use super::{
    Encoder, MAX_LAG, MAX_WEIGHT, Scratch, Unencodable, divide, pseudo_composition, within,
};
use crate::Result;
use crate::fold::Structure;
use crate::sequence::{Base, LETTERS, N};

const STATUSES: usize = 10;
const MAX_N: i64 = 7;
/// The status of an ambiguous base, and of a pair that cannot form.
const NO: u8 = 10;
/// By base, then by partner, with "unpaired" last.
const STATUS: [[u8; 6]; 5] = [
    [NO, NO, NO, 1, NO, 0],
    [NO, NO, 3, NO, NO, 2],
    [NO, 5, NO, 6, NO, 4],
    [8, NO, 9, NO, NO, 7],
    [NO; 6],
];
/// Minus the free energy that Liu et al. (2015) give each status.
const STRENGTH: [i32; 16] = [0, 2, 0, 3, 0, 3, 1, 0, 2, 1, 0, 0, 0, 0, 0, 0];

/// Fails unless each structure fits its sequence and pairs only what can pair.
pub(super) fn check(sequences: &[&[Base]], structures: &[Structure]) -> Result<()> {
    if sequences.len() != structures.len() {
        let (sequences, structures) = (sequences.len(), structures.len());
        return Err(Unencodable::StructureCount {
            sequences,
            structures,
        }
        .into());
    }
    for (index, (bases, structure)) in sequences.iter().zip(structures).enumerate() {
        if bases.len() != structure.len() {
            let (bases, symbols) = (bases.len(), structure.len());
            return Err(Unencodable::StructureLength {
                index,
                bases,
                symbols,
            }
            .into());
        }
        for (i, j) in structure.pairs() {
            let (a, b) = (usize::from(bases[i]), usize::from(bases[j]));
            if STATUS[a][b] == NO {
                let (a, b, i, j) = (LETTERS[a] as char, LETTERS[b] as char, i + 1, j + 1);
                return Err(Unencodable::BadPair { index, a, i, b, j }.into());
            }
        }
    }
    Ok(())
}

fn required(structure: Option<&Structure>) -> Result<&Structure> {
    structure.ok_or_else(|| Unencodable::NoStructure.into())
}

fn read_statuses(bases: &[Base], structure: &Structure, statuses: &mut Vec<u8>) {
    statuses.clear();
    statuses.extend(bases.iter().enumerate().map(|(i, &base)| {
        let partner = structure.partner(i).map_or(5, |j| usize::from(bases[j]));
        STATUS[usize::from(base)][partner]
    }));
}

/// The pairs of known statuses that lie `lag` apart.
fn pairs(statuses: &[u8], lag: usize) -> impl Iterator<Item = (usize, usize)> {
    let pairs = statuses.iter().zip(&statuses[lag..]);
    pairs
        .filter(|&(&a, &b)| a != NO && b != NO)
        .map(|(a, b)| (usize::from(a & 15), usize::from(b & 15)))
}

/// The correlation terms that end a row.
struct Terms {
    lam: usize,
    weight: f64,
}

impl Terms {
    fn new(lam: i64, weight: f64) -> Result<Self> {
        Ok(Self {
            lam: within("lam", lam, 0..=MAX_LAG)? as usize,
            weight: within("w", weight, 0.0..=MAX_WEIGHT)?,
        })
    }

    /// False if some lag has no pair of known statuses.
    fn finish(&self, scratch: &Scratch, row: &mut [f64]) -> bool {
        let first = row.len() - self.lam;
        for (lag, theta) in (1..).zip(&mut row[first..]) {
            let (mut sum, mut count) = (0i64, 0usize);
            for (a, b) in pairs(&scratch.codes, lag) {
                sum += i64::from((STRENGTH[a] - STRENGTH[b]).pow(2));
                count += 1;
            }
            if count == 0 {
                return false;
            }
            *theta = sum as f64 / count as f64;
        }
        dispatch!(scratch.level, _ => pseudo_composition(row, first, self.weight));
        true
    }
}

/// Each base with the pairing of itself and its two neighbours (Xue et al. 2005).
pub struct Triplet {
    pub normalize: bool,
}

impl Encoder for Triplet {
    fn columns(&self) -> usize {
        32
    }

    fn shortest(&self) -> usize {
        1
    }

    fn needs_structure(&self) -> bool {
        true
    }

    fn fill(
        &self,
        _: &mut Scratch,
        bases: &[Base],
        structure: Option<&Structure>,
        row: &mut [f64],
    ) -> Result<bool> {
        /// The columns run A, G, C, U.
        const FIRST_COLUMN: [usize; 4] = [0, 16, 8, 24];
        let structure = required(structure)?;
        let paired = |i| usize::from(i < bases.len() && structure.partner(i).is_some());
        let (mut window, mut counted) = (paired(0), 0usize);
        for (i, &base) in bases.iter().enumerate() {
            window = ((window << 1) | paired(i + 1)) & 7;
            if base < N {
                row[FIRST_COLUMN[usize::from(base)] + window] += 1.0;
                counted += 1;
            }
        }
        if self.normalize {
            divide(row, counted as f64);
        }
        Ok(counted > 0)
    }
}

/// PseSSC: frequencies of runs of `n` statuses (Liu et al. 2015).
pub struct StatusWords {
    n: usize,
    terms: Terms,
}

impl StatusWords {
    pub fn new(n: i64, lam: i64, weight: f64) -> Result<Self> {
        Ok(Self {
            n: within("n", n, 1..=MAX_N)? as usize,
            terms: Terms::new(lam, weight)?,
        })
    }
}

impl Encoder for StatusWords {
    fn columns(&self) -> usize {
        STATUSES.pow(self.n as u32) + self.terms.lam
    }

    fn shortest(&self) -> usize {
        self.n.max(self.terms.lam + 1)
    }

    fn needs_structure(&self) -> bool {
        true
    }

    fn fill(
        &self,
        scratch: &mut Scratch,
        bases: &[Base],
        structure: Option<&Structure>,
        row: &mut [f64],
    ) -> Result<bool> {
        read_statuses(bases, required(structure)?, &mut scratch.codes);
        let mut counted = 0usize;
        for known in scratch.codes.split(|&status| status == NO) {
            for run in known.windows(self.n) {
                let digits = run.iter().map(|&status| usize::from(status));
                row[digits.fold(0, |word, digit| word * STATUSES + digit)] += 1.0;
                counted += 1;
            }
        }
        dispatch!(scratch.level, _ => divide(row, counted as f64));
        Ok(counted > 0 && self.terms.finish(scratch, row))
    }
}

/// PseDPC: counts of statuses, and of their pairs at each distance up to `d` (Liu et al. 2016).
pub struct DistancePairs {
    d: usize,
    terms: Terms,
    normalize: bool,
}

impl DistancePairs {
    pub fn new(d: i64, lam: i64, weight: f64, normalize: bool) -> Result<Self> {
        Ok(Self {
            d: within("d", d, 0..=MAX_LAG)? as usize,
            terms: Terms::new(lam, weight)?,
            normalize,
        })
    }
}

impl Encoder for DistancePairs {
    fn columns(&self) -> usize {
        STATUSES + STATUSES * STATUSES * self.d + self.terms.lam
    }

    fn shortest(&self) -> usize {
        self.d.max(self.terms.lam) + 1
    }

    fn needs_structure(&self) -> bool {
        true
    }

    fn fill(
        &self,
        scratch: &mut Scratch,
        bases: &[Base],
        structure: Option<&Structure>,
        row: &mut [f64],
    ) -> Result<bool> {
        read_statuses(bases, required(structure)?, &mut scratch.codes);
        let mut rest = &mut *row;
        for distance in 0..=self.d {
            // At distance 0 a position pairs with itself, so the second status alone counts.
            let stride = if distance == 0 { 0 } else { STATUSES };
            let (counts, after) = rest.split_at_mut(STATUSES * stride.max(1));
            let mut counted = 0usize;
            for (a, b) in pairs(&scratch.codes, distance) {
                counts[a * stride + b] += 1.0;
                counted += 1;
            }
            if counted == 0 {
                return Ok(false);
            }
            if self.normalize {
                dispatch!(scratch.level, _ => divide(counts, counted as f64));
            }
            rest = after;
        }
        Ok(self.terms.finish(scratch, row))
    }
}
