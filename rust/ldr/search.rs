//! Cross-validation of many subsets of columns.
//!
//! The calls are those of a model fitted on each fold's own rows, but work is shared. Most folds
//! hold the extremes of a few columns, so they scale those alike: such folds map the rows once, and
//! each subtracts its test rows from one set of sums. Jobs that differ only after the map share
//! those sums, and the folds' eigenproblems are solved side by side.

use fearless_simd::{Level, dispatch};

use super::discriminant::{Scores, score_rows};
use super::mapped::{Mapped, Memory, Source};
use super::scatter::{Scatter, Sums};
use super::table::{Layout, Tile};
use super::tile::{Column, LINE};
use super::{Discriminant, Map, Scaling, Settings, Table, Unfit, gm_threshold};
use crate::Result;
use crate::parallel::Workers;
use crate::simd::prefetch;

/// The most mapped columns, of 1 kB each, that are kept for one scaling.
const KEEP: usize = 1 << 14;
/// Folds are fitted in multiples of this where possible, to fill the lanes of the eigensolver.
const WAVE: usize = 4;
/// The mapped columns that one task should hold, if they are to stay in the cache.
const CACHED: usize = 1 << 12;

/// Row numbers.
pub struct Fold<'a> {
    pub train: &'a [usize],
    pub test: &'a [usize],
}

/// Columns, and how to fit them.
type Job<'a> = (&'a [usize], &'a Settings);

/// A table in blocks of rows. Fold `k` tests block `k` and trains on all the others.
struct Blocks {
    level: Level,
    layout: Layout,
    /// Each column's values, in the layout's order.
    columns: Vec<Vec<f64>>,
    /// One for each fold.
    scalings: Vec<Scaling>,
}

/// Some columns as one fold scales them.
struct Subset<'a>(&'a Blocks, &'a [usize], &'a Scaling);

impl Source for Subset<'_> {
    fn width(&self) -> usize {
        self.1.len()
    }

    fn tiles(&self) -> &[Tile] {
        &self.0.layout.tiles
    }

    fn load(&self, tile: &Tile, out: &mut [Column]) {
        let &Self(blocks, columns, scaling) = self;
        dispatch!(blocks.level, _ => {
            for (out, &j) in out.iter_mut().zip(columns) {
                let (low, factor) = (scaling.low[j], scaling.factor[j]);
                let values = &blocks.columns[j][tile.rows.clone()];
                for (out, value) in out.iter_mut().zip(values) {
                    *out = (value - low) * factor;
                }
                for line in 0..values.len().div_ceil(LINE) {
                    prefetch(values, values.len() + line * LINE);
                }
            }
        });
    }
}

/// Jobs with the same columns and map, on some sets of folds that each scale those columns alike.
struct Task<'a> {
    first_job: usize,
    jobs: &'a [Job<'a>],
    alike: Vec<Vec<usize>>,
}

#[derive(Default)]
struct Scratch {
    memories: Vec<Memory>,
    scores: Vec<Scores>,
}

/// A fold, a job, and that job's sensitivity and specificity.
type Rates = (usize, usize, [f64; 2]);

impl Blocks {
    /// `rest` are rows that every fold trains on.
    fn new(
        level: Level,
        (table, labels): (Table, &[bool]),
        folds: &[Fold],
        rest: Option<&[usize]>,
    ) -> Result<Self> {
        let blocks = folds.iter().map(|fold| fold.test).chain(rest);
        let layout = Layout::new(table, labels, blocks.map(|rows| rows.iter().copied()))?;
        let scale = |fold: &Fold| Scaling::fit(table, fold.train.iter().copied());
        let column = |j| layout.order.iter().map(|&row| table.row(row)[j]).collect();
        Ok(Self {
            level,
            columns: (0..table.width).map(column).collect(),
            scalings: folds.iter().map(scale).collect::<Result<_>>()?,
            layout,
        })
    }

    /// The folds, in sets that scale `columns` alike.
    fn alike(&self, columns: &[usize], map: &Map) -> Vec<Vec<usize>> {
        let mut sets: Vec<Vec<usize>> = Vec::new();
        for (fold, own) in self.scalings.iter().enumerate() {
            let same = |other: &Scaling| {
                let same =
                    |&j: &usize| (own.low[j], own.factor[j]) == (other.low[j], other.factor[j]);
                // A product of columns may be constant in one fold alone, which subtraction blurs.
                *map != Map::Polynomial && columns.iter().all(same)
            };
            match sets.iter_mut().find(|set| same(&self.scalings[set[0]])) {
                Some(set) => set.push(fold),
                None => sets.push(vec![fold]),
            }
        }
        sets.sort_by_key(|set| std::cmp::Reverse(set.len()));
        sets
    }

    fn validate(&self, jobs: &[Job], workers: &Workers) -> Result<Vec<[f64; 2]>> {
        let (mut tasks, mut first_job) = (Vec::new(), 0);
        for jobs in jobs.chunk_by(|a, b| a.0 == b.0 && a.1.map == b.1.map) {
            let mut sets = self.alike(jobs[0].0, &jobs[0].1.map);
            let size = self.layout.tiles.len() * jobs[0].1.map.width(jobs[0].0.len())?;
            while !sets.is_empty() {
                let full =
                    |&end: &usize| sets[..end].iter().map(Vec::len).sum::<usize>() % WAVE == 0;
                let most = sets.len().min((CACHED / size).clamp(1, WAVE));
                let alike = sets.drain(..(1..most).find(full).unwrap_or(most)).collect();
                tasks.push(Task {
                    first_job,
                    jobs,
                    alike,
                });
            }
            first_job += jobs.len();
        }
        let run = |scratch: &mut Scratch, task| self.run(task, scratch, workers);
        let mut rates = vec![[0.0; 2]; self.scalings.len() * jobs.len()];
        for (fold, job, found) in workers.map(tasks.iter(), Scratch::default, run)?.concat() {
            rates[fold * jobs.len() + job] = found;
        }
        Ok(rates)
    }

    fn run(&self, task: &Task, scratch: &mut Scratch, workers: &Workers) -> Result<Vec<Rates>> {
        let (level, (columns, Settings { map, .. })) = (self.level, task.jobs[0]);
        scratch.memories.resize_with(WAVE, Memory::default);
        (scratch.scores).resize_with(self.scalings.len(), Scores::default);
        let (mut tables, mut sums, mut scatter) = (Vec::new(), Vec::new(), None);
        for (folds, memory) in task.alike.iter().zip(&mut scratch.memories) {
            // Tiles start with block 0, and end with the last block.
            let training = if folds[0] == 0 {
                self.layout.tiles.len() - 1
            } else {
                0
            };
            let source = Subset(self, columns, &self.scalings[folds[0]]);
            let mut mapped = Mapped::new(level, (source, training), map, (memory, KEEP), workers)?;
            let scatter = scatter.get_or_insert_with(|| Scatter::new(level, mapped.pivot.len()));
            sums.extend(training_sums(&mut mapped, scatter, folds)?);
            tables.push(mapped);
        }

        let (mut rates, mut job) = (Vec::new(), task.first_job);
        for jobs in task.jobs.chunk_by(|a, b| a.1.projects_as(b.1)) {
            let first = jobs[0].1;
            let moments: Vec<_> = sums.iter().map(|sums| first.moments(sums)).collect();
            let projections =
                first
                    .criterion
                    .project(level, &moments, first.components, workers)?;
            for (_, settings) in jobs {
                let mut each = moments.iter().zip(&projections);
                for (folds, mapped) in task.alike.iter().zip(&mut tables) {
                    let mut fitted = Vec::new();
                    for (&fold, (moments, rows)) in folds.iter().zip(&mut each) {
                        fitted.push((Discriminant::new(settings.rule, moments, rows)?, Some(fold)));
                    }
                    score_rows(mapped, &fitted, &mut scratch.scores)?;
                    for (&fold, scores) in folds.iter().zip(&mut scratch.scores) {
                        rates.push((fold, job, held_out_rates(level, scores, settings.threshold)));
                    }
                }
                job += 1;
            }
        }
        Ok(rates)
    }
}

/// The sums over each fold's training rows.
fn training_sums(
    mapped: &mut Mapped<Subset>,
    scatter: &mut Scatter,
    folds: &[usize],
) -> Result<Vec<[Sums; 2]>> {
    let mut total = mapped.sums(scatter, |block| !folds.contains(&block))?;
    if folds.len() == 1 {
        return Ok(vec![total]);
    }
    let mut sums = Vec::with_capacity(folds.len());
    for &fold in folds {
        let own = mapped.sums(scatter, |block| block == fold)?;
        total
            .iter_mut()
            .zip(&own)
            .for_each(|(total, own)| total.add(own));
        sums.push(own);
    }
    for own in &mut sums {
        own.iter_mut()
            .zip(&total)
            .for_each(|(own, total)| own.take_from(total));
    }
    Ok(sums)
}

fn held_out_rates(level: Level, scores: &mut Scores, threshold: Option<f64>) -> [f64; 2] {
    let [positives, negatives] = &mut scores.training;
    let threshold = threshold.unwrap_or_else(|| gm_threshold(level, positives, negatives));
    let share = |scores: &[f64], positive: bool| {
        let right = scores
            .iter()
            .filter(|&&score| (score > threshold) == positive);
        right.count() as f64 / scores.len() as f64
    };
    [
        share(&scores.held_out[0], true),
        share(&scores.held_out[1], false),
    ]
}

/// Whether each row is tested once, and is in the training rows of every other fold once.
fn is_partition(folds: &[Fold], rows: usize) -> bool {
    let mut fold_of = vec![None; rows];
    for (number, fold) in folds.iter().enumerate() {
        if fold
            .test
            .iter()
            .any(|&row| fold_of[row].replace(number).is_some())
        {
            return false;
        }
    }
    let trains_on_the_rest = |(number, fold): (usize, &Fold)| {
        let rest = (0..rows).filter(|&row| fold_of[row] != Some(number));
        rest.eq(fold.train.iter().copied())
    };
    folds.len() > 1 && !fold_of.contains(&None) && folds.iter().enumerate().all(trains_on_the_rest)
}

/// Sensitivity and specificity for each fold and, within it, each job.
pub fn cross_validate(
    level: Level,
    data: (Table, &[bool]),
    folds: &[Fold],
    jobs: &[Job],
    workers: &Workers,
) -> Result<Vec<[f64; 2]>> {
    let (rows, width) = (data.0.rows(), data.0.width);
    let valid = |columns: &[usize]| !columns.is_empty() && columns.iter().all(|&j| j < width);
    if !jobs.iter().all(|(columns, _)| valid(columns)) {
        return Err(Unfit::NoSuchColumn.into());
    }
    let mut named = folds
        .iter()
        .flat_map(|fold| fold.train.iter().chain(fold.test));
    if let Some(&row) = named.find(|&&row| row >= rows) {
        return Err(Unfit::NoSuchRow(row).into());
    }
    if is_partition(folds, rows) {
        return Blocks::new(level, data, folds, None)?.validate(jobs, workers);
    }
    let mut rates = Vec::new();
    for fold in folds.chunks(1) {
        rates.extend(Blocks::new(level, data, fold, Some(fold[0].train))?.validate(jobs, workers)?);
    }
    Ok(rates)
}
