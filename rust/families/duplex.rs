//! A quick test of whether an arm has a partner nearby, to spare the judge most chance matches.

use crate::sequence::{A, Base, C, G, N, U};

/// The bases of the arm that are paired.
pub const ARM: usize = 20;
/// The places tried for the partner, which is the number of lanes.
const OFFSETS: usize = 64;
/// The bases read beyond the arm.
pub const REACH: usize = ARM + OFFSETS;

const MISMATCH: u8 = 2;
const BULGES: [u8; 2] = [6, 8];
/// Every duplex starts with this much, so that scores stay above 0.
const START: u8 = 40;

/// The [`strength`] of the best duplex as a share of that of a perfect one. Nineteen matures in
/// twenty reach 0.42, and one random partner in sixteen does.
#[inline(always)]
pub fn pairing(arm: &[Base; ARM], beyond: &[Base; REACH]) -> f32 {
    let weights = arm.map(|base| if matches!(base, C | G) { 3 } else { 2 });
    let perfect: i32 = weights.array_windows().map(|[a, b]| a + b).sum();
    strength(arm, beyond) as f32 / perfect as f32
}

/// The strength of the best duplex: a G-C pair that stacks on another pair counts 3 for each
/// neighbour, A-U 2 and G-U 1, and mismatches and bulges cost.
///
/// Both run away from the loop: `arm` outwards from its inner end, `beyond` onwards from there.
/// Lane `k` pairs `arm[i]` with `beyond[k + i]`, and a bulge changes lanes.
#[inline(always)]
fn strength(arm: &[Base; ARM], beyond: &[Base; REACH]) -> i32 {
    let mut weights = [[0u8; REACH]; N as usize + 1];
    for (own, other, weight) in [
        (G, C, 3),
        (C, G, 3),
        (A, U, 2),
        (U, A, 2),
        (G, U, 1),
        (U, G, 1),
    ] {
        for (cell, &base) in weights[usize::from(own)].iter_mut().zip(beyond) {
            *cell |= if base == other { weight } else { 0 };
        }
    }
    let mut best = [0; OFFSETS + 4];
    best[2..OFFSETS + 2].fill(START);
    for at in 1..ARM {
        let before = &weights[usize::from(arm[at - 1])][at - 1..][..OFFSETS];
        let now = &weights[usize::from(arm[at])][at..][..OFFSETS];
        let mut next = [0; OFFSETS];
        for lane in 0..OFFSETS {
            let straight = match before[lane].min(now[lane]) {
                0 => best[lane + 2].saturating_sub(if now[lane] == 0 { MISMATCH } else { 0 }),
                _ => best[lane + 2] + before[lane] + now[lane],
            };
            let short = best[lane + 1].max(best[lane + 3]).saturating_sub(BULGES[0]);
            let long = best[lane].max(best[lane + 4]).saturating_sub(BULGES[1]);
            next[lane] = straight.max(short).max(long);
        }
        best[2..OFFSETS + 2].copy_from_slice(&next);
    }
    i32::from(best.into_iter().fold(0, u8::max)) - i32::from(START)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_helix_counts_its_stacks_wherever_it_lies() {
        for offset in [0, 17, OFFSETS - 1] {
            let mut beyond = [A; REACH];
            beyond[offset..offset + ARM].fill(C);
            assert_eq!(strength(&[G; ARM], &beyond), 6 * 19);
            beyond[offset + 10] = A;
            assert_eq!(strength(&[G; ARM], &beyond), 6 * 17 - 2);
        }
        assert_eq!(strength(&[A; ARM], &[N; REACH]), -2 * 19);
    }
}
