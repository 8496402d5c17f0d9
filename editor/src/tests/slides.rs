use super::relay::{Relay, deliver};
use super::*;
use drawing::slides;
use protocol::board::{BlobId, OwnerLocked, ParentFrame};
use protocol::session::{Facts, Role, ToClient};

impl Person {
    fn deck(&self) -> Vec<ObjectId> {
        slides::in_order(&self.objects()).into_iter().map(Object::id).collect()
    }

    fn slide(&mut self, relay: &mut Relay, command: SlideCommand) {
        self.run(Command::Slide(command));
        relay.serve(self);
    }
}

fn admit(relay: &mut Relay, name: &str, role: Role) -> Person {
    let mut person = relay.admit(name);
    let facts = Facts { role, may_write: true, ..Facts::default() };
    deliver(&mut person, &ToClient::Facts { facts });
    person
}

/// Two frames in a column, the first with a box on it.
fn two_slides(ann: &mut Person) -> [ObjectId; 3] {
    let frames = [100.0, 400.0].map(|top| {
        ann.holding(MOD, |it| it.make(Tool::Frame, &[(100.0, top), (400.0, top + 200.0)]))
    });
    [frames[0], frames[1], ann.box_at((150.0, 150.0))]
}

#[test]
fn a_blank_page_avoids_what_only_the_relay_knows_of_and_is_one_undo_step() {
    let mut relay = Relay::default();
    let [mut ann, mut bob] = ["Ann", "Bob"].map(|name| admit(&mut relay, name, Role::Edit));
    let [first, second, _] = two_slides(&mut ann);
    bob.box_at((500.0, 150.0));
    relay.serve(&mut bob);
    let id = ann.client.new_id();
    ann.slide(&mut relay, SlideCommand::AddBlank { deck: ann.deck(), after: Some(first), id });
    assert_eq!((ann.deck(), ann.area(id)), (vec![first, id, second], [760, 100, 1060, 300]));
    ann.slide(&mut relay, SlideCommand::Move { deck: ann.deck(), slide: first, to: 2 });
    assert_eq!(ann.deck(), [id, second, first]);
    ann.run(Command::Undo);
    ann.run(Command::Undo);
    assert_eq!(ann.deck(), [first, second]);
}

#[test]
fn deleting_a_slide_takes_what_is_on_it_though_that_was_never_in_view() {
    let mut relay = Relay::default();
    let [mut ann, mut bob] = ["Ann", "Bob"].map(|name| admit(&mut relay, name, Role::Edit));
    let [first, second, on_it] = two_slides(&mut ann);
    let beside = ann.box_at((500.0, 150.0));
    relay.serve(&mut ann);
    relay.send(&mut bob, &[first]);
    bob.slide(&mut relay, SlideCommand::Delete(first));
    let stays = [first, on_it, second, beside].map(|id| relay.object(id).bounds().is_some());
    assert_eq!(stays, [false, false, true, true]);
}

#[test]
fn an_editor_is_offered_nothing_that_would_change_a_slide_that_the_owner_locked() {
    let mut relay = Relay::default();
    let (mut ann, mut bob) =
        (admit(&mut relay, "Ann", Role::Owner), admit(&mut relay, "Bob", Role::Edit));
    let ids @ [first, second, on_it] = two_slides(&mut ann);
    ann.slide(&mut relay, SlideCommand::ToggleLock(first));
    relay.send(&mut bob, &ids);
    let locked = [first, on_it].map(|id| relay.object(id).clone());
    bob.select(&[first]);
    let moving = SlideCommand::Move { deck: bob.deck(), slide: second, to: 0 };
    let slide_commands = [moving, SlideCommand::Delete(first), SlideCommand::ToggleLock(first)];
    for command in slide_commands.map(Command::Slide).into_iter().chain([Command::ToggleLock]) {
        assert!(!bob.editor.can(&bob.client, &command), "{command:?}");
    }
    // A frame that is drawn round it neither takes it in nor takes it along.
    let around = bob.make(Tool::Frame, &[(30.0, 30.0), (700.0, 700.0)]);
    bob.key("ArrowDown");
    bob.slide(&mut relay, SlideCommand::ToggleLock(around));
    assert_eq!([first, on_it].map(|id| relay.object(id).clone()), locked);
    assert_eq!(bob.get::<OwnerLocked>(around), None);
}

#[test]
fn selected_pictures_become_slides_and_a_frame_can_stop_being_one() {
    let (mut ann, mut relay) = (Person::new(), Relay::default());
    let pictures = [b"a", b"b"].map(|file| (BlobId::of(file), Size::new(160.0, 90.0)));
    ann.editor.add_images(&mut ann.client, ann.now, &pictures, None);
    let pictures = ann.ids();
    ann.slide(&mut relay, SlideCommand::FramePictures);
    let frames =
        Vec::from_iter(pictures.iter().filter_map(|&id| ann.get(id).map(|ParentFrame(it)| it)));
    assert_eq!((frames.len(), &frames), (2, &ann.deck()));
    ann.select(&frames[..1]);
    ann.slide(&mut relay, SlideCommand::SetIsSlide(false));
    assert_eq!(ann.deck(), frames[1..]);
}
