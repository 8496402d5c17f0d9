use backbone::{
    Backbone, Bytes, Config, Event, Events, Key, MemberId, Order, Problem, Route, wait,
};
use std::net::{Ipv4Addr, SocketAddrV4};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

pub const GROUP: &str = "test";

/// Waits for a condition, for far longer than a loaded machine needs.
#[track_caller]
pub fn eventually(what: &str, mut condition: impl FnMut() -> bool) {
    let started = Instant::now();
    while !condition() {
        assert!(started.elapsed() < Duration::from_secs(60), "timed out waiting until {what}");
        std::thread::sleep(Duration::from_millis(10));
    }
}

/// Settings for members on loopback, with a multicast group that no other test hears.
pub fn on_loopback() -> Config {
    let mut config = patient(Key::generate());
    config.address = Some((Ipv4Addr::LOCALHOST, 0).into());
    let group = Ipv4Addr::new(239, 254, fastrand::u8(..), fastrand::u8(..));
    config.multicast_group = SocketAddrV4::new(group, config.multicast_group.port());
    config
}

/// Settings under which a loaded machine loses no member.
pub fn patient(key: Key) -> Config {
    let mut config = Config::new(key, "");
    config.ring.gather_timeout = Duration::from_secs(3);
    config
}

pub fn named(config: &Config, name: impl ToString) -> Config {
    let mut config = config.clone();
    config.name = name.to_string();
    config
}

/// A member of [`GROUP`] whose events are recorded.
pub struct Node {
    pub backbone: Backbone,
    events: Arc<Mutex<Vec<Event>>>,
}

impl Node {
    pub fn start(config: Config) -> Self {
        let (backbone, events) = Backbone::start(config).unwrap();
        backbone.join(GROUP).unwrap();
        Self::record(backbone, events)
    }

    pub fn record(backbone: Backbone, mut source: Events) -> Self {
        let events = Arc::new(Mutex::new(Vec::new()));
        let sink = events.clone();
        std::thread::spawn(move || {
            while let Some(event) = wait(source.recv()) {
                sink.lock().unwrap().push(event);
            }
        });
        Self { backbone, events }
    }

    pub fn id(&self) -> MemberId {
        self.backbone.id()
    }

    pub fn send(&self, payload: impl Into<Bytes>) {
        wait(self.backbone.send(GROUP, payload, Order::Agreed)).unwrap();
    }

    pub fn pick<T>(&self, pick: impl Fn(&Event) -> Option<T>) -> Vec<T> {
        self.events.lock().unwrap().iter().filter_map(pick).collect()
    }

    pub fn messages(&self) -> Vec<Bytes> {
        self.pick(|event| match event {
            Event::Message(message) => Some(message.payload.clone()),
            _ => None,
        })
    }

    pub fn live(&self) -> Vec<Bytes> {
        self.pick(|event| match event {
            Event::Live { payload, .. } => Some(payload.clone()),
            _ => None,
        })
    }

    pub fn transfers(&self) -> Vec<(MemberId, Bytes)> {
        self.pick(|event| match event {
            Event::Transfer { sender, payload } => Some((*sender, payload.clone())),
            _ => None,
        })
    }

    pub fn group(&self) -> Vec<MemberId> {
        let mut views = self.pick(|event| match event {
            Event::Group(view) if view.group == GROUP => Some(view.members.clone()),
            _ => None,
        });
        views.pop().unwrap_or_default()
    }

    pub fn routes(&self, route: Route) -> usize {
        self.backbone.status().members.iter().filter(|member| member.route == route).count()
    }

    #[track_caller]
    pub fn await_warning(&self, problem: Problem) -> String {
        let find = || self.backbone.status().warnings.into_iter().find(|it| it.problem == problem);
        eventually(&format!("{problem:?} is reported"), || find().is_some());
        find().unwrap().text
    }
}

/// Waits until these members, and no others, are in the group.
#[track_caller]
pub fn await_ring(nodes: &[Node]) {
    eventually("the ring forms", || {
        let group = nodes[0].group();
        group.len() == nodes.len()
            && nodes.iter().all(|node| group.contains(&node.id()) && node.group() == group)
    });
}

pub fn cluster(config: &Config, size: usize) -> Vec<Node> {
    let nodes: Vec<_> = (0..size).map(|index| Node::start(named(config, index))).collect();
    await_ring(&nodes);
    nodes
}

/// Has every member send `each` messages of mixed sizes, and checks that all deliver all alike.
#[track_caller]
pub fn exchange(nodes: &[Node], each: usize) {
    let tag = format!("{:016x}", fastrand::u64(..));
    for serial in 0..each {
        for (index, node) in nodes.iter().enumerate() {
            node.send(format!("{tag} {index} {serial:06} {}", "x".repeat(serial * 397 % 2500)));
        }
    }
    let ours = |node: &Node| -> Vec<_> {
        node.messages().into_iter().filter(|it| it.starts_with(tag.as_bytes())).collect()
    };
    eventually("all is delivered", || nodes.iter().all(|it| ours(it).len() >= each * nodes.len()));
    let order = ours(&nodes[0]);
    assert!(nodes.iter().all(|node| ours(node) == order), "the orders differ");
    for index in 0..nodes.len() {
        let prefix = format!("{tag} {index} ");
        let from_one: Vec<_> =
            order.iter().filter(|it| it.starts_with(prefix.as_bytes())).collect();
        assert!(from_one.len() == each && from_one.is_sorted_by(|a, b| a < b));
    }
}

#[cfg(target_os = "linux")]
pub fn on_each_host(network: &crate::hosts::Network, config: &Config) -> Vec<Node> {
    let start = |host: &crate::hosts::Host| {
        let mut config = named(config, host.ip);
        config.address = Some(host.address(backbone::DEFAULT_PORT));
        host.run(|| Node::start(config))
    };
    network.hosts.iter().map(start).collect()
}
