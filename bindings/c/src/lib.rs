//! The anonymizer as a C library, and as a LADSPA plugin in the same file.

mod api;
mod ladspa;
mod stream;
#[cfg(test)]
mod tests;
