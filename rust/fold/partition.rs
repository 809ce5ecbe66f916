//! The partition function and pair probabilities.

use std::sync::{Mutex, PoisonError};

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

/// Up to this length, nearly every sequence stays in range if each base is expected to add
/// `USUAL_ENERGY`, in 0.01 kcal/mol, so its minimum need not be known.
const USUAL_LENGTH: usize = 150;
const USUAL_ENERGY: f64 = -30.0;

/// An ensemble's energy is within rounding of its best structure's only if that has a probability
/// of over 0.93, and then no base's pairs have a greater sum of `p * (1 - p)`.
const SETTLED_VARIANCE: f64 = 0.14;

/// How much to compute.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Detail {
    /// The free energy alone, in about half the time.
    Energy,
    /// Diversity and entropy too.
    Summary,
}

#[derive(Clone, Debug, Default)]
pub struct Ensemble {
    /// In kcal/mol.
    pub energy: f64,
    /// The mean base-pair distance between two structures, `2 * sum of p * (1 - p)`.
    pub diversity: f64,
    /// `-sum of p * log2(p)` over pairs.
    pub entropy: f64,
}

/// `minima` are the sequences' minimum free energies, from `mfe` or `fold`.
pub fn ensemble(
    sequences: &[&[Base]],
    minima: &[i32],
    detail: Detail,
    workers: &Workers,
) -> Result<Vec<Ensemble>> {
    solve(sequences, Some(minima), detail, &[], workers)
}

/// The same in full detail, where the minima are not known. Unless `matrices` is empty, it has room
/// for a square matrix for each sequence in turn, and gets the pair probabilities above their
/// diagonals.
pub fn pair_probabilities(
    sequences: &[&[Base]],
    mut matrices: &mut [f32],
    workers: &Workers,
) -> Result<Vec<Ensemble>> {
    let each = sequences
        .iter()
        .map_while(|bases| matrices.split_off_mut(..bases.len().pow(2)));
    solve(
        sequences,
        None,
        Detail::Summary,
        &Vec::from_iter(each.map(Mutex::new)),
        workers,
    )
}

fn solve(
    sequences: &[&[Base]],
    minima: Option<&[i32]>,
    detail: Detail,
    matrices: &[Mutex<&mut [f32]>],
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
            let known = |&index: &usize| minima.map(|minima| minima[index]);
            let minima = Vec::from_iter(indices.iter().map(known));
            let group = Group {
                sequences: group,
                indices,
                minima: &minima,
                detail,
                matrices,
                workers,
            };
            group.solve(level, memory)
        },
    )
}

#[derive(Clone, Copy)]
struct Group<'a, 'm> {
    sequences: &'a [&'a [Base]],
    indices: &'a [usize],
    minima: &'a [Option<i32>],
    detail: Detail,
    /// By index.
    matrices: &'a [Mutex<&'m mut [f32]>],
    workers: &'a Workers<'a>,
}

/// An ensemble, and whether it is all but one structure.
type Found = (Ensemble, bool);

impl Group<'_, '_> {
    /// Each sequence gets the fastest ring whose range it fits, whatever its neighbours need.
    fn solve(self, level: Level, memory: &mut Memory) -> Result<Vec<Ensemble>> {
        let found = match (self.sequences, self.minima) {
            ([bases], [None]) if bases.len() > USUAL_LENGTH => vec![None],
            (_, [Some(minimum)]) if *minimum < SINGLE_PRECISION_ENERGY => vec![None],
            ([_], _) => {
                dispatch!(level, simd => self.run::<_, Scaled<_, f32>, false>(simd, memory))?
            }
            _ => dispatch!(level, simd => self.run::<_, Scaled<_, f32>, true>(simd, memory))?,
        };
        let finish = |(found, lane)| self.finish(found, lane, level, memory);
        found.into_iter().zip(0..).map(finish).collect()
    }

    /// Takes a sequence to wider rings until one holds it.
    fn finish(
        self,
        mut found: Option<Found>,
        lane: usize,
        level: Level,
        memory: &mut Memory,
    ) -> Result<Ensemble> {
        let sequences = &self.sequences[lane..=lane];
        let minimum = match (self.minima[lane], &found) {
            (Some(minimum), _) => minimum,
            (None, Some((ensemble, false))) => return Ok(ensemble.clone()),
            (None, _) => minimum::of_one(level, memory, sequences[0], self.workers)?,
        };
        let alone = Group {
            sequences,
            indices: &self.indices[lane..=lane],
            minima: &[Some(minimum)],
            ..self
        };
        // Where nothing is stable, the true scale of 1 gives an energy of exactly 0.
        if self.minima[lane].is_none() && (found.is_none() || minimum == 0) {
            return Ok(alone.solve(level, memory)?.remove(0));
        }
        if found.is_none() || minimum < SINGLE_PRECISION_ENERGY {
            found = dispatch!(level, simd => alone.run::<_, Scaled<_, f64>, false>(simd, memory))?
                .remove(0);
        }
        if found.is_none() {
            found = dispatch!(level, simd => alone.run::<_, Logarithm<_>, false>(simd, memory))?
                .remove(0);
        }
        let (mut ensemble, _) = found.expect("logarithms hold any weight");
        // Rounding must not lift the ensemble above its best member.
        ensemble.energy = ensemble.energy.min(f64::from(minimum) / 100.0);
        Ok(ensemble)
    }

    /// `None` for a sequence whose weights may have left the ring's range.
    #[inline(always)]
    fn run<S: Simd, R: Weights<S>, const ACROSS: bool>(
        self,
        simd: S,
        memory: &mut Memory,
    ) -> Result<Vec<Option<Found>>> {
        let interleaved = Shape::<S, R, ACROSS>::K;
        let ring = R::new(simd, |lane| match self.minima.get(lane % interleaved) {
            Some(&Some(minimum)) => {
                let len = self.sequences[lane % interleaved].len().max(1);
                EXPECTED_OVER_MINIMUM * f64::from(minimum) / len as f64
            }
            Some(None) => USUAL_ENERGY,
            None => 0.0,
        });
        memory.strands.load(self.sequences, interleaved);
        // Underflow shows only as a large factor on the other side, so the energy alone is safe
        // where nothing can underflow.
        let outward = self.detail > Detail::Energy
            || self
                .minima
                .iter()
                .any(|&minimum| minimum < Some(R::SAFE_ENERGY));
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
            let settled = own.clone().all(|column| column.variance < SETTLED_VARIANCE);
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
            // With a guessed scale the total can be small, which magnifies what underflows.
            let peak = match self.minima[lane] {
                Some(_) => sum.peak,
                None => sum.peak.max(1.0) / total.min(1.0),
            };
            if !(peak < R::LARGEST && (energy + sum.variance).is_finite()) {
                return None;
            }
            if let Some(matrix) = self.matrices.get(self.indices[lane]) {
                let mut matrix = matrix.lock().unwrap_or_else(PoisonError::into_inner);
                copy_out::<R::T>(memory, grid, lane, &mut matrix);
            }
            let ensemble = Ensemble {
                energy,
                diversity: (2.0 * sum.variance).max(0.0),
                entropy: sum.entropy.max(0.0),
            };
            Some((ensemble, settled))
        };
        Ok(self.sequences.iter().enumerate().map(read).collect())
    }
}

fn copy_out<T: bytemuck::Pod + Into<f64>>(
    memory: &Memory,
    grid: Grid,
    lane: usize,
    matrix: &mut [f32],
) {
    let (cells, len) = (memory.paired.values::<T>(), matrix.len().isqrt());
    for span in MIN_SPAN..len {
        let diagonal = cells[grid.at(lane, span)..]
            .iter()
            .step_by(grid.interleaved)
            .take(len - span);
        for (entry, &p) in matrix[span..].iter_mut().step_by(len + 1).zip(diagonal) {
            *entry = (p.into() as f32).min(1.0);
        }
    }
}
