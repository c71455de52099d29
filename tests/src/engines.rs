//! Engines whose output is known to the sample. They hide nothing, and exist only in tests.

use std::collections::VecDeque;

use speech_privacy_dsp::{Engine, EngineError, Timing};

/// Gives back its input, late.
#[derive(Default)]
pub struct Delay {
    own_rate_hz: Option<u32>,
    line: VecDeque<f32>,
}

impl Delay {
    /// An engine that runs at one rate whatever the stream's, as a neural one does.
    pub fn at_rate(rate_hz: u32) -> Self {
        Self { own_rate_hz: Some(rate_hz), ..Self::default() }
    }

    /// A hop of 10 ms, and a delay of about 23 ms that is no multiple of it.
    pub fn timing(rate_hz: u32) -> Timing {
        Timing { rate_hz, hop: rate_hz as usize / 100, delay: rate_hz as usize / 43 }
    }
}

impl Engine for Delay {
    fn configure(&mut self, stream_rate_hz: u32) -> Result<Timing, EngineError> {
        let timing = Self::timing(self.own_rate_hz.unwrap_or(stream_rate_hz));
        self.line = vec![0.0; timing.delay].into();
        self.line.reserve(timing.hop);
        Ok(timing)
    }

    fn process_hop(&mut self, input: &[f32], output: &mut [f32]) -> Result<(), EngineError> {
        self.line.extend(input);
        for (slot, sample) in output.iter_mut().zip(self.line.drain(..input.len())) {
            *slot = sample;
        }
        Ok(())
    }

    fn reset_signal(&mut self) {
        self.line.iter_mut().for_each(|sample| *sample = 0.0);
    }
}

/// How old an [`Altered`] engine is, in hops.
#[derive(Debug, Clone, Copy, Default)]
pub struct Age {
    /// Stands for what is known of the speaker.
    pub since_made: usize,
    /// Stands for signal history.
    pub since_reset: usize,
}

/// A [`Delay`] whose every hop of output passes through a function, which may also fail.
pub struct Altered<F> {
    delay: Delay,
    age: Age,
    alter: F,
}

impl<F: FnMut(Age, &mut [f32]) -> Result<(), EngineError> + Send> Altered<F> {
    pub fn new(alter: F) -> Self {
        Self { delay: Delay::default(), age: Age::default(), alter }
    }
}

impl<F: FnMut(Age, &mut [f32]) -> Result<(), EngineError> + Send> Engine for Altered<F> {
    fn configure(&mut self, stream_rate_hz: u32) -> Result<Timing, EngineError> {
        self.delay.configure(stream_rate_hz)
    }

    fn process_hop(&mut self, input: &[f32], output: &mut [f32]) -> Result<(), EngineError> {
        self.delay.process_hop(input, output)?;
        self.age.since_made += 1;
        self.age.since_reset += 1;
        (self.alter)(self.age, output)
    }

    fn reset_signal(&mut self) {
        self.age.since_reset = 0;
        self.delay.reset_signal();
    }
}
