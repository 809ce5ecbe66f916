//! Uniform shuffles that keep every dinucleotide count and both end bases.
//!
//! Such a shuffle is an Euler path through the graph whose vertices are the five letters and whose
//! edges are the sequence's dinucleotides (Altschul and Erickson 1985). The edges by which a path
//! last leaves each letter form a tree toward the final base. That tree is drawn by loop-erased
//! random walks (Wilson 1996), so nothing is rejected, and the other edges come in random order.

use rand::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::{Base, LETTERS};

const VERTICES: usize = LETTERS.len();
/// Each step of a path waits for the one before it, so several paths are walked side by side.
const PATHS: usize = 4;

/// The endless series of shuffles of one sequence. It depends only on the bases and the seed.
pub struct Shuffler {
    length: usize,
    first: Base,
    last: Base,
    /// The bases that follow letter `v` are `followers[path][starts[v]..starts[v + 1]]`.
    starts: [usize; VERTICES + 1],
    followers: [Vec<Base>; PATHS],
    /// Shuffles that are made `PATHS` at a time, and how many of them were handed out.
    made: Vec<Base>,
    taken: usize,
    random: Xoshiro256PlusPlus,
}

/// A number below `bound` from 32 random bits; the bias is under `bound / 2^32`.
#[inline(always)]
fn below(bits: u32, bound: usize) -> usize {
    ((u64::from(bits) * bound as u64) >> 32) as usize
}

impl Shuffler {
    pub fn new(bases: &[Base], seed: u64) -> Self {
        let mut starts = [0; VERTICES + 1];
        for edge in bases.windows(2) {
            starts[edge[0] as usize + 1] += 1;
        }
        for vertex in 0..VERTICES {
            starts[vertex + 1] += starts[vertex];
        }
        let (mut ends, mut followers) = (starts, vec![0; starts[VERTICES]]);
        for edge in bases.windows(2) {
            followers[ends[edge[0] as usize]] = edge[1];
            ends[edge[0] as usize] += 1;
        }
        Self {
            length: bases.len(),
            first: bases.first().copied().unwrap_or_default(),
            last: bases.last().copied().unwrap_or_default(),
            starts,
            followers: std::array::from_fn(|_| followers.clone()),
            made: vec![0; PATHS * bases.len()],
            taken: PATHS,
            random: Xoshiro256PlusPlus::seed_from_u64(xxh3_64_with_seed(bases, seed)),
        }
    }

    /// The next shuffle of the series.
    pub fn draw(&mut self) -> &[Base] {
        if self.taken == PATHS {
            (0..PATHS).for_each(|path| self.reserve_exits(path));
            self.walk();
            self.taken = 0;
        }
        self.taken += 1;
        &self.made[(self.taken - 1) * self.length..][..self.length]
    }

    /// Moves each letter's last exit to the front of its followers.
    fn reserve_exits(&mut self, path: usize) {
        let (starts, followers) = (&self.starts, &mut self.followers[path]);
        let mut exit = |vertex: usize, followers: &mut [Base]| {
            let edges = &mut followers[starts[vertex]..starts[vertex + 1]];
            edges.swap(0, below(self.random.next_u32(), edges.len()));
            edges[0] as usize
        };
        let mut joined = 1u8 << self.last;
        for origin in (0..VERTICES).filter(|&vertex| starts[vertex] < starts[vertex + 1]) {
            if origin == self.last as usize {
                exit(origin, followers);
            }
            // Coming back to a letter overwrites its exit, which erases the loop.
            let mut vertex = origin;
            while joined & 1 << vertex == 0 {
                vertex = exit(vertex, followers);
            }
            vertex = origin;
            while joined & 1 << vertex == 0 {
                joined |= 1 << vertex;
                vertex = followers[starts[vertex]] as usize;
            }
        }
    }

    /// Follows a random unused edge at each step, and the reserved one when no other is left.
    /// Used edges are swapped to the back, so the lists need no refill.
    fn walk(&mut self) {
        let (length, starts) = (self.length, self.starts);
        let mut ends = [std::array::from_fn::<_, VERTICES, _>(|vertex| starts[vertex + 1]); PATHS];
        let mut at = [self.first; PATHS];
        let followers = self.followers.each_mut().map(Vec::as_mut_slice);
        let (made, mut random) = (self.made.as_mut_slice(), self.random.clone());
        for shuffle in made.chunks_exact_mut(length.max(1)) {
            shuffle[0] = self.first;
        }
        for position in 1..length {
            let bits: [u32; PATHS] = bytemuck::cast([random.next_u64(), random.next_u64()]);
            for path in 0..PATHS {
                let vertex = at[path] as usize;
                let back = ends[path][vertex] - 1;
                let chosen = back - below(bits[path], back - starts[vertex]);
                ends[path][vertex] = back;
                at[path] = followers[path][chosen];
                followers[path].swap(chosen, back);
                made[path * length + position] = at[path];
            }
        }
        self.random = random;
    }
}
