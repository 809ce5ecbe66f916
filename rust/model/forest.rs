//! Grows a balanced random forest for two classes (Breiman 2001; Chen, Liaw and Breiman 2004).
//!
//! A nested grid fits a thousand forests on a few hundred rows each. There, a general library
//! spends most of its time on setting up each tree.

use ndarray::ArrayView2;
use rand::{Rng, RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

use super::trees::TreeError;
use crate::Result;
use crate::parallel::Workers;

/// A node as [`super::trees::Arrays`] describes it. Its right child follows its left.
#[derive(Clone, Copy)]
pub struct Node {
    pub feature: i32,
    pub threshold: f32,
    pub left: i32,
    /// The share of positives among the node's draws.
    pub value: f64,
}

const LEAF: Node = Node {
    feature: -1,
    threshold: 0.0,
    left: -1,
    value: 0.0,
};

/// A row that was drawn, with `tag` = 2 × the number of draws + its class.
#[derive(Clone, Copy)]
struct Draw {
    row: u32,
    tag: u32,
}

/// The draws and the positive draws that a tag stands for.
fn weights(tag: u32) -> (f64, f64) {
    (f64::from(tag >> 1), f64::from((tag >> 1) * (tag & 1)))
}

/// Maps the bits of a float to an integer of the same order, and back.
fn ordered(bits: i32) -> i32 {
    bits ^ ((bits >> 31) & i32::MAX)
}

struct Grower<'a> {
    /// [`ordered`] values, one column after another.
    columns: &'a [i32],
    rows: usize,
    tried: usize,
    keys: Vec<i64>,
}

impl Grower<'_> {
    /// The purest split of `draws` on one feature: its Gini gain, up to a constant, and the values
    /// on either side of it. `None` if the feature is constant.
    fn split(
        &mut self,
        draws: &[Draw],
        feature: usize,
        (all, positive): (f64, f64),
    ) -> Option<(f64, [i32; 2])> {
        let column = &self.columns[feature * self.rows..][..self.rows];
        let key = |draw: &Draw| (i64::from(column[draw.row as usize]) << 32) | i64::from(draw.tag);
        self.keys.clear();
        self.keys.extend(draws.iter().map(key));
        self.keys.sort_unstable();
        let (mut left, mut left_positive, mut best) = (0.0, 0.0, (-1.0, [0; 2]));
        for pair in self.keys.windows(2) {
            let (weight, positive_weight) = weights(pair[0] as u32);
            left += weight;
            left_positive += positive_weight;
            let sides = [(pair[0] >> 32) as i32, (pair[1] >> 32) as i32];
            let gain = left_positive * left_positive / left
                + (positive - left_positive).powi(2) / (all - left);
            if gain > best.0 && sides[0] != sides[1] {
                best = (gain, sides);
            }
        }
        (best.0 >= 0.0).then_some(best)
    }

    /// Splits until each leaf is pure or its rows are alike.
    fn tree(&mut self, draws: &mut [Draw], rng: &mut impl Rng) -> Vec<Node> {
        let mut features: Vec<_> = (0..self.columns.len() / self.rows).collect();
        let (mut nodes, mut open) = (vec![LEAF], vec![(0, draws)]);
        while let Some((at, draws)) = open.pop() {
            let each = draws.iter().map(|draw| weights(draw.tag));
            let (all, positive) = each.fold((0.0, 0.0), |sum, w| (sum.0 + w.0, sum.1 + w.1));
            nodes[at].value = positive / all;
            if positive == 0.0 || positive == all {
                continue;
            }
            let mut best: Option<(f64, [i32; 2], usize)> = None;
            // Go past the quota only while every feature so far has been constant.
            for count in 0..features.len() {
                if count >= self.tried && best.is_some() {
                    break;
                }
                let other = rng.random_range(count..features.len());
                features.swap(count, other);
                if let Some((gain, sides)) = self.split(draws, features[count], (all, positive))
                    && best.is_none_or(|best| gain > best.0)
                {
                    best = Some((gain, sides, features[count]));
                }
            }
            let Some((_, sides, feature)) = best else {
                continue;
            };
            let mut cut = 0;
            for index in 0..draws.len() {
                let value = self.columns[feature * self.rows + draws[index].row as usize];
                draws.swap(cut, index);
                cut += usize::from(value <= sides[0]);
            }
            let [low, high] = sides.map(|side| f32::from_bits(ordered(side) as u32));
            let (middle, left) = (low.midpoint(high), nodes.len());
            nodes[at].feature = feature as i32;
            nodes[at].threshold = if middle < high { middle } else { low };
            nodes[at].left = left as i32;
            nodes.extend([LEAF; 2]);
            let (lower, upper) = draws.split_at_mut(cut);
            open.extend([(left, lower), (left + 1, upper)]);
        }
        nodes
    }
}

/// Grows `trees` trees. Each draws with replacement, from either class, as many rows as the
/// smaller class has, and tries the square root of the number of features at each node.
pub fn grow(
    x: ArrayView2<f32>,
    positive: &[bool],
    trees: usize,
    seed: u32,
    workers: &Workers,
) -> Result<Vec<Vec<Node>>> {
    let rows = x.nrows();
    let classes = [false, true].map(|class| {
        let members = (0..rows).zip(positive).filter(|&(_, &p)| p == class);
        members.map(|(row, _)| row).collect::<Vec<_>>()
    });
    let smaller = classes[0].len().min(classes[1].len());
    if smaller == 0 || positive.len() != rows || x.is_empty() || !x.iter().all(|v| v.is_finite()) {
        return Err(TreeError::Unlearnable.into());
    }
    // Adding zero turns -0 into 0, which a threshold could not separate.
    let value = |&value: &f32| ordered((value + 0.0).to_bits() as i32);
    let columns: Vec<_> = x.t().iter().map(value).collect();
    let grower = || Grower {
        columns: &columns,
        rows,
        tried: x.ncols().isqrt(),
        keys: Vec::new(),
    };
    workers.map(0..trees as u64, grower, |grower, tree| {
        let mut rng = Xoshiro256PlusPlus::seed_from_u64((u64::from(seed) << 32) ^ tree);
        let mut counts = vec![0u32; rows];
        for class in &classes {
            for _ in 0..smaller {
                counts[class[rng.random_range(0..class.len())]] += 1;
            }
        }
        let drawn = (0..rows).filter(|&row| counts[row] > 0).map(|row| Draw {
            row: row as u32,
            tag: 2 * counts[row] + u32::from(positive[row]),
        });
        Ok(grower.tree(&mut drawn.collect::<Vec<_>>(), &mut rng))
    })
}
