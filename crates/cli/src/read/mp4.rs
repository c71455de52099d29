//! Keeps `qtdemux` from dropping the last packet of an MP4 file's audio.
//!
//! It stops at the movie's duration, but counts the encoder's delay toward it, and no seek can move
//! the stop further. So it is shown a longer movie, and the edit list alone ends the track.

use gst::prelude::*;

/// Alters the `moov` box as it is read from `source`. The file is not touched.
pub fn keep_last_packet(source: &gst::Pad) {
    source.add_probe(gst::PadProbeType::PULL | gst::PadProbeType::BUFFER, |_, info| {
        if let Some(buffer) = info.buffer_mut()
            && let Ok(mut bytes) = buffer.make_mut().map_writable()
        {
            add_a_second(&mut bytes);
        }
        gst::PadProbeReturn::Ok
    });
}

fn add_a_second(moov: &mut [u8]) -> Option<()> {
    let is_movie = moov.get(4..8)? == b"moov" && moov.get(12..16)? == b"mvhd";
    if !is_movie || !moov.windows(4).any(|name| name == b"elst") {
        return None;
    }
    // Version 1 of the header has 64-bit times, and the duration's lower half is enough.
    let (timescale, duration) = if *moov.get(16)? == 0 { (28, 32) } else { (36, 44) };
    let field = |offset| Some(u32::from_be_bytes(*moov.get(offset..)?.first_chunk()?));
    // A fragmented file has no duration here, and so no stop.
    let longer = field(duration).filter(|&ticks| ticks > 0)?.checked_add(field(timescale)?)?;
    moov[duration..][..4].copy_from_slice(&longer.to_be_bytes());
    Some(())
}
