//! Minimum free energies and their structures.

use fearless_simd::{Level, Simd, dispatch};

use super::kernel::Shape;
use super::kernel::inside::{self, Keep};
use super::kernel::memory::Memory;
use super::kernel::ring::{Energy16, Energy32, Ring};
use super::trace::Tracer;
use super::turner2004::MAX_LOOP;
use super::{Structure, plan};
use crate::parallel::Workers;
use crate::sequence::Base;
use crate::{Result, simd};

/// Above this length, the tables of a whole vector of sequences outgrow the caches.
const ACROSS_LENGTH: usize = 170;

/// Longer sequences are likely to leave the range of 16 bits, so they start in 32.
const NARROW_LENGTH: usize = 600;

/// A structure of minimum free energy, with that energy in 0.01 kcal/mol.
#[derive(Clone, Debug, Default)]
pub struct Folded {
    pub energy: i32,
    pub structure: Structure,
}

/// Minimum free energies in 0.01 kcal/mol.
pub fn mfe(sequences: &[&[Base]], workers: &Workers) -> Result<Vec<i32>> {
    minimise(sequences, Keep::Nothing, workers, |folded| folded.energy)
}

pub fn fold(sequences: &[&[Base]], workers: &Workers) -> Result<Vec<Folded>> {
    minimise(sequences, Keep::Paired, workers, |folded| folded)
}

fn minimise<R: Send + Default>(
    sequences: &[&[Base]],
    keep: Keep,
    workers: &Workers,
    finish: fn(Folded) -> R,
) -> Result<Vec<R>> {
    let level = simd::level()?;
    let lanes = dispatch!(level, simd => lanes(Energy16(simd)));
    plan::in_groups(
        sequences,
        lanes,
        ACROSS_LENGTH,
        workers,
        |memory, group, _| {
            Ok(fold_group(level, memory, group, keep, workers)?
                .into_iter()
                .map(finish)
                .collect())
        },
    )
}

/// One minimum free energy, for a caller that has begun work on a group.
pub fn of_one(level: Level, memory: &mut Memory, bases: &[Base], workers: &Workers) -> Result<i32> {
    Ok(fold_group(level, memory, &[bases], Keep::Nothing, workers)?[0].energy)
}

pub fn lanes<S: Simd, R: Ring<S>>(_: R) -> usize {
    R::LANES
}

fn fold_group(
    level: Level,
    memory: &mut Memory,
    group: &[&[Base]],
    keep: Keep,
    workers: &Workers,
) -> Result<Vec<Folded>> {
    let narrow = match group {
        [bases] if bases.len() > NARROW_LENGTH => vec![None],
        [_] => {
            dispatch!(level, simd => run::<_, _, false>(Energy16(simd), memory, group, keep, workers))?
        }
        _ => {
            dispatch!(level, simd => run::<_, _, true>(Energy16(simd), memory, group, keep, workers))?
        }
    };
    let widen = |(folded, bases): (Option<Folded>, &&[Base])| {
        match folded {
        Some(folded) => Ok(folded),
        None => dispatch!(level, simd => run::<_, _, false>(Energy32(simd), memory, &[bases], keep, workers))
            .map(|mut wide| wide.remove(0).expect("32 bits hold any energy")),
    }
    };
    narrow.into_iter().zip(group).map(widen).collect()
}

/// `None` for a sequence whose energies may have left the ring's range.
#[inline(always)]
fn run<S: Simd, R: Ring<S, T: Into<i32>>, const ACROSS: bool>(
    ring: R,
    memory: &mut Memory,
    group: &[&[Base]],
    keep: Keep,
    workers: &Workers,
) -> Result<Vec<Option<Folded>>> {
    memory.strands.load(group, Shape::<S, R, ACROSS>::K);
    let grid = inside::fill::<S, R, ACROSS>(ring, memory, keep, workers)?;
    Ok(read_out::<R::T>(memory, grid, group, keep, R::ZERO.into()))
}

fn read_out<T: bytemuck::Pod + Into<i32>>(
    memory: &Memory,
    grid: inside::Grid,
    group: &[&[Base]],
    keep: Keep,
    infinity: i32,
) -> Vec<Option<Folded>> {
    let mut pairs = Vec::new();
    let folded = |(lane, bases): (usize, &&[Base])| {
        let energy: i32 = memory.suffix.values::<T>()[lane].into();
        // No cell is further below the total than the multiloop bonus of its stems, each of
        // which takes seven bases or more; the rest of the margin is the costliest hairpin loop.
        if energy - 13 * bases.len() as i32 - 3500 < -infinity {
            return None;
        }
        let mut structure = Structure::default();
        if keep == Keep::Paired {
            Tracer::<T>::new(memory, grid, lane, bases, MAX_LOOP).structure(&mut pairs);
            structure = Structure::from_pairs(bases.len(), pairs.drain(..));
        }
        Some(Folded { energy, structure })
    };
    group.iter().enumerate().map(folded).collect()
}
