//! Random sequences of buffers and events, against a plain account of what must come out.

use gst::prelude::*;
use gst::{BufferFlags, ClockTime};
use gst_audio::AUDIO_FORMAT_F32;
use speech_privacy_fuzz::seeds;
use speech_privacy_tests::engines::Delay;
use speech_privacy_tests::{Item, Output, Rig, Subject, samples_of, time_of};

use crate::{SPEECH, for_each_subject};

/// At each, a frame lasts a whole number of nanoseconds.
const RATES_HZ: [u32; 4] = [8000, 16_000, 20_000, 32_000];

#[derive(Debug, Clone, Copy, PartialEq)]
enum Passed {
    Frame { time: ClockTime, sample: f32 },
    Event(gst::EventType),
}

struct Run {
    rig: Rig,
    rate_hz: u32,
    time: ClockTime,
    /// Timestamps are believed only with this flag, or after a long jump.
    flags: BufferFlags,
    /// What went in and has not yet come out. A flush loses it.
    owed: std::collections::VecDeque<Passed>,
    passed: Vec<[Passed; 2]>,
}

impl Run {
    fn new(subject: &Subject) -> Self {
        let (mut rig, rate_hz) = (Rig::new(subject, RATES_HZ[1]), RATES_HZ[1]);
        rig.take_output();
        let (owed, passed) = Default::default();
        Self { rig, rate_hz, time: ClockTime::ZERO, flags: BufferFlags::empty(), owed, passed }
    }

    fn push(&mut self, samples: &[f32], flags: BufferFlags) {
        self.rig.push_at(
            self.time,
            flags | std::mem::replace(&mut self.flags, BufferFlags::empty()),
            samples,
        );
        for &sample in samples {
            let sample = if flags.contains(BufferFlags::GAP) { 0.0 } else { sample };
            self.owed.push_back(Passed::Frame { time: self.time, sample });
            self.time += time_of(1, self.rate_hz);
        }
    }

    /// `send` sends one event, before which all must have left.
    fn drain_by(&mut self, kind: gst::EventType, send: impl FnOnce(&mut Rig)) {
        send(&mut self.rig);
        self.owed.push_back(Passed::Event(kind));
        self.collect();
        assert_eq!(self.owed.len(), 0, "audio is held past {kind}");
    }

    fn act(&mut self, random: &mut fastrand::Rng) {
        let frames = [1, 7, 160, 320, 1001, 4000][random.usize(..6)];
        let samples = &SPEECH[random.usize(..100_000)..][..frames];
        let length = ClockTime::from_mseconds([1, 20, 99, 101, 420][random.usize(..5)]);
        match random.u8(..20) {
            0 => self.push(samples, BufferFlags::GAP),
            1 => self.push(&[], BufferFlags::empty()),
            2 | 3 => {
                self.rig.event(gst::event::Gap::new(self.time, length));
                self.owed.push_back(Passed::Event(gst::EventType::Gap));
                self.time += length;
            }
            4 | 5 => {
                let is_back = random.bool();
                self.time =
                    if is_back { self.time.saturating_sub(length) } else { self.time + length };
                self.flags = BufferFlags::DISCONT;
                self.push(samples, BufferFlags::empty());
            }
            6 => self.drain_by(gst::EventType::Segment, |rig| rig.segment(1.0)),
            7 => {
                let others = RATES_HZ.into_iter().filter(|&rate_hz| rate_hz != self.rate_hz);
                let rate_hz = random.choice(others.collect::<Vec<_>>()).unwrap();
                self.drain_by(gst::EventType::Caps, |rig| {
                    assert!(rig.set_format(AUDIO_FORMAT_F32, rate_hz, 1));
                });
                self.rate_hz = rate_hz;
            }
            8 => {
                if random.bool() {
                    self.rig.flush()
                } else {
                    self.rig.restart()
                }
                assert_eq!(self.rig.take_output().buffers().count(), 0, "held audio got out");
                self.owed.clear();
            }
            9 => self.rig.event(gst::event::Tag::new(gst::TagList::new())),
            _ => self.push(samples, BufferFlags::empty()),
        }
        self.collect();
        let held = self.owed.iter().filter(|one| matches!(one, Passed::Frame { .. })).count();
        assert!(time_of(held, self.rate_hz) <= self.rig.latency().0, "{held} frames are held");
    }

    fn collect(&mut self) {
        let Output(items) = self.rig.take_output();
        for item in items {
            let given = match item {
                Item::Event(event) => vec![Passed::Event(event.type_())],
                Item::Buffer(buffer) => {
                    let (start, samples) = (buffer.pts().unwrap(), samples_of(&buffer));
                    assert_eq!(buffer.duration(), Some(time_of(samples.len(), self.rate_hz)));
                    let frame = |(at, sample)| Passed::Frame {
                        time: start + time_of(at, self.rate_hz),
                        sample,
                    };
                    samples.into_iter().enumerate().map(frame).collect()
                }
            };
            for given in given {
                self.passed.push([self.owed.pop_front().expect("something is owed"), given]);
            }
        }
    }
}

/// Each thing that went in, with what it became.
fn random_run(subject: &Subject, seed: u64) -> Vec<[Passed; 2]> {
    println!("seed {seed}");
    let (mut run, mut random) = (Run::new(subject), fastrand::Rng::with_seed(seed));
    (0..40).for_each(|_| run.act(&mut random));
    run.drain_by(gst::EventType::Eos, |rig| rig.event(gst::event::Eos::new()));
    assert!(!run.rig.element.property::<gst::Structure>("stats").get::<bool>("failed").unwrap());
    run.passed
}

#[test]
fn every_frame_and_event_leaves_in_its_place() {
    for_each_subject(|subject| {
        for pair in seeds(5).flat_map(|seed| random_run(subject, seed)) {
            match pair {
                [Passed::Frame { time: expected, .. }, Passed::Frame { time, sample }] => {
                    assert!(time == expected && sample.abs() < 2.0, "{pair:?}");
                }
                [taken, given] => assert_eq!(taken, given),
            }
        }
    });
}

#[test]
fn a_pure_delay_gives_back_every_sample() {
    let delay = Subject::from_engine("delay", |_| Delay::default());
    for [taken, given] in seeds(300).flat_map(|seed| random_run(&delay, seed)) {
        assert_eq!(taken, given);
    }
}
