//! What the sandbox contains, and what is left of that without it. These tests need user namespaces, which only
//! a harness of their own can find out in time to show them as ignored.

mod breakdowns;
mod containment;
mod fallback;
mod kubernetes;
mod lifetime;
#[path = "../cli/support.rs"]
pub mod support;

use std::process::ExitCode;
use std::sync::LazyLock;

use libtest_mimic::{Arguments, Completion, Trial};

use support::{CREATE, Folder};

static HAS_SANDBOX: LazyLock<bool> = LazyLock::new(|| {
    let folder = Folder::scenario("locals {}\n", &["title = \"A test\"", CREATE]);
    folder.run(&[]).exits(0).scenario()["isolation"] == "namespaces"
});

fn trial(name: &str, test: fn()) -> Trial {
    Trial::ignorable_test(name, move || {
        if !*HAS_SANDBOX {
            return Ok(Completion::ignored_with("this machine forbids user namespaces"));
        }
        test();
        Ok(Completion::Completed)
    })
}

macro_rules! trials {
    ($($test:path),* $(,)?) => { vec![$(trial(stringify!($test), $test)),*] };
}

fn main() -> ExitCode {
    let trials = trials![
        breakdowns::a_full_cache_is_named_and_keeps_no_part_of_a_download,
        breakdowns::a_full_output_folder_is_named_and_keeps_no_part_of_a_bundle,
        breakdowns::a_killed_etcd_is_named,
        breakdowns::a_killed_api_server_is_named,
        breakdowns::a_killed_cli_is_named,
        breakdowns::a_killed_sandbox_is_named,
        breakdowns::a_run_that_fills_the_sandbox_is_told_its_size,
        breakdowns::two_runs_fill_one_empty_cache_together,
        containment::a_file_that_the_caller_has_open_cannot_be_written,
        containment::a_listener_outside_is_never_reached,
        containment::the_users_home_and_environment_are_not_visible,
        containment::kubernetes_starts_only_when_a_provider_calls_it,
        fallback::a_proxy_steers_the_provider_and_provoke_says_what_it_does_not_contain,
        fallback::a_provider_that_may_dial_localhost_is_skipped,
        kubernetes::the_release_that_fixed_a_public_crash_is_found,
        kubernetes::a_crash_on_a_configuration_is_found_unaided_and_is_gone_from_the_fixed_release,
        kubernetes::a_folder_that_reads_a_kubeconfig_gets_a_cluster_under_its_contexts_name,
        lifetime::ctrl_c_leaves_nothing,
        lifetime::kill_9_leaves_nothing,
        lifetime::without_the_sandbox_neither_leaves_anything,
        lifetime::neither_leaves_anything_while_a_module_is_fetched,
    ];
    libtest_mimic::run(&Arguments::from_args(), trials).exit_code()
}
