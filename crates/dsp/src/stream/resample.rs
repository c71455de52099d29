//! Carries sound between the stream's rate and an engine's or an analyzer's.

use rubato::audioadapter_buffers::direct::InterleavedSlice;
use rubato::{
    Async, FixedAsync, Resampler, SincInterpolationParameters, SincInterpolationType,
    WindowFunction, calculate_cutoff,
};

use crate::{EngineError, Timing};

/// Filter length at the lower of the two rates. At 16 kHz it delays by 2 ms each way.
const TAPS: usize = 64;
const WINDOW: WindowFunction = WindowFunction::Blackman;
const PHASES: usize = 128;

/// A resampler on each side of an engine. Both work in whole hops, so neither adds a block's wait.
pub(super) struct RateBridge {
    to_engine: Async<f32>,
    from_engine: Async<f32>,
    engine_input: Vec<f32>,
    stream_output: Vec<f32>,
    delay: usize,
    /// Samples of the stream for each of the engine's.
    step: f64,
}

impl RateBridge {
    pub fn new(stream_rate_hz: u32, timing: Timing) -> Result<Self, EngineError> {
        let step = f64::from(stream_rate_hz) / f64::from(timing.rate_hz);
        let (to_engine, inward_delay) = resampler(step, timing.hop, FixedAsync::Output)?;
        let (from_engine, outward_delay) = resampler(1.0 / step, timing.hop, FixedAsync::Input)?;
        Ok(Self {
            engine_input: vec![0.0; timing.hop],
            stream_output: vec![0.0; from_engine.output_frames_max()],
            to_engine,
            from_engine,
            delay: (inward_delay + (timing.delay as f64 + outward_delay) * step).round() as usize,
            step,
        })
    }

    /// The delay of both filters and the engine, to the nearest sample at the stream's rate.
    pub fn delay(&self) -> usize {
        self.delay
    }

    /// The most samples that wait for `batch` of the engine's.
    pub fn longest_wait(&self, batch: usize) -> usize {
        // Besides the fill, rubato keeps two samples back, and rounds on each side.
        ((batch + 2) as f64 * self.step).ceil() as usize + 2
    }

    /// How many samples make the next hop.
    pub fn next_block(&self) -> usize {
        self.to_engine.input_frames_next()
    }

    pub fn largest_block(&self) -> usize {
        self.to_engine.input_frames_max()
    }

    pub fn largest_output(&self) -> usize {
        self.stream_output.len()
    }

    /// Turns [`next_block`](Self::next_block) samples into a hop.
    pub fn inward(&mut self, block: &[f32]) -> Result<&[f32], EngineError> {
        convert(&mut self.to_engine, block, &mut self.engine_input)
    }

    /// Turns a hop into samples at the stream's rate.
    pub fn outward(&mut self, hop: &[f32]) -> Result<&[f32], EngineError> {
        convert(&mut self.from_engine, hop, &mut self.stream_output)
    }

    pub fn wipe(&mut self) {
        self.to_engine.reset();
        self.from_engine.reset();
        self.engine_input.fill(0.0);
        self.stream_output.fill(0.0);
    }
}

/// Brings a signal to another rate, for analysis. Times in its output are those of its input.
pub struct Converter {
    /// `None` if the rates are the same.
    resampler: Option<Async<f32>>,
    waiting: Vec<f32>,
    /// Output still to be dropped because it precedes the first input sample.
    priming: usize,
}

impl Converter {
    const BLOCK: usize = 160;

    /// Between two rates, in hertz.
    pub fn new(from: u32, to: u32) -> Result<Self, EngineError> {
        let step = f64::from(from) / f64::from(to);
        let made = (from != to).then(|| resampler(step, Self::BLOCK, FixedAsync::Output));
        let (resampler, delay) = made.transpose()?.unzip();
        let priming = (delay.unwrap_or(0.0) / step).round() as usize;
        Ok(Self { resampler, waiting: Vec::new(), priming })
    }

    /// Takes samples of any value, and appends what they complete. It holds less than 20 ms.
    pub fn push(
        &mut self,
        input: impl IntoIterator<Item = f32>,
        output: &mut Vec<f32>,
    ) -> Result<(), EngineError> {
        let input = input.into_iter().map(super::clean_sample);
        let Some(resampler) = &mut self.resampler else {
            output.extend(input);
            return Ok(());
        };
        self.waiting.extend(input);
        let (mut rest, mut block) = (&self.waiting[..], [0.0; Self::BLOCK]);
        while let Some(piece) = rest.split_off(..resampler.input_frames_next()) {
            let made = convert(resampler, piece, &mut block)?;
            let early = self.priming.min(made.len());
            output.extend_from_slice(&made[early..]);
            self.priming -= early;
        }
        self.waiting.drain(..self.waiting.len() - rest.len());
        Ok(())
    }
}

/// A resampler that moves `step` input samples for each output, and its delay in input samples.
fn resampler(step: f64, hop: usize, fixed: FixedAsync) -> Result<(Async<f32>, f64), EngineError> {
    let taps = ((TAPS as f64 * step.max(1.0)) as usize).next_multiple_of(8);
    let filter = SincInterpolationParameters::new(taps, WINDOW)
        .f_cutoff(calculate_cutoff(TAPS, WINDOW))
        .oversampling_factor(PHASES)
        .interpolation(SincInterpolationType::Linear);
    let resampler = Async::new_sinc(1.0 / step, 1.0, &filter, hop, 1, fixed).map_err(failed)?;
    // `output_delay` is rounded, and leaves out the step that rubato takes before its first output.
    Ok((resampler, taps as f64 / 2.0 - step))
}

fn convert<'a>(
    resampler: &mut Async<f32>,
    input: &[f32],
    output: &'a mut [f32],
) -> Result<&'a [f32], EngineError> {
    let room = output.len();
    let source = InterleavedSlice::new(input, 1, input.len()).map_err(failed)?;
    let mut sink = InterleavedSlice::new_mut(output, 1, room).map_err(failed)?;
    let (_, written) = resampler.process_into_buffer(&source, &mut sink, None).map_err(failed)?;
    Ok(&output[..written])
}

fn failed(cause: impl std::fmt::Display) -> EngineError {
    EngineError::Failed(format!("resampling failed: {cause}"))
}
