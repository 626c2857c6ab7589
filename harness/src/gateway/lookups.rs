//! The data sources that are being read. Nothing in a request says that it comes from one.

use std::sync::Arc;
use std::time::Duration;

use serde_json::Value;

use super::Gateway;
use super::backends::{Backends, Conventions};
use crate::base::http::{Reply, Request};
use crate::cloud::Lookup;
use crate::cloud::derived::Called;
use crate::trace::Call;
use crate::trace::method::READ_DATA;

/// Keeps a lookup in force until it is dropped.
pub(crate) struct Announced(Arc<Gateway>, Lookup);

impl Drop for Announced {
    fn drop(&mut self) {
        let lookups = &mut self.0.state().backends.lookups;
        if let Some(at) = lookups.iter().position(|lookup| *lookup == self.1) {
            lookups.remove(at);
        }
    }
}

impl Gateway {
    /// Tells of a call to a provider that begins.
    pub fn announce(self: &Arc<Self>, call: &Call) -> Option<Announced> {
        let config = call.transition_of(READ_DATA)?.config.decode();
        self.look_up(call.resource_type.as_ref()?, config)
    }

    pub fn look_up(self: &Arc<Self>, data_type: &str, config: Value) -> Option<Announced> {
        let (backends, lookup) = (&mut self.state().backends, Lookup::new(data_type, &config));
        (backends.presumes_for_lookups || backends.presumes_for_guessed_lookups()).then(|| {
            backends.lookups.push(lookup.clone());
            Announced(self.clone(), lookup)
        })
    }
}

impl Backends {
    /// Where everything is presumed, a guessed list still needs the lookup to know what to hold.
    fn presumes_for_guessed_lookups(&self) -> bool {
        self.presumes && self.conventions != Conventions::None
    }

    /// Makes what the lookups seek in a hand-written cloud. An object of a type that the configuration creates would be
    /// in the way of that create, or would hide that it was deleted.
    pub(super) fn presume_by_hand(&mut self, index: usize, request: &Request, now: Duration) {
        let is_wanted =
            |it: &&Lookup| self.presumes_for_lookups && !self.resource_types.contains(&it.data_type);
        for lookup in self.lookups.iter().filter(is_wanted) {
            if self.clouds[index].presume(lookup, request, now) {
                self.presumed.push(lookup.to_string());
            }
        }
    }

    pub(super) fn serve_derived(&mut self, called: &Called, request: &Request) -> Reply {
        let is_served =
            |it: &&Lookup| (self.presumes_for_lookups || called.is_guessed()) && called.serves(request, it);
        let lookups = Vec::from_iter(self.lookups.iter().filter(is_served).cloned());
        if lookups.is_empty() && called.is_a_check_of(&self.resource_types) {
            return self.derived.check(called, request);
        }
        if lookups.is_empty() {
            return self.derived.serve(called, request, self.presumes);
        }
        let (reply, has_presumed) = self.derived.look_up(called, request, &lookups);
        if has_presumed && self.presumes_for_lookups {
            let body = String::from_utf8_lossy(&reply.body);
            let named = lookups.iter().find(|it| it.name().is_some_and(|name| body.contains(name)));
            self.presumed.push(named.map_or(lookups[0].data_type.clone(), Lookup::to_string));
        }
        reply
    }
}
