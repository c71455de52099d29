//! The functions of `speechprivacy.h`, which is generated from this file.
//!
//! Their comments are the header's, and say what each pointer must be.

use std::ffi::{CStr, c_char};
use std::ptr::null_mut;

use speech_privacy_anonymizer::{FixedDelay, Settings};

use crate::stream::{Outcome, guarded, open, pair, quietly, run};

/// One speaker's stream. Any thread may use it, but only one at a time.
///
/// Every function takes NULL for it. Where one has `error` and `error_size`, it writes the cause of
/// a failure there as a string, cut to fit. `error` may be NULL.
pub struct SpeechPrivacy(FixedDelay);

/// Loads the model. `settings` is NULL, or strings such as "voice=deep" followed by NULL.
///
/// `rate` is from 8000 to 192000 Hz, and `channels` from 1 to 8. Returns NULL if it fails.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn speech_privacy_new(
    settings: *const *const c_char,
    rate: u32,
    channels: usize,
    error: *mut c_char,
    error_size: usize,
) -> *mut SpeechPrivacy {
    let made = guarded(|| {
        let mut pairs = Vec::new();
        // SAFETY: the list ends with a null pointer, and holds strings until then.
        unsafe {
            while !settings.is_null() && !(*settings.add(pairs.len())).is_null() {
                pairs.push(pair(text(*settings.add(pairs.len()))?)?);
            }
        }
        open(&Settings::from_pairs(pairs)?, rate, channels).map(SpeechPrivacy).map(Box::new)
    });
    // SAFETY: the caller gives the buffer's size.
    unsafe { report(made, error, error_size) }.map_or(null_mut(), Box::into_raw)
}

/// Anonymizes `samples` interleaved samples, which are whole frames. Full scale is 1.
///
/// It fills `output`, which may be `input`, with sound that is `speech_privacy_delay` frames late.
/// With a live pack or the pitch method, it does not allocate or lock, except once as it fails.
/// From a failure on, `output` is zeros and the result is false, or true with "on-error=silence".
#[unsafe(no_mangle)]
pub unsafe extern "C" fn speech_privacy_process(
    stream: Option<&mut SpeechPrivacy>,
    input: *const f32,
    output: *mut f32,
    samples: usize,
) -> bool {
    // SAFETY: the caller gives the buffers' size.
    unsafe { run(stream.map(|stream| &mut stream.0), input, output, samples) }
}

/// As `speech_privacy_process`, for 16-bit samples.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn speech_privacy_process_i16(
    stream: Option<&mut SpeechPrivacy>,
    input: *const i16,
    output: *mut i16,
    samples: usize,
) -> bool {
    // SAFETY: the caller gives the buffers' size.
    unsafe { run(stream.map(|stream| &mut stream.0), input, output, samples) }
}

/// The frames by which output trails input. To end a stream, process this many frames of zeros.
#[unsafe(no_mangle)]
pub extern "C" fn speech_privacy_delay(stream: Option<&SpeechPrivacy>) -> usize {
    stream.map_or(0, |stream| stream.0.delay())
}

/// Changes a live setting, such as "voice=warm". If it returns false, nothing has changed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn speech_privacy_set(
    stream: Option<&mut SpeechPrivacy>,
    setting: *const c_char,
    error: *mut c_char,
    error_size: usize,
) -> bool {
    let done = guarded(|| {
        // SAFETY: it is null or a string.
        let (name, value) = pair(unsafe { text(setting) }?)?;
        Ok(stream.ok_or("the stream is NULL")?.0.set(name, value)?)
    });
    // SAFETY: the caller gives the buffer's size.
    unsafe { report(done, error, error_size) }.is_some()
}

/// Whether the stream has failed, and gives only silence.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn speech_privacy_has_failed(
    stream: Option<&SpeechPrivacy>,
    error: *mut c_char,
    error_size: usize,
) -> bool {
    let cause = stream.map_or(Some("the stream is NULL"), |stream| stream.0.anonymizer().failure());
    // SAFETY: the caller gives the buffer's size.
    cause.inspect(|cause| unsafe { write(cause, error, error_size) }).is_some()
}

/// Wipes the sound that is held, as for a seek. What is known of the speaker stays.
#[unsafe(no_mangle)]
pub extern "C" fn speech_privacy_reset(stream: Option<&mut SpeechPrivacy>) {
    quietly(|| stream.into_iter().for_each(|stream| stream.0.reset()));
}

/// Wipes the stream and frees it.
#[unsafe(no_mangle)]
pub extern "C" fn speech_privacy_free(stream: Option<Box<SpeechPrivacy>>) {
    quietly(|| drop(stream));
}

unsafe fn text<'a>(pointer: *const c_char) -> Outcome<&'a str> {
    if pointer.is_null() {
        return Err("the setting is NULL".into());
    }
    // SAFETY: the caller gives a string.
    Ok(unsafe { CStr::from_ptr(pointer) }.to_str().map_err(|_| "a setting is not UTF-8")?)
}

unsafe fn report<T>(outcome: Outcome<T>, error: *mut c_char, size: usize) -> Option<T> {
    // SAFETY: the caller keeps the same contract.
    outcome.map_err(|cause| unsafe { write(&cause.to_string(), error, size) }).ok()
}

unsafe fn write(cause: &str, error: *mut c_char, size: usize) {
    if !error.is_null() && size > 0 {
        let len = cause.floor_char_boundary(size - 1);
        // SAFETY: `error` has room for `size` bytes.
        unsafe {
            error.copy_from(cause.as_ptr().cast(), len);
            error.add(len).write(0);
        }
    }
}
