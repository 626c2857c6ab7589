//! `misdirected`: a request went to localhost, to the in-cluster address or to a deleted cluster.

use std::collections::BTreeMap;

use super::{Evidence, Finding};
use crate::scenario::Kind;
use crate::trace::{Decoy, Server};

pub(super) fn find(evidence: &Evidence) -> Vec<Finding> {
    let trace = evidence.trace();
    let mut found: BTreeMap<(Decoy, bool), (Vec<String>, Option<usize>)> = BTreeMap::new();
    let mut note = |place, credentials, line: String, exchange| {
        let (lines, _) = found.entry((place, credentials)).or_insert((Vec::new(), exchange));
        if lines.len() < 8 && !lines.contains(&line) {
            lines.push(line);
        }
    };
    for (index, exchange) in trace.traffic.exchanges.iter().enumerate() {
        if let Server::Decoy(place) = exchange.served_by {
            let request = &exchange.request;
            let status = exchange.status_text();
            let line = format!("{} {}{}: {status}", request.method, request.origin, request.path);
            note(place, request.has_credentials(), line, Some(index));
        }
    }
    for dial in &trace.traffic.dials {
        let how = if dial.address.contains(':') { "connection refused" } else { "no such host" };
        note(dial.place, false, format!("{}: {how}", dial.address), None);
    }
    let finding = |((place, credentials), (evidence, exchange))| {
        let first_dial = trace.traffic.dials.iter().find(|dial| dial.place == place);
        let call = first_dial.and_then(|dial| trace.calls.iter().position(|call| call.spans(dial.at)));
        let trigger = match place {
            Decoy::Deleted => "the provider's configuration names a cluster that is gone",
            Decoy::Localhost | Decoy::Pod => "the provider's configuration names no other host",
        };
        let signature = signature(place, credentials);
        Finding {
            call,
            trigger: trigger.into(),
            ..Finding::new(Kind::Misdirected, signature, evidence, exchange)
        }
    };
    found.into_iter().map(finding).collect()
}

fn signature(decoy: Decoy, credentials: bool) -> String {
    let name = match decoy {
        Decoy::Localhost => "localhost",
        Decoy::Pod => "pod",
        Decoy::Deleted => "deleted",
    };
    format!("{name}, {} credentials", if credentials { "with" } else { "without" })
}

pub(super) fn is_at_localhost(finding: &Finding) -> bool {
    let sites = [true, false].map(|credentials| signature(Decoy::Localhost, credentials));
    finding.kind == Kind::Misdirected && sites.contains(&finding.site)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::oracle::testing::{alone, exchange, seconds, signatures, trace};
    use crate::trace::{Dial, Exchange};

    #[test]
    fn the_signature_names_the_place_and_whether_credentials_went_there() {
        let mut to_pod = Exchange { served_by: Server::Decoy(Decoy::Pod), ..exchange("GET", "op", 1) };
        to_pod.request.headers.push(("authorization".into(), "Bearer t".into()));
        let mut trace = trace(Vec::new(), vec![exchange("GET", "op", 0), to_pod]);
        trace.traffic.dials.push(Dial { place: Decoy::Deleted, address: "old.test".into(), at: seconds(2) });
        assert_eq!(signatures(alone(find, trace)), ["pod, with credentials", "deleted, without credentials"]);
    }
}
