//! A step as a list of instructions, arranged so that several steps can run together.

use std::collections::HashMap;

use super::buffer::Buffer;
use super::floats::Arithmetic;
use super::integers::Matrix;
use super::pool::Pool;
use super::view::{Place, View};

/// The most that a step's temporaries may hold.
const MOST_TEMPORARY_VALUES: usize = 1 << 22;

pub enum Work {
    Floats(Arithmetic),
    /// Floats, or levels and their zero point, times this matrix.
    Integers(Matrix),
    /// Moves the output's values this far toward its start, and reads no input.
    Shift(usize),
}

pub struct Instruction {
    pub work: Work,
    /// Neither lies in the output's buffer, unless it is not read.
    pub inputs: [View; 2],
    pub output: View,
}

impl Instruction {
    fn places(&self) -> [Place; 3] {
        [self.inputs[0].place, self.inputs[1].place, self.output.place]
    }
}

#[derive(Default)]
pub struct Program {
    pub instructions: Vec<Instruction>,
    pub constants: Vec<Buffer>,
    /// The length of each, and how far a step shifts it.
    pub states: Vec<(usize, usize)>,
    /// The length of each.
    pub temporaries: Vec<usize>,
    /// Packed temporaries, as are the outputs.
    pub inputs: Vec<View>,
    pub outputs: Vec<View>,
    /// Runs of instructions, by their length. Each is done for every step before the next begins.
    pub stages: Vec<usize>,
    pub pool: Pool,
}

impl Program {
    pub fn arrange(&mut self) -> Result<(), String> {
        self.share_temporaries();
        self.divide_into_stages();
        let fits = self.temporaries.iter().sum::<usize>() <= MOST_TEMPORARY_VALUES;
        fits.then_some(()).ok_or_else(|| "a step's values are over the limit of 16 MiB".into())
    }

    /// Few buffers stay in the cache, which the weights would otherwise have to share with many.
    fn share_temporaries(&mut self) {
        let mut last_uses = vec![0; self.temporaries.len()];
        let outputs = self.outputs.iter().map(|view| (usize::MAX, view.place));
        for (at, place) in self.uses().chain(outputs) {
            if let Place::Temporary(number) = place {
                last_uses[number] = at;
            }
        }
        let lengths = std::mem::take(&mut self.temporaries);
        let mut renamed = vec![None; lengths.len()];
        let mut free: HashMap<usize, Vec<usize>> = HashMap::new();
        let mut rename = |view: &mut View, free: &mut HashMap<usize, Vec<usize>>| {
            let Place::Temporary(old) = view.place else { return None };
            let new = *renamed[old].get_or_insert_with(|| {
                free.get_mut(&lengths[old]).and_then(Vec::pop).unwrap_or_else(|| {
                    self.temporaries.push(lengths[old]);
                    self.temporaries.len() - 1
                })
            });
            view.place = Place::Temporary(new);
            Some((old, new))
        };
        self.inputs.iter_mut().for_each(|view| _ = rename(view, &mut free));
        for (at, Instruction { inputs: [a, b], output, .. }) in
            self.instructions.iter_mut().enumerate()
        {
            for (old, new) in
                [a, b, output].map(|view| rename(view, &mut free)).into_iter().flatten()
            {
                if last_uses[old] == at {
                    last_uses[old] = usize::MAX;
                    free.entry(lengths[old]).or_default().push(new);
                }
            }
        }
        self.outputs.iter_mut().for_each(|view| _ = rename(view, &mut free));
    }

    /// An integer product is a stage of its own, so that its weights are read once for all steps.
    /// That cannot be between two uses of a state, since one step must be done with it before the
    /// next begins.
    fn divide_into_stages(&mut self) {
        let mut last_uses = vec![0; self.states.len()];
        for (at, place) in self.uses() {
            if let Place::State(number) = place {
                last_uses[number] = at;
            }
        }
        let is_product = |at: usize| {
            self.instructions.get(at).is_none_or(|one| matches!(one.work, Work::Integers(_)))
        };
        let (mut start, mut bound_until) = (0, 0);
        for (at, instruction) in self.instructions.iter().enumerate() {
            for place in instruction.places() {
                if let Place::State(number) = place {
                    bound_until = last_uses[number].max(bound_until);
                }
            }
            if bound_until <= at && (is_product(at) || is_product(at + 1)) {
                self.stages.push(at + 1 - start);
                start = at + 1;
            }
        }
    }

    fn uses(&self) -> impl Iterator<Item = (usize, Place)> {
        let numbered = self.instructions.iter().enumerate();
        numbered.flat_map(|(at, instruction)| instruction.places().map(|place| (at, place)))
    }
}
