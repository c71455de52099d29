//! The choice of voice, which may change while engines run.

use std::sync::Arc;

use speech_privacy_dsp::{Watched, Watcher};

use crate::{Voice, VoiceChoice, Voices};

/// Shared by the engines of one stream.
pub struct VoiceControl(Arc<Watched<VoiceChoice>>);

impl VoiceControl {
    /// A control that engines can share.
    pub fn new(choice: VoiceChoice) -> Arc<Self> {
        Arc::new(Self(Watched::new(choice).into()))
    }

    /// Takes effect at each engine's next hop.
    pub fn choose(&self, choice: VoiceChoice) {
        self.0.update(|current| *current = choice);
    }
}

/// One channel's view of the control.
pub(crate) struct ChannelVoice {
    choice: Watcher<VoiceChoice>,
    channel: usize,
}

impl ChannelVoice {
    pub fn new(control: Arc<VoiceControl>, channel: usize) -> Self {
        Self { choice: Watcher::new(Arc::clone(&control.0)), channel }
    }

    /// Takes the newest choice, and says whether it is another one.
    pub fn catch_up(&mut self) -> bool {
        self.choice.catch_up()
    }

    pub fn voice(&self, voices: &Voices) -> Voice {
        self.choice.seen().voice(voices, self.channel)
    }
}
