//! Runs an [`Engine`] on a signal that arrives in pieces of any size, at any rate.

mod clean;
mod resample;
#[cfg(test)]
mod tests;

pub use self::clean::clean_sample;
pub use self::resample::Converter;
use self::resample::RateBridge;
use crate::{Engine, EngineError};

/// One mono signal on its way through an engine.
///
/// Output sample `n` renders input sample `n`, and comes at most [`hold`](Self::hold) samples
/// later. How the input is cut into pieces makes no difference. After an error, the stream must be
/// [`reset`](Self::reset) or dropped.
pub struct Stream {
    engine: Box<dyn Engine>,
    path: Path,
}

/// All that depends on the rate.
struct Path {
    bridge: Option<RateBridge>,
    /// Input that waits for a hop to fill.
    block: Vec<f32>,
    filled: usize,
    hop: usize,
    /// Hops at the engine's rate that wait for a batch to fill, and room for what they become.
    batch_input: Vec<f32>,
    batch_output: Vec<f32>,
    delay: usize,
    /// Output still to be dropped because it precedes the first input sample.
    priming: usize,
    /// Samples taken whose output has not been given.
    owed: usize,
}

impl Stream {
    /// Configures `engine` for a signal at `rate_hz`.
    pub fn new(mut engine: Box<dyn Engine>, rate_hz: u32) -> Result<Self, EngineError> {
        let path = Path::new(engine.as_mut(), rate_hz)?;
        Ok(Self { engine, path })
    }

    /// Starts afresh at another rate, keeping what the engine knows of the speaker. Held samples
    /// are lost: [`drain`](Self::drain) first.
    pub fn set_rate(&mut self, rate_hz: u32) -> Result<(), EngineError> {
        self.reset();
        self.path = Path::new(self.engine.as_mut(), rate_hz)?;
        Ok(())
    }

    /// The most samples by which output trails input: algorithm, block fill and resamplers.
    pub fn hold(&self) -> usize {
        let Path { bridge, batch_output, delay, .. } = &self.path;
        let batch = batch_output.len();
        delay + bridge.as_ref().map_or(batch - 1, |bridge| bridge.longest_wait(batch))
    }

    /// As [`Engine::catch_up`].
    pub fn catch_up(&mut self) {
        self.engine.catch_up();
    }

    /// Takes samples of any value, and appends the output that they complete. It allocates only
    /// if `output` lacks room.
    pub fn push(&mut self, mut input: &[f32], output: &mut Vec<f32>) -> Result<(), EngineError> {
        while !input.is_empty() {
            let room = self.path.room();
            let (now, later) = input.split_at(room.len().min(input.len()));
            let completes_hop = now.len() == room.len();
            for (slot, &sample) in room.iter_mut().zip(now) {
                *slot = clean_sample(sample);
            }
            self.path.filled += now.len();
            self.path.owed += now.len();
            if completes_hop {
                self.path.queue_hop()?;
            }
            if self.path.is_batch_full() {
                self.path.run_batch(self.engine.as_mut(), output)?;
            }
            input = later;
        }
        Ok(())
    }

    /// Appends all that is held, so that output is as long as input, then resets.
    pub fn drain(&mut self, output: &mut Vec<f32>) -> Result<(), EngineError> {
        while self.path.owed > 0 {
            // A hop too many would reach what the engine knows of the speaker.
            if self.path.is_batch_full() || self.path.batch_may_suffice() {
                self.path.run_batch(self.engine.as_mut(), output)?;
            } else {
                self.path.room().fill(0.0);
                self.path.queue_hop()?;
            }
        }
        self.reset();
        Ok(())
    }

    /// Discards what is held and wipes signal history. What is known of the speaker stays.
    pub fn reset(&mut self) {
        self.path.wipe();
        self.engine.reset_signal();
    }
}

impl Path {
    fn new(engine: &mut dyn Engine, rate_hz: u32) -> Result<Self, EngineError> {
        let timing = engine.configure(rate_hz)?;
        if timing.hop == 0 {
            return Err(EngineError::Failed("the engine asked for empty hops".into()));
        }
        let bridge =
            (timing.rate_hz != rate_hz).then(|| RateBridge::new(rate_hz, timing)).transpose()?;
        let delay = bridge.as_ref().map_or(timing.delay, RateBridge::delay);
        let batch = timing.hop * engine.batch().get();
        Ok(Self {
            block: vec![0.0; bridge.as_ref().map_or(timing.hop, RateBridge::largest_block)],
            bridge,
            filled: 0,
            hop: timing.hop,
            batch_input: Vec::with_capacity(batch),
            batch_output: vec![0.0; batch],
            delay,
            priming: delay,
            owed: 0,
        })
    }

    fn block_len(&self) -> usize {
        self.bridge.as_ref().map_or(self.block.len(), RateBridge::next_block)
    }

    /// The part of the next hop's input that is still missing.
    fn room(&mut self) -> &mut [f32] {
        let end = self.block_len();
        &mut self.block[self.filled..end]
    }

    fn queue_hop(&mut self) -> Result<(), EngineError> {
        let block = &self.block[..self.block_len()];
        self.filled = 0;
        self.batch_input.extend_from_slice(match &mut self.bridge {
            Some(bridge) => bridge.inward(block)?,
            None => block,
        });
        Ok(())
    }

    fn is_batch_full(&self) -> bool {
        self.batch_input.len() == self.batch_output.len()
    }

    /// Whether the hops that wait could give all that is owed.
    fn batch_may_suffice(&self) -> bool {
        let most_a_hop = self.bridge.as_ref().map_or(self.hop, RateBridge::largest_output);
        self.batch_input.len() / self.hop * most_a_hop >= self.priming + self.owed
    }

    fn run_batch(
        &mut self,
        engine: &mut dyn Engine,
        output: &mut Vec<f32>,
    ) -> Result<(), EngineError> {
        let batch = &mut self.batch_output[..self.batch_input.len()];
        batch.fill(0.0);
        engine.process_hop(&self.batch_input, batch)?;
        self.batch_input.clear();
        // A fold, unlike `all`, has no early exit and so is vectorized.
        if !batch.iter().fold(true, |finite, sample| finite & sample.is_finite()) {
            return Err(EngineError::Failed("the engine gave samples that are not finite".into()));
        }
        for hop in batch.chunks(self.hop) {
            let rendered = match &mut self.bridge {
                Some(bridge) => bridge.outward(hop)?,
                None => hop,
            };
            let early = self.priming.min(rendered.len());
            let due = self.owed.min(rendered.len() - early);
            output.extend_from_slice(&rendered[early..][..due]);
            self.priming -= early;
            self.owed -= due;
        }
        Ok(())
    }

    fn wipe(&mut self) {
        if let Some(bridge) = &mut self.bridge {
            bridge.wipe();
        }
        self.block.fill(0.0);
        self.batch_input.clear();
        self.batch_input.resize(self.batch_output.len(), 0.0);
        self.batch_input.clear();
        self.batch_output.fill(0.0);
        self.filled = 0;
        self.priming = self.delay;
        self.owed = 0;
    }
}
