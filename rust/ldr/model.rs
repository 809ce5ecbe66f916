//! Fitting and applying the whole classifier.

use fearless_simd::{Level, dispatch};

use super::scatter::{Scatter, pivot};
use super::table::{Sample, Streamed, all_finite, by_class};
use super::tile::{Column, ROWS, claim, combine, write_rows};
use super::{
    Boundary, Criterion, MAX_WIDTH, Map, Moments, Rule, Scaling, Table, dot, gm_threshold, invalid,
};
use crate::Result;
use crate::parallel::Workers;

/// The ridge when rows are too few to estimate a covariance. Under a small one, the directions
/// that a class merely failed to span would look decisive.
const FEW_ROWS_RIDGE: f64 = 1.0;
/// Tiles between looks at the clock, which cost as much as a narrow tile does.
const CHECK_EVERY: usize = 16;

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

/// Memory that one fit leaves to the next.
#[derive(Default)]
pub(super) struct Scratch {
    /// Mapped tiles are kept for the second pass while they take no more columns than this.
    keep: usize,
    inputs: Vec<Column>,
    mapped: Vec<Column>,
    points: Vec<Column>,
    scores: [Vec<f64>; 2],
}

impl Scratch {
    /// For many fits in a row. To a single fit, fresh memory costs more than mapping twice.
    pub fn reused() -> Self {
        Self {
            keep: 1 << 15,
            ..Self::default()
        }
    }
}

/// What is learnt about mapped rows z: y = `rows` z + `offsets`, and a call above `threshold`.
pub struct Discriminant {
    pub rows: Vec<f64>,
    pub offsets: Vec<f64>,
    pub boundary: Boundary,
    pub threshold: f64,
}

/// The first pass over a sample: its moments, the pivot that their means are measured from, and
/// whether the scratch still holds every mapped tile, less that pivot.
fn measure(
    level: Level,
    sample: &impl Sample,
    (inputs, map): (usize, &Map),
    scratch: &mut Scratch,
    workers: &Workers,
) -> Result<(Moments, Vec<f64>, bool)> {
    let width = map.width(inputs)?;
    if width > MAX_WIDTH {
        return invalid(format!(
            "{width} columns, after mapping, are too many to fit: the limit is {MAX_WIDTH}"
        ));
    }
    let needed = sample.tiles().count() * width;
    let kept = needed <= scratch.keep;
    let mapped = claim(&mut scratch.mapped, if kept { needed } else { width });
    let inputs = claim(&mut scratch.inputs, inputs);
    let (mut classes, mut origin) = ([Scatter::new(width), Scatter::new(width)], Vec::new());
    for (number, (class, index, rows)) in sample.tiles().enumerate() {
        if number % CHECK_EVERY == 0 {
            workers.check()?;
        }
        let tile = &mut mapped[if kept { number * width } else { 0 }..][..width];
        map.fill(level, |tile| sample.load(class, index, tile), inputs, tile);
        if number == 0 {
            origin = pivot(tile, rows);
        }
        classes[class].add(level, tile, rows, &origin);
    }
    Ok((Scatter::moments(&classes), origin, kept))
}

fn regularise(moments: &mut Moments, counts: [usize; 2], settings: &Settings) {
    let pooled = settings.criterion == Criterion::Fda;
    let freedom = if pooled {
        counts[0] + counts[1] - 2
    } else {
        counts[0].min(counts[1]) - 1
    };
    let variances = moments.variances();
    let few = freedom < variances.iter().filter(|&&variance| variance > 0.0).count();
    let ridge = if few {
        settings.ridge.max(FEW_ROWS_RIDGE)
    } else {
        settings.ridge
    };
    for covariance in &mut moments.covariances {
        for (j, &variance) in variances.iter().enumerate() {
            covariance[(j, j)] += if variance > 0.0 {
                ridge * variance
            } else {
                1.0
            };
        }
    }
}

impl Discriminant {
    pub(super) fn fit(
        level: Level,
        sample: &impl Sample,
        inputs: usize,
        settings: &Settings,
        scratch: &mut Scratch,
        workers: &Workers,
    ) -> Result<Self> {
        let map = &settings.map;
        let (mut moments, origin, kept) = measure(level, sample, (inputs, map), scratch, workers)?;
        regularise(&mut moments, sample.counts(), settings);
        let rows = settings
            .criterion
            .project(&moments, settings.components, workers)?;
        let [m1, m2] = &moments.means;
        let centre = |row: &[f64]| -(dot(row, m1) + dot(row, m2)) / 2.0;
        let mut fitted = Self {
            offsets: rows.chunks_exact(origin.len()).map(centre).collect(),
            boundary: Boundary::new(settings.rule, &moments, &rows)?,
            rows,
            threshold: 0.0,
        };
        fitted.threshold = match settings.threshold {
            Some(threshold) => threshold,
            None => {
                let source = if kept {
                    Source::Kept
                } else {
                    Source::Centred(&origin)
                };
                let [positives, negatives] =
                    fitted.scores(level, sample, (inputs, map), source, scratch, workers)?;
                gm_threshold(positives, negatives)
            }
        };
        for (offset, row) in fitted
            .offsets
            .iter_mut()
            .zip(fitted.rows.chunks_exact(origin.len()))
        {
            *offset -= dot(row, &origin);
        }
        Ok(fitted)
    }

    /// The log-likelihood ratios of a sample, by class.
    pub(super) fn scores<'s>(
        &self,
        level: Level,
        sample: &impl Sample,
        (inputs, map): (usize, &Map),
        source: Source,
        scratch: &'s mut Scratch,
        workers: &Workers,
    ) -> Result<&'s mut [Vec<f64>; 2]> {
        let width = map.width(inputs)?;
        let inputs = claim(&mut scratch.inputs, inputs);
        let points = claim(&mut scratch.points, self.offsets.len());
        for (scores, count) in scratch.scores.iter_mut().zip(sample.counts()) {
            scores.clear();
            scores.reserve(count);
        }
        let mut scores = Column::ZERO;
        for (number, (class, index, rows)) in sample.tiles().enumerate() {
            if number % CHECK_EVERY == 0 {
                workers.check()?;
            }
            let tile = if let Source::Kept = source {
                &scratch.mapped[number * width..][..width]
            } else {
                let tile = claim(&mut scratch.mapped, width);
                map.fill(level, |tile| sample.load(class, index, tile), inputs, tile);
                if let Source::Centred(origin) = source {
                    subtract(level, tile, origin);
                }
                &*tile
            };
            self.project(level, tile, points);
            self.boundary.score(level, points, &mut scores);
            scratch.scores[class].extend_from_slice(&scores[..rows]);
        }
        scratch
            .scores
            .iter()
            .try_for_each(|scores| check_finite(level, scores))?;
        Ok(&mut scratch.scores)
    }

    fn project(&self, level: Level, mapped: &[Column], points: &mut [Column]) {
        dispatch!(level, simd => {
            for ((row, &offset), out) in self.rows.chunks_exact(mapped.len()).zip(&self.offsets).zip(points) {
                combine(simd, mapped, row, offset, out);
            }
        });
    }
}

/// Where the mapped tiles of a sample come from.
#[derive(Clone, Copy)]
pub(super) enum Source<'a> {
    Mapped,
    /// Mapped again, less this pivot: the same bits as the first pass had.
    Centred(&'a [f64]),
    /// Left in the scratch by the first pass.
    Kept,
}

fn subtract(level: Level, tile: &mut [Column], origin: &[f64]) {
    dispatch!(level, _ => {
        for (column, origin) in tile.iter_mut().zip(origin) {
            for value in column.iter_mut() {
                *value -= origin;
            }
        }
    });
}

fn check_finite(level: Level, values: &[f64]) -> Result<()> {
    if dispatch!(level, _ => all_finite(values)) {
        return Ok(());
    }
    invalid("X has values too far from the training data to be scored")
}

/// A fitted classifier, but for its map.
pub struct Model {
    pub scaling: Scaling,
    pub discriminant: Discriminant,
}

impl Moments {
    /// Of a table's own columns.
    pub fn of(level: Level, table: Table, labels: &[bool], workers: &Workers) -> Result<Self> {
        let scaling = &Scaling {
            low: vec![0.0; table.width],
            factor: vec![1.0; table.width],
        };
        let classes = by_class(table, labels, 0..table.rows())?;
        let sample = Streamed {
            level,
            table,
            classes,
            scaling,
        };
        let (mut moments, origin, _) = measure(
            level,
            &sample,
            (table.width, &Map::Identity),
            &mut Scratch::default(),
            workers,
        )?;
        for mean in &mut moments.means {
            mean.iter_mut()
                .zip(&origin)
                .for_each(|(mean, origin)| *mean += origin);
        }
        Ok(moments)
    }
}

impl Model {
    pub fn fit(
        level: Level,
        table: Table,
        labels: &[bool],
        settings: &Settings,
        workers: &Workers,
    ) -> Result<Self> {
        let classes = by_class(table, labels, 0..table.rows())?;
        let scaling = Scaling::fit(table, 0..table.rows())?;
        let sample = Streamed {
            level,
            table,
            classes,
            scaling: &scaling,
        };
        let scratch = &mut Scratch::default();
        let discriminant =
            Discriminant::fit(level, &sample, table.width, settings, scratch, workers)?;
        Ok(Self {
            scaling,
            discriminant,
        })
    }

    /// Each row's projection or, if `decide`, its log-likelihood ratio less the threshold.
    pub fn apply(
        &self,
        level: Level,
        table: Table,
        map: &Map,
        decide: bool,
        workers: &Workers,
    ) -> Result<Vec<f64>> {
        let Self {
            scaling,
            discriminant: fitted,
        } = self;
        let (width, d) = (map.width(table.width)?, fitted.offsets.len());
        if scaling.low.len() != table.width {
            return invalid(format!(
                "X has {} features, but the model takes {}",
                table.width,
                scaling.low.len()
            ));
        }
        let Boundary {
            quadratic, linear, ..
        } = &fitted.boundary;
        let sizes = [
            scaling.factor.len(),
            fitted.rows.len(),
            quadratic.len(),
            linear.len(),
        ];
        if d == 0 || width > MAX_WIDTH || sizes != [table.width, d * width, d * d, d] {
            return invalid("the model's arrays do not fit together");
        }
        let [mut inputs, mut mapped, mut points] =
            [table.width, width, d].map(|n| vec![Column::ZERO; n]);
        let (outputs, mut scores) = (if decide { 1 } else { d }, Column::ZERO);
        let mut out = vec![0.0; table.rows() * outputs];
        for (index, out) in out.chunks_mut(ROWS * outputs).enumerate() {
            if index % CHECK_EVERY == 0 {
                workers.check()?;
            }
            let load = |tile: &mut [Column]| {
                table.gather(index * ROWS..table.rows(), tile);
                scaling.apply(level, tile);
            };
            map.fill(level, load, &mut inputs, &mut mapped);
            fitted.project(level, &mapped, &mut points);
            if decide {
                fitted.boundary.score(level, &points, &mut scores);
                out.iter_mut()
                    .zip(scores.iter())
                    .for_each(|(out, score)| *out = score - fitted.threshold);
            } else {
                write_rows(&points, out);
            }
        }
        check_finite(level, &out)?;
        Ok(out)
    }
}
