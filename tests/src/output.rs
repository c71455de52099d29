//! A record of what passed a pad.

use std::sync::{Arc, Mutex};

use gst::ClockTime;
use gst::prelude::*;

use crate::time_of;

/// The samples of an F32 buffer.
pub fn samples_of(buffer: &gst::BufferRef) -> Vec<f32> {
    let bytes = buffer.map_readable().unwrap();
    bytes.as_chunks().0.iter().map(|&raw| f32::from_ne_bytes(raw)).collect()
}

#[derive(Debug, Clone)]
pub enum Item {
    Buffer(gst::Buffer),
    Event(gst::Event),
}

/// What passed a pad, in order.
#[derive(Debug, Clone, Default)]
pub struct Output(pub Vec<Item>);

impl Output {
    /// Records all that passes `pad` from now on.
    pub fn record(pad: &gst::Pad) -> Arc<Mutex<Self>> {
        let output = Arc::new(Mutex::new(Self::default()));
        let log = Arc::clone(&output);
        let kinds = gst::PadProbeType::DATA_DOWNSTREAM | gst::PadProbeType::EVENT_FLUSH;
        pad.add_probe(kinds, move |_, info| {
            let buffer = info.buffer().cloned().map(Item::Buffer);
            log.lock().unwrap().0.extend(buffer.or(info.event().cloned().map(Item::Event)));
            gst::PadProbeReturn::Ok
        });
        output
    }

    pub fn buffers(&self) -> impl Iterator<Item = &gst::Buffer> {
        self.0.iter().filter_map(|item| match item {
            Item::Buffer(buffer) => Some(buffer),
            Item::Event(_) => None,
        })
    }

    pub fn events(&self) -> impl Iterator<Item = &gst::Event> {
        self.0.iter().filter_map(|item| match item {
            Item::Event(event) => Some(event),
            Item::Buffer(_) => None,
        })
    }

    pub fn bytes(&self) -> Vec<u8> {
        self.buffers().flat_map(|buffer| buffer.map_readable().unwrap().to_vec()).collect()
    }

    /// All F32 samples, end to end.
    pub fn samples(&self) -> Vec<f32> {
        self.buffers().flat_map(|buffer| samples_of(buffer)).collect()
    }

    /// How many mono F32 frames came before the first event of this kind, which must be there.
    pub fn frames_before(&self, kind: gst::EventType) -> usize {
        let is_it = |item: &Item| matches!(item, Item::Event(event) if event.type_() == kind);
        let place = self.0.iter().position(is_it).unwrap_or_else(|| panic!("no {kind} event"));
        Self(self.0[..place].to_vec()).samples().len()
    }

    /// The start and length of each run of mono F32 buffers that follow on without a jump.
    pub fn stretches(&self, rate_hz: u32) -> Vec<(ClockTime, usize)> {
        let mut stretches: Vec<(ClockTime, usize)> = Vec::new();
        for buffer in self.buffers() {
            let (pts, frames) = (buffer.pts().unwrap(), buffer.size() / size_of::<f32>());
            match stretches.last_mut() {
                Some((start, so_far))
                    if pts.absdiff(*start + time_of(*so_far, rate_hz)) < ClockTime::USECOND =>
                {
                    *so_far += frames;
                }
                _ => stretches.push((pts, frames)),
            }
        }
        stretches
    }
}
