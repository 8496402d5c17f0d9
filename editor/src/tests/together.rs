//! Other people, and objects that aren't held.

use super::connectors::diagram;
use super::relay::{Relay, deliver};
use super::*;
use protocol::session::{Facts, ToClient};

/// Ann has made a diagram, and Bob, whose clock is later than all of that, holds none of it.
fn ann_and_bob() -> (Relay, Person, Person, [ObjectId; 3]) {
    let mut relay = Relay::default();
    let (mut ann, mut bob) = (relay.admit("Ann"), relay.admit("Bob"));
    let ids = diagram(&mut ann);
    relay.serve(&mut ann);
    bob.wait(ann.now - bob.now);
    bob.take(Tool::Select);
    (relay, ann, bob, ids)
}

#[test]
fn selecting_a_shape_fetches_the_arrow_and_the_far_end_that_its_move_needs() {
    let (mut relay, _, mut bob, ids) = ann_and_bob();
    relay.send(&mut bob, &ids[..1]);
    bob.select(&ids[..1]);
    relay.serve(&mut bob);
    bob.drag(&[(130.0, 100.0), (130.0, 600.0)]);
    relay.serve(&mut bob);
    let [a, b, arrow] = ids.map(|id| relay.object(id));
    assert!(extent(arrow).y1 > 550.0);
    assert_eq!(connector::reroute(arrow, Some(a), Some(b), &drawing::Estimate), None);
}

#[test]
fn objects_that_are_not_held_are_clicked_boxed_erased_and_fitted() {
    let (mut relay, _, mut bob, ids) = ann_and_bob();
    bob.click((130.0, 100.0));
    relay.serve(&mut bob);
    assert!(bob.has_selected(&ids[..1]));

    let mut cat = relay.admit("Cat");
    cat.take(Tool::Select);
    cat.drag(&[(50.0, 50.0), (700.0, 300.0)]);
    relay.serve(&mut cat);
    assert!(cat.has_selected(&ids));

    let mut dan = relay.admit("Dan");
    dan.wait(bob.now - dan.now);
    dan.take(Tool::Eraser);
    dan.drag(&[(550.0, 20.0), (550.0, 300.0)]);
    relay.serve(&mut dan);
    assert_eq!(ids.map(|id| relay.object(id).bounds().is_some()), [true, false, true]);

    let mut eve = relay.admit("Eve");
    eve.run(Command::JumpTo { centre: Point::new(1e9, 1e9), zoom: 1.0 });
    eve.run(Command::FitAll);
    eve.run(Command::SelectAll);
    relay.serve(&mut eve);
    eve.wait(1000);
    assert!(eve.editor.camera().view().contains_rect(Rect::new(100.0, 100.0, 494.0, 160.0)));
    assert!(eve.has_selected(&[ids[0], ids[2]]));
}

#[test]
fn selecting_one_member_fetches_the_rest_of_its_group() {
    let (mut relay, mut ann, mut bob, ids) = ann_and_bob();
    ann.select(&ids[..2]);
    ann.run(Command::Group);
    relay.serve(&mut ann);
    relay.send(&mut bob, &ids[..1]);
    bob.select(&ids[..1]);
    relay.serve(&mut bob);
    assert!(bob.has_selected(&ids[..2]));
}

#[test]
fn a_drag_is_shown_to_others_and_whoever_loses_the_claim_lets_go() {
    let (mut relay, mut ann, mut bob, ids) = ann_and_bob();
    relay.send(&mut bob, &ids);
    relay.live_updates = 0;
    for (person, y) in [(&mut ann, 300.0), (&mut bob, 600.0)] {
        person.press((130.0, 100.0));
        person.move_to((130.0, y));
    }
    relay.serve(&mut ann);
    assert!(relay.live_updates > 0);
    relay.send_claims(&mut bob);
    assert_eq!(bob.requests(), [Request::Notice("Ann is working on that.".into())]);
    assert_eq!(bob.overlay().captions[0].text, "Ann is editing");
    bob.release((130.0, 600.0));
    bob.key("Delete");
    assert_eq!(bob.area(ids[0])[1], 100);

    ann.release((130.0, 300.0));
    relay.serve(&mut ann);
    assert!(relay.claims.values().all(|claim| claim.objects.is_empty()));
}

#[test]
fn the_second_person_in_a_text_is_told_who_has_it_and_loses_no_typing() {
    let (mut relay, mut ann, mut bob, ids) = ann_and_bob();
    relay.send(&mut bob, &ids);
    for (person, words) in [(&mut ann, "From Ann"), (&mut bob, "From Bob")] {
        person.double_click((150.0, 130.0));
        person.type_text(words);
    }
    ann.wait(700);
    relay.serve(&mut ann);
    relay.send_claims(&mut bob);
    assert!(
        matches!(&bob.requests()[..], [Request::Notice(text)] if text.starts_with("Ann is working"))
    );
    bob.type_text("From Bob, still");
    bob.key("Escape");
    relay.serve(&mut bob);
    let words = |id| relay.object(id).get::<Text>().unwrap().content;
    assert_eq!([words(ids[0]), words(bob.editor.selection()[0])], ["From Ann", "From Bob, still"]);

    bob.double_click((150.0, 130.0));
    assert!(bob.editor.text_field(&bob.client).is_some_and(|field| field.id != ids[0]));
}

#[test]
fn an_edit_that_arrives_leaves_an_unfinished_shape_and_typing_alone() {
    let (mut relay, mut ann, mut bob, ids) = ann_and_bob();
    bob.take(Tool::Ellipse);
    bob.press((300.0, 400.0));
    bob.move_to((350.0, 450.0));
    relay.send(&mut bob, &ids);
    bob.release((400.0, 500.0));
    assert_eq!(bob.area(bob.editor.selection()[0]), [300, 400, 400, 500]);

    bob.double_click((150.0, 130.0));
    bob.type_text("Mine");
    ann.select(&ids[..1]);
    ann.key("Delete");
    relay.serve(&mut ann);
    deliver(&mut bob, &ToClient::Left { id: ids[0] });
    bob.wait(700);
    bob.key("Escape");
    relay.serve(&mut bob);
    let kept = relay.object(ids[0]);
    assert!(kept.bounds().is_some() && kept.get::<Text>().unwrap().content == "Mine");
}

#[test]
fn a_viewer_pans_and_selects_but_changes_nothing() {
    let (relay, _, mut bob, ids) = ann_and_bob();
    relay.send(&mut bob, &ids);
    deliver(&mut bob, &ToClient::Facts { facts: Facts { may_write: false, ..Facts::default() } });
    let before = bob.objects();
    bob.holding(SHIFT, |bob| bob.drag(&[(130.0, 100.0), (130.0, 600.0)]));
    bob.key("Delete");
    bob.key("Enter");
    assert!(bob.has_selected(&ids[..1]) && bob.editor.text_field(&bob.client).is_none());
    bob.drag(&[(300.0, 300.0), (400.0, 300.0)]);
    assert_eq!((bob.objects(), bob.editor.camera().centre().x), (before, 400.0));
}
