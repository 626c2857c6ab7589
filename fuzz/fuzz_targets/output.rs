#![no_main]

libfuzzer_sys::fuzz_target!(|text: &str| provoke::fuzzing::output(text));
