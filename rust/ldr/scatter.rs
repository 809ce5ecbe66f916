//! Class means and covariances in one pass.

use faer::linalg::matmul::triangular::{BlockStructure, matmul};
use faer::{Accum, Mat, MatRef, Par};
use fearless_simd::{Level, dispatch, prelude::*};

use super::tile::{Column, ROWS};

/// Nine sums hide the latency of a multiply-add and, with their operands, fit 16 registers.
const BLOCK: usize = 3;
/// Past this width the sums outgrow the cache, and a general matrix product is faster.
const NARROW: usize = 96;
/// Lanes of the widest vector.
const LANES: usize = 8;

/// Means, and covariances whose divisor is the size of the class.
pub struct Moments {
    pub priors: [f64; 2],
    pub means: [Vec<f64>; 2],
    pub covariances: [Mat<f64>; 2],
}

impl Moments {
    /// The positive mean less the negative one.
    pub(super) fn difference(&self) -> Vec<f64> {
        let [positive, negative] = &self.means;
        positive.iter().zip(negative).map(|(a, b)| a - b).collect()
    }

    /// Each column's variance over both classes.
    pub(super) fn variances(&self) -> Vec<f64> {
        let ([p1, p2], [s1, s2]) = (self.priors, &self.covariances);
        let total =
            |(j, gap): (usize, f64)| p1 * s1[(j, j)] + p2 * s2[(j, j)] + p1 * p2 * gap * gap;
        self.difference()
            .into_iter()
            .enumerate()
            .map(total)
            .collect()
    }
}

/// One vector of partial sums. Lanes are added up only at the end.
#[derive(Clone, Copy, Default)]
#[repr(align(64))]
struct Partial([f64; LANES]);

type Block = [[Partial; BLOCK]; BLOCK];

/// Sums of products of columns: the lower triangle.
enum Products {
    Narrow(Vec<Block>),
    Wide(Mat<f64>),
}

/// Running sums for one class.
pub(super) struct Scatter {
    rows: usize,
    sums: Vec<Partial>,
    products: Products,
}

/// A point among the rows of a tile. Sums taken about it do not cancel, and those of a constant
/// column are exactly zero.
pub(super) fn pivot(tile: &[Column], rows: usize) -> Vec<f64> {
    let rows = rows.min(16);
    let shift = |column: &Column| column[..rows].iter().map(|x| x - column[0]).sum::<f64>();
    tile.iter()
        .map(|column| column[0] + shift(column) / rows as f64)
        .collect()
}

impl Scatter {
    pub fn new(width: usize) -> Self {
        let side = width.div_ceil(BLOCK);
        let products = match width {
            ..=NARROW => Products::Narrow(vec![Block::default(); side * (side + 1) / 2]),
            _ => Products::Wide(Mat::zeros(width, width)),
        };
        Self {
            rows: 0,
            sums: vec![Partial::default(); width],
            products,
        }
    }

    /// Subtracts `pivot` from a tile, in place, and adds its first `rows` rows.
    pub fn add(&mut self, level: Level, tile: &mut [Column], rows: usize, pivot: &[f64]) {
        self.rows += rows;
        dispatch!(level, simd => centre(simd, tile, rows, pivot, &mut self.sums));
        match &mut self.products {
            Products::Narrow(blocks) => dispatch!(level, simd => add_products(simd, tile, blocks)),
            Products::Wide(products) => {
                let values = MatRef::from_column_major_slice(
                    bytemuck::cast_slice::<_, f64>(tile),
                    ROWS,
                    tile.len(),
                );
                let (lower, full) = (BlockStructure::TriangularLower, BlockStructure::Rectangular);
                matmul(
                    products,
                    lower,
                    Accum::Add,
                    values.transpose(),
                    full,
                    values,
                    full,
                    1.0,
                    Par::Seq,
                );
            }
        }
    }

    /// The mean, from the pivot, and the covariance.
    fn finish(&self) -> (Vec<f64>, Mat<f64>) {
        let share = (self.rows as f64).recip();
        let total = |partial: &Partial| partial.0.iter().sum::<f64>();
        let mean: Vec<f64> = self.sums.iter().map(|sum| total(sum) * share).collect();
        let mut covariance = Mat::zeros(mean.len(), mean.len());
        for i in 0..mean.len() {
            for j in 0..=i {
                let product = match &self.products {
                    Products::Wide(products) => products[(i, j)],
                    Products::Narrow(blocks) => {
                        let (row, column) = (i / BLOCK, j / BLOCK);
                        total(&blocks[row * (row + 1) / 2 + column][i % BLOCK][j % BLOCK])
                    }
                };
                covariance[(i, j)] = product * share - mean[i] * mean[j];
                covariance[(j, i)] = covariance[(i, j)];
            }
        }
        (mean, covariance)
    }

    /// The moments of both classes, with means measured from the pivot.
    pub fn moments(classes: &[Self; 2]) -> Moments {
        let rows = (classes[0].rows + classes[1].rows) as f64;
        let [(m1, s1), (m2, s2)] = classes.each_ref().map(Self::finish);
        Moments {
            priors: classes.each_ref().map(|class| class.rows as f64 / rows),
            means: [m1, m2],
            covariances: [s1, s2],
        }
    }
}

#[inline(always)]
fn centre<S: Simd>(simd: S, tile: &mut [Column], rows: usize, pivot: &[f64], sums: &mut [Partial]) {
    let lanes = S::f64s::LEN;
    for ((column, &pivot), partial) in tile.iter_mut().zip(pivot).zip(sums) {
        if rows < ROWS {
            column[rows..].fill(pivot);
        }
        let mut sum = S::f64s::from_slice(simd, &partial.0[..lanes]);
        for i in 0..ROWS / lanes {
            let centred = column.load(simd, i * lanes) - pivot;
            column.store::<S>(i * lanes, centred);
            sum += centred;
        }
        sum.store_slice(&mut partial.0[..lanes]);
    }
}

#[inline(always)]
fn add_products<S: Simd>(simd: S, tile: &[Column], blocks: &mut [Block]) {
    // A block that overhangs the tile repeats the last column, into sums that are never read.
    let columns = |block: usize| {
        let column = |i: usize| &tile[(block * BLOCK + i).min(tile.len() - 1)];
        [column(0), column(1), column(2)]
    };
    for row in 0..tile.len().div_ceil(BLOCK) {
        let (left, blocks) = (columns(row), &mut blocks[row * (row + 1) / 2..][..=row]);
        for (column, block) in blocks[..row].iter_mut().enumerate() {
            add_block::<S, false>(simd, left, columns(column), block);
        }
        add_block::<S, true>(simd, left, left, &mut blocks[row]);
    }
}

#[inline(always)]
fn add_block<S: Simd, const DIAGONAL: bool>(
    simd: S,
    left: [&Column; BLOCK],
    right: [&Column; BLOCK],
    block: &mut Block,
) {
    let lanes = S::f64s::LEN;
    let mut sums = [[S::f64s::splat(simd, 0.0); BLOCK]; BLOCK];
    for i in 0..BLOCK * BLOCK {
        sums[i / BLOCK][i % BLOCK] =
            S::f64s::from_slice(simd, &block[i / BLOCK][i % BLOCK].0[..lanes]);
    }
    for step in 0..ROWS / lanes {
        for i in 0..BLOCK {
            let value = left[i].load(simd, step * lanes);
            for j in 0..if DIAGONAL { i + 1 } else { BLOCK } {
                sums[i][j] = value.mul_add(right[j].load(simd, step * lanes), sums[i][j]);
            }
        }
    }
    for i in 0..BLOCK * BLOCK {
        sums[i / BLOCK][i % BLOCK].store_slice(&mut block[i / BLOCK][i % BLOCK].0[..lanes]);
    }
}
