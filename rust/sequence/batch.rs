//! Many sequences in one buffer.

use super::{Base, N, encode, encode_valid, is_invisible, why_not_a_base};
use crate::{Refusal, Result};

#[derive(Debug, thiserror::Error)]
#[error("sequence {index}: {}", why_not_a_base(*found))]
pub struct NotABase {
    index: usize,
    found: char,
}

impl Refusal for NotABase {}

#[derive(Clone, Debug, Default)]
pub struct Batch {
    bases: Vec<Base>,
    ends: Vec<usize>,
}

impl Batch {
    /// Sequences that end at `ends`, in letters that are known to be valid.
    pub(super) fn from_letters(mut bases: Vec<u8>, ends: Vec<usize>) -> Self {
        for letter in &mut bases {
            *letter = encode_valid(*letter);
        }
        Self { bases, ends }
    }

    pub fn push(&mut self, bases: &[Base]) {
        self.bases.extend_from_slice(bases);
        self.ends.push(self.bases.len());
    }

    /// Appends a sequence given as UTF-8 text, passing over white space.
    pub fn push_text(&mut self, text: &[u8]) -> Result<()> {
        let is_common = |letter: u8| encode_valid(letter) != N;
        // Without an early exit, the loop is vectorised.
        if text
            .iter()
            .fold(true, |all, &letter| all & is_common(letter))
        {
            self.bases
                .extend(text.iter().map(|&letter| encode_valid(letter)));
            self.ends.push(self.bases.len());
            return Ok(());
        }
        let bases = String::from_utf8_lossy(text)
            .chars()
            .filter(|&found| !is_invisible(found))
            .map(|found| u8::try_from(found).ok().and_then(encode).ok_or(found))
            .collect::<std::result::Result<Vec<_>, _>>()
            .map_err(|found| NotABase {
                index: self.len(),
                found,
            })?;
        self.push(&bases);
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
