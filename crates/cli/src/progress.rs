//! A progress bar on standard error, drawn only if that is a terminal.

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

const STEPS: u64 = 1000;

/// The bar is erased when this is dropped.
pub struct Progress(ProgressBar);

impl Progress {
    pub fn new(activity: &'static str) -> Self {
        let style = ProgressStyle::with_template("{prefix} {wide_bar} {percent:>3}% {eta} left");
        let bar = ProgressBar::new(STEPS).with_style(style.expect("the template is valid"));
        Self(bar.with_prefix(activity).with_finish(ProgressFinish::AndClear))
    }

    pub fn shown_if(is_shown: bool, activity: &'static str) -> Self {
        if is_shown { Self::new(activity) } else { Self(ProgressBar::hidden()) }
    }

    /// Prints a message above the bar.
    pub fn say(&self, message: &str) {
        self.0.suspend(|| eprintln!("speech-privacy: {message}"));
    }

    /// Shows a share from 0 to 1.
    pub fn show(&self, share: f64) {
        self.0.set_position(STEPS.min((share * STEPS as f64) as u64));
    }
}
