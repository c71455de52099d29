//! `--transcript`, and the list that `scan` writes from it.

use serde_json::json;

use crate::folder::Folder;

/// Of `in.wav`, which has speech from end to end.
const WORDS: [&str; 7] = ["my", "number", "four", "one", "nine", "thanks", "Zoë"];
const SCAN: &str =
    "SPEECH_PRIVACY_MODELS=none scan in.wav --speakers none --redact numbers --transcript";

fn timed() -> impl Iterator<Item = (&'static str, f64)> {
    WORDS.into_iter().zip(0..).map(|(word, at)| (word, f64::from(at) / 2.0))
}

fn ctm(file: &str) -> String {
    timed().map(|(word, start)| format!("{file} A {start} 0.5 {word} 0.9\n")).collect()
}

/// Each one's start, end and label.
pub fn labels(folder: &Folder, script: &str) -> Vec<(f64, f64, String)> {
    folder.says(&format!("{script} >labels"), 0);
    let row = |line: &str| {
        let [start, end, label] = line.split('\t').collect::<Vec<_>>()[..] else {
            panic!("{line}")
        };
        (start.parse().unwrap(), end.parse().unwrap(), label.to_owned())
    };
    String::from_utf8(folder.read("labels")).unwrap().lines().map(row).collect()
}

#[test]
fn every_format_gives_the_same_span() {
    let folder = Folder::new();
    let word =
        |(word, start)| json!({"word": format!(" {word}"), "start": start, "end": start + 0.5});
    let words: Vec<_> = timed().map(word).collect();
    // WhisperX cannot align numerals.
    let unaligned = [&words[..2], &[json!({"word": "419"})], &words[5..]].concat();
    let utf16 = format!("\u{feff};; a comment\r\n{}", ctm("in").replace('\n', "\r\n"));
    let files: [Vec<u8>; 6] = [
        ctm("in").into(),
        (ctm("in") + "other A 0 3 12345\n").into(),
        utf16.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        json!({"language": "en", "segments": [{"start": 0, "end": 3.5, "words": words}]})
            .to_string()
            .into(),
        json!({"segments": [{"start": 0, "end": 3.5, "words": unaligned}]}).to_string().into(),
        json!({"language": "english", "words": words}).to_string().into(),
    ];
    for (index, file) in files.into_iter().enumerate() {
        folder.write("t", file);
        let [(start, end, label)] = &labels(&folder, &format!("{SCAN} t"))[..] else {
            panic!("file {index}")
        };
        assert!(
            (0.8..1.0).contains(start) && (2.5..2.9).contains(end) && label == "mute (number)",
            "file {index}"
        );
    }
}

#[test]
fn the_list_mutes_what_redact_does() {
    let folder = Folder::new();
    folder.write("t", ctm("in"));
    folder.write("terms", "\u{feff}Zoe\r\n");
    let found = labels(&folder, &format!("{SCAN} t --redact-words terms"));
    assert_eq!(
        found.iter().map(|one| &one.2).collect::<Vec<_>>(),
        ["mute (number)", "mute (term)"]
    );
    folder.run("anonymize in.wav listed.wav --segments labels");
    folder.says(
        "anonymize in.wav direct.wav --redact numbers --transcript t --redact-words terms",
        0,
    );
    let [listed, direct] = ["listed.wav", "direct.wav"].map(|name| folder.samples(name));
    assert!(
        listed[..56_000] == direct[..56_000]
            && direct[16_000..56_000].iter().filter(|&&x| x == 0.0).count() > 35_000
    );
}

#[test]
fn keypad_tones_and_speech_that_the_transcript_lacks_are_muted() {
    let folder = Folder::new();
    let key = "aevalsrc=0.2*sin(2*PI*770*t)+0.2*sin(2*PI*1336*t):s=16000:d=0.2,adelay=1000,apad=pad_dur=1";
    folder.run(&format!(
        "ffmpeg -i in.wav -f lavfi -i '{key}' -lavfi concat=v=0:a=1 keyed.wav; mv keyed.wav in.wav"
    ));
    folder.write("t", "in 1 0 0.4 hello");
    let found = labels(&folder, &format!("{SCAN} t"));
    let has =
        |time: f64, label| found.iter().any(|one| one.0 <= time && time <= one.1 && one.2 == label);
    assert!(
        has(2.0, "mute (unrecognized)") && has(4.5, "mute (keypad)") && has(4.7, "mute (keypad)"),
        "{found:?}"
    );
}

#[test]
fn a_transcript_that_cannot_be_right_is_refused_and_not_quoted() {
    let folder = Folder::new();
    let word = json!([{"word": "secret", "start": 0, "end": 1}]);
    for (text, cause) in [
        (
            json!({"segments": [{"start": 0, "end": 1, "text": "secret"}]}).to_string(),
            "--word_timestamps",
        ),
        (json!({"segments": "secret"}).to_string(), "line 1 is not as in Whisper's JSON"),
        (json!({"language": "de", "words": word}).to_string(), "not English"),
        ("in A 0 1 secret\nin A soon 1 secret".into(), "line 2 is not CTM"),
        ("in A NaN 1 secret".into(), "out of order"),
        ("in A 1500 300 secret".into(), "the recording lasts 3.5 s"),
        (ctm("one") + &ctm("other"), "no words of"),
        (String::new(), "no words of"),
    ] {
        folder.write("t", text);
        folder.refuses(&format!("{SCAN} t"), cause);
        assert!(!folder.says(&format!("{SCAN} t"), 1).contains("secret"));
    }
}
