//! Small-RNA reads, from files as sequenced to the evidence for a gene and its counts.
//!
//! 1. Each [`Library`] is read, trimmed as its [`Kit`] requires, and collapsed into [`Tag`]s.
//! 2. The tags of all libraries form one [`Index`]. A [`Search`] streams the genome past it.
//! 3. [`Placed`] gathers how well and how often each tag fits, and the sequence around stacks.
//! 4. Tags are laid on that sequence again, for the [`Evidence`] of a stack or to [`count`] a gene.

mod adapter;
mod collapsed;
mod count;
mod evidence;
mod index;
mod kit;
mod library;
mod pile;
mod placed;
mod records;
mod search;
mod tag;

pub use count::{ArmSite, Fates, Isomir, count, fates};
pub use evidence::{Evidence, Examiner, Hairpin, Measures};
pub use index::Index;
pub use kit::{Kit, Trimming};
pub use library::{Library, MAX_INSERT, Options, Run, inserts};
pub use pile::{Pile, Read};
pub use placed::{Placed, Window};
pub use search::{MARGIN, MAX_PLACES, Search};
pub use tag::{Fit, Tag};
