//! The merge that everything else leans on.

use crate::seeds;
use protocol::board::{Object, ObjectId, Purged, Register, SessionId, Stamp, Write};

/// Few enough stamps and values that ties are common, with tags that no version knows among them.
fn random_patch(rng: &mut fastrand::Rng) -> Object {
    let values: [&[u8]; 3] = [&[], &[1], &[2, 3]];
    let writes = (0..rng.usize(1..5)).map(|_| Write {
        tag: if rng.u8(..200) == 0 { Purged::TAG } else { [1, 2, 3, 99, 255][rng.usize(..5)] },
        stamp: Stamp {
            time: rng.u64(..4),
            session: SessionId([rng.u8(..2); 8]),
            step: rng.u32(..2),
        },
        value: values[rng.usize(..3)],
    });
    Object::from_writes(ObjectId([7; 16]), writes.collect::<Vec<_>>())
}

#[test]
fn copies_converge_under_any_order_grouping_and_repetition() {
    let mut purged = 0;
    for seed in seeds(0..1000) {
        let mut rng = fastrand::Rng::with_seed(seed);
        let mut copies: Vec<_> = (0..8).map(|_| random_patch(&mut rng)).collect();
        let in_order = copies.iter().cloned().reduce(|a, b| a.merge(&b).object).unwrap();

        copies.extend_from_within(..rng.usize(..8));
        while copies.len() > 1 {
            rng.shuffle(&mut copies);
            let (a, b) = (copies.pop().unwrap(), copies.pop().unwrap());
            copies.push(Object::from_bytes(a.merge(&b).object.as_bytes()).unwrap());
        }
        assert_eq!(copies[0], in_order, "replay with SEED={seed}");
        if in_order.write(Purged::TAG).is_some() {
            purged += 1;
            assert_eq!(in_order.writes().count(), 1);
        }
    }
    assert!(seeds(0..1000).count() < 1000 || purged > 0);
}
