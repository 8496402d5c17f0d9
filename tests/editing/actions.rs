//! One random thing that a person, their network or the owner does.

use crate::checks::area;
use crate::person::{At, Person};
use crate::world::World;
use drawing::deck::{self, Surroundings};
use editor::{
    Axis, Command, Editor, Input, Modifiers, Property, Restack, Side, SlideCommand, Tool,
};
use fastrand::Rng;
use kurbo::Size;
use protocol::board::{BlobId, Change, Image, Kind, Object, Paper, PdfPage};
use protocol::region::Bounds;
use protocol::session::lesson::LessonCommand;

/// A coarse grid makes presses land on what earlier ones made.
fn spot(rng: &mut Rng) -> At {
    (
        f64::from(rng.u8(1..8)) * 100.0,
        f64::from(rng.u8(1..6)) * 100.0 + f64::from(rng.u8(..2)) * 5.0,
    )
}

/// Mostly one of the latest, so that people get in each other's way.
fn pick(person: &Person, rng: &mut Rng, test: impl Fn(Kind) -> bool) -> Option<Object> {
    let mut objects = person.objects();
    objects.retain(|object| object.get().is_some_and(&test));
    let most = if rng.bool() { 3 } else { usize::MAX };
    rng.choice(Vec::from_iter(objects.into_iter().rev().take(most)))
}

fn takes_words(kind: Kind) -> bool {
    !matches!(kind, Kind::Stroke | Kind::Image | Kind::Page)
}

pub fn add_picture(person: &mut Person, at: At) {
    let picture = [(BlobId::of(b"picture"), Size::new(200.0, 100.0))];
    person.with(|editor, client, now| editor.add_images(client, now, &picture, Some(at.into())));
}

/// Replaces a PDF's page that is in sight, or else adds one.
fn import_pdf(person: &mut Person, at: At, rng: &mut Rng) {
    let image = Image { blob: BlobId::of(&rng.u64(..).to_be_bytes()), crop: None };
    let page = PdfPage { size: [400.0, rng.choice([100.0, 300.0]).unwrap()], ..PdfPage::default() };
    person.with(|editor, client, now| {
        let (seed, extent) = (client.new_id(), Some(Bounds::around(at.0, at.1, at.0, at.1)));
        let [pages, frames] = [Kind::Page, Kind::Frame].map(|kind| {
            let held = client.objects_in(Bounds::EVERYWHERE).into_iter();
            Vec::from_iter(held.filter(|it| it.get() == Some(kind)).cloned())
        });
        let (new, around) = (
            [Change::new(seed).set(&image).set(&page)],
            Surroundings { extent, pages: &pages, frames: &frames },
        );
        let placed =
            deck::replace(&new, &around, seed).unwrap_or_else(|| deck::add(&new, &around, seed));
        editor.place_deck(client, now, placed.changes)
    });
}

pub fn draw(person: &mut Person, tool: Tool, path: &[At]) {
    person.take(tool);
    person.drag(path);
}

pub fn type_something(world: &mut World, who: usize, rng: &mut Rng) {
    let Some(field) = world.people[who].field() else { return };
    let mut words = Vec::from_iter(field.content.split_whitespace().map(String::from));
    let dropped = match rng.u8(..12) {
        0 => 0..words.len(),
        1 => 0..words.len().min(1),
        _ => 0..0,
    };
    world.diary.dropped_words.extend(words.drain(dropped));
    for _ in 0..rng.u8(..12) {
        let at = if rng.u8(..4) == 0 { rng.usize(..=words.len()) } else { words.len() };
        words.insert(at, world.diary.new_word(who, !field.one_line));
    }
    let lines = Vec::from_iter(words.chunks(4).map(|line| line.join(" ")));
    world.act(who, |it| it.set_field(&lines.join(if field.one_line { " " } else { "\n" })));
}

fn make(it: &mut Person, rng: &mut Rng) -> &'static str {
    let (from, to) = (spot(rng), spot(rng));
    match rng.u8(..11) {
        0 if rng.u8(..4) == 0 => import_pdf(it, from, rng),
        0 => add_picture(it, from),
        1..4 => {
            let ends = [(); 2].map(|()| {
                pick(it, rng, |kind| !matches!(kind, Kind::Stroke | Kind::Arrow | Kind::Line))
            });
            let [Some(from), Some(to)] = ends.map(|end| end.map(|end| area(&end).center().into()))
            else {
                return "finds nothing to join";
            };
            draw(it, Tool::Arrow, &[from, to]);
        }
        4 => draw(
            it,
            Tool::Frame,
            &[(from.0 - 130.0, from.1 - 130.0), (from.0 + 270.0, from.1 + 220.0)],
        ),
        5..7 => draw(it, rng.choice([Tool::Note, Tool::Text, Tool::Rectangle]).unwrap(), &[from]),
        _ => draw(it, rng.choice(Tool::ALL).unwrap().0, &[from, spot(rng), to]),
    }
    "makes something"
}

fn change(it: &mut Person, rng: &mut Rng) -> &'static str {
    let Some(object) = pick(it, rng, |_| true) else { return "finds nothing to change" };
    let ids = Vec::from_iter(
        pick(it, rng, |_| true)
            .filter(|_| rng.u8(..4) == 0)
            .iter()
            .chain([&object])
            .map(Object::id),
    );
    let (own, to) = (area(&object), spot(rng));
    it.select(&ids);
    match rng.u8(..20) {
        0..6 => {
            let grip = match connector_middle(&object) {
                Some(middle) => middle,
                None => (own.x0 + 0.3 * own.width(), own.y0),
            };
            it.drag(&[grip, to]);
            "drags something"
        }
        6..9 => {
            if object.get() == Some(Kind::Image) {
                it.run(Command::Crop);
            }
            it.drag(&[
                (own.x1 + 5.0, own.y1 + 5.0),
                (own.x1 - rng.f64() * 60.0, own.y1 - rng.f64() * 40.0),
            ]);
            "resizes or crops something"
        }
        9..11 => {
            it.key(rng.choice(["ArrowLeft", "ArrowDown", ">", "Delete"]).unwrap());
            "presses a key"
        }
        11..14 => {
            if let Some((property, _)) = rng.choice(it.editor.styles(&it.client)) {
                let value = match property {
                    Property::FontSize => rng.u32(12..40),
                    _ => rng.u32(..3),
                };
                it.run(Command::SetStyle(property, value));
            }
            "restyles something"
        }
        14 => {
            let copied = it.editor.copy(&it.client);
            if rng.bool() {
                it.with(Editor::cut);
            }
            it.with(|editor, client, now| editor.paste(client, now, &copied, Some(to.into())));
            "pastes"
        }
        15 => {
            it.take(Tool::Eraser);
            it.run(Command::SetStyle(Property::EraseParts, u32::from(rng.u8(..4) > 0)));
            it.drag(&[
                (own.x0 - 20.0, own.center().y),
                (own.x1 + 20.0, own.y0 + rng.f64() * own.height()),
            ]);
            "erases"
        }
        _ => {
            let commands = [
                Command::Delete,
                Command::Group,
                Command::Ungroup,
                Command::Duplicate,
                Command::ToggleLock,
                Command::Connect,
                Command::Slide(slide_command(it, rng)),
                Command::Flip(Axis::Vertical),
                Command::Align(Axis::Horizontal, Side::Middle),
                Command::Restack(Restack::Forward),
            ];
            it.run(rng.choice(commands).unwrap());
            "runs a command"
        }
    }
}

fn slide_command(it: &mut Person, rng: &mut Rng) -> SlideCommand {
    let deck = Vec::from_iter(drawing::slides::in_order(&it.objects()).into_iter().map(Object::id));
    let Some(&slide) = rng.choice(&deck) else { return SlideCommand::FramePictures };
    match rng.u8(..8) {
        0 => SlideCommand::Move { to: rng.usize(..deck.len()), deck, slide },
        1 => SlideCommand::AddBlank { deck, after: Some(slide), id: it.client.new_id() },
        2 => SlideCommand::ToggleSkipped(slide),
        3 => SlideCommand::ToggleLock(slide),
        4 => SlideCommand::SetPaper(slide, rng.bool().then(Paper::default)),
        5 => SlideCommand::SetIsSlide(rng.bool()),
        6 => SlideCommand::SetClips(rng.bool()),
        _ => SlideCommand::FramePictures,
    }
}

fn connector_middle(object: &Object) -> Option<At> {
    let points = drawing::connector::points(object);
    Some(points.first()?.midpoint(*points.get(1)?).into())
}

/// Something for people to get in each other's way over.
pub fn set_the_scene(world: &mut World, rng: &mut Rng) {
    let (from, to) = ((200.0, 200.0), (600.0, 300.0));
    world.act(0, |it| draw(it, Tool::Rectangle, &[from]));
    world.act(1, |it| draw(it, Tool::Note, &[to]));
    type_something(world, 1, rng);
    world.act(2, |it| draw(it, Tool::Pen, &[(100.0, 500.0), (400.0, 420.0), (700.0, 500.0)]));
    world.act(2, |it| add_picture(it, (400.0, 100.0)));
    world.pass(1500);
    world.act(rng.usize(..3), |it| draw(it, Tool::Arrow, &[from, to]));
}

/// Says what it was.
pub fn act(world: &mut World, who: usize, rng: &mut Rng) -> &'static str {
    if world.people[who].field().is_some() && rng.u8(..4) > 0 {
        type_something(world, who, rng);
        return "types";
    }
    let mut rarely = || rng.u8(..12) == 0;
    world.people[who].held = Modifiers { shift: rarely(), alt: rarely(), command: rarely() };
    world.people[who].look_home();
    let choice = rng.u8(..100);
    if choice < 50 {
        // Apart from what follows, so that the diary sees the words before they can be deleted.
        world.act(who, |it| it.take(Tool::Select));
    }
    match choice {
        0..20 => world.act(who, |it| make(it, rng)),
        20..50 => world.act(who, |it| change(it, rng)),
        50..62 => {
            let target = pick(&world.people[who], rng, takes_words);
            target.iter().for_each(|object| world.act(who, |it| it.open_text(object.id())));
            type_something(world, who, rng);
            "opens a text"
        }
        62..74 => {
            (0..rng.u8(1..4)).for_each(|_| world.undo(who));
            "undoes"
        }
        74..78 => {
            world.redo(who);
            "redoes"
        }
        78..82 => {
            let input =
                rng.choice([Input::PointerDown, Input::PointerMove, Input::PointerUp]).unwrap();
            world.act(who, |it| it.point(input, spot(rng)));
            "moves the pointer"
        }
        82..91 => {
            let person = &mut world.people[who];
            person.is_offline = !person.is_offline && rng.bool();
            if person.is_offline { "drops out" } else { "is online" }
        }
        91..93 => {
            world.reload(who);
            "reloads"
        }
        93..95 => {
            world.people[who].look_at((1e5, 1e5));
            "looks far away"
        }
        95..98 => {
            world.order(LessonCommand::ReadOnly { on: rng.u8(..3) == 0 });
            "may be held to reading"
        }
        98 => {
            world.order(LessonCommand::GivePen {
                to: rng.bool().then(|| world.people[who].client.person()),
            });
            "may get or lose the pen"
        }
        _ if rng.bool() => {
            world.take_back(who);
            "has their changes taken back"
        }
        _ => "waits",
    }
}
