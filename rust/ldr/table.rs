//! Row-major input, its scaling, and its division into classes.

use std::ops::Range;

use fearless_simd::{Level, dispatch};

use super::Unfit;
use super::tile::{Column, ROWS};
use crate::Result;

/// A row-major table of finite values.
#[derive(Clone, Copy)]
pub struct Table<'a> {
    values: &'a [f64],
    pub width: usize,
}

impl<'a> Table<'a> {
    pub fn new(level: Level, values: &'a [f64], width: usize) -> Result<Self> {
        if width == 0 {
            return Err(Unfit::NoColumns.into());
        }
        if dispatch!(level, _ => all_finite(values)) {
            return Ok(Self { values, width });
        }
        let at = values.iter().take_while(|value| value.is_finite()).count();
        let what = if values[at].is_nan() {
            "NaN"
        } else {
            "infinity"
        };
        let (row, column) = (at / width, at % width);
        Err(Unfit::NotFinite { what, row, column }.into())
    }

    pub fn rows(&self) -> usize {
        self.values.len() / self.width
    }

    #[inline(always)]
    pub(super) fn row(&self, index: usize) -> &'a [f64] {
        &self.values[index * self.width..][..self.width]
    }

    /// Copies up to [`ROWS`] rows into a tile.
    #[inline(always)]
    pub(super) fn gather(&self, rows: impl Iterator<Item = usize>, tile: &mut [Column]) {
        for (i, row) in (0..ROWS).zip(rows) {
            for (column, &value) in tile.iter_mut().zip(self.row(row)) {
                column[i] = value;
            }
        }
    }
}

#[inline(always)]
pub(super) fn all_finite(values: &[f64]) -> bool {
    values
        .iter()
        .fold(true, |all, value| all & value.is_finite())
}

/// `(x - low) × factor` takes each training column to [0, 1]. A constant column has factor 0.
pub struct Scaling {
    pub low: Vec<f64>,
    pub factor: Vec<f64>,
}

impl Scaling {
    pub(super) fn fit(table: Table, rows: impl Iterator<Item = usize>) -> Result<Self> {
        let mut low = vec![f64::INFINITY; table.width];
        let mut high = vec![f64::NEG_INFINITY; table.width];
        for row in rows {
            for ((low, high), &value) in low.iter_mut().zip(&mut high).zip(table.row(row)) {
                // Unlike `f64::min`, a comparison is one instruction.
                *low = if value < *low { value } else { *low };
                *high = if value > *high { value } else { *high };
            }
        }
        let factor = low.iter().zip(&high).enumerate().map(|(j, (low, high))| {
            let range = high - low;
            if range == f64::INFINITY {
                return Err(Unfit::TooLarge(j).into());
            }
            // Values that differ by rounding alone would be blown up into noise.
            let varies = range.is_normal() && range > 4.0 * f64::EPSILON * high.abs();
            Ok(if varies { range.recip() } else { 0.0 })
        });
        let factor = factor.collect::<Result<_>>()?;
        Ok(Self { low, factor })
    }

    pub(super) fn apply(&self, level: Level, tile: &mut [Column]) {
        dispatch!(level, _ => {
            for ((column, low), factor) in tile.iter_mut().zip(&self.low).zip(&self.factor) {
                for value in column.iter_mut() {
                    *value = (*value - low) * factor;
                }
            }
        });
    }
}

/// Up to [`ROWS`] rows of one class and one block, as places in [`Layout::order`].
#[derive(Clone)]
pub(super) struct Tile {
    pub class: usize,
    pub block: usize,
    pub rows: Range<usize>,
}

/// Row numbers by block and then by class, in tiles.
pub(super) struct Layout {
    pub order: Vec<usize>,
    pub tiles: Vec<Tile>,
}

impl Layout {
    /// Each block must hold both classes.
    pub fn new(
        table: Table,
        labels: &[bool],
        blocks: impl IntoIterator<Item = impl Iterator<Item = usize> + Clone>,
    ) -> Result<Self> {
        if let (rows, labels) = (table.rows(), labels.len())
            && rows != labels
        {
            return Err(Unfit::OtherLength { rows, labels }.into());
        }
        let (mut order, mut tiles) = (Vec::with_capacity(labels.len()), Vec::new());
        for (block, rows) in blocks.into_iter().enumerate() {
            for (class, positive) in [true, false].into_iter().enumerate() {
                let start = order.len();
                order.extend(rows.clone().filter(|&row| labels[row] == positive));
                if order.len() == start {
                    return Err(Unfit::OneClass.into());
                }
                for first in (start..order.len()).step_by(ROWS) {
                    let rows = first..order.len().min(first + ROWS);
                    tiles.push(Tile { class, block, rows });
                }
            }
        }
        Ok(Self { order, tiles })
    }
}
