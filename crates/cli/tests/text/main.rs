//! `speech-privacy text` and `speech-privacy models`, run as a user runs them.

mod commands;
#[allow(dead_code)]
#[path = "../anonymize/folder.rs"]
mod folder;
mod models;
mod reading;

use folder::Folder;

const EXAMPLE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../examples/subtitles");

/// The output of a script that must succeed, in which `sp` is the command.
#[track_caller]
fn printed(folder: &Folder, script: &str) -> String {
    String::from_utf8(folder.run(&format!("sp() {{ \"$0\" \"$@\"; }}\n{script}"))).unwrap()
}

#[track_caller]
fn refuses(folder: &Folder, arguments: &str, cause: &str) {
    folder.refuses(&format!("\"$0\" {arguments}"), cause);
}
