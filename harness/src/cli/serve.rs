//! `provoke serve`.

use std::fs;
use std::net::SocketAddr;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use serde_json::{Value, json};
use tokio::signal::unix::{SignalKind, signal};

use super::{Console, Exit};
use crate::base::descriptions;
use crate::base::error::{Context, ErrorKind, Result};
use crate::base::json::FORMAT;
use crate::base::profile;
use crate::base::scratch::Scratch;
use crate::cloud::catalogue::{self, Catalogue};
use crate::cloud::kube::{Kube, Servers};
use crate::cloud::moto::{Installation, Moto};
use crate::gateway::{Alarm, Gateway, clients};
use crate::report::terminal::Verbosity;
use crate::report::text;
use crate::run::Wanted;
use crate::run::descriptions::gather;
use crate::sandbox::clock::Clock;
use crate::scenario::{Cluster, Scenario, parse_faults, read_text};
use crate::trace::{Exchange, Server};

const EXAMPLES: &str = "\
Examples:
  provoke serve --port 7700
  curl -X PUT --data-binary @faults.hcl http://127.0.0.1:7700/_provoke/faults
  curl http://127.0.0.1:7700/_provoke/journal";

/// Run the clouds and their faults alone on loopback, for acceptance tests or a debugger
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Arguments {
    /// The port on 127.0.0.1. 0 takes any free one
    #[arg(long, default_value = "0")]
    port: u16,
    /// A file of `fault` blocks to start with
    #[arg(long, value_name = "FILE")]
    faults: Option<PathBuf>,
    /// Put a real API server behind each cluster, and serve one cluster from the start
    #[arg(long)]
    kubernetes: bool,
    /// Also serve all of AWS, Google, IONOS and Linode, derived from their descriptions
    #[arg(long)]
    derived: bool,
    /// Serve the API that an OpenAPI 3 document describes, in JSON or YAML
    #[arg(long, value_name = "FILE")]
    openapi: Option<PathBuf>,
    /// A file of corrections to the derived clouds
    #[arg(long, value_name = "FILE")]
    corrections: Option<PathBuf>,
}

type Variables = Vec<(&'static str, String)>;

pub(super) fn main(arguments: &Arguments, console: &Console) -> Result<Exit> {
    let faults = match &arguments.faults {
        Some(file) => parse_faults(&file.display().to_string(), &read_text(file)?)?,
        None => Vec::new(),
    };
    let servers = match arguments.kubernetes {
        true => Some(Wanted::fetch_servers(&console.store()?)?),
        false => None,
    };
    let packages = Vec::from_iter(descriptions::all().filter(|_| arguments.derived));
    let (openapi, corrections) = (arguments.openapi.as_deref(), arguments.corrections.as_deref());
    let sources = gather(packages, openapi, corrections, || console.store())?;
    if let Some(why) = &sources.lacking {
        console.warn(&format!("some APIs are not derived: {why}"));
    }
    let moto = if arguments.derived { None } else { Installation::find()? };
    let dir = Scratch::new()?;
    let kube = servers.map(|[etcd, api_server]| {
        let (version, dir) = (api_server.version, dir.path().join("kube"));
        Kube::new(Servers { etcd: etcd.path, api_server: api_server.path, version, dir }, Box::new(drop))
    });
    let scenario = Scenario { cluster: kube.as_ref().map(|_| Cluster::default()), ..Scenario::default() };
    // Dropped before the folder, and the servers with it.
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
    let runtime = runtime.or_machine("cannot start a runtime")?;
    runtime.block_on(async {
        let listen = |kind| signal(kind).or_machine("cannot listen for signals");
        let mut interrupt = listen(SignalKind::interrupt())?;
        let (mut terminate, mut hangup) = (listen(SignalKind::terminate())?, listen(SignalKind::hangup())?);
        let gateway = Gateway::new(&scenario, Clock::real(), kube)?;
        gateway.use_catalogue(Catalogue::new(sources));
        if let Some(installation) = moto {
            gateway.use_moto(Moto::new(installation, dir.path().join("moto"), Box::new(drop)));
        }
        let address = gateway
            .serve_alone(arguments.port, &faults)
            .map_err(|error| error.remedy("choose another --port, or leave it out to take a free one"))?;
        let proxy = proxy_variables(&gateway, address, dir.path(), arguments.kubernetes)
            .or_machine(format!("cannot write to {}", dir.path().display()))?;
        announce(console, address, &proxy, &endpoint_variables(address));
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
            _ = hangup.recv() => {}
            _ = async { tokio::join!(narrate(&gateway, console, arguments.derived), report_failure(&gateway, console)) } => {}
        }
        Ok(Exit::Fine)
    })
}

fn proxy_variables(
    gateway: &Gateway,
    address: SocketAddr,
    dir: &Path,
    has_cluster: bool,
) -> std::io::Result<Variables> {
    let mut variables = Variables::new();
    let mut set = |names: &[&'static str], value: String| {
        variables.extend(names.iter().map(|name| (*name, value.clone())));
    };
    set(&clients::PROXY_VARIABLES, format!("http://{address}"));
    set(&["NO_PROXY", "no_proxy"], String::new());
    let authority = dir.join("ca.pem");
    fs::write(&authority, gateway.authority())?;
    set(&clients::AUTHORITY_VARIABLES, authority.display().to_string());
    set(&Vec::from_iter(profile::all(|it| it.authority_variables)), authority.display().to_string());
    if has_cluster {
        let kubeconfig = dir.join("kubeconfig");
        fs::write(&kubeconfig, clients::kubeconfig())?;
        set(&["KUBECONFIG", "KUBE_CONFIG_PATH"], kubeconfig.display().to_string());
    }
    Ok(variables)
}

fn endpoint_variables(address: SocketAddr) -> Variables {
    let paths = profile::all(|it| it.endpoint_variables);
    paths.map(|(name, path)| (name, format!("http://{address}{path}"))).collect()
}

/// What a person sees is also a shell script.
fn announce(console: &Console, address: SocketAddr, proxy: &Variables, endpoints: &Variables) {
    let mut common: Variables =
        profile::all(|it| it.credentials).map(|(name, value)| (name, value.into())).collect();
    common.extend(profile::all(|it| it.metadata_variables).map(|name| (name, address.to_string())));
    let export = |(name, value): &(&str, String)| format!("export {name}={}\n", text::shell_word(value));
    let script = |variables: &Variables| variables.iter().map(export).collect::<String>();
    console.print(&format!(
        "# Fake credentials:\n{}\n# As a proxy, which takes every host:\n{}\n\
         # As endpoints, for a client that ignores proxies:\n{}\n\
         # Faults and the journal are at http://{address}/_provoke/faults and /_provoke/journal.\n\
         # Serving on {address}. Ctrl-C stops it.\n",
        script(&common),
        script(proxy),
        script(endpoints),
    ));
    let object = |variables: &Variables| Value::from_iter(common.iter().chain(variables).cloned());
    let url = format!("http://{address}");
    console
        .json(&json!({"format": FORMAT, "url": url, "proxy": object(proxy), "endpoints": object(endpoints)}));
}

/// Names each request that nothing serves, and with `--verbose` every other.
async fn narrate(gateway: &Arc<Gateway>, console: &Console, derives: bool) {
    let mut next = 0;
    loop {
        tokio::time::sleep(Duration::from_millis(200)).await;
        for (number, exchange) in gateway.exchanges(next) {
            next = number + 1;
            let Exchange { operation, request, .. } = &exchange;
            if exchange.served_by == Server::Nobody {
                let remedy = if !derives && catalogue::is_derivable(request) {
                    "; --derived may serve it"
                } else {
                    ""
                };
                console.warn(&format!("provoke does not serve {operation} on {}{remedy}", request.host()));
            } else if matches!(console.verbosity(), Verbosity::Exchanges | Verbosity::Everything) {
                let status = exchange.status().map_or("no reply yet".into(), |status| status.to_string());
                console.print(&format!("# {number} {} {status}\n", text::line(operation, 200)));
            }
        }
    }
}

/// The clouds go on serving when a server behind them fails.
async fn report_failure(gateway: &Gateway, console: &Console) {
    match gateway.alarm().await {
        Alarm::Failed(error) if error.kind() == ErrorKind::Input => {
            console.error(&error.remedy("start `provoke serve` with --kubernetes"));
        }
        Alarm::Failed(error) => console.error(&error),
        Alarm::Repeats(_) => {}
    }
}
