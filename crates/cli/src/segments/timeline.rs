//! One action for each frame of a recording.

use std::collections::BTreeSet;

use super::{Action, Role, Span};

const USUAL: &Action = &Action::Anonymize(Role::Usual);

/// Each action with the frame that it lasts until, last first.
pub struct Timeline<'a>(Vec<(u64, &'a Action)>);

impl<'a> Timeline<'a> {
    pub fn new(spans: &'a [Span], rate_hz: u32) -> Self {
        let mut edges = Vec::new();
        for (index, span) in spans.iter().enumerate() {
            let [start, end] =
                [span.start, span.end].map(|s| (s * f64::from(rate_hz)).round() as u64);
            // Of two voices at once, the one that began later is heard.
            let start_if_voice = matches!(span.action, Action::Anonymize(_)).then_some(start);
            let rank = (span.action == Action::Mute, start_if_voice, index);
            if start < end {
                edges.extend([(start, rank), (end, rank)]);
            }
        }
        edges.sort();
        let (mut open, mut stretches) = (BTreeSet::new(), Vec::new());
        for (frame, rank) in edges {
            let action =
                open.last().map_or(USUAL, |&(_, _, index): &(_, _, usize)| &spans[index].action);
            stretches.push((frame, action));
            if !open.remove(&rank) {
                open.insert(rank);
            }
        }
        stretches.reverse();
        Self(stretches)
    }

    /// The action at `frame`, and for how many frames it surely holds. `frame` never goes back.
    pub fn at(&mut self, frame: u64) -> (&'a Action, u64) {
        while self.0.pop_if(|(end, _)| *end <= frame).is_some() {}
        self.0.last().map_or((USUAL, u64::MAX), |&(end, action)| (action, end - frame))
    }
}
