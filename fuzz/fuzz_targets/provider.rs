//! Drives a real provider, and hands its coverage to libFuzzer.

#![no_main]

use std::env::var_os;
use std::path::Path;
use std::sync::atomic::{AtomicU8, Ordering};
use std::sync::{LazyLock, Mutex};

use provoke::fuzzing::{Case, Engine};

/// libFuzzer clears this section before each input, and reads it afterwards.
#[used]
#[unsafe(link_section = "__libfuzzer_extra_counters")]
static COUNTERS: [AtomicU8; 1 << 17] = [const { AtomicU8::new(0) }; 1 << 17];

static ENGINE: LazyLock<Mutex<Engine>> = LazyLock::new(|| {
    let out = var_os("PROVOKE_FUZZ_OUT").unwrap_or("provoke-out".into());
    let Some(path) = var_os("PROVOKE_FUZZ_SCENARIO") else {
        stop("set PROVOKE_FUZZ_SCENARIO to the folder to fuzz", 2)
    };
    Engine::start(Path::new(&path), Path::new(&out))
        .unwrap_or_else(|error| stop(&error.to_string(), error.exit_code()))
        .into()
});

fn stop(message: &str, code: u8) -> ! {
    eprintln!("provoke: {message}");
    std::process::exit(code.into())
}

libfuzzer_sys::fuzz_target!(init: { LazyLock::force(&ENGINE); }, |case: Case| {
    let features = ENGINE.lock().expect("no case has panicked").run(case).expect("the worker runs");
    for block in features.blocks {
        COUNTERS[block as usize % COUNTERS.len()].store(1, Ordering::Relaxed);
    }
    if let Some(scenario) = features.scenario {
        eprintln!("found: provoke run {}", scenario.display());
        assert!(var_os("PROVOKE_FUZZ_KEEP_GOING").is_some(), "a new finding");
    }
});
