//! Runs a scenario: steps in, a judged trace out.

pub(crate) mod api;
mod charts;
pub(crate) mod descriptions;
pub(crate) mod drive;
mod fetcher;
mod folder;
mod job;
#[cfg(test)]
mod kept_requests;
mod older_release;
mod prepare;
pub(crate) mod rig;
mod second_opinion;
mod wanted;

use crate::base::error::Result;
use crate::sandbox::{Inside, Sandbox, reply};
use crate::trace::StepTrace;
pub(crate) use job::Job;
pub(crate) use prepare::Prepared;
use rig::Rig;
pub(crate) use wanted::Wanted;

/// Names [`serve`] as a sandbox's main function.
pub(crate) const ROLE: &str = "run";

/// A scenario's sandbox, which runs one step at a time.
pub(crate) struct Runner(Sandbox);

impl Runner {
    pub fn start(prepared: &Prepared) -> Result<Self> {
        let mut sandbox = Sandbox::start(ROLE, &prepared.layout)?;
        sandbox.ask::<()>(&prepared.job)?;
        Ok(Self(sandbox))
    }

    pub fn step(&mut self, index: usize) -> Result<StepTrace> {
        self.0.ask(&index)
    }
}

/// The sandbox's side of a [`Runner`].
pub(crate) async fn serve(mut inside: Inside) -> Result<()> {
    let job = inside.request().await?;
    let mut rig = Rig::new(&inside, job)?;
    reply(&Ok(()));
    loop {
        let index = inside.request().await?;
        reply(&rig.step(index, None).await);
    }
}
