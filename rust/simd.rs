//! The instruction set, chosen once at run time.

use std::sync::LazyLock;

use fearless_simd::{Level, Simd};

use crate::{Refusal, Result};

#[derive(Debug, thiserror::Error)]
#[error("MIRSIFT_SIMD is '{wanted}', but this processor offers: {offered}")]
pub struct UnknownInstructionSet {
    wanted: String,
    offered: String,
}

impl Refusal for UnknownInstructionSet {}

/// The instruction sets that this processor has, by name, widest first.
pub fn available() -> Vec<(&'static str, Level)> {
    let best = Level::new();
    #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
    let known = [
        ("avx512", best.as_avx512().map(Simd::level)),
        ("avx2", best.as_avx2().map(Simd::level)),
        ("sse", best.as_sse4_2().map(Simd::level)),
    ];
    #[cfg(target_arch = "aarch64")]
    let known = [("neon", best.as_neon().map(Simd::level))];
    #[cfg(not(any(target_arch = "x86", target_arch = "x86_64", target_arch = "aarch64")))]
    let known: [(&str, Option<Level>); 0] = [];
    let mut levels: Vec<_> = known
        .iter()
        .filter_map(|&(name, l)| Some((name, l?)))
        .collect();
    if levels.is_empty() {
        levels.push(("baseline", best));
    }
    levels
}

static CHOSEN: LazyLock<Option<(&str, Level)>> = LazyLock::new(|| {
    let wanted = requested();
    available()
        .into_iter()
        .find(|(name, _)| wanted.is_empty() || wanted == *name)
});

fn requested() -> String {
    std::env::var("MIRSIFT_SIMD")
        .unwrap_or_default()
        .trim()
        .to_lowercase()
}

/// The widest instruction set, or the one that `MIRSIFT_SIMD` names.
pub fn chosen() -> Result<(&'static str, Level)> {
    CHOSEN.ok_or_else(|| {
        let names: Vec<_> = available().iter().map(|&(name, _)| name).collect();
        let (wanted, offered) = (requested(), names.join(", "));
        UnknownInstructionSet { wanted, offered }.into()
    })
}

/// The level to pass to `fearless_simd::dispatch!`.
pub fn level() -> Result<Level> {
    Ok(chosen()?.1)
}

/// Asks for a cache line that will soon be needed. `at` may lie outside `values`.
#[inline(always)]
pub fn prefetch<T>(values: &[T], at: usize) {
    let _line = values.as_ptr().wrapping_add(at);
    #[cfg(target_arch = "x86_64")]
    // SAFETY: a prefetch accesses no memory and never faults.
    unsafe {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        _mm_prefetch::<_MM_HINT_T0>(_line.cast());
    }
}
