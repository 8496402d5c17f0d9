//! Tables and formatted text where they meet an edge, a failover and a purge.

use crate::purging::holds;
use protocol::board::{Change, Text};
use tests::cluster::Cluster;
use tests::conditions::eventually;
use tests::people::{everything, join, via};
use tests::relay::succeeds;

#[tokio::test]
async fn tables_and_formulas_go_through_an_edge_outlive_a_keeper_and_can_be_purged() {
    let mut cluster = Cluster::on_loopback(2);
    let edge = cluster.prepare_on_loopback(&["--edge"]).started();
    cluster.push(edge);
    cluster.await_ring(0..3);
    let links = cluster[0].new_board();
    let [owner, view] = [&links.owner, &links.view].map(|link| via(link, &cluster[2].base));
    let files =
        [("marks.csv", "Metal,Mark\nYtterbium,7\n"), ("notes.md", "**Ytterbium** is $x^2$")];
    for (name, content) in files {
        let file = cluster[2].folder().join(name);
        std::fs::write(&file, content).unwrap();
        succeeds(&["import", &owner.to_string(), &file.to_string_lossy()]);
    }
    let before = everything(&view).await;
    let found = || succeeds(&["search", &view.to_string(), "ytterbium", "--json"]);
    assert_eq!(found().matches("Ytterbium").count(), 2);

    cluster[0].kill();
    cluster.await_ring(1..3);
    assert_eq!(everything(&view).await, before);
    assert!(holds(&cluster[1], "Ytterbium"));

    let mut author = join(&owner, "A").await;
    author.client.commit(before.iter().map(|it| Change::delete(it.id())).collect()).unwrap();
    author.saved().await.unwrap();
    succeeds(&["purge", &owner.to_string(), "deleted", "--yes"]);
    assert!(everything(&view).await.iter().all(|it| it.get::<Text>().is_none()));
    cluster[0].restart();
    eventually("no keeper has the words", || !(0..2).any(|it| holds(&cluster[it], "tterbium")));
}
