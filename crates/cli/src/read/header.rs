//! How long a file says that it is. GStreamer's demuxers take an early end for a normal one.

use std::fs::File;
use std::ops::Range;
use std::os::unix::fs::FileExt;

use anyhow::{Result, ensure};

/// What every MP3 decoder adds to the encoder's delay, in frames.
const MP3_DECODER_DELAY: u64 = 529;

#[derive(Debug, Clone)]
pub enum Length {
    /// The file has at least this many bytes.
    Bytes(u64),
    /// It decodes to at least this many frames.
    Frames(u64),
    /// It decodes to `coded` frames, and those outside `recorded` are the codec's padding.
    Padded { coded: u64, recorded: Range<u64> },
}

/// Fails if the file has fewer bytes than it says.
pub fn ensure_whole(file: &File) -> Result<()> {
    if let Some(Length::Bytes(declared)) = declared_length(file) {
        let size = file.metadata()?.len();
        ensure!(size >= declared, "it is truncated: {size} of {declared} bytes are there");
    }
    Ok(())
}

/// `None` if the format, or the program that wrote the file, states no length.
pub fn declared_length(file: &File) -> Option<Length> {
    let bytes = Bytes(file);
    let start = bytes.after_id3_tags();
    match &bytes.at::<8>(start)? {
        [b'R', b'I', b'F', b'F', ..] => bytes.chunk_end(b"data", u32::from_le_bytes),
        [b'F', b'O', b'R', b'M', ..] => bytes.chunk_end(b"SSND", u32::from_be_bytes),
        [b'R', b'F', b'6', b'4', ..] => Some(Length::Bytes(u64::from_le_bytes(bytes.at(20)?))),
        [b'.', b's', b'n', b'd', ..] => end_of(bytes.u32_at(4)?.into(), bytes.u32_at(8)?),
        [b'O', b'g', b'g', b'S', ..] => Some(bytes.ogg_end()),
        [_, _, _, _, b'f', b't', b'y', b'p'] => bytes.mp4_end(),
        [0x1a, 0x45, 0xdf, 0xa3, ..] => bytes.matroska_end(),
        [b'f', b'L', b'a', b'C', ..] => {
            Some(Length::Frames(u64::from_be_bytes(bytes.at(start + 18)?) & ((1 << 36) - 1)))
        }
        [0xff, 0xe0..=0xff, ..] => bytes.xing_length(start),
        _ => None,
    }
}

/// A program that writes to a pipe cannot go back, and leaves a size of about 2 or 4 GiB.
fn end_of(start: u64, size: u32) -> Option<Length> {
    let is_placeholder = matches!(size, 0x7e00_0000..=0x8000_0000 | 0xffff_0000..);
    (!is_placeholder).then(|| Length::Bytes(start + u64::from(size)))
}

struct Bytes<'a>(&'a File);

impl Bytes<'_> {
    fn at<const N: usize>(&self, offset: u64) -> Option<[u8; N]> {
        let mut bytes = [0; N];
        self.0.read_exact_at(&mut bytes, offset).ok().map(|()| bytes)
    }

    fn u32_at(&self, offset: u64) -> Option<u32> {
        self.at(offset).map(u32::from_be_bytes)
    }

    fn after_id3_tags(&self) -> u64 {
        let mut offset = 0;
        while let Some([b'I', b'D', b'3', _, _, flags, size @ ..]) = self.at::<10>(offset) {
            let footer = if flags & 0x10 == 0 { 0 } else { 10 };
            offset += 10 + footer + size.iter().fold(0, |sum, &part| sum << 7 | u64::from(part));
        }
        offset
    }

    /// The end of a chunk of a WAV or AIFF file.
    fn chunk_end(&self, name: &[u8; 4], decode: fn([u8; 4]) -> u32) -> Option<Length> {
        let mut offset = 12;
        loop {
            let size = decode(self.at(offset + 4)?);
            if self.at(offset)? == *name {
                return end_of(offset + 8, size);
            }
            offset += 8 + u64::from(size).next_multiple_of(2);
        }
    }

    /// The end of the last page. Recordings of a broadcast never mark a page as the final one.
    fn ogg_end(&self) -> Length {
        let mut offset = 0;
        while self.at(offset) == Some(*b"OggS") {
            let [count] = self.at(offset + 26).unwrap_or_default();
            let sizes = &mut [0; 255][..count.into()];
            // If the table is cut short, its own end is already past the file's.
            let _ = self.0.read_exact_at(sizes, offset + 27);
            offset += 27 + sizes.iter().map(|&size| 1 + u64::from(size)).sum::<u64>();
        }
        Length::Bytes(offset)
    }

    /// The end of the last box that holds or indexes audio. Phones append all sorts after it.
    fn mp4_end(&self) -> Option<Length> {
        let (mut offset, mut end) = (0u64, None);
        while let Some(name) = self.at::<4>(offset.checked_add(4)?) {
            let size = match self.u32_at(offset)? {
                1 => u64::from_be_bytes(self.at(offset + 8)?),
                size => size.into(),
            };
            if size < 8 {
                break;
            }
            offset = offset.checked_add(size)?;
            if matches!(&name, b"mdat" | b"moov" | b"moof") {
                end = Some(Length::Bytes(offset));
            }
        }
        end
    }

    /// The end of the segment, which is the element after the EBML header.
    fn matroska_end(&self) -> Option<Length> {
        let element_end = |start: u64| {
            let raw = u64::from_be_bytes(self.at(start + 4)?);
            let width = Some(raw.leading_zeros() + 1).filter(|&width| width <= 8)?;
            let unknown = (1 << (7 * width)) - 1;
            let size = (raw >> (64 - 8 * width)) & unknown;
            (size != unknown).then(|| start + 4 + u64::from(width) + size)
        };
        element_end(element_end(0)?).map(Length::Bytes)
    }

    /// From the Xing header in an MP3 file's first frame, and the LAME tag that may follow it.
    fn xing_length(&self, start: u64) -> Option<Length> {
        let [_, version, _, mode] = self.at(start)?;
        let (frames_a_packet, side_info) = match (version & 0x18 == 0x18, mode >> 6 == 3) {
            (true, false) => (1152, 32),
            (true, true) => (1152, 17),
            (false, false) => (576, 17),
            (false, true) => (576, 9),
        };
        let xing = start + 4 + side_info;
        let fields = self.u32_at(xing + 4)?;
        if !matches!(&self.at(xing)?, b"Xing" | b"Info") || fields & 1 == 0 {
            return None;
        }
        let coded = frames_a_packet * u64::from(self.u32_at(xing + 8)?);
        let field_sizes = [4, 4, 100, 4].into_iter().enumerate();
        let present = field_sizes.filter(|(bit, _)| fields >> bit & 1 == 1);
        let lame = xing + 8 + present.map(|(_, size)| size).sum::<u64>();
        if !matches!(&self.at(lame)?, b"LAME" | b"Lavc" | b"Lavf") {
            // Some encoders count the header's own packet.
            return Some(Length::Frames(coded.saturating_sub(frames_a_packet)));
        }
        let packed = u64::from(self.u32_at(lame + 20)?);
        let (delay, padding) = (packed >> 12 & 0xfff, packed & 0xfff);
        let end = coded.saturating_sub(padding.saturating_sub(MP3_DECODER_DELAY));
        Some(Length::Padded { coded, recorded: end.min(delay + MP3_DECODER_DELAY)..end })
    }
}
