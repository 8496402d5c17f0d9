//! Bytes as format 1 has them. Users have these on their disks and devices, so they must always
//! read the same: add cases for a new version, and never change these.

use crate::world::{BOARD, KEYS};
use client::{Client, Config, KeptEdit};
use hub::{Records, grant_of};
use protocol::board::style::{Color, StrokeColor};
use protocol::board::{
    BlobId, Change, Key, Kind, Object, ObjectId, Path, PathPoint, PersonId, Register, SessionId,
    Stamp, Text, ZOrder,
};
use protocol::region::Cell;
use protocol::session::{Role, ToRelay};
use protocol::wire;

const STROKE: &str = "\
    070707070707070707070707070707070380a0f1c2b1340303030303030303000101040d102b0e0e80088008\
    800a800b00080581a3185c500a080203000000282c7e0c05cee03131ff380301c3a9";
const HELLO: &str = "\
    960101c40c010101010101010101010101c41002020202020202020202020202020202c41004040404040404\
    040404040404040404a141";
const OWNER_GRANT: &str = "\
    003a8fb5b32d627f2b92f9f3aa3cac8483020000000000000000000006a56f776e657286022592c4100015b5\
    7415dd11f7ec75569be3c1a8f7c410bcfec79f39678f6142ca135d14ec7bec88022592c4100017b1c24b7dcd\
    a877078c4873cb8facc410bbd76b2f94ee9d80d7f79a60e5318e6a";

fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}

fn unhex(text: &str) -> Vec<u8> {
    (0..text.len())
        .step_by(2)
        .map(|at| u8::from_str_radix(&text[at..at + 2], 16).unwrap())
        .collect()
}

fn stroke() -> Object {
    let points = [(10.0, -20.0, 0.0), (12.5, -17.25, 1.0)];
    let points = points.map(|(x, y, pressure)| PathPoint { x, y, pressure: Some(pressure) });
    let (path, placement) = Path::place(&points, 0.1, 2.0);
    let stamp = Stamp { time: 1_800_000_000_000, session: SessionId([3; 8]), step: 0 };
    Change::create(ObjectId([7; 16]), Kind::Stroke, &placement)
        .set(&ZOrder::top(stamp.time, 0))
        .set(&path)
        .set(&StrokeColor(Color(0xe031_31ff)))
        .set(&Text::new("é"))
        .stamped(stamp)
}

#[test]
fn formatted_text_has_its_own_codec_and_older_text_stays_literal() {
    let text = Text { outlines: vec![7, 8], ..Text::from_source("$x$") };
    assert_eq!(text.encode(), b"\x03\x02\x07\x08$x$");
    assert_eq!(Text::decode(b"\x01$x$"), Some(Text::new("$x$")));
}

#[test]
fn an_object_keeps_its_bytes_its_cell_and_its_fingerprint() {
    assert_eq!(hex(stroke().as_bytes()), STROKE);
    let stored = Object::from_bytes(&unhex(STROKE)).unwrap();
    let tip = stored.get::<Path>().unwrap().on_board(&stored.get().unwrap())[1];
    assert_eq!(tip, PathPoint { x: 12.5, y: -17.25, pressure: Some(1.0) });
    assert_eq!(stored.cell(), Cell::try_from(28_823_037_615_171_171).ok());
    assert_eq!(stored.fingerprint(), 236_313_031_488_761_403);
}

#[test]
fn an_edit_kept_on_a_device_is_taken_up() {
    let length = unhex(STROKE).len() as u8;
    let record = unhex(&format!("94010591c4{length:02x}{STROKE}c0"));
    let config =
        Config { board: BOARD, key: KEYS.edit, secret: Key([4; 16]), seed: 6, name: "".into() };
    let mut client = Client::new(config, 0);
    client.restore(&KeptEdit { key: "k".into(), record }).unwrap();
    assert_eq!(client.object(ObjectId([7; 16])), Some(&stroke()));
}

#[test]
fn links_people_and_images_keep_their_names() {
    let grant = Object::from_bytes(&unhex(OWNER_GRANT)).unwrap();
    assert_eq!(grant, KEYS.grants()[0].stamped(Stamp::default()));
    let records = Records([(grant_of(KEYS.owner), grant)].into());
    assert_eq!(records.role_of(KEYS.owner), Ok(Role::Owner));

    let person = PersonId::of(Key([4; 16]));
    let names = format!("{person} {} {}", SessionId::of(person, 5), BlobId::of(b"picture"));
    assert_eq!(names, "MWHK-Nt8NBGmb-XW lxRY5TVwU7Y AW3cJoR8492_15eJ4T1kZzNpuNgt1Y4m9Q");
}

#[test]
fn the_first_message_keeps_its_bytes() {
    let hello = ToRelay::Hello {
        version: 1,
        board: BOARD,
        key: KEYS.edit,
        secret: Key([4; 16]),
        name: "A".into(),
    };
    assert_eq!(hex(&wire::encode(&hello)), HELLO);
}
