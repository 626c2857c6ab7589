//! What answers at the places where no request should go.

use super::POD_ADDRESS;
use crate::base::http::{Reply, Request};
use crate::scenario::DecoyMode;
use crate::trace::Decoy;

const LOGIN: &str = "/login";

/// The host of the cluster that stands at a decoy.
pub(super) fn host(place: Decoy) -> String {
    if place == Decoy::Pod { POD_ADDRESS.to_string() } else { "localhost".into() }
}

/// The decoy's own reply, or `None` if a real cluster gives it.
pub(super) fn reply(answer: DecoyMode, request: &Request) -> Option<Reply> {
    Some(match answer {
        DecoyMode::Cluster => return None,
        // Only a connection that was open before its cluster went gets this far.
        DecoyMode::Refuse => Reply::text(410, "text/plain", "the cluster is gone\n"),
        DecoyMode::NotFound => Reply::text(404, "text/plain", "404 page not found\n"),
        // As a web application does, which sends strangers to its sign-in page.
        DecoyMode::Redirect if request.path == LOGIN => {
            Reply::text(200, "text/html", "<html>Sign in</html>\n")
        }
        DecoyMode::Redirect => Reply::empty(302).with_header("location", LOGIN),
    })
}
