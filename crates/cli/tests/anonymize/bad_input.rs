//! Each bad input gets one line that names the cause, and no output.

use crate::folder::Folder;

#[test]
fn what_is_not_a_recording_is_refused() {
    let folder = Folder::new();
    folder.run(
        "touch empty.wav; mkdir folder.wav; seq 1000 >text.wav; gzip -k in.wav
         ffmpeg -i in.wav -t 0 header.wav
         ffmpeg -f lavfi -i color=size=16x16:duration=1 -c:v mpeg4 mute.mp4 -frames 1 picture.png",
    );
    for (name, cause) in [
        ("absent.wav", "No such file"),
        ("empty.wav", "it is empty"),
        ("header.wav", "it holds no samples"),
        ("text.wav", "it holds no audio"),
        ("in.wav.gz", "it holds no audio"),
        ("picture.png", "it holds no audio"),
        ("mute.mp4", "it holds no audio"),
    ] {
        folder.refuses(&format!("anonymize {name} out.wav"), &format!("\"{name}\": {cause}"));
    }
    folder.refuses("anonymize folder.wav out.wav", "\"folder.wav\" holds no files");
    folder.refuses("true | anonymize - out.wav", "standard input: it is empty");
}

#[test]
fn a_truncated_file_is_refused() {
    let folder = Folder::new();
    for options in [
        "-f wav",
        "-rf64 always -f wav",
        "-f aiff",
        "-f au",
        "-f flac",
        "-f mp3",
        "-ar 44100 -ac 2 -f mp3",
        "-f ogg",
        "-f opus",
        "-f webm",
        "-f ipod",
        "-movflags faststart -f ipod",
    ] {
        println!("{options}");
        folder.run(&format!("ffmpeg -i in.wav {options} cut; truncate --size=-2000 cut"));
        folder.refuses("anonymize cut out.wav", "it is truncated");
    }
    folder.refuses("head -c 50000 in.wav | anonymize - -", "it is truncated");
}

#[test]
fn a_missing_decoder_is_named() {
    let folder = Folder::new();
    folder.run("ffmpeg -i in.wav in.flac");
    folder.refuses(
        "GST_PLUGIN_FEATURE_RANK=flacdec:0,avdec_flac:0 anonymize in.flac out.wav",
        "(FLAC) decoder is not installed",
    );
}

#[test]
fn what_the_element_cannot_take_whole_is_refused() {
    let folder = Folder::new();
    for (options, cause) in [
        ("-ar 6000 -f wav", "its rate is 6000 Hz, and must be from 8000 to 192000 Hz"),
        ("-af 'pan=hexadecagonal|c0=c0' -f wav", "it has 16 channels, and may have at most 8"),
        ("-map 0 -map 0 -f matroska", "it has several audio tracks"),
    ] {
        folder.run(&format!("ffmpeg -i in.wav {options} odd"));
        folder.refuses("anonymize odd out.wav", cause);
    }
    folder.run("(ffmpeg -i in.wav -f ogg -; ffmpeg -i in.wav -ar 8000 -f ogg -) >odd");
    folder.refuses("anonymize odd out.wav", "its rate or channels change");
}
