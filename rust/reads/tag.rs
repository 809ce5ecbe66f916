//! A read's sequence in one word, and how it fits a place.

use crate::sequence::{Base, N, Strand, complement};

/// The shortest read that is placed, and the bases by which reads are looked up.
pub const ANCHOR: usize = 18;
/// The bits of a tag that follow its anchor.
pub const REST_BITS: u32 = 64 - 2 * ANCHOR as u32;
/// The most untemplated bases at a read's 3' end.
const MAX_TAIL: usize = 3;
const LOW_BITS: u64 = 0x5555_5555_5555_5555;

/// A distinct sequence: two bits a base from the top, then a set bit. A longer sequence keeps its
/// first [`Tag::MAX`] bases and sets the last bit too. Tags with one anchor sort together.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[repr(transparent)]
pub struct Tag(pub u64);

// SAFETY: it is a transparent `u64`, and no value of that makes a method unsound.
unsafe impl bytemuck::Zeroable for Tag {}
// SAFETY: likewise.
unsafe impl bytemuck::Pod for Tag {}

impl Tag {
    pub const MAX: usize = 31;

    /// The tag of the place that starts at `at` on a strand of `bases`, as far as the first N.
    /// On the reverse strand `at` is the position after its first base.
    #[inline]
    pub fn of_place(bases: &[Base], at: usize, strand: Strand) -> Self {
        let mut place = [N; Self::MAX];
        match strand {
            Strand::Forward => (place.iter_mut().zip(&bases[at..])).for_each(|(to, &b)| *to = b),
            Strand::Reverse => (place.iter_mut().zip(bases[..at].iter().rev()))
                .for_each(|(to, &base)| *to = complement(base)),
        }
        Self::new(&place[..memchr::memchr(N, &place).unwrap_or(Self::MAX)])
    }

    /// Packs bases other than N, eight at a time.
    #[inline]
    pub fn new(bases: &[Base]) -> Self {
        let length = bases.len().min(Self::MAX);
        let mut padded = [0; Self::MAX + 1];
        padded[..length].copy_from_slice(&bases[..length]);
        padded[length] = 0b10 | Base::from(bases.len() > Self::MAX);
        Self(padded.as_chunks().0.iter().fold(0, |bits, &eight| {
            let mut word = u64::from_be_bytes(eight);
            word = (word | word >> 6) & 0x000f_000f_000f_000f;
            word = (word | word >> 12) & 0x0000_00ff_0000_00ff;
            bits << 16 | (word | word >> 24) & 0xffff
        }))
    }

    #[inline]
    pub fn length(self) -> usize {
        Self::MAX.saturating_sub(self.0.trailing_zeros() as usize / 2)
    }

    #[inline]
    pub fn anchor(self) -> u64 {
        self.0 >> REST_BITS
    }

    pub fn bases(self) -> Vec<Base> {
        let base = |at| (self.0 >> (62 - 2 * at)) as Base & 3;
        (0..self.length()).map(base).collect()
    }

    /// How this read lies on a `place` that starts with it, if at least [`ANCHOR`] bases match.
    #[inline]
    pub fn fit(self, place: Self) -> Option<Fit> {
        let length = self.length();
        let differ = self.0 ^ place.0;
        let past_end = u64::MAX >> (2 * length.min(place.length()));
        let wrong = (differ | differ >> 1 | past_end) & LOW_BITS;
        let first = wrong.leading_zeros() as usize / 2;
        let (mismatch, end) = match first >= ANCHOR && length - first <= MAX_TAIL {
            true => (None, first),
            false => {
                let rest = wrong & u64::MAX >> 2 >> (2 * first);
                let second = (rest.leading_zeros() as usize / 2).min(length);
                if second <= ANCHOR || length - second > MAX_TAIL {
                    return None;
                }
                (Some(first as u8), second)
            }
        };
        let last_match = 32 - (!wrong & LOW_BITS).trailing_zeros() / 2;
        Some(Fit {
            mismatch,
            tail: (length - end) as u8,
            templated: last_match as u8,
        })
    }
}

/// The anchor itself, and then those that differ from it in one base.
pub fn neighbours(anchor: u64) -> impl Iterator<Item = u64> {
    let changes = (0..ANCHOR).flat_map(|at| (1..4u64).map(move |change| change << (2 * at)));
    std::iter::once(anchor).chain(changes.map(move |change| anchor ^ change))
}

/// How a read differs from the genome.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Fit {
    /// The position in the read of its one mismatch before the tail.
    pub mismatch: Option<u8>,
    /// The last bases, from the first of them that is not the genome's.
    pub tail: u8,
    /// The read's length up to its last base that matches.
    pub templated: u8,
}

impl Fit {
    /// The lowest rank of a fit with a mismatch.
    pub const MISMATCHED: u8 = MAX_TAIL as u8 + 1;

    /// Lower is better, and 0 is exact.
    #[inline]
    pub fn rank(self) -> u8 {
        self.tail + Self::MISMATCHED * u8::from(self.mismatch.is_some())
    }
}
