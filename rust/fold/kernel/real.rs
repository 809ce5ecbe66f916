//! Exponentials and logarithms of vectors, to about seven digits.

use fearless_simd::SimdFloatElement;
use fearless_simd::prelude::*;

pub type Reals<S, F> = <F as SimdFloatElement>::Native<S>;

/// `f32` or `f64`.
pub trait Real: SimdFloatElement + bytemuck::Pod + Into<f64> {
    const ZERO: Self;
    const MANTISSA: u32;
    const BIAS: u32;

    fn of(value: f64) -> Self;

    /// Converts the first bytes of a vector.
    fn from_bytes<S: Simd>(bytes: S::i8s) -> Reals<S, Self>;
}

impl Real for f32 {
    const ZERO: Self = 0.0;
    const MANTISSA: u32 = 23;
    const BIAS: u32 = 127;

    #[inline(always)]
    fn of(value: f64) -> Self {
        value as f32
    }

    #[inline(always)]
    fn from_bytes<S: Simd>(bytes: S::i8s) -> S::f32s {
        bytes.widen().0.widen().0.to_float()
    }
}

impl Real for f64 {
    const ZERO: Self = 0.0;
    const MANTISSA: u32 = 52;
    const BIAS: u32 = 1023;

    #[inline(always)]
    fn of(value: f64) -> Self {
        value
    }

    #[inline(always)]
    fn from_bytes<S: Simd>(bytes: S::i8s) -> S::f64s {
        f32::from_bytes::<S>(bytes).widen().0
    }
}

#[inline(always)]
pub fn splat<S: Simd, F: Real>(simd: S, value: f64) -> Reals<S, F> {
    Reals::<S, F>::splat(simd, F::of(value))
}

type Bits<S, F> = <Reals<S, F> as SimdFloat<S>>::Bits;

// The library's own `to_bits` and `from_bits` are not always inlined.
#[inline(always)]
fn to_bits<S: Simd, F: Real>(x: Reals<S, F>) -> Bits<S, F> {
    x.bitcast()
}

#[inline(always)]
fn from_bits<S: Simd, F: Real>(bits: Bits<S, F>) -> Reals<S, F> {
    bits.bitcast()
}

#[inline(always)]
fn polynomial<S: Simd, F: Real, const N: usize>(
    simd: S,
    x: Reals<S, F>,
    highest_first: [f64; N],
) -> Reals<S, F> {
    let mut sum = splat::<S, F>(simd, highest_first[0]);
    for &coefficient in &highest_first[1..] {
        sum = sum.mul_add(x, splat::<S, F>(simd, coefficient));
    }
    sum
}

/// Adding this to a small number rounds it, and leaves its biased exponent in the lowest bits.
#[inline(always)]
fn rounder<S: Simd, F: Real>(simd: S) -> Reals<S, F> {
    splat::<S, F>(simd, ((1u64 << F::MANTISSA) + u64::from(F::BIAS)) as f64)
}

/// `2^x` for `|x| < 126`.
#[inline(always)]
pub fn exp2<S: Simd, F: Real>(simd: S, x: Reals<S, F>) -> Reals<S, F> {
    // Chebyshev interpolation on [-1/2, 1/2].
    const SERIES: [f64; 6] = [
        1.33908634e-03,
        9.67603192e-03,
        5.55035711e-02,
        2.40221075e-01,
        6.93147188e-01,
        1.0,
    ];
    let rounded = x + rounder::<S, F>(simd);
    let fraction = x - (rounded - rounder::<S, F>(simd));
    polynomial::<S, F, _>(simd, fraction, SERIES)
        * from_bits::<S, F>(to_bits::<S, F>(rounded) << F::MANTISSA)
}

/// `log2(x)` for `x` from 1 to 2, by the series of `atanh`.
#[inline(always)]
pub fn log2_near_one<S: Simd, F: Real>(simd: S, x: Reals<S, F>) -> Reals<S, F> {
    const SERIES: [f64; 7] = [1. / 13., 1. / 11., 1. / 9., 1. / 7., 1. / 5., 1. / 3., 1.];
    let one = splat::<S, F>(simd, 1.0);
    let z = (x - one) / (x + one);
    polynomial::<S, F, _>(simd, z * z, SERIES) * z * F::of(2.0 * std::f64::consts::LOG2_E)
}

/// `log2(x)` for `x > 0`; finite at 0.
#[inline(always)]
pub fn log2<S: Simd, F: Real>(simd: S, x: Reals<S, F>) -> Reals<S, F> {
    let biased = to_bits::<S, F>(x) >> F::MANTISSA;
    let mantissa =
        (to_bits::<S, F>(x) - (biased << F::MANTISSA)) | to_bits::<S, F>(splat::<S, F>(simd, 1.0));
    let exponent = biased | to_bits::<S, F>(splat::<S, F>(simd, (1u64 << F::MANTISSA) as f64));
    from_bits::<S, F>(exponent) - rounder::<S, F>(simd)
        + log2_near_one::<S, F>(simd, from_bits::<S, F>(mantissa))
}
