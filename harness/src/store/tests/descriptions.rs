use super::*;
use crate::base::descriptions::{Format, Origin, Package};

/// Publishes a wheel that has one description among other files, and pins the package to `pinned`.
fn published(world: &World, pinned: impl Fn(&[u8]) -> String) -> Package {
    let wheel = zip(&[("cli/data-3", b"described"), ("cli/main.py", b""), ("cli/../../data-3", b"outside")]);
    let page = r#"<a href="../../files/a_cli-1.0-py3-none-any.whl#sha256=0">a</a>"#;
    world.server.serve("/simple/a-cli/", [Reply::Whole(page.into())]);
    world.server.serve("a_cli-1.0-py3-none-any.whl", [Reply::Whole(wheel.clone())]);
    let (sha256, origin) = (pinned(&wheel).leak(), Origin::Wheel { folder: "cli" });
    Package { name: "a_cli", version: "1.0", sha256, origin, format: Format::LinodeCli }
}

#[test]
fn only_the_descriptions_are_kept_and_then_need_no_network() {
    let world = World::new();
    let package = published(&world, |wheel| sha256(wheel));
    assert!(world.offline_store().descriptions(&package).is_err());
    let dir = world.store().descriptions(&package).unwrap();
    assert_eq!(world.traces(), ["descriptions/a_cli-1.0/data-3"]);
    assert_eq!(fs::read_to_string(dir.join("data-3")).unwrap(), "described");
    assert_eq!(world.offline_store().descriptions(&package).unwrap(), dir);
}

#[test]
fn a_package_with_another_checksum_leaves_nothing() {
    let world = World::new();
    let error = world.store().descriptions(&published(&world, |_| sha256(b"other"))).unwrap_err();
    assert!(error.summary().contains("SHA-256"), "{}", error.summary());
    assert_eq!(world.traces(), [""; 0]);
}
