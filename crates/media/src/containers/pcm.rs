//! WAV, AIFF and AU, whose size field is often wrong.
//!
//! A recorder that dies leaves it too small, and a program that writes to a pipe leaves a
//! placeholder. So the samples run to the end of the file, unless tags or another file follow them.

use std::collections::BTreeSet;

use anyhow::Result;

use super::mp3::after_id3_tags;
use super::part::{Container, Length, Part, ensure_reaches};
use super::window::Window;

type Decode = fn([u8; 4]) -> u32;

const ID3V1_BYTES: u64 = 128;
/// WAV's tags for PCM, float, A-law, mu-law and the extensible header: a block is one frame.
const FRAMED_FORMATS: [u16; 5] = [1, 3, 6, 7, 0xfffe];

/// The chunks that hold samples, their format, or padding.
const NEEDED: [&[u8; 4]; 8] =
    [b"fmt ", b"fact", b"ds64", b"data", b"JUNK", b"COMM", b"SSND", b"FVER"];

/// Each chunk's name, and the offset and the size of its body.
fn chunks(bytes: &Window, decode: Decode) -> impl Iterator<Item = ([u8; 4], u64, u64)> {
    let at = move |offset: u64| {
        Some((bytes.at(offset)?, offset + 8, decode(bytes.at(offset + 4)?).into()))
    };
    std::iter::successors(at(12), move |&(_, body, size): &(_, u64, u64)| {
        at(body + size.next_multiple_of(2))
    })
}

fn chunk(bytes: &Window, name: &[u8; 4], decode: Decode) -> Option<(u64, u64)> {
    chunks(bytes, decode).find(|chunk| chunk.0 == *name).map(|(_, body, size)| (body, size))
}

/// The other chunks of a WAV or AIFF file, such as `bext`, most of which GStreamer passes over.
pub fn extra_chunks(bytes: &Window) -> BTreeSet<String> {
    let decode =
        if bytes.at(0) == Some(*b"FORM") { u32::from_be_bytes } else { u32::from_le_bytes };
    let all = chunks(bytes, decode).take_while(|chunk| starts_file(bytes, 0) && chunk.0.is_ascii());
    // An empty list holds only its own type.
    let extra = all.filter(|(name, _, size)| !NEEDED.contains(&name) && *size > 4);
    extra.map(|(name, ..)| format!("{} chunk", name.trim_ascii().escape_ascii())).collect()
}

fn starts_file(bytes: &Window, offset: u64) -> bool {
    let Some(start) = bytes.at::<12>(offset) else { return false };
    matches!(
        (&start[..4], &start[8..]),
        (b"RIFF" | b"RF64", b"WAVE") | (b"FORM", b"AIFF" | b"AIFC")
    ) || start.starts_with(b".snd\0\0")
}

/// If only chunks, tags and zeros follow `offset`: where they end, at the next file or the end.
fn end_of_trailer(bytes: &Window, mut offset: u64, decode: Decode) -> Result<Option<u64>> {
    loop {
        // Not every program pads a chunk of odd size.
        let Some(filled) = bytes.find(offset, |&[byte]| byte != 0)? else {
            return Ok(Some(bytes.size()));
        };
        offset = after_id3_tags(bytes, filled);
        let Some(header) = bytes.at::<8>(offset).filter(|header| header != b"APETAGEX") else {
            return Ok((offset <= bytes.size()).then_some(bytes.size()));
        };
        let (name, size) = (&header[..4], header.last_chunk().map_or(0, |&size| decode(size)));
        let end = offset + 8 + u64::from(size);
        if starts_file(bytes, offset) {
            return Ok(Some(offset));
        } else if name.iter().all(|byte| (b' '..=b'~').contains(byte)) && end <= bytes.size() {
            offset = end;
        } else if name.starts_with(b"TAG") {
            offset += ID3V1_BYTES;
        } else if offset == filled {
            return Ok((name == b"LIST").then_some(bytes.size()));
        }
    }
}

/// Where the samples that are said to be `size` bytes from `start` truly end, and the next part.
fn extent(bytes: &Window, start: u64, size: u64, decode: Decode) -> Result<(u64, Option<u64>)> {
    let (end, whole) = (start.saturating_add(size), bytes.size());
    if end > whole {
        let is_placeholder = matches!(size, 0x7e00_0000..=0x8000_0000 | 0xffff_0000..=0xffff_ffff);
        // Some programs count their own header among the samples.
        if !is_placeholder && size > whole || start > whole {
            ensure_reaches(bytes, end)?;
        }
        return Ok((whole, None));
    }
    let is_silence = size == 0 && bytes.find(end, |&[byte]| byte != 0)?.is_none();
    Ok(match end_of_trailer(bytes, end, decode)? {
        Some(next) if !is_silence => (end, Some(next).filter(|&next| next < whole)),
        _ => (whole, None),
    })
}

pub fn wav(bytes: &Window) -> Result<Option<Part>> {
    let decode = u32::from_le_bytes;
    let data = chunk(bytes, b"data", decode).filter(|_| starts_file(bytes, 0));
    let Some((start, size)) = data else { return Ok(None) };
    let long_size = chunk(bytes, b"ds64", decode)
        .filter(|_| size == u64::from(u32::MAX))
        .and_then(|(sizes, _)| bytes.at(sizes + 8).map(u64::from_le_bytes));
    let (end, next) = extent(bytes, start, long_size.unwrap_or(size), decode)?;
    let frames = chunk(bytes, b"fmt ", decode).and_then(|(format, _)| {
        let field = |offset| bytes.at(format + offset).map(u16::from_le_bytes);
        (end - start)
            .checked_div(field(12)?.into())
            .filter(|_| field(0).is_some_and(|tag| FRAMED_FORMATS.contains(&tag)))
    });
    let part = Part::new(bytes, next, Container::Other, Length::Frames(frames.unwrap_or(0)));
    // To `wavparse`, a size of 0 means all that follows.
    Ok(Some(Part { bytes: bytes.slice(0..end).patched(start - 4, &[0; 4]), ..part }))
}

pub fn aiff(bytes: &Window) -> Result<Option<Part>> {
    let decode = u32::from_be_bytes;
    let Some((start, size)) = chunk(bytes, b"SSND", decode) else { return Ok(None) };
    // The size counts two fields before the samples.
    let (end, next) = extent(bytes, start + 8, size.saturating_sub(8), decode)?;
    let frames = chunk(bytes, b"COMM", decode).and_then(|(common, _)| bytes.u32_at(common + 2));
    let frames = frames.filter(|_| end == start + size).unwrap_or(0);
    let mut part = Part::new(bytes, next, Container::Aiff, Length::Frames(frames.into()));
    let size = u32::try_from(end - start).map_err(|_| anyhow::anyhow!("it is AIFF over 4 GiB"))?;
    part.bytes = part.bytes.patched(start - 4, &size.to_be_bytes());
    Ok(Some(part))
}

pub fn au(bytes: &Window) -> Result<Option<Part>> {
    let Some((start @ 24.., size)) = bytes.u32_at(4).zip(bytes.u32_at(8)) else { return Ok(None) };
    let (end, next) = extent(bytes, start.into(), size.into(), u32::from_be_bytes)?;
    let part = Part::new(bytes, next, Container::Other, Length::Unknown);
    Ok(Some(Part { bytes: bytes.slice(0..end).patched(8, &[0xff; 4]), ..part }))
}
