//! Row-major input, its scaling, and its division into classes.

use fearless_simd::{Level, dispatch};

use super::invalid;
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
            return invalid("X has no columns");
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
        invalid(format!(
            "Input X contains {what}, at row {row}, column {column}"
        ))
    }

    pub fn rows(&self) -> usize {
        self.values.len() / self.width
    }

    #[inline(always)]
    fn row(&self, index: usize) -> &'a [f64] {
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
            if range.is_infinite() {
                return invalid(format!("the values of column {j} are too large"));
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

/// Scaled rows of both classes, a tile at a time.
pub(super) trait Sample {
    fn counts(&self) -> [usize; 2];

    fn load(&self, class: usize, index: usize, tile: &mut [Column]);

    /// The class, index and number of rows of every tile.
    fn tiles(&self) -> impl Iterator<Item = (usize, usize, usize)> {
        let counts = self.counts();
        (0..2).flat_map(move |class| {
            let rows = move |index| ROWS.min(counts[class] - index * ROWS);
            (0..counts[class].div_ceil(ROWS)).map(move |index| (class, index, rows(index)))
        })
    }
}

/// Row numbers by class. Both classes must be present.
pub(super) fn by_class(
    table: Table,
    labels: &[bool],
    rows: impl Iterator<Item = usize>,
) -> Result<[Vec<usize>; 2]> {
    if labels.len() != table.rows() {
        return invalid(format!(
            "X has {} rows, but y has {}",
            table.rows(),
            labels.len()
        ));
    }
    let mut classes = [Vec::new(), Vec::new()];
    for row in rows {
        let Some(&positive) = labels.get(row) else {
            return invalid(format!("a fold names row {row}, which X does not have"));
        };
        classes[usize::from(!positive)].push(row);
    }
    if classes.iter().any(Vec::is_empty) {
        return invalid("a set of rows holds only one class, and both are needed");
    }
    Ok(classes)
}

/// Rows of a table, scaled as they are read.
pub(super) struct Streamed<'a> {
    pub level: Level,
    pub table: Table<'a>,
    pub classes: [Vec<usize>; 2],
    pub scaling: &'a Scaling,
}

impl Sample for Streamed<'_> {
    fn counts(&self) -> [usize; 2] {
        self.classes.each_ref().map(Vec::len)
    }

    fn load(&self, class: usize, index: usize, tile: &mut [Column]) {
        self.table
            .gather(self.classes[class][index * ROWS..].iter().copied(), tile);
        self.scaling.apply(self.level, tile);
    }
}
