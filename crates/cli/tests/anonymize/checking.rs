//! `speech-privacy check` finds what is planted, and passes what the command makes.

use speech_privacy_tests::speech::{CARD, SENTENCES};

use crate::folder::Folder;

/// The lines that begin with `fault`. The exit status must agree with them.
#[track_caller]
fn faults(folder: &Folder, arguments: &str) -> Vec<String> {
    let output = folder.shell(&format!("check {arguments}")).output().unwrap();
    let text = String::from_utf8(output.stdout).unwrap();
    let found: Vec<_> =
        text.lines().filter(|line| line.starts_with("fault")).map(String::from).collect();
    let complaint = String::from_utf8_lossy(&output.stderr);
    assert_eq!(
        output.status.code(),
        Some(if found.is_empty() { 0 } else { 3 }),
        "{arguments}: {text}{complaint}"
    );
    found
}

#[track_caller]
fn assert_finds(folder: &Folder, arguments: &str, expected: &str) {
    let found = faults(folder, arguments);
    assert!(found.len() == 1 && found[0].contains(expected), "{arguments}: {found:?}");
}

fn anonymized() -> Folder {
    let folder = Folder::new();
    folder.run(&format!("cp {} in.wav; unnamed in.wav out.wav", SENTENCES.path()));
    folder
}

#[test]
fn every_method_and_format_of_the_command_passes() {
    let folder = anonymized();
    folder.run("unnamed in.wav gan.wav --method gan");
    let names =
        ["wav", "flac", "mp3", "ogg", "opus", "m4a"].map(|format| format!("pitch.{format}"));
    names.iter().for_each(|name| drop(folder.run(&format!("anonymize in.wav {name}"))));
    for name in names.iter().map(String::as_str).chain(["out.wav", "gan.wav"]) {
        assert_eq!(faults(&folder, &format!("in.wav {name} --redact none")), [""; 0], "{name}");
    }
    for name in ["film.mp4", "film.mkv", "film.webm"] {
        folder.run(&format!(
            "ffmpeg -f lavfi -i color=s=32x32:r=2:d=3 -t 3 -i in.wav -metadata title=x {name}"
        ));
        folder.says(&format!("anonymize {name} out-{name}"), 0);
        assert_eq!(faults(&folder, &format!("{name} out-{name} --redact none")), [""; 0], "{name}");
    }
}

#[test]
fn half_a_second_of_the_original_and_a_faint_dry_mix_are_found() {
    let folder = anonymized();
    let splice = "[0]volume=0:enable='between(t,4,4.5)'[a];[1]volume=0:enable='not(between(t,4,4.5))'[b];[a][b]amix=normalize=0";
    folder.run(&format!("ffmpeg -i out.wav -i in.wav -lavfi \"{splice}\" -bitexact spliced.wav"));
    // FFmpeg splices whole blocks, from 4.096 to 4.608 s. The check's frames are 0.256 s apart.
    let [found] = &faults(&folder, "in.wav spliced.wav --redact none")[..] else { panic!() };
    assert!(["\t0:03.8 to", "\t0:04.1 to"].iter().any(|start| found.contains(start)), "{found}");
    let ends = ["0:04.6", "0:04.9"].map(|end| format!("{end}: the original sound is there"));
    assert!(ends.iter().any(|end| found.contains(end)), "{found}");
    assert!(faults(&folder, "in.wav spliced.wav --redact none --allow-original").is_empty());
    let mix = "[1]volume=-20dB,adelay=30[b];[0][b]amix=normalize=0:duration=first";
    folder.run(&format!(
        "ffmpeg -i out.wav -i in.wav -lavfi '{mix}' -ar 44100 -ac 2 -bitexact mixed.mp3"
    ));
    assert!(
        faults(&folder, "in.wav mixed.mp3 --redact none")
            .iter()
            .any(|line| line.contains("original sound"))
    );
}

#[test]
fn a_tag_a_stream_and_a_missing_end_are_found() {
    let folder = anonymized();
    folder.write("words.srt", "1\n00:00:00,000 --> 00:00:01,000\nsecret\n");
    for (options, name, expected) in [
        ("-metadata artist=secret", "a.wav", "tags remain: LIST chunk"),
        ("-write_bext 1 -metadata originator=secret", "b.wav", "bext chunk"),
        ("-metadata title=secret", "c.flac", "title"),
        ("-metadata caller=secret", "d.mp3", "tags remain"),
        ("-metadata location=+48.2+016.3/", "e.mp4", "tags remain"),
        ("-i words.srt -c:a flac", "f.mkv", "another stream"),
        ("-t 9", "g.wav", "0:09.0 to 0:10.8: this part of the original is missing"),
    ] {
        folder.run(&format!("ffmpeg -i out.wav {options} -bitexact {name}"));
        let found = faults(&folder, &format!("in.wav {name} --redact none")).concat();
        assert!(found.contains(expected) && !found.contains("secret"), "{name}: {found}");
    }
}

#[test]
fn a_card_number_fails_until_it_is_redacted() {
    let folder = Folder::new();
    folder.speak("call.wav", &CARD);
    folder.says("anonymize call.wav open.wav; anonymize call.wav shut.mp3 --redact numbers --redact-with tone", 0);
    assert_finds(
        &folder,
        "call.wav open.wav --redact numbers --html page.html",
        "can still be heard: number",
    );
    let page = String::from_utf8(folder.read("page.html")).unwrap();
    assert!(page.contains("data:audio") && !page.contains("http:") && !page.contains("https:"));
    assert_eq!(faults(&folder, "call.wav shut.mp3 --redact numbers"), [""; 0]);
}

#[test]
fn other_words_are_a_note() {
    let folder = Folder::new();
    folder.speak("a.wav", &["We walked along the river, and then we had some lunch."]);
    folder.speak("b.wav", &["Nobody knows where those yellow flowers are growing now."]);
    let script = "ffmpeg -i b.wav -af apad -t 4 -bitexact c.wav; ffmpeg -i a.wav -af apad -t 4 d.wav; check d.wav c.wav --redact numbers";
    let said = String::from_utf8(folder.run(script)).unwrap();
    assert!(said.starts_with("note") && said.contains("the words have changed"), "{said}");
}

#[test]
fn the_page_holds_no_original_sound_and_names_stay_text() {
    let folder = Folder::new();
    folder.run("cp in.wav '<b>#1.wav'; mkdir pages");
    assert_finds(&folder, "in.wav '<b>#1.wav' --redact none --html pages/p.html", "original sound");
    let page = String::from_utf8(folder.read("pages/p.html")).unwrap();
    assert!(
        !page.contains("base64")
            && !page.contains("<b>#1")
            && page.contains("%3Cb%3E%231.wav#t=0.0,"),
        "{page}"
    );
    folder.refuses("check in.wav '<b>#1.wav' --redact none --html in.wav", "never overwritten");
}

#[test]
fn an_archive_is_paired_by_its_ledger_and_a_stray_file_fails_it() {
    let folder = Folder::new();
    folder.run("mkdir calls; cp in.wav calls/a.wav; ffmpeg -i in.wav -t 2 calls/b.flac; anonymize calls out");
    assert!(faults(&folder, "calls out --redact none").is_empty());
    folder.run("cp in.wav out/forgotten.wav");
    assert_finds(&folder, "calls out --redact none", "the result of no recording");
    folder.run("rm out/forgotten.wav; cp in.wav out/*.wav");
    assert_finds(&folder, "calls out --redact none", "original sound");
    folder.refuses("check calls elsewhere --redact none", "elsewhere");
}
