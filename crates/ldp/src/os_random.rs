//! The only source of randomness that the element and the command release with.

use std::convert::Infallible;

use rand::{TryCryptoRng, TryRng};

const BLOCK_BYTES: usize = 256;

/// The operating system's secure generator, read a block at a time.
///
/// Make one for each release, so that no block outlives a `fork`. It panics if the system has no
/// randomness to give.
#[derive(Default)]
pub struct OsRandom(Vec<u8>);

impl TryRng for OsRandom {
    type Error = Infallible;

    fn try_next_u32(&mut self) -> Result<u32, Infallible> {
        self.try_next_u64().map(|word| word as u32)
    }

    fn try_next_u64(&mut self) -> Result<u64, Infallible> {
        if self.0.is_empty() {
            let mut block = vec![0; BLOCK_BYTES];
            self.try_fill_bytes(&mut block)?;
            self.0 = block;
        }
        let word = u64::from_le_bytes(*self.0.last_chunk().expect("a block is whole words"));
        self.0.truncate(self.0.len() - size_of::<u64>());
        Ok(word)
    }

    fn try_fill_bytes(&mut self, bytes: &mut [u8]) -> Result<(), Infallible> {
        getrandom::fill(bytes).expect("the operating system gives random bytes");
        Ok(())
    }
}

impl TryCryptoRng for OsRandom {}
