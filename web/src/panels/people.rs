//! Who is here: a few faces in the top bar, and a list from which to follow anyone.

use crate::app::{App, Board, Panel, changed};
use crate::browser::{dom, elements};
use crate::device::person;
use crate::widgets::{avatar, popup};
use catalogue::{grouped, tr};
use client::Client;
use drawing::geometry::rect_of;
use editor::Command;
use protocol::board::PersonId;
use protocol::session::{Member, Role, Seat};
use web_sys::Event;

elements! {
    open_people, own_name: Input, people, people_count, people_list, people_rest,
    person_template: Template,
}

const MAX_FACES: usize = 3;

/// A member without their viewport, which changes too often to redraw the list for.
#[derive(Clone, PartialEq)]
struct Listed {
    seat: Seat,
    person: PersonId,
    name: String,
    role: Role,
    is_self: bool,
}

#[derive(Default)]
pub struct People {
    shown: Option<(u32, Vec<Listed>)>,
}

pub fn mount(app: App) -> People {
    UI.look_up();
    UI.own_name.set_value(&person::own_name());
    app.on(&UI.own_name, "change", |app, _: Event| {
        person::set_own_name(&UI.own_name.value());
        UI.own_name.set_value(&person::own_name());
        app.with(|board| board.client.rename(&UI.own_name.value()));
    });
    app.on(&UI.people_list, "click", |app, event: Event| {
        let row = dom::closest(&event, "button[data-seat]");
        if let Some(seat) = row.and_then(|row| row.get_attribute("data-seat")?.parse().ok()) {
            popup::close(&UI.people);
            app.with(|board| go_to_person(board, Seat(seat)));
        }
    });
    People::default()
}

fn go_to_person(board: &mut Board, seat: Seat) {
    let Some(member) = board.client.roster().1.iter().find(|member| member.seat == seat) else {
        return;
    };
    let (theirs, window) = (rect_of(member.viewport), board.editor.camera().size());
    let zoom = (window.width / theirs.width()).min(window.height / theirs.height());
    board.run(Command::GlideTo { centre: theirs.center(), zoom });
    board.client.follow(Some(seat));
}

/// This person first, even while the relay's sample leaves them out or there is no relay.
fn everyone(client: &Client) -> Vec<Listed> {
    let own = Listed {
        seat: client.seat().unwrap_or_default(),
        person: client.person(),
        name: client.config().name.clone(),
        role: client.facts().map_or(Role::Edit, |facts| facts.role),
        is_self: true,
    };
    // Someone with two tabs, or a projector, is one person. The sample has their best role first.
    let mut people = vec![own];
    for &Member { seat, person, ref name, role, .. } in client.roster().1 {
        if people.iter().all(|listed| listed.person != person) {
            people.push(Listed { seat, person, name: name.clone(), role, is_self: false });
        }
    }
    people
}

impl Panel for People {
    fn refresh(&mut self, board: &mut Board) {
        let people = everyone(&board.client);
        let count = board.client.roster().0.max(people.len() as u32);
        if changed(&mut self.shown, (count, people))
            && let Some((_, people)) = &self.shown
        {
            draw_faces(count.into(), people);
            draw_list(count.into(), people);
        }
    }
}

fn draw_faces(count: u64, people: &[Listed]) {
    dom::clear(&UI.open_people);
    let faces = if count > MAX_FACES as u64 { MAX_FACES - 1 } else { MAX_FACES }.min(people.len());
    for listed in &people[..faces] {
        avatar::draw(&dom::append(&UI.open_people, "span", "avatar"), listed.person, &listed.name);
    }
    if count > faces as u64 {
        let rest = format!("+{}", grouped(count - faces as u64));
        dom::set_attribute(
            &dom::append(&UI.open_people, "span", "avatar rest"),
            "data-initials",
            &rest,
        );
    }
    let summary = tr!("people-count", count);
    dom::set_attribute(&UI.open_people, "aria-label", &summary);
    dom::set_text(&UI.people_count, &summary);
}

fn draw_list(count: u64, people: &[Listed]) {
    let rows = dom::rows(&UI.people_list, &UI.person_template, people.len());
    for (row, listed) in rows.into_iter().zip(people) {
        let button = dom::find(&row, "button");
        let role = match listed.role {
            _ if listed.is_self => tr!("you"),
            Role::Owner => tr!("owner"),
            Role::Edit => String::new(),
            Role::View => tr!("viewing"),
        };
        avatar::draw(&dom::find(&row, ".avatar"), listed.person, &listed.name);
        dom::set_text(&dom::find(&row, ".name"), &listed.name);
        dom::set_text(&dom::find(&row, "small"), &role);
        dom::set_attribute(&button, "data-seat", &listed.seat.0.to_string());
        let tip = if listed.is_self { String::new() } else { tr!("follow-their-view") };
        dom::set_attribute(&button, "title", &tip);
        dom::set_flag(&button, "disabled", listed.is_self);
    }
    let unlisted = count - people.len() as u64;
    dom::set_text(&UI.people_rest, &tr!("people-more", count = unlisted));
    dom::set_shown(&UI.people_rest, unlisted > 0);
}
