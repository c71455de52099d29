//! `speech-privacy text`.

mod device;
mod embedding;
mod files;
mod mechanism;
mod sentences;
mod server;

use anyhow::Result;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Turn each sentence of a file into a release: a line of JSON
    Privatize(device::Privatize),
    /// Make a projection, codebook or label model from public sentences
    Fit(device::Fitting),
    /// Train the server's classifier on labelled releases
    Train(server::Train),
    /// Print a label for each release
    Predict(server::Predict),
    /// Print the most that one release can leak
    Epsilon(mechanism::Mechanism),
}

impl Command {
    pub fn run(self) -> Result<()> {
        match self {
            Self::Privatize(arguments) => arguments.run(),
            Self::Fit(arguments) => arguments.run(),
            Self::Train(arguments) => arguments.run(),
            Self::Predict(arguments) => arguments.run(),
            Self::Epsilon(arguments) => arguments.print_epsilon(),
        }
    }
}
