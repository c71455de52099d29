//! A mono LADSPA plugin for each method, with a control for each live setting.
//!
//! Controls are only numbers, so the settings to start with come from a variable.

use std::ffi::{CStr, c_char, c_int, c_ulong, c_void};
use std::io::Write;
use std::ptr::{null, null_mut};

use speech_privacy_anonymizer::setting::Kind;
use speech_privacy_anonymizer::{FixedDelay, METHODS, Method, Settings};

use crate::stream::{self, Outcome, guarded, open, pair, quietly};

const VARIABLE: &str = "SPEECH_PRIVACY_SETTINGS";
/// The ports' order. Controls follow.
const INPUT: usize = 0;
const OUTPUT: usize = 1;
const LATENCY: usize = 2;
const CONTROLS: usize = 3;
const MOST_PORTS: usize = 6;

/// Audio in, audio out, control out and then controls in, as `ladspa.h` numbers them.
const PORT_KINDS: [c_int; MOST_PORTS] = [0x9, 0xa, 0x6, 0x5, 0x5, 0x5];
/// Bounded on both sides, with a default of 0.
const RANGE: c_int = 0x203;
const INTEGERS: c_int = RANGE | 0x20;

#[repr(C)]
#[derive(Clone, Copy)]
struct Hint(c_int, f32, f32);

/// FFmpeg goes on to deactivate and clean up an instance that could not be made.
type Handle<'a> = Option<&'a mut Instance>;

/// `LADSPA_Descriptor`.
#[repr(C)]
pub struct Descriptor {
    id: c_ulong,
    label: *const c_char,
    properties: c_int,
    name_maker_copyright: [*const c_char; 3],
    port_count: c_ulong,
    port_kinds: *const c_int,
    port_names: *const *const c_char,
    port_hints: *const Hint,
    method: &'static Method,
    instantiate: extern "C" fn(&Descriptor, c_ulong) -> Option<Box<Instance>>,
    connect_port: extern "C" fn(Handle, c_ulong, *mut f32),
    activate: extern "C" fn(Handle),
    run: unsafe extern "C" fn(Handle, c_ulong),
    run_adding_and_its_gain: [*const c_void; 2],
    deactivate: extern "C" fn(Handle),
    cleanup: extern "C" fn(Option<Box<Instance>>),
}

// SAFETY: it points only to constants.
unsafe impl Sync for Descriptor {}

macro_rules! plugin {
    ($method:ident, $label:literal, $name:literal, $($control:literal: $hint:expr),+) => {
        Descriptor {
            id: 0x53_5000 + Method::$method as c_ulong,
            label: $label.as_ptr(),
            properties: 0,
            name_maker_copyright: [$name.as_ptr(), c"gst-speech-privacy".as_ptr(), c"MPL-2.0".as_ptr()],
            port_count: (CONTROLS + [$($control),+].len()) as c_ulong,
            port_kinds: PORT_KINDS.as_ptr(),
            port_names: [c"Input".as_ptr(), c"Output".as_ptr(), c"latency".as_ptr(), $($control.as_ptr()),+].as_ptr(),
            port_hints: [Hint(0, 0.0, 0.0), Hint(0, 0.0, 0.0), Hint(0, 0.0, 0.0), $($hint),+].as_ptr(),
            method: &Method::$method,
            instantiate,
            connect_port,
            activate: reset,
            run,
            run_adding_and_its_gain: [null(); 2],
            deactivate: reset,
            cleanup,
        }
    };
}

#[rustfmt::skip]
static PLUGINS: [Descriptor; 3] = [
    plugin!(Vae, c"vaeanonymize", c"Pseudo-voice", c"voice": Hint(INTEGERS, 0.0, 5.0)),
    plugin!(Gan, c"gananonymize", c"Adversarial pseudo-voice", c"voice": Hint(INTEGERS, 0.0, 5.0)),
    plugin!(Pitch, c"pitchstandardize", c"Pitch standardizer", c"target-pitch": Hint(RANGE, 0.0, 500.0),
        c"source-pitch": Hint(RANGE, 0.0, 500.0), c"formants": Hint(INTEGERS, 0.0, 2.0)),
];

#[unsafe(no_mangle)]
extern "C" fn ladspa_descriptor(index: c_ulong) -> Option<&'static Descriptor> {
    PLUGINS.iter().filter(|plugin| plugin.method.is_built()).nth(index as usize)
}

struct Instance {
    stream: FixedDelay,
    at_start: Settings,
    ports: [*mut f32; MOST_PORTS],
    /// Each one's name, and the value that it last had.
    controls: Vec<(&'static str, f32)>,
    /// Of a failure.
    has_told: bool,
}

/// LADSPA has no other way to say what went wrong. `eprintln` would panic on a closed pipe.
fn tell(cause: impl std::fmt::Display) {
    let _ = writeln!(std::io::stderr(), "speechprivacy: {cause}");
}

extern "C" fn instantiate(plugin: &Descriptor, rate_hz: c_ulong) -> Option<Box<Instance>> {
    let made = guarded(|| {
        let line = std::env::var_os(VARIABLE).unwrap_or_default();
        let words = line.to_str().and_then(shlex::split);
        let words = words.ok_or(format!("{VARIABLE} is not UTF-8, or has an open quote"))?;
        let mut pairs = words.iter().map(|word| pair(word)).collect::<Outcome<Vec<_>>>()?;
        if pairs.iter().any(|pair| pair.0 == "method") {
            return Err(format!("the plugin's label gives the method, and not {VARIABLE}").into());
        }
        pairs.extend(METHODS.iter().filter(|m| m.0 == *plugin.method).map(|m| ("method", m.1)));
        let at_start = Settings::from_pairs(pairs)?;
        let stream = open(&at_start, rate_hz.try_into()?, 1)?;
        // SAFETY: each port has a name, which is a constant.
        let name = |port| unsafe { CStr::from_ptr(*plugin.port_names.add(port)) }.to_str();
        let controls = (CONTROLS..plugin.port_count as usize).flat_map(name);
        let (controls, ports) = (controls.map(|name| (name, 0.0)).collect(), [null_mut(); _]);
        Ok(Box::new(Instance { stream, at_start, ports, controls, has_told: false }))
    });
    made.map_err(tell).ok()
}

extern "C" fn connect_port(instance: Handle, port: c_ulong, place: *mut f32) {
    if let Some(slot) = instance.and_then(|instance| instance.ports.get_mut(port as usize)) {
        *slot = place;
    }
}

extern "C" fn reset(instance: Handle) {
    quietly(|| instance.into_iter().for_each(|instance| instance.stream.reset()));
}

unsafe extern "C" fn run(instance: Handle, len: c_ulong) {
    let Some(Instance { stream, at_start, ports, controls, has_told }) = instance else { return };
    for ((name, last), port) in controls.iter_mut().zip(&ports[CONTROLS..]) {
        // SAFETY: a control's port is null or holds a value.
        let value = unsafe { port.as_ref() }.copied().unwrap_or(0.0);
        if value.to_bits() != std::mem::replace(last, value).to_bits() {
            guarded(|| turn(stream, at_start, name, value)).unwrap_or_else(tell);
        }
    }
    // SAFETY: an audio port is null or has room for `len` samples.
    unsafe { stream::run(Some(stream), ports[INPUT], ports[OUTPUT], len as usize) };
    if let Some(cause) = stream.anonymizer().failure().filter(|_| !*has_told) {
        tell(format_args!("the output is silent from here on: {cause}"));
        *has_told = true;
    }
    // SAFETY: a control's port is null or holds a value.
    if let Some(latency) = unsafe { ports[LATENCY].as_mut() } {
        *latency = stream.delay() as f32;
    }
}

/// At 0, a setting is as it was at the start. Voices and other choices count from 1.
fn turn(stream: &mut FixedDelay, at_start: &Settings, name: &str, value: f32) -> Outcome<()> {
    let (setting, index) = (at_start.find(name)?, (value.round() as usize).wrapping_sub(1));
    let text = match &setting.kind {
        _ if value == 0.0 => setting.get(at_start).to_text(),
        Kind::Choice(choices) => choices.get(index).map(|choice| choice.0.into()),
        Kind::Text => stream.anonymizer().session().voices().nth(index).map(Into::into),
        _ => Some(value.to_string()),
    };
    Ok(stream.set(name, &text.ok_or(format!("there is no {name} number {value}"))?)?)
}

extern "C" fn cleanup(instance: Option<Box<Instance>>) {
    quietly(|| drop(instance));
}
