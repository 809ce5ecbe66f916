//! Aligned tables, kept between calls because fresh pages cost as much as a short fold.

use std::io;
use std::ops::{Deref, DerefMut, Range};
use std::sync::Mutex;

use bytemuck::{Pod, try_zeroed_vec};

const LINE: usize = 64;

/// Larger allocations go back to the system.
const KEPT_BYTES: usize = 64 << 20;

/// Memory for one table. Its contents are whatever the last user left.
#[derive(Default)]
pub struct Buffer(Vec<u64>);

impl Buffer {
    /// Inlined, so that the caller's bounds checks can see the length.
    #[inline(always)]
    pub fn sized<T: Pod>(&mut self, len: usize) -> &mut [T] {
        &mut bytemuck::cast_slice_mut(self.at_least(len * size_of::<T>()))[..len]
    }

    /// The same for a table that may be more than the system has.
    #[inline(always)]
    pub fn try_sized<T: Pod>(&mut self, len: usize) -> io::Result<&mut [T]> {
        self.reserve(len * size_of::<T>())?;
        Ok(self.sized(len))
    }

    fn reserve(&mut self, bytes: usize) -> io::Result<()> {
        let words = (bytes + LINE).div_ceil(8);
        if self.0.len() < words {
            self.0 = Vec::new();
            let spare = if bytes < KEPT_BYTES / 4 { words / 4 } else { 0 };
            self.0 = try_zeroed_vec(words + spare).map_err(|()| io::ErrorKind::OutOfMemory)?;
        }
        Ok(())
    }

    fn at_least(&mut self, bytes: usize) -> &mut [u64] {
        self.reserve(bytes)
            .expect("there is memory for a small table");
        let skip = self.skip();
        &mut self.0[skip..]
    }

    pub fn values<T: Pod>(&self) -> &[T] {
        bytemuck::cast_slice(self.0.get(self.skip()..).unwrap_or_default())
    }

    fn skip(&self) -> usize {
        self.0.as_ptr().addr().wrapping_neg() % LINE / 8
    }
}

/// The least row length of at least `len` values that is 3 cache lines modulo 4. Walks down a
/// column and along a diagonal then both spread over the cache's sets.
#[inline(always)]
pub const fn pitch<T>(len: usize) -> usize {
    let per_line = LINE / size_of::<T>();
    (len.div_ceil(per_line) | 3) * per_line
}

/// `start..start + len`. No table has 2^32 values, which spares one of a slice's two checks.
#[inline(always)]
pub fn run(start: usize, len: usize) -> Range<usize> {
    let start = start as u32 as usize;
    start..start + len
}

/// All that one thread needs to fold.
#[derive(Default)]
pub struct Memory {
    pub strands: super::Strands,
    pub terms: Buffer,
    pub far: Buffer,
    pub near: Buffer,
    pub generic: Buffer,
    pub hairpins: Buffer,
    pub strip_stems: Buffer,
    pub paired: Buffer,
    pub stems: Buffer,
    pub multi: Buffer,
    pub splits: Buffer,
    pub suffix: Buffer,
    pub prefix: Buffer,
}

/// Only ever tried, never waited for: after `fork` its holder may be gone.
static POOL: Mutex<Vec<Memory>> = Mutex::new(Vec::new());

/// A `Memory` on loan from the pool.
pub struct Lease(Memory);

impl Default for Lease {
    fn default() -> Self {
        Self(
            POOL.try_lock()
                .ok()
                .and_then(|mut pool| pool.pop())
                .unwrap_or_default(),
        )
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        let tables = [&self.paired, &self.stems, &self.multi, &self.splits];
        if tables.iter().map(|table| table.0.len() * 8).sum::<usize>() <= KEPT_BYTES
            && let Ok(mut pool) = POOL.try_lock()
        {
            pool.push(std::mem::take(&mut self.0));
        }
    }
}

impl Deref for Lease {
    type Target = Memory;

    fn deref(&self) -> &Memory {
        &self.0
    }
}

impl DerefMut for Lease {
    fn deref_mut(&mut self) -> &mut Memory {
        &mut self.0
    }
}

/// `slice::fill`, compiled for the caller's instruction set.
#[inline(always)]
#[allow(clippy::manual_slice_fill)]
pub fn fill_with<T: Copy>(values: &mut [T], value: T) {
    for slot in values {
        *slot = value;
    }
}
