use crate::*;
use drawing::Picture;
use protocol::board::{EndBinding, Groups, Image, ParentFrame, Text};

/// Written by the first release. It must open in every later one, so never regenerate it.
pub const VERSION_1: &[u8] = include_bytes!("fixtures/version-1.quadboard");

#[test]
fn a_file_of_version_1_opens_whole() {
    let imported = import(VERSION_1);
    assert_eq!(imported.title.as_deref(), Some("Every kind"));
    assert_eq!(
        imported.report.to_string(),
        "14 elements (3 arrow, 1 diamond, 1 ellipse, 2 frame, 2 image, 1 note, 1 other, 1 rectangle, 1 stroke, 1 text)"
    );
    let all = objects(&imported);
    assert_eq!(all[0].get(), Some(Text::new("Größe über alles")));
    assert_eq!(all[0].get::<Groups>().unwrap().0[1], all[2].get::<Groups>().unwrap().0[0]);
    assert_eq!(all[0].get(), Some(ParentFrame(all[5].id())));
    assert_eq!(all[2].get::<EndBinding>().unwrap().0.target, all[1].id());
    assert_eq!(all[7].get::<Image>().unwrap().blob, imported.blobs[0].id);
    let ink = all[11].get::<protocol::board::Path>().unwrap().on_board(&all[11].get().unwrap());
    assert_eq!((ink.len(), ink[30].x), (31, 720.0));
}

#[test]
fn a_round_trip_keeps_every_look_and_registers_from_the_future() {
    let mut before = import(EVERY_KIND);
    before.changes[0] = before.changes[0].clone().set_raw(120, vec![1, 2, 3]);
    let mut file = Vec::new();
    file::quadboard::write(&held(&before), "", &mut file).unwrap();
    let after = file::read(&file, b"another seed", NOW).unwrap();

    assert_eq!(after.blobs, before.blobs);
    assert_eq!(after.changes[0].value(120), Some(&[1, 2, 3][..]));
    // A copy names the copy of its frame.
    let look = |object: &Object| Picture { frame: None, ..Picture::of(object, &Estimate) };
    let pictures = |of| objects(of).iter().map(look).collect::<Vec<_>>();
    assert_eq!(pictures(&after), pictures(&before));
    assert_ne!(after.changes[0].id(), before.changes[0].id());
}

#[test]
fn an_altered_or_newer_file_is_refused() {
    let refusal = |at: usize, byte: u8| {
        let mut file = VERSION_1.to_vec();
        file[at] = byte;
        file::read(&file, b"seed", NOW).unwrap_err().to_string()
    };
    assert!(refusal(15, b'x').contains("checksum"));
    assert!(refusal(10, 2).contains("newer Quadboard"));
}
