//! The partition function and pair probabilities.

use fearless_simd::{Level, Simd, dispatch};

use super::energy::MIN_SPAN;
use super::kernel::Shape;
use super::kernel::inside::{self, Grid, Keep};
use super::kernel::memory::Memory;
use super::kernel::outside::{self, Column};
use super::kernel::ring::{Energy32, Logarithm, Scaled, Weights};
use super::{minimum, plan};
use crate::parallel::Workers;
use crate::sequence::Base;
use crate::{Result, simd};

/// Above this length, the tables of a whole vector of sequences outgrow the caches.
const ACROSS_LENGTH: usize = 105;

/// The ensemble's free energy is expected at this multiple of the minimum.
const EXPECTED_OVER_MINIMUM: f64 = 1.05;

/// Sequences more stable than this, in 0.01 kcal/mol, are unlikely to fit 32-bit floats.
const SINGLE_PRECISION_ENERGY: i32 = -25_000;

/// How much to compute.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Detail {
    /// The free energy alone, in about half the time.
    Energy,
    /// Diversity and entropy too.
    Summary,
    Probabilities,
}

#[derive(Clone, Debug, Default)]
pub struct Ensemble {
    /// In kcal/mol.
    pub energy: f64,
    /// The mean base-pair distance between two structures, `2 * sum of p * (1 - p)`.
    pub diversity: f64,
    /// `-sum of p * log2(p)` over pairs.
    pub entropy: f64,
    /// A square matrix by rows, filled above the diagonal.
    pub probabilities: Vec<f32>,
}

/// `minima` are the sequences' minimum free energies, from `mfe` or `fold`.
pub fn ensemble(
    sequences: &[&[Base]],
    minima: &[i32],
    detail: Detail,
    workers: &Workers,
) -> Result<Vec<Ensemble>> {
    let level = simd::level()?;
    let lanes = dispatch!(level, simd => minimum::lanes(Energy32(simd)));
    plan::in_groups(
        sequences,
        lanes,
        ACROSS_LENGTH,
        workers,
        |memory, group, indices| {
            let minima: Vec<_> = indices.iter().map(|&index| minima[index]).collect();
            Group {
                sequences: group,
                minima: &minima,
                detail,
                workers,
            }
            .solve(level, memory)
        },
    )
}

#[derive(Clone, Copy)]
struct Group<'a> {
    sequences: &'a [&'a [Base]],
    minima: &'a [i32],
    detail: Detail,
    workers: &'a Workers<'a>,
}

impl Group<'_> {
    /// Each sequence gets the fastest ring whose range it fits, whatever its neighbours need.
    fn solve(self, level: Level, memory: &mut Memory) -> Result<Vec<Ensemble>> {
        let mut results = match self.minima {
            [minimum] if *minimum < SINGLE_PRECISION_ENERGY => vec![None],
            [_] => dispatch!(level, simd => self.run::<_, Scaled<_, f32>, false>(simd, memory))?,
            _ => dispatch!(level, simd => self.run::<_, Scaled<_, f32>, true>(simd, memory))?,
        };
        for (lane, result) in results.iter_mut().enumerate() {
            let alone = Self {
                sequences: &self.sequences[lane..=lane],
                minima: &self.minima[lane..=lane],
                ..self
            };
            if result.is_none() || self.minima[lane] < SINGLE_PRECISION_ENERGY {
                *result =
                    dispatch!(level, simd => alone.run::<_, Scaled<_, f64>, false>(simd, memory))?
                        .remove(0);
            }
            if result.is_none() {
                *result =
                    dispatch!(level, simd => alone.run::<_, Logarithm<_>, false>(simd, memory))?
                        .remove(0);
            }
        }
        Ok(results
            .into_iter()
            .map(|result| result.expect("logarithms hold any weight"))
            .collect())
    }

    /// `None` for a sequence whose weights may have left the ring's range.
    #[inline(always)]
    fn run<S: Simd, R: Weights<S>, const ACROSS: bool>(
        self,
        simd: S,
        memory: &mut Memory,
    ) -> Result<Vec<Option<Ensemble>>> {
        let interleaved = Shape::<S, R, ACROSS>::K;
        let ring = R::new(simd, |lane| match self.sequences.get(lane % interleaved) {
            Some(bases) if !bases.is_empty() => {
                EXPECTED_OVER_MINIMUM * f64::from(self.minima[lane % interleaved])
                    / bases.len() as f64
            }
            _ => 0.0,
        });
        memory.strands.load(self.sequences, interleaved);
        // Underflow shows only as a large factor on the other side, so the energy alone is safe
        // where nothing can underflow.
        let outward = self.detail > Detail::Energy
            || self.minima.iter().any(|&minimum| minimum < R::SAFE_ENERGY);
        let keep = if outward {
            Keep::ForOutside
        } else {
            Keep::Nothing
        };
        let grid = inside::fill::<S, R, ACROSS>(ring, memory, keep, self.workers)?;
        let columns = match outward {
            true => outside::fill::<S, R, ACROSS>(ring, memory, grid, self.workers)?,
            false => Vec::new(),
        };
        let read = |(lane, bases): (usize, &&[Base])| {
            let total: f64 = memory.suffix.values::<R::T>()[lane].into();
            let own = columns
                .iter()
                .skip(lane)
                .step_by(interleaved)
                .take(bases.len());
            let sum = own.fold(
                Column {
                    peak: total,
                    ..Column::default()
                },
                |sum, column| Column {
                    variance: sum.variance + column.variance,
                    entropy: sum.entropy + column.entropy,
                    peak: sum.peak.max(column.peak),
                },
            );
            let energy = ring.free_energy(total, lane, bases.len()) / 100.0;
            (sum.peak < R::LARGEST && (energy + sum.variance).is_finite()).then(|| Ensemble {
                // Rounding must not lift the ensemble above its best member.
                energy: energy.min(f64::from(self.minima[lane]) / 100.0),
                diversity: (2.0 * sum.variance).max(0.0),
                entropy: sum.entropy.max(0.0),
                probabilities: match self.detail {
                    Detail::Probabilities => matrix::<R::T>(memory, grid, lane, bases.len()),
                    _ => Vec::new(),
                },
            })
        };
        Ok(self.sequences.iter().enumerate().map(read).collect())
    }
}

fn matrix<T: bytemuck::Pod + Into<f64>>(
    memory: &Memory,
    grid: Grid,
    lane: usize,
    len: usize,
) -> Vec<f32> {
    let (cells, mut matrix) = (memory.paired.values::<T>(), vec![0.0; len * len]);
    for span in MIN_SPAN..len {
        let diagonal = cells[grid.at(lane, span)..]
            .iter()
            .step_by(grid.interleaved)
            .take(len - span);
        for (entry, &p) in matrix[span..].iter_mut().step_by(len + 1).zip(diagonal) {
            *entry = (p.into() as f32).min(1.0);
        }
    }
    matrix
}
