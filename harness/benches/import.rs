//! The time and memory in which `provoke import` reads logs of 100 MB and of 1 GB, from a pipe.
//! Nearly every line is part of an exchange, and no two rounds are alike.

use std::io::Write;
use std::process::{Command, Stdio};
use std::time::Instant;

use nix::sys::resource::{UsageWho, getrusage};

const LOG: &str = include_str!("../tests/logs/aws-6.46.log");

fn main() -> std::io::Result<()> {
    let round =
        &LOG[..LOG.find("[ERROR]").and_then(|at| LOG[..at].rfind('\n')).expect("the log has a crash") + 1];
    for megabytes in [100, 1000] {
        let out = tempfile::tempdir()?;
        let config = concat!(env!("CARGO_MANIFEST_DIR"), "/../scenarios/eks/cluster-without-created-at");
        let started = Instant::now();
        let mut import = Command::new(env!("CARGO_BIN_EXE_provoke"))
            .args(["import", "-", "--config", config, "--out"])
            .arg(out.path())
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .spawn()?;
        let mut pipe = import.stdin.take().expect("it is piped");
        for number in 0..megabytes * 1_000_000 / round.len() {
            pipe.write_all(round.replace("/clusters/main", &format!("/clusters/{number}")).as_bytes())?;
        }
        pipe.write_all(LOG.as_bytes())?;
        drop(pipe);
        assert!(import.wait()?.success());
        let peak = getrusage(UsageWho::RUSAGE_CHILDREN)?.max_rss() / 1000;
        println!("{megabytes:>5} MB: {:.1} s, at most {peak} MB of memory", started.elapsed().as_secs_f64());
    }
    Ok(())
}
