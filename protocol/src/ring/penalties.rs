//! Keeps a member that drops out again and again from stopping the ring each time it returns.

use super::MemberId;
use std::collections::BTreeMap;
use std::time::Duration;

const FIRST: Duration = Duration::from_millis(250);
const DOUBLINGS: u32 = 6;
const FORGIVEN_AFTER: Duration = Duration::from_secs(30);
const MAX_RECORDS: usize = 1024;

#[derive(Default)]
pub struct Penalties(BTreeMap<MemberId, Record>);

struct Record {
    strikes: u32,
    until: Duration,
}

impl Penalties {
    pub fn strike(&mut self, now: Duration, member: MemberId) {
        self.0.retain(|_, record| now < record.until + FORGIVEN_AFTER);
        let strikes = self.0.get(&member).map_or(0, |record| (record.strikes + 1).min(DOUBLINGS));
        if self.0.len() == MAX_RECORDS {
            self.0.pop_first();
        }
        self.0.insert(member, Record { strikes, until: now + FIRST * (1 << strikes) });
    }

    pub fn bars(&self, now: Duration, member: MemberId) -> bool {
        self.0.get(&member).is_some_and(|record| now < record.until)
    }
}
