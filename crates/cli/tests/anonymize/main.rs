//! `speech-privacy anonymize`, run as a user runs it. FFmpeg makes the inputs and reads the outputs.

mod archives;
mod bad_input;
mod channels;
mod checking;
mod destinations;
mod folder;
mod ledgers;
mod lengths;
mod limits;
mod method;
mod options;
mod pictures;
mod reading;
mod redaction;
mod runtimes;
mod segments;
mod speakers;
mod transcripts;
mod video;
mod writing;
