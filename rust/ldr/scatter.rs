//! Class means and covariances in one pass.

use faer::linalg::matmul::triangular::{BlockStructure, matmul};
use faer::{Accum, Mat, MatRef, Par};
use fearless_simd::{Level, dispatch, prelude::*};

use super::tile::{Column, ROWS, STRIDE};
use super::{add_multiple, sum_of};

/// Nine sums hide the latency of a multiply-add and, with their operands, fit 16 registers.
const BLOCK: usize = 3;
const SLOTS: usize = BLOCK * BLOCK;
/// Past this width the sums outgrow the cache, and a general matrix product is faster.
const NARROW: usize = 96;
/// A tile's rows must be followed by zeros up to a multiple of this, the widest vector.
pub(super) const PADDING: usize = 8;

/// Means, and covariances whose divisor is the size of the class.
pub struct Moments {
    pub priors: [f64; 2],
    pub means: [Vec<f64>; 2],
    pub covariances: [Vec<f64>; 2],
}

impl Moments {
    pub(super) fn new(classes: &[Sums; 2]) -> Self {
        let rows = (classes[0].rows + classes[1].rows) as f64;
        let [(m1, s1), (m2, s2)] = classes.each_ref().map(Sums::mean_and_covariance);
        Self {
            priors: classes.each_ref().map(|class| class.rows as f64 / rows),
            means: [m1, m2],
            covariances: [s1, s2],
        }
    }

    /// The positive mean less the negative one.
    pub(super) fn difference(&self) -> Vec<f64> {
        let [positive, negative] = &self.means;
        positive.iter().zip(negative).map(|(a, b)| a - b).collect()
    }

    /// The covariance within the classes.
    pub(super) fn pooled(&self) -> Vec<f64> {
        let ([p1, p2], [s1, s2]) = (self.priors, &self.covariances);
        s1.iter().zip(s2).map(|(a, b)| p1 * a + p2 * b).collect()
    }

    /// Each column's variance over both classes.
    pub(super) fn variances(&self) -> Vec<f64> {
        let ([p1, p2], [s1, s2]) = (self.priors, &self.covariances);
        let mut variances = self.difference();
        let diagonal = (0..).step_by(variances.len() + 1);
        for (gap, j) in variances.iter_mut().zip(diagonal) {
            *gap = p1 * s1[j] + p2 * s2[j] + p1 * p2 * *gap * *gap;
        }
        variances
    }
}

/// Sums over some rows: of each column, and of the lower triangle of their products.
pub(super) struct Sums {
    pub rows: usize,
    columns: Vec<f64>,
    products: Vec<f64>,
}

impl Sums {
    pub fn add(&mut self, other: &Self) {
        self.rows += other.rows;
        add_multiple(&mut self.columns, 1.0, &other.columns);
        add_multiple(&mut self.products, 1.0, &other.products);
    }

    /// Becomes the sums over the other rows of `total`.
    pub fn take_from(&mut self, total: &Self) {
        self.rows = total.rows - self.rows;
        let subtract = |(own, total): (&mut f64, &f64)| *own = total - *own;
        self.columns
            .iter_mut()
            .zip(&total.columns)
            .for_each(subtract);
        self.products
            .iter_mut()
            .zip(&total.products)
            .for_each(subtract);
    }

    fn mean_and_covariance(&self) -> (Vec<f64>, Vec<f64>) {
        let (n, share) = (self.columns.len(), (self.rows as f64).recip());
        let mean: Vec<f64> = self.columns.iter().map(|sum| sum * share).collect();
        let mut covariance = vec![0.0; n * n];
        for i in 0..n {
            for (j, product) in self.products[i * (i + 1) / 2..][..=i].iter().enumerate() {
                let value = product * share - mean[i] * mean[j];
                (covariance[i * n + j], covariance[j * n + i]) = (value, value);
            }
        }
        (mean, covariance)
    }
}

/// Running [`Sums`].
pub(super) struct Scatter {
    level: Level,
    width: usize,
    rows: usize,
    running: Running,
}

enum Running {
    /// Aligned room for [`SLOTS`] vectors for each block of the lower triangle. Their lanes are
    /// added up only at the end.
    Narrow(Vec<Column>),
    Wide(Vec<f64>, Mat<f64>),
}

impl Scatter {
    pub fn new(level: Level, width: usize) -> Self {
        let side = width.div_ceil(BLOCK);
        let values = side * (side + 1) / 2 * SLOTS * dispatch!(level, simd => lanes(simd));
        let running = match width {
            ..=NARROW => Running::Narrow(vec![Column::ZERO; values.div_ceil(ROWS)]),
            _ => Running::Wide(vec![0.0; width], Mat::zeros(width, width)),
        };
        Self {
            level,
            width,
            rows: 0,
            running,
        }
    }

    /// Adds the first `rows` rows of a tile.
    pub fn add(&mut self, tile: &[Column], rows: usize) {
        self.rows += rows;
        match &mut self.running {
            Running::Narrow(blocks) => {
                let blocks = bytemuck::cast_slice_mut(blocks);
                dispatch!(self.level, simd => add_blocks(simd, tile, rows, blocks));
            }
            Running::Wide(sums, products) => {
                for (sum, column) in sums.iter_mut().zip(tile) {
                    *sum += sum_of([&column[..rows]], |[value]| value);
                }
                let values = bytemuck::cast_slice::<_, f64>(tile);
                let values = MatRef::from_column_major_slice(values, STRIDE, tile.len());
                let (left, right) = (values.subrows(0, rows).transpose(), values.subrows(0, rows));
                let (lower, full) = (BlockStructure::TriangularLower, BlockStructure::Rectangular);
                matmul(
                    products,
                    lower,
                    Accum::Add,
                    left,
                    full,
                    right,
                    full,
                    1.0,
                    Par::Seq,
                );
            }
        }
    }

    /// The sums so far. The next rows start afresh.
    pub fn take(&mut self) -> Sums {
        let n = self.width;
        let mut sums = Sums {
            rows: std::mem::take(&mut self.rows),
            columns: vec![0.0; n],
            products: Vec::with_capacity(n * (n + 1) / 2),
        };
        match &mut self.running {
            Running::Narrow(blocks) => {
                let blocks = bytemuck::cast_slice_mut(blocks);
                dispatch!(self.level, simd => reduce(simd, blocks, &mut sums));
                blocks.fill(0.0);
            }
            Running::Wide(columns, products) => {
                std::mem::swap(columns, &mut sums.columns);
                for i in 0..n {
                    sums.products.extend((0..=i).map(|j| products[(i, j)]));
                }
                products.fill(0.0);
            }
        }
        sums
    }
}

#[inline(always)]
fn lanes<S: Simd>(_: S) -> usize {
    S::f64s::LEN
}

/// Where a block on the diagonal keeps the sums of its columns: the slots above its own diagonal.
const COLUMN_SLOTS: [usize; BLOCK] = [1, 2, 5];

#[inline(always)]
fn reduce<S: Simd>(simd: S, blocks: &[f64], sums: &mut Sums) {
    let lanes = S::f64s::LEN;
    for i in 0..sums.columns.len() {
        let (row, within) = (i / BLOCK, i % BLOCK);
        let blocks = &blocks[row * (row + 1) / 2 * SLOTS * lanes..];
        for j in 0..=i {
            let slot = j / BLOCK * SLOTS + within * BLOCK + j % BLOCK;
            let product = S::f64s::from_slice(simd, &blocks[slot * lanes..][..lanes]);
            sums.products.push(product.reduce_sum());
        }
        let slot = row * SLOTS + COLUMN_SLOTS[within];
        sums.columns[i] = S::f64s::from_slice(simd, &blocks[slot * lanes..][..lanes]).reduce_sum();
    }
}

#[inline(always)]
fn add_blocks<S: Simd>(simd: S, tile: &[Column], rows: usize, blocks: &mut [f64]) {
    // A block that overhangs the tile repeats the last column, into sums that are never read.
    let columns = |block: usize| {
        let column = |i: usize| &tile[(block * BLOCK + i).min(tile.len() - 1)];
        [column(0), column(1), column(2)]
    };
    let size = SLOTS * S::f64s::LEN;
    for row in 0..tile.len().div_ceil(BLOCK) {
        let (left, blocks) = (columns(row), &mut blocks[row * (row + 1) / 2 * size..]);
        for column in 0..row {
            let block = &mut blocks[column * size..][..size];
            add_block::<S, false>(simd, left, columns(column), rows, block);
        }
        add_block::<S, true>(simd, left, left, rows, &mut blocks[row * size..][..size]);
    }
}

#[inline(always)]
fn add_block<S: Simd, const DIAGONAL: bool>(
    simd: S,
    left: [&Column; BLOCK],
    right: [&Column; BLOCK],
    rows: usize,
    block: &mut [f64],
) {
    let lanes = S::f64s::LEN;
    let mut sums = [S::f64s::splat(simd, 0.0); SLOTS];
    for (slot, sum) in sums.iter_mut().enumerate() {
        *sum = S::f64s::from_slice(simd, &block[slot * lanes..][..lanes]);
    }
    for step in 0..rows.div_ceil(lanes).min(ROWS / lanes) {
        for i in 0..BLOCK {
            let value = left[i].load(simd, step * lanes);
            for j in 0..if DIAGONAL { i + 1 } else { BLOCK } {
                let sum = &mut sums[i * BLOCK + j];
                *sum = value.mul_add(right[j].load(simd, step * lanes), *sum);
            }
            if DIAGONAL {
                sums[COLUMN_SLOTS[i]] += value;
            }
        }
    }
    for (slot, sum) in sums.iter().enumerate() {
        sum.store_slice(&mut block[slot * lanes..][..lanes]);
    }
}
