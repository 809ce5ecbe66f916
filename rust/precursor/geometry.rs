//! Named numbers that describe a hairpin around a cut.
//!
//! Only counts and their ratios occur, so the values are the same on every platform.

use std::ops::Range;

use super::{DUPLEX, LOWER_STEM, Stem};
use crate::sequence::{A, Base, C, G, N, U};

/// How far below the cut the stem is followed.
const FLANK: usize = 30;

const ZONE: [&str; 9] = [
    "pairs",
    "gc_pairs",
    "wobbles",
    "loops",
    "bulges",
    "largest_loop",
    "asymmetry",
    "skew",
    "longest_helix",
];
const SHAPE: [&str; 6] = [
    "loop_size",
    "cut_to_loop",
    "apex_size",
    "apex_paired",
    "arm_3p_length",
    "loop_ugu",
];
const CONTENT: [&str; 6] = ["a", "c", "g", "u", "gc", "longest_run"];
const WORDS: [&str; 7] = [
    "cpg",
    "upa",
    "repeated_neighbours",
    "duplex_distinct_2mers",
    "duplex_distinct_3mers",
    "duplex_distinct_4mers",
    "duplex_periodicity",
];
const BASE: [&str; 4] = ["stem_below_cut", "pairs_in_35", "basal_ug", "cnnc"];

/// The first `CORE` features read only the precursor; the rest read its flanks too.
pub const CORE: usize = 3 * ZONE.len() + SHAPE.len() + 3 * CONTENT.len() + WORDS.len();
pub const COUNT: usize = CORE + 2 * ZONE.len() + BASE.len();

/// The names of the values of [`geometry`], in order.
pub fn names() -> Vec<String> {
    let parts: [(&str, &[&str]); _] = [
        ("duplex_", &ZONE),
        ("seed_", &ZONE),
        ("upper_", &ZONE),
        ("", &SHAPE),
        ("arm_5p_", &CONTENT),
        ("arm_3p_", &CONTENT),
        ("apex_", &CONTENT),
        ("", &WORDS),
        ("lower_", &ZONE),
        ("flank_", &ZONE),
        ("", &BASE),
    ];
    let named = |(prefix, names): (&'static str, &'static [&str])| {
        names.iter().map(move |name| format!("{prefix}{name}"))
    };
    parts.into_iter().flat_map(named).collect()
}

/// Describes the hairpin `stem` over `bases`, cut at `cut`. Defined for any stem and cut.
pub fn geometry(bases: &[Base], stem: &Stem, cut: usize) -> [f32; COUNT] {
    let Range { start: cut, end } = stem.precursor(cut);
    let terminal = stem.terminal_loop();
    let dicer_5p = (cut + DUPLEX).min(end);
    let dicer_3p = stem.arm_3p(cut).clamp(dicer_5p, end);
    let (arm_5p, arm_3p) = (&bases[cut..dicer_5p], &bases[dicer_3p..end]);
    let apex = &bases[dicer_5p..dicer_3p];
    let apex_kinds = stem.kinds()[dicer_5p..dicer_3p].iter();
    let below = |distance| cut.saturating_sub(distance);
    let precursor = &bases[cut..end];
    let neighbours = |test: fn(Base, Base) -> bool| {
        let count = precursor.windows(2).filter(|w| test(w[0], w[1])).count();
        ratio(count, precursor.len())
    };
    let words = |k| (distinct_words(arm_5p, k) + distinct_words(arm_3p, k)) as f32;
    let has = |from: usize, starts: usize, motif: &[Base]| {
        let matches = |w: &[Base]| w.iter().zip(motif).all(|(&b, &m)| m == N || b == m);
        let mut windows = bases.windows(motif.len()).skip(from).take(starts);
        f32::from(windows.any(matches))
    };
    let first = stem.pairs().first().map_or(cut, |pair| pair.0);
    let parts: [&[f32]; _] = [
        &zone(bases, stem, cut..cut + DUPLEX),
        &zone(bases, stem, cut..cut + 9),
        &zone(bases, stem, cut + DUPLEX..cut + DUPLEX + LOWER_STEM + 3),
        &[
            terminal.len() as f32,
            terminal.start as f32 - cut as f32,
            apex.len() as f32,
            ratio(apex_kinds.filter(|k| k.is_paired()).count(), apex.len()),
            arm_3p.len() as f32,
            has(dicer_5p.saturating_sub(1), 7, &[U, G, U]),
        ],
        &content(arm_5p),
        &content(arm_3p),
        &content(apex),
        &[
            neighbours(|a, b| (a, b) == (C, G)),
            neighbours(|a, b| (a, b) == (U, A)),
            neighbours(|a, b| a == b),
            words(2),
            words(3),
            words(4),
            periodicity(arm_5p).max(periodicity(arm_3p)),
        ],
        &zone(bases, stem, below(LOWER_STEM)..cut),
        &zone(bases, stem, below(FLANK)..below(LOWER_STEM)),
        &[
            cut as f32 - first as f32,
            zone(bases, stem, below(LOWER_STEM)..cut + DUPLEX)[0],
            cut.checked_sub(14).map_or(0.0, |at| has(at, 1, &[U, G])),
            has(end + 15, 3, &[C, N, N, C]),
        ],
    ];
    let mut values = parts.into_iter().flatten();
    std::array::from_fn(|_| *values.next().expect("a value for each name"))
}

/// The values named in [`ZONE`] for the pairs whose 5' base lies in `range`, and the loops just
/// outside them.
fn zone(bases: &[Base], stem: &Stem, range: Range<usize>) -> [f32; ZONE.len()] {
    let pairs = stem.pairs();
    let from = pairs.partition_point(|pair| pair.0 < range.start);
    let to = pairs.partition_point(|pair| pair.0 < range.end);
    let [mut gc, mut wobbles, mut loops, mut bulges] = [0; 4];
    let [mut largest, mut asymmetry, mut helix, mut longest] = [0; 4];
    let mut skew = 0.0;
    for (index, &(i, j)) in pairs.iter().enumerate().take(to).skip(from) {
        gc += usize::from(bases[i] == C || bases[j] == C);
        wobbles += usize::from(bases[i] + bases[j] == G + U);
        let (left, right) = match index.checked_sub(1).map(|outer| pairs[outer]) {
            Some((p, q)) => (i - p - 1, q - j - 1),
            None => (0, 0),
        };
        if left + right > 0 {
            loops += 1;
            bulges += usize::from(left == 0 || right == 0);
            largest = largest.max(left + right);
            asymmetry += left.abs_diff(right);
            skew += left as f32 - right as f32;
            helix = 0;
        }
        helix += 1;
        longest = longest.max(helix);
    }
    let [
        pairs,
        gc,
        wobbles,
        loops,
        bulges,
        largest,
        asymmetry,
        longest,
    ] = [
        to - from,
        gc,
        wobbles,
        loops,
        bulges,
        largest,
        asymmetry,
        longest,
    ]
    .map(|n| n as f32);
    [
        pairs, gc, wobbles, loops, bulges, largest, asymmetry, skew, longest,
    ]
}

/// The shares of A, C, G, U and G+C, and the longest run of one base.
pub fn content(bases: &[Base]) -> [f32; CONTENT.len()] {
    let count = |base| bases.iter().filter(|&&b| b == base).count();
    let [a, c, g, u] = [A, C, G, U].map(count);
    let [a, c, g, u, gc] = [a, c, g, u, g + c].map(|n| ratio(n, bases.len()));
    let run = bases.chunk_by(|a, b| a == b).map(<[Base]>::len).max();
    [a, c, g, u, gc, run.unwrap_or(0) as f32]
}

/// The number of different words of `k` bases, for `k` up to 4. N reads as A.
pub fn distinct_words(bases: &[Base], k: usize) -> usize {
    let (mut seen, mut word) = ([0u8; 256], 0u8);
    let mask = u8::MAX >> (8 - 2 * k);
    for (at, &base) in bases.iter().enumerate() {
        word = (word << 2 | base & 3) & mask;
        seen[usize::from(word)] = u8::from(at + 1 >= k);
    }
    seen.iter().map(|&flag| u16::from(flag)).sum::<u16>().into()
}

/// The largest share of bases that repeat at a distance of 1 to 8.
fn periodicity(bases: &[Base]) -> f32 {
    let share = |period| {
        let later = bases.get(period..).unwrap_or_default();
        let same = later.iter().zip(bases).filter(|(a, b)| a == b).count();
        ratio(same, later.len())
    };
    (1..=8).map(share).fold(0.0, f32::max)
}

fn ratio(part: usize, whole: usize) -> f32 {
    part as f32 / whole.max(1) as f32
}
