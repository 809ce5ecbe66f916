//! Decision-tree ensembles: the prediction is the sum of one leaf from each tree.

use crate::{Error, Refusal, Result};

#[derive(Debug, thiserror::Error)]
pub enum TreeError {
    #[error("invalid trees: {0}")]
    Unsound(&'static str),
    #[error("the trees take {wanted} features, not {given}")]
    OtherWidth { wanted: usize, given: usize },
    #[error("a feature value is NaN")]
    NotANumber,
    #[error("a forest needs finite values, a label for each row and both classes")]
    Unlearnable,
}

impl Refusal for TreeError {}

/// Trees walked side by side, so that their loads overlap.
const ABREAST: usize = 8;

/// The nodes of all trees, one entry each. A row goes left when `row[feature] <= threshold`.
pub struct Arrays<'a> {
    /// The first node of each tree, ascending. A tree owns the nodes up to the next root.
    pub roots: &'a [i32],
    /// Negative at a leaf.
    pub feature: &'a [i32],
    pub threshold: &'a [f32],
    /// Children as indices into these arrays, after their parent; ignored at a leaf.
    pub left: &'a [i32],
    pub right: &'a [i32],
    /// A leaf's output, or the mean output below an inner node.
    pub value: &'a [f64],
}

/// A leaf is its own child, so a walk needs no test for one.
#[derive(Clone, Copy, Debug)]
struct Node {
    threshold: f32,
    feature: u32,
    children: [u32; 2],
}

#[derive(Clone, Debug)]
pub struct Trees {
    roots: Vec<u32>,
    nodes: Vec<Node>,
    values: Vec<f64>,
    n_features: usize,
}

impl Trees {
    /// Checks that every walk stays in its tree, reads only `n_features` columns, and ends.
    pub fn new(arrays: &Arrays, n_features: usize) -> Result<Self> {
        let invalid = |what| Error::from(TreeError::Unsound(what));
        let Arrays {
            roots,
            feature,
            threshold,
            left,
            right,
            value,
        } = *arrays;
        let count = feature.len();
        if [threshold.len(), left.len(), right.len(), value.len()] != [count; 4] {
            return Err(invalid("the node arrays differ in length"));
        }
        let count = i32::try_from(count).map_err(|_| invalid("too many nodes"))?;
        let ends = roots.iter().skip(1).chain([&count]);
        if roots.first() != Some(&0) || roots.iter().zip(ends.clone()).any(|(a, b)| a >= b) {
            return Err(invalid("the roots must ascend from 0 within the nodes"));
        }
        if n_features == 0 {
            return Err(invalid("there are no features"));
        }
        if threshold.iter().any(|t| t.is_nan()) || value.iter().any(|v| !v.is_finite()) {
            return Err(invalid("a threshold or value is not a number"));
        }
        let mut nodes = Vec::with_capacity(feature.len());
        for (&root, &end) in roots.iter().zip(ends) {
            for index in root..end {
                let at = index as usize;
                let (feature, children) = match usize::try_from(feature[at]) {
                    Err(_) => (0, [index; 2]),
                    Ok(column) if column >= n_features => {
                        return Err(invalid("a node reads a feature that does not exist"));
                    }
                    Ok(column) => {
                        let children = [left[at], right[at]];
                        if children.iter().any(|&child| child <= index || child >= end) {
                            return Err(invalid("a child must follow its parent in its tree"));
                        }
                        (column as u32, children)
                    }
                };
                nodes.push(Node {
                    threshold: threshold[at],
                    feature,
                    children: children.map(|child| child as u32),
                });
            }
        }
        Ok(Self {
            roots: roots.iter().map(|&root| root as u32).collect(),
            nodes,
            values: value.to_vec(),
            n_features,
        })
    }

    pub fn n_features(&self) -> usize {
        self.n_features
    }

    #[inline]
    fn step(&self, at: u32, row: &[f32]) -> u32 {
        let node = &self.nodes[at as usize];
        node.children[usize::from(row[node.feature as usize] > node.threshold)]
    }

    /// The sum of the leaves that `row`, of `n_features` values, reaches.
    pub fn predict(&self, row: &[f32]) -> f64 {
        let mut sum = 0.0;
        for roots in self.roots.chunks(ABREAST) {
            let mut at = [roots[0]; ABREAST];
            at[..roots.len()].copy_from_slice(roots);
            let mut moved = 1;
            while moved != 0 {
                moved = 0;
                for at in &mut at {
                    let next = self.step(*at, row);
                    moved |= next ^ *at;
                    *at = next;
                }
            }
            for &leaf in &at[..roots.len()] {
                sum += self.values[leaf as usize];
            }
        }
        sum
    }

    /// The prediction before any feature is read.
    pub fn baseline(&self) -> f64 {
        let values = self.roots.iter().map(|&root| self.values[root as usize]);
        values.sum()
    }

    /// Adds to `shares[f]` the change in value at each split on feature `f` along the row's paths
    /// (Saabas's attribution). The shares and the baseline add up to the prediction.
    pub fn contributions(&self, row: &[f32], shares: &mut [f64]) {
        for &root in &self.roots {
            let (mut at, mut next) = (root, self.step(root, row));
            while next != at {
                let change = self.values[next as usize] - self.values[at as usize];
                shares[self.nodes[at as usize].feature as usize] += change;
                (at, next) = (next, self.step(next, row));
            }
        }
    }
}
