//! The published models that redaction needs.

use speech_privacy_infer::published::{Published, PublishedFile, WHISPER_BASE};

const WHISPER: (&str, &str) = (WHISPER_BASE.repository, WHISPER_BASE.revision);
const TAGGER: (&str, &str) = ("dslim/distilbert-NER", "dfa2838a127384aabb82ed7719e16dab84c42a2a");
const PYANNOTE: (&str, &str) =
    ("onnx-community/pyannote-segmentation-3.0", "733a93b6473d019a773298e08cefa686894b1854");

const fn file(
    (repository, revision): (&'static str, &'static str),
    path: &'static str,
    bytes: u64,
    sha256: &'static str,
) -> PublishedFile {
    PublishedFile { repository, revision, path, bytes, sha256 }
}

pub(crate) const WHISPER_WEIGHTS: PublishedFile = WHISPER_BASE;
pub(crate) const WHISPER_TOKENS: PublishedFile = file(
    WHISPER,
    "vocab.json",
    835_550,
    "8f680bba319e01a653d2e8a5dbc17a9157179e0576e6ce74ce0c06356c6e24f9",
);
pub(crate) const TAGGER_WEIGHTS: PublishedFile = file(
    TAGGER,
    "model.safetensors",
    260_803_668,
    "235ecd699f650ca36513b122d11ce5a80339be1388f06c33c2278368b99914e1",
);
pub(crate) const TAGGER_TOKENS: PublishedFile = file(
    TAGGER,
    "vocab.txt",
    213_450,
    "eeaa9875b23b04b4c54ef759d03db9d1ba1554838f8fb26c5d96fa551df93d02",
);
pub(crate) const SEGMENTATION: PublishedFile = file(
    PYANNOTE,
    "onnx/model.onnx",
    5_986_908,
    "057ee564753071c0b09b5b611648b50ac188d50846bff5f01e9f7bbf1591ea25",
);

/// Whisper-base (Radford et al.), and the segmentation that says where it should have heard words.
pub const WORDS: Published = Published {
    name: "words",
    purpose: "recognition, for --redact, scan, check and speechredact",
    licence: "MIT",
    files: &[WHISPER_WEIGHTS, WHISPER_TOKENS, SEGMENTATION],
};

/// DistilBERT (Sanh et al.), as David S. Lim tuned it on CoNLL-2003.
pub const NAMES: Published = Published {
    name: "names",
    purpose: "finding people, places and organizations, for --redact names",
    licence: "Apache-2.0",
    files: &[TAGGER_WEIGHTS, TAGGER_TOKENS],
};

/// pyannote's segmentation 3.0 (Plaquet and Bredin).
pub const SPEAKERS: Published = Published {
    name: "speakers",
    purpose: "telling talkers apart, for --speakers and scan",
    licence: "MIT",
    files: &[SEGMENTATION],
};
