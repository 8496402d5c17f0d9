use crate::connection::ConnectionId;
use crate::store::Author;
use protocol::board::{BoardId, Key, ObjectId};
use protocol::session::Member;
use protocol::session::lesson::Named;

/// A connection that has been let in to a board.
pub struct Session {
    pub id: ConnectionId,
    pub board: BoardId,
    pub key: Key,
    /// The grant behind `key`.
    pub link: ObjectId,
    pub member: Member,
    /// As it was last told. The link and the lesson's settings decide it.
    pub may_write: bool,
}

impl Session {
    pub fn author(&self) -> Author {
        Author { person: self.member.person, link: self.link, name: self.member.name.clone() }
    }

    pub fn named(&self) -> Named {
        Named { person: self.member.person, name: self.member.name.clone() }
    }
}
