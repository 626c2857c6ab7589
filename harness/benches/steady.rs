//! Whether a run gives the same result every time: again, under load, and without the clock.
//!
//! `cargo bench --bench steady -- NAME…` runs the named benchmarks, or all of them. It fails on any difference.

pub mod common;
#[path = "../tests/cli/support.rs"]
pub mod support;

use std::collections::BTreeSet;
use std::process::ExitCode;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::Instant;

use common::{count, run_benchmarks};
use provoke::{Outcome, Run};
use serde_json::Value;
use support::{Folder, Ran, in_repository};

fn cores() -> usize {
    thread::available_parallelism().map_or(2, usize::from)
}

/// Does the work while `loops` threads spin.
fn beside_busy_loops<T: Send>(loops: usize, work: impl FnOnce() -> T + Send) -> T {
    let done = AtomicBool::new(false);
    thread::scope(|scope| {
        for _ in 0..loops {
            scope.spawn(|| while !std::hint::black_box(&done).load(Ordering::Relaxed) {});
        }
        let result = scope.spawn(work).join();
        done.store(true, Ordering::Relaxed);
        result.unwrap()
    })
}

/// What `provoke list` says of the scenarios.
fn listed() -> Vec<Value> {
    let root = std::env::var("BENCH_SCENARIOS").unwrap_or("scenarios".into());
    let listed = Folder::with(&[]).provoke(&["list", "--json", &in_repository(&root)]).exits(0).json();
    listed["scenarios"].as_array().unwrap().clone()
}

/// Runs the scenarios, and again on their fixes. Gives how many snapshots were compared, and how many differ.
fn check_snapshots(scenarios: &[&Value]) -> (usize, usize) {
    let (snapshots, jobs) = (in_repository("snapshots"), cores().to_string());
    let (mut compared, mut different) = (0, 0);
    for (on_fix, fixed) in [(false, &[][..]), (true, &["--fixed"])] {
        let has_run = |it: &Value| it["runs"].as_array().unwrap().iter().any(|run| run["fixed"] == on_fix);
        let names: Vec<&str> =
            scenarios.iter().filter(|it| has_run(it)).map(|it| it["name"].as_str().unwrap()).collect();
        if names.is_empty() {
            continue;
        }
        let flags = ["run", "--json", "--quiet", "--jobs", &jobs, "--snapshots", &snapshots];
        let ran = Folder::with(&[]).provoke(&[&flags, fixed, &names].concat());
        assert!(matches!(ran.code, Some(0 | 1 | 3)), "{}", ran.stderr);
        print!("{}", if ran.code == Some(0) { "" } else { &ran.stderr });
        for scenario in ran.json()["scenarios"].as_array().unwrap() {
            compared += 1;
            different += usize::from(scenario["snapshot"]["status"] != "same");
        }
    }
    (compared, different)
}

fn same_snapshots() {
    let (listed, nightly_too) = (listed(), count("BENCH_NIGHTLY", 0) > 0);
    let can_run = |it: &Value| it["runs"].as_array().unwrap().iter().all(|run| run["skipped"].is_null());
    let chosen: Vec<&Value> =
        listed.iter().filter(|it| can_run(it) && (nightly_too || it["nightly"] == false)).collect();
    assert!(!chosen.is_empty(), "no scenario can run here");
    let (runs, mut steady) = (count("BENCH_RUNS", 20), 0);
    for run in 1..=runs {
        let (started, loops) = (Instant::now(), if run % 4 == 0 { cores() } else { 0 });
        let (compared, different) = beside_busy_loops(loops, || check_snapshots(&chosen));
        let seconds = started.elapsed().as_secs();
        println!("  run {run}, beside {loops} busy loops: {different} of {compared} differ, in {seconds} s");
        steady += usize::from(different == 0);
    }
    println!("  {steady} of {runs} runs gave the recorded snapshots");
    assert_eq!(steady, runs);
}

fn loaded() {
    let run = Run::new(in_repository("scenarios/eks/ten-clusters"));
    let (runs, loops) = (count("BENCH_RUNS", 50), cores());
    let outcomes: Vec<Outcome> = beside_busy_loops(loops, || (0..runs).map(|_| run.run().unwrap()).collect());
    let snapshots: BTreeSet<String> = outcomes.iter().map(Outcome::snapshot).collect();
    let met = outcomes.iter().filter(|outcome| outcome.is_met()).count();
    println!(
        "  {runs} runs beside {loops} busy loops: {met} met, {} distinct snapshots (goal 1)",
        snapshots.len()
    );
    assert!(met == runs && snapshots.len() == 1, "{}", Vec::from_iter(snapshots).join("\n"));
}

/// Whether the findings are the same, or `Err` with the reason for not comparing them.
fn compare(scenario: &str) -> Result<bool, String> {
    let run = |flags: &[&str]| Folder::with(&[]).provoke(&[&["run", scenario, "--json"], flags].concat());
    let clocked = run(&[]);
    match clocked.scenario() {
        json if json["verdict"] == "skipped" => return Err("it cannot run here".into()),
        json if json["virtual_seconds"].as_f64() > Some(300.0) => return Err("over five real minutes".into()),
        _ => {}
    }
    let real = run(&["--real-time"]);
    let judged = |ran: &Ran| (ran.scenario()["verdict"].take(), ran.findings());
    let same = judged(&clocked) == judged(&real);
    if !same {
        println!("{}{}", clocked.stderr, real.stderr);
    }
    Ok(same)
}

fn same_findings() {
    let listed = listed();
    let names = listed.iter().map(|it| it["name"].as_str().unwrap());
    let (queue, results) = (Mutex::new(names), Mutex::new(Vec::new()));
    // In real time they mostly sleep, so there are more workers than cores.
    thread::scope(|scope| {
        for _ in 0..count("BENCH_JOBS", 6) {
            scope.spawn(|| {
                while let Some(name) = queue.lock().ok().and_then(|mut queue| queue.next()) {
                    let result = compare(name);
                    if let Err(reason) = &result {
                        println!("  left out {}: {reason}", name.trim_start_matches(&in_repository("")));
                    }
                    results.lock().unwrap().extend(result);
                }
            });
        }
    });
    let results = results.into_inner().unwrap();
    let same = results.iter().filter(|same| **same).count();
    println!("  {same} of {} scenarios have the same findings with --real-time", results.len());
    assert_eq!(same, results.len());
}

fn main() -> ExitCode {
    run_benchmarks(&[
        ("same-snapshots", same_snapshots),
        ("loaded", loaded),
        ("same-findings", same_findings),
    ])
}
