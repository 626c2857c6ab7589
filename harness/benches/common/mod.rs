//! What the benchmarks share.

use std::process::ExitCode;

use crate::support::{Folder, PROVOKE, family, process_status};

pub const ON_NEWEST_AWS: &str =
    "title = \"A benchmark\"\nprovider \"hashicorp/aws\" { version = \"6.46.0\" }\n";

/// A count, which the environment may lower for a quick look.
pub fn count(variable: &str, default: usize) -> usize {
    std::env::var(variable).map_or(default, |text| text.parse().expect("a whole number"))
}

/// The sum in MB of a field of `/proc/PID/status`, over a provoke and its own processes.
pub fn own_memory(provoke: u32, field: &str) -> u64 {
    let kilobytes = |pid| {
        process_status(pid, "Name").filter(|name| name == "provoke")?;
        process_status(pid, field)?.strip_suffix(" kB")?.parse::<u64>().ok()
    };
    family(provoke).into_iter().filter_map(kilobytes).sum::<u64>() * 1024 / 1_000_000
}

/// The CPU seconds so far of a provoke and of each of its own processes, with all their threads.
pub fn own_cpu(provoke: u32) -> Vec<(u32, f64)> {
    let seconds = |pid: u32| {
        process_status(pid, "Name").filter(|name| name == "provoke")?;
        let time = nix::time::clock_getcpuclockid(nix::unistd::Pid::from_raw(pid as i32)).ok()?.now().ok()?;
        Some((pid, std::time::Duration::from(time).as_secs_f64()))
    };
    family(provoke).into_iter().filter_map(seconds).collect()
}

pub fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}

/// If `BENCH_AGAINST` names another build of provoke, prints what this build costs against that one. `folder` gets a
/// build's path. The two builds take turns, so that the machine's noise falls on both.
pub fn compare_builds(what: &str, folder: impl Fn(&str) -> Folder, cost: impl Fn(&Folder) -> f64) {
    let Ok(other) = std::env::var("BENCH_AGAINST") else { return };
    let (our_folder, their_folder) = (folder(PROVOKE), folder(&other));
    let (mut ours, mut theirs) = (Vec::new(), Vec::new());
    for _ in 0..count("BENCH_RUNS", 5) {
        ours.push(cost(&our_folder));
        theirs.push(cost(&their_folder));
    }
    println!("  {what}: {ours:.2?}, and in the other build {theirs:.2?}");
    println!("  the ratio of the medians: {:.2}", median(ours) / median(theirs));
}

/// Runs the benchmarks that the arguments name, or all of them.
pub fn run_benchmarks(benchmarks: &[(&str, fn())]) -> ExitCode {
    provoke::use_command(PROVOKE);
    let asked: Vec<String> = std::env::args().skip(1).filter(|word| !word.starts_with('-')).collect();
    let known: Vec<&str> = benchmarks.iter().map(|(name, _)| *name).collect();
    if let Some(unknown) = asked.iter().find(|name| !known.contains(&name.as_str())) {
        eprintln!("there is no benchmark {unknown:?}; there are: {}", known.join(", "));
        return ExitCode::from(2);
    }
    for (name, benchmark) in benchmarks {
        if asked.is_empty() || asked.iter().any(|it| it == name) {
            println!("{name}");
            benchmark();
        }
    }
    ExitCode::SUCCESS
}
