//! Particular ways in which two people's work meets.

use crate::actions::{add_picture, draw};
use crate::checks::{area, drawing_is_coherent};
use crate::diary::{proportions, words_of};
use crate::person::{At, Person};
use crate::world::World;
use client::Status;
use drawing::connector;
use editor::{Command, Editor, Input, Landing, Property, Tool};
use protocol::board::{Change, Kind, Object, ObjectId, Placement};
use protocol::session::lesson::LessonCommand;

const A: usize = 0;
const B: usize = 1;
const C: usize = 2;

impl World {
    /// Has someone do something, and lets everyone hear of it, unless they are offline.
    fn by<T>(&mut self, who: usize, act: impl FnOnce(&mut Person) -> T) -> T {
        let result = self.act(who, act);
        self.pass(1000);
        result
    }

    fn make(&mut self, who: usize, tool: Tool, path: &[At]) -> ObjectId {
        self.by(who, |it| {
            draw(it, tool, path);
            it.finish_typing();
            it.objects().last().unwrap().id()
        })
    }

    fn note(&mut self, who: usize, at: At, words: &str) -> ObjectId {
        self.by(who, |it| {
            draw(it, Tool::Note, &[at]);
            it.type_on(words);
            it.finish_typing();
            it.editor.selection()[0]
        })
    }

    fn add_words(&mut self, who: usize, id: ObjectId, words: &str) {
        self.by(who, |it| {
            it.open_text(id);
            it.type_on(words);
            it.finish_typing();
        });
    }

    fn carry(&mut self, who: usize, id: ObjectId, (dx, dy): At) {
        self.by(who, |it| {
            let own = area(it.client.object(id).unwrap());
            let grip = (own.x0 + 0.3 * own.width(), own.y0);
            it.select(&[id]);
            it.held.command = true;
            it.drag(&[grip, (grip.0 + dx, grip.1 + dy)]);
            it.held.command = false;
        });
    }

    fn delete(&mut self, who: usize, id: ObjectId) {
        self.by(who, |it| {
            it.select(&[id]);
            it.run(Command::Delete);
        });
    }

    fn undo_and_wait(&mut self, who: usize) {
        self.undo(who);
        self.pass(1000);
    }

    fn drop_out(&mut self, who: usize) {
        self.people[who].is_offline = true;
        self.pass(100);
    }

    fn stored(&self, id: ObjectId) -> Object {
        self.relay.object(id).unwrap()
    }

    fn texts(&self) -> Vec<String> {
        let texts = self.relay.objects().into_iter().map(|it| words_of(&it).join(" "));
        let mut texts = Vec::from_iter(texts.filter(|text| !text.is_empty()));
        texts.sort();
        texts
    }

    fn was_told(&self, who: usize, words: &str) -> bool {
        self.people[who].notices.iter().any(|notice| notice.contains(words))
    }

    /// Two boxes and an arrow between them, by A.
    fn diagram(&mut self) -> [ObjectId; 3] {
        let (from, to) = ((200.0, 200.0), (600.0, 200.0));
        let [left, right] = [from, to].map(|at| self.make(A, Tool::Rectangle, &[at]));
        [left, right, self.make(A, Tool::Arrow, &[from, to])]
    }
}

#[test]
fn undoing_the_making_of_what_someone_has_worked_on_leaves_it_and_says_why() {
    let works: [fn(&mut World, ObjectId); 3] = [
        |world, id| world.add_words(B, id, " theirs"),
        |world, id| world.carry(B, id, (50.0, 50.0)),
        |world, id| {
            world.by(B, |it| it.select(&[id]));
            world.by(B, |it| it.run(Command::ToggleLock));
        },
    ];
    for (work, is_seen) in works.into_iter().flat_map(|work| [(work, true), (work, false)]) {
        let mut world = World::new();
        let earlier = world.make(A, Tool::Ellipse, &[(700.0, 600.0)]);
        let id = world.note(A, (300.0, 300.0), "mine");
        world.people[A].is_offline = !is_seen;
        work(&mut world, id);
        let worked_on = words_of(&world.stored(id));
        world.undo(A);
        world.settle();
        assert!([id, earlier].iter().all(|&id| world.stored(id).cell().is_some()));
        assert_eq!(words_of(&world.stored(id)), worked_on);
        assert!(world.was_told(A, "so it stays"));
    }
}

#[test]
fn work_that_was_undone_and_an_arrow_that_only_followed_stop_no_undo() {
    let mut world = World::new();
    let [left, _, arrow] = world.diagram();
    world.carry(B, left, (0.0, 200.0));
    world.undo_and_wait(A);
    assert_eq!(world.stored(arrow).cell(), None);

    let note = world.note(A, (300.0, 600.0), "mine");
    world.add_words(B, note, " theirs");
    world.undo_and_wait(B);
    world.undo_and_wait(A);
    assert_eq!(world.stored(note).cell(), None);
}

#[test]
fn a_delete_takes_no_words_that_it_has_not_seen_whichever_comes_first() {
    for late in [A, B] {
        let mut world = World::new();
        let id = world.note(A, (300.0, 300.0), "old");
        world.drop_out(late);
        world.add_words(B, id, " new");
        world.delete(A, id);
        world.settle();
        assert_eq!(world.texts(), ["old new"]);
        world.delete(A, id);
        assert!(world.texts().is_empty());
    }
}

#[test]
fn words_saved_while_someone_was_away_with_the_note_open_join_theirs() {
    let mut world = World::new();
    let id = world.note(A, (300.0, 300.0), "agenda");
    world.by(B, |it| it.open_text(id));
    world.drop_out(B);
    world.pass(5000);
    world.add_words(A, id, " budget");
    world.settle();
    world.by(B, |it| it.type_on(" tea"));
    assert_eq!(world.texts(), ["agenda budget tea"]);
    world.undo_and_wait(B);
    assert_eq!(world.texts(), ["agenda budget"]);
}

#[test]
fn rescued_words_cover_neither_each_other_nor_a_neighbour() {
    let mut world = World::new();
    let id = world.note(A, (200.0, 300.0), "agenda");
    world.note(A, (430.0, 300.0), "neighbour");
    [A, B, C].into_iter().for_each(|who| world.drop_out(who));
    for (who, words) in [(A, " ann"), (B, " bob"), (C, " cat")] {
        world.add_words(who, id, words);
    }
    world.settle();
    assert_eq!(world.texts(), ["agenda ann", "agenda bob", "agenda cat", "neighbour"]);
    let areas = Vec::from_iter(world.relay.objects().iter().map(area));
    assert!(areas.iter().all(|a| areas.iter().filter(|b| a.overlaps(**b)).count() == 1));
}

#[test]
fn whoever_comes_second_to_a_text_gets_a_field_below_it_and_no_key_runs_as_a_shortcut() {
    for gap in [0, 1000] {
        let mut world = World::new();
        let id = world.note(A, (300.0, 300.0), "agenda");
        world.people.iter_mut().for_each(|person| person.delay = 40);
        world.act(A, |it| it.open_text(id));
        world.pass(gap);
        world.act(B, |it| it.open_text(id));
        world.pass(400);
        world.by(B, |it| {
            it.key("Backspace");
            it.key("r");
            it.type_on("red");
        });
        assert_eq!(world.texts(), ["agenda", "red"]);
        assert!(
            world.was_told(B, "Ann is working") && world.people[B].editor.tool() == Tool::Select
        );
    }
}

#[test]
fn work_under_way_when_the_right_to_write_goes_is_kept_and_sent_when_it_returns() {
    let mut world = World::new();
    let id = world.note(A, (300.0, 300.0), "agenda");
    world.act(A, |it| {
        it.open_text(id);
        it.type_on(" typed");
    });
    world.act(B, |it| {
        it.take(Tool::Pen);
        it.point(Input::PointerDown, (600.0, 100.0));
        it.point(Input::PointerMove, (700.0, 150.0));
    });
    world.drop_out(C);
    world.order(LessonCommand::ReadOnly { on: true });
    world.make(C, Tool::Ellipse, &[(700.0, 600.0)]);
    world.act(B, |it| it.point(Input::PointerUp, (700.0, 200.0)));
    world.settle();
    world.reload(C);
    world.settle();
    assert!(world.people[A].field().is_none() && world.texts() == ["agenda"]);
    for person in &world.people {
        assert_eq!(person.status(), Status::NotSaved);
        assert_eq!(person.client.refused_work().unwrap().0.len(), 1);
    }

    world.order(LessonCommand::ReadOnly { on: false });
    world.settle();
    assert_eq!((world.texts(), world.relay.objects().len()), (vec!["agenda typed".into()], 3));
    assert!(world.people.iter().all(|it| it.status() == Status::Saved && it.device.is_empty()));

    // The typist's next Backspace was meant for a letter.
    world.by(A, |it| it.run(Command::Delete));
    assert_eq!(world.texts(), ["agenda typed"]);
}

fn rub_at(world: &mut World, who: usize, x: f64) {
    world.by(who, |it| {
        it.take(Tool::Eraser);
        it.run(Command::SetStyle(Property::EraseParts, 1));
        it.drag(&[(x, 250.0), (x, 350.0)]);
    });
}

/// Where each stroke starts and ends, to the nearest fifty.
fn inked(world: &World) -> Vec<[i64; 2]> {
    let ends = |it: &Object| [area(it).x0, area(it).x1].map(|x| (x / 50.0).round() as i64 * 50);
    let mut spans = Vec::from_iter(world.relay.objects().iter().map(ends));
    spans.sort();
    spans
}

#[test]
fn two_erasures_of_one_stroke_both_hold_and_double_nothing() {
    for is_at_once in [true, false] {
        let mut world = World::new();
        world.make(C, Tool::Pen, &[(100.0, 300.0), (900.0, 300.0)]);
        world.people[B].is_offline = is_at_once;
        rub_at(&mut world, A, 300.0);
        rub_at(&mut world, B, 500.0);
        rub_at(&mut world, B, 700.0);
        world.settle();
        let all = [[100, 300], [300, 500], [500, 700], [700, 900]];
        assert_eq!(inked(&world), all);
        world.undo_and_wait(A);
        assert_eq!(inked(&world), all);
    }
}

#[test]
fn undoing_an_erasure_that_hid_anothers_brings_the_stroke_back() {
    let mut world = World::new();
    world.make(C, Tool::Pen, &[(100.0, 300.0), (900.0, 300.0)]);
    world.drop_out(B);
    rub_at(&mut world, A, 300.0);
    rub_at(&mut world, B, 300.0);
    world.settle();
    assert_eq!(inked(&world), [[100, 300], [300, 900]]);
    world.undo_and_wait(A);
    assert_eq!(inked(&world), [[100, 900]]);
}

#[test]
fn a_crop_and_someone_elses_move_leave_a_picture_in_shape() {
    for is_at_once in [true, false] {
        let mut world = World::new();
        world.by(A, |it| add_picture(it, (300.0, 300.0)));
        let id = world.relay.objects()[0].id();
        world.people[B].is_offline = is_at_once;
        world.by(A, |it| {
            it.run(Command::Crop);
            it.drag(&[(405.0, 355.0), (305.0, 355.0)]);
        });
        world.carry(B, id, (0.0, 200.0));
        world.settle();
        assert_eq!(area(&world.stored(id)).round(), kurbo::Rect::new(200.0, 450.0, 300.0, 550.0));
        world.undo_and_wait(A);
        assert_eq!(area(&world.stored(id)).round(), kurbo::Rect::new(200.0, 450.0, 400.0, 550.0));
        assert_eq!(proportions(&world.stored(id)), Some(2.0));
    }
}

#[test]
fn undoing_a_cut_to_a_text_that_someone_has_moved_makes_room_for_it() {
    let mut world = World::new();
    let id = world.by(A, |it| {
        draw(it, Tool::Text, &[(300.0, 300.0)]);
        it.type_on("one\ntwo\nthree");
        it.finish_typing();
        it.editor.selection()[0]
    });
    let whole = area(&world.stored(id));
    world.by(A, |it| {
        it.open_text(id);
        it.set_field("one");
        it.finish_typing();
    });
    world.carry(B, id, (0.0, 100.0));
    world.drop_out(A);
    world.undo(A);
    let shown = area(world.people[A].client.object(id).unwrap());
    assert_eq!(shown.round(), (whole + kurbo::Vec2::new(0.0, 100.0)).round());
}

#[test]
fn typing_in_a_note_does_not_take_it_back_to_where_it_was_opened() {
    let mut world = World::new();
    let id = world.note(A, (300.0, 300.0), "agenda");
    let first = area(&world.stored(id));
    world.carry(A, id, (200.0, 0.0));
    world.by(B, |it| it.open_text(id));
    world.undo_and_wait(A);
    world.by(B, |it| it.type_on(" tea"));
    assert_eq!((area(&world.stored(id)), world.texts()), (first, vec!["agenda tea".into()]));
}

#[test]
fn an_arrow_that_is_undeleted_goes_to_where_its_box_is_now() {
    let mut world = World::new();
    let [left, _, arrow] = world.diagram();
    world.by(A, |it| it.key("ArrowDown"));
    world.undo_and_wait(A);
    world.delete(A, arrow);
    world.carry(B, left, (0.0, 300.0));
    world.undo_and_wait(A);
    assert_eq!(drawing_is_coherent(&world), 2);
}

#[test]
fn an_arrow_follows_both_ends_moved_at_once_and_a_take_back() {
    let mut world = World::new();
    let [left, right, _] = world.diagram();
    world.drop_out(B);
    world.carry(B, left, (0.0, 300.0));
    world.carry(C, right, (200.0, 100.0));
    world.settle();
    assert_eq!(drawing_is_coherent(&world), 2);
    world.carry(C, right, (0.0, 100.0));
    world.take_back(B);
    world.settle();
    assert_eq!((area(&world.stored(left)).center().y, drawing_is_coherent(&world)), (200.0, 2));
}

#[test]
fn an_elbowed_arrow_that_is_dragged_away_keeps_its_bends_through_undo_and_redo() {
    let mut world = World::new();
    let [left, _, arrow] = world.diagram();
    world.by(A, |it| {
        it.run(Command::SetStyle(Property::Route, protocol::board::style::Route::Elbowed as u32))
    });
    world.carry(A, left, (0.0, 150.0));
    let bound = connector::points(&world.stored(arrow));
    let grip = bound[1].midpoint(bound[2]);
    world.by(A, |it| it.drag(&[grip.into(), (grip.x, grip.y + 300.0)]));
    let free = connector::points(&world.stored(arrow));
    assert_eq!(
        (bound.len(), free.len(), connector::targets(&world.stored(arrow))),
        (4, 4, [None; 2])
    );
    world.undo_and_wait(A);
    assert_eq!(connector::points(&world.stored(arrow)), bound);
    world.redo(A);
    world.settle();
    assert_eq!(connector::points(&world.stored(arrow)), free);
}

#[test]
fn a_frame_across_an_arrow_or_half_a_group_tears_neither() {
    let mut world = World::new();
    let [left, right, _] = world.diagram();
    let halves = [(400.0, 400.0), (800.0, 400.0)].map(|at| world.make(A, Tool::Ellipse, &[at]));
    world.by(A, |it| {
        it.select(&halves);
        it.run(Command::Group);
    });
    let frame = world.make(A, Tool::Frame, &[(300.0, 50.0), (500.0, 500.0)]);
    for nudged in [left, halves[0]] {
        world.by(A, |it| {
            it.select(&[nudged]);
            it.key("ArrowDown");
        });
    }
    let before = [left, right, halves[0], halves[1]].map(|id| area(&world.stored(id)));
    world.carry(A, frame, (0.0, 200.0));
    assert_eq!([left, right, halves[0], halves[1]].map(|id| area(&world.stored(id))), before);
    assert_eq!(drawing_is_coherent(&world), 2);
}

#[test]
fn a_frame_takes_along_what_is_inside_it_however_that_came_about() {
    const ROUND_IT: [At; 2] = [(150.0, 150.0), (450.0, 450.0)];
    let ways: [fn(&mut World) -> ObjectId; 3] = [
        |world| {
            let first = world.make(A, Tool::Frame, &ROUND_IT);
            world.delete(A, first);
            world.make(A, Tool::Frame, &ROUND_IT)
        },
        |world| {
            world.make(A, Tool::Frame, &ROUND_IT);
            world.make(A, Tool::Frame, &[(100.0, 100.0), (500.0, 500.0)])
        },
        |world| {
            let frame = world.make(A, Tool::Frame, &[(550.0, 150.0), (850.0, 450.0)]);
            world.carry(A, frame, (-400.0, 0.0));
            frame
        },
    ];
    for way in ways {
        let mut world = World::new();
        world.note(B, (300.0, 300.0), "inside");
        let frame = way(&mut world);
        let tops =
            |world: &World| Vec::from_iter(world.relay.objects().iter().map(|it| area(it).y0));
        let expected = Vec::from_iter(tops(&world).iter().map(|top| top + 100.0));
        world.carry(A, frame, (0.0, 100.0));
        assert_eq!(tops(&world), expected);
    }
}

#[test]
fn a_frames_duplicate_takes_its_own_contents_and_leaves_the_originals() {
    let mut world = World::new();
    let frame = world.make(A, Tool::Frame, &[(550.0, 100.0), (950.0, 500.0)]);
    let note = world.note(B, (300.0, 300.0), "inside");
    world.carry(A, frame, (-450.0, 0.0));
    world.by(A, |it| it.run(Command::Duplicate));
    let copy = world.relay.objects().into_iter().rfind(|it| it.get() == Some(Kind::Frame)).unwrap();
    let before = area(&world.stored(note));
    world.carry(A, copy.id(), (450.0, 0.0));
    let right = world.relay.objects().iter().filter(|it| area(it).x0 > 500.0).count();
    assert_eq!((area(&world.stored(note)), right), (before, 2));
}

#[test]
fn cutting_a_frame_leaves_a_locked_picture_and_a_pasted_copy_is_unlocked() {
    let mut world = World::new();
    world.by(A, |it| add_picture(it, (300.0, 300.0)));
    world.by(A, |it| it.run(Command::ToggleLock));
    let picture = world.relay.objects()[0].id();
    assert!(world.by(A, |it| !it.editor.can_cut(&it.client)));
    world.make(A, Tool::Frame, &[(150.0, 150.0), (450.0, 450.0)]);
    let copied = world.by(A, |it| it.editor.copy(&it.client));
    world.by(A, |it| it.with(Editor::cut));
    assert_eq!(Vec::from_iter(world.relay.objects().iter().map(Object::id)), [picture]);
    world.by(A, |it| it.with(|editor, client, now| editor.paste(client, now, &copied, None)));
    assert!(world.by(A, |it| it.editor.selection().len() == 2
        && !it.editor.has_locked_selection(&it.client)));
}

#[test]
fn an_import_lands_clear_of_drawings_that_are_out_of_view() {
    let mut world = World::new();
    let wall = |it: &mut Person, x: f64, width| {
        Change::create(
            it.client.new_id(),
            Kind::Rectangle,
            &Placement::upright(x, 300.0, width, 200.0, 2.0),
        )
    };
    world.by(A, |it| {
        let row = (0..60).map(|step| wall(it, f64::from(step) * 400.0, 300.0)).collect();
        it.client.commit(row).unwrap();
    });
    let file = vec![wall(&mut world.people[B], 0.0, 900.0)];
    let id = file[0].id();
    world.by(B, |it| {
        it.with(|editor, client, now| editor.import(client, now, file, Landing::Clear(None)))
    });
    world.settle();
    let place = area(&world.stored(id));
    assert_eq!(world.relay.objects().iter().filter(|it| area(it).overlaps(place)).count(), 1);
}

#[test]
fn taking_back_a_second_vandal_does_not_bring_back_the_first_ones_work() {
    let mut world = World::new();
    let good = world.note(A, (300.0, 300.0), "agenda");
    world.add_words(B, good, " rude");
    world.note(B, (600.0, 300.0), "ruder");
    world.by(C, |it| it.run(Command::SelectAll));
    world.by(C, |it| it.run(Command::Delete));
    world.take_back(B);
    world.settle();
    assert!(world.texts().is_empty());
    world.take_back(C);
    world.settle();
    assert_eq!(world.texts(), ["agenda"]);
}

#[test]
fn an_owner_link_that_is_pasted_into_a_text_becomes_the_view_link() {
    let mut world = World::new();
    let keys = crate::relay::KEYS;
    world.people[A] = Person::new("Ann", keys.owner, world.now);
    world.settle();
    world.note(A, (300.0, 300.0), &format!("Join: #key={}", keys.owner));
    assert_eq!(world.texts(), [format!("Join: #key={}", keys.view)]);
}

#[test]
fn a_label_that_was_undone_takes_nobody_elses_words_with_it() {
    for late in [A, B] {
        let mut world = World::new();
        let id = world.make(C, Tool::Rectangle, &[(300.0, 300.0)]);
        [A, B].into_iter().for_each(|who| world.drop_out(who));
        world.add_words(B, id, "theirs");
        world.add_words(A, id, "mine");
        world.undo(A);
        world.people[A + B - late].is_offline = false;
        world.pass(1000);
        world.settle();
        assert_eq!(world.texts(), ["theirs"]);
    }
}

#[test]
fn redoing_and_undoing_again_takes_no_work_that_came_during_the_first_undo() {
    for waits in [false, true] {
        let mut world = World::new();
        let id = world.make(A, Tool::Rectangle, &[(300.0, 300.0)]);
        world.drop_out(A);
        world.carry(B, id, (50.0, 50.0));
        world.undo(A);
        world.people[A].is_offline = !waits;
        world.pass(1000);
        world.redo(A);
        world.settle();
        world.undo_and_wait(A);
        assert!(world.stored(id).cell().is_some());
    }
}

#[test]
fn taking_back_whoever_undeleted_a_note_leaves_what_others_then_wrote_in_it() {
    let mut world = World::new();
    let id = world.note(A, (300.0, 300.0), "agenda");
    world.by(C, |it| it.open_text(id));
    world.drop_out(C);
    world.pass(5000);
    world.delete(B, id);
    world.settle();
    world.by(C, |it| it.type_on(" cat"));
    world.by(C, Person::finish_typing);
    world.add_words(A, id, " ann");
    world.take_back(C);
    world.settle();
    assert_eq!(world.texts(), ["agenda cat ann"]);
}
