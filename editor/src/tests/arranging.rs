use super::*;
use protocol::board::Groups;

#[test]
fn a_group_is_selected_whole_until_a_double_click_enters_it() {
    let mut ann = Person::new();
    let [a, b, c] = [100.0, 300.0, 500.0].map(|x| ann.box_at((x, 100.0)));
    ann.select(&[a, b]);
    ann.run(Command::Group);
    ann.select(&[a, c]);
    ann.run(Command::Group);
    ann.select(&[]);
    ann.click((130.0, 100.0));
    assert!(ann.has_selected(&[a, b, c]));
    ann.double_click((130.0, 100.0));
    assert!(ann.has_selected(&[a, b]));
    ann.key("Escape");
    assert!(ann.has_selected(&[a, b, c]));
    ann.run(Command::Ungroup);
    ann.select(&[a]);
    assert!(ann.has_selected(&[a, b]) && ann.get::<Groups>(c).is_none());
}

#[test]
fn what_is_locked_can_be_clicked_and_unlocked_but_not_moved_or_deleted() {
    let mut ann = Person::new();
    let shape = ann.box_at((100.0, 100.0));
    ann.run(Command::ToggleLock);
    ann.drag(&[(130.0, 100.0), (400.0, 400.0)]);
    ann.run(Command::SelectAll);
    assert!(ann.has_selected(&[]));
    ann.click((130.0, 100.0));
    ann.key("Delete");
    ann.key("ArrowRight");
    assert_eq!(ann.area(shape), [100, 100, 200, 160]);
    ann.run(Command::ToggleLock);
    ann.key("Delete");
    assert_eq!(ann.ids(), []);
}

#[test]
fn restacking_steps_past_what_overlaps_and_keeps_the_selections_own_order() {
    let mut ann = Person::new();
    let [a, b, far, c, d] = [100.0, 110.0, 800.0, 120.0, 130.0].map(|x| ann.box_at((x, 100.0)));
    ann.select(&[a, b]);
    for (way, stack) in [
        (Restack::Forward, [far, c, a, b, d]),
        (Restack::ToFront, [far, c, d, a, b]),
        (Restack::Backward, [far, c, a, b, d]),
        (Restack::ToBack, [a, b, far, c, d]),
    ] {
        ann.run(Command::Restack(way));
        assert_eq!(ann.ids(), stack, "{way:?}");
    }
}

#[test]
fn aligning_and_distributing_move_a_group_as_one() {
    let mut ann = Person::new();
    let ids =
        [(100.0, 100.0), (220.0, 200.0), (240.0, 300.0), (700.0, 500.0)].map(|at| ann.box_at(at));
    ann.select(&ids[1..3]);
    ann.run(Command::Group);
    ann.select(&ids);
    ann.run(Command::Align(Axis::Vertical, Side::Start));
    ann.run(Command::Distribute(Axis::Horizontal));
    let corners = ids.map(|id| (ann.area(id)[0], ann.area(id)[1]));
    assert_eq!(corners, [(100, 100), (390, 100), (410, 200), (700, 100)]);
}

#[test]
fn flipping_mirrors_ink_and_the_places_of_shapes() {
    let mut ann = Person::new();
    let stroke = ann.make(Tool::Pen, &[(100.0, 100.0), (120.0, 150.0), (200.0, 110.0)]);
    let shape = ann.box_at((300.0, 100.0));
    ann.select(&[stroke, shape]);
    ann.holding(SHIFT, |ann| ann.key("H"));
    assert_eq!(ann.points(stroke), [(400, 100), (380, 150), (300, 110)]);
    assert_eq!(ann.area(shape), [100, 100, 200, 160]);
}

#[test]
fn copies_are_grouped_and_bound_to_each_other_and_not_to_the_originals() {
    let mut ann = Person::new();
    let [a, b] = [100.0, 400.0].map(|x| ann.box_at((x, 100.0)));
    let arrow = ann.make(Tool::Arrow, &[(150.0, 130.0), (450.0, 130.0)]);
    ann.select(&[a, arrow]);
    ann.run(Command::Group);
    ann.run(Command::Duplicate);
    let [.., a_copy, arrow_copy] = ann.ids()[..] else { unreachable!() };
    assert!(ann.has_selected(&[a_copy, arrow_copy]));
    assert_eq!(connector::targets(ann.object(arrow_copy)), [Some(a_copy), None]);
    assert_eq!(connector::targets(ann.object(arrow)), [Some(a), Some(b)]);
}

#[test]
fn cut_objects_are_pasted_at_the_pointer_and_a_second_paste_beside_the_first() {
    let mut ann = Person::new();
    ann.box_at((100.0, 100.0));
    let copied = ann.editor.copy(&ann.client);
    ann.editor.cut(&mut ann.client, ann.now);
    ann.move_to((600.0, 600.0));
    for _ in 0..3 {
        ann.editor.paste(&mut ann.client, ann.now, &copied, None);
    }
    let lefts: Vec<_> = ann.ids().into_iter().map(|id| ann.area(id)[0]).collect();
    assert_eq!(lefts, [550, 566, 582]);
}

#[test]
fn a_selected_frame_is_moved_by_its_name() {
    let mut ann = Person::new();
    let frame = ann.make(Tool::Frame, &[(100.0, 100.0), (500.0, 400.0)]);
    ann.holding(MOD, |ann| ann.drag(&[(130.0, 91.0), (130.0, 191.0)]));
    assert_eq!(ann.area(frame), [100, 200, 500, 500]);
}

#[test]
fn a_group_is_brought_past_a_shape_between_its_members() {
    for (way, place) in [(Restack::Forward, 0), (Restack::Backward, 2)] {
        let mut ann = Person::new();
        let [low, between, high] = [100.0, 130.0, 160.0].map(|x| ann.box_at((x, x)));
        ann.select(&[low, high]);
        ann.run(Command::Group);
        ann.run(Command::Restack(way));
        assert_eq!(ann.ids()[place], between);
    }
}
