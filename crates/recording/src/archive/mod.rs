//! Many recordings in one run, on all cores, which can be resumed.

mod kaldi;
mod ledger;
mod listing;
mod migration;
mod pairs;
mod results;
mod run;
mod settings;
mod shard;

pub use listing::{Listing, Recording, is_archive};
pub use pairs::Pair;
pub use run::{Archive, ArchiveOptions};
pub use shard::Shard;
