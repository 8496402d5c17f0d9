use anyhow::{Result, ensure};
use backbone::{Config, Key, Scope};
use std::net::SocketAddr;
use std::path::{Path, PathBuf};

#[derive(clap::Args)]
#[command(next_help_heading = "Cluster")]
pub struct ClusterFlags {
    /// Join the relays that have this key, made by `quadboard keygen`. Without it no UDP port is opened
    #[arg(long, env = "QUADBOARD_CLUSTER_KEY", value_name = "FILE")]
    cluster_key: Option<PathBuf>,
    /// Accept this key too, while the cluster's key is being changed
    #[arg(
        long,
        env = "QUADBOARD_SECOND_CLUSTER_KEY",
        value_name = "FILE",
        requires = "cluster_key"
    )]
    second_cluster_key: Option<PathBuf>,
    /// Keep nothing on disk: hold only what this relay's browsers look at, and save to the others
    #[arg(long, env = "QUADBOARD_EDGE", value_parser = clap::builder::BoolishValueParser::new())]
    pub edge: bool,
    #[command(flatten)]
    network: NetworkFlags,
}

#[derive(clap::Args)]
pub struct NetworkFlags {
    /// The UDP and TCP address for other relays; its interface carries multicast [default: 0.0.0.0:7420]
    #[arg(long, env = "QUADBOARD_BACKBONE", value_name = "IP:PORT", requires = "cluster_key")]
    backbone: Option<SocketAddr>,
    /// A relay that multicast doesn't reach; it introduces the rest. May be repeated
    #[arg(
        long,
        env = "QUADBOARD_PEER",
        value_name = "HOST:PORT",
        value_delimiter = ',',
        requires = "cluster_key"
    )]
    peer: Vec<String>,
    /// How far multicast travels: host, subnet or site [default: subnet]
    #[arg(long, env = "QUADBOARD_SCOPE", requires = "cluster_key")]
    scope: Option<Scope>,
    /// Use unicast only, and find the others through --peer
    #[arg(long, env = "QUADBOARD_NO_MULTICAST", value_parser = clap::builder::BoolishValueParser::new())]
    no_multicast: bool,
}

impl ClusterFlags {
    /// `None` for a relay on its own.
    pub fn config(&self, name: &str) -> Result<Option<Config>> {
        ensure!(
            !self.edge || self.cluster_key.is_some(),
            "an edge saves to a cluster, so --edge needs --cluster-key"
        );
        let Some(key) = &self.cluster_key else { return Ok(None) };
        let mut config = self.network.config(key, name)?;
        config.second_key = self.second_cluster_key.as_ref().map(Key::load).transpose()?;
        Ok(Some(config))
    }
}

impl NetworkFlags {
    pub fn config(&self, key: &Path, name: &str) -> Result<Config> {
        let mut config = Config::new(Key::load(key)?, name);
        config.address = self.backbone;
        config.peers = self.peer.iter().map(|peer| peer.trim().to_owned()).collect();
        config.peers.retain(|peer| !peer.is_empty());
        config.scope = self.scope.unwrap_or_default();
        config.multicast = !self.no_multicast;
        Ok(config)
    }
}
