//! What `speechredact` adds to the base class, whose own suite covers the rest of the contract.

use gst::prelude::*;
use gst::{BufferFlags, ClockTime};
use gst_audio::AUDIO_FORMAT_F32;
use speech_privacy_tests::speech::{self, CARD};
use speech_privacy_tests::{Rig, Subject, assert_same, time_of};

const RATE_HZ: u32 = 16_000;
const SECOND: usize = RATE_HZ as usize;

fn element() -> Subject {
    Subject::element("speechredact").with("redact", "numbers")
}

fn spans(rig: &mut Rig) -> Vec<gst::Structure> {
    let own =
        rig.take_messages().into_iter().filter(|one| one.has_name("speech-privacy-redaction"));
    own.map(|message| message.structure().unwrap().to_owned()).collect()
}

#[test]
fn a_number_is_muted_in_its_channel_and_posted_and_the_rest_leaves_in_time_and_whole() {
    // The number lies across the end of the first window.
    let (call, places) = speech::synthetic(&[
        "I would like to pay for the parcel that came today.",
        CARD[0],
        CARD[1],
        CARD[2],
        "That is all that I wanted.",
    ]);
    assert!(places[2].start < 9 * SECOND && 9 * SECOND < places[2].end && call.len() > 13 * SECOND);
    let (start, mut rig) =
        (ClockTime::from_seconds(100), Rig::with_format(&element(), AUDIO_FORMAT_F32, RATE_HZ, 2));
    let frames: Vec<_> = call.iter().flat_map(|&sample| [0.0, sample]).collect();
    let (latency, mut output) = (rig.latency().0, Vec::new());
    assert!(latency <= ClockTime::from_seconds(12));
    rig.push_at(start, BufferFlags::DISCONT, &[]);
    let (mut taken, mut longest) = (0, 0);
    for piece in frames.chunks(2 * 111) {
        rig.push(piece);
        output.extend(rig.take_output().samples());
        taken += piece.len();
        longest = longest.max((taken - output.len()) / 2);
    }
    assert!(
        (latency - ClockTime::from_mseconds(10)..=latency).contains(&time_of(longest, RATE_HZ))
    );
    output.extend(rig.finish().samples());

    let [span] = &spans(&mut rig)[..] else { panic!("there is one span") };
    let names: Vec<_> = span.fields().map(|name| name.as_str()).collect();
    assert_eq!(names, ["kind", "channel", "start", "end"]);
    assert_eq!((span.get("kind"), span.get("channel")), (Ok("number"), Ok(2u32)));
    let frame =
        |name| ((span.get::<ClockTime>(name).unwrap() - start).seconds_f64() * 16e3) as usize;
    let (first, last) = (frame("start"), frame("end"));
    let onset = places[2].clone().find(|&at| call[at].abs() > 0.003).unwrap();
    assert!((places[1].end - SECOND / 2..=onset).contains(&first), "{first}, {places:?}");
    assert!((places[2].end..places[3].start + SECOND / 2).contains(&last), "{last}, {places:?}");
    assert!(output[2 * first + 4..2 * last - 4].iter().all(|&sample| sample == 0.0));
    assert_same(&output[..2 * first - 4], &frames[..2 * first - 4]);
    assert_same(&output[2 * last + 4..], &frames[2 * last + 4..]);
}

#[test]
fn a_flush_lets_nothing_out_and_a_break_does_not_hide_a_run() {
    let (call, places) = speech::synthetic(&[CARD[0], "four seven", "eight six", CARD[2]]);
    let mut rig = Rig::new(&element().with("redact-with", "tone"), RATE_HZ);
    rig.push(&call[..2 * SECOND]);
    rig.flush();
    assert!(rig.take_output().samples().is_empty());
    let (first, second) = call.split_at(places[2].start);
    rig.push(first);
    rig.push_at(ClockTime::from_seconds(60), BufferFlags::DISCONT, second);
    let output = rig.finish();
    let expected = [(ClockTime::ZERO, first.len()), (ClockTime::from_seconds(60), second.len())];
    assert_eq!(output.stretches(RATE_HZ), expected);
    for place in &places[1..3] {
        let tone = &output.samples()[place.clone()];
        assert!(
            speech_privacy_tests::rms(tone) > 0.03
                && tone.iter().zip(&tone[16..]).all(|(a, b)| a == b)
        );
    }
    let starts: Vec<_> = spans(&mut rig)
        .iter()
        .map(|one| one.get::<ClockTime>("start").unwrap().seconds())
        .collect();
    assert!(matches!(starts[..], [..10, 60]), "{starts:?}");
}

#[test]
fn after_a_failure_held_sound_never_leaves() {
    let call = speech::CARDS.load(RATE_HZ);
    let frames: Vec<_> = call.iter().flat_map(|&sample| [sample; 2]).collect();
    for on_error in ["fail", "silence"] {
        let subject = element().with("on-error", on_error);
        let mut rig = Rig::with_format(&subject, AUDIO_FORMAT_F32, RATE_HZ, 2);
        rig.push(&frames);
        assert_eq!(rig.try_push(&[0.5]).is_ok(), on_error == "silence");
        let output = rig.finish().samples();
        assert_same(&output, &vec![0.0; if on_error == "silence" { frames.len() } else { 0 }]);
    }
}

#[test]
fn settings_that_would_mute_nothing_do_not_start() {
    for (property, value) in
        [("redact", "none"), ("redact", "number"), ("redact-words", "/missing")]
    {
        let element = element().with(property, value).make();
        assert!(element.set_state(gst::State::Paused).is_err(), "{property}={value}");
        element.set_state(gst::State::Null).unwrap();
    }
}
