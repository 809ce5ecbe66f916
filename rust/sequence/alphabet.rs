//! Bases as small numbers.

/// One of [`A`], [`C`], [`G`], [`U`] and [`N`].
pub type Base = u8;

pub const A: Base = 0;
pub const C: Base = 1;
pub const G: Base = 2;
pub const U: Base = 3;
/// Any IUPAC ambiguity code: a base that cannot pair.
pub const N: Base = 4;

pub const LETTERS: [u8; 5] = *b"ACGUN";

/// The base that a letter stands for, in either case, with T read as U.
#[inline]
pub const fn encode(letter: u8) -> Option<Base> {
    match letter.to_ascii_uppercase() {
        b'A' => Some(A),
        b'C' => Some(C),
        b'G' => Some(G),
        b'T' | b'U' => Some(U),
        b'N' | b'R' | b'Y' | b'S' | b'W' | b'K' | b'M' | b'B' | b'D' | b'H' | b'V' => Some(N),
        _ => None,
    }
}

#[inline]
pub const fn complement(base: Base) -> Base {
    if base < N { U - base } else { N }
}

pub fn to_string(bases: &[Base]) -> String {
    bases
        .iter()
        .map(|&base| LETTERS[base as usize] as char)
        .collect()
}
