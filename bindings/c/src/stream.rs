//! What the C API and LADSPA share: making a stream and running it, with no panic let out.

use std::panic::{AssertUnwindSafe, catch_unwind};

use speech_privacy_anonymizer::{Anonymizer, FixedDelay, Sample, Settings};

pub type Outcome<T> = Result<T, Box<dyn std::error::Error>>;

const PANICKED: &str = "the library panicked";

pub fn guarded<T>(work: impl FnOnce() -> Outcome<T>) -> Outcome<T> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|_| Err(PANICKED.into()))
}

pub fn quietly(work: impl FnOnce()) {
    let _ = catch_unwind(AssertUnwindSafe(work));
}

/// The error does not repeat the text, which may be a key.
pub fn pair(text: &str) -> Outcome<(&str, &str)> {
    Ok(text.split_once('=').ok_or("write each setting as name=value")?)
}

pub fn open(settings: &Settings, rate_hz: u32, channels: usize) -> Outcome<FixedDelay> {
    Ok(FixedDelay::new(Anonymizer::new(settings, rate_hz, channels)?))
}

/// Writes all of `output`: with zeros, if the stream or the input is missing or anything fails.
///
/// # Safety
///
/// Each pointer is null or has room for `len` samples. They may overlap.
pub unsafe fn run<S: Sample>(
    stream: Option<&mut FixedDelay>,
    input: *const S,
    output: *mut S,
    len: usize,
) -> bool {
    let (false, Some(stream)) = (input.is_null() || output.is_null(), stream) else {
        if !output.is_null() {
            // SAFETY: it has room, and zero bytes are a zero sample.
            unsafe { output.write_bytes(0, len) };
        }
        return len == 0;
    };
    // SAFETY: both have room, and `copy` allows an overlap and leaves `output` initialized.
    let samples = unsafe {
        std::ptr::copy(input, output, len);
        std::slice::from_raw_parts_mut(output, len)
    };
    if catch_unwind(AssertUnwindSafe(|| stream.process(samples))).is_err() {
        samples.fill(S::default());
        stream.fail(PANICKED);
    }
    !stream.anonymizer().is_in_error()
}
