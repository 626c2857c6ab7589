#![no_main]

libfuzzer_sys::fuzz_target!(|text: &str| provoke::fuzzing::corpus_entry(text));
