//! What the fuzzer's executor and its guidance gain, as ratios within one run.
//!
//! `cargo bench --bench fuzz -- NAME…` runs the named benchmarks, or all of them. It fails if a comparison
//! differs, and only reports the times.

pub mod common;
#[path = "../tests/cli/support.rs"]
pub mod support;

use std::collections::{BTreeSet, HashMap};
use std::process::{ExitCode, Stdio};
use std::time::Duration;

use common::{ON_NEWEST_AWS, compare_builds, count, own_cpu, own_memory, run_benchmarks};
use nix::sys::resource::{UsageWho, getrusage};
use nix::sys::time::TimeValLike;
use serde_json::Value;
use support::{CREATE, EKS_CLUSTER, Folder, PROVOKE, in_repository};

const BENCHMARKS: [(&str, fn()); 8] = [
    ("whole", whole),
    ("configs", configs),
    ("derived", derived),
    ("refresh", refresh),
    ("memory", memory),
    ("deployment", deployment),
    ("guidance", guidance),
    ("shards", shards),
];

const REFRESH: [&str; 4] = ["--only", "replies", "--step", "plan"];
/// Nothing has this signature, so nothing is shrunk or confirmed, and all the work is the search.
const NO_TRIAGE: [&str; 2] = ["--hunt", "no such signature"];

fn fuzz(folder: &Folder, path: &str, flags: &[&[&str]]) -> Value {
    folder.provoke(&[&["fuzz", path, "--json"], &flags.concat()[..]].concat()).json()
}

fn number(summary: &Value, name: &str) -> f64 {
    summary.pointer(name).and_then(Value::as_f64).unwrap_or_else(|| panic!("no {name} in {summary}"))
}

fn rate(summary: &Value) -> f64 {
    number(summary, "/cases") / number(summary, "/search_seconds")
}

/// The CPU time of every process that `work` starts, counted from outside them.
fn with_cpu<T>(work: impl FnOnce() -> T) -> (T, f64) {
    let cpu = || {
        getrusage(UsageWho::RUSAGE_CHILDREN)
            .map(|it| (it.user_time() + it.system_time()).num_milliseconds())
            .unwrap()
    };
    let before = cpu();
    (work(), (cpu() - before) as f64 / 1000.0)
}

/// A run of the fuzzer as it looks from outside.
struct Watched {
    summary: Value,
    /// The share of provoke's own processes in the CPU time of all.
    own_share: f64,
    /// The most that provoke's own processes held together, in MB.
    memory: u64,
}

/// Leaves the results in `target/tmp/NAME`.
fn watched(name: &str, flags: &[&[&str]]) -> Watched {
    let out = format!("{}/{name}", env!("CARGO_TARGET_TMPDIR"));
    let _ = std::fs::remove_dir_all(&out);
    let (folder, mut own, mut memory) = (Folder::with(&[]), HashMap::new(), 0);
    let mut command =
        folder.command(&[&["fuzz", "--seed", "1", "--out", &out], &flags.concat()[..]].concat());
    let ((), all) = with_cpu(|| {
        let mut provoke = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
        while provoke.try_wait().unwrap().is_none() {
            own.extend(own_cpu(provoke.id()));
            memory = memory.max(own_memory(provoke.id(), "VmRSS"));
            std::thread::sleep(Duration::from_millis(200));
        }
    });
    let summary = serde_json::from_str(&folder.read(&format!("{out}/summary.json"))).unwrap();
    Watched { summary, own_share: own.values().sum::<f64>() / all, memory }
}

const ALL_OF_AWS: [&str; 2] = ["--provider", "aws=6.46.0"];
const CONFIGS: [&str; 2] = ["--only", "configs"];

fn whole() {
    let time = format!("{}s", count("BENCH_SECONDS", 300));
    let Watched { summary, memory, .. } = watched("whole", &[&ALL_OF_AWS, &CONFIGS, &["--time", &time]]);
    let all = |name: &str| summary[name].as_array().unwrap().iter();
    let resources: Vec<&Value> = all("types").filter(|it| it["mode"] == "resource").collect();
    let valid = resources.iter().filter(|it| it["reach"] != "none").count();
    let share = 100.0 * valid as f64 / resources.len() as f64;
    println!("  {valid} of {} resource types validate: {share:.1}% (goal 98%)", resources.len());
    let confirmed = all("findings").filter(|it| it["confirmed"] == true && it["belief"] == "no-fault");
    let sites: BTreeSet<&str> = confirmed.filter_map(|it| it["site"].as_str()).collect();
    println!("  {} sites confirmed in {} cases (goal 150)", sites.len(), summary["cases"]);
    let (searched, wall) = (number(&summary, "/search_seconds"), number(&summary, "/wall_seconds"));
    println!("  {searched:.0} s of search, and {wall:.0} s in all (goal 720)");
    println!("  {memory} MB in provoke's processes at most (goal 500)");
}

fn configs() {
    let (seconds, start) = (count("BENCH_SECONDS", 300), in_repository("scenarios/starts/eks-cluster"));
    for (name, what, seconds) in [("aws", &ALL_OF_AWS[..], seconds), ("eks-cluster", &[&start], seconds / 5)]
    {
        let Watched { summary, own_share, memory } =
            watched(name, &[what, &CONFIGS, &NO_TRIAGE, &["--time", &format!("{seconds}s")]]);
        println!(
            "  {name}: {} cases; provoke has {:.1}% of the CPU time (goal 15%) and {memory} MB (goal 500)",
            summary["cases"],
            own_share * 100.0
        );
    }
}

fn derived() {
    let time = format!("{}s", count("BENCH_SECONDS", 300));
    let what = ["--only", "replies", "--time", &time];
    let Watched { summary, own_share, memory } = watched("derived", &[&ALL_OF_AWS, &what, &NO_TRIAGE]);
    println!(
        "  {} cases; provoke has {:.1}% of the CPU time (goal 15%) and {memory} MB",
        summary["cases"],
        own_share * 100.0
    );
}

fn one_cluster() -> Folder {
    Folder::with(&[("config/main.tf", EKS_CLUSTER), ("config/scenario.hcl", ON_NEWEST_AWS)])
}

const ON_THE_CORPUS: [&str; 4] = ["--corpus", "corpus", "--seed", "1"];

/// A corpus whose sweep is over leaves refresh cases alone: the sweep also restarts the provider.
fn swept(program: &str) -> Folder {
    let folder = one_cluster().run_by(program);
    fuzz(&folder, "config", &[&REFRESH, &ON_THE_CORPUS, &["--sweep-only"]]);
    folder
}

/// Gives the summary and the CPU seconds.
fn refresh_cases(folder: &Folder, jobs: &str, cases: usize) -> (Value, f64) {
    let flags = [jobs, "--cases", &cases.to_string()];
    with_cpu(|| fuzz(folder, "config", &[&REFRESH, &NO_TRIAGE, &ON_THE_CORPUS, &flags]))
}

struct RefreshCost {
    /// In CPU seconds.
    per_case: f64,
    /// provoke's share of that.
    own: f64,
    /// The summary of the longer run.
    long: Value,
}

/// The difference between a long run and a short one, which leaves out the start.
fn refresh_cost(folder: &Folder) -> RefreshCost {
    let cases = count("BENCH_CASES", 8_000);
    let (short, start_up) = refresh_cases(folder, "-j1", 500);
    let (long, whole) = refresh_cases(folder, "-j1", cases + 500);
    let own = number(&long, "/harness_cpu_seconds") - number(&short, "/harness_cpu_seconds");
    RefreshCost { per_case: (whole - start_up) / cases as f64, own: own / (whole - start_up), long }
}

fn refresh() {
    let plain =
        Folder::scenario(EKS_CLUSTER, &[ON_NEWEST_AWS, CREATE, "step \"plan\" { command = \"plan\" }"]);
    let cold_plan = number(&plain.run(&["--plain"]).exits(0).step("plan"), "/cpu_seconds");
    let folder = swept(PROVOKE);
    let RefreshCost { per_case, own, long } = refresh_cost(&folder);
    println!(
        "  a cold plan {cold_plan:.1} CPU s, a case {:.2} CPU ms: {:.0} times as many (goal 1,000)",
        per_case * 1000.0,
        cold_plan / per_case
    );
    println!("  provoke's own share: {:.0}% (goal 15%)", own * 100.0);
    let two = rate(&refresh_cases(&folder, "-j2", 2 * number(&long, "/cases") as usize).0);
    println!(
        "  cases a second: {:.0} with one worker, {two:.0} with two: {:.2} times (goal 1.7)",
        rate(&long),
        two / rate(&long)
    );
    compare_builds("CPU ms of a case", swept, |folder| refresh_cost(folder).per_case * 1000.0);
}

fn memory() {
    let (folder, cases) = (one_cluster(), count("BENCH_CASES", 100_000).to_string());
    let arguments =
        [&["fuzz", "config", "--time", "2h", "--cases", &cases, "--seed", "1"][..], &REFRESH].concat();
    let mut provoke = folder.command(&arguments).stdout(Stdio::null()).spawn().unwrap();
    let mut samples = Vec::new();
    while provoke.try_wait().unwrap().is_none() {
        samples.push(own_memory(provoke.id(), "VmRSS"));
        std::thread::sleep(Duration::from_millis(500));
    }
    let peaks: Vec<u64> =
        samples.chunks(samples.len().div_ceil(5)).map(|fifth| *fifth.iter().max().unwrap()).collect();
    println!(
        "  MB in provoke's processes over {cases} cases, the peak of each fifth: {peaks:?} (goal: flat, under 300)"
    );
}

fn deployment() {
    let start = in_repository("scenarios/starts/kubernetes-deployment");
    let time = format!("{}s", count("BENCH_SECONDS", 240));
    let summary = fuzz(&Folder::with(&[]), &start, &[&NO_TRIAGE, &["--only", "configs", "--time", &time]]);
    let (applied, all) = (number(&summary, "/schemas/0/applied"), number(&summary, "/schemas/0/attributes"));
    match summary["create_sweep_seconds"].as_f64() {
        Some(seconds) => println!("  the sweep at create: {seconds:.0} s (goal 120)"),
        None => println!("  the sweep at create did not end in {time} (goal 120 s)"),
    }
    println!("  applied {applied} of {all} attributes: {:.0}% (goal 80%)", 100.0 * applied / all);
}

fn guidance() {
    let time = format!("{}s", count("BENCH_SECONDS", 15));
    for start in ["eks-cluster", "gke-node-pool"] {
        let path = in_repository(&format!("scenarios/starts/{start}"));
        for seed in ["1", "2", "3"] {
            let run = |flags: &[&str]| {
                fuzz(&Folder::with(&[]), &path, &[&NO_TRIAGE, &["--time", &time, "--seed", seed], flags])
            };
            let (guided, blind) = (run(&[]), run(&["--no-guidance"]));
            let [more, fewer] = [&guided, &blind].map(|summary| number(summary, "/coverage/reached"));
            println!(
                "  {start}, seed {seed}: {more} blocks at {:.0} cases a second with guidance, {fewer} at {:.0} without",
                rate(&guided),
                rate(&blind)
            );
            if seed == "1" {
                println!(
                    "  {start}: {:.0} cases a second with no tracing at all",
                    rate(&run(&["--no-coverage"]))
                );
            }
        }
    }
}

fn shards() {
    let (folder, start) = (Folder::with(&[]), in_repository("scenarios/starts/eks-cluster"));
    let sweep = |shard: &str, out: &str| {
        fuzz(&folder, &start, &[&REFRESH, &["--sweep-only", "--shard", shard, "--out", out]])
    };
    let signatures = |summary: &Value| -> BTreeSet<String> {
        let findings = summary["findings"].as_array().unwrap().iter().filter(|it| it["confirmed"] == true);
        findings.map(|it| format!("{} {}", it["signature"], it["location"])).collect()
    };
    let whole = sweep("1/1", "whole");
    let parts = ["1", "2", "3", "4"];
    parts.iter().for_each(|part| drop(sweep(&format!("{part}/4"), part)));
    let merged = folder.provoke(&[&["merge", "--json", "--out", "merged"][..], &parts].concat()).json();
    assert_eq!(signatures(&merged), signatures(&whole));
    println!(
        "  the same {} findings from one run of {} cases and four of {}",
        signatures(&whole).len(),
        whole["cases"],
        merged["cases"]
    );
}

fn main() -> ExitCode {
    run_benchmarks(&BENCHMARKS)
}
