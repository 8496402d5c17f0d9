use crate::*;
use drawing::text::TextBox;
use drawing::{Picture, geometry, hit, painted_bounds};
use protocol::board::style::{FontSize, StrokeWidth, TextAlign};
use protocol::board::{Register, Text};

#[test]
fn a_picture_is_the_same_a_billion_units_out_and_stays_in_its_bounds() {
    for near in objects(&import(EVERY_KIND)) {
        let moved = near.get::<Placement>().unwrap().moved(1e9, -1e9);
        let far = near.with(&Change::new(near.id()).set(&moved));
        let [here, there] = [&near, &far].map(|object| Picture::of(object, &Estimate));
        assert_eq!((&here.items, here.turn), (&there.items, there.turn));
        assert!(geometry::rect_of(far.bounds().unwrap()).contains_rect(there.extent().unwrap()));
    }
}

#[test]
fn any_mix_of_registers_paints_within_its_painted_bounds() {
    let all = objects(&import(EVERY_KIND));
    let mut rng = fastrand::Rng::with_seed(3);
    for _ in 0..400 {
        let mut change = Change::from(rng.choice(&all).unwrap().clone());
        for write in rng.choice(&all).unwrap().writes().filter(|_| rng.bool()) {
            change = change.set_raw(write.tag, write.value.to_vec());
        }
        let mut extreme = || rng.choice([0.0, 0.004, 1.0, 300.0, 1e7]).unwrap();
        let placement = Placement {
            angle: extreme(),
            ..Placement::upright(0.0, 0.0, extreme(), extreme(), 0.0)
        };
        let object = change
            .set(&placement)
            .set(&StrokeWidth(extreme() as f32))
            .set(&FontSize(extreme() as f32))
            .preview();
        let bounds = geometry::rect_of(painted_bounds(&object, &Estimate));
        let extent = Picture::of(&object, &Estimate).extent().unwrap_or(bounds);
        assert!(
            bounds.inset(1e-3).contains_rect(extent),
            "{extent:?} of {:?} leaves {bounds:?}",
            object.get::<Kind>()
        );
        assert!(
            touches_box(&object, bounds.inset(1.0))
                || object.get::<protocol::board::Path>().is_none()
        );
    }
}

#[test]
fn a_shape_grows_downwards_to_hold_its_label() {
    let text = Text::new("one two three four five six seven eight nine ten");
    for kind in [Kind::Rectangle, Kind::Ellipse, Kind::Diamond, Kind::Note] {
        let grown = shape(kind, [10.0, 10.0, 140.0, 40.0], |plain| plain.set(&text));
        let (placement, label) =
            (grown.get::<Placement>().unwrap(), TextBox::of(&grown, &Estimate).unwrap());
        assert_eq!((placement.y, placement.width), (10.0, 140.0));
        assert!(
            label.lines.len() > 3 && hit::interior(&grown, label.to_board * label.block().origin())
        );
        assert_eq!(
            fitted(Some(&grown), Change::new(grown.id()), &Estimate).value(Placement::TAG),
            None
        );
    }
}

#[test]
fn right_aligned_text_grows_leftwards() {
    let text = shape(Kind::Text, [500.0, 0.0, 0.0, 0.0], |text| {
        text.set(&Text::new("a\nlonger")).set(&TextAlign::Right)
    });
    let placement = text.get::<Placement>().unwrap();
    assert!((placement.x + placement.width - 500.0).abs() < 0.01 && placement.width > 40.0);
    assert_eq!(placement.height, 50.0);
}

#[test]
fn imported_lines_hold_until_the_words_change() {
    let label = objects(&import(EVERY_KIND)).remove(0);
    let first_line = |of: &Object| TextBox::of(of, &Estimate).unwrap().lines.remove(0).text;
    assert_eq!(first_line(&label), "Größe");
    assert_eq!(
        first_line(&label.with(&Change::new(label.id()).set(&Text::new("Größe über uns")))),
        "Größe über"
    );
}
