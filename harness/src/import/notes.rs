//! What a capture lacks, and how to record it next time.

use super::Capture;
use crate::base::http::header;
use crate::base::profile::PROFILES;
use crate::gateway::edit;
use crate::trace::Exchange;

#[derive(PartialEq)]
pub(super) enum Damage {
    /// The headers promise a body that the log does not hold.
    Missing,
    /// The body is not the document that it begins as, or was binary and is no longer.
    Broken,
}

pub(super) fn damage(exchange: &Exchange) -> Option<Damage> {
    let reply = exchange.reply.as_ref()?;
    let (kind, body) = (header(&reply.headers, "content-type").unwrap_or_default(), &reply.body);
    if body.is_empty() {
        let length = header(&reply.headers, "content-length");
        let is_due = length.map_or(!kind.is_empty() && reply.status == 200, |length| length != "0");
        return (is_due && exchange.request.method != "HEAD").then_some(Damage::Missing);
    }
    let is_watch = exchange.request.param("watch").is_some();
    let is_broken =
        (kind.contains("json") || kind.contains("xml")) && !is_watch && edit::document(body).is_none();
    let is_text =
        || str::from_utf8(body).is_ok_and(|text| text.contains('\u{fffd}') || text.contains("\\x00"));
    (is_broken || (kind.contains("protobuf") && is_text())).then_some(Damage::Broken)
}

impl Capture {
    /// Whether there is any reply worth replaying.
    pub(super) fn has_bodies(&self) -> bool {
        let has_body =
            |exchange: &Exchange| exchange.reply.as_ref().is_some_and(|reply| !reply.body.is_empty());
        self.exchanges.iter().any(has_body)
            || (!self.exchanges.is_empty()
                && self.exchanges.iter().all(|exchange| damage(exchange).is_none()))
    }

    /// `providers` are those of the configuration, for a log too short to name any.
    pub fn how_to_record<'a>(&self, providers: impl Iterator<Item = &'a str>) -> String {
        if self.is_har {
            return "export the HAR file again, with the content of its responses".into();
        }
        let used: Vec<&str> = providers.collect();
        let mut more = String::new();
        for profile in PROFILES.iter().filter(|profile| !profile.debug_variables.is_empty()) {
            let is_used = |name: &&&str| used.contains(name) || self.providers.contains_key(**name);
            if let Some(name) = profile.names.iter().find(is_used) {
                let settings = profile.debug_variables.iter().map(|(name, value)| format!("{name}={value}"));
                more += &format!(", and for {name} {}", Vec::from_iter(settings).join(" and "));
            }
        }
        format!(
            "record it again with TF_LOG=DEBUG and TF_LOG_PATH=debug.log{more}, or with `provoke run --plain \
             --debug-log`; for a provider that logs no requests, import a proxy's HAR file"
        )
    }

    /// What a person should know of how much was read.
    pub fn notes(&self) -> Vec<String> {
        let mut notes = Vec::new();
        if let Some(cut) = &self.cut {
            let cause =
                cut.cause.as_ref().map_or("while a provider is running".into(), |why| format!("({why})"));
            notes.push(format!(
                "the log is cut: it ends at line {} {cause}; what comes before is imported",
                cut.line
            ));
        }
        if self.dropped > 0 {
            notes.push(format!(
                "{} exchanges from the middle of the log are left out, for their size; record again with -target \
                 if the replay needs them",
                self.dropped
            ));
        }
        let troubles =
            [(Damage::Missing, "no body"), (Damage::Broken, "a body that is cut short or garbled")];
        for (kind, what) in troubles.iter().filter(|_| self.has_bodies()) {
            let mut damaged =
                self.exchanges.iter().filter(|exchange| damage(exchange).as_ref() == Some(kind));
            if let Some(first) = damaged.next() {
                notes.push(format!(
                    "the reply to {} {} has {what}, as have {} more; mend them in the recording, or import a proxy's \
                     HAR file",
                    first.request.method,
                    first.request.path,
                    damaged.count()
                ));
            }
        }
        notes
    }
}
