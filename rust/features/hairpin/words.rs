//! Short words of a hairpin, which Markov chains of several classes of RNA then score.

use std::ops::Range;

use ndarray::{Array2, ArrayView2};

use crate::features::encoders::each_word;
use crate::fold::Structure;
use crate::sequence::{Base, N};
use crate::{Refusal, Result};

/// Four bases, in each of three reading frames. The frame is the leading digit.
const FRAMED: u16 = 3 * 256;
/// Three bases, each either unpaired, opening a pair or closing one: `4 * role + base`.
const FOLDED: u16 = 12 * 12 * 12;
/// Framed words are numbered first.
pub const VOCABULARY: usize = (FRAMED + FOLDED) as usize;

#[derive(Debug, thiserror::Error)]
#[error("the words do not fit their bounds or the table")]
struct Misfit;

impl Refusal for Misfit {}

/// The numbers of the words in `region` that have no ambiguous base.
pub fn words(bases: &[Base], structure: &Structure, region: Range<usize>) -> Vec<u16> {
    let mut words = Vec::with_capacity(2 * region.len());
    let (mut plain, mut folded, mut known) = (0u8, [0; 3], 0);
    for at in region.clone() {
        let role = structure
            .partner(at)
            .map_or(0, |other| 1 + u16::from(other < at));
        plain = plain << 2 | bases[at] & 3;
        folded = [folded[1], folded[2], 4 * role + u16::from(bases[at])];
        known = if bases[at] == N { 0 } else { known + 1 };
        if known >= 4 {
            words.push(((at - region.start) % 3) as u16 * 256 + u16::from(plain));
        }
        if known >= 3 {
            words.push(FRAMED + (folded[0] * 12 + folded[1]) * 12 + folded[2]);
        }
    }
    words
}

/// The share of the 6-mers that differ from all before them. It is low in a tandem repeat.
pub fn variety(bases: &[Base]) -> f32 {
    let mut seen = [0u64; 64];
    let count = each_word(bases, 6, |word, _| {
        seen[word as usize / 64] |= 1 << (word % 64)
    });
    seen.iter().map(|bits| bits.count_ones()).sum::<u32>() as f32 / count.max(1) as f32
}

/// For each run `words[bounds[k]..bounds[k + 1]]`, the mean of its words' rows of `table`.
pub fn mean_rows(words: &[u16], bounds: &[usize], table: ArrayView2<f32>) -> Result<Array2<f32>> {
    let (width, table) = (table.ncols(), table.to_slice().ok_or(Misfit)?);
    let mut means = Array2::zeros((bounds.len().saturating_sub(1), width));
    for (mut row, run) in means.rows_mut().into_iter().zip(bounds.windows(2)) {
        let run = words.get(run[0]..run[1]).ok_or(Misfit)?;
        let sums = row.as_slice_mut().expect("a row of a new array");
        for start in run.iter().map(|&word| usize::from(word) * width) {
            let values = table.get(start..start + width).ok_or(Misfit)?;
            sums.iter_mut()
                .zip(values)
                .for_each(|(sum, value)| *sum += value);
        }
        row /= run.len().max(1) as f32;
    }
    Ok(means)
}
