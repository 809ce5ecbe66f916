//! One line of BED, GFF3, GTF or RepeatMasker's `.out`.
//!
//! Strict parsers refuse too many real downloads, and only a place and a label are needed here.

use std::borrow::Cow;
use std::ops::Range;

use percent_encoding::percent_decode;

/// No format has anything of use further along.
const FIELDS: usize = 11;
/// NCBI and Ensembl describe each whole sequence by a feature of one of these types.
const WHOLE_SEQUENCE: [&str; 7] = [
    "region",
    "chromosome",
    "scaffold",
    "supercontig",
    "contig",
    "primary_assembly",
    "databank_entry",
];
/// The attributes that can name a feature, best first.
const NAME_KEYS: [&str; 7] = [
    "gene_name",
    "gene",
    "Name",
    "gene_id",
    "Target",
    "Parent",
    "ID",
];

#[derive(Debug, thiserror::Error)]
pub enum BadLine {
    #[error("expected BED (name, start and end), GFF3, GTF or RepeatMasker's .out, found {0:?}")]
    Unknown(String),
    #[error("{0} to {1} is not an interval")]
    Backwards(usize, usize),
    #[error(
        "this is not BED, whose fifth column is a score and sixth a strand; \
         if it is tRNAscan-SE's table, give the file that its --bed option writes"
    )]
    OtherTable,
}

enum Label<'a> {
    Plain { kind: &'a [u8], name: &'a [u8] },
    Attributes { kind: &'a [u8], text: &'a [u8] },
}

pub struct Line<'a> {
    pub seqid: Cow<'a, [u8]>,
    /// Counted from 0, and not empty.
    pub span: Range<usize>,
    label: Label<'a>,
}

impl<'a> Line<'a> {
    /// `None` for a line with no feature: a header, a comment, or an interval of no length.
    pub fn parse(text: &'a [u8]) -> Result<Option<Self>, BadLine> {
        let text = text.strip_prefix(b"\xef\xbb\xbf").unwrap_or(text);
        let text = text.trim_ascii();
        if text.starts_with(b"#") || text.starts_with(b"\"#") {
            return Ok(None);
        }
        // Spreadsheets also save with commas or semicolons.
        for delimiter in *b"\t ,;" {
            let fields = split(text, delimiter);
            // Between tabs, a space or a comma may be grouping a number's digits.
            if (delimiter == b'\t' || memchr::memchr_iter(b'\t', text).nth(1).is_none())
                && let Some(line) = Self::from_fields(fields)?
            {
                return Ok(Some(line).filter(|line| !line.span.is_empty()));
            } else if is_header(fields) {
                return Ok(None);
            }
        }
        let opening = String::from_utf8_lossy(&text[..text.len().min(60)]);
        Err(BadLine::Unknown(opening.into()))
    }

    fn from_fields(fields: [&'a [u8]; FIELDS]) -> Result<Option<Self>, BadLine> {
        let span = |from: usize, to: usize, origin: usize| match from.checked_sub(origin) {
            Some(start) if start <= to => Ok(start..to),
            _ => Err(BadLine::Backwards(from, to)),
        };
        let numbers = |at: usize| Some((position(fields[at])?, position(fields[at + 1])?));
        let (seqid, span, label) = if fields[7].starts_with(b"(")
            && matches!(fields[8], b"+" | b"C")
            && let Some((first, last)) = numbers(5)
        {
            let (kind, name) = (fields[10], fields[9]);
            let label = Label::Plain { kind, name };
            (fields[4].into(), span(first, last, 1)?, label)
        } else if let Some((start, end)) = numbers(1) {
            let [name, score, strand] = [fields[3], fields[4], fields[5]];
            // A number where the name belongs may be the true end, with the columns shifted.
            let is_word = |field: &[u8]| field.first().is_some_and(u8::is_ascii_alphabetic);
            if is_word(score) && !strand.is_empty() && !is_strand(strand) && numbers(2).is_some() {
                return Err(BadLine::OtherTable);
            }
            let name = if name == b"." { b"" } else { name };
            let label = Label::Plain { kind: b"", name };
            (fields[0].into(), span(start, end, 0)?, label)
        } else if is_strand(fields[6])
            && let Some((first, last)) = numbers(3)
        {
            let (kind, text) = (fields[2], fields[8]);
            let whole = first == 1 && WHOLE_SEQUENCE.iter().any(|each| each.as_bytes() == kind);
            let span = if whole { 0..0 } else { span(first, last, 1)? };
            let label = Label::Attributes { kind, text };
            (percent_decode(fields[0]).into(), span, label)
        } else {
            return Ok(None);
        };
        Ok(Some(Self { seqid, span, label }))
    }

    /// Appends the feature's kind, a tab and its name. Either may be empty.
    pub fn label(&self, out: &mut Vec<u8>) {
        let (Label::Plain { kind, .. } | Label::Attributes { kind, .. }) = self.label;
        out.extend_from_slice(kind);
        out.push(b'\t');
        match self.label {
            Label::Plain { name, .. } => out.extend_from_slice(name),
            Label::Attributes { text, .. } => out.extend(percent_decode(name_in(text))),
        }
    }
}

/// The first fields, unquoted; the missing ones are empty. A space stands for any white space.
fn split(text: &[u8], delimiter: u8) -> [&[u8]; FIELDS] {
    let mut fields = [&text[..0]; FIELDS];
    let mut rest = text;
    for field in &mut fields {
        let end = match delimiter {
            b' ' => memchr::memchr2(b' ', b'\t', rest),
            _ => memchr::memchr(delimiter, rest),
        };
        *field = unquoted(&rest[..end.unwrap_or(rest.len())]);
        let Some(end) = end else { break };
        rest = &rest[end + 1..];
        if delimiter == b' ' {
            rest = rest.trim_ascii_start();
        }
    }
    fields
}

fn unquoted(field: &[u8]) -> &[u8] {
    match field.trim_ascii() {
        [b'"', inside @ .., b'"'] => inside,
        plain => plain,
    }
}

fn is_strand(field: &[u8]) -> bool {
    matches!(field, b"+" | b"-" | b"." | b"?")
}

/// A whole number, which R may write as `1e+05` and pandas as `100.0`.
fn position(field: &[u8]) -> Option<usize> {
    if (1..19).contains(&field.len()) && field.iter().all(u8::is_ascii_digit) {
        return Some((field.iter()).fold(0, |sum, digit| 10 * sum + usize::from(digit - b'0')));
    }
    // `1.000` could be a thousand.
    if !field.ends_with(b".0") && !field.contains(&b'+') {
        return None;
    }
    let value: f64 = str::from_utf8(field).ok()?.parse().ok()?;
    (value.fract() == 0.0 && (0.0..1e18).contains(&value)).then_some(value as usize)
}

/// Whether these are column names, or a line that a browser or RepeatMasker puts first.
fn is_header(fields: [&[u8]; FIELDS]) -> bool {
    let lower = fields.map(|field| String::from_utf8_lossy(field).to_lowercase());
    let names_ends = |at: usize| {
        let has = |at: usize, words: [&str; 2]| words.iter().any(|word| lower[at].contains(word));
        has(at, ["start", "begin"]) && has(at + 1, ["end", "stop"])
    };
    names_ends(1)
        || names_ends(3)
        || fields.iter().all(|field| field.is_empty())
        || matches!(
            [&*lower[0], &*lower[1], &*lower[2]],
            ["track" | "browser", ..]
                | ["sw" | "bit", "perc", _]
                | ["score", "div.", _]
                | ["there", "were", "no"]
        )
}

/// The best name among GFF3's `key=value` or GTF's `key "value"` pairs.
fn name_in(attributes: &[u8]) -> &[u8] {
    let ranked = attributes.split(|&byte| byte == b';').filter_map(|pair| {
        let pair = pair.trim_ascii();
        let (key, value) = pair.split_at(memchr::memchr2(b'=', b' ', pair)?);
        let rank = NAME_KEYS.iter().position(|each| each.as_bytes() == key)?;
        let mut value = &value[1..];
        if key == b"Target" {
            // Its positions follow.
            value = &value[..memchr::memchr(b' ', value).unwrap_or(value.len())];
        }
        let value = unquoted(value);
        Some((rank, value.strip_prefix(b"Motif:").unwrap_or(value)))
    });
    ranked.min().map_or(b"", |(_, name)| name)
}
