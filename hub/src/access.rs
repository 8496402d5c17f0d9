//! The one policy for who may come in and what they may do, over a socket or over HTTP.

use crate::boards::Boards;
use crate::context::Context;
use crate::lessons::Attendance;
use crate::records::{BOARD_RECORD, Records, Settings, grant_of};
use crate::session::Session;
use crate::store::Store;
use protocol::board::{BoardId, Key, Millis, ObjectId, PersonId};
use protocol::session::{Cause, Facts, Refusal, Role};
use std::collections::BTreeMap;

/// A link that was made on another relay a moment ago has reached this one within this time.
const NEW_LINK_MS: u64 = 1000;
const MAX_UNKNOWN_GRANTS: usize = 4096;

/// Who asks, over a socket or over HTTP.
#[derive(Clone, Copy, Debug)]
pub struct Caller {
    pub key: Key,
    /// A script need not say, and is then a newcomer like any other.
    pub person: Option<PersonId>,
}

pub struct Access {
    /// Grants that were asked for and not found, and when first.
    unknown_grants: BTreeMap<ObjectId, Millis>,
    /// The other relays' URLs, and whether this one is current, as sessions were last told.
    relays: Vec<String>,
    is_current: bool,
}

impl Access {
    pub fn new() -> Self {
        Self { unknown_grants: BTreeMap::new(), relays: Vec::new(), is_current: true }
    }

    /// The relay must be serving, the link good, and the lesson's settings must let the person in.
    pub fn authorize(
        &mut self,
        cx: &Context,
        boards: &Boards<impl Store>,
        attendance: Option<&Attendance>,
        board: BoardId,
        caller: Caller,
    ) -> Result<Role, Refusal> {
        boards.standing().check()?;
        let records = boards.ledger.records(board)?;
        let role = records.role_of(caller.key);
        if role == Err(Refusal::WrongKey) && cx.cluster.is_joined() {
            let unknown_for = self.unknown_for(cx, grant_of(caller.key));
            if !boards.is_current() || unknown_for < NEW_LINK_MS {
                return Err(Refusal::later(Cause::LinkNotYetKnown));
            }
        }
        let role = role?;
        check_door(Settings(&records), attendance, caller.person, role).map(|()| role)
    }

    fn unknown_for(&mut self, cx: &Context, grant: ObjectId) -> u64 {
        if self.unknown_grants.len() >= MAX_UNKNOWN_GRANTS {
            self.unknown_grants.clear();
        }
        cx.now.since(*self.unknown_grants.entry(grant).or_insert(cx.now.wall))
    }

    /// Returns whether this is news, which every session must then be told.
    pub fn set_relay_facts(&mut self, relays: Vec<String>, is_current: bool) -> bool {
        let is_news = self.relays != relays || self.is_current != is_current;
        (self.relays, self.is_current) = (relays, is_current);
        is_news
    }

    /// Works out afresh what a session may do, or why it must end.
    pub fn facts(
        &self,
        records: &Records,
        session: &Session,
        trouble: Option<&Cause>,
    ) -> Result<Facts, Refusal> {
        let (person, role) = (session.member.person, records.role_of(session.key)?);
        Settings(records).check_not_removed(person, role)?;
        Ok(Facts {
            title: records.title(),
            role,
            may_write: Settings(records).may_write(Some(person), role),
            links: records.links(session.key),
            relays: self.relays.clone(),
            reconciled: self.is_current,
            trouble: trouble.map(Cause::to_string),
            trouble_code: trouble.cloned(),
            paper: records.0.get(&BOARD_RECORD).and_then(|record| record.get()),
        })
    }
}

/// Whether someone whose link is good may come in just now.
fn check_door(
    settings: Settings,
    attendance: Option<&Attendance>,
    person: Option<PersonId>,
    role: Role,
) -> Result<(), Refusal> {
    person.map(|person| settings.check_not_removed(person, role)).transpose()?;
    // A second tab, or someone whose seat is being kept, is no newcomer.
    if role == Role::Owner || person.zip(attendance).is_some_and(|(person, all)| all.has(person)) {
        return Ok(());
    }
    if settings.insiders().is_some_and(|inside| person.is_none_or(|it| !inside.contains(&it))) {
        return Err(Refusal::DoorClosed);
    }
    let taken = || attendance.map_or(0, |all| all.seat_takers().len());
    let is_full = settings.seat_limit().is_some_and(|(limit, _)| taken() >= limit);
    if is_full { Err(Refusal::Full) } else { Ok(()) }
}
