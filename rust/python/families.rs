//! Fitting a family library, and searching pieces of a genome with it.

use std::ops::Range;

use ndarray::Array2;
use numpy::{IntoPyArray, PyReadonlyArray2};
use pyo3::prelude::*;

use super::cascade::PyScanner;
use super::chunks::PyChunk;
use super::sequence::PyBatch;
use super::{Matrix, run};
use crate::families::{
    self, Arms, Family, Index, InvalidProfile, Judges, Member, Profile, Reference, Searcher,
};
use crate::precursor::Arm;
use crate::sequence::Strand;
use crate::{Error, simd};

type Interval = (usize, usize);
/// The matures and the stars that are listed, whether it is trimmed, and whether it is a plant's.
type Listed = (Vec<Interval>, Vec<Interval>, bool, bool);

fn range(&(start, end): &Interval) -> Range<usize> {
    start..end
}

fn interval(range: Range<usize>) -> Interval {
    (range.start, range.end)
}

/// The next `size` items for each size.
fn grouped<T>(
    mut items: impl Iterator<Item = T>,
    sizes: impl Iterator<Item = usize>,
) -> Vec<Vec<T>> {
    sizes
        .map(|size| items.by_ref().take(size).collect())
        .collect()
}

/// The mature and the star of each hairpin. They come family by family, in these `sizes`.
#[pyfunction]
fn find_arms(
    py: Python<'_>,
    hairpins: &PyBatch,
    listed: Vec<Listed>,
    sizes: Vec<usize>,
    threads: usize,
) -> PyResult<Vec<Option<(Interval, Interval)>>> {
    let references = hairpins.0.slices().into_iter().zip(&listed);
    let references = references.map(|(bases, (matures, stars, trimmed, plant))| Reference {
        bases,
        matures: matures.iter().map(range).collect(),
        stars: stars.iter().map(range).collect(),
        trimmed: *trimmed,
        plant: *plant,
    });
    let all = grouped(references, sizes.into_iter());
    let arms = run(py, threads, |workers| {
        workers.map(
            all.iter(),
            || (),
            |(), family| families::find_arms(family, workers),
        )
    })?;
    let both = |arms: Arms| (interval(arms.mature), interval(arms.star));
    Ok(arms
        .into_iter()
        .flatten()
        .map(|arms| arms.map(both))
        .collect())
}

/// The `profiles` and `scores` of a library. Each family is its size and whether it is of plants.
#[pyfunction]
fn fit<'py>(
    py: Python<'py>,
    hairpins: &PyBatch,
    arms: Vec<(Interval, Interval)>,
    kinds: Vec<(usize, bool)>,
    threads: usize,
) -> PyResult<(Matrix<'py, u32>, Matrix<'py, i8>)> {
    let members = hairpins.0.slices().into_iter().zip(&arms);
    let members = members.map(|(bases, (mature, star))| {
        Member::new(
            bases,
            &Arms {
                mature: range(mature),
                star: range(star),
            },
        )
    });
    let all = grouped(members, kinds.iter().map(|kind| kind.0));
    let profiles = run(py, threads, |workers| {
        let level = simd::level()?;
        workers.map(
            all.into_iter().enumerate(),
            || (),
            |(), (at, members)| {
                let members = Vec::from_iter(members.into_iter().flatten());
                families::fit(at, &members, kinds[at].1, level, workers)
            },
        )
    })?;
    let row = |p: &Profile| {
        let is_3p = usize::from(p.arm == Arm::ThreePrime);
        [
            p.family,
            is_3p,
            p.columns.len(),
            p.mature_length,
            p.star_length,
            p.span,
        ]
        .map(|n| n as u32)
    };
    let rows = Vec::from_iter(profiles.iter().flatten().map(row));
    let scores = Vec::from_iter(
        profiles
            .into_iter()
            .flatten()
            .flat_map(|profile| profile.columns),
    );
    Ok((
        Array2::from(rows).into_pyarray(py),
        Array2::from(scores).into_pyarray(py),
    ))
}

/// A match in the piece at index `piece`, in that piece's coordinates.
#[pyclass(frozen, get_all, module = "mirsift._core.families")]
struct Found {
    piece: usize,
    profile: usize,
    reverse: bool,
    arm_5p: Interval,
    arm_3p: Interval,
    mature_bits: f32,
    rest_bits: f32,
    likeness: f32,
    bias: f32,
    seed_mismatches: usize,
    pairing: f32,
    structure: Option<f64>,
    consensus: String,
}

/// A library's profiles, with the words that lead to them.
#[pyclass(frozen, name = "Index", module = "mirsift._core.families")]
struct PyIndex(Index);

#[pymethods]
impl PyIndex {
    /// Each family is whether it is of plants, and whether it is varied.
    #[new]
    fn new(
        profiles: PyReadonlyArray2<u32>,
        scores: PyReadonlyArray2<i8>,
        kinds: Vec<(bool, bool)>,
    ) -> PyResult<Self> {
        let mut columns = scores.as_slice()?.as_chunks::<4>().0;
        let mut built = Vec::new();
        for (at, row) in profiles.as_slice()?.as_chunks::<6>().0.iter().enumerate() {
            let [family, is_3p, count, mature_length, star_length, span] = row.map(|n| n as usize);
            let own = columns
                .split_off(..count)
                .ok_or(Error::from(InvalidProfile(at)))?;
            let arm = if is_3p == 0 {
                Arm::FivePrime
            } else {
                Arm::ThreePrime
            };
            built.push(Profile {
                family,
                arm,
                columns: own.to_vec(),
                mature_length,
                star_length,
                span,
            });
        }
        let kinds = kinds
            .into_iter()
            .map(|(plant, varied)| Family { plant, varied });
        Ok(Self(Index::new(built, kinds.collect())?))
    }

    /// Searches a chunk on the calling thread.
    fn search(
        &self,
        py: Python<'_>,
        animal: PyRef<'_, PyScanner>,
        plant: PyRef<'_, PyScanner>,
        chunk: &Bound<'_, PyChunk>,
    ) -> PyResult<Vec<Found>> {
        let chunk = &chunk.get().0;
        let judges = Judges {
            animal: &animal.0,
            plant: &plant.0,
        };
        run(py, 1, |workers| {
            let (mut searcher, mut found) =
                (Searcher::new(&self.0, judges, simd::level()?), Vec::new());
            for (index, piece) in chunk.pieces().enumerate() {
                let matches = searcher.search(piece.letters, piece.own, workers)?;
                found.extend(matches.into_iter().map(|one| Found {
                    piece: index,
                    profile: one.profile,
                    reverse: one.strand == Strand::Reverse,
                    arm_5p: interval(one.arm_5p),
                    arm_3p: interval(one.arm_3p),
                    mature_bits: one.mature_bits,
                    rest_bits: one.rest_bits,
                    likeness: one.likeness,
                    bias: one.bias,
                    seed_mismatches: one.seed_mismatches,
                    pairing: one.pairing,
                    structure: one.structure,
                    consensus: one.consensus.into_iter().map(char::from).collect(),
                }));
            }
            Ok(found)
        })
    }
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add("MARGIN", families::MARGIN)?;
    module.add_function(wrap_pyfunction!(find_arms, module)?)?;
    module.add_function(wrap_pyfunction!(fit, module)?)?;
    module.add_class::<Found>()?;
    module.add_class::<PyIndex>()
}
