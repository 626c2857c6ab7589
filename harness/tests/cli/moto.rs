//! The AWS services that provoke does not model.

use crate::support::{CREATE, Folder, ON_AWS, Ran};

const VPC: &str = "provider \"aws\" { region = \"us-east-1\" }\nresource \"aws_vpc\" \"a\" { cidr_block = \"10.0.0.0/16\" }\n";

#[test]
fn without_moto_the_gap_says_how_to_get_it() {
    let folder = Folder::scenario(VPC, &[ON_AWS, CREATE]);
    let run = |moto| Ran::of(folder.command(&["run", "."]).env("PROVOKE_MOTO", moto));
    run("off").exits(1).says("ec2.CreateVpc").says("pip install 'moto[server]'");
    run("no-such-file").exits(2).says("PROVOKE_MOTO is no-such-file");
}

#[test]
#[ignore = "needs moto; .ci/run installs it and runs this"]
fn moto_serves_behind_faults_and_its_python_is_all_that_the_sandbox_gains() {
    let doctor = Ran::of(Folder::with(&[]).command(&["doctor", "--json"]).env("PROVOKE_OFFLINE", "1")).json();
    let python = doctor["checks"][5]["detail"].as_str().unwrap().split_once(", on ").expect("moto").1;
    let probe = format!(
        "test -x '{python}' && ! test -w '{python}' && ! test -e '{}'",
        concat!(env!("CARGO_MANIFEST_DIR"), "/Cargo.toml")
    );
    let look = format!(
        "resource \"terraform_data\" \"a\" {{\nprovisioner \"local-exec\" {{ command = {probe:?} }}\n}}"
    );
    let refused = crate::support::step_with_fault(
        "refresh",
        "refresh",
        "operation = \"ec2.DescribeVpcs\"\nstatus = 403",
        "expect \"error\" { matches = \"UnauthorizedOperation\" }",
    );
    Folder::scenario(&format!("{VPC}{look}"), &[ON_AWS, CREATE, &refused]).run(&[]).exits(0);
}
