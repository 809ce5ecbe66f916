//! Encoders on physicochemical indices of dinucleotides, with one index in each SIMD lane.
//!
//! Products are not fused, so every instruction set gives the same bits.

use fearless_simd::{Simd, SimdBase, dispatch, f64x8};

use super::{Encoder, MAX_LAG, MAX_WEIGHT, Scratch, Unencodable, pseudo_composition, within};
use crate::Result;
use crate::fold::Structure;
use crate::sequence::{Base, N};

const LANES: usize = 8;
const MAX_INDICES: usize = 1000;
/// Keeps the sums of squares finite.
pub(super) const MAX_VALUE: f64 = 1e100;
/// The code of a dinucleotide with an ambiguous base. The others are 0 to 15.
const UNKNOWN: u8 = 16;

/// Eight indices for each dinucleotide.
type Block = [[f64; LANES]; 16];
type Table<S> = [f64x8<S>; 16];

#[derive(Clone, Copy, PartialEq)]
pub enum Statistic {
    /// Covariance of each index with itself, with the others or both, at every lag up to the last.
    Covariance {
        auto: bool,
        cross: bool,
    },
    Moran,
    Geary,
    MoreauBroto,
    /// Pseudo dinucleotide composition with parallel correlation, and its weight.
    Parallel(f64),
    /// The same with series correlation.
    Series(f64),
}

pub struct Correlation {
    statistic: Statistic,
    lag: usize,
    indices: usize,
    blocks: Vec<Block>,
}

/// Mean 0 and population standard deviation 1 over the 16 dinucleotides.
fn standardized(index: [f64; 16]) -> Result<[f64; 16]> {
    let mean = index.iter().sum::<f64>() / 16.0;
    let deviation = (index.iter().map(|x| (x - mean).powi(2)).sum::<f64>() / 16.0).sqrt();
    if deviation == 0.0 || index.iter().all(|&x| x == index[0]) {
        return Err(Unencodable::ConstantIndex.into());
    }
    Ok(index.map(|x| (x - mean) / deviation))
}

impl Correlation {
    pub fn new(
        statistic: Statistic,
        lag: i64,
        indices: &[[f64; 16]],
        standardize: bool,
    ) -> Result<Self> {
        let lag = match statistic {
            Statistic::Parallel(weight) | Statistic::Series(weight) => {
                within("w", weight, 0.0..=MAX_WEIGHT)?;
                within("lam", lag, 0..=MAX_LAG)?
            }
            _ => within("lag", lag, 1..=MAX_LAG)?,
        };
        let cross_only = matches!(statistic, Statistic::Covariance { auto: false, .. });
        let fewest = 1 + usize::from(cross_only);
        within("the number of indices", indices.len(), fewest..=MAX_INDICES)?;
        let mut blocks = vec![[[0.0; LANES]; 16]; indices.len().div_ceil(LANES)];
        for (u, &index) in indices.iter().enumerate() {
            if !index.iter().all(|x| x.abs() <= MAX_VALUE) {
                return Err(Unencodable::HugeIndex.into());
            }
            let index = if standardize {
                standardized(index)?
            } else {
                index
            };
            for (lanes, value) in blocks[u / LANES].iter_mut().zip(index) {
                lanes[u % LANES] = value;
            }
        }
        Ok(Self {
            statistic,
            lag: lag as usize,
            indices: indices.len(),
            blocks,
        })
    }

    /// `None` if some lag has no pair of known dinucleotides.
    #[inline(always)]
    fn fill_with<S: Simd>(
        &self,
        simd: S,
        bases: &[Base],
        scratch: &mut Scratch,
        row: &mut [f64],
    ) -> Option<()> {
        let Scratch { codes, values, .. } = scratch;
        codes.resize(bases.len() - 1, 0);
        for ((code, &a), &b) in codes.iter_mut().zip(bases).zip(&bases[1..]) {
            *code = if (a | b) < N { 4 * a + b } else { UNKNOWN };
        }
        let (lag, indices) = (self.lag, self.indices);
        let steps = Steps::new(codes)?;
        values.clear();
        for (number, block) in self.blocks.iter().enumerate() {
            let first = number * LANES;
            let width = LANES.min(indices - first);
            let put = |row: &mut [f64], at: usize, lanes: [f64; LANES]| {
                row[at + first..][..width].copy_from_slice(&lanes[..width]);
            };
            let mut x = [f64x8::splat(simd, 0.0); 16];
            for (x, lanes) in x.iter_mut().zip(block) {
                *x = f64x8::from_slice(simd, lanes);
            }
            match self.statistic {
                Statistic::Covariance { auto, cross } => {
                    let x = steps.centred(simd, &x);
                    for g in (1..=lag).filter(|_| auto) {
                        let mean = steps.mean::<S, PRODUCT>(simd, &x, g)?;
                        put(row, (g - 1) * indices, mean.to_array());
                    }
                    if cross {
                        values.extend(x.iter().flat_map(|lanes| lanes.to_array()));
                    }
                }
                Statistic::Moran | Statistic::Geary => {
                    let centred = steps.centred(simd, &x);
                    let (above, degrees) = if self.statistic == Statistic::Moran {
                        (steps.mean::<S, PRODUCT>(simd, &centred, lag)?, steps.known)
                    } else {
                        let squares = steps.mean::<S, SQUARED_STEP>(simd, &x, lag)?;
                        (squares * 0.5, steps.known - 1.0)
                    };
                    let squares = steps.sum_of_squares(simd, &centred);
                    let mut ratios = (above * degrees / squares).to_array();
                    for (ratio, square) in ratios.iter_mut().zip(squares.to_array()) {
                        *ratio = if square > 0.0 { *ratio } else { 0.0 };
                    }
                    put(row, 0, ratios);
                }
                Statistic::MoreauBroto => {
                    put(row, 0, steps.mean::<S, PRODUCT>(simd, &x, lag)?.to_array());
                }
                Statistic::Parallel(_) => {
                    for g in 1..=lag {
                        let means = steps.mean::<S, SQUARED_STEP>(simd, &x, g)?.to_array();
                        row[15 + g] += means.iter().sum::<f64>() / indices as f64;
                    }
                }
                Statistic::Series(_) => {
                    for g in 1..=lag {
                        let mean = steps.mean::<S, PRODUCT>(simd, &x, g)?;
                        put(row, 16 + (g - 1) * indices, mean.to_array());
                    }
                }
            }
        }
        match self.statistic {
            Statistic::Covariance { auto, cross: true } => {
                let start = if auto { lag * indices } else { 0 };
                self.cross(simd, &steps, values, &mut row[start..])?;
            }
            Statistic::Parallel(weight) | Statistic::Series(weight) => {
                for (frequency, count) in row.iter_mut().zip(steps.counts) {
                    *frequency = count / steps.known;
                }
                pseudo_composition(row, 16, weight);
            }
            _ => {}
        }
        Some(())
    }

    /// Cross-covariances from the `centred` blocks. Summing what follows each dinucleotide first
    /// leaves 16 products for each pair of indices, whatever the sequence's length.
    #[inline(always)]
    fn cross<S: Simd>(
        &self,
        simd: S,
        steps: &Steps,
        centred: &[f64],
        row: &mut [f64],
    ) -> Option<()> {
        let (centred, others) = (centred.as_chunks::<LANES>().0, self.indices - 1);
        let blocks = centred.as_chunks::<16>().0;
        for g in 1..=self.lag {
            for (number, block) in blocks.iter().enumerate() {
                let mut following = [f64x8::splat(simd, 0.0); 16];
                let pairs = steps.each_pair(
                    g,
                    #[inline(always)]
                    |a, b| following[a] += f64x8::from_slice(simd, &block[b]),
                )?;
                for u in 0..self.indices {
                    let mut sum = f64x8::splat(simd, 0.0);
                    for (&after, lanes) in following.iter().zip(&blocks[u / LANES]) {
                        sum += after * lanes[u % LANES];
                    }
                    let means = (sum / pairs).to_array();
                    let out = &mut row[((g - 1) * self.indices + u) * others..];
                    for (v, mean) in (number * LANES..self.indices).zip(means) {
                        if v != u {
                            out[v - usize::from(v > u)] = mean;
                        }
                    }
                }
            }
        }
        Some(())
    }
}

const PRODUCT: bool = true;
const SQUARED_STEP: bool = false;

/// A sequence as dinucleotide steps.
struct Steps<'a> {
    codes: &'a [u8],
    counts: [f64; 16],
    known: f64,
    /// A dinucleotide that occurs.
    present: usize,
}

impl<'a> Steps<'a> {
    #[inline(always)]
    fn new(codes: &'a [u8]) -> Option<Self> {
        let mut counts = [0usize; 32];
        codes.iter().for_each(|&c| counts[usize::from(c & 31)] += 1);
        Some(Self {
            codes,
            counts: std::array::from_fn(|code| counts[code] as f64),
            known: (codes.len() - counts[usize::from(UNKNOWN)]) as f64,
            present: counts[..16].iter().position(|&count| count > 0)?,
        })
    }

    /// Calls `visit` with each pair of known dinucleotides `lag` apart, and returns their number.
    /// (A filtering iterator is not inlined, and so spills the sums from their registers.)
    #[inline(always)]
    fn each_pair(&self, lag: usize, mut visit: impl FnMut(usize, usize)) -> Option<f64> {
        let mut pairs = 0usize;
        for (&a, &b) in self.codes.iter().zip(&self.codes[lag..]) {
            if (a | b) < UNKNOWN {
                visit(usize::from(a & 15), usize::from(b & 15));
                pairs += 1;
            }
        }
        (pairs > 0).then_some(pairs as f64)
    }

    /// The mean over those pairs of a product or of a squared difference.
    #[inline(always)]
    fn mean<S: Simd, const TERM: bool>(
        &self,
        simd: S,
        x: &Table<S>,
        lag: usize,
    ) -> Option<f64x8<S>> {
        let mut sum = f64x8::splat(simd, 0.0);
        let pairs = self.each_pair(
            lag,
            #[inline(always)]
            |a, b| {
                sum += match TERM {
                    PRODUCT => x[a] * x[b],
                    SQUARED_STEP => (x[a] - x[b]) * (x[a] - x[b]),
                }
            },
        )?;
        Some(sum / pairs)
    }

    /// Each index less its mean along the sequence. The mean is taken from a value that occurs,
    /// so that an index that is constant along the sequence comes to exactly zero.
    #[inline(always)]
    fn centred<S: Simd>(&self, simd: S, x: &Table<S>) -> Table<S> {
        let (mut centred, mut sum) = (*x, f64x8::splat(simd, 0.0));
        for (value, count) in centred.iter_mut().zip(self.counts) {
            *value -= x[self.present];
            sum += *value * count;
        }
        let mean = sum / self.known;
        for value in &mut centred {
            *value -= mean;
        }
        centred
    }

    #[inline(always)]
    fn sum_of_squares<S: Simd>(&self, simd: S, x: &Table<S>) -> f64x8<S> {
        let mut sum = f64x8::splat(simd, 0.0);
        for (&value, count) in x.iter().zip(self.counts) {
            sum += value * value * count;
        }
        sum
    }
}

impl Encoder for Correlation {
    fn columns(&self) -> usize {
        let (lag, indices) = (self.lag, self.indices);
        match self.statistic {
            Statistic::Covariance { auto, cross } => {
                lag * indices * (usize::from(auto) + usize::from(cross) * (indices - 1))
            }
            Statistic::Moran | Statistic::Geary | Statistic::MoreauBroto => indices,
            Statistic::Parallel(_) => 16 + lag,
            Statistic::Series(_) => 16 + lag * indices,
        }
    }

    fn shortest(&self) -> usize {
        self.lag + 2
    }

    fn fill(
        &self,
        scratch: &mut Scratch,
        bases: &[Base],
        _: Option<&Structure>,
        row: &mut [f64],
    ) -> Result<bool> {
        let level = scratch.level;
        Ok(dispatch!(level, simd => self.fill_with(simd, bases, scratch, row)).is_some())
    }
}
