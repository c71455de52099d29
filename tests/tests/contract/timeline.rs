//! Jitter, holes and breaks.

use gst::{BufferFlags, ClockTime};
use speech_privacy_tests::{Rig, assert_same, buffer_of, rms, time_of};

use crate::{PACKET, RATE_HZ, SPEECH, for_each_subject, phrase};

const HALF: usize = 8000;

fn at(frames: usize) -> ClockTime {
    time_of(frames, RATE_HZ)
}

#[test]
fn jitter_of_15_ms_changes_nothing() {
    let input = &SPEECH[..48_000];
    for_each_subject(|subject| {
        let mut random = fastrand::Rng::with_seed(15);
        let mut rig = Rig::new(subject, RATE_HZ);
        for (index, packet) in input.chunks(PACKET).enumerate() {
            let jitter = ClockTime::from_useconds(random.u64(..=30_000));
            rig.push_at(at(index * PACKET) + jitter, BufferFlags::empty(), packet);
        }
        let output = rig.finish();
        assert_same(&output.samples(), &subject.run(RATE_HZ, input));
        assert_eq!(output.stretches(RATE_HZ).len(), 1);
    });
}

#[test]
fn a_short_hole_is_bridged_and_left_in_place() {
    let (before, after) = phrase().split_at(HALF);
    for_each_subject(|subject| {
        for (hole, announced) in [(1, false), (PACKET, true), (1600, false), (1600, true)] {
            let mut rig = Rig::new(subject, RATE_HZ);
            rig.push(before);
            if announced {
                rig.event(gst::event::Gap::new(at(HALF), at(hole)));
            }
            let flags = if announced { BufferFlags::empty() } else { BufferFlags::DISCONT };
            rig.push_at(at(HALF + hole), flags, after);
            let output = rig.finish();

            assert_eq!(output.stretches(RATE_HZ), [(at(0), HALF), (at(HALF + hole), HALF)]);
            let mut expected = subject.run(RATE_HZ, &[before, &vec![0.0; hole], after].concat());
            expected.drain(HALF..HALF + hole);
            assert_same(&output.samples(), &expected);
        }
    });
}

#[test]
fn a_long_jump_is_a_break_even_with_no_flag() {
    let start = ClockTime::from_seconds(10);
    let jump = ClockTime::from_mseconds(420);
    let end = start + ClockTime::SECOND;
    for_each_subject(|subject| {
        for resumed in [end + jump, end - jump] {
            let mut rig = Rig::new(subject, RATE_HZ);
            rig.push_at(start, BufferFlags::empty(), phrase());
            rig.push_at(resumed, BufferFlags::empty(), &[0.0; HALF]);
            let output = rig.finish();
            assert_eq!(output.stretches(RATE_HZ), [(start, 16_000), (resumed, HALF)]);
            let samples = output.samples();
            assert_same(&samples[..16_000], &subject.run(RATE_HZ, phrase()));
            assert!(rms(&samples[16_000..]) < 1e-6, "the word was spliced across the gap");
        }
    });
}

#[test]
fn no_gap_overtakes_held_audio() {
    for_each_subject(|subject| {
        for duration in [Some(at(16)), Some(at(PACKET)), Some(ClockTime::SECOND), None] {
            let mut rig = Rig::new(subject, RATE_HZ);
            rig.push(&SPEECH[..HALF]);
            rig.event(gst::event::Gap::new(at(HALF), duration));
            rig.push_at(
                at(HALF) + duration.unwrap_or(at(0)),
                BufferFlags::empty(),
                &SPEECH[..HALF],
            );
            let output = rig.finish();
            assert_eq!(output.frames_before(gst::EventType::Gap), HALF);
            let gaps = output.events().filter_map(|event| match event.view() {
                gst::EventView::Gap(gap) => Some(gap.get()),
                _ => None,
            });
            assert_eq!(gaps.collect::<Vec<_>>(), [(at(HALF), duration)]);
        }
    });
}

#[test]
fn a_run_of_short_gaps_releases_held_audio_in_time() {
    for_each_subject(|subject| {
        let mut rig = Rig::new(subject, RATE_HZ);
        rig.push(&SPEECH[..HALF]);
        for index in 0..10 {
            rig.event(gst::event::Gap::new(at(HALF + index * PACKET), at(PACKET)));
        }
        let output = rig.take_output();
        assert_eq!(output.frames_before(gst::EventType::Gap), HALF);
        assert_eq!(output.events().filter(|e| e.type_() == gst::EventType::Gap).count(), 10);
    });
}

#[test]
fn a_gap_buffer_is_silence_whatever_it_holds() {
    let (before, after) = phrase().split_at(HALF);
    for_each_subject(|subject| {
        let mut rig = Rig::new(subject, RATE_HZ);
        rig.push(before);
        rig.push_at(at(HALF), BufferFlags::GAP, after);
        rig.push(after);
        let output = rig.finish();
        assert_same(
            &output.samples(),
            &subject.run(RATE_HZ, &[before, &[0.0; HALF], after].concat()),
        );
        assert!(output.buffers().all(|buffer| !buffer.flags().contains(BufferFlags::GAP)));
    });
}

#[test]
fn buffers_need_no_timestamps() {
    for_each_subject(|subject| {
        for first in [None, Some(ClockTime::SECOND)] {
            let mut rig = Rig::new(subject, RATE_HZ);
            for (index, packet) in phrase().chunks(PACKET).enumerate() {
                let pts = first.filter(|_| index == 0);
                rig.harness.push(buffer_of(packet, pts, BufferFlags::empty())).unwrap();
            }
            let output = rig.finish();
            assert_same(&output.samples(), &subject.run(RATE_HZ, phrase()));
            let last = output.buffers().last().unwrap();
            let start = 16_000 - last.size() / size_of::<f32>();
            assert_eq!(last.pts(), first.map(|first| first + at(start)));
        }
    });
}
