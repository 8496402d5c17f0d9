//! The address that a relay gives out as its own, when `--public-url` doesn't say.
//!
//! Pages move to the addresses that a cluster advertises, so one that can't work is worse than none.

use crate::http::Tls;
use std::net::{IpAddr, SocketAddr};

pub struct Address<'a> {
    pub listen: SocketAddr,
    pub tls: Option<&'a Tls>,
    /// The relay's name in its cluster.
    pub name: &'a str,
}

impl Address<'_> {
    /// For whoever started the relay.
    pub fn printed(&self) -> String {
        let ip = self.listen.ip();
        let certified = self.tls.filter(|tls| !ip.is_loopback() && !tls.covers(ip));
        match certified.and_then(|tls| tls.own_name(self.name)) {
            Some(name) => self.by_name(&name),
            None if ip.is_unspecified() => {
                self.by_name(&gethostname::gethostname().to_string_lossy())
            }
            None => self.by_ip(ip),
        }
    }

    /// For the pages of other relays, which know this host as `backbone`; or else why there is none.
    pub fn advertised(&self, backbone: Option<IpAddr>) -> Result<String, String> {
        let is_loopback = |ip: IpAddr| ip.to_canonical().is_loopback();
        if is_loopback(self.listen.ip()) && !backbone.is_some_and(is_loopback) {
            return Err(format!(
                "No page can move to this relay when its own fails, because it listens only on {}. \
                 Give it --listen 0.0.0.0:{}, or --public-url if it is behind a proxy.",
                self.listen.ip(),
                self.listen.port()
            ));
        }
        let ip = Some(self.listen.ip()).filter(|ip| !ip.is_unspecified()).or(backbone);
        match (self.tls, ip) {
            (None, None) => Ok(self.printed()),
            (None, Some(ip)) => Ok(self.by_ip(ip)),
            (Some(tls), Some(ip)) if tls.covers(ip) => Ok(self.by_ip(ip)),
            (Some(tls), _) => {
                let cause = "No page can move to this relay when its own fails, because its \
                             certificate doesn't show which name is its own. Give it --public-url.";
                Ok(self.by_name(&tls.own_name(self.name).ok_or(cause)?))
            }
        }
    }

    fn by_ip(&self, ip: IpAddr) -> String {
        match ip {
            IpAddr::V4(ip) => self.by_name(&ip.to_string()),
            IpAddr::V6(ip) => self.by_name(&format!("[{ip}]")),
        }
    }

    fn by_name(&self, host: &str) -> String {
        let scheme = if self.tls.is_some() { "https" } else { "http" };
        format!("{scheme}://{host}:{}", self.listen.port())
    }
}
