use super::*;
use protocol::board::{BlobId, Image};

/// One of 600 by 300, at 200, 250.
fn picture(ann: &mut Person) -> ObjectId {
    let picture = (BlobId::of(b"picture"), Size::new(6000.0, 3000.0));
    ann.editor.add_images(&mut ann.client, ann.now, &[picture], None);
    ann.editor.selection()[0]
}

/// In percent.
fn crop(ann: &Person, id: ObjectId) -> Option<[i32; 4]> {
    Some(ann.get::<Image>(id)?.crop?.map(|share| (share * 100.0).round() as i32))
}

#[test]
fn a_large_picture_lands_within_the_window_and_keeps_its_shape_when_resized() {
    let mut ann = Person::new();
    ann.key("i");
    assert_eq!(ann.requests(), [Request::PickImage]);
    let id = picture(&mut ann);
    assert_eq!(ann.area(id), [200, 250, 800, 550]);
    ann.drag(&[(805.0, 555.0), (555.0, 555.0)]);
    assert_eq!(ann.area(id), [200, 250, 600, 450]);
}

#[test]
fn a_crop_can_be_taken_back_as_far_as_the_pictures_edge() {
    let mut ann = Person::new();
    let id = picture(&mut ann);
    ann.double_click((500.0, 400.0));
    ann.drag(&[(195.0, 245.0), (345.0, 275.0)]);
    assert_eq!((ann.area(id), crop(&ann, id)), ([350, 280, 800, 550], Some([25, 10, 75, 90])));
    ann.drag(&[(345.0, 275.0), (50.0, 50.0)]);
    assert_eq!((ann.area(id), crop(&ann, id)), ([200, 250, 800, 550], None));

    ann.drag(&[(805.0, 400.0), (20.0, 400.0)]);
    assert_eq!(crop(&ann, id), Some([0, 0, 1, 100]));
    ann.run(Command::Undo);
    ann.key("Escape");
    ann.drag(&[(805.0, 555.0), (555.0, 555.0)]);
    assert_eq!((ann.area(id), crop(&ann, id)), ([200, 250, 600, 450], None));
}

#[test]
fn a_turned_and_flipped_picture_loses_the_side_that_is_dragged() {
    let mut ann = Person::new();
    let id = picture(&mut ann);
    ann.run(Command::Flip(Axis::Horizontal));
    (0..6).for_each(|_| assert!(ann.key(">")));
    assert_eq!(ann.area(id), [350, 100, 650, 700]);
    ann.run(Command::Crop);
    ann.drag(&[(500.0, 95.0), (500.0, 245.0)]);
    assert_eq!((ann.area(id), crop(&ann, id)), ([350, 250, 650, 700], Some([0, 0, 75, 100])));
    ann.drag(&[(500.0, 705.0), (500.0, 645.0)]);
    assert_eq!((ann.area(id), crop(&ann, id)), ([350, 250, 650, 640], Some([10, 0, 65, 100])));
}

#[test]
fn keys_crop_both_corners_until_something_else_is_selected() {
    let mut ann = Person::new();
    let id = picture(&mut ann);
    ann.key("Enter");
    (0..6).for_each(|_| assert!(ann.holding(SHIFT, |ann| ann.key("ArrowRight"))));
    (0..30).for_each(|_| assert!(ann.holding(ALT, |ann| ann.key("ArrowUp"))));
    assert_eq!((ann.area(id), crop(&ann, id)), ([260, 250, 800, 520], Some([10, 0, 90, 90])));
    ann.select(&[]);
    ann.select(&[id]);
    ann.key("ArrowRight");
    assert_eq!(ann.area(id), [261, 250, 801, 520]);
}
