use super::stop::{hand_over, shut_down, stop_signal};
use crate::cluster::{Cluster, ClusterFlags};
use crate::http::{self, App};
use crate::relay::Relay;
use crate::storage::DataFolder;
use anyhow::{Context, Result, ensure};
use protocol::session::hub::Limits;
use std::net::{IpAddr, SocketAddr};
use std::path::PathBuf;
use std::sync::Arc;

#[derive(clap::Args)]
pub struct Serve {
    /// The address for browsers. 0.0.0.0:8080, or [::]:8080 with IPv6, opens it to the network
    #[arg(
        long,
        env = "QUADBOARD_LISTEN",
        value_name = "IP:PORT",
        default_value = "127.0.0.1:8080"
    )]
    listen: SocketAddr,
    /// The folder for boards [default: "quadboard" in your user data folder]
    #[arg(long, env = "QUADBOARD_DATA", value_name = "DIR")]
    data: Option<PathBuf>,
    /// What to call this relay in its cluster [default: the host's name]
    #[arg(long, env = "QUADBOARD_NAME")]
    name: Option<String>,
    /// The address that people reach this relay by, if it is behind a proxy or has a DNS name
    #[arg(long, env = "QUADBOARD_PUBLIC_URL", value_name = "URL", value_parser = public_url)]
    public_url: Option<String>,
    #[command(flatten)]
    cluster: ClusterFlags,
}

fn public_url(text: &str) -> Result<String> {
    let url: axum::http::Uri = text.trim().parse()?;
    ensure!(
        matches!(url.scheme_str(), Some("http" | "https")),
        "it must start with http:// or https://"
    );
    Ok(text.trim().trim_end_matches('/').to_owned())
}

pub fn default_data_folder() -> Result<PathBuf> {
    Ok(dirs::data_dir().context("there is no home folder; name one with --data")?.join("quadboard"))
}

impl Serve {
    pub async fn run(self) -> Result<()> {
        tracing_subscriber::fmt().with_writer(std::io::stderr).with_target(false).init();
        end_process_on_panic();
        if let Err(error) = rlimit::increase_nofile_limit(1 << 20) {
            tracing::warn!("cannot raise the limit on open files, which bounds the seats: {error}");
        }

        let stop = stop_signal()?;
        let listener = http::bind(self.listen)?;
        let address = listener.local_addr()?;
        let folder = match self.cluster.edge {
            true => DataFolder::none(),
            false => DataFolder::open(&self.data.map_or_else(default_data_folder, Ok)?)?,
        };
        let name = self.name.unwrap_or_else(|| gethostname::gethostname().to_string_lossy().into());
        let cluster = self.cluster.config(&name)?;
        let relay = Relay::start(name, folder, Limits::default())?;
        let url = |host| self.public_url.clone().unwrap_or_else(|| url_of(address, host));
        let cluster =
            cluster.map(|config| Cluster::join(relay.clone(), config, url)).transpose()?;

        announce(address, self.public_url.as_deref(), &relay);
        let app = Arc::new(App {
            relay: relay.clone(),
            cluster: cluster.clone(),
            public_url: self.public_url,
        });
        tokio::select! {
            never = http::serve(listener, app) => never,
            handed_over = async { stop.await; hand_over(&relay).await } => handed_over?,
        }
        let stopped = shut_down(&relay).await;
        if let Some(cluster) = cluster {
            cluster.leave().await;
        }
        stopped
    }
}

/// Where others find a relay that listens on `address`. `host` is this machine's address, if known.
fn url_of(address: SocketAddr, host: Option<IpAddr>) -> String {
    let port = address.port();
    match Some(address.ip()).filter(|ip| !ip.is_unspecified()).or(host) {
        Some(ip) => format!("http://{}", SocketAddr::new(ip, port)),
        None => format!("http://{}:{port}", gethostname::gethostname().to_string_lossy()),
    }
}

fn announce(address: SocketAddr, public_url: Option<&str>, relay: &Relay) {
    let (url, port) =
        (public_url.map_or_else(|| url_of(address, None), str::to_owned), address.port());
    println!("Quadboard is at {url}");
    if !relay.is_edge() {
        eprintln!("Boards are kept in {}", relay.folder.path().display());
    }
    if address.ip().is_loopback() && public_url.is_none() {
        eprintln!("Only this machine can open it. For your network, add --listen 0.0.0.0:{port}");
    }
}

/// A relay with a dead task would look well and save nothing. One that has exited is restarted, and
/// browsers send it their unsaved edits again.
fn end_process_on_panic() {
    let report = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        report(panic);
        if !crate::painter::is_contained() {
            std::process::exit(101);
        }
    }));
}
