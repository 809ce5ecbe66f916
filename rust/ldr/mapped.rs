//! The rows of a table, scaled, mapped and centred, a tile at a time.

use fearless_simd::Level;

use super::scatter::{PADDING, Scatter, Sums};
use super::table::Tile;
use super::tile::{Column, claim};
use super::{MAX_WIDTH, Map, Unfit};
use crate::Result;
use crate::parallel::Workers;

/// Tiles between looks at the clock, which cost as much as a narrow tile does.
pub(super) const CHECK_EVERY: usize = 32;
/// The rows whose mean is the pivot.
const PIVOT_ROWS: usize = 16;

/// Where a table's scaled rows come from.
pub(super) trait Source {
    fn width(&self) -> usize;

    fn tiles(&self) -> &[Tile];

    fn load(&self, tile: &Tile, out: &mut [Column]);
}

/// Memory that one [`Mapped`] leaves to the next.
#[derive(Default)]
pub(super) struct Memory {
    inputs: Vec<Column>,
    columns: Vec<Column>,
}

pub(super) struct Mapped<'a, T> {
    pub level: Level,
    pub source: T,
    /// A point among the training rows. Sums taken about it do not cancel, and those of a constant
    /// column are exactly zero.
    pub pivot: Vec<f64>,
    map: &'a Map,
    memory: &'a mut Memory,
    /// Whether each tile is in memory; empty if tiles are not kept.
    ready: Vec<bool>,
    workers: &'a Workers<'a>,
}

impl<'a, T: Source> Mapped<'a, T> {
    /// Takes the pivot from the tile `training`. Tiles are kept if they have at most `keep` columns
    /// in all, and otherwise mapped whenever they are needed.
    pub fn new(
        level: Level,
        (source, training): (T, usize),
        map: &'a Map,
        (memory, keep): (&'a mut Memory, usize),
        workers: &'a Workers<'a>,
    ) -> Result<Self> {
        let (width, count) = (map.width(source.width())?, source.tiles().len());
        if width > MAX_WIDTH {
            return Err(Unfit::TooWide(width).into());
        }
        let ready = vec![false; if count * width <= keep { count } else { 0 }];
        let inputs = claim(&mut memory.inputs, source.width());
        let columns = &mut claim(&mut memory.columns, ready.len().max(1) * width)[..width];
        let tile = &source.tiles()[training];
        let (rows, mut pivot) = (tile.rows.len().min(PIVOT_ROWS), vec![0.0; width]);
        let load = |out: &mut _| source.load(tile, out);
        map.fill(level, load, inputs, (rows, &pivot), columns);
        for (pivot, column) in pivot.iter_mut().zip(columns) {
            let shift: f64 = column[..rows].iter().map(|x| x - column[0]).sum();
            *pivot = column[0] + shift / rows as f64;
        }
        Ok(Self {
            level,
            source,
            pivot,
            map,
            memory,
            ready,
            workers,
        })
    }

    /// A tile less the pivot, with zeros after its rows up to a multiple of [`PADDING`].
    pub fn tile(&mut self, index: usize) -> Result<&[Column]> {
        if index % CHECK_EVERY == CHECK_EVERY - 1 {
            self.workers.check()?;
        }
        let (width, ready) = (self.pivot.len(), self.ready.get_mut(index));
        let start = if ready.is_some() { index * width } else { 0 };
        let columns = &mut self.memory.columns[start..][..width];
        if !ready.is_some_and(|ready| std::mem::replace(ready, true)) {
            let tile = &self.source.tiles()[index];
            let (rows, load) = (tile.rows.len(), |out: &mut _| self.source.load(tile, out));
            let inputs = &mut self.memory.inputs[..self.source.width()];
            self.map
                .fill(self.level, load, inputs, (rows, &self.pivot), columns);
            if rows % PADDING != 0 {
                for column in columns.iter_mut() {
                    // A fixed length is far quicker to fill, and only the last rows lack room.
                    match column[rows..].first_chunk_mut::<PADDING>() {
                        Some(padding) => *padding = [0.0; PADDING],
                        None => column[rows..].fill(0.0),
                    }
                }
            }
        }
        Ok(columns)
    }

    /// For each class, the sums over the blocks that are `wanted`.
    pub fn sums(
        &mut self,
        scatter: &mut Scatter,
        wanted: impl Fn(usize) -> bool,
    ) -> Result<[Sums; 2]> {
        let mut of_class = |class| -> Result<Sums> {
            for index in 0..self.source.tiles().len() {
                let tile = &self.source.tiles()[index];
                if tile.class == class && wanted(tile.block) {
                    let rows = tile.rows.len();
                    scatter.add(self.tile(index)?, rows);
                }
            }
            Ok(scatter.take())
        };
        Ok([of_class(0)?, of_class(1)?])
    }
}
