//! Rewrites the two headers of a Matroska or WebM file in their place.

use std::fs::File;
use std::os::unix::fs::FileExt;

use anyhow::{Context, Result};
use mkv_element::prelude::*;

use super::ebml::{child, children, element, header};
use crate::containers::part::MOST_HEADER_BYTES;

const UNWANTED: [VInt64; 3] = [SegmentUuid::ID, DateUtc::ID, Name::ID];

/// The offset and the body of an element of the segment.
fn find(file: &File, wanted: VInt64) -> Option<(u64, Vec<u8>)> {
    let (mut offset, mut start) = (0, [0; 12]);
    loop {
        let read = file.read_at(&mut start, offset).ok()?;
        let (id, header, size) = header(&start[..read])?;
        offset += header as u64;
        if id == wanted && size <= MOST_HEADER_BYTES {
            let mut body = vec![0; size as usize];
            return file.read_exact_at(&mut body, offset).ok().map(|()| (offset, body));
        }
        offset += if id == Segment::ID { 0 } else { size };
    }
}

/// Other elements are found by their offsets, so the room that is left is filled.
fn rewrite(file: &File, id: VInt64, change: impl FnOnce(&[u8]) -> Vec<u8>) -> Result<()> {
    let (offset, old) = find(file, id).context("a Matroska header is missing")?;
    let mut new = change(&old);
    let spare = old.len().checked_sub(new.len()).filter(|&spare| spare != 1);
    match spare.context("the picture's projection cannot be kept")? {
        0 => {}
        spare @ ..9 => new.extend(element(Void::ID, &vec![0; spare - 2])),
        spare => {
            new.push(Void::ID.as_encoded() as u8);
            new.extend(((spare as u64 - 9) | 1 << 56).to_be_bytes());
        }
    }
    new.resize(old.len(), 0);
    Ok(file.write_all_at(&new, offset)?)
}

fn wanted(body: &[u8]) -> impl Iterator<Item = (VInt64, &[u8])> {
    children(body).filter(|(id, _)| !UNWANTED.contains(id))
}

/// One random track id in 256 is a byte shorter. That moves all that follows, which `tidy` cannot mend.
pub fn has_short_uid(file: &File) -> bool {
    find(file, Tracks::ID).is_some_and(|(_, tracks)| {
        children(&tracks)
            .filter_map(|(_, track)| child::<TrackUid>(track))
            .any(|uid| uid.len() < size_of::<u64>())
    })
}

/// Pictures are turned as in `original`.
pub fn tidy(file: &File, original: &File) -> Result<()> {
    rewrite(file, Info::ID, |info| {
        wanted(info).flat_map(|(id, body)| element(id, body)).collect()
    })?;
    let (_, theirs) = find(original, Tracks::ID).context("the original's tracks cannot be read")?;
    let mut projections = children(&theirs)
        .filter_map(|(_, track)| Some(child::<Projection>(child::<Video>(track)?)));
    let mut tidy_track = |track: &[u8]| -> Vec<u8> {
        let fields = wanted(track).flat_map(|(id, body)| match id {
            TrackUid::ID => element(id, child::<TrackNumber>(track).unwrap_or(body)),
            Video::ID => {
                let projection = projections.next().flatten().map(|body| (Projection::ID, body));
                let fields =
                    children(body).filter(|&(id, _)| id != Projection::ID).chain(projection);
                element(id, &fields.flat_map(|(id, body)| element(id, body)).collect::<Vec<_>>())
            }
            _ => element(id, body),
        });
        element(TrackEntry::ID, &fields.collect::<Vec<_>>())
    };
    rewrite(file, Tracks::ID, |tracks| {
        children(tracks)
            .filter(|&(id, _)| id == TrackEntry::ID)
            .flat_map(|(_, track)| tidy_track(track))
            .collect()
    })
}
