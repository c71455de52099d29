//! One stream's memory, and the running of a program on one or several.

use std::ops::Range;

use super::buffer::Buffer;
use super::floats::Fit;
use super::integers::{Matrix, Rows};
use super::program::{Instruction, Program, Work};
use super::view::{Place, View};
use crate::graph::Step;

#[derive(Default)]
pub struct Memory {
    states: Vec<Buffer>,
    /// For each step that runs together with others.
    temporaries: Vec<Vec<Buffer>>,
    /// How many of them are in use.
    steps: usize,
}

impl Memory {
    pub fn new(program: &Program) -> Self {
        let states = program.states.iter().map(|&(len, shift)| Buffer::new(len, shift)).collect();
        Self { states, ..Self::default() }
    }

    pub fn take_inputs(&mut self, program: &Program, steps: &[Step]) {
        self.steps = steps.len();
        self.temporaries.resize_with(self.steps.max(self.temporaries.len()), || {
            program.temporaries.iter().map(|&len| Buffer::new(len, 0)).collect()
        });
        for (number, step) in steps.iter().enumerate() {
            for (view, values) in program.inputs.iter().zip(&step.inputs) {
                self.values(view, number).copy_from_slice(values);
            }
        }
    }

    pub fn give_outputs(&mut self, program: &Program, steps: &mut [Step]) {
        for (number, step) in steps.iter_mut().enumerate() {
            for (view, values) in program.outputs.iter().zip(&mut step.outputs) {
                values.copy_from_slice(self.values(view, number));
            }
        }
    }

    pub fn wipe(&mut self, is_kept: &dyn Fn(usize) -> bool) {
        let states = self.states.iter_mut().enumerate().filter(|(number, _)| !is_kept(*number));
        let temporaries = self.temporaries.iter_mut().flatten();
        states.map(|(_, state)| state).chain(temporaries).for_each(Buffer::wipe);
    }

    fn buffer(&mut self, place: Place, step: usize) -> &mut Buffer {
        match place {
            Place::State(number) => &mut self.states[number],
            Place::Temporary(number) => &mut self.temporaries[step][number],
            Place::Constant(_) => unreachable!("constants are only read"),
        }
    }

    fn values(&mut self, view: &View, step: usize) -> &mut [f32] {
        &mut self.buffer(view.place, step)[view.span()]
    }

    fn source<'a>(&'a self, program: &'a Program, view: &View, step: usize) -> &'a [f32] {
        match view.place {
            Place::Constant(number) => &program.constants[number],
            Place::State(number) => &self.states[number],
            Place::Temporary(number) => &self.temporaries[step][number],
        }
    }

    fn execute(&mut self, program: &Program, what: &Instruction, step: usize, rows: &mut Rows) {
        let Instruction { work, inputs: [a, b], output } = what;
        match work {
            Work::Integers(matrix) => {
                let alone = std::slice::from_mut(self);
                multiply(program, what, matrix, alone, step..step + 1, rows);
            }
            Work::Shift(distance) => self.buffer(output.place, step).shift(*distance),
            Work::Floats(arithmetic) => {
                let mut buffer = std::mem::take(self.buffer(output.place, step));
                let [a, b] = [a, b].map(|view| (view, self.source(program, view, step)));
                arithmetic.run(a, b, output, &mut buffer);
                *self.buffer(output.place, step) = buffer;
            }
        }
    }
}

/// For those of `steps` that each stream has. No row has any part in another's product.
fn multiply(
    program: &Program,
    Instruction { inputs: [input, zero], output, .. }: &Instruction,
    matrix: &Matrix,
    streams: &mut [Memory],
    steps: Range<usize>,
    rows: &mut Rows,
) {
    rows.clear();
    for memory in &*streams {
        for step in steps.start..steps.end.min(memory.steps) {
            let values = &memory.source(program, input, step)[input.span()];
            let (fit, zero) = if matrix.takes_floats {
                let fit = Fit::of(values);
                (fit, fit.zero)
            } else {
                (Fit::LEVELS, memory.source(program, zero, step)[zero.offset])
            };
            values.chunks(matrix.depth).for_each(|row| rows.push(row, fit, zero));
        }
    }
    rows.multiply(matrix);
    let mut numbers = 0..;
    for memory in streams {
        for step in steps.start..steps.end.min(memory.steps) {
            let products = memory.values(output, step).chunks_mut(matrix.columns);
            products.zip(&mut numbers).for_each(|(row, number)| rows.read(matrix, number, row));
        }
    }
}

/// Runs the steps whose inputs each stream has taken, and reads the weights once for all.
pub fn run_together(program: &Program, streams: &mut [Memory], rows: &mut Rows) {
    let mut rest = &program.instructions[..];
    for &len in &program.stages {
        match rest.split_off(..len).expect("the stages divide the instructions") {
            [product @ Instruction { work: Work::Integers(matrix), .. }] => {
                multiply(program, product, matrix, streams, 0..usize::MAX, rows);
            }
            stage => {
                for memory in &mut *streams {
                    for step in 0..memory.steps {
                        stage.iter().for_each(|what| memory.execute(program, what, step, rows));
                    }
                }
            }
        }
    }
}
