//! The features of a BED, GFF3, GTF or RepeatMasker file, by where they lie.

mod line;

use std::ops::Range;

use indexmap::{IndexMap, IndexSet};

use super::Source;
use crate::Result;
use crate::parallel::Workers;
use line::Line;

const MAX_LINE_BYTES: usize = 1 << 24;
/// A search passes over this many features at once, if none of them reaches far enough.
const BLOCK: usize = 256;

/// Packed, as a repeat annotation has millions.
#[derive(Clone, Copy)]
#[repr(C, packed(4))]
struct Feature {
    start: usize,
    end: usize,
    label: u32,
}

/// One sequence's features, sorted by start, and the furthest end in each block of them.
#[derive(Default)]
struct Track {
    features: Vec<Feature>,
    reach: Vec<usize>,
}

#[derive(Default)]
pub struct Intervals {
    tracks: IndexMap<Vec<u8>, Track>,
    /// A kind, a tab and a name.
    labels: IndexSet<Box<[u8]>>,
}

impl Intervals {
    /// Each line may be in any of the formats. Labels are kept only if asked for.
    pub fn read(mut source: Source, labelled: bool, workers: &Workers) -> Result<Self> {
        let mut intervals = Self::default();
        let (mut text, mut label, mut track) = (Vec::new(), Vec::new(), 0);
        let (mut number, mut in_sequences) = (0, false);
        while read_line(&mut source, &mut text, &mut number, workers)? {
            in_sequences =
                text.starts_with(b"##FASTA") || in_sequences && !text.starts_with(b"##gff-version");
            if in_sequences {
                continue;
            }
            let Some(line) = Line::parse(&text).map_err(|fault| source.error(number, fault))?
            else {
                continue;
            };
            let tracks = &mut intervals.tracks;
            if (tracks.get_index(track)).is_none_or(|(name, _)| *name != *line.seqid) {
                let entry = tracks.entry(line.seqid.to_vec());
                track = entry.index();
                entry.or_default();
            }
            label.clear();
            if labelled {
                line.label(&mut label);
            }
            let labels = &mut intervals.labels;
            let known = labels.get_index_of(label.as_slice());
            let label = known.unwrap_or_else(|| labels.insert_full(label[..].into()).0) as u32;
            let Range { start, end } = line.span;
            tracks[track].features.push(Feature { start, end, label });
        }
        for Track { features, reach } in intervals.tracks.values_mut() {
            features.sort_unstable_by_key(|feature| (feature.start, feature.end, feature.label));
            features.shrink_to_fit();
            let furthest = |block: &[Feature]| block.iter().map(|feature| feature.end).max();
            *reach = features.chunks(BLOCK).filter_map(furthest).collect();
        }
        Ok(intervals)
    }

    /// The sequences that have features, in the order of the file.
    pub fn names(&self) -> impl Iterator<Item = &[u8]> {
        self.tracks.keys().map(Vec::as_slice)
    }

    /// A sequence's features, by start.
    pub fn spans(&self, name: &[u8]) -> impl Iterator<Item = Range<usize>> {
        let features = self.tracks.get(name).map(|track| &track.features);
        (features.into_iter().flatten()).map(|feature| feature.start..feature.end)
    }

    /// The kind and name of the features that share a base with `span`, each once, by start.
    pub fn touching(&self, name: &[u8], span: Range<usize>) -> Vec<(&[u8], &[u8])> {
        let Some(Track { features, reach }) = self.tracks.get(name) else {
            return Vec::new();
        };
        let before = &features[..features.partition_point(|feature| feature.start < span.end)];
        let labels: IndexSet<u32> = (before.chunks(BLOCK).zip(reach))
            .filter(|&(_, &reach)| reach > span.start)
            .flat_map(|(block, _)| block)
            .filter(|feature| feature.end > span.start)
            .map(|feature| feature.label)
            .collect();
        let split = |index| {
            let mut parts = self.labels[index as usize].splitn(2, |&byte| byte == b'\t');
            let kind = parts.next().unwrap_or_default();
            (kind, parts.next().unwrap_or_default())
        };
        labels.into_iter().map(split).collect()
    }

    /// A hash of the features' places.
    pub fn digest(&self) -> u64 {
        let mut hasher = xxhash_rust::xxh3::Xxh3::new();
        for name in self.names() {
            hasher.update(name);
            for span in self.spans(name) {
                hasher.update(bytemuck::bytes_of(&[span.start, span.end]));
            }
        }
        hasher.digest()
    }
}

/// Fills `line` with the next one, if there is one, and counts it. It may end in LF, CRLF or CR.
fn read_line(
    source: &mut Source,
    line: &mut Vec<u8>,
    number: &mut u64,
    workers: &Workers,
) -> Result<bool> {
    line.clear();
    *number += 1;
    loop {
        let text = source.peek(*number, workers)?;
        let end = memchr::memchr2(b'\n', b'\r', text);
        let (used, ending) = (end.unwrap_or(text.len()), end.map(|end| text[end]));
        line.extend_from_slice(&text[..used]);
        source.consume(used + usize::from(end.is_some()));
        if line.len() > MAX_LINE_BYTES {
            return Err(source.error(*number, "the line is too long to be an interval"));
        }
        if ending == Some(b'\r') && source.peek(*number, workers)?.starts_with(b"\n") {
            source.consume(1);
        }
        if end.is_some() || used == 0 {
            return Ok(end.is_some() || !line.is_empty());
        }
    }
}

/// The same bases as sorted, disjoint ranges.
pub fn union(mut spans: Vec<Range<usize>>) -> Vec<Range<usize>> {
    spans.sort_by_key(|span| span.start);
    spans.dedup_by(|next, last| {
        let joins = next.start <= last.end;
        last.end = last.end.max(if joins { next.end } else { 0 });
        joins
    });
    spans
}

/// Those of the sorted, disjoint `spans` that share a base with `range`.
pub fn overlapping<'a>(spans: &'a [Range<usize>], range: &Range<usize>) -> &'a [Range<usize>] {
    let later = &spans[spans.partition_point(|span| span.end <= range.start)..];
    &later[..later.partition_point(|span| span.start < range.end)]
}

/// What is left of `spans` outside `holes`. Each list is sorted and disjoint.
pub fn subtract(spans: &[Range<usize>], holes: &[Range<usize>]) -> Vec<Range<usize>> {
    let mut left = Vec::new();
    for span in spans {
        let mut start = span.start;
        for hole in overlapping(holes, span) {
            left.push(start..hole.start);
            start = hole.end;
        }
        left.push(start..span.end);
    }
    left.retain(|span| !span.is_empty());
    left
}
