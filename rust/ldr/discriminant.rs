//! From sums over the rows to a projection, a Bayes rule and a threshold.

use fearless_simd::{Level, dispatch, prelude::*};

use super::mapped::{Mapped, Source};
use super::scatter::Sums;
use super::table::all_finite;
use super::tile::{Column, pairs, steps, weighted_sums};
use super::{Boundary, Criterion, Map, Moments, Rule, Unfit, dot};
use crate::Result;

/// The ridge when rows are too few to estimate a covariance. Under a small one, the directions
/// that a class merely failed to span would look decisive.
const FEW_ROWS_RIDGE: f64 = 1.0;

pub struct Settings {
    pub map: Map,
    pub criterion: Criterion,
    pub rule: Rule,
    pub components: usize,
    /// Added to the variances of both classes, as a share of each column's overall variance.
    pub ridge: f64,
    /// On the log-likelihood ratio; `None` fits it for Gm.
    pub threshold: Option<f64>,
}

impl Settings {
    /// Whether the two would find one projection for the same mapped rows.
    pub(super) fn projects_as(&self, other: &Self) -> bool {
        let key = |of: &Self| (of.criterion, of.components, of.ridge);
        key(self) == key(other)
    }

    /// The moments of the classes, with the ridge added.
    pub(super) fn moments(&self, classes: &[Sums; 2]) -> Moments {
        let mut moments = Moments::new(classes);
        let [positives, negatives] = classes.each_ref().map(|sums| sums.rows);
        let freedom = match self.criterion {
            Criterion::Fda => positives + negatives - 2,
            _ => positives.min(negatives) - 1,
        };
        let variances = moments.variances();
        let few = freedom < variances.iter().filter(|&&variance| variance > 0.0).count();
        let ridge = self.ridge.max(if few { FEW_ROWS_RIDGE } else { 0.0 });
        for covariance in &mut moments.covariances {
            let diagonal = covariance.iter_mut().step_by(variances.len() + 1);
            for (entry, &variance) in diagonal.zip(&variances) {
                *entry += if variance > 0.0 {
                    ridge * variance
                } else {
                    1.0
                };
            }
        }
        moments
    }
}

/// What is learnt about mapped rows z: y = `rows` z + `offsets`, and y's log-likelihood ratio.
pub struct Discriminant {
    pub rows: Vec<f64>,
    pub offsets: Vec<f64>,
    pub boundary: Boundary,
}

impl Discriminant {
    /// With the projection `rows`, centred midway between the classes.
    pub(super) fn new(rule: Rule, moments: &Moments, rows: &[f64]) -> Result<Self> {
        let [m1, m2] = &moments.means;
        let centre = |row: &[f64]| -(dot(row, m1) + dot(row, m2)) / 2.0;
        Ok(Self {
            offsets: rows.chunks_exact(m1.len()).map(centre).collect(),
            boundary: Boundary::new(rule, moments, rows)?,
            rows: rows.to_vec(),
        })
    }

    pub(super) fn project(
        &self,
        level: Level,
        tile: &[Column],
        rows: usize,
        points: &mut [Column],
    ) {
        dispatch!(level, simd => self.project_with(simd, tile, rows, points));
    }

    #[inline(always)]
    fn project_with<S: Simd>(&self, simd: S, tile: &[Column], rows: usize, points: &mut [Column]) {
        for pair in pairs(points.len()) {
            for row in steps::<S>(rows) {
                let sums =
                    weighted_sums::<S, true>(simd, (tile, row), (&self.rows, &self.offsets), pair);
                for (sums, axis) in sums.iter().zip(pair) {
                    for (i, &sum) in sums.iter().enumerate() {
                        points[axis].store::<S>(row + i * S::f64s::LEN, sum);
                    }
                }
            }
        }
    }
}

/// Log-likelihood ratios, by class.
#[derive(Clone, Default)]
pub(super) struct Scores {
    pub training: [Vec<f64>; 2],
    pub held_out: [Vec<f64>; 2],
}

/// Scores every row under each discriminant, which comes with the block that it did not train on.
pub(super) fn score_rows(
    mapped: &mut Mapped<impl Source>,
    fitted: &[(Discriminant, Option<usize>)],
    scores: &mut [Scores],
) -> Result<()> {
    let (level, scores) = (mapped.level, &mut scores[..fitted.len()]);
    for Scores { training, held_out } in &mut *scores {
        training.iter_mut().chain(held_out).for_each(Vec::clear);
    }
    let mut points = vec![Column::ZERO; fitted[0].0.offsets.len()];
    let mut ratios = Column::ZERO;
    for index in 0..mapped.source.tiles().len() {
        let tile = mapped.source.tiles()[index].clone();
        let (columns, rows) = (mapped.tile(index)?, tile.rows.len());
        for ((discriminant, held_out), scores) in fitted.iter().zip(&mut *scores) {
            discriminant.project(level, columns, rows, &mut points);
            discriminant
                .boundary
                .score(level, &points, rows, &mut ratios);
            check_finite(level, &ratios[..rows])?;
            let part = match *held_out == Some(tile.block) {
                true => &mut scores.held_out,
                false => &mut scores.training,
            };
            part[tile.class].extend_from_slice(&ratios[..rows]);
        }
    }
    Ok(())
}

pub(super) fn check_finite(level: Level, values: &[f64]) -> std::result::Result<(), Unfit> {
    dispatch!(level, _ => all_finite(values))
        .then_some(())
        .ok_or(Unfit::TooFar)
}
