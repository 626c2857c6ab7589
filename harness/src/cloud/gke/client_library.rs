//! How old a client is.
//!
//! Two changes to the service give older providers a diff on every plan, whatever the configuration is about.
//! A scenario for an old report needs the service as that provider knew it, so the mock keeps each change
//! from the clients that were built before it.
//!
//! A provider that is built from source calls its version `dev`, but it still gives that of Google's Go library.

use crate::cloud::route::Call;

/// google 6.21.0 has this release. Providers ignore GKE's own labels from a little earlier, 6.18.1.
const FIRST_WITH_RECENT_DEFAULTS: u32 = 220;

/// The version in a header such as `gl-go/1.23.2 gdcl/0.193.0`, if the client is written in Go.
fn go_library<'a>(call: &'a Call) -> Option<&'a str> {
    let header = call.request.header("x-goog-api-client").filter(|header| header.starts_with("gl-go/"))?;
    header.split(' ').find_map(|word| word.strip_prefix("gdcl/"))
}

/// The library's early releases give a date as their version, such as `20201209`.
fn is_date(version: &str) -> bool {
    !version.contains('.')
}

/// Whether the client may take `useIpAliases: false` to mean a cluster with routes.
pub(super) fn predates_vpc_native_default(call: &Call) -> bool {
    go_library(call).is_some_and(is_date)
}

/// Whether the client may take what `recent_defaults` adds for a change that it has to undo.
pub(super) fn predates_recent_defaults(call: &Call) -> bool {
    let Some(version) = go_library(call) else { return false };
    let minor = version.strip_prefix("0.").and_then(|rest| rest.split('.').next()?.parse::<u32>().ok());
    is_date(version) || minor.is_some_and(|minor| minor < FIRST_WITH_RECENT_DEFAULTS)
}
