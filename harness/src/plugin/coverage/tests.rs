//! Coverage of real providers: one of the oldest that the store has, and a position-independent one.

use std::path::PathBuf;

use nix::sys::signal::Signal;

use super::*;
use crate::plugin::grpc::frame;
use crate::plugin::probes::{Probes, unavailable};
use crate::plugin::process::{Launch, Process};
use crate::sandbox::clock::Clock;
use crate::scenario::{Constraints, Source};
use crate::store::{Store, Tool};

fn null(version: &str) -> PathBuf {
    let tool = Tool::Provider(Source::parse("null").unwrap());
    Store::open().unwrap().quiet().get(&tool, &Constraints::exactly(version), None).unwrap().path
}

#[test]
fn every_block_belongs_to_one_function_of_the_provider() {
    for (version, create) in [("2.1.2", "null.resourceCreate"), ("3.3.0", "provider.(*nullResource).Create")]
    {
        let blocks = Blocks::of(&null(version), &["null_resource".into()]).unwrap();
        assert!(blocks.functions().any(|(name, _)| name == create), "{version}");
        assert!(blocks.functions().all(|(name, _)| !name.starts_with("runtime.")), "{version}");
        assert!(blocks.functions().flat_map(|(_, numbers)| numbers).eq(0..blocks.len() as u32), "{version}");
        assert!(blocks.addresses.is_sorted_by(|one, next| one < next), "{version}");
    }
}

#[tokio::test]
#[ignore = "needs a network namespace around it, as .ci/run gives it"]
async fn processes_share_what_is_reached_and_a_rearmed_block_is_reached_again() {
    let routes = std::fs::read_to_string("/proc/self/net/route").unwrap();
    assert!(
        routes.lines().count() <= 1,
        "run it under `unshare -Urn`, once the test above has filled the cache"
    );
    let (path, dir) = (null("3.3.0"), tempfile::tempdir().unwrap());
    let coverage = Coverage::new(Blocks::of(&path, &[]).unwrap());
    let env = vec![("TMPDIR".into(), dir.path().display().to_string())];
    let launch = Launch { path, dir: dir.path().into(), env, probes: Probes(vec![coverage.clone()]) };
    let start = async || Process::start(&launch, &Clock::real(), None).await.ok().expect("it starts");
    let new_blocks = async |process: &Process| {
        process.client.call("/tfplugin5.Provider/GetSchema", frame(&[])).await.expect("it answers");
        coverage.take_new()
    };
    let (one, other) = (start().await, start().await);

    let first = new_blocks(&one).await;
    let is_reached = |(name, blocks): (&str, std::ops::Range<u32>)| {
        name == "provider.(*nullResource).Schema" && first.contains(&blocks.start)
    };
    assert!(coverage.blocks.functions().any(is_reached));
    assert!(new_blocks(&other).await.is_empty());

    coverage.rearm(&first);
    let again = new_blocks(&one).await;
    assert!(again.len() > 1);
    coverage.rearm(&again);
    coverage.mark_reached(&[again[0], u32::MAX]);
    assert_eq!(new_blocks(&other).await, again[1..]);

    one.handle.signal(Signal::SIGQUIT);
    let ended = one.handle.ended().await;
    assert_eq!(ended.status, "exit status 2");
    assert!(ended.stderr.contains("SIGQUIT") && ended.stderr.contains("goroutine 1 "), "{}", ended.stderr);
    other.handle.signal(Signal::SIGKILL);
    assert_eq!(other.handle.ended().await.status, "SIGKILL");

    coverage.rearm(&first);
    assert_eq!(new_blocks(&start().await).await, first);
    assert_eq!((coverage.failure(), unavailable()), (None, None));
}
