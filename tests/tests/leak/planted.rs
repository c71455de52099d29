//! Leaks put in on purpose, each of which the suite must find.

use speech_privacy_tests::subjects;

use crate::probes::Probe;

#[track_caller]
fn assert_found(probe: &Probe, leak: impl Fn(&[f32], &mut [f32])) {
    let subject = &subjects()[0];
    let peak = probe.measure(subject, leak);
    assert!(peak.coherence > probe.bound, "{subject}, on {}: only {peak}", probe.name);
}

fn mix(input: &[f32], db: f32, output: &mut [f32]) {
    let gain = 10f32.powf(db / 20.0);
    output.iter_mut().zip(input).for_each(|(slot, sample)| *slot += gain * sample);
}

#[test]
fn a_dry_mix_at_minus_30_db_is_found() {
    for probe in [Probe::noise(), Probe::voice(), Probe::speech()] {
        assert_found(&probe, |input, output| mix(input, -30.0, output));
    }
}

#[test]
fn a_dry_mix_that_comes_seconds_late_is_found() {
    assert_found(&Probe::speech(), |input, output| mix(input, -10.0, &mut output[33_333..]));
}

#[test]
fn an_all_pass_filter_is_found() {
    assert_found(&Probe::speech(), |input, output| {
        output.copy_from_slice(input);
        // Schroeder's sections, which scatter each frequency over tens of milliseconds.
        for delay in [37, 113, 347] {
            let mut line = vec![0.0; delay];
            for (index, sample) in output.iter_mut().enumerate() {
                let (echo, slot) = (line[index % delay], &mut line[index % delay]);
                *slot = *sample + 0.7 * echo;
                *sample = echo - 0.7 * *slot;
            }
        }
    });
}

#[test]
fn a_copied_high_band_is_found() {
    assert_found(&Probe::full_band(), |input, output| {
        // The sixth difference is 1 at 24 kHz, and 36 dB down at 8 kHz.
        let difference =
            |signal: Vec<f32>, _| signal.windows(2).map(|pair| 0.5 * (pair[1] - pair[0])).collect();
        mix(&(0..6).fold(input.to_vec(), difference), 0.0, output);
    });
}

#[test]
fn a_start_that_is_copied_through_is_found() {
    assert_found(&Probe::first_seconds(), |input, output| {
        output[..3200].copy_from_slice(&input[..3200]);
    });
}
