//! The 48 features of microPred (Batuwita and Palade 2009), which extend those of miPred (Ng and
//! Mishra 2007). Only what the chosen columns need is computed, once.

mod column;
mod shuffled;
mod topology;
mod tree_edit;

use ndarray::Array2;

pub use column::Column;
use column::{Measures, Needs};
pub use shuffled::Shuffles;
use shuffled::{BLOCK, Statistic, ZScores};
pub use topology::Topology;
pub use tree_edit::tree_distances;

use crate::fold::{self, Detail};
use crate::parallel::Workers;
use crate::sequence::Base;
use crate::{Refusal, Result};

#[derive(Debug, thiserror::Error)]
#[error("at least one feature and two shuffles are needed")]
pub struct TooLittleAsked;

impl Refusal for TooLittleAsked {}

/// Sequences whose structures are held at a time, for each thread.
const PART: usize = 4096;
/// The most sequences in one folding vector.
const LANES: usize = 32;

fn kcal(energy: i32) -> f64 {
    f64::from(energy) / 100.0
}

/// Folds as far as `needs` asks.
fn measure(sequences: &[&[Base]], needs: Needs, workers: &Workers) -> Result<Vec<Measures>> {
    let mut all: Vec<_> = sequences.iter().map(|bases| Measures::new(bases)).collect();
    let mut minima = Vec::new();
    if needs.has(Needs::STRUCTURE) {
        let folds = fold::fold(sequences, workers)?;
        for ((measures, bases), folded) in all.iter_mut().zip(sequences).zip(folds) {
            minima.push(folded.energy);
            if needs.has(Needs::ENTHALPY) {
                measures.enthalpy = kcal(fold::enthalpy(bases, &folded.structure));
            }
            measures.set_structure(bases, folded.structure, needs);
        }
    } else if needs.has(Needs::ENERGY) {
        minima = fold::mfe(sequences, workers)?;
    }
    for (measures, &energy) in all.iter_mut().zip(&minima) {
        measures.mfe = kcal(energy);
    }
    if needs.has(Needs::ENSEMBLE) {
        let detail = if needs.has(Needs::PROBABILITIES) {
            Detail::Summary
        } else {
            Detail::Energy
        };
        let ensembles = fold::ensemble(sequences, &minima, detail, workers)?;
        for (measures, ensemble) in all.iter_mut().zip(&ensembles) {
            measures.set_ensemble(ensemble);
        }
    }
    Ok(all)
}

/// The rows of sequences that are sorted by length, end to end.
fn rows(
    sequences: &[&[Base]],
    columns: &[Column],
    shuffles: Shuffles,
    workers: &Workers,
) -> Result<Vec<f64>> {
    let needs = columns
        .iter()
        .fold(Needs::default(), |all, one| all.and(one.needs()));
    let statistics: Vec<Statistic> = columns
        .iter()
        .filter_map(|column| match *column {
            Column::ZScore(statistic) => Some(statistic),
            _ => None,
        })
        .collect();
    let measured = measure(sequences, needs, workers)?;
    let natives: Vec<_> = sequences.iter().copied().zip(&measured).collect();
    // Large groups leave few lanes empty; small ones keep every thread busy.
    let (fewest, most) = if statistics.is_empty() {
        (BLOCK, BLOCK)
    } else {
        (
            LANES.div_ceil(shuffles.count),
            (BLOCK / shuffles.count).max(1),
        )
    };
    let size = (natives.len() / (4 * workers.threads())).clamp(fewest, most);
    let group_rows = |(): &mut (), group: &[(&[Base], &Measures)]| {
        let z_scores = if statistics.is_empty() {
            vec![ZScores::default(); group.len()]
        } else {
            shuffles.z_scores(group, &statistics, workers)?
        };
        let mut values = Vec::with_capacity(group.len() * columns.len());
        for ((bases, measures), z_scores) in group.iter().zip(&z_scores) {
            // Adding 0 turns -0 into 0.
            values.extend(
                columns
                    .iter()
                    .map(|column| column.value(bases, measures, z_scores) + 0.0),
            );
        }
        Ok(values)
    };
    Ok(workers
        .map(natives.chunks(size), || (), group_rows)?
        .concat())
}

/// One row for each sequence.
pub fn table(
    sequences: &[&[Base]],
    columns: &[Column],
    shuffles: Shuffles,
    workers: &Workers,
) -> Result<Array2<f64>> {
    if shuffles.count < 2 || columns.is_empty() {
        return Err(TooLittleAsked.into());
    }
    fold::check_lengths(sequences)?;
    let mut order: Vec<_> = (0..sequences.len()).collect();
    order.sort_by_key(|&index| std::cmp::Reverse(sequences[index].len()));
    let mut table = Array2::zeros((sequences.len(), columns.len()));
    for part in order.chunks(PART.saturating_mul(workers.threads())) {
        let sorted: Vec<_> = part.iter().map(|&index| sequences[index]).collect();
        let values = rows(&sorted, columns, shuffles, workers)?;
        for (&index, row) in part.iter().zip(values.chunks(columns.len())) {
            table.row_mut(index).assign(&ndarray::aview1(row));
        }
    }
    Ok(table)
}
