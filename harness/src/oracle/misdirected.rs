//! `misdirected`: a request went to localhost, to the in-cluster address or to a deleted cluster.

use std::collections::BTreeMap;

use super::Finding;
use crate::scenario::Kind;
use crate::trace::{Place, Server, StepTrace};

pub(super) fn find(trace: &StepTrace) -> Vec<Finding> {
    let mut found: BTreeMap<(Place, bool), (Vec<String>, Option<usize>)> = BTreeMap::new();
    let mut note = |place, credentials, line: String, exchange| {
        let (lines, _) = found.entry((place, credentials)).or_insert((Vec::new(), exchange));
        if lines.len() < 8 && !lines.contains(&line) {
            lines.push(line);
        }
    };
    for (index, exchange) in trace.traffic.exchanges.iter().enumerate() {
        if let Server::Decoy(place) = exchange.served_by {
            let request = &exchange.request;
            let status = exchange.status().map_or("no reply".into(), |status| status.to_string());
            let line = format!("{} {}{}: {status}", request.method, request.origin, request.path);
            note(place, request.header("authorization").is_some(), line, Some(index));
        }
    }
    for dial in &trace.traffic.dials {
        let how = if dial.address.contains(':') { "connection refused" } else { "no such host" };
        note(dial.place, false, format!("{}: {how}", dial.address), None);
    }
    let finding = |((place, credentials), (evidence, exchange))| {
        let place = match place {
            Place::Localhost => "localhost",
            Place::Pod => "pod",
            Place::Deleted => "deleted",
        };
        let signature = format!("{place}, {} credentials", if credentials { "with" } else { "without" });
        Finding::new(Kind::Misdirected, signature, evidence, exchange)
    };
    found.into_iter().map(finding).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::oracle::testing::{exchange, seconds, signatures, trace};
    use crate::trace::{Dial, Exchange};

    #[test]
    fn the_signature_names_the_place_and_whether_credentials_went_there() {
        let mut to_pod = Exchange { served_by: Server::Decoy(Place::Pod), ..exchange("GET", "op", 1) };
        to_pod.request.headers.push(("authorization".into(), "Bearer t".into()));
        let mut trace = trace(Vec::new(), vec![exchange("GET", "op", 0), to_pod]);
        trace.traffic.dials.push(Dial { place: Place::Deleted, address: "old.test".into(), at: seconds(2) });
        assert_eq!(signatures(find(&trace)), ["pod, with credentials", "deleted, without credentials"]);
    }
}
