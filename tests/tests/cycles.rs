//! Pipelines that start, seek, change and stop at the same time, with GStreamer's leak tracer on.

use std::sync::mpsc::channel;
use std::time::Duration;

use gst::prelude::*;
use gst::{ClockTime, MessageType, SeekFlags, State};
use speech_privacy_fuzz::seeds;
use speech_privacy_tests::pipeline::Pipeline;
use speech_privacy_tests::{Subject, init, speech, subjects};

const CYCLES: u64 = 1000;
const AT_ONCE: usize = 4;
/// Only a hang takes this long.
const PATIENCE: Duration = Duration::from_secs(300);
const TRACER: &str =
    "leaks(filters=\"GstElement,GstPad,GstBus,GstBuffer,GstMemory,GstEvent,GstMessage,GstQuery\")";

fn caps(random: &mut fastrand::Rng) -> gst::Caps {
    let format = random.choice([gst_audio::AUDIO_FORMAT_F32, gst_audio::AUDIO_FORMAT_S16]).unwrap();
    let rate = random.choice([8000, 16_000, 44_100]).unwrap();
    gst_audio::AudioCapsBuilder::new().format(format).rate(rate).channels(random.i32(1..3)).build()
}

fn change_a_property(element: &gst::Element, random: &mut fastrand::Rng) {
    let changes = [
        ("voice", "deep"),
        ("voice", "random"),
        ("target-pitch", "120"),
        ("formants", "standardize"),
        ("on-error", "silence"),
    ];
    let changes: Vec<_> = changes.iter().filter(|(name, _)| element.has_property(name)).collect();
    let (name, value) = random.choice(changes).unwrap();
    element.set_property_from_str(name, value);
}

fn cycle(subject: &Subject, random: &mut fastrand::Rng) {
    let element = subject.with("channel-mode", ["mix", "separate"][random.usize(..2)]).make();
    let upstream = "filesrc name=file ! wavparse ! audioconvert ! audioresample ! \
        capsfilter name=caps caps-change-mode=delayed";
    let pipeline = Pipeline::around(upstream, &element, "fakesink name=sink sync=false");
    pipeline.get("file").set_property("location", speech::CARDS.path());
    let set_caps = |random: &mut _| pipeline.get("caps").set_property("caps", caps(random));
    let reach = |state| {
        pipeline.0.set_state(state).unwrap();
        pipeline.0.state(ClockTime::NONE).0.unwrap();
    };
    set_caps(random);
    reach(State::Paused);
    for _ in 0..3 {
        // These come from this thread while the streaming thread is in the element.
        match random.u8(..5) {
            0 => change_a_property(&element, random),
            1 => set_caps(random),
            2 => [State::Ready, State::Paused].into_iter().for_each(reach),
            3 => {
                let to = ClockTime::from_mseconds(random.u64(..3000));
                pipeline.0.seek_simple(SeekFlags::FLUSH, to).unwrap();
            }
            _ => reach(State::Paused),
        }
        reach(State::Playing);
    }
    let stats = element.property::<gst::Structure>("stats");
    assert!(stats.get::<u64>("frames-out").unwrap() > 0 && stats.get("failed") == Ok(false));
    let error = pipeline.0.bus().unwrap().pop_filtered(&[MessageType::Error]);
    assert!(error.is_none(), "{error:?}");
}

fn live_objects() -> Vec<String> {
    let tracer = gst::active_tracers().into_iter().next().expect("the leak tracer is on");
    let report = tracer.emit_by_name::<gst::Structure>("get-live-objects", &[]);
    let objects = report.get::<gst::List>("live-objects-list").unwrap();
    objects.iter().map(|object| format!("{object:?}")).collect()
}

#[test]
fn nothing_hangs_crashes_or_leaks() {
    // GStreamer reads the variable once, and setting it here would race with the test harness.
    if std::env::var_os("GST_TRACERS").is_none() {
        let mut again = std::process::Command::new(std::env::current_exe().unwrap());
        return assert!(again.env("GST_TRACERS", TRACER).status().unwrap().success());
    }
    init();
    // ONNX Runtime takes too long to load a thousand times.
    let mut all = subjects();
    all.retain(|subject| !subject.to_string().contains("onnxruntime"));
    let (sender, ends) = channel();
    for first in 0..AT_ONCE {
        let (all, sender) = (all.clone(), sender.clone());
        std::thread::spawn(move || {
            for seed in seeds(CYCLES).skip(first).step_by(AT_ONCE) {
                let mut random = fastrand::Rng::with_seed(seed);
                cycle(&all[random.usize(..all.len())], &mut random);
                sender.send(()).unwrap();
            }
        });
    }
    drop(sender);
    seeds(CYCLES).for_each(|_| ends.recv_timeout(PATIENCE).expect("every cycle ends well"));
    assert_eq!(live_objects(), [""; 0]);
    // The tracer takes over what it reports.
    std::mem::forget(gst::Buffer::new());
    assert!(!live_objects().is_empty(), "the tracer sees no leak");
}
