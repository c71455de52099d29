//! Chooses among each frame's candidates by a Viterbi search that decides a few frames late.
//!
//! The costs take the form of Boersma's (1993), with values tuned for this tracker.

use super::candidates::{Candidates, MAX_CANDIDATES};

/// A frame's states are its candidates, then "unvoiced".
const UNVOICED: usize = MAX_CANDIDATES;
const STATES: usize = MAX_CANDIDATES + 1;
const JUMP_COST_PER_OCTAVE: f32 = 1.2;
const VOICING_SWITCH_COST: f32 = 0.35;

#[derive(Clone, Copy, Default)]
struct Step {
    candidates: Candidates,
    came_from: [usize; STATES],
}

pub struct Path {
    /// Newest first.
    steps: Vec<Step>,
    totals: [f32; STATES],
}

impl Path {
    pub fn new(frames_late: usize) -> Self {
        Self { steps: vec![Step::default(); frames_late + 1], totals: [0.0; STATES] }
    }

    /// Takes the newest frame. Returns the oldest one and the index of its pitch, if it has one.
    pub fn push(&mut self, new: Candidates, unvoiced_score: f32) -> (&Candidates, Option<usize>) {
        let old = &self.steps[0].candidates;
        let mut step = Step { candidates: new, came_from: [UNVOICED; STATES] };
        let mut totals = [f32::MIN; STATES];
        for to in (0..new.count).chain([UNVOICED]) {
            for from in (0..old.count).chain([UNVOICED]) {
                let cost = match (from, to) {
                    (UNVOICED, UNVOICED) => 0.0,
                    (UNVOICED, _) | (_, UNVOICED) => VOICING_SWITCH_COST,
                    _ => {
                        JUMP_COST_PER_OCTAVE * (new.best[to].octaves - old.best[from].octaves).abs()
                    }
                };
                if self.totals[from] - cost > totals[to] {
                    totals[to] = self.totals[from] - cost;
                    step.came_from[to] = from;
                }
            }
            totals[to] += new.best.get(to).map_or(unvoiced_score, |candidate| candidate.score);
        }
        let leader = (0..STATES).max_by(|&a, &b| totals[a].total_cmp(&totals[b]));
        let leader = leader.unwrap_or(UNVOICED);
        self.totals = totals.map(|total| total - totals[leader]);
        self.steps.rotate_right(1);
        self.steps[0] = step;

        let (later, oldest) = self.steps.split_at(self.steps.len() - 1);
        let state = later.iter().fold(leader, |state, step| step.came_from[state]);
        let frame = &oldest[0].candidates;
        (frame, (state < frame.count).then_some(state))
    }

    pub fn wipe(&mut self) {
        self.steps.fill(Step::default());
        self.totals = [0.0; STATES];
    }
}
