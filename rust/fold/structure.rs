//! A secondary structure as a pair table.

use std::fmt;

use crate::{Refusal, Result};

const UNPAIRED: u32 = u32::MAX;

#[derive(Debug, thiserror::Error)]
#[error("position {position} of the structure: {fault}")]
struct BadStructure {
    position: usize,
    fault: Fault,
}

#[derive(Debug, thiserror::Error)]
enum Fault {
    #[error("')' closes nothing")]
    Unopened,
    #[error("'(' is never closed")]
    Unclosed,
    #[error("{0:?} is not '.', '(' or ')'")]
    Symbol(char),
}

impl Refusal for BadStructure {}

/// Nested base pairs over positions `0..len`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Structure {
    partners: Vec<u32>,
}

impl Structure {
    /// The pairs must not cross or share a position.
    pub fn from_pairs(len: usize, pairs: impl IntoIterator<Item = (usize, usize)>) -> Self {
        let mut partners = vec![UNPAIRED; len];
        for (i, j) in pairs {
            (partners[i], partners[j]) = (j as u32, i as u32);
        }
        Self { partners }
    }

    /// Reads dot-bracket notation.
    pub fn parse(text: &str) -> Result<Self> {
        let fault = |at: usize, fault| BadStructure {
            position: at + 1,
            fault,
        };
        let (mut open, mut pairs) = (Vec::new(), Vec::new());
        for (at, symbol) in text.chars().enumerate() {
            match symbol {
                '.' => {}
                '(' => open.push(at),
                ')' => pairs.push((open.pop().ok_or_else(|| fault(at, Fault::Unopened))?, at)),
                _ => return Err(fault(at, Fault::Symbol(symbol)).into()),
            }
        }
        match open.pop() {
            Some(at) => Err(fault(at, Fault::Unclosed).into()),
            None => Ok(Self::from_pairs(text.len(), pairs)),
        }
    }

    pub fn len(&self) -> usize {
        self.partners.len()
    }

    pub fn is_empty(&self) -> bool {
        self.partners.is_empty()
    }

    #[inline]
    pub fn partner(&self, position: usize) -> Option<usize> {
        let partner = self.partners[position];
        (partner != UNPAIRED).then_some(partner as usize)
    }

    /// The pairs `(i, j)` with `i < j`, in order of `i`.
    pub fn pairs(&self) -> impl Iterator<Item = (usize, usize)> + '_ {
        (0..self.len()).filter_map(|i| self.partner(i).filter(|&j| i < j).map(|j| (i, j)))
    }

    /// The outermost pairs within `start..end`, which must not cut a pair.
    pub fn branches(&self, mut start: usize, end: usize) -> impl Iterator<Item = (usize, usize)> {
        std::iter::from_fn(move || {
            let (i, j) = (start..end).find_map(|i| Some((i, self.partner(i)?)))?;
            start = j + 1;
            Some((i, j))
        })
    }
}

impl fmt::Display for Structure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let symbol = |(&partner, at): (&u32, u32)| match partner {
            UNPAIRED => b'.',
            _ if partner > at => b'(',
            _ => b')',
        };
        let text: Vec<u8> = self.partners.iter().zip(0..).map(symbol).collect();
        f.write_str(str::from_utf8(&text).map_err(|_| fmt::Error)?)
    }
}
