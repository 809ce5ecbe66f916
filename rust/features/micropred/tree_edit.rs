//! Edit distance between structures as ordered trees, with a leaf for each unpaired base and a
//! node for each pair. Inserting or deleting a leaf costs 1 and a pair 2; relabelling costs 1.
//!
//! This is the recurrence of Zhang and Shasha (1989), rearranged so that a whole row is one vector
//! operation:
//!
//! - It maximises the matched bases `S`; the distance is the two lengths less `2 S`. Relabelling
//!   never helps, as a pair matched with a leaf could give that match to a leaf of its own.
//! - With nodes in postorder, `S[i][j] = max(S[i-1][j], S[i][j-1], S[l(i)][l(j)] + M[i][j])`, where
//!   `l` is the last node before a subtree and `M` is the best score with `i` matched to `j`. `M`
//!   needs only the row above, so the tables of all the fixed tree's forests share one row.
//! - `M` grows toward the root. So off a forest's leftmost path, only the outermost pair of each
//!   helix needs a row or a column.
//! - The fixed tree decides every look-up along a row, so each is a prepared byte shuffle.

use std::ops::Range;

use fearless_simd::{Simd, dispatch, prelude::*};

use crate::Result;
use crate::fold::Structure;
use crate::parallel::Workers;

/// Rows of more vectors than this take long enough to be worth a look for an interrupt.
const LONG_ROW: usize = 256;

/// The nodes that matter in a forest, from left to right. Pairs go by their 5' position.
#[derive(Clone, Copy)]
enum Step {
    Leaf,
    /// The subtree of a keyroot begins.
    Enter,
    /// A helix on that keyroot's leftmost path ends; `last` if it is the keyroot's own.
    Helix {
        pair: usize,
        last: bool,
    },
    /// A pair of the forest's leftmost path ends.
    Spine(usize),
}

/// Whether the pair that opens at `i` has a sibling to its left.
fn is_keyroot(structure: &Structure, i: usize) -> bool {
    i > 0 && structure.partner(i - 1).is_none_or(|other| other < i - 1)
}

/// The inside of each keyroot, inner ones first, and then the whole structure.
fn forests(structure: &Structure) -> impl Iterator<Item = Range<usize>> {
    (0..structure.len())
        .filter_map(|j| {
            let i = structure.partner(j)?;
            (i < j && is_keyroot(structure, i)).then_some(i + 1..j)
        })
        .chain(std::iter::once(0..structure.len()))
}

#[inline(always)]
fn steps(structure: &Structure, forest: Range<usize>) -> impl Iterator<Item = Step> {
    let opens = |k: &usize| structure.partner(*k).is_some_and(|other| other > *k);
    let first_leaf = forest.start + forest.clone().take_while(opens).count();
    (first_leaf..forest.end).filter_map(move |k| match structure.partner(k) {
        None => Some(Step::Leaf),
        Some(j) if j > k => is_keyroot(structure, k).then_some(Step::Enter),
        Some(i) if i < first_leaf => Some(Step::Spine(i)),
        Some(i) if structure.partner(i - 1) == Some(k + 1) => None,
        Some(i) => Some(Step::Helix {
            pair: i,
            last: is_keyroot(structure, i),
        }),
    })
}

/// Where each column of a row, or each pair, reads from. `None` is the empty forest, which scores 0.
#[derive(Default)]
struct Layout {
    /// The first column of the column's forest.
    forest_start: Vec<usize>,
    /// The column before the latest leaf.
    before_leaf: Vec<Option<usize>>,
    /// The column before a helix's subtree.
    before_subtree: Vec<Option<usize>>,
    /// The pair of a column, as an index into `inside`.
    pair: Vec<Option<usize>>,
    /// For each pair, the column that ends the forest inside it.
    inside: Vec<Option<usize>>,
}

impl Layout {
    fn new(structure: &Structure) -> Self {
        let mut layout = Self::default();
        let (mut numbers, mut entered) = (vec![None; structure.len()], Vec::new());
        for forest in forests(structure) {
            let start = layout.pair.len();
            let (mut previous, mut before_leaf) = (None, None);
            for step in steps(structure, forest.clone()) {
                let (pair, before_subtree) = match step {
                    Step::Enter => {
                        entered.push(previous);
                        continue;
                    }
                    Step::Leaf => {
                        before_leaf = previous;
                        (None, None)
                    }
                    Step::Helix { pair, last: true } => (numbers[pair], entered.pop().flatten()),
                    Step::Helix { pair, .. } => (numbers[pair], entered.last().copied().flatten()),
                    Step::Spine(pair) => {
                        numbers[pair] = layout.add_pair(previous);
                        (numbers[pair], None)
                    }
                };
                previous = Some(layout.pair.len());
                layout.forest_start.push(start);
                layout.before_leaf.push(before_leaf);
                layout.before_subtree.push(before_subtree);
                layout.pair.push(pair);
            }
            if let Some(i) = forest.start.checked_sub(1) {
                numbers[i] = layout.add_pair(previous);
            }
        }
        layout
    }

    fn add_pair(&mut self, inside: Option<usize>) -> Option<usize> {
        self.inside.push(inside);
        Some(self.inside.len() - 1)
    }
}

/// Byte indices that move word `from(lane)` to each lane, and zero to a lane that has none.
#[inline(always)]
fn selector<S: Simd>(simd: S, from: impl Fn(usize) -> Option<usize>) -> S::u8s {
    let mut bytes = S::u8s::splat(simd, u8::MAX);
    let (words, _) = bytes.as_mut_slice().as_chunks_mut::<2>();
    for (lane, word) in words.iter_mut().enumerate() {
        if let Some(source) = from(lane) {
            *word = [2 * source as u8, 2 * source as u8 + 1];
        }
    }
    bytes
}

/// A fixed look-up from one row into another, as shuffles of the few vectors that it touches.
struct Gather<S: Simd> {
    taps: Vec<Vec<(usize, S::u8s)>>,
}

impl<S: Simd> Gather<S> {
    #[inline(always)]
    fn new(simd: S, sources: &[Option<usize>]) -> Self {
        let lanes = S::i16s::LEN;
        let mut taps = Vec::new();
        for sources in sources.chunks(lanes) {
            let mut vectors: Vec<_> = sources.iter().flatten().map(|at| at / lanes).collect();
            vectors.sort_unstable();
            vectors.dedup();
            let mut reads = Vec::with_capacity(vectors.len());
            for vector in vectors {
                let within = |at: usize| (at / lanes == vector).then_some(at % lanes);
                reads.push((
                    vector,
                    selector(simd, |lane| within((*sources.get(lane)?)?)),
                ));
            }
            taps.push(reads);
        }
        Self { taps }
    }

    /// Vector `index` of the result.
    #[inline(always)]
    fn read(&self, simd: S, row: &[S::i16s], index: usize) -> S::i16s {
        let mut value = S::i16s::splat(simd, 0);
        for &(vector, selector) in &self.taps[index] {
            value |= row[vector].swizzle_dyn_precise(selector);
        }
        value
    }
}

/// The running maximum along a row, starting afresh at each forest.
struct RunningMax<S: Simd> {
    /// For each vector: its doubling steps, and then the carry from the vector before.
    selectors: Vec<S::u8s>,
}

impl<S: Simd> RunningMax<S> {
    const DOUBLINGS: usize = S::i16s::LEN.ilog2() as usize;

    #[inline(always)]
    fn new(simd: S, forest_start: &[usize]) -> Self {
        let (lanes, mut selectors) = (S::i16s::LEN, Vec::new());
        for (vector, starts) in forest_start.chunks(lanes).enumerate() {
            let offset = vector * lanes;
            for step in 0..Self::DOUBLINGS {
                selectors.push(selector(simd, |lane| {
                    let source = lane.checked_sub(1 << step)?;
                    (offset + source >= *starts.get(lane)?).then_some(source)
                }));
            }
            selectors.push(selector(simd, |lane| {
                (*starts.get(lane)? < offset).then_some(lanes - 1)
            }));
        }
        Self { selectors }
    }

    #[inline(always)]
    fn apply(&self, simd: S, row: &mut [S::i16s]) {
        let mut before = S::i16s::splat(simd, 0);
        #[expect(clippy::chunks_exact_to_as_chunks, reason = "the size is generic")]
        let selectors = self.selectors.chunks_exact(Self::DOUBLINGS + 1);
        for (cell, selectors) in row.iter_mut().zip(selectors) {
            let mut value = *cell;
            for &selector in &selectors[..Self::DOUBLINGS] {
                value = value.max(value.swizzle_dyn_precise(selector));
            }
            before = value.max(before.swizzle_dyn_precise(selectors[Self::DOUBLINGS]));
            *cell = before;
        }
    }
}

/// One tree, prepared for comparison with many.
struct Pattern<S: Simd> {
    columns: usize,
    before_leaf: Gather<S>,
    before_subtree: Gather<S>,
    pair: Gather<S>,
    inside: Gather<S>,
    running_max: RunningMax<S>,
    row: Vec<S::i16s>,
    /// The rows from before each subtree that is still open.
    saved: Vec<S::i16s>,
    /// `M` against all of this tree's pairs, for each pair of the other tree.
    matches: Vec<S::i16s>,
}

impl<S: Simd> Pattern<S> {
    #[inline(always)]
    fn new(simd: S, layout: &Layout) -> Self {
        let columns = layout.pair.len();
        Self {
            columns,
            before_leaf: Gather::new(simd, &layout.before_leaf),
            before_subtree: Gather::new(simd, &layout.before_subtree),
            pair: Gather::new(simd, &layout.pair),
            inside: Gather::new(simd, &layout.inside),
            running_max: RunningMax::new(simd, &layout.forest_start),
            row: vec![S::i16s::splat(simd, 0); columns.div_ceil(S::i16s::LEN)],
            saved: Vec::new(),
            matches: Vec::new(),
        }
    }

    /// Records `M` for the other tree's pair at `i`, when the row is that of the forest inside it.
    #[inline(always)]
    fn record(&mut self, simd: S, i: usize) {
        let width = self.inside.taps.len();
        for (index, score) in self.matches[i * width..][..width].iter_mut().enumerate() {
            *score = self.inside.read(simd, &self.row, index) + 2;
        }
    }

    /// The most bases that an edit script between the two trees can keep.
    #[inline(always)]
    fn matched(&mut self, simd: S, other: &Structure, workers: &Workers) -> Result<usize> {
        let (zero, vectors, width) = (
            S::i16s::splat(simd, 0),
            self.row.len(),
            self.inside.taps.len(),
        );
        self.matches.resize(other.len() * width, zero);
        for forest in forests(other) {
            if vectors > LONG_ROW {
                workers.check()?;
            }
            self.row.fill(zero);
            for step in steps(other, forest.clone()) {
                match step {
                    Step::Enter => self.saved.extend_from_slice(&self.row),
                    Step::Leaf => {
                        // Look-ups point backward, so the row can be updated from its end.
                        for index in (0..vectors).rev() {
                            let score = self.before_leaf.read(simd, &self.row, index) + 1;
                            self.row[index] = self.row[index].max(score);
                        }
                    }
                    Step::Spine(i) => {
                        self.record(simd, i);
                        let matches = &self.matches[i * width..];
                        for (index, cell) in self.row.iter_mut().enumerate() {
                            *cell = cell.max(self.pair.read(simd, matches, index));
                        }
                        self.running_max.apply(simd, &mut self.row);
                    }
                    Step::Helix { pair: i, last } => {
                        let top = self.saved.len() - vectors;
                        let (saved, matches) = (&self.saved[top..], &self.matches[i * width..]);
                        for (index, cell) in self.row.iter_mut().enumerate() {
                            let before = self.before_subtree.read(simd, saved, index);
                            *cell = cell.max(before + self.pair.read(simd, matches, index));
                        }
                        if last {
                            self.saved.truncate(top);
                        }
                        self.running_max.apply(simd, &mut self.row);
                    }
                }
            }
            if let Some(i) = forest.start.checked_sub(1) {
                self.record(simd, i);
            }
        }
        let lanes = S::i16s::LEN;
        let last = self.columns.checked_sub(1);
        Ok(last.map_or(0, |last| {
            self.row[last / lanes].as_slice()[last % lanes] as usize
        }))
    }
}

#[inline(always)]
fn compare<S: Simd>(
    simd: S,
    fixed: &Structure,
    others: &[&Structure],
    workers: &Workers,
) -> Result<Vec<usize>> {
    let mut pattern = Pattern::new(simd, &Layout::new(fixed));
    let mut distances = Vec::with_capacity(others.len());
    for &other in others {
        // A repeat is its own only shuffle, and its deeply nested helix is the slowest case.
        let matched = if other == fixed {
            fixed.len()
        } else {
            pattern.matched(simd, other, workers)?
        };
        distances.push(fixed.len() + other.len() - 2 * matched);
    }
    Ok(distances)
}

/// The distance from `fixed` to each of `others`. Every hairpin loop must hold a base.
pub fn tree_distances(
    fixed: &Structure,
    others: &[&Structure],
    workers: &Workers,
) -> Result<Vec<usize>> {
    dispatch!(crate::simd::level()?, simd => compare(simd, fixed, others, workers))
}
