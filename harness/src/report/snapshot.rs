//! A short account of a run that is the same on every run and machine.

use std::collections::BTreeSet;
use std::fmt::Write;

use crate::oracle::outcome::Outcome;
use crate::scenario::Kind;
use crate::trace::{Exchange, Server};

fn request(exchange: &Exchange) -> String {
    let status = exchange.status_text();
    let server = match &exchange.served_by {
        Server::Decoy(_) => " (decoy)",
        Server::Stub => " (stub)",
        Server::Nobody => " (not served)",
        _ => "",
    };
    format!("{} {status}{server}", exchange.operation)
}

impl Outcome {
    /// The steps, their requests as a sorted set, their faults and their findings, as text to keep under
    /// version control. It holds no times, counts, checksums or Kubernetes watches.
    pub fn snapshot(&self) -> String {
        let binaries = self.trace.binaries.iter().map(|binary| format!("{} {}", binary.name, binary.version));
        let mut text = format!("{}\n{}\n", self.scenario.title, binaries.collect::<Vec<_>>().join(", "));
        let mut line =
            |indent: usize, line: String| writeln!(text, "{:indent$}{line}", "").expect("a string grows");
        for (step, trace, verdict) in self.steps() {
            line(0, String::new());
            line(
                0,
                format!(
                    "{} {:?} {}",
                    step.command,
                    step.name,
                    if trace.succeeded { "succeeds" } else { "fails" }
                ),
            );
            // What else was under way when a provider died or was stopped is a matter of chance.
            let cut_short = !trace.deaths.is_empty() || trace.stop.is_some();
            if !cut_short {
                // So is whether a client has begun to watch an object by the time that it sees it ready.
                let sure =
                    trace.traffic.exchanges.iter().filter(|it| !it.operation.starts_with("kube.watch."));
                let requests: BTreeSet<String> = sure.map(request).collect();
                for request in requests {
                    line(2, request);
                }
            }
            for (fault, used) in step.faults.iter().zip(&trace.traffic.faults) {
                line(2, format!("fault {}: {fault}", if used.fired > 0 { "fires" } else { "does not fire" }));
            }
            let decisive = verdict.findings.iter().map(|finding| ("", finding));
            for (prefix, finding) in decisive.chain(verdict.notes.iter().map(|note| ("note: ", note))) {
                if !cut_short || matches!(finding.kind, Kind::Panic | Kind::Stall) {
                    line(2, format!("{prefix}{}: {}", finding.kind, finding.signature));
                }
            }
        }
        line(0, String::new());
        line(0, if self.is_met() { "met" } else { "unmet" }.into());
        text
    }
}
