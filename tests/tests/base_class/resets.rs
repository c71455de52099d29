//! Signal history ends at a break, and what is known of the speaker only at a stop.

use std::sync::{Arc, Mutex};

use gst::BufferFlags;
use gst_audio::AUDIO_FORMAT_F32;
use speech_privacy_tests::engines::{Age, Altered};
use speech_privacy_tests::{Rig, Subject};

use crate::{RATE_HZ, at};

#[derive(Debug, PartialEq)]
enum Kept {
    Everything,
    Speaker,
    Nothing,
}

/// What the engine still has after a second of audio, `interruption`, and a little more audio.
fn kept_after(interruption: impl FnOnce(&mut Rig)) -> Kept {
    let latest = Arc::new(Mutex::new(Age::default()));
    let shared = Arc::clone(&latest);
    let subject = Subject::from_engine("watched", move |_| {
        let shared = Arc::clone(&shared);
        Altered::new(move |age, _: &mut [f32]| {
            *shared.lock().unwrap() = age;
            Ok(())
        })
    });
    let mut rig = Rig::new(&subject, RATE_HZ);
    rig.push(&[0.1; 16_000]);
    interruption(&mut rig);
    rig.push(&[0.1; 1000]);
    match *latest.lock().unwrap() {
        Age { since_reset: 100.., .. } => Kept::Everything,
        Age { since_made: 100.., .. } => Kept::Speaker,
        _ => Kept::Nothing,
    }
}

fn jump(frames: usize, flags: BufferFlags) -> impl FnOnce(&mut Rig) {
    move |rig| rig.push_at(at(16_000 + frames), flags, &[0.1; 10])
}

fn gaps(count: usize) -> impl FnOnce(&mut Rig) {
    move |rig| {
        (0..count).for_each(|n| rig.event(gst::event::Gap::new(at(16_000 + n * 320), at(320))));
        jump(count * 320, BufferFlags::empty())(rig);
    }
}

#[test]
fn a_hole_of_up_to_100_ms_resets_nothing() {
    assert_eq!(kept_after(jump(0, BufferFlags::DISCONT)), Kept::Everything);
    assert_eq!(kept_after(jump(1600, BufferFlags::DISCONT)), Kept::Everything);
    assert_eq!(kept_after(gaps(5)), Kept::Everything);
}

#[test]
fn breaks_and_seeks_reset_the_signal_and_keep_the_speaker() {
    assert_eq!(kept_after(jump(1601, BufferFlags::DISCONT)), Kept::Speaker);
    assert_eq!(kept_after(jump(1601, BufferFlags::empty())), Kept::Speaker);
    assert_eq!(kept_after(gaps(6)), Kept::Speaker);
    assert_eq!(kept_after(Rig::flush), Kept::Speaker);
    assert_eq!(kept_after(|rig| rig.segment(1.0)), Kept::Speaker);
    assert_eq!(
        kept_after(|rig| assert!(rig.set_format(AUDIO_FORMAT_F32, 48_000, 2))),
        Kept::Speaker
    );
}

#[test]
fn a_stop_keeps_nothing() {
    assert_eq!(kept_after(Rig::restart), Kept::Nothing);
}
