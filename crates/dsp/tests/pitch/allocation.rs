//! A running engine never calls the allocator, which can block.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

use crate::signals::*;

thread_local! {
    static ALLOCATIONS: Cell<usize> = const { Cell::new(0) };
}

struct Counting;

// SAFETY: every call goes on to the system's allocator unchanged.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATIONS.set(ALLOCATIONS.get() + 1);
        // SAFETY: the caller keeps the same contract.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        // SAFETY: the caller keeps the same contract.
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

#[test]
fn no_hop_allocates() {
    for rate_hz in [16_000, 44_100] {
        let glide = vowel(rate_hz, 1.0, &TUBE_HZ, |time_s| 60.0 + 440.0 * time_s);
        let input = [glide, vec![0.0; 4000]].concat();
        for settings in modes() {
            let at_start = ALLOCATIONS.get();
            let (mut stream, _controls) = stream(settings, rate_hz);
            let mut output = Vec::with_capacity(input.len());
            let once_made = ALLOCATIONS.get();
            assert!(once_made > at_start, "allocations are not being counted");
            stream.push(&input, &mut output).unwrap();
            stream.drain(&mut output).unwrap();
            assert_eq!(ALLOCATIONS.get(), once_made);
        }
    }
}
