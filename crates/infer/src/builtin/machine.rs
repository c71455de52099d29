//! One stream's runner.

use std::sync::Arc;
use std::time::Duration;

use super::integers::Rows;
use super::memory::{Memory, run_together};
use super::pool::Member;
use super::program::Program;
use crate::graph::{BackendError, Runner, Step};

pub struct Machine {
    program: Arc<Program>,
    memory: Memory,
    rows: Rows,
    member: Option<Member>,
}

impl Machine {
    pub fn new(program: Arc<Program>) -> Self {
        Self { memory: Memory::new(&program), rows: Rows::default(), member: None, program }
    }
}

impl Runner for Machine {
    fn run(&mut self, steps: &mut [Step]) -> Result<(), BackendError> {
        let Self { program, memory, rows, member } = self;
        memory.take_inputs(program, steps);
        match member {
            Some(member) => member.run(&program.pool, memory, &mut |streams| {
                run_together(program, streams, rows);
                // They hold the other streams' values too.
                rows.wipe();
            })?,
            None => run_together(program, std::slice::from_mut(memory), rows),
        }
        memory.give_outputs(program, steps);
        Ok(())
    }

    fn wait_for_others(&mut self, longest: Duration) {
        // A browser's audio thread has no clock, and no other thread to wait for.
        let can_wait = !longest.is_zero() && !cfg!(target_family = "wasm");
        self.member = can_wait.then(|| Member::new(longest));
    }

    fn wipe(&mut self, is_kept: &dyn Fn(usize) -> bool) {
        self.memory.wipe(is_kept);
        self.rows.wipe();
    }
}
