//! What people do at random: draw, add pictures, teach, and look after their boards.

use crate::browser::screen_at;
use crate::editing::{moved, note};
use crate::rules::LARGE_IMAGE;
use crate::world::{BOARD, CLASS, KEYS, World};
use bytes::Bytes;
use protocol::board::style::{Color, StrokeColor};
use protocol::board::{BlobId, Change, Image, Kind, Object, Path, PathPoint, Text, ZOrder};
use protocol::session::{InkStyle, Role, lesson};

impl World {
    pub fn work(&mut self, browser: usize) {
        let mut rng = self.rng.fork();
        let client = self.client(browser);
        let in_view: Vec<_> = client.objects_in(client.viewport()).into_iter().cloned().collect();
        let (left, top) = (client.viewport().left(), client.viewport().top());
        let (x, y) = ((left + rng.i64(0..1200)) as f64, (top + rng.i64(0..800)) as f64);
        let change = match (rng.u8(..16), rng.choice(&in_view)) {
            (0, _) => {
                let screen = screen_at(rng.i64(-1..3) * 900, 0);
                return client.look_at(screen.grown(rng.i64(0..2) * 1500));
            }
            (1, _) => return drop(client.undo()),
            (2, _) => return drop(client.redo()),
            (3, object) => return client.claim(&Vec::from_iter(object.map(Object::id))),
            (4, Some(object)) => Change::delete(object.id()),
            (5 | 6, Some(object)) => moved(object, rng.i64(-1500..1500) as f64),
            (7, Some(object)) => Change::new(object.id()).set(&StrokeColor(Color(rng.u32(..)))),
            (8, Some(object)) => Change::new(object.id()).set(&Text::new(rng.u32(..).to_string())),
            (9 | 10, _) => return self.use_the_pen(browser, x, y),
            (11, _) => return self.add_picture(browser, rng.u8(..4), x, y),
            (12, _) => match in_view.iter().find_map(|o| Some((o.id(), o.get::<Image>()?))) {
                // A copy needs no upload.
                Some((_, image)) if rng.bool() => note(client.new_id(), x, y, 60.0).set(&image),
                Some((id, _)) => Change::delete(id),
                None => return,
            },
            _ => note(client.new_id(), x, y, f64::from(10 << rng.u8(..9))),
        };
        let (id, is_new) = (change.id(), change.preview().cell().is_some());
        if self.commit_if_allowed(browser, change) && is_new {
            let made = self.client(browser).object(id).unwrap().get_or_default::<ZOrder>();
            let is_on_top = in_view.iter().all(|under| under.get_or_default::<ZOrder>() < made);
            self.require(is_on_top, "something new went under what was there");
        }
    }

    fn commit_if_allowed(&mut self, browser: usize, change: Change) -> bool {
        let client = self.client(browser);
        client.may_write() && client.commit(vec![change]).map(|()| true).unwrap()
    }

    /// Starts a stroke, or finishes the one that is under the pen.
    fn use_the_pen(&mut self, browser: usize, x: f64, y: f64) {
        let points = [0.0, 9.0].map(|step| PathPoint { x: x + step, y, pressure: None });
        if let Some(id) = self.browsers[browser].stroke.take() {
            let (path, placement) = Path::place(&points, 0.1, 2.0);
            self.client(browser).end_ink(false);
            self.commit_if_allowed(
                browser,
                Change::create(id, Kind::Stroke, &placement).set(&path),
            );
        } else {
            let id = self.client(browser).new_id();
            self.client(browser).ink(id, InkStyle::default(), &points);
            self.watch.ink.insert(id.tail(), self.browsers[browser].board());
            self.browsers[browser].stroke = Some(id);
        }
    }

    /// There are few files, so that people often add one that someone else is purging.
    pub fn add_picture(&mut self, browser: usize, file: u8, x: f64, y: f64) {
        self.add_image(browser, vec![file; if file == 0 { LARGE_IMAGE } else { 300 }].into(), x, y);
    }

    pub fn add_image(&mut self, browser: usize, file: Bytes, x: f64, y: f64) {
        let (blob, id) = (BlobId::of(&file), self.client(browser).new_id());
        if self.commit_if_allowed(browser, note(id, x, y, 60.0).set(&Image { blob, crop: None })) {
            self.client(browser).await_blob(blob);
            self.browsers[browser].uploads.push_back(file);
        }
    }

    /// Someone in the class does something with the lesson. The first of them is its owner.
    pub fn take_part(&mut self, class: &[usize]) {
        let (someone, on) = (*self.rng.choice(class).unwrap(), self.rng.u8(..3) == 0);
        let person = self.client(someone).person();
        let order = match self.rng.u8(..17) {
            0 => return self.client(someone).raise_hand(!on),
            11 => {
                let leader = *self.rng.choice(class).unwrap();
                let seat = self.client(leader).seat().filter(|_| leader != someone);
                return self.client(someone).follow(seat);
            }
            12 => lesson::LessonCommand::LowerHand { of: (!on).then_some(person) },
            13 => return self.client(someone).rename(if on { "Ada" } else { "Grace" }),
            14..17 => return self.drop_out(someone, on),
            1 => return self.client(someone).present(!on),
            2 => return self.client(someone).press_buzzer(),
            3 => lesson::LessonCommand::OpenBuzzer { question: "Who?".into() },
            4 | 5 => lesson::LessonCommand::GivePen { to: (!on).then_some(person) },
            6 => lesson::LessonCommand::ReadOnly { on },
            7 => lesson::LessonCommand::Door { closed: on },
            8 => lesson::LessonCommand::Seats { limit: on.then_some(2) },
            9 => lesson::LessonCommand::Remove { person },
            _ => lesson::LessonCommand::Readmit { person },
        };
        if self.give_order(class[0], order) {
            self.reach("an order in a lesson");
        }
    }

    fn drop_out(&mut self, browser: usize, reloads: bool) {
        let lesson = self.client(browser).lesson();
        if lesson.presenting || lesson.hand_raised || lesson.followed.is_some() {
            self.reach("a drop in the middle of a part in a lesson");
        }
        let duration = self.rng.u64(..1000);
        self.disconnect(browser, duration);
        if reloads {
            self.browsers[browser].reload(self.now);
        }
    }

    /// An owner purges, deletes or replaces something, or someone new comes by an old or a new link.
    pub fn administer(&mut self, class: &mut Vec<usize>) {
        let relay = self.rng.usize(..self.relays.len());
        match self.rng.u8(..12) {
            0..=3 => self.purge_deleted(relay, BOARD),
            4 => self.purge_deleted(relay, CLASS),
            5 => self.delete_scrap(relay),
            6 => self.replace_link(relay, Role::Edit),
            7 => self.replace_link(relay, Role::View),
            8 if self.rng.bool() => self.replace_link(relay, Role::Owner),
            _ => {
                let keys = if self.rng.bool() { KEYS } else { self.requests.class_keys };
                let key = if self.rng.bool() { keys.edit } else { keys.view };
                class.push(self.add_browser_on(CLASS, key, relay));
            }
        }
    }
}
