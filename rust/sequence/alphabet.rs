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

/// The bases of letters that are known to be valid, such as the FASTA reader's.
/// It has no branch and no table, so that a loop over it is vectorised.
#[inline(always)]
pub const fn encode_valid(letter: u8) -> Base {
    let lower = letter | 0x20;
    N - (N - A) * (lower == b'a') as u8
        - (N - C) * (lower == b'c') as u8
        - (N - G) * (lower == b'g') as u8
        - (N - U) * (lower | 1 == b'u') as u8
}

/// White space of any kind, and the marks of no width that editors and web pages leave behind.
pub fn is_invisible(character: char) -> bool {
    character.is_whitespace() || matches!(character, '\u{feff}' | '\u{200b}')
}

/// Tells a user what a character that [`encode`] refuses is likely to mean.
pub fn why_not_a_base(found: char) -> String {
    let hint = match found.to_ascii_uppercase() {
        '-' | '~' => "this looks like an alignment; remove the gaps",
        '.' => "this looks like an alignment with gaps, or a structure; give the bases alone",
        '(' | ')' => "this looks like a dot-bracket structure; give the bases alone",
        'X' => "this looks like protein; if X masks bases, write N instead",
        'A'..='Z' | '*' => "this looks like protein, not DNA or RNA",
        '0'..='9' => "remove the position numbers",
        _ => "only A, C, G, T, U and the IUPAC codes are",
    };
    format!("{found:?} is not a nucleotide: {hint}")
}
