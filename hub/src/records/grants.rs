//! A board's title, and the grants behind its links.
//!
//! A grant's id is the hash of its key, and no key is stored in the clear. A revocation is a
//! register that nothing ever clears, so no merge can undo it.

use protocol::board::{
    Change, Key, Object, ObjectId, Purged, Register, derive, flag_register, packed_register,
};
use protocol::session::{Cause, Links, MAX_TITLE_CHARS, Refusal, Role, tidy};
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};

/// The record of the board itself.
pub const BOARD_RECORD: ObjectId = ObjectId([0; 16]);

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
struct Title(String);
packed_register!(Title = 128);

pub fn title_change(title: &str) -> Change {
    Change::new(BOARD_RECORD).set(&Title(tidy(title, MAX_TITLE_CHARS)))
}

/// Whether a patch, or a stored record, is the one that says that its board is gone.
pub fn purges_board(object: &Object) -> bool {
    object.id() == BOARD_RECORD && object.write(Purged::TAG).is_some()
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
struct Grants(Role);
packed_register!(Grants = 129);

flag_register! { Revoked = 130 }

/// The current edit key, in an owner's grant.
#[derive(Serialize, Deserialize)]
struct EditKey(Sealed);
packed_register!(EditKey = 131);

/// The current view key, in an owner's or an editor's grant.
#[derive(Serialize, Deserialize)]
struct ViewKey(Sealed);
packed_register!(ViewKey = 132);

/// In the grant of the view link that editors pass on: the edit link that it ends with.
#[derive(Serialize, Deserialize)]
struct Parent(ObjectId);
packed_register!(Parent = 133);

/// A key that only the holder of a stronger one can read.
#[derive(Serialize, Deserialize)]
struct Sealed {
    grant: ObjectId,
    masked: Key,
}

impl Sealed {
    fn new(key: Key, under: Key) -> Self {
        let grant = grant_of(key);
        Self { grant, masked: mask(key, under, grant) }
    }

    fn open(&self, under: Key) -> Option<Key> {
        Some(mask(self.masked, under, self.grant)).filter(|&key| grant_of(key) == self.grant)
    }
}

/// The pad follows from the sealed key's hash, so no pad ever covers two keys.
fn mask(key: Key, under: Key, grant: ObjectId) -> Key {
    let pad = u128::from_be_bytes(derive("quadboard sealed key", &[&under.0, &grant.0]));
    Key((u128::from_be_bytes(key.0) ^ pad).to_be_bytes())
}

/// The id of the record that `parts` name, among those of one `purpose`.
pub fn record_id(purpose: &str, parts: &[&[u8]]) -> ObjectId {
    let mut id: [u8; 16] = derive(purpose, parts);
    id[0] = 0;
    ObjectId(id)
}

pub fn grant_of(key: Key) -> ObjectId {
    record_id("quadboard grant", &[&key.0])
}

/// One fresh key for each role.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Keys {
    pub owner: Key,
    pub edit: Key,
    pub view: Key,
}

impl Keys {
    /// The records that make these keys work, beside any that already do.
    ///
    /// Editors pass on a view link of their own. So replacing a leaked edit link shuts its holders
    /// out altogether, and the class that has the owner's view link stays.
    pub fn grants(self) -> Vec<Change> {
        let grant = |key, role| Change::new(grant_of(key)).set(&Grants(role));
        let editors_view =
            Key(derive("quadboard editors' view key", &[&self.edit.0, &self.view.0]));
        vec![
            grant(self.owner, Role::Owner)
                .set(&EditKey(Sealed::new(self.edit, self.owner)))
                .set(&ViewKey(Sealed::new(self.view, self.owner))),
            grant(self.edit, Role::Edit).set(&ViewKey(Sealed::new(editors_view, self.edit))),
            grant(self.view, Role::View),
            grant(editors_view, Role::View).set(&Parent(grant_of(self.edit))),
        ]
    }
}

#[derive(Clone, Default)]
pub struct Records(pub BTreeMap<ObjectId, Object>);

impl Records {
    pub fn is_purged(&self) -> bool {
        self.0.get(&BOARD_RECORD).is_some_and(purges_board)
    }

    pub fn title(&self) -> String {
        self.0.get(&BOARD_RECORD).map(Object::get_or_default::<Title>).unwrap_or_default().0
    }

    pub fn role_of(&self, key: Key) -> Result<Role, Refusal> {
        if self.is_purged() {
            return Err(Refusal::Purged);
        }
        let grant = self.0.get(&grant_of(key)).ok_or(Refusal::WrongKey)?;
        let parent = grant.get().and_then(|Parent(parent)| self.0.get(&parent));
        match (grant.get::<Revoked>().or_else(|| parent?.get()), grant.get::<Grants>()) {
            (Some(Revoked), _) => Err(Refusal::Revoked),
            (None, Some(Grants(role))) => Ok(role),
            (None, None) => Err(Refusal::WrongKey),
        }
    }

    /// The keys that the holder of `key` may pass on.
    pub fn links(&self, key: Key) -> Links {
        let Ok(role) = self.role_of(key) else { return Links::default() };
        let grant = &self.0[&grant_of(key)];
        let own = |wanted| (role == wanted).then_some(key);
        let open = |sealed: Sealed| sealed.open(key).filter(|&key| self.role_of(key).is_ok());
        Links {
            owner: own(Role::Owner),
            edit: own(Role::Edit).or_else(|| open(grant.get::<EditKey>()?.0)),
            view: own(Role::View).or_else(|| open(grant.get::<ViewKey>()?.0)),
        }
    }

    fn live_grants(&self, role: Role) -> impl Iterator<Item = &Object> {
        self.0.values().filter(move |grant| {
            grant.get().is_some_and(|Grants(its)| its == role) && grant.get::<Revoked>().is_none()
        })
    }

    /// The records that revoke every owner link, and make `keys` work beside the other links.
    pub fn recovery(&self, keys: Keys) -> Vec<Change> {
        let lost = self.live_grants(Role::Owner).map(Object::id);
        lost.map(|id| Change::new(id).set(&Revoked)).chain(keys.grants()).collect()
    }

    /// The records that revoke every link of a role, and every link that their holders could read.
    /// `fresh` keys take the place of those that the owner loses by that.
    pub fn rotation(&self, owner: Key, fresh: Keys, role: Role) -> Result<Vec<Change>, Refusal> {
        if role == Role::Owner && self.0.contains_key(&grant_of(fresh.owner)) {
            return Err(Refusal::denied(Cause::KeyUsedBefore));
        }
        let mut revoked = BTreeSet::from_iter(self.live_grants(role).map(Object::id));
        if role == Role::Owner {
            let weaker = self.live_grants(Role::Edit).chain(self.live_grants(Role::View));
            revoked.extend(weaker.map(Object::id));
        } else {
            let readable = self.live_grants(role).filter_map(Object::get::<ViewKey>);
            revoked.extend(readable.map(|ViewKey(sealed)| sealed.grant));
        }
        let current = self.links(owner);
        let kept = |key: Option<Key>| key.filter(|&key| !revoked.contains(&grant_of(key)));
        let keys = Keys {
            owner: kept(current.owner).unwrap_or(fresh.owner),
            edit: kept(current.edit).unwrap_or(fresh.edit),
            view: kept(current.view).unwrap_or(fresh.view),
        };
        Ok(revoked.iter().map(|&id| Change::new(id).set(&Revoked)).chain(keys.grants()).collect())
    }
}
