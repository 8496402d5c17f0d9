//! The HTTP requests that an edge passes to its keeper.

use crate::campus::wires::{Exchange, image, limit_rate};
use protocol::board::BlobId;
use quadboard::remote::Api;
use tests::cluster::Cluster;
use tests::conditions::eventually;
use tests::hosts::Network;
use tests::people::{draw, join, via};

const KEEPER: usize = 0;
const EDGE: usize = 1;
const CROWD: usize = 500;
/// A request that waited for one piece of each of the crowd's would see 8 MB cross meanwhile.
const FEW_BYTES: u64 = 4_000_000;

fn keeper_and_edge(network: &Network) -> Cluster {
    let mut cluster = Cluster::empty();
    cluster.start_on(network, KEEPER, &[]);
    cluster.start_on(network, EDGE, &["--edge"]);
    cluster.await_ring(0..2);
    cluster
}

#[test]
fn keys_and_images_cross_only_on_the_backbone_so_the_keepers_http_port_may_be_out_of_reach() {
    let Some(network) = Network::lan(2) else { return };
    network[KEEPER].block("tcp dport 8080");
    let plain = network[EDGE].count_sent("tcp dport != 7420 tcp sport > 7420");
    let cluster = keeper_and_edge(&network);

    let (links, picture) = (cluster[EDGE].new_board(), image(1, 1_000_000));
    let id = Api::put_blob(&links.edit, &picture).unwrap();
    assert!(Exchange::get(&network[EDGE], &links.edit, id).body() == picture);
    assert_eq!(plain.packets(), 0);

    // The keeper refuses before it has been sent the body.
    let upload = |link, length| Exchange::begin(&network[EDGE], link, "PUT", id, length).status();
    assert_eq!(upload(&links.view, 1_000_000), 403);
    assert_eq!(upload(&links.edit, 100_000_000), 413);
}

#[test]
fn a_keeper_holds_what_comes_through_an_edge_to_its_own_create_key_and_limits() {
    let mut cluster = Cluster::empty();
    let key = cluster.key_file().with_extension("create");
    std::fs::copy(cluster.key_file(), &key).unwrap();
    std::fs::write(&key, "a phrase that only the staff know").unwrap();
    let keeper = ["--create-key", key.to_str().unwrap(), "--max-image-size", "100kB"];
    for flags in [&keeper[..], &["--edge"]] {
        let relay = cluster.prepare_on_loopback(flags).started();
        cluster.push(relay);
    }
    cluster.await_ring(0..2);

    let api = cluster[EDGE].api();
    assert!(api.new_board("No").unwrap_err().to_string().contains("create key"));
    let links = api.with_key("a phrase that only the staff know").new_board("Yes").unwrap();
    let refusal = Api::put_blob(&links.edit, &image(1, 100_001)).unwrap_err().to_string();
    assert!(refusal.contains("413"), "{refusal}");
}

#[tokio::test]
async fn a_crowd_on_a_slow_link_holds_up_neither_another_boards_image_nor_the_edges_regions() {
    let Some(network) = Network::lan(2) else { return };
    rlimit::increase_nofile_limit(4096).unwrap();
    let cluster = keeper_and_edge(&network);
    let (busy, quiet) = (cluster[KEEPER].new_board().edit, cluster[KEEPER].new_board().edit);
    let (large, small) = (image(1, 1_000_000), image(2, 1000));
    let large_id = Api::put_blob(&busy, &large).unwrap();
    let small_id = Api::put_blob(&quiet, &small).unwrap();
    let mut writer = join(&quiet, "A").await;
    let drawn = draw(&mut writer, 0.0, 0.0);
    writer.saved().await.unwrap();
    network.hosts.iter().for_each(|host| limit_rate(host, "10mbit"));
    let edge = &network[EDGE];

    let down = edge.count_received("tcp sport 7420");
    let downloads = Vec::from_iter((0..CROWD).map(|_| Exchange::get(edge, &busy, large_id)));
    eventually("the link is busy", || down.bytes() > 1_000_000);
    let before = down.bytes();
    assert_eq!(Exchange::get(edge, &quiet, small_id).body(), small);
    let waited_for = down.bytes() - before;
    assert!(waited_for < FEW_BYTES, "the small image came after {waited_for} bytes");

    // A feed that fell silent would have been given up well within these bytes, and begun again.
    let mut viewer = join(&via(&quiet, &cluster[EDGE].base), "B").await;
    assert!(viewer.client.object(drawn).is_some());
    while down.bytes() < before + 7_000_000 {
        let id = draw(&mut viewer, 0.0, 0.0);
        viewer.saved().await.unwrap();
        writer.until("the stroke", |client| client.object(id).is_some()).await.unwrap();
        assert_eq!(viewer.client.facts().unwrap().trouble, None);
        assert!(cluster[EDGE].status().reconciled);
    }
    drop(downloads);

    let up = edge.count_sent("tcp dport 7420");
    let begin_upload = |_| {
        let mut upload = Exchange::begin(edge, &busy, "PUT", BlobId::of(b"never"), 100_000);
        upload.write(&large[..40_000]);
        upload
    };
    let uploads = Vec::from_iter((0..CROWD).map(begin_upload));
    eventually("the link is busy", || up.bytes() > 1_000_000);
    let before = up.bytes();
    assert_eq!(Exchange::put(edge, &quiet, &image(3, 1000)).status(), 204);
    let waited_for = up.bytes() - before;
    assert!(waited_for < FEW_BYTES, "the small image went after {waited_for} bytes");
    drop(uploads);
}

#[test]
fn a_keeper_that_dies_breaks_its_downloads_and_the_rest_get_503_until_it_is_back() {
    let Some(network) = Network::lan(2) else { return };
    let mut cluster = keeper_and_edge(&network);
    let (link, picture) = (cluster[KEEPER].new_board().edit, image(1, 2_000_000));
    let id = Api::put_blob(&link, &picture).unwrap();
    limit_rate(&network[KEEPER], "200kbit");
    let edge = &network[EDGE];

    let mut download = Exchange::get(edge, &link, id);
    assert_eq!(download.head(), (200, Some(picture.len())));
    let mut upload = Exchange::begin(edge, &link, "PUT", id, picture.len());
    let sent = edge.count_sent("tcp dport 7420");
    upload.write(&picture[..20_000]);
    eventually("the upload is under way", || sent.bytes() > 20_000);
    // Nothing tells the edge, as when a cable is pulled.
    network.partition(&[KEEPER]);
    assert_eq!(upload.status(), 503);
    assert!(download.rest().len() < picture.len());
    assert_eq!(Exchange::get(edge, &link, id).status(), 503);

    limit_rate(&network[KEEPER], "1gbit");
    network.heal();
    cluster[KEEPER].restart();
    cluster.await_ring(0..2);
    assert!(Exchange::get(edge, &link, id).body() == picture);
}
