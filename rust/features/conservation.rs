//! What the essentiality model reads in a hairpin besides its conserved words: its core.

use crate::parallel::Workers;
use crate::precursor::{CORE, DUPLEX, Precursor, Stem, main_stem};
use crate::sequence::Base;
use crate::{Result, fold};

/// The geometry and content of each hairpin above its likely Drosha cut. Flanks do not enter.
pub fn cores(sequences: &[&[Base]], workers: &Workers) -> Result<Vec<[f32; CORE]>> {
    let mut rows = Vec::with_capacity(sequences.len());
    for block in sequences.chunks(1 << 14) {
        let folded = fold::fold(block, workers)?;
        let items = block.chunks(64).zip(folded.chunks(64));
        let parts = workers.map(
            items,
            || (),
            |(), (sequences, folded)| {
                let describe = |(bases, folded): (&&[Base], &fold::Folded)| {
                    let stem = Stem::new(bases, &main_stem(&folded.structure));
                    let cut = stem.likely_cut();
                    let values = Precursor::cut_at(stem, cut, DUPLEX).geometry(bases);
                    std::array::from_fn(|index| values[index])
                };
                let pairs = sequences.iter().zip(folded);
                Ok(pairs.map(describe).collect::<Vec<[f32; CORE]>>())
            },
        )?;
        rows.extend(parts.into_iter().flatten());
    }
    Ok(rows)
}
