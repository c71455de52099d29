//! `voice` and `prosody`.

use gst::prelude::*;
use gst_audio::AUDIO_FORMAT_F32;
use speech_privacy_dsp::pitch::{IntonationFollower, PitchTracker};
use speech_privacy_tests::{Rig, Subject, assert_same, speech};

use crate::{RATE_HZ, SPEECH, for_each_element, mean_pitch_hz, refusal, semitones, vae};

#[test]
fn named_voices_lie_apart_whoever_speaks() {
    for_each_element(|element| {
        let speakers =
            [speech::NARROWBAND_MAN, speech::NARROWBAND_WOMAN].map(|clip| clip.load(RATE_HZ));
        let pitches = ["deep", "warm", "neutral", "clear", "bright"].map(|name| {
            let subject = element.with("voice", name);
            let [man, woman] =
                speakers.each_ref().map(|one| mean_pitch_hz(&subject.run(RATE_HZ, one)));
            // They say different sentences, whose intonation may put hers lower than his.
            assert!((-3.0..2.0).contains(&semitones(woman, man)), "{name}: {man} and {woman} Hz");
            man
        });
        assert!(pitches.windows(2).all(|pair| semitones(pair[1], pair[0]) > 2.5), "{pitches:?}");
    });
}

#[test]
fn the_default_is_neutral_and_the_same_every_time() {
    let named = vae().with("voice", "neutral").run(RATE_HZ, &SPEECH);
    assert_same(&vae().run(RATE_HZ, &SPEECH), &named);
}

#[test]
fn a_random_voice_survives_a_seek_and_is_new_at_each_start() {
    let mut rig = Rig::new(&vae().with("voice", "random"), RATE_HZ);
    let speak = |rig: &mut Rig| {
        rig.push(&SPEECH[..12_000]);
        rig.finish().samples()
    };
    let first = speak(&mut rig);
    rig.restart();
    assert!(speak(&mut rig) != first);

    // What the model has learnt of the speaker also survives, so that is left to settle first.
    let [.., before, after] = [(); 5].map(|()| {
        rig.flush();
        rig.push(&SPEECH);
        mean_pitch_hz(&rig.finish().samples())
    });
    assert!(semitones(after, before).abs() < 0.7, "{before} Hz became {after} Hz");
}

#[test]
fn the_voice_changes_while_playing_and_a_wrong_name_changes_nothing() {
    let mut rig = Rig::new(&vae().with("voice", "deep"), RATE_HZ);
    let pitches = ["deep", "bright", "soprano"].map(|name| {
        rig.element.set_property("voice", name);
        rig.push(&SPEECH);
        mean_pitch_hz(&rig.take_output().samples()[4000..])
    });
    assert!(semitones(pitches[1], pitches[0]) > 12.0, "{pitches:?}");
    assert!(semitones(pitches[2], pitches[1]).abs() < 1.0, "{pitches:?}");
    assert_eq!(rig.element.property::<String>("voice"), "bright");
    let messages = rig.take_messages();
    assert_eq!(messages.iter().filter(|m| m.type_() == gst::MessageType::Warning).count(), 1);
}

#[test]
fn a_wrong_name_is_refused_with_the_right_ones() {
    let error = refusal(&vae().with("voice", "soprano"));
    assert!(error.contains("no voice \"soprano\"; the voices are neutral, deep"), "{error}");
}

/// The tracker may take a formant of a low voice for its pitch, which would move a mean.
fn median_pitch_hz(samples: &[f32]) -> f32 {
    let mut tracker = PitchTracker::new(RATE_HZ).unwrap();
    let voiced = samples.chunks_exact(80).filter_map(|frame| tracker.push(frame));
    let mut pitches: Vec<_> = voiced.map(|frame| frame.octaves.exp2()).collect();
    pitches.sort_by(f32::total_cmp);
    pitches[pitches.len() / 2]
}

#[test]
fn each_separate_channel_has_a_voice_of_its_own() {
    let input: Vec<f32> = SPEECH.iter().flat_map(|&sample| [sample; 8]).collect();
    for subject in [vae(), vae().with("voice-key", "a meeting")] {
        let subject = subject.with("channel-mode", "separate");
        let mut rig = Rig::with_format(&subject, AUDIO_FORMAT_F32, RATE_HZ, 8);
        rig.push(&input);
        let output = rig.finish().samples();
        let channel = |index| output.iter().skip(index).step_by(8).copied().collect::<Vec<_>>();
        let mut pitches: Vec<_> = (0..8).map(|index| median_pitch_hz(&channel(index))).collect();
        assert!(semitones(pitches[1], pitches[0]).abs() > 5.0, "{pitches:?}");
        pitches.sort_by(f32::total_cmp);
        assert!(pitches.windows(2).all(|pair| semitones(pair[1], pair[0]) > 0.7), "{pitches:?}");
    }
}

#[test]
fn only_kept_prosody_follows_the_speakers_intonation() {
    for_each_element(|element| {
        let pitches = |samples: &[f32]| -> Vec<_> {
            let mut tracker = PitchTracker::new(RATE_HZ).unwrap();
            samples.chunks_exact(160).map(|frame| tracker.push(frame)).collect()
        };
        let input = speech::AUDIOBOOK.load(RATE_HZ);
        let [replaced, kept] = ["replace", "keep"].map(|prosody| {
            let output = element.with("prosody", prosody).run(RATE_HZ, &input);
            let mut follower = IntonationFollower::default();
            let pairs = pitches(&input).into_iter().zip(pitches(&output));
            let pairs = pairs.filter_map(|(before, after)| {
                let before = follower.push(before?)?;
                Some((before, after.filter(|after| after.sureness() > 0.3)?.octaves))
            });
            let mut pairs: Vec<_> = pairs.collect();
            // A running mean would carry one early mistake of the tracker's through the clip.
            let mean = pairs.iter().map(|(_, after)| after).sum::<f32>() / pairs.len() as f32;
            pairs.iter_mut().for_each(|(_, after)| *after -= mean);
            let sum = |term: fn(&(f32, f32)) -> f32| pairs.iter().map(term).sum::<f32>();
            sum(|(a, b)| a * b) / (sum(|(a, _)| a * a) * sum(|(_, b)| b * b)).sqrt()
        });
        assert!(kept > 0.8 && replaced < kept - 0.2, "correlations of {replaced} and {kept}");
    });
}

/// The same words, 7 semitones apart.
pub fn low_and_high() -> [Vec<f32>; 2] {
    [120, 180].map(|hz| {
        Subject::element("pitchstandardize").with("target-pitch", hz).run(RATE_HZ, &SPEECH)
    })
}

/// The input says the same words twice, and the second time 7 semitones higher.
pub fn assert_only_the_code_passes_a_rise(element: &Subject) {
    let [low, high] = low_and_high();
    let input = [&low[..], &high[..24_000]].concat();
    let [coded, replaced] = ["auto", "replace"].map(|prosody| {
        let output = element.with("prosody", prosody).run(RATE_HZ, &input);
        semitones(mean_pitch_hz(&output[low.len()..]), mean_pitch_hz(&output[..low.len()]))
    });
    assert!(coded > 2.0 && coded > replaced + 1.5, "{coded} and {replaced} semitones");
}

#[test]
fn by_default_the_pitch_rises_where_the_speakers_does() {
    for_each_element(assert_only_the_code_passes_a_rise);
}
