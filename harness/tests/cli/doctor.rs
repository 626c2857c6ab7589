//! `provoke doctor`. No test here leaves this machine.

use serde_json::Value;
use wiremock::{Mock, MockServer, ResponseTemplate, matchers};

use crate::support::{Folder, Ran};

fn doctor(folder: &Folder, cache: &str, channel: &MockServer) -> Ran {
    let mut command = folder.command(&["doctor", "--json"]);
    command.env("PROVOKE_CACHE_DIR", cache).env("PROVOKE_CONDA_CHANNEL", channel.uri());
    Ran::of(command.env("PROVOKE_MOTO", "off").env_remove("PROVOKE_OFFLINE"))
}

fn check(ran: &Ran, name: &str) -> Value {
    ran.json()["checks"].as_array().unwrap().iter().find(|check| check["name"] == name).unwrap().clone()
}

#[tokio::test]
async fn every_check_is_reported_and_each_that_falls_short_has_a_remedy() {
    let channel = MockServer::start().await;
    Mock::given(matchers::path_regex("repodata"))
        .respond_with(ResponseTemplate::new(200))
        .mount(&channel)
        .await;
    let ran = doctor(&Folder::with(&[]), "cache", &channel).exits(0);
    for name in ["namespaces", "clock", "ptrace", "disk", "downloads", "moto"] {
        let check = check(&ran, name);
        assert_eq!(check["status"] == "ok", check["remedy"].is_null(), "{check}");
    }
    assert_eq!(check(&ran, "downloads")["status"], "ok");
    assert_eq!(check(&ran, "moto")["status"], "limited");
}

#[tokio::test]
async fn a_channel_that_refuses_or_a_cache_that_cannot_be_made_is_broken() {
    let (folder, channel) = (Folder::with(&[("file", "")]), MockServer::start().await);
    let ran = doctor(&folder, "cache", &channel).exits(3).says("404").says("PROVOKE_CONDA_CHANNEL");
    assert_eq!(check(&ran, "downloads")["status"], "broken");
    let ran = doctor(&folder, "file/cache", &channel).exits(3).says("PROVOKE_CACHE_DIR");
    assert_eq!(check(&ran, "disk")["status"], "broken");
}
