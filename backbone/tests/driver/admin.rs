//! Keys, discovery, and what an admin is told when something is wrong.

use crate::support::*;
use backbone::{Backbone, Key, Problem, discover, wait};
use std::net::UdpSocket;
use std::time::Duration;

#[test]
fn a_key_file_survives_editors_and_is_never_overwritten() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("key");
    let key = format!("{:?}", Key::create(&path).unwrap());
    assert!(Key::create(&path).unwrap_err().to_string().contains("exists"));
    #[cfg(unix)]
    assert_eq!(std::os::unix::fs::MetadataExt::mode(&path.metadata().unwrap()) & 0o077, 0);

    let text = std::fs::read_to_string(&path).unwrap();
    for saved in [text.clone(), text.trim().into(), format!("\u{feff} {}\r\n\r\n", text.trim())] {
        std::fs::write(&path, saved).unwrap();
        assert_eq!(format!("{:?}", Key::load(&path).unwrap()), key);
    }
    for (saved, cause) in [(&text[..60], "64 hexadecimal digits"), ("hunter2", "keygen")] {
        std::fs::write(&path, saved).unwrap();
        assert!(Key::load(&path).unwrap_err().to_string().contains(cause));
    }
}

#[test]
#[cfg(unix)]
fn a_key_file_may_be_shared_with_a_group_but_not_with_everyone() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("key");
    Key::create(&path).unwrap();
    let load = |mode| {
        std::fs::set_permissions(&path, std::os::unix::fs::PermissionsExt::from_mode(mode))
            .unwrap();
        Key::load(&path)
    };
    assert!([0o400, 0o600, 0o640].into_iter().all(|mode| load(mode).is_ok()));
    for mode in [0o644, 0o604, 0o602] {
        assert!(load(mode).unwrap_err().to_string().contains("chmod o-rw"));
    }
}

#[test]
fn a_key_file_of_the_first_version_gives_the_same_key() {
    let key: Key = format!("quadboard-cluster-key-1:{}", "07".repeat(32)).parse().unwrap();
    assert_eq!(format!("{key:?}"), "Key(1052f822)");
}

#[test]
fn the_key_changes_one_member_at_a_time() {
    let mut config = on_loopback();
    let (old, new) = (config.key.clone(), Key::generate());
    let mut nodes = cluster(&config, 2);
    for keys in [(old.clone(), Some(new.clone())), (new.clone(), Some(old)), (new, None)] {
        (config.key, config.second_key) = keys;
        for index in 0..2 {
            wait(nodes[index].backbone.shutdown());
            nodes[index] = Node::start(config.clone());
            await_ring(&nodes);
            wait(nodes[0].backbone.transfer(nodes[1].id(), "there")).unwrap();
            wait(nodes[1].backbone.transfer(nodes[0].id(), "back")).unwrap();
        }
    }
}

#[test]
fn discovery_lists_the_members_with_the_key_and_disturbs_none() {
    let mut config = on_loopback();
    let nodes = cluster(&config, 2);
    let mut foreign = named(&config, "foreign");
    foreign.key = Key::generate();
    let _foreign = Node::start(foreign);
    let found = |config: &_| -> Vec<_> {
        let found = discover(config, Duration::from_millis(300)).unwrap();
        found.into_iter().map(|found| (found.name, found.address)).collect()
    };
    let expected = [0, 1].map(|index| (index.to_string(), nodes[index].backbone.address()));
    eventually("both answer", || found(&config) == expected);
    (config.multicast, config.peers) = (false, vec![expected[1].1.to_string()]);
    eventually("the peer answers", || found(&config) == expected[1..]);
    assert_eq!(nodes[0].backbone.status().members.len(), 2);
}

#[test]
fn a_silent_peer_and_a_later_version_are_named() {
    let silent = UdpSocket::bind("127.0.0.1:0").unwrap();
    let address = silent.local_addr().unwrap().to_string();
    let mut config = on_loopback();
    config.peers = vec![address.clone()];
    let node = Node::start(config);
    assert!(node.await_warning(Problem::PeerUnreachable).contains(&address));
    silent.send_to(&[&b"QB\x09"[..], &[0; 60]].concat(), node.backbone.address()).unwrap();
    assert!(node.await_warning(Problem::OtherVersion).contains("version 9"));
}

#[test]
fn an_address_that_cannot_be_used_is_refused_with_a_remedy() {
    let mut config = on_loopback();
    let node = Node::start(config.clone());
    config.address = Some(node.backbone.address());
    let error = Backbone::start(config.clone()).err().unwrap().to_string();
    assert!(error.contains("Choose another port"), "{error}");
    config.peers = vec!["http://localhost:8080".into()];
    let error = Backbone::start(config).err().unwrap().to_string();
    assert!(error.contains("HOST:PORT"), "{error}");
}
