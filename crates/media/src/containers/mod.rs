//! The bytes of containers, read and rewritten without GStreamer.
//!
//! Its demuxers take an early end for a normal one, trust a stale size, and stop at the end of the
//! first of two joined files. So each format's `part` finds what they are shown, and what they must
//! give. Its muxers write dates and random ids, and drop a rotation, which each `tidy` mends.

mod flac;
#[cfg(test)]
mod fuzz;
pub mod matroska;
mod mp3;
pub mod mp4;
pub mod ogg;
mod part;
mod pcm;
mod sphere;
mod window;

use std::fs::File;

use anyhow::{Result, ensure};
use gst::ClockTime;

pub use self::part::{Container, Length, Part, RawSamples, SLACK, time_of};
pub use self::pcm::extra_chunks;
pub use self::window::Window;

fn first_part(bytes: &Window) -> Result<Part> {
    let start = mp3::after_id3_tags(bytes, 0);
    let untagged = &bytes.slice(start..u64::MAX);
    let mut part = match &untagged.at::<8>(0).unwrap_or_default() {
        [b'R', b'I', b'F', b'F', ..] | [b'R', b'F', b'6', b'4', ..] => pcm::wav(untagged)?,
        [b'F', b'O', b'R', b'M', ..] => pcm::aiff(untagged)?,
        [b'.', b's', b'n', b'd', ..] => pcm::au(untagged)?,
        b"NIST_1A\n" => Some(sphere::part(untagged)?),
        [b'O', b'g', b'g', b'S', ..] => Some(ogg::part(untagged)?),
        [0x1a, 0x45, 0xdf, 0xa3, ..] => Some(matroska::part(untagged)?),
        [b'f', b'L', b'a', b'C', ..] => Some(flac::part(untagged)?),
        [_, _, _, _, name @ ..] if mp4::FIRST_BOXES.contains(&name) => Some(mp4::part(untagged)?),
        _ => None,
    };
    if let Some(Part { next: Some(next), .. }) = &mut part {
        *next += start;
    }
    let length = || mp3::xing_length(untagged).unwrap_or(Length::Unknown);
    Ok(part.unwrap_or_else(|| Part::new(bytes, None, Container::Other, length())))
}

/// At least one. Fails if the file has fewer bytes than it says.
pub fn parts_of(file: &File) -> Result<Vec<Part>> {
    let (mut rest, mut parts) = (Some(Window::whole(file)?), Vec::new());
    while let Some(bytes) = rest {
        let part = first_part(&bytes)?;
        rest = part.next.map(|next| bytes.slice(next..u64::MAX));
        parts.push(part);
    }
    Ok(parts)
}

/// Fails if a track of the result in `file` is shorter than the frames and rate that it was given.
pub fn ensure_lasts(file: &File, tracks: &[(u64, u32)]) -> Result<()> {
    let length = parts_of(file)?.swap_remove(0).length;
    for (track, &(frames, rate_hz)) in tracks.iter().enumerate() {
        let found = match &length {
            Length::Frames(frames) => time_of(*frames, rate_hz.into()),
            Length::Tracks(tracks) => tracks.get(track).map_or(ClockTime::ZERO, |track| track.end),
            Length::Unknown | Length::Padded { .. } => continue,
        };
        let given = time_of(frames, rate_hz.into());
        ensure!(found >= given.saturating_sub(SLACK), "only {found:.2} of {given:.2} was written");
    }
    Ok(())
}
