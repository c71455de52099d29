//! `model=studio`. The shared suites run its engine with a tiny pack, and these the real one.

use std::f32::consts::PI;
use std::fs;
use std::path::Path;
use std::sync::LazyLock;

use rustfft::FftPlanner;
use rustfft::num_complex::Complex32;
use serde_json::Value;
use speech_privacy_dsp::resample_block;
use speech_privacy_tests::{Rig, Subject, assert_same, noise, rms, speech};
use tempfile::TempDir;

use crate::levels::{loss_db, quiet_speech, thump};
use crate::voices::{assert_only_the_code_passes_a_rise, low_and_high};
use crate::{RATE_HZ, SPEECH, level_db, mean_pitch_hz, refusal, scaled, semitones, vae};

/// Where the first chunk's output ends: its blocks, and the retuner's delay.
const SEAM: usize = 17 * 5120 + 576;

fn studio() -> Subject {
    // While one element runs, the others share its weights.
    static LOADED: LazyLock<gst::Element> = LazyLock::new(|| {
        let element = vae().with("model", "studio").make();
        gst::prelude::ElementExt::set_state(&element, gst::State::Paused).unwrap();
        element
    });
    LazyLock::force(&LOADED);
    vae().with("model", "studio")
}

static SPOKEN: LazyLock<Vec<f32>> = LazyLock::new(|| studio().run(RATE_HZ, &SPEECH));

/// The correlation of two sounds' levels, in steps of 20 ms.
fn likeness_of_rhythm(one: &[f32], other: &[f32]) -> f32 {
    let [one, other] = [one, other].map(|sound| {
        let levels: Vec<_> =
            sound.chunks_exact(320).map(|step| level_db(step).max(-50.0)).collect();
        let mean = levels.iter().sum::<f32>() / levels.len() as f32;
        levels.iter().map(|level| level - mean).collect::<Vec<_>>()
    });
    cosine(&one, &other)
}

/// The cosine of two sounds' compressed spectrograms, which leave out the phase.
fn likeness_of_spectra(one: &[f32], other: &[f32]) -> f32 {
    const FRAME: usize = 512;
    let window = |at: usize| (PI * (at % FRAME) as f32 / FRAME as f32).sin().powi(2);
    let [one, other] = [one, other].map(|sound| {
        let whole = sound[..sound.len() / FRAME * FRAME].iter().enumerate();
        let mut bins: Vec<_> = whole.map(|(at, x)| Complex32::from(x * window(at))).collect();
        FftPlanner::new().plan_fft_forward(FRAME).process(&mut bins);
        bins.iter().map(|bin| bin.norm().sqrt()).collect::<Vec<_>>()
    });
    cosine(&one, &other)
}

fn cosine(one: &[f32], other: &[f32]) -> f32 {
    let dot = |a: &[f32], b: &[f32]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f32>();
    dot(one, other) / (dot(one, one) * dot(other, other)).sqrt()
}

#[test]
fn it_speaks_when_the_speaker_does_and_passes_none_of_their_waveform() {
    assert_eq!(SPOKEN.len(), SPEECH.len());
    let shifted = |ours: usize, theirs: usize| {
        likeness_of_rhythm(&SPOKEN[ours..][..46_000], &SPEECH[theirs..][..46_000])
    };
    assert!(shifted(0, 0) > 0.2 + shifted(1280, 0).max(shifted(0, 1280)).max(0.3));
    let copied = |output: &[f32]| cosine(&SPEECH, output).abs();
    let with_leak: Vec<_> = SPOKEN.iter().zip(&*SPEECH).map(|(out, dry)| out + 0.2 * dry).collect();
    assert!(copied(&SPOKEN) < 0.05 && copied(&with_leak) > 0.05);
}

#[test]
fn the_back_ends_agree_and_buffer_sizes_make_no_difference() {
    let input = &SPEECH[..32_000];
    let [ours, theirs] =
        ["builtin", "onnxruntime"].map(|b| studio().with("backend", b).run(RATE_HZ, input));
    // In 8 bits, one rounding error changes levels and so moves the phase, on one back end too.
    assert!(likeness_of_spectra(&ours, &theirs) > 0.98);
    assert!(likeness_of_spectra(&ours[320..], &theirs[..31_680]) < 0.9);
    let mut rig = Rig::new(&studio(), RATE_HZ);
    input.chunks(77).for_each(|piece| rig.push(piece));
    assert_same(&rig.finish().samples(), &theirs);
}

#[test]
fn a_vowel_goes_on_across_a_seam_and_the_latency_is_the_hold() {
    let loudest = (0..SPEECH.len() - 640)
        .step_by(160)
        .max_by_key(|&at| level_db(&SPOKEN[at..at + 640]) as i32);
    let input =
        [vec![0.0; SEAM - loudest.unwrap() - 320], SPEECH.clone(), vec![0.0; 100_000]].concat();
    let mut rig = Rig::new(&studio(), RATE_HZ);
    let latency = rig.latency().0;
    assert!(latency.mseconds().abs_diff(7360) <= 1);
    assert!(Rig::without_caps(&studio()).latency().0 >= latency);
    rig.push(&input);
    let output = rig.finish().samples();
    // A jump in the phase of the pulses would spoil the match of one cycle with the next.
    let periodicity = |at: usize| {
        (60..200)
            .map(|lag| cosine(&output[at - lag..at], &output[at..at + lag]))
            .fold(0.0, f32::max)
    };
    assert!((SEAM..SEAM + 200).step_by(40).all(|at| periodicity(at) > 0.8));
    assert_eq!(rms(&output[output.len() - 90_000..]), 0.0);
}

#[test]
fn it_has_the_same_voices_at_any_rate() {
    assert!(semitones(mean_pitch_hz(&SPOKEN), 160.0).abs() < 2.5);
    let pitches = ["deep", "warm", "neutral", "clear", "bright"]
        .map(|voice| mean_pitch_hz(&studio().with("voice", voice).run(RATE_HZ, &SPEECH[..24_000])));
    assert!(pitches.windows(2).all(|pair| semitones(pair[1], pair[0]) > 1.5), "{pitches:?}");
    let wide = studio().run(48_000, &speech::AUDIOBOOK.load(48_000)[..72_000]);
    let narrowed: Vec<_> = wide.iter().step_by(3).copied().collect();
    assert!(likeness_of_rhythm(&narrowed, &SPOKEN[..24_000]) > 0.8);
}

/// The shipped pack, with its manifest changed.
fn changed(change: impl FnOnce(&mut Value)) -> (TempDir, Subject) {
    let (folder, shipped) =
        (TempDir::new().unwrap(), concat!(env!("CARGO_MANIFEST_DIR"), "/../models/studio"));
    for name in ["ear.onnx", "mouth.onnx", "multilingual.onnx"] {
        fs::copy(Path::new(shipped).join(name), folder.path().join(name)).unwrap();
    }
    let mut manifest =
        serde_json::from_str(include_str!("../../../models/studio/manifest.json")).unwrap();
    change(&mut manifest);
    fs::write(folder.path().join("manifest.json"), manifest.to_string()).unwrap();
    let subject = vae().with("model", folder.path().display());
    (folder, subject)
}

fn never_english() -> (TempDir, Subject) {
    changed(|manifest| manifest["multilingual"]["english_from"] = 1e9.into())
}

static GERMAN: LazyLock<Vec<f32>> = LazyLock::new(|| {
    speech::synthetic(&["de: Ich möchte morgen früh mit dem Zug nach München fahren."]).0
});

#[test]
fn english_goes_to_its_own_model_and_german_to_the_other() {
    let (_folder, english) = changed(|manifest| manifest["multilingual"] = Value::Null);
    assert_same(&english.run(RATE_HZ, &SPEECH), &SPOKEN);
    let (_folder, other) = never_english();
    assert_same(&other.run(RATE_HZ, &GERMAN), &studio().run(RATE_HZ, &GERMAN));

    let spoken = other.run(RATE_HZ, &SPEECH);
    let shifted = |ours: usize, theirs: usize| {
        likeness_of_rhythm(&spoken[ours..][..46_000], &SPEECH[theirs..][..46_000])
    };
    assert!(shifted(0, 0) > shifted(240, 0).max(shifted(0, 240)).max(0.6));
    assert!(cosine(&SPEECH, &spoken).abs() < 0.1);
    assert!((level_db(&spoken) - level_db(&SPOKEN)).abs() < 4.0);
    assert!(semitones(mean_pitch_hz(&spoken), 160.0).abs() < 2.5, "{} Hz", mean_pitch_hz(&spoken));
}

#[test]
fn other_languages_are_the_same_on_each_back_end_and_at_any_rate() {
    let [ours, theirs] =
        ["builtin", "onnxruntime"].map(|b| studio().with("backend", b).run(RATE_HZ, &GERMAN));
    assert!(likeness_of_spectra(&ours, &theirs) > 0.95);
    assert!(likeness_of_spectra(&ours[640..], &theirs[..theirs.len() - 640]) < 0.9);
    let mut tripled = vec![0.0; GERMAN.len() / 2 * 6];
    resample_block(&GERMAN[..GERMAN.len() / 2 * 2], &mut tripled, &|_| 1.0);
    let narrowed: Vec<_> = studio().run(48_000, &tripled).into_iter().step_by(3).collect();
    assert!(likeness_of_rhythm(&narrowed, &theirs) > 0.95);
}

#[test]
fn in_english_the_pitch_rises_at_the_end_of_a_question() {
    let [low, high] = low_and_high();
    let ending = 40_000;
    let question = [&low[..ending], &high[ending..]].concat();
    let [coded, replaced] = ["auto", "replace"].map(|prosody| {
        let output = studio().with("prosody", prosody).run(RATE_HZ, &question);
        [&output[..ending - 8000], &output[ending..]].map(mean_pitch_hz)
    });
    let [before, after] = [0, 1].map(|part| semitones(coded[part], replaced[part]));
    assert!(before.abs() < 0.5 && after > 3.0, "{before} and {after} semitones");
}

#[test]
fn in_other_languages_the_pitch_rises_where_the_speakers_does() {
    assert_only_the_code_passes_a_rise(&never_english().1);
}

#[test]
fn noise_does_not_become_speech() {
    let hiss: Vec<_> = noise(24_000, 5).iter().map(|sample| 0.02 * sample).collect();
    assert!(level_db(&studio().run(RATE_HZ, &hiss)) < level_db(&SPOKEN) - 30.0);
}

#[test]
fn a_ringing_tone_does_not_become_speech_and_the_answer_after_it_is_heard() {
    let tone = |at: usize, hz: f32| 0.05 * (2.0 * PI * hz * at as f32 / RATE_HZ as f32).sin();
    let is_on = |at: usize| f32::from(at % 16_000 < 9600);
    let ringing: Vec<_> =
        (0..48_000).map(|at| is_on(at) * (tone(at, 440.0) + tone(at, 480.0))).collect();
    let output = studio().run(RATE_HZ, &[&ringing[..], &SPEECH].concat());
    let (rung, answered) = output.split_at(ringing.len());
    assert!(level_db(rung) < level_db(&SPOKEN) - 30.0, "{} dB", level_db(rung));
    assert!(likeness_of_rhythm(answered, &SPOKEN) > 0.8);
}

#[test]
fn the_level_is_back_three_seconds_after_a_thump_or_a_drop_of_gain() {
    let speech = quiet_speech();
    let alone = studio().run(RATE_HZ, &speech);
    for before in [thump(), scaled(&speech, 20.0)] {
        let loss = loss_db(&studio(), &before, &speech, &alone);
        assert!(loss.abs() < 3.0, "{loss} dB");
    }
}

#[test]
fn the_live_model_s_settings_are_refused() {
    assert!(refusal(&studio().with("prosody", "keep")).contains("leave prosody and vocoder unset"));
}
