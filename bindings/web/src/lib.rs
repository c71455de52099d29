//! What `worklet.ts` calls. An AudioWorklet lacks what wasm-bindgen's glue needs, so only numbers
//! cross. An instance holds one stream. A panic is a trap, after which it is never called again.

#![cfg(target_arch = "wasm32")]

use std::cell::RefCell;

use speech_privacy_anonymizer::{Anonymizer, FixedDelay, Method, Session, Settings};

#[link(wasm_import_module = "host")]
unsafe extern "C" {
    /// Takes the cause of the current call's error, as UTF-8.
    safe fn report(text: *const u8, len: usize);
}

thread_local! {
    /// Each call takes its own from the top, and may take the random bytes that lie under them.
    static ARGUMENTS: RefCell<Vec<Vec<u8>>> = RefCell::default();
    static STREAM: RefCell<Option<FixedDelay>> = RefCell::default();
}

fn pop() -> Vec<u8> {
    ARGUMENTS.with_borrow_mut(Vec::pop).unwrap_or_default()
}

fn call(work: impl FnOnce(&mut Option<FixedDelay>) -> Result<(), Box<dyn std::error::Error>>) {
    let cause = STREAM.with_borrow_mut(work).err().map(|cause| cause.to_string());
    cause.inspect(|cause| report(cause.as_ptr(), cause.len()));
    ARGUMENTS.take();
}

/// The place for one more argument of the next call.
#[unsafe(no_mangle)]
extern "C" fn push(len: usize) -> *mut u8 {
    ARGUMENTS.with_borrow_mut(|arguments| {
        arguments.push(vec![0; len]);
        arguments.last_mut().expect("it was just pushed").as_mut_ptr()
    })
}

fn pairs(text: &str) -> impl Iterator<Item = (&str, &str)> {
    text.split_terminator('\0').map(|pair| pair.split_once('=').unwrap_or((pair, "")))
}

/// Its arguments are the settings and, for a neural method, a manifest and a graph. It gives the delay.
#[unsafe(no_mangle)]
extern "C" fn start(rate_hz: u32, channels: usize) -> usize {
    call(|stream| {
        let session = match Settings::from_pairs(pairs(&String::from_utf8(pop())?))? {
            settings if settings.method == Method::Pitch => Session::new(&settings)?,
            settings => Session::with_pack(&settings, &pop(), pop())?,
        };
        let anonymizer = Anonymizer::with_session(session.into(), rate_hz, channels)?;
        *stream = Some(FixedDelay::new(anonymizer));
        Ok(())
    });
    STREAM.with_borrow(|stream| stream.as_ref().map_or(0, FixedDelay::delay))
}

/// Its argument is live settings.
#[unsafe(no_mangle)]
extern "C" fn set() {
    call(|stream| {
        let (settings, stream) = (String::from_utf8(pop())?, stream.as_mut().ok_or("no stream")?);
        Ok(pairs(&settings).try_for_each(|(name, value)| stream.set(name, value))?)
    });
}

/// A place for interleaved samples, which lasts as long as the instance.
#[unsafe(no_mangle)]
extern "C" fn allocate(len: usize) -> *mut f32 {
    vec![0.0; len].leak().as_mut_ptr()
}

#[unsafe(no_mangle)]
unsafe extern "C" fn process(samples: *mut f32, len: usize) {
    call(|stream| {
        let stream = stream.as_mut().ok_or("no stream")?;
        // SAFETY: they are from `allocate`.
        stream.process(unsafe { std::slice::from_raw_parts_mut(samples, len) });
        let failure = stream.anonymizer().failure();
        failure.map_or(Ok(()), |cause| Err(format!("Anonymizing failed: {cause}").into()))
    });
}

/// getrandom's way to a source that it does not know.
#[unsafe(no_mangle)]
unsafe fn __getrandom_v03_custom(place: *mut u8, len: usize) -> Result<(), getrandom::Error> {
    let entropy = Some(pop()).filter(|bytes| bytes.len() >= len);
    // SAFETY: both have `len` bytes.
    unsafe { place.copy_from(entropy.ok_or(getrandom::Error::UNSUPPORTED)?.as_ptr(), len) };
    Ok(())
}
