use crate::*;
use drawing::connector::{self, bind, is_attached};
use drawing::rules::{self, Board};
use protocol::board::{EndBinding, ParentFrame};
use protocol::region::Bounds;

struct Whole(Vec<Object>);

impl Board for Whole {
    fn object(&self, id: ObjectId) -> Option<Object> {
        self.0.iter().find(|it| it.id() == id).cloned()
    }

    fn objects_in(&self, area: Bounds) -> Vec<Object> {
        self.0.iter().filter(|it| it.bounds().unwrap().intersects(area)).cloned().collect()
    }

    fn linked(&self, ids: &[ObjectId]) -> Vec<Object> {
        let names_one = |it: &&Object| it.references().iter().any(|id| ids.contains(id));
        self.0.iter().filter(names_one).cloned().collect()
    }
}

fn moved(object: &Object, right: f64) -> Change {
    Change::new(object.id()).set(&object.get::<Placement>().unwrap().moved(right, 0.0))
}

#[test]
fn an_arrow_follows_a_shape_that_is_moved_or_put_back() {
    let target = shape(Kind::Ellipse, [300.0, 0.0, 100.0, 100.0], |plain| plain);
    let end = EndBinding(bind(&target, (350.0, 50.0).into(), 1.0).unwrap());
    let arrow = shape(Kind::Arrow, [0.0; 4], |plain| plain.set(&end));
    let points = [(0.0, 50.0).into(), (295.0, 50.0).into()];
    let arrow = arrow.with(&connector::place(&arrow, &points, &Estimate));

    let board = Whole(vec![target.clone(), arrow.clone()]);
    let changes = rules::with_connectors(&board, vec![moved(&target, 5000.0)], &Estimate);
    let (far, long) = (target.with(&changes[0]), arrow.with(&changes[1]));
    assert!(is_attached(&long, None, Some(&far)) && !is_attached(&long, None, Some(&target)));

    let stamp = protocol::board::Stamp { time: 1, ..Default::default() };
    let long = Change::from(long).stamped(stamp).with(&changes[1]);
    let board = Whole(vec![target.clone(), long.clone()]);
    let repairs =
        rules::after_undo(&board, std::slice::from_ref(&target), stamp.session, &Estimate);
    assert!(is_attached(&long.with(&repairs[0]), None, Some(&target)));
}

#[test]
fn a_frame_holds_what_is_dropped_in_it_until_they_part() {
    let frame = shape(Kind::Frame, [0.0, 0.0, 200.0, 200.0], |plain| plain);
    let note = shape(Kind::Note, [900.0, 50.0, 100.0, 100.0], |plain| plain);
    let board = Whole(vec![frame.clone(), note.clone()]);
    let note = note.with(&rules::with_frames(&board, vec![moved(&note, -760.0)])[0]);
    assert_eq!(note.get(), Some(ParentFrame(frame.id())));

    let board = Whole(vec![frame.clone(), note.clone()]);
    assert_eq!(rules::contents(&board, std::slice::from_ref(&frame)), std::slice::from_ref(&note));
    assert_eq!(rules::left_its_frame(&note, &frame), None);
    let strayed = note.with(&moved(&note, 500.0));
    let repair = rules::left_its_frame(&strayed, &frame).unwrap();
    assert_eq!(strayed.with(&repair).get::<ParentFrame>(), None);
}
