//! Only sustained speech sets the main talker's level.

use std::f32::consts::TAU;

use speech_privacy_tests::{Subject, noise, speech};

use crate::{RATE_HZ, for_each_element, level_db, scaled};

const SECOND: usize = RATE_HZ as usize;

/// A sound of `seconds`, from its pitch and its loudness at each time.
fn sound(seconds: f32, harmonics: u8, course: impl Fn(f32) -> (f32, f32)) -> Vec<f32> {
    let mut cycle = 0.0f32;
    let samples = (0..(seconds * SECOND as f32) as usize).map(|n| {
        let (hz, amplitude) = course(n as f32 / SECOND as f32);
        cycle = (cycle + hz / SECOND as f32).fract();
        let partials = (1..=harmonics).map(f32::from).map(|k| (TAU * k * cycle).sin() / k);
        amplitude * partials.sum::<f32>()
    });
    samples.collect()
}

pub fn thump() -> Vec<f32> {
    sound(0.4, 1, |time| (220.0 * (-2.2 * time).exp(), 0.9 * (1.0 - time / 0.4)))
}

fn melody(vibrato: f32) -> Vec<f32> {
    sound(4.0, 6, |time| {
        let note = [0.0, 4.0, 7.0, -3.0, 5.0, 2.0, -1.0, -5.0][(time * 3.0) as usize % 8];
        let waver = 1.0 + vibrato * (TAU * 5.5 * time).sin();
        (220.0 * f32::exp2(note / 12.0) * waver, 0.4 * (1.0 - (time * 3.0).fract()))
    })
}

fn ringtone() -> Vec<f32> {
    sound(3.0, 3, |time| {
        let hz = if (time * 16.0).fract() < 0.5 { 400.0 } else { 480.0 };
        (hz, if time.fract() < 0.7 { 0.4 } else { 0.0 })
    })
}

/// How much quieter than alone `speech` comes out after `before`, from three seconds on.
pub fn loss_db(element: &Subject, before: &[f32], speech: &[f32], alone: &[f32]) -> f32 {
    let output = element.run(RATE_HZ, &[before, speech].concat());
    let judged = |output: &[f32]| level_db(&output[3 * SECOND..][..3 * SECOND / 2]);
    judged(alone) - judged(&output[before.len()..])
}

pub fn quiet_speech() -> Vec<f32> {
    scaled(&speech::AUDIOBOOK.load(RATE_HZ)[..5 * SECOND], -20.0)
}

#[test]
fn a_loud_sound_does_not_turn_a_quiet_talker_down() {
    let speech = quiet_speech();
    let sounds = [
        ("a thump", thump()),
        ("knocking", [thump(), vec![0.0; 2000]].concat().repeat(6)),
        ("a ringtone", ringtone()),
        ("a melody", melody(0.0)),
        ("a melody with vibrato", melody(0.02)),
    ];
    for_each_element(|element| {
        let alone = element.run(RATE_HZ, &speech);
        for (name, sound) in &sounds {
            for earlier in [&[], &speech[..3 * SECOND]] {
                let loss = loss_db(element, &[earlier, sound].concat(), &speech, &alone);
                assert!(loss.abs() < 3.0, "{name} costs {loss} dB");
            }
        }
    });
}

#[test]
fn the_level_is_back_three_seconds_after_a_drop_of_gain() {
    let speech = speech::AUDIOBOOK.load(RATE_HZ);
    let (first, second) = speech.split_at(2 * SECOND);
    for_each_element(|element| {
        let alone = element.run(RATE_HZ, second);
        for db in [-12.0, -20.0, -30.0] {
            let loss = loss_db(element, &[&speech, first].concat(), &scaled(second, db), &alone);
            assert!(loss.abs() < 3.0, "a drop to {db} dB costs {loss} dB");
        }
    });
}

#[test]
fn a_bystander_who_takes_turns_with_the_main_talker_stays_quiet() {
    let (main, other) = (speech::AUDIOBOOK.load(RATE_HZ), speech::SENTENCES.load(RATE_HZ));
    let other = scaled(&other, level_db(&main) - level_db(&other) - 23.0);
    let turns = [&main[..], &other[..5 * SECOND], &main[..2 * SECOND], &other[5 * SECOND..]];
    let mut input = turns.concat();
    let room = noise(input.len(), 1);
    input.iter_mut().zip(room).for_each(|(sample, room)| *sample += 0.002 * room);
    for_each_element(|element| {
        let output = element.run(RATE_HZ, &input);
        let mut rest = &output[..];
        let levels = turns.map(|turn| level_db(&rest.split_off(..turn.len()).unwrap()[8000..]));
        assert!(levels[1].max(levels[3]) < levels[0] - 15.0, "{levels:?}");
        assert!((levels[2] - levels[0]).abs() < 3.0, "{levels:?}");
    });
}

#[test]
fn how_softly_a_talker_ends_a_phrase_is_not_heard() {
    let speech = speech::AUDIOBOOK.load(RATE_HZ);
    let (before, ending) = speech[..6 * SECOND].split_at(11 * SECOND / 2);
    for_each_element(|element| {
        let [even, trailing] = [0.0, -14.0].map(|db| {
            let input = [before, &scaled(ending, db), &[0.0; SECOND]].concat();
            level_db(&element.run(RATE_HZ, &input)[before.len()..][SECOND / 4..SECOND / 2])
        });
        assert!(even > -35.0 && (even - trailing).abs() < 3.0, "{even} and {trailing} dB");
    });
}
