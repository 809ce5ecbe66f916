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

    /// `2^(step * n)` for the first `bytes`, of -64 to 63, if that can be looked up faster than
    /// `exp2` computes it. `step` must be a constant.
    #[inline(always)]
    fn small_powers<S: Simd>(_simd: S, _step: f64, _bytes: &[i8]) -> Option<Reals<S, Self>> {
        None
    }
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

    /// The product of a factor for each octal digit and one for the sign.
    #[cfg(target_arch = "x86_64")]
    #[inline(always)]
    fn small_powers<S: Simd>(simd: S, step: f64, bytes: &[i8]) -> Option<S::f32s> {
        use std::arch::x86_64::{__m256, __m256i, _mm256_permutevar8x32_ps};

        use fearless_simd::{f32x8, i32x8};

        fearless_simd::kernel!(
            #[inline(always)]
            fn permute(avx2: Avx2, values: __m256, digits: __m256i) -> __m256 {
                _mm256_permutevar8x32_ps(values, digits)
            }
        );
        let avx2 = simd.level().as_avx2().filter(|_| S::f32s::LEN == 8)?;
        let n = S::i8s::from_slice(simd, &bytes[..S::i8s::LEN])
            .widen()
            .0
            .widen()
            .0;
        let n = i32x8::from_slice(simd, n.as_slice());
        macro_rules! power {
            ($n:expr) => {
                (step * f64::from($n)).exp2() as f32
            };
        }
        macro_rules! digit {
            ($digits:expr, $worth:literal, $($digit:literal)*) => {{
                let factors: f32x8<S> = [$(power!($digit * $worth)),*].simd_into(simd);
                f32x8::simd_from(simd, permute(avx2, factors.into(), $digits.into()))
            }};
        }
        let sign = n
            .simd_lt(0)
            .select(f32x8::splat(simd, power!(-64)), f32x8::splat(simd, 1.0));
        let powers = digit!(n, 1, 0 1 2 3 4 5 6 7) * digit!(n >> 3, 8, 0 1 2 3 4 5 6 7) * sign;
        Some(S::f32s::from_slice(simd, powers.as_slice()))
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
