//! Joins the hub to the backbone. This is the only place where the relay touches it, so another
//! transport could take its place.

mod check;
mod flags;
mod outbound;

pub use check::{KeeperState, Report};
pub use flags::{ClusterFlags, NetworkFlags};

use crate::relay::{Hub, Relay};
use crate::status::{Member, Ring, role};
use anyhow::Result;
use backbone::{Backbone, Config, Event, Events, MemberId, Order, Stream};
use check::Checks;
use hub::{Full, Transport, ViewName};
use outbound::{FOR_CHECK, FOR_HUB, Outbound, begin_transfer};
use std::net::IpAddr;
use std::sync::Arc;
use std::time::Duration;

const GROUP: &str = "quadboard";
const FULL_RING_PAUSE: Duration = Duration::from_millis(2);

pub struct Cluster {
    backbone: Backbone,
    relay: Arc<Relay>,
    hub_transfers: Outbound,
    pub checks: Arc<Checks>,
    /// Why pages can't be sent to this relay, if they can't.
    url_warning: Option<String>,
}

impl Cluster {
    /// `url` gives the address that pages reach this relay at, from that of its host; or else a
    /// warning that there is none.
    pub fn join(
        relay: Arc<Relay>,
        config: Config,
        url: impl FnOnce(Option<IpAddr>) -> Result<String, String>,
    ) -> Result<Arc<Self>> {
        let (backbone, events) = Backbone::start(config)?;
        let url = url(backbone.lan_address()).inspect_err(|warning| tracing::warn!("{warning}"));
        let (url, url_warning) = (url.clone().ok(), url.err());
        backbone.set_about(url.clone().unwrap_or_default())?;
        backbone.join(GROUP)?;
        tracing::info!(backbone = %backbone.address(), url, "looking for the cluster");
        relay.with(|hub| hub.join_cluster(relay.name.clone(), url));

        let cluster = Arc::new(Self {
            checks: Arc::new(Checks::new(backbone.clone(), relay.clone())),
            backbone,
            relay,
            hub_transfers: Default::default(),
            url_warning,
        });
        tokio::spawn(cluster.clone().receive(events));
        tokio::spawn(cluster.clone().send());
        Ok(cluster)
    }

    async fn receive(self: Arc<Self>, mut events: Events) {
        while let Some(event) = events.recv().await {
            match event {
                Event::Transfer { sender, payload } if payload.first() == Some(&FOR_CHECK) => {
                    self.checks.handle_message(sender, &payload[1..]);
                }
                event => self.relay.with(|hub| self.handle(hub, event)),
            }
            // Events that are already queued don't yield, and browsers need their turn.
            tokio::task::coop::consume_budget().await;
        }
    }

    fn handle(&self, hub: &mut Hub, event: Event) {
        let me = self.backbone.id();
        match event {
            Event::Group(view) if view.group == GROUP => {
                let others: Vec<_> =
                    view.members.iter().copied().filter(|&member| member != me).collect();
                if !others.is_empty() || !view.left.is_empty() {
                    tracing::info!(relays = others.len() + 1, "the cluster has changed");
                }
                hub.handle_view(ViewName::at(&view.position), &others);
            }
            Event::Message(message) => {
                let from = Some(message.sender).filter(|&sender| sender != me);
                hub.handle_peer(from, &message.payload);
            }
            Event::Live { sender, payload } => hub.handle_peer(Some(sender), &payload),
            Event::Transfer { sender, payload } if payload.first() == Some(&FOR_HUB) => {
                hub.handle_peer(Some(sender), &payload[1..]);
            }
            _ => {}
        }
    }

    async fn send(self: Arc<Self>) {
        loop {
            if self.send_all() {
                self.relay.swept.notified().await;
            } else {
                tokio::time::sleep(FULL_RING_PAUSE).await;
            }
        }
    }

    /// Returns whether the ring took all that was for it.
    fn send_all(&self) -> bool {
        self.relay.lock().hub.transmit(&mut Link(self)).is_ok()
    }

    /// Encrypted bytes both ways, which wait behind no transfer and hold none up.
    pub async fn open_stream(&self, to: MemberId) -> Result<Stream> {
        Ok(self.backbone.open_stream(to).await?)
    }

    /// Gives `None` once this relay has left.
    pub async fn accept_stream(&self) -> Option<Stream> {
        self.backbone.accept_stream().await
    }

    pub fn status(&self) -> Ring {
        let status = self.backbone.status();
        let member = |member: &backbone::Member| Member {
            name: member.name.clone(),
            role: role(self.checks.is_edge(member.id)),
            route: member.route.to_string(),
            public_url: String::from_utf8(member.about.to_vec()).ok().filter(|url| !url.is_empty()),
        };
        let mut members: Vec<_> = status.members.iter().map(member).collect();
        members.sort_by(|a, b| a.name.cmp(&b.name));
        let warnings = status.warnings.into_iter().map(|warning| warning.text);
        Ring {
            rotation_ms: (members.len() > 1).then_some(status.ring.rotation.as_secs_f64() * 1000.0),
            members,
            retransmits: status.ring.retransmits + status.ring.token_retransmits,
            bytes_sent: status.counters.bytes_sent,
            bytes_received: status.counters.bytes_received,
            transfer_bytes_received: status.counters.transfer_bytes_received,
            rejected_datagrams: status.counters.rejected + status.counters.replayed,
            warnings: warnings.chain(self.url_warning.clone()).collect(),
        }
    }

    /// Sends what is queued, and tells the others, so that they go on without a pause.
    pub async fn leave(&self) {
        self.send_all();
        self.backbone.shutdown().await;
    }
}

/// The backbone, as the hub sends on it.
struct Link<'a>(&'a Cluster);

impl Transport for Link<'_> {
    fn broadcast(&mut self, order: Order, message: &[u8]) -> Result<(), Full> {
        match self.0.backbone.try_send(GROUP, message.to_vec(), order) {
            Err(backbone::Error::Full) => Err(Full),
            _ => Ok(()),
        }
    }

    fn send_live(&mut self, to: &[MemberId], message: Vec<u8>) {
        // This lane promises nothing, and the backbone counts what it drops.
        let _ = self.0.backbone.send_live(to, message);
    }

    fn transfer(&mut self, to: MemberId, message: Vec<u8>) {
        // The hub gives up on a member that is this far behind, or asks it again.
        if let Some(permit) = self.0.hub_transfers.permit(to) {
            begin_transfer(&self.0.backbone, to, FOR_HUB, &message, permit);
        }
    }

    /// There is one for each member at most, so they need no permit.
    fn supply(&mut self, to: MemberId, message: Vec<u8>) {
        let (backbone, relay) = (self.0.backbone.clone(), self.0.relay.clone());
        let payload = [&[FOR_HUB], &message[..]].concat();
        tokio::spawn(async move {
            let succeeded = backbone.transfer(to, payload).await.is_ok();
            relay.with(|hub| hub.handle_supply_sent(to, succeeded));
        });
    }
}
