use std::collections::VecDeque;
use std::f64::consts::TAU;

use super::*;
use crate::Timing;

const STREAM_RATES_HZ: [u32; 8] = [8000, 11_025, 16_000, 16_001, 22_050, 44_100, 48_000, 192_000];
const TIMING: Timing = Timing { rate_hz: 16_000, hop: 160, delay: 371 };

/// A pure delay at 16 kHz, which also checks what it is given.
#[derive(Default)]
struct Delay(VecDeque<f32>);

impl Engine for Delay {
    fn configure(&mut self, _stream_rate_hz: u32) -> Result<Timing, EngineError> {
        self.reset_signal();
        Ok(TIMING)
    }

    fn process_hop(&mut self, input: &[f32], output: &mut [f32]) -> Result<(), EngineError> {
        assert_eq!((input.len(), output.len()), (TIMING.hop, TIMING.hop));
        assert!(output.iter().all(|&sample| sample == 0.0));
        self.0.extend(input);
        output.fill_with(|| self.0.pop_front().unwrap());
        Ok(())
    }

    fn reset_signal(&mut self) {
        self.0 = vec![0.0; TIMING.delay].into();
    }
}

fn stream(rate_hz: u32) -> Stream {
    Stream::new(Box::new(Delay::default()), rate_hz).unwrap()
}

fn run(stream: &mut Stream, input: &[f32], mut piece_len: impl FnMut() -> usize) -> Vec<f32> {
    let (mut rest, mut output) = (input, Vec::new());
    while !rest.is_empty() {
        let (piece, later) = rest.split_at(piece_len().min(rest.len()));
        stream.push(piece, &mut output).unwrap();
        rest = later;
    }
    stream.drain(&mut output).unwrap();
    output
}

fn whole() -> usize {
    usize::MAX
}

fn tone(hz: f64, rate_hz: u32, len: usize) -> Vec<f32> {
    (0..len).map(|n| (TAU * hz * n as f64 / f64::from(rate_hz) + 1.0).sin() as f32).collect()
}

fn middle_peak(samples: &[f32]) -> f32 {
    let quarter = samples.len() / 4;
    samples[quarter..3 * quarter].iter().fold(0.0, |peak, sample| sample.abs().max(peak))
}

#[test]
fn at_the_engines_rate_a_delay_is_undone_exactly() {
    for len in [0, 1, 159, 160, 161, 371, 531, 5000] {
        let input = tone(313.0, 16_000, len);
        assert_eq!(run(&mut stream(16_000), &input, whole), input);
    }
}

#[test]
fn resampled_output_is_aligned_to_half_a_sample() {
    for rate_hz in STREAM_RATES_HZ {
        let input = tone(1013.0, rate_hz, rate_hz as usize / 4);
        let output = run(&mut stream(rate_hz), &input, whole);
        assert_eq!(output.len(), input.len());
        let error: Vec<f32> = input.iter().zip(&output).map(|(a, b)| a - b).collect();
        let half_sample_error = (TAU * 1013.0 * 0.55 / f64::from(rate_hz)) as f32;
        assert!(middle_peak(&error) < half_sample_error, "at {rate_hz} Hz");
    }
}

#[test]
fn the_engines_band_is_kept_and_what_lies_above_it_is_removed() {
    let level = |hz| middle_peak(&run(&mut stream(48_000), &tone(hz, 48_000, 9600), whole));
    assert!(level(6500.0) > 0.95);
    for hz in [8100.0, 10_000.0, 17_000.0] {
        assert!(level(hz) < 1e-3, "{hz} Hz got through");
    }
}

#[test]
fn output_depends_neither_on_piece_sizes_nor_on_what_came_before_a_drain() {
    let mut random = fastrand::Rng::with_seed(1);
    for rate_hz in STREAM_RATES_HZ {
        let mut stream = stream(rate_hz);
        for _ in 0..4 {
            let input = tone(440.0, rate_hz, random.usize(..6000));
            let output = run(&mut stream, &input, whole);
            assert_eq!(output.len(), input.len());
            assert_eq!(run(&mut stream, &input, || random.usize(..700)), output);
        }
    }
}

#[test]
fn the_hold_is_a_tight_bound() {
    for rate_hz in STREAM_RATES_HZ {
        let (mut stream, mut output, mut longest) = (stream(rate_hz), Vec::new(), 0);
        for taken in 1..rate_hz as usize / 2 {
            stream.push(&[0.5], &mut output).unwrap();
            longest = longest.max(taken - output.len());
        }
        let hold = stream.hold();
        assert!((hold - 4..=hold).contains(&longest), "{longest} against {hold} at {rate_hz} Hz");
    }
}

#[test]
fn a_reset_or_a_new_rate_leaves_no_residue() {
    let mut stream = stream(44_100);
    for next_rate_hz in [None, Some(16_000), None, Some(8000)] {
        stream.push(&[1.0; 3001], &mut Vec::new()).unwrap();
        match next_rate_hz {
            Some(rate_hz) => stream.set_rate(rate_hz).unwrap(),
            None => stream.reset(),
        }
        assert_eq!(run(&mut stream, &[0.0; 3000], whole), [0.0; 3000]);
    }
}

#[test]
fn bad_samples_never_reach_the_engine() {
    let input = [f32::NAN, f32::INFINITY, f32::NEG_INFINITY, 1e-40, 1e30, f32::MIN, 0.25, -1e-9];
    let output = run(&mut stream(16_000), &input, whole);
    assert_eq!(output, [0.0, 0.0, 0.0, 0.0, 4.0, -4.0, 0.25, -1e-9]);
}
