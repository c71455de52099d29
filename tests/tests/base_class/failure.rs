//! When an engine fails, the stream stops or falls silent.

use gst::prelude::*;
use gst::{FlowError, MessageView};
use gst_audio::AUDIO_FORMAT_F32;
use speech_privacy_dsp::EngineError;
use speech_privacy_tests::engines::{Age, Altered};
use speech_privacy_tests::{Rig, Subject, assert_same, noise};

use crate::{RATE_HZ, at, delay};

const GOOD_HOPS: usize = 20;
const HOP: usize = 160;

type Fault = fn(&mut [f32]) -> Result<(), EngineError>;

/// Each fault, and the cause that is reported. All leave the input in the output hop.
const FAULTS: [(Fault, &str); 3] = [
    (|_| Err(EngineError::Failed("out of cheese".into())), "out of cheese"),
    (|hop| panic!("secret {}", hop[0]), "the engine panicked"),
    (
        |hop| {
            hop[7] = f32::NAN;
            Ok(())
        },
        "the engine gave samples that are not finite",
    ),
];

/// An element whose engine for `faulty_voice` fails once.
fn failing(fault: Fault, faulty_voice: usize) -> Subject {
    Subject::from_engine("failing", move |voice| {
        Altered::new(move |age: Age, hop: &mut [f32]| {
            if voice == faulty_voice && age.since_made == GOOD_HOPS + 1 {
                fault(hop)
            } else {
                Ok(())
            }
        })
    })
}

fn complaints(rig: &mut Rig) -> Vec<String> {
    let text = |message: &gst::Message| match message.view() {
        MessageView::Error(error) => Some(format!("error: {}", error.error())),
        MessageView::Warning(warning) => Some(format!("warning: {}", warning.error())),
        _ => None,
    };
    rig.take_messages().iter().filter_map(text).collect()
}

fn error(cause: &str) -> [String; 1] {
    [format!("error: Anonymizing failed: {cause}")]
}

fn warning(cause: &str) -> [String; 1] {
    [format!("warning: Anonymizing failed, so silence is sent instead: {cause}")]
}

#[test]
fn by_default_a_failure_posts_one_error_and_nothing_more_leaves() {
    for (fault, cause) in FAULTS {
        let mut rig = Rig::new(&failing(fault, 0), RATE_HZ);
        rig.push(&noise(GOOD_HOPS * HOP, 1));
        rig.take_output();
        assert_eq!(rig.try_push(&noise(4000, 2)), Err(FlowError::Error));
        rig.flush();
        assert_eq!(rig.try_push(&noise(4000, 3)), Err(FlowError::Error));
        assert_eq!(rig.finish().frames_before(gst::EventType::Eos), 0);
        assert_eq!(complaints(&mut rig), error(cause));
    }
}

#[test]
fn on_error_silence_warns_once_and_keeps_the_stream_up() {
    for (fault, cause) in FAULTS {
        let mut rig = Rig::new(&failing(fault, 0).with("on-error", "silence"), RATE_HZ);
        let mut expected = noise(8000, 1);
        expected[..GOOD_HOPS * HOP].chunks(HOP).for_each(|hop| rig.push(hop));
        let good =
            rig.element.property::<gst::Structure>("stats").get::<u64>("frames-out").unwrap();
        expected[GOOD_HOPS * HOP..].chunks(HOP).for_each(|hop| rig.push(hop));
        rig.push_at(at(20_000), gst::BufferFlags::DISCONT, &noise(1000, 2));
        let output = rig.finish();

        assert_eq!(output.stretches(RATE_HZ), [(at(0), 8000), (at(20_000), 1000)]);
        expected.truncate(good as usize);
        expected.resize(9000, 0.0);
        assert_same(&output.samples(), &expected);
        assert_eq!(complaints(&mut rig), warning(cause));
        assert_eq!(rig.element.property::<gst::Structure>("stats").get("failed"), Ok(true));
    }
}

#[test]
fn one_failed_channel_silences_all() {
    let subject =
        failing(FAULTS[0].0, 1).with("channel-mode", "separate").with("on-error", "silence");
    let mut rig = Rig::with_format(&subject, AUDIO_FORMAT_F32, RATE_HZ, 2);
    rig.push(&noise(16_000, 1));
    assert_same(&rig.finish().samples(), &[0.0; 16_000]);
}

#[test]
fn a_failure_while_draining_is_reported_and_eos_still_passes() {
    let (fault, cause) = FAULTS[1];
    let mut rig = Rig::new(&failing(fault, 0), RATE_HZ);
    rig.push(&noise(GOOD_HOPS * HOP, 1));
    rig.take_output();
    assert_eq!(rig.finish().frames_before(gst::EventType::Eos), 0);
    assert_eq!(complaints(&mut rig), error(cause));
}

#[test]
fn an_engine_that_cannot_be_made_is_a_failure_like_any_other() {
    let subject =
        Subject::from_fallible_engine("absent", |_| Err(EngineError::UnsupportedRate(RATE_HZ)));
    let cause = "a sample rate of 16000 Hz is not supported";

    let mut rig = Rig::without_caps(&subject);
    assert!(!rig.set_format(AUDIO_FORMAT_F32, RATE_HZ, 1));
    rig.harness
        .push_event(gst::event::Segment::new(&gst::FormattedSegment::<gst::ClockTime>::new()));
    assert!(rig.try_push(&noise(4000, 1)).is_err());
    assert_eq!(rig.take_output().buffers().count(), 0);
    assert_eq!(complaints(&mut rig), error(cause));

    let mut rig = Rig::new(&subject.with("on-error", "silence"), RATE_HZ);
    rig.push(&noise(4000, 1));
    assert_same(&rig.finish().samples(), &[0.0; 4000]);
    assert_eq!(complaints(&mut rig), warning(cause));
}

#[test]
fn a_restart_clears_a_failure() {
    let mut rig = Rig::new(&failing(FAULTS[0].0, 0), RATE_HZ);
    assert_eq!(rig.try_push(&noise(8000, 1)), Err(FlowError::Error));
    rig.restart();
    rig.push(&noise(1000, 2));
    assert_same(&rig.finish().samples(), &noise(1000, 2));
}

#[test]
fn a_buffer_that_splits_a_frame_is_an_error() {
    let mut rig = Rig::new(&delay(), RATE_HZ);
    assert_eq!(rig.harness.push(gst::Buffer::from_slice([0; 4001])), Err(FlowError::Error));
    let cause = "a buffer ends in the middle of a frame; put rawaudioparse before this";
    assert_eq!(complaints(&mut rig), error(cause));
}
