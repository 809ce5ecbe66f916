//! The number systems (semirings) that the recurrences run in.
//!
//! `times` joins parts of a structure and `plus` weighs alternatives: adding and taking the
//! minimum give the minimum free energy, multiplying and summing the partition function.

use std::f64::consts::{LN_2, LOG2_E};
use std::ops::Add;

use fearless_simd::prelude::*;

use super::memory::run;
use super::real::{self, Real, Reals};
use crate::fold::turner2004::RT;

pub trait Ring<S: Simd>: Copy {
    type T: bytemuck::Pod;
    type V: SimdBase<S, Element = Self::T, Mask: Select<Self::V>>;

    const LANES: usize = <Self::V as SimdBase<S>>::LEN;
    /// The weight of what cannot be.
    const ZERO: Self::T;

    fn simd(self) -> S;
    fn plus(self, a: Self::V, b: Self::V) -> Self::V;
    fn times(self, a: Self::V, b: Self::V) -> Self::V;

    /// The weight of an energy in 0.01 kcal/mol.
    fn energy(self, energy: f64) -> Self::V;

    /// Converts the first bytes of a vector, as plain numbers.
    fn numbers(self, bytes: S::i8s) -> Self::V;

    /// The weights of `numbers` that are energies in 0.1 kcal/mol.
    fn tenths(self, numbers: Self::V) -> Self::V;

    /// The same from bytes in memory, of -64 to 63. They must go on for a whole vector of bytes.
    #[inline(always)]
    fn load_tenths(self, bytes: &[i8], at: usize) -> Self::V {
        self.tenths(self.load_numbers(bytes, at))
    }

    /// `weight` for a part that takes up `bases` more bases.
    #[inline(always)]
    fn covering(self, weight: Self::V, _bases: usize) -> Self::V {
        weight
    }

    /// The weight of an energy of 0 that the partition function takes as `energy`.
    #[inline(always)]
    fn smoothed(self, energy: f64) -> Self::V {
        self.energy(energy)
    }

    /// `a * b + sum`.
    #[inline(always)]
    fn times_plus(self, a: Self::V, b: Self::V, sum: Self::V) -> Self::V {
        self.plus(self.times(a, b), sum)
    }

    /// `a * b` plus both of `terms`. Floats add those first, as `a` is the slowest to arrive.
    #[inline(always)]
    fn times_plus_both(self, a: Self::V, b: Self::V, terms: [Self::V; 2]) -> Self::V {
        self.times_plus(a, b, self.plus(terms[0], terms[1]))
    }

    #[inline(always)]
    fn zero(self) -> Self::V {
        Self::V::splat(self.simd(), Self::ZERO)
    }

    #[inline(always)]
    fn one(self) -> Self::V {
        self.energy(0.0)
    }

    /// The weight of a loop term that takes up `bases` bases.
    #[inline(always)]
    fn cost(self, energy: i32, bases: usize) -> Self::V {
        self.covering(self.energy(energy.into()), bases)
    }

    /// `then` in the lanes whose number is `code`, `otherwise` in the rest.
    #[inline(always)]
    fn if_code(self, numbers: Self::V, code: i8, then: Self::V, otherwise: Self::V) -> Self::V {
        numbers
            .simd_eq(self.numbers(S::i8s::splat(self.simd(), code)))
            .select(then, otherwise)
    }

    #[inline(always)]
    fn load(self, values: &[Self::T], at: usize) -> Self::V {
        Self::V::from_slice(self.simd(), &values[run(at, Self::LANES)])
    }

    #[inline(always)]
    fn store(self, values: &mut [Self::T], at: usize, vector: Self::V) {
        vector.store_slice(&mut values[run(at, Self::LANES)]);
    }

    /// `numbers` from memory, which must go on for a whole vector of bytes.
    #[inline(always)]
    fn load_numbers(self, bytes: &[i8], at: usize) -> Self::V {
        self.numbers(S::i8s::from_slice(self.simd(), &bytes[at..][..S::i8s::LEN]))
    }
}

/// A ring of lowest energies, in 0.01 kcal/mol.
macro_rules! lowest_energy {
    ($name:ident, $t:ty, $vector:ident, $infinity:expr, $add:ident, $($widen:ident)+) => {
        #[derive(Clone, Copy)]
        pub struct $name<S>(pub S);

        impl<S: Simd> Ring<S> for $name<S> {
            type T = $t;
            type V = S::$vector;

            const ZERO: $t = $infinity;

            #[inline(always)]
            fn simd(self) -> S {
                self.0
            }

            #[inline(always)]
            fn plus(self, a: Self::V, b: Self::V) -> Self::V {
                a.min(b)
            }

            #[inline(always)]
            fn times(self, a: Self::V, b: Self::V) -> Self::V {
                a.$add(b)
            }

            /// In this order both terms are read by the instructions that use them.
            #[inline(always)]
            fn times_plus_both(self, a: Self::V, b: Self::V, terms: [Self::V; 2]) -> Self::V {
                self.times_plus(a, b, terms[0]).min(terms[1])
            }

            #[inline(always)]
            fn energy(self, energy: f64) -> Self::V {
                Self::V::splat(self.0, energy as $t)
            }

            #[inline(always)]
            fn smoothed(self, _energy: f64) -> Self::V {
                self.one()
            }

            #[inline(always)]
            fn numbers(self, bytes: S::i8s) -> Self::V {
                bytes$(.$widen().0)+
            }

            #[inline(always)]
            fn tenths(self, numbers: Self::V) -> Self::V {
                numbers * 10
            }
        }
    };
}

// Infinity plus a negative energy is finite, but stays above any hairpin loop's energy for as
// long as true energies stay above -290 kcal/mol, so it is never the minimum of a real pair.
lowest_energy!(Energy16, i16, i16s, i16::MAX, saturating_add, widen);
lowest_energy!(Energy32, i32, i32s, 1 << 29, add, widen widen);

/// A ring of Boltzmann weights.
pub trait Weights<S: Simd>:
    Ring<S, T = <Self as Weights<S>>::F, V = Reals<S, <Self as Weights<S>>::F>>
{
    type F: Real;

    /// Above this, a factor that matters may have underflowed.
    const LARGEST: f64;

    /// No weight of a sequence whose minimum free energy is above this can reach `LARGEST`.
    const SAFE_ENERGY: i32;

    /// `per_base(lane)` is the free energy that a base of that lane's sequence is expected to add.
    fn new(simd: S, per_base: impl Fn(usize) -> f64) -> Self;

    /// `part / whole` as a plain number.
    fn share(self, part: Self::V, whole: Self::V) -> Self::V;

    /// The free energy of the `weight` of `bases` bases in a lane.
    fn free_energy(self, weight: f64, lane: usize, bases: usize) -> f64;
}

/// Weights as floats. Each base divides a weight by its expected share, which keeps it near 1.
/// The vectors are the powers of that factor.
#[derive(Clone, Copy)]
pub struct Scaled<S: Simd, F: Real>(S, [Reals<S, F>; MOST_COVERED + 1]);

/// The binary logarithm of the weight of 0.1 kcal/mol.
const TENTH: f64 = -10.0 * LOG2_E / RT;

/// No term of a loop takes up more bases.
const MOST_COVERED: usize = 8;

impl<S: Simd, F: Real> Ring<S> for Scaled<S, F> {
    type T = F;
    type V = Reals<S, F>;

    const ZERO: F = F::ZERO;

    #[inline(always)]
    fn simd(self) -> S {
        self.0
    }

    #[inline(always)]
    fn plus(self, a: Self::V, b: Self::V) -> Self::V {
        a + b
    }

    #[inline(always)]
    fn times(self, a: Self::V, b: Self::V) -> Self::V {
        a * b
    }

    #[inline(always)]
    fn times_plus(self, a: Self::V, b: Self::V, sum: Self::V) -> Self::V {
        a.mul_add(b, sum)
    }

    #[inline(always)]
    fn energy(self, energy: f64) -> Self::V {
        real::splat::<S, F>(self.0, (-energy / RT).exp())
    }

    #[inline(always)]
    fn numbers(self, bytes: S::i8s) -> Self::V {
        F::from_bytes::<S>(bytes)
    }

    #[inline(always)]
    fn tenths(self, numbers: Self::V) -> Self::V {
        real::exp2::<S, F>(self.0, numbers * F::of(TENTH))
    }

    #[inline(always)]
    fn load_tenths(self, bytes: &[i8], at: usize) -> Self::V {
        match F::small_powers(self.0, TENTH, &bytes[at..]) {
            Some(weights) => weights,
            None => self.tenths(self.load_numbers(bytes, at)),
        }
    }

    #[inline(always)]
    fn covering(self, weight: Self::V, bases: usize) -> Self::V {
        if bases == 0 {
            weight
        } else {
            weight * self.1[bases]
        }
    }
}

impl<S: Simd, F: Real> Weights<S> for Scaled<S, F> {
    type F = F;

    const LARGEST: f64 = if F::MANTISSA < 32 { 1e28 } else { 1e290 };
    const SAFE_ENERGY: i32 = if F::MANTISSA < 32 { -3_500 } else { -35_000 };

    #[inline(always)]
    fn new(simd: S, per_base: impl Fn(usize) -> f64) -> Self {
        let base = Reals::<S, F>::from_fn(simd, |lane| F::of((per_base(lane) / RT).exp()));
        let mut powers = [real::splat::<S, F>(simd, 1.0); MOST_COVERED + 1];
        for bases in 1..=MOST_COVERED {
            powers[bases] = powers[bases - 1] * base;
        }
        Self(simd, powers)
    }

    #[inline(always)]
    fn share(self, part: Self::V, whole: Self::V) -> Self::V {
        part / whole
    }

    fn free_energy(self, weight: f64, lane: usize, bases: usize) -> f64 {
        RT * (bases as f64 * self.1[1][lane].into().ln() - weight.ln())
    }
}

/// Weights as their binary logarithms: slow, but no sequence takes them out of range.
#[derive(Clone, Copy)]
pub struct Logarithm<S>(S);

impl<S: Simd> Logarithm<S> {
    #[inline(always)]
    fn ratio(self, a: S::f64s, b: S::f64s) -> S::f64s {
        real::exp2::<S, f64>(self.0, (a - b).max(-120.0))
    }
}

impl<S: Simd> Ring<S> for Logarithm<S> {
    type T = f64;
    type V = S::f64s;

    const ZERO: f64 = -1e30;

    #[inline(always)]
    fn simd(self) -> S {
        self.0
    }

    /// Not inlined: the kernels hold hundreds of these.
    #[inline(never)]
    fn plus(self, a: Self::V, b: Self::V) -> Self::V {
        self.0.vectorize(
            #[inline(always)]
            || {
                a.max(b)
                    + real::log2_near_one::<S, f64>(self.0, self.ratio(a.min(b), a.max(b)) + 1.0)
            },
        )
    }

    #[inline(always)]
    fn times(self, a: Self::V, b: Self::V) -> Self::V {
        a + b
    }

    #[inline(always)]
    fn energy(self, energy: f64) -> Self::V {
        Self::V::splat(self.0, -energy * LOG2_E / RT)
    }

    #[inline(always)]
    fn numbers(self, bytes: S::i8s) -> Self::V {
        <f64 as Real>::from_bytes::<S>(bytes)
    }

    #[inline(always)]
    fn tenths(self, numbers: Self::V) -> Self::V {
        numbers * self.energy(10.0)
    }
}

impl<S: Simd> Weights<S> for Logarithm<S> {
    type F = f64;

    const LARGEST: f64 = f64::MAX;
    const SAFE_ENERGY: i32 = i32::MIN;

    #[inline(always)]
    fn new(simd: S, _per_base: impl Fn(usize) -> f64) -> Self {
        Self(simd)
    }

    #[inline(always)]
    fn share(self, part: Self::V, whole: Self::V) -> Self::V {
        (part - whole)
            .simd_gt(-120.0)
            .select(self.ratio(part, whole), Self::V::splat(self.0, 0.0))
    }

    fn free_energy(self, weight: f64, _lane: usize, _bases: usize) -> f64 {
        -RT * LN_2 * weight
    }
}
