//! Cross-validation of many subsets of columns.
//!
//! Each fold is scaled and tiled once, and then fitted by the code that fits a single model, so
//! the calls are those of a model fitted on the fold's own table.

use fearless_simd::Level;

use super::model::{Scratch, Source};
use super::table::{Sample, Streamed, by_class};
use super::tile::Column;
use super::{Discriminant, Scaling, Settings, Table, invalid};
use crate::Result;
use crate::parallel::Workers;

/// Row numbers.
pub struct Fold<'a> {
    pub train: &'a [usize],
    pub test: &'a [usize],
}

/// The scaled rows of a whole table, by class and then by column, so that a subset of columns is
/// a few streams for the processor to prefetch.
#[derive(Default)]
struct Tiled {
    counts: [usize; 2],
    columns: [Vec<Vec<Column>>; 2],
}

impl Tiled {
    fn refill(&mut self, sample: &Streamed) {
        self.counts = sample.counts();
        let mut tile = vec![Column::ZERO; sample.table.width];
        for columns in &mut self.columns {
            columns.resize(tile.len(), Vec::new());
            columns.iter_mut().for_each(Vec::clear);
        }
        for (class, index, _) in sample.tiles() {
            sample.load(class, index, &mut tile);
            for (column, part) in self.columns[class].iter_mut().zip(&tile) {
                column.push(*part);
            }
        }
    }
}

struct Subset<'a>(&'a Tiled, &'a [usize]);

impl Sample for Subset<'_> {
    fn counts(&self) -> [usize; 2] {
        self.0.counts
    }

    fn load(&self, class: usize, index: usize, tile: &mut [Column]) {
        let Self(whole, columns) = self;
        for (out, column) in tile.iter_mut().zip(*columns) {
            *out = whole.columns[class][*column][index];
        }
    }
}

/// Sensitivity and specificity for each fold and, within it, each job: columns and how to fit them.
pub fn cross_validate(
    level: Level,
    (table, labels): (Table, &[bool]),
    folds: &[Fold],
    jobs: &[(&[usize], &Settings)],
    workers: &Workers,
) -> Result<Vec<[f64; 2]>> {
    let valid = |columns: &[usize]| !columns.is_empty() && columns.iter().all(|&j| j < table.width);
    if !jobs.iter().all(|(columns, _)| valid(columns)) {
        return invalid("a subset is empty, or names a column that X does not have");
    }
    let (mut train, mut test, mut rates) = (Tiled::default(), Tiled::default(), Vec::new());
    for fold in folds {
        let training = by_class(table, labels, fold.train.iter().copied())?;
        let testing = by_class(table, labels, fold.test.iter().copied())?;
        let scaling = &Scaling::fit(table, fold.train.iter().copied())?;
        train.refill(&Streamed {
            level,
            table,
            classes: training,
            scaling,
        });
        test.refill(&Streamed {
            level,
            table,
            classes: testing,
            scaling,
        });
        rates.extend(workers.map(
            jobs.iter(),
            Scratch::reused,
            |scratch, &(columns, settings)| {
                let (train, test) = (Subset(&train, columns), Subset(&test, columns));
                let fitted =
                    Discriminant::fit(level, &train, columns.len(), settings, scratch, workers)?;
                let map = (columns.len(), &settings.map);
                let [positives, negatives] =
                    fitted.scores(level, &test, map, Source::Mapped, scratch, workers)?;
                let called = |scores: &[f64]| {
                    scores
                        .iter()
                        .filter(|&&score| score > fitted.threshold)
                        .count()
                };
                let rejected = negatives.len() - called(negatives);
                Ok([
                    called(positives) as f64 / positives.len() as f64,
                    rejected as f64 / negatives.len() as f64,
                ])
            },
        )?);
    }
    Ok(rates)
}
