//! What the tap and the clock save, as ratios within one run.
//!
//! `cargo bench --bench run -- NAME…` runs the named benchmarks, or all of them. It fails if a comparison
//! differs, and only reports the times.

pub mod common;
#[path = "../tests/cli/support.rs"]
pub mod support;

use std::process::{ExitCode, Stdio};
use std::thread;
use std::time::{Duration, Instant};

use common::{ON_NEWEST_AWS, compare_builds, median, own_memory, run_benchmarks};
use support::{CREATE, EKS_CLUSTER, Folder, ON_NULL, PROVOKE, Ran, family, in_repository, step_with_fault};

const BENCHMARKS: [(&str, fn()); 6] = [
    ("warm-plan", warm_plan),
    ("twelve-polls", twelve_polls),
    ("timeout", timeout),
    ("reports", reports),
    ("many-resources", many_resources),
    ("many-requests", many_requests),
];

fn seconds(ran: &Ran, step: &str, which: &str) -> f64 {
    ran.step(step)[format!("{which}_seconds")].as_f64().unwrap()
}

/// Runs a scenario that must be met. Gives its seconds, and the most that `memory` said of it.
fn watch(folder: &Folder, path: &str, memory: impl Fn(u32) -> u64) -> (f64, u64) {
    let (started, mut peak) = (Instant::now(), 0);
    let mut provoke = folder.command(&["run", path, "--quiet"]).stdout(Stdio::null()).spawn().unwrap();
    while provoke.try_wait().unwrap().is_none() {
        peak = peak.max(memory(provoke.id()));
        thread::sleep(Duration::from_millis(100));
    }
    assert!(provoke.wait().unwrap().success(), "{path} is not met");
    (started.elapsed().as_secs_f64(), peak)
}

/// What the processes of provoke itself hold together, each at its own peak so far.
fn own_peak(provoke: u32) -> u64 {
    own_memory(provoke, "VmHWM")
}

/// What every process of a run holds, in MB. A page that several share counts once.
fn whole_memory(provoke: u32) -> u64 {
    let kilobytes = |pid| {
        let sums = std::fs::read_to_string(format!("/proc/{pid}/smaps_rollup")).ok()?;
        sums.lines()
            .find_map(|line| line.strip_prefix("Pss:")?.trim().strip_suffix(" kB")?.parse::<u64>().ok())
    };
    family(provoke).into_iter().filter_map(kilobytes).sum::<u64>() * 1024 / 1_000_000
}

fn reports() {
    let (folder, root) = (Folder::with(&[]), in_repository("scenarios/"));
    let paths = ["reports", "ionos/resize-auto-scaled-pool"].map(|path| format!("{root}{path}"));
    let listed = folder.provoke(&["list", "--json", &paths[0], &paths[1]]).exits(0).json();
    for scenario in listed["scenarios"].as_array().unwrap() {
        let path = scenario["name"].as_str().unwrap();
        let name = path.trim_start_matches(&root);
        if scenario["runs"][0]["skipped"].is_string() {
            println!("  left out {name}: it cannot run here");
            continue;
        }
        let (seconds, megabytes) = watch(&folder, path, whole_memory);
        println!("  {name}: {seconds:.1} s, {megabytes} MB (goals 60 and 1,500)");
    }
}

/// Runs a scenario at its usual size and at ten times that.
fn tenfold(usual: usize, what: &str, folder: impl Fn(usize) -> Folder) {
    // The first run fills the caches.
    let [_, small, large] = [1, usual, 10 * usual].map(|size| watch(&folder(size), ".", own_peak));
    println!("  {usual} {what}: {:.1} s, {} MB in provoke's processes", small.0, small.1);
    println!(
        "  {} {what}: {:.1} s, {} MB: {:.1} and {:.1} times as much (goal: about 10 at most)",
        10 * usual,
        large.0,
        large.1,
        large.0 / small.0,
        large.1 as f64 / small.1 as f64
    );
}

fn many_resources() {
    tenfold(40, "clusters", |count| {
        let main = EKS_CLUSTER
            .replace("name     = \"main\"", &format!("count = {count}\nname = \"c${{count.index}}\""));
        Folder::scenario(&main, &[ON_NEWEST_AWS])
    });
}

/// No provider asks this fast, so curl does, which leaves the gateway, the journal and the oracles to be measured.
fn many_requests() {
    tenfold(10_000, "requests", |count| {
        let curl = format!("curl -sS 'https://eks.us-east-1.amazonaws.com/clusters/c[1-{count}]' >/dev/null");
        let main = format!(
            "resource \"null_resource\" \"a\" {{\nprovisioner \"local-exec\" {{ command = {curl:?} }}\n}}"
        );
        Folder::scenario(&main, &[ON_NULL, CREATE])
    });
}

fn warm_plan() {
    let names = ["first", "second", "third"];
    let plans = names.map(|name| format!("step {name:?} {{ command = \"plan\" }}")).join("\n");
    let folder_for =
        |program: &str| Folder::scenario(EKS_CLUSTER, &[ON_NEWEST_AWS, CREATE, &plans]).run_by(program);
    let cpu_of_a_plan = |folder: &Folder, flags: &[&str]| {
        let ran = folder.run(flags).exits(0);
        median(names.map(|name| seconds(&ran, name, "cpu")).into())
    };
    let folder = folder_for(PROVOKE);
    let (tapped, plain) = (cpu_of_a_plan(&folder, &[]), cpu_of_a_plan(&folder, &["--plain"]));
    println!(
        "  CPU of a plan, median of 3: {tapped:.2} s, with --plain {plain:.2} s: 1/{:.1} (goal 1/10)",
        plain / tapped
    );
    println!("  provoke's peak memory: {} MB (goal 200)", watch(&folder, ".", own_peak).1);
    compare_builds("CPU seconds of a plan", folder_for, |folder| cpu_of_a_plan(folder, &[]));
}

fn twelve_polls() {
    let fault =
        "operation = \"eks.DescribeCluster\"\ntimes = 11\nset = { \"$.cluster.status\" = \"CREATING\" }";
    let folder =
        Folder::scenario(EKS_CLUSTER, &[ON_NEWEST_AWS, &step_with_fault("create", "apply", fault, "")]);
    // The first run fills the memory of the schema.
    let [_, clocked, real] =
        [&["-v"][..], &["-v"], &["-v", "--real-time"]].map(|flags| folder.run(flags).exits(0));
    let requests = |ran: &Ran| {
        let lines = ran.stderr.lines().filter(|line| line.contains(" https://"));
        lines.map(|line| line.trim().split_once(' ').unwrap().1.to_string()).collect::<Vec<_>>()
    };
    assert_eq!(requests(&clocked), requests(&real));
    let [fast, slow] = [&clocked, &real].map(|ran| seconds(ran, "create", "wall"));
    println!(
        "  the whole step: {fast:.2} s, with --real-time {slow:.1} s: {:.0} times faster (goal 50)",
        slow / fast
    );
    println!("  the same {} requests in the same order", requests(&real).len());
}

fn timeout() {
    let scenario = in_repository("scenarios/eks/cluster-stuck-creating");
    let [_, ran] = [(); 2].map(|()| Folder::with(&[]).provoke(&["run", &scenario, "--json"]).exits(0));
    let wall = ran.scenario()["wall_seconds"].as_f64().unwrap();
    let passed = seconds(&ran, "create", "virtual");
    println!(
        "  {passed:.0} virtual s in a run of {wall:.1} s: {:.0} times faster than 30 minutes (goal 150)",
        1800.0 / wall
    );
}

fn main() -> ExitCode {
    run_benchmarks(&BENCHMARKS)
}
