//! Each kind of bug, planted in a sound run's histories, is caught by the check meant for it.

use crate::checker::check;
use crate::history::{ALL, Cluster, History, Record};
use crate::world::{MS, SECOND};
use protocol::ring::Order;

/// Four members. Each sends in turn, the last a safe message, and then two are cut off for a time.
fn sound_run() -> Vec<History> {
    let mut cluster = Cluster::formed(1, 4);
    for (node, order) in
        [(0, Order::Agreed), (1, Order::Agreed), (2, Order::Safe), (3, Order::Agreed)]
    {
        cluster.send(node, ALL, 10, order);
        cluster.run_for(10 * MS);
    }
    cluster.world.partition(&[0, 1]);
    cluster.run_for(2 * SECOND);
    cluster.world.heal();
    cluster.settle();
    cluster.histories
}

fn delivery(history: &History, number: usize) -> usize {
    let all = history.records.iter().enumerate();
    all.filter(|(_, it)| matches!(it, Record::Delivered { .. })).nth(number).unwrap().0
}

fn forget(history: &mut History, number: usize) {
    history.records.remove(delivery(history, number));
}

#[test]
fn the_checks_catch_planted_bugs() {
    let sound = sound_run();
    assert_eq!(check(&sound), Ok(()));
    let caught = |guarantee, plant: fn(&mut [History])| {
        let mut histories = sound.clone();
        plant(&mut histories);
        assert_eq!(check(&histories).map_err(|(broken, _)| broken), Err(guarantee));
    };
    caught("once", |all| {
        let index = delivery(&all[0], 1);
        all[0].records.insert(index, all[0].records[index].clone());
    });
    caught("order", |all| {
        let (first, second) = (delivery(&all[3], 0), delivery(&all[3], 1));
        all[3].records.swap(first, second);
    });
    caught("causality", |all| forget(&mut all[3], 0));
    caught("safe", |all| {
        all[..2].iter_mut().for_each(|it| [3, 2].into_iter().for_each(|n| forget(it, n)))
    });
    caught("synchrony", |all| forget(&mut all[0], 3));
    caught("self-delivery", |all| all.iter_mut().for_each(|history| forget(history, 3)));
    caught("views", |all| {
        let Some(Record::View { members, joined, .. }) =
            all[0].records.iter_mut().rfind(|it| matches!(it, Record::View { .. }))
        else {
            unreachable!()
        };
        members.reverse();
        joined.reverse();
    });
    caught("groups", |all| {
        let Some(Record::Group { members, .. }) = all[0].records.last_mut() else { unreachable!() };
        members.swap(0, 1);
    });
}
