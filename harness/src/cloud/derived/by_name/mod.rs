//! AWS, where an operation's name says what it does and its fields say to which object.
//!
//! A key is the service's name and a serial number. A deleted object stays as a record that is `gone`, so that it is not
//! presumed to exist.

mod companions;
mod filters;
mod held;
mod identity;
mod kind;
pub(super) mod outside;
mod plan;
mod presumed;
mod read;
mod tags;
mod view;
mod write;

use serde_json::Value;

use super::Call;
use super::correction::{self, Effect};
use crate::base::http::Reply;
use crate::cloud::model::{Refusal, Type};
use crate::cloud::records::{Records, with_defaults};
use crate::cloud::route::Answer;
pub(crate) use companions::Companion;
pub(super) use companions::keep;
use held::Held;
use plan::Intent;
pub(super) use plan::Plan;

impl<'a> Call<'a> {
    fn intent(self) -> &'a Intent {
        &self.derived.plan().intents[self.at]
    }

    fn request_shape(self) -> Option<Type<'a>> {
        self.service().request(self.operation())
    }

    fn collection(self) -> String {
        format!("aws/{}", self.correction().service.as_ref().unwrap_or(&self.service().name))
    }

    /// The service's objects, newest first.
    fn held<'r>(self, records: &'r Records) -> Vec<Held<'r>> {
        let mut all: Vec<Held> = records.list(&self.collection()).map(Held::new).collect();
        all.reverse();
        all
    }

    fn refusal(self, status: u16) -> Refusal {
        let corrected = self.correction().not_found.clone().filter(|code| status == 404 && !code.is_empty());
        let Some(code) = corrected else { return self.codec().refusal(status) };
        // The old code of a service that has left the query protocol follows the name.
        let (name, code) = code.split_once(' ').unwrap_or((&code, &code));
        let described = self.operation().errors.iter().find(|refusal| refusal.name == name);
        Refusal { name: name.into(), code: code.into(), status: described.map_or(status, |it| it.status) }
    }

    fn not_found(self) -> Reply {
        let noun = self.intent().kind.words.join(" ");
        let usual = format!("The {noun} was not found: it does not exist.");
        self.codec().refuse(&self.refusal(404), self.correction().message.as_ref().unwrap_or(&usual))
    }
}

pub(super) fn error(call: Call, status: u16) -> Reply {
    let reason = http::StatusCode::from_u16(status).ok().and_then(|status| status.canonical_reason());
    call.codec().refuse(&Refusal { status, ..call.refusal(status) }, reason.unwrap_or("Error"))
}

pub(super) fn serve(call: Call, records: &mut Records) -> Answer {
    let input = call.codec().decode(call.segments).ok_or_else(|| error(call, 400))?;
    let output = match call.intent().effect {
        Effect::Read | Effect::List => read::answer(call, records, &input)?,
        Effect::Tag | Effect::Untag | Effect::ListTags => tags::answer(call, records, &input)?,
        _ => write::answer(call, records, &input)?,
    };
    let value_of = |name: &str| -> Option<Value> {
        let of_call = || identity::of_call(call, name);
        correction::at(&output, name).or_else(|| correction::at(&input, name)).cloned().or_else(of_call)
    };
    let fixed = correction::expand(&call.correction().reply, &value_of);
    Ok(call.codec().encode(&with_defaults(output, &fixed)))
}
