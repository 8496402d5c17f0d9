//! Fills a board with a copy of another, which has none of its history, people or links.
//!
//! The copy goes by way of a `.quadboard` export, so it holds just what the asker could download.

use super::access::{Access, caller_in};
use super::failure::Failure;
use super::{State, body, export, history};
use crate::random;
use crate::relay::Relay;
use crate::transfer::{Spool, Turns, off_thread};
use axum::Json;
use drawing::file::quadboard::{Record, Records};
use drawing::kinds;
use hub::{Author, BOARD_RECORD, Caller};
use protocol::board::{
    BoardId, Change, MAX_EDIT_BYTES, Object, ObjectId, Paper, PersonId, SessionId, Stamp,
};
use protocol::session::{Cause, Refusal, Role};
use serde::{Deserialize, Serialize};
use std::io;
use std::sync::Arc;

/// The hub takes an edit in one step, during which it serves nobody.
const OBJECTS_PER_EDIT: usize = 500;
/// A board's objects, their history and their indexes, for each byte of its file.
const GROWTH: u64 = 4;

/// Each has one edit or image on its way to the disk.
static COPYING: Turns = Turns::new(2, 1);

#[derive(Serialize, Deserialize)]
pub struct Original {
    pub board: String,
    /// Any of its keys, as a request would bear it.
    pub key: String,
    #[serde(default)]
    pub without_ink: bool,
}

#[derive(Serialize, Deserialize)]
pub struct Copied {
    pub objects: u64,
    /// A sentence for each thing that the copy lacks.
    pub notes: Vec<String>,
}

pub async fn fill(
    app: State,
    to: Access,
    Json(original): Json<Original>,
) -> Result<Json<Copied>, Failure> {
    let relay = &app.relay;
    if to.role != Role::Owner {
        return Err(Refusal::denied(Cause::NeedsOwnerLink).into());
    }
    let (Ok(board), Some(caller)) = (original.board.parse(), caller_in(&original.key)) else {
        return Err(Refusal::WrongKey.into());
    };
    let role = relay.with(|hub| hub.authorize(board, caller))?;
    let _turn = COPYING.take(board).await;
    let (file, notes) = export::whole(relay, board, role).await?;
    relay.check_room(GROWTH * file.length()).await.map_err(history::failure)?;
    let objects =
        add_all(relay, (to.board, to.caller), Arc::new(file), original.without_ink).await?;
    tracing::info!(from = %board, to = %to.board, objects, "a board was copied");
    Ok(Json(Copied { objects, notes }))
}

/// Objects keep their ids, so that whatever names one still does.
async fn add_all(
    relay: &Relay,
    (board, caller): (BoardId, Caller),
    file: Arc<Spool>,
    without_ink: bool,
) -> Result<u64, Failure> {
    let name = "Copied from another board".into();
    let author = Author { person: PersonId(random::bytes()), link: ObjectId::default(), name };
    let stamp =
        Stamp::after(None, relay.with(|hub| hub.board_time(board)), SessionId(random::bytes()));
    let (mut reading, mut count) =
        (Reading { file, without_ink, records: Records::default(), next: None }, 0);
    loop {
        let part;
        (part, reading) =
            off_thread(move || Ok((reading.part()?, reading))).await.map_err(body::failure)?;
        match part {
            Part::Objects(objects) if objects.is_empty() => return Ok(count),
            Part::Objects(objects) => {
                count += objects.len() as u64;
                let size = objects.iter().map(|it| it.as_bytes().len() as u64).sum();
                // It also stops the copying when the link is replaced, or the board is full or purged.
                relay.with(|hub| hub.authorize_upload(board, caller, size))?;
                let patches =
                    objects.into_iter().map(|it| Change::from(it).stamped(stamp)).collect();
                relay.save(|hub| hub.rewrite(board, author.clone(), patches)).await?;
            }
            Part::Paper(paper) => {
                relay
                    .save(|hub| hub.write(board, vec![Change::new(BOARD_RECORD).set(&paper)]))
                    .await?;
            }
            Part::Image(bytes) => {
                relay.save(|hub| hub.put_image(board, caller, bytes.into())).await?
            }
        }
    }
}

/// What is saved in one go.
enum Part {
    Paper(Paper),
    Image(Vec<u8>),
    /// None are left when it is empty.
    Objects(Vec<Object>),
}

struct Reading {
    file: Arc<Spool>,
    without_ink: bool,
    records: Records,
    /// It was read, and didn't fit the last part.
    next: Option<Record>,
}

impl Reading {
    fn part(&mut self) -> io::Result<Part> {
        let (mut objects, mut size) = (Vec::new(), 0);
        loop {
            let record = match self.next.take() {
                None => self.records.next(|start, most| self.file.read(start, most))?,
                held => held,
            };
            match record {
                None => break,
                Some(Record::Other) => {}
                Some(Record::Paper(paper)) if objects.is_empty() => return Ok(Part::Paper(paper)),
                Some(Record::Object(object)) if self.without_ink && kinds::of(&object).is_ink => {}
                Some(Record::Image(bytes)) if objects.is_empty() => return Ok(Part::Image(bytes)),
                // Stamps make an object a little longer.
                Some(Record::Object(object))
                    if objects.is_empty()
                        || objects.len() < OBJECTS_PER_EDIT
                            && size + object.as_bytes().len() <= MAX_EDIT_BYTES / 2 =>
                {
                    size += object.as_bytes().len();
                    objects.push(object);
                }
                record => {
                    self.next = record;
                    break;
                }
            }
        }
        Ok(Part::Objects(objects))
    }
}
