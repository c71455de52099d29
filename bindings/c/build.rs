fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    // The number changes when a program that was linked to the last one would break.
    if std::env::var("CARGO_CFG_TARGET_OS").is_ok_and(|system| system == "linux") {
        println!("cargo::rustc-cdylib-link-arg=-Wl,-soname,libspeechprivacy.so.0");
    }
}
