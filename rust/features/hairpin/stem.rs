//! The best stem of a structure, and its shape from end to end.

use crate::fold::Structure;
use crate::precursor::{Kind, Stem};
use crate::sequence::{A, Base, C, G, U};

/// A pair's worth, in the units of [`gap_cost`].
const PAIR: i32 = 4;

/// The cost of the unpaired bases, or side branches, between two pairs of a stem. It is capped so
/// that a long stem can carry a side branch, as those of plants do.
fn gap_cost(left: usize, right: usize) -> i32 {
    match left + right {
        0 => 0,
        size => (1 + size + left.abs_diff(right)).min(12 * PAIR as usize) as i32,
    }
}

/// The run of nested pairs, outermost first, whose worth most exceeds the cost of its gaps.
/// Unlike the path with the most pairs, it stays the same when flanks add stray helices.
pub fn best(structure: &Structure) -> Vec<(usize, usize)> {
    // For each open pair: the best score of a run that ends with it, and that run's first depth.
    let (mut open, mut runs) = (Vec::<(usize, usize)>::new(), Vec::<(i32, usize)>::new());
    let (mut top, mut ends) = (0, None);
    for (i, j) in structure.pairs() {
        while open.pop_if(|pair| pair.1 < i).is_some() {
            runs.pop();
        }
        let outer = open.last().zip(runs.last());
        let carried =
            outer.map(|(&(p, q), &(score, first))| (score - gap_cost(i - p - 1, q - j - 1), first));
        let (score, first) = carried.filter(|run| run.0 > 0).unwrap_or((0, open.len()));
        open.push((i, j));
        runs.push((score + PAIR, first));
        if score + PAIR > top {
            (top, ends) = (score + PAIR, Some((open[first].0, i, j)));
        }
    }
    let Some((outermost, p, q)) = ends else {
        return Vec::new();
    };
    let in_run = |&(i, j): &(usize, usize)| (outermost..=p).contains(&i) && j >= q;
    structure.pairs().filter(in_run).collect()
}

pub const NAMES: [&str; 27] = [
    "stem_pairs",
    "stem_score",
    "stem_branches",
    "stem_longest_helix",
    "stem_mean_helix",
    "stem_largest_gap",
    "stem_gc_pairs",
    "stem_wobbles",
    "stem_mismatches",
    "stem_symmetric_loops",
    "stem_asymmetric_loops",
    "stem_bulges",
    "stem_asymmetry",
    "stem_best_12",
    "stem_best_18",
    "stem_best_24",
    "stem_best_32",
    "stem_best_44",
    "stem_best_60",
    "unpaired_a",
    "unpaired_c",
    "unpaired_g",
    "unpaired_u",
    "pairs_5p_g",
    "pairs_5p_u",
    "pairs_purine_runs",
    "pairs_closed_by_gc",
];

/// For each width, the best score of pairs less gaps within that many bases of the 5' side.
fn best_windows<const N: usize>(
    pairs: &[(usize, usize)],
    scores: &[i32],
    widths: [usize; N],
) -> [f32; N] {
    widths.map(|width| {
        let (mut first, mut best) = (0, 0);
        for (last, pair) in pairs.iter().enumerate() {
            while pair.0 - pairs[first].0 >= width {
                first += 1;
            }
            best = best.max(scores[last] - scores[first] + PAIR);
        }
        best as f32 / PAIR as f32
    })
}

/// The values named in [`NAMES`]. Counts of loops and of kinds of pair are shares of the pairs.
pub fn describe(bases: &[Base], stem: &Stem, structure: &Structure) -> [f32; NAMES.len()] {
    let pairs = stem.pairs();
    let Some(&(start, end)) = pairs.first() else {
        return [0.0; NAMES.len()];
    };
    let [
        mut gaps,
        mut mismatches,
        mut symmetric,
        mut asymmetric,
        mut bulges,
    ] = [0; 5];
    let [mut asymmetry, mut largest, mut strong_ends, mut purine_runs] = [0; 4];
    let (mut helix, mut longest, mut score) = (1, 1, PAIR);
    let mut scores = vec![score];
    let strong = |(i, j): (usize, usize)| usize::from(bases[i] == C || bases[j] == C);
    for step in pairs.windows(2) {
        let ((p, q), (i, j)) = (step[0], step[1]);
        let (left, right) = (i - p - 1, q - j - 1);
        score += PAIR - gap_cost(left, right);
        scores.push(score);
        if left + right == 0 {
            helix += 1;
            longest = longest.max(helix);
            purine_runs += usize::from(matches!(bases[p], A | G) == matches!(bases[i], A | G));
            continue;
        }
        *match (left, right) {
            (1, 1) => &mut mismatches,
            (0, _) | (_, 0) => &mut bulges,
            _ if left == right => &mut symmetric,
            _ => &mut asymmetric,
        } += 1;
        (helix, gaps, largest) = (1, gaps + 1, largest.max(left + right));
        asymmetry += left.abs_diff(right);
        strong_ends += strong(step[0]) + strong(step[1]);
    }
    let mut unpaired = [0; 5];
    for (&base, kind) in bases.iter().zip(stem.kinds()).take(end).skip(start) {
        unpaired[usize::from(base)] += usize::from(!kind.is_paired());
    }
    let is_tip = |&(i, j): &(usize, usize)| {
        start <= i && j <= end && (i + 1..j).all(|k| structure.partner(k).is_none())
    };
    let share = |part: usize, whole: usize| part as f32 / whole.max(1) as f32;
    let of_pairs = |part: usize| share(part, pairs.len());
    let count =
        |test: &dyn Fn(usize) -> bool| of_pairs(pairs.iter().filter(|pair| test(pair.0)).count());
    let [w12, w18, w24, w32, w44, w60] = best_windows(pairs, &scores, [12, 18, 24, 32, 44, 60]);
    let [a, c, g, u, _] = unpaired.map(|count| share(count, unpaired.iter().sum()));
    [
        pairs.len() as f32,
        score as f32 / PAIR as f32,
        structure.pairs().filter(is_tip).count() as f32,
        longest as f32,
        share(pairs.len(), gaps + 1),
        largest as f32,
        of_pairs(pairs.iter().copied().map(strong).sum()),
        count(&|i| stem.kinds()[i] == Kind::Wobble),
        of_pairs(mismatches),
        of_pairs(symmetric),
        of_pairs(asymmetric),
        of_pairs(bulges),
        of_pairs(asymmetry),
        w12,
        w18,
        w24,
        w32,
        w44,
        w60,
        a,
        c,
        g,
        u,
        count(&|i| bases[i] == G),
        count(&|i| bases[i] == U),
        of_pairs(purine_runs),
        share(strong_ends, 2 * gaps),
    ]
}
