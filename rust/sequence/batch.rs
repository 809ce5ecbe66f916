//! Many sequences in one buffer.

use super::{Base, encode};
use crate::{Error, Result};

#[derive(Clone, Debug, Default)]
pub struct Batch {
    bases: Vec<Base>,
    ends: Vec<usize>,
}

impl Batch {
    pub fn push(&mut self, bases: &[Base]) {
        self.bases.extend_from_slice(bases);
        self.ends.push(self.bases.len());
    }

    /// Appends a sequence given as letters, passing over white space.
    pub fn push_text(&mut self, text: &[u8]) -> Result<()> {
        for &letter in text.iter().filter(|letter| !letter.is_ascii_whitespace()) {
            self.bases.push(encode(letter).ok_or_else(|| {
                let (index, letter) = (self.ends.len(), letter.escape_ascii());
                Error::Invalid(format!("sequence {index}: '{letter}' is not a nucleotide"))
            })?);
        }
        self.ends.push(self.bases.len());
        Ok(())
    }

    pub fn len(&self) -> usize {
        self.ends.len()
    }

    pub fn is_empty(&self) -> bool {
        self.ends.is_empty()
    }

    pub fn get(&self, index: usize) -> &[Base] {
        let start = index.checked_sub(1).map_or(0, |before| self.ends[before]);
        &self.bases[start..self.ends[index]]
    }

    /// The form in which kernels take sequences.
    pub fn slices(&self) -> Vec<&[Base]> {
        (0..self.len()).map(|index| self.get(index)).collect()
    }
}
