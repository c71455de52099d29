//! Replaces an Ogg stream's random serial number. RFC 3533 gives the fields.

use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;

const HEADER_BYTES: usize = 27;

fn checksum(page: &[u8]) -> u32 {
    let shift = |sum: u32, _| (sum << 1) ^ ((sum >> 31) * 0x04c1_1db7);
    page.iter().fold(0, |sum, &byte| (0..8).fold(sum ^ (u32::from(byte) << 24), shift))
}

/// The file's length serves, since files that are joined need different numbers.
pub fn tidy(file: &File) -> io::Result<()> {
    let (mut offset, end) = (0, file.metadata()?.len());
    while offset < end {
        let read = |bytes| {
            let mut page = vec![0; bytes];
            file.read_exact_at(&mut page, offset).map(|()| page)
        };
        let table = read(HEADER_BYTES + usize::from(read(HEADER_BYTES)?[HEADER_BYTES - 1]))?;
        let body: usize = table[HEADER_BYTES..].iter().copied().map(usize::from).sum();
        let mut page = read(table.len() + body)?;
        page[14..18].copy_from_slice(&(end as u32).to_le_bytes());
        page[22..26].fill(0);
        let checksum = checksum(&page);
        page[22..26].copy_from_slice(&checksum.to_le_bytes());
        file.write_all_at(&page[..HEADER_BYTES], offset)?;
        offset += page.len() as u64;
    }
    Ok(())
}
