use super::address::Address;
use super::keeping::DataFlag;
use super::stop::{hand_over, shut_down, stop_signal};
use crate::cluster::{Cluster, ClusterFlags};
use crate::create_key::CreateKey;
use crate::http::{self, App, Creation, TlsFlags};
use crate::limits::Limits;
use crate::logging::LogFlags;
use crate::start::start;
use crate::storage::DataFolder;
use anyhow::{Result, ensure};
use std::net::SocketAddr;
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
    #[command(flatten)]
    data: DataFlag,
    /// What to call this relay in its cluster [default: the host's name]
    #[arg(long, env = "QUADBOARD_NAME")]
    name: Option<String>,
    /// The address that people reach this relay by, if it is behind a proxy or has a DNS name
    #[arg(long, env = "QUADBOARD_PUBLIC_URL", value_name = "URL", value_parser = public_url)]
    public_url: Option<String>,
    /// Make boards only for those who know the phrase in this file
    #[arg(long, env = "QUADBOARD_CREATE_KEY", value_name = "FILE")]
    create_key: Option<PathBuf>,
    #[command(flatten)]
    tls: TlsFlags,
    #[command(flatten)]
    cluster: ClusterFlags,
    #[command(flatten)]
    limits: Limits,
    #[command(flatten)]
    log: LogFlags,
}

fn public_url(text: &str) -> Result<String> {
    let url: axum::http::Uri = text.trim().parse()?;
    ensure!(
        matches!(url.scheme_str(), Some("http" | "https")),
        "it must start with http:// or https://"
    );
    Ok(text.trim().trim_end_matches('/').to_owned())
}

impl Serve {
    pub async fn run(self) -> Result<()> {
        self.log.start();
        end_process_on_panic();
        let (limits, tls) = (self.limits, self.tls.load()?);
        let create_key = self.create_key.as_deref().map(CreateKey::load).transpose()?;

        let stop = stop_signal()?;
        let listener = http::bind(self.listen)?;
        let address = listener.local_addr()?;
        let mut folder = match self.cluster.edge {
            true => DataFolder::none(),
            false => DataFolder::open(&self.data.folder()?)?,
        };
        folder.max_bytes = limits.max_data_size.map(|size| size.0);
        let name = self.name.unwrap_or_else(|| gethostname::gethostname().to_string_lossy().into());
        let cluster = self.cluster.config(&name)?;
        crate::pdf::set_patience(limits.max_pdf_seconds);
        let relay = start(name, folder, limits.for_hub())?;
        if !relay.is_edge() {
            relay.tiles.start(limits.max_tile_cache.0)?;
        }
        let own = Address { listen: address, tls: tls.as_ref(), name: &relay.name };
        let advertised = |host| self.public_url.clone().map_or_else(|| own.advertised(host), Ok);
        let cluster =
            cluster.map(|config| Cluster::join(relay.clone(), config, advertised)).transpose()?;

        let url = self.public_url.clone().unwrap_or_else(|| own.printed());
        if !relay.is_edge()
            && let Err(error) = crate::local::listen(relay.clone(), cluster.clone(), url.clone())
        {
            tracing::warn!(%error, "`recover` and `delete` will work only while this relay is stopped");
        }
        let (version, data) = (env!("CARGO_PKG_VERSION"), relay.folder.path().display());
        tracing::info!(version, name = relay.name, %address, %data, "serving");
        println!("Quadboard is at {url}");
        if address.ip().is_loopback() && self.public_url.is_none() && self.log.is_for_people() {
            let port = address.port();
            eprintln!(
                "Only this machine can open it. For your network, add --listen 0.0.0.0:{port}"
            );
        }
        let app = Arc::new(App {
            relay: relay.clone(),
            cluster: cluster.clone(),
            public_url: self.public_url,
            limits,
            creation: Creation::new(create_key, limits.max_new_boards),
        });
        tokio::select! {
            never = http::serve(listener, tls.map(|tls| tls.acceptor), app) => never,
            handed_over = async { stop.await; hand_over(&relay).await } => handed_over?,
        }
        let stopped = shut_down(&relay).await;
        if let Some(cluster) = cluster {
            cluster.leave().await;
        }
        stopped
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
