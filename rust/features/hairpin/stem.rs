//! The best stems of a structure, and their shapes from end to end.

use crate::fold::Structure;
use crate::precursor::{Kind, Stem};
use crate::sequence::{A, Base, C, G, U};

/// A pair's worth, in the units of [`gap_cost`].
const PAIR: i32 = 4;

/// The least score of any stem but the best. Hardly any precursor's is lower.
const WORTH_A_LOOK: i32 = 11 * PAIR;

type Pairs = Vec<(usize, usize)>;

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
fn take_best(pairs: &mut Pairs) -> (i32, Pairs) {
    // For each open pair: the best score of a run that ends with it, and that run's first depth.
    let (mut open, mut runs) = (Vec::<(usize, usize)>::new(), Vec::<(i32, usize)>::new());
    let (mut top, mut ends) = (0, None);
    for &(i, j) in &*pairs {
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
        return (0, Vec::new());
    };
    let in_run = |&mut (i, j): &mut (usize, usize)| (outermost..=p).contains(&i) && j >= q;
    (top, pairs.extract_if(.., in_run).collect())
}

/// Stems that share no pair, best first. There is always one, which may have no pairs.
pub fn best(structure: &Structure) -> impl Iterator<Item = Pairs> {
    let mut pairs: Pairs = structure.pairs().collect();
    let (_, first) = take_best(&mut pairs);
    let others = std::iter::from_fn(move || {
        let (score, stem) = take_best(&mut pairs);
        (score >= WORTH_A_LOOK).then_some(stem)
    });
    std::iter::once(first).chain(others)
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

/// What tells a precursor, whose arms match only in part, from an inverted copy.
pub const MIRROR: [&str; 5] = [
    "mirror_longest",
    "mirror_in_stem",
    "mirror_in_precursor",
    "mirror_faults",
    "mirror_reach",
];

/// The values named in [`MIRROR`]. Only Watson-Crick pairs mirror each other.
pub fn mirror(stem: &Stem, cut: usize) -> [f32; MIRROR.len()] {
    let (kinds, inner) = (stem.kinds(), stem.terminal_loop());
    let (start, last) = stem.pairs().first().copied().unwrap_or_default();
    let exact = |kind: &&Kind| **kind == Kind::WatsonCrick;
    let sides = |from: usize, to: usize| {
        let five = kinds.get(from..inner.start).unwrap_or_default();
        [five, kinds.get(inner.end..=to).unwrap_or_default()]
    };
    let share = |[five, three]: [&[Kind]; 2]| {
        2.0 * five.iter().filter(exact).count() as f32 / (five.len() + three.len()).max(1) as f32
    };
    let whole = sides(start, last);
    let longest = whole.map(|side| {
        let runs = side.split(|kind| !exact(&kind));
        runs.map(<[Kind]>::len).max().unwrap_or(0)
    });
    let faults = whole.map(|side| side.iter().filter(|kind| !exact(kind)).count());
    [
        longest[0].min(longest[1]) as f32,
        share(whole),
        share(sides(cut, stem.across(cut))),
        faults[0].max(faults[1]) as f32,
        (whole[0].len() + whole[1].len()) as f32 / 2.0,
    ]
}
