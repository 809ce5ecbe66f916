//! Known miRNA families: fitting their profiles, and finding them in a genome.
//!
//! The library is the small side, so it is indexed and the genome is streamed. Each step of a
//! search sees only what the one before it kept:
//!
//! 1. a word of a mature miRNA, in either orientation ([`index`]);
//! 2. few mismatches to that mature, and a good score under its [`Profile`];
//! 3. a partner nearby that it could pair with ([`duplex`]);
//! 4. the rest of the profile ([`align`]), and the scanner's judge.

mod align;
mod arms;
mod duplex;
mod fit;
mod index;
mod matching;
mod profile;
mod search;

pub use arms::{Arms, Reference, find_arms};
pub use fit::{Member, fit};
pub use index::{Family, Index};
pub use matching::{Judges, Match};
pub use profile::{InvalidProfile, Profile, Scores, UNITS_PER_BIT};
pub use search::{MARGIN, Searcher};
