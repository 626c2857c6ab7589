#![no_main]

libfuzzer_sys::fuzz_target!(|requests: Vec<(u8, u8, &str, &str)>| provoke::fuzzing::clouds(&requests));
