//! `--speakers`, and the turns that `scan` lists.

use speech_privacy_tests::speech::AUDIOBOOK;

use crate::folder::Folder;
use crate::transcripts::labels;

/// A man from 0 to 7.1 s, and again from 13 s. A woman begins at 5.5 s, before he has ended.
fn interview() -> Folder {
    let folder = Folder::new();
    let (man, woman) = (AUDIOBOOK.path(), "/usr/share/codec2/wav/hts2a.wav");
    let mix = "[1]aresample=16000,aloop=1:48000,adelay=5500[b];[2]adelay=13000[c];[0][b][c]amix=3:normalize=0";
    folder.run(&format!("ffmpeg -i {man} -i {woman} -i {man} -lavfi '{mix}' talk.wav"));
    folder
}

#[test]
fn each_talker_gets_a_voice_of_their_own() {
    let folder = interview();
    let found = labels(&folder, "scan talk.wav --redact none");
    let at = |time: f64| {
        found
            .iter()
            .filter(|one| one.0 < time && time < one.1)
            .map(|one| &*one.2)
            .collect::<Vec<_>>()
    };
    assert_eq!(
        [at(2.0), at(9.5), at(16.0)],
        [["speaker 1"], ["speaker 2"], ["speaker 1"]],
        "{found:?}"
    );
    folder.run("unnamed talk.wav direct.wav --speakers 2; unnamed talk.wav one.wav");
    folder.run("unnamed talk.wav listed.wav --segments labels");
    let [direct, one, listed] =
        ["direct.wav", "one.wav", "listed.wav"].map(|name| folder.samples(name));
    assert!(
        direct[..64_000] == listed[..64_000] && direct[144_000..160_000] != one[144_000..160_000]
    );
    assert!(folder.says("check talk.wav direct.wav --redact none", 0).is_empty());
}

#[test]
fn keeping_the_host_keeps_nothing_of_an_overlap() {
    let folder = interview();
    let found = labels(&folder, "scan talk.wav --redact none --speakers 2");
    assert!(found.iter().any(|one| one.2 == "anonymize (overlap)"), "{found:?}");
    folder
        .says("sed -i 's/speaker 1/keep/' labels; anonymize talk.wav out.wav --segments labels", 0);
    let [before, after] = ["talk.wav", "out.wav"].map(|name| folder.samples(name));
    assert!(before[16_000..64_000] == after[16_000..64_000]);
    let shared = (96_000..104_000).filter(|&at| before[at] == after[at]).count();
    assert!(shared < 80, "{shared} samples of the overlap are the original's");
    folder.refuses("unnamed talk.wav again.wav --segments labels --speakers 2", "would overrule");
}

#[test]
fn a_label_may_name_its_channel_but_no_remark_may_narrow_a_keep() {
    let folder = Folder::new();
    folder.run("ffmpeg -i in.wav -ac 2 two.wav");
    folder.write("labels", "0\t1\tmute (name, channel 2)\n1\t2\tSpeaker 1 (channel 1)\n");
    folder.run("anonymize two.wav out.wav --segments labels --set channel-mode=separate");
    let after = folder.samples("out.wav");
    let is_silent = |channel: usize| after[channel..32_000].iter().step_by(2).all(|&x| x == 0.0);
    assert!(is_silent(1) && !is_silent(0));
    for (label, cause) in [
        ("keep (left only)", "no remark"),
        ("speaker 1 (mute)", "says mute"),
        ("mtue (name)", "is not one of"),
    ] {
        folder.write("labels", format!("0\t1\t{label}"));
        folder.refuses("anonymize two.wav again.wav --segments labels", cause);
    }
}
