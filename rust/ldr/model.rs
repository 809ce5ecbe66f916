//! Fitting and applying one classifier.

use fearless_simd::Level;

use super::discriminant::{Scores, check_finite, score_rows};
use super::mapped::{CHECK_EVERY, Mapped, Memory, Source};
use super::scatter::Scatter;
use super::table::{Layout, Tile};
use super::tile::{Column, ROWS, write_rows};
use super::{
    Boundary, Discriminant, MAX_WIDTH, Map, Moments, Scaling, Settings, Table, Unfit, dot,
    gm_threshold,
};
use crate::Result;
use crate::parallel::Workers;

/// A fitted classifier, but for its map. It calls a log-likelihood ratio above `threshold`.
pub struct Model {
    pub scaling: Scaling,
    pub discriminant: Discriminant,
    pub threshold: f64,
}

/// The rows of a table, scaled as they are read.
struct Streamed<'a> {
    level: Level,
    table: Table<'a>,
    layout: Layout,
    scaling: &'a Scaling,
}

impl Source for Streamed<'_> {
    fn width(&self) -> usize {
        self.table.width
    }

    fn tiles(&self) -> &[Tile] {
        &self.layout.tiles
    }

    fn load(&self, tile: &Tile, out: &mut [Column]) {
        let rows = &self.layout.order[tile.rows.clone()];
        self.table.gather(rows.iter().copied(), out);
        self.scaling.apply(self.level, out);
    }
}

/// A whole table. Its tiles are not kept: to a single fit, fresh memory costs more than mapping twice.
fn stream<'a>(
    level: Level,
    (table, labels): (Table<'a>, &[bool]),
    (scaling, map): (&'a Scaling, &'a Map),
    memory: &'a mut Memory,
    workers: &'a Workers<'a>,
) -> Result<Mapped<'a, Streamed<'a>>> {
    let source = Streamed {
        level,
        table,
        layout: Layout::new(table, labels, std::iter::once(0..table.rows()))?,
        scaling,
    };
    Mapped::new(level, (source, 0), map, (memory, 0), workers)
}

impl Moments {
    /// Of a table's own columns.
    pub fn of(level: Level, table: Table, labels: &[bool], workers: &Workers) -> Result<Self> {
        let scaling = Scaling {
            low: vec![0.0; table.width],
            factor: vec![1.0; table.width],
        };
        let (how, memory) = ((&scaling, &Map::Identity), &mut Memory::default());
        let mut mapped = stream(level, (table, labels), how, memory, workers)?;
        let mut moments = Self::new(&mapped.sums(&mut Scatter::new(level, table.width), |_| true)?);
        for mean in &mut moments.means {
            super::add_multiple(mean, 1.0, &mapped.pivot);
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
        let scaling = Scaling::fit(table, 0..table.rows())?;
        let (how, memory) = ((&scaling, &settings.map), &mut Memory::default());
        let mut mapped = stream(level, (table, labels), how, memory, workers)?;
        let width = mapped.pivot.len();
        let moments = [settings.moments(&mapped.sums(&mut Scatter::new(level, width), |_| true)?)];
        let rows = (settings.criterion).project(level, &moments, settings.components, workers)?;
        let fitted = [(
            Discriminant::new(settings.rule, &moments[0], &rows[0])?,
            None,
        )];
        let threshold = match settings.threshold {
            Some(threshold) => threshold,
            None => {
                let mut scores = [Scores::default()];
                score_rows(&mut mapped, &fitted, &mut scores)?;
                let [positives, negatives] = &mut scores[0].training;
                gm_threshold(level, positives, negatives)
            }
        };
        let [(mut discriminant, _)] = fitted;
        for (offset, row) in discriminant.offsets.iter_mut().zip(rows[0].chunks(width)) {
            *offset -= dot(row, &mapped.pivot);
        }
        Ok(Self {
            scaling,
            discriminant,
            threshold,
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
        let (scaling, fitted) = (&self.scaling, &self.discriminant);
        let (width, d) = (map.width(table.width)?, fitted.offsets.len());
        let (found, wanted) = (table.width, scaling.low.len());
        if found != wanted {
            return Err(Unfit::OtherWidth { found, wanted }.into());
        }
        let Boundary {
            quadratic, linear, ..
        } = &fitted.boundary;
        let sizes = [&scaling.factor, &fitted.rows, quadratic, linear].map(Vec::len);
        if d == 0 || width > MAX_WIDTH || sizes != [table.width, d * width, d * d, d] {
            return Err(Unfit::Mismatched.into());
        }
        let [mut inputs, mut mapped, mut points] =
            [table.width, width, d].map(|n| vec![Column::ZERO; n]);
        let (outputs, mut scores) = (if decide { 1 } else { d }, Column::ZERO);
        let (mut out, origin) = (vec![0.0; table.rows() * outputs], vec![0.0; width]);
        for (index, out) in out.chunks_mut(ROWS * outputs).enumerate() {
            if index % CHECK_EVERY == 0 {
                workers.check()?;
            }
            let load = |tile: &mut [Column]| {
                table.gather(index * ROWS..table.rows(), tile);
                scaling.apply(level, tile);
            };
            let rows = out.len() / outputs;
            map.fill(level, load, &mut inputs, (rows, &origin), &mut mapped);
            fitted.project(level, &mapped, rows, &mut points);
            if decide {
                fitted.boundary.score(level, &points, rows, &mut scores);
                for (out, score) in out.iter_mut().zip(scores.iter()) {
                    *out = score - self.threshold;
                }
            } else {
                write_rows(&points, out);
            }
        }
        check_finite(level, &out)?;
        Ok(out)
    }
}
