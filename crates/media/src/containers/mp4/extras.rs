//! The boxes that hold tags, some of which `qtdemux` passes over, such as a location.

use std::collections::BTreeSet;
use std::io;

use super::boxes::{Name, children, header};
use super::index::FIRST_BOXES;
use crate::containers::Window;

const MOST_BYTES: u64 = 256 << 20;

fn note(name: Name, body: &[u8], depth: usize, found: &mut BTreeSet<String>) {
    let mut enter =
        |body| children(body).for_each(|(name, body)| note(name, body, depth + 1, found));
    match &name {
        b"moov" | b"trak" if depth < 2 => enter(body),
        b"udta" | b"meta" | b"uuid" => {
            // Muxers leave a list with no items, in a `meta` that may begin with a version.
            let is_blank = |body: &[u8]| {
                let mut parts = children(body.strip_prefix(&[0; 4]).unwrap_or(body));
                parts.all(|(name, items)| name == *b"hdlr" || items.is_empty())
            };
            let has_tags = match &name {
                b"udta" => children(body).any(|(name, body)| name != *b"meta" || !is_blank(body)),
                b"meta" => !is_blank(body),
                _ => true,
            };
            found.extend(has_tags.then(|| format!("{} box", name.escape_ascii())));
        }
        _ => {}
    }
}

/// None, unless `bytes` are MP4 or QuickTime.
pub fn extra_boxes(bytes: &Window) -> io::Result<BTreeSet<String>> {
    let (mut found, mut offset) = (BTreeSet::new(), 0);
    let is_mp4 = bytes.at::<4>(4).is_some_and(|name| FIRST_BOXES.contains(&&name));
    while is_mp4
        && let Some((name, body)) =
            header(&bytes.read(offset, 32)?, bytes.size().saturating_sub(offset))
    {
        let length = if name == *b"mdat" { 0 } else { MOST_BYTES.min(body.end - body.start) };
        note(name, &bytes.read(offset + body.start, length)?, 0, &mut found);
        offset = offset.saturating_add(body.end);
    }
    Ok(found)
}
