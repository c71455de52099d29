//! What is over a limit on size is refused without being read into memory.

use crate::folder::Folder;

/// Far less than any of the files, and enough for the command.
const CAP: &str = "ulimit -d 700000;";

#[test]
fn a_huge_file_is_refused_under_a_memory_cap() {
    let folder = Folder::new();
    folder.run(
        "mkdir pack begun in; cp in.wav in
         truncate --size=20G huge huge.scp pack/manifest.json begun/.speech-privacy.json",
    );
    for (arguments, cause) in [
        ("in.wav out.wav --segments huge", "over the limit of 256 MiB"),
        ("in.wav out.wav --segments /dev/zero", "over the limit of 256 MiB"),
        ("huge.scp out", "over the limit of 256 MiB"),
        ("in.wav out.wav --key-file huge", "64 KiB"),
        ("in.wav out.wav --set model=pack", "over the limit of 1 MiB"),
        ("in begun", "over the limit of 1 MiB"),
    ] {
        folder.refuses(&format!("{CAP} unnamed {arguments}"), cause);
    }
}

#[cfg(feature = "text")]
#[test]
fn huge_text_is_refused_under_a_memory_cap() {
    let folder = Folder::new();
    folder.run("truncate --size=20G huge");
    for (arguments, cause) in [
        ("privatize huge out", "over the limit of 256 MiB"),
        ("privatize /dev/zero out", "over the limit of 256 MiB"),
        ("train huge out", "over the limit of 1 MiB"),
        ("predict huge", "over the limit of 256 MiB"),
        ("epsilon --fit huge", "over the limit of 64 MiB"),
    ] {
        folder.refuses(&format!("{CAP} \"$0\" text {arguments}"), cause);
    }
}
