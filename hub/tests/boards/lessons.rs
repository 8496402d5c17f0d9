//! Lessons over two relays: the teacher is on the first, and students are on both.

use crate::browser::{Browser, screen_at};
use crate::editing::note;
use crate::world::{BOARD, KEYS, World};
use client::{Lesson, Status};
use protocol::board::{Key, PersonId};
use protocol::session::Refusal;
use protocol::session::lesson::LessonCommand;

pub const TEACHER: usize = 0;
/// On the teacher's relay.
pub const NEAR: usize = 1;
pub const FAR: usize = 2;

impl World {
    pub fn class(key: Key) -> Self {
        Self::new(0, 2).seated(key)
    }

    pub fn seated(self, key: Key) -> Self {
        let mut world = self;
        for (key, relay) in [(KEYS.owner, 0), (key, 0), (key, 1)] {
            world.add_browser(key, relay);
        }
        world.pass();
        world
    }

    /// Long enough for anything to reach everyone.
    pub fn pass(&mut self) {
        self.settle();
        self.run_for(1200);
    }

    pub fn order(&mut self, order: LessonCommand) {
        assert!(self.give_order(TEACHER, order));
        self.pass();
    }

    pub fn lesson(&mut self, browser: usize) -> &Lesson {
        self.client(browser).lesson()
    }

    pub fn person(&mut self, browser: usize) -> PersonId {
        self.client(browser).person()
    }

    pub fn refusal(&mut self, browser: usize) -> Option<Refusal> {
        if let Status::Refused(refusal) = self.client(browser).status() {
            Some(refusal)
        } else {
            None
        }
    }

    pub fn arrive(&mut self, key: Key, relay: usize) -> Option<Refusal> {
        let newcomer = self.add_browser(key, relay);
        self.pass();
        self.refusal(newcomer)
    }

    pub fn reload_on(&mut self, browser: usize, relay: usize) {
        self.disconnect(browser, 2000);
        self.browsers[browser].relay = relay;
        self.browsers[browser].reload(self.now);
        self.pass();
    }

    pub fn roll(&mut self) -> Vec<(String, bool)> {
        let people = &self.lesson(TEACHER).roll.people;
        people.iter().map(|listed| (listed.who.name.clone(), listed.hand_raised)).collect()
    }

    pub fn open_buzzer(&mut self) {
        self.give_order(TEACHER, LessonCommand::OpenBuzzer { question: "2 + 2?".into() });
        self.run_for(100);
    }

    pub fn winner(&mut self, browser: usize) -> Option<String> {
        let buzzer = self.lesson(browser).buzzer.as_ref().filter(|buzzer| buzzer.decided)?;
        Some(buzzer.quickest[0].who.name.clone())
    }
}

#[test]
fn hands_queue_across_relays_and_outlast_a_reconnection() {
    let mut world = World::class(KEYS.view);
    for student in [FAR, NEAR] {
        world.client(student).raise_hand(true);
        world.pass();
    }
    let named = |rows: [(u8, bool); 3]| rows.map(|(n, hand)| (format!("Person {n}"), hand));
    assert_eq!(world.roll(), named([(2, true), (1, true), (0, false)]));
    assert!(world.lesson(NEAR).roll.people.is_empty(), "only an owner gets the roll");

    world.disconnect(NEAR, 500);
    let far = world.person(FAR);
    world.order(LessonCommand::GivePen { to: Some(far) });
    assert_eq!(world.roll(), named([(1, true), (0, false), (2, false)]));
    assert!(!world.lesson(FAR).hand_raised);
}

#[test]
fn the_pen_beats_read_only_and_work_done_offline_is_kept_when_refused() {
    let mut world = World::class(KEYS.edit);
    world.disconnect(FAR, 3000);
    let id = world.client(FAR).new_id();
    world.client(FAR).commit(vec![note(id, 0.0, 0.0, 50.0)]).unwrap();
    world.order(LessonCommand::ReadOnly { on: true });
    let (work, cause) = world.client(FAR).refused_work().expect("it can be exported");
    assert_eq!((work[0].id(), cause), (id, &Refusal::ReadOnly));
    assert!(world.client(TEACHER).object(id).is_none());

    let writers = |world: &mut World| [TEACHER, NEAR, FAR].map(|b| world.client(b).may_write());
    assert_eq!(writers(&mut world), [true, false, false]);
    for (holder, expected) in [(FAR, [true, false, true]), (NEAR, [true, true, false])] {
        let to = Some(world.person(holder));
        world.order(LessonCommand::GivePen { to });
        world.reload_on(holder, 1);
        assert_eq!(writers(&mut world), expected);
    }
    world.order(LessonCommand::ReadOnly { on: false });
    assert_eq!(writers(&mut world), [true; 3]);
}

#[test]
fn a_student_can_give_no_orders_and_cannot_present() {
    let mut world = World::class(KEYS.edit);
    let (own, other) = (world.person(FAR), world.person(NEAR));
    for order in [
        LessonCommand::GivePen { to: Some(own) },
        LessonCommand::ReadOnly { on: true },
        LessonCommand::Door { closed: true },
        LessonCommand::Seats { limit: Some(1) },
        LessonCommand::Remove { person: other },
        LessonCommand::Search { text: "Person".into() },
        LessonCommand::OpenBuzzer { question: String::new() },
    ] {
        assert!(world.client(FAR).command(order));
    }
    world.client(FAR).present(true);
    world.pass();
    assert_eq!(world.refusal(NEAR), None);
    let lesson = world.lesson(FAR);
    assert_eq!((&lesson.rules, &lesson.roll), (&Default::default(), &Default::default()));
    assert!(lesson.buzzer.is_none() && lesson.presenter.is_none() && !lesson.presenting);
}

#[test]
fn a_closed_door_stops_newcomers_but_not_a_student_who_reloads_on_another_relay() {
    let mut world = World::class(KEYS.view);
    world.order(LessonCommand::Door { closed: true });
    assert_eq!(world.arrive(KEYS.edit, 1), Some(Refusal::DoorClosed));
    assert_eq!(world.arrive(KEYS.owner, 1), None);
    for (student, relay) in [(FAR, 0), (NEAR, 1)] {
        world.reload_on(student, relay);
        assert_eq!(world.refusal(student), None);
    }
    world.order(LessonCommand::Door { closed: false });
    assert_eq!(world.arrive(KEYS.view, 1), None);
}

#[test]
fn two_relays_do_not_both_give_away_the_last_seat() {
    let mut world = World::class(KEYS.view);
    world.order(LessonCommand::Seats { limit: Some(3) });
    let rivals = [0, 1].map(|relay| world.add_browser(KEYS.view, relay));
    world.pass();
    assert!(rivals.iter().all(|&rival| world.client(rival).facts().is_some()), "there was no race");
    let refusals = rivals.map(|rival| world.refusal(rival));
    assert_eq!(Vec::from_iter(refusals.into_iter().flatten()), [Refusal::Full]);
    assert_eq!(world.arrive(KEYS.view, 1), Some(Refusal::Full));

    world.order(LessonCommand::Seats { limit: Some(1) });
    assert_eq!(world.lesson(TEACHER).roll.matches, 4, "a lower limit turns nobody out");
}

#[test]
fn someone_removed_during_a_partition_is_out_when_it_heals_until_let_back_in() {
    let mut world = World::class(KEYS.edit);
    let person = world.person(FAR);
    world.partition(&[0]);
    world.run_for(5000);
    assert_eq!(world.lesson(TEACHER).roll.matches, 2);
    world.give_order(TEACHER, LessonCommand::Remove { person });
    world.heal();
    world.pass();
    assert_eq!(world.refusal(FAR), Some(Refusal::Removed));
    world.reload_on(FAR, 0);
    assert_eq!(world.refusal(FAR), Some(Refusal::Removed));
    assert_eq!(world.lesson(TEACHER).roll.removed[0].person, person);

    world.order(LessonCommand::Readmit { person });
    world.reload_on(FAR, 1);
    assert_eq!(world.refusal(FAR), None);
}

#[test]
fn the_presenters_view_reaches_latecomers_and_survives_the_presenter_changing_relay() {
    let mut world = World::class(KEYS.view);
    world.client(TEACHER).present(true);
    world.client(TEACHER).look_at(screen_at(90_000, 0));
    world.pass();
    world.arrive(KEYS.view, 1);
    for student in [NEAR, FAR, FAR + 1] {
        assert_eq!(world.lesson(student).presenters_view, Some(screen_at(90_000, 0)));
    }
    world.disconnect(TEACHER, 100);
    world.browsers[TEACHER].relay = 1;
    world.client(TEACHER).focus_on(Some(screen_at(5, 5)));
    world.pass();
    assert_eq!(world.lesson(NEAR).presenters_view, Some(screen_at(5, 5)));

    // The pen lets a student take over, and only for as long as they have it.
    let to = Some(world.person(NEAR));
    world.order(LessonCommand::GivePen { to });
    world.client(NEAR).present(true);
    world.pass();
    assert!(!world.lesson(TEACHER).presenting);
    assert_eq!(world.lesson(FAR).presenters_view, Some(screen_at(0, 0)));
    world.order(LessonCommand::GivePen { to: None });
    assert!(world.lesson(FAR).presenter.is_none() && !world.lesson(NEAR).presenting);
}

#[test]
fn anyone_can_be_followed_until_they_leave() {
    let mut world = World::class(KEYS.view);
    let seat = world.client(FAR).seat();
    world.client(NEAR).follow(seat);
    for x in [0, 7000] {
        world.client(FAR).look_at(screen_at(x, 0));
        world.pass();
        assert_eq!(world.lesson(NEAR).followed, seat.zip(Some(Some(screen_at(x, 0)))));
    }
    world.disconnect(FAR, 60_000);
    world.run_for(1000);
    assert!(world.lesson(NEAR).leader_is_away);
    world.run_for(30_000);
    assert_eq!(world.lesson(NEAR).followed, None);
}

#[test]
fn a_silent_student_times_out_and_cannot_win_afterwards() {
    let mut world = World::class(KEYS.view);
    world.open_buzzer();
    world.client(FAR).press_buzzer();
    // What the far student sends now takes five seconds.
    let press = world.client(FAR).poll_transmit().unwrap();
    let (arrives, wire) = (world.now + 5000, world.browsers[FAR].wire.as_mut().unwrap());
    wire.up.push_back((arrives, press));
    world.run_for(500);
    world.client(NEAR).press_buzzer();
    world.run_for(2000);
    assert_eq!(world.winner(TEACHER), None, "the far student might yet have been quicker");
    world.run_for(2000);
    assert_eq!(world.winner(TEACHER).as_deref(), Some("Person 1"));
    world.run_for(2000);
    for browser in [TEACHER, NEAR, FAR] {
        assert_eq!(world.winner(browser).as_deref(), Some("Person 1"));
        assert_eq!(world.lesson(browser).buzzer.as_ref().unwrap().presses, 2);
    }
}

#[test]
fn the_quickest_reaction_wins_whatever_the_links_and_clocks() {
    let mut upsets = 0;
    for seed in crate::seeds(0..20) {
        let mut world = World::class(KEYS.view);
        world.rng = fastrand::Rng::with_seed(seed);
        world.browsers[FAR].clock_error = 1000;
        world.weather.browser_delay = 900;
        world.open_buzzer();
        let quick = world.rng.u64(200..400);
        let mut reactions = [(NEAR, quick), (FAR, quick + 20)];
        if world.rng.bool() {
            (reactions[0].0, reactions[1].0) = (FAR, NEAR);
        }
        let (mut seen_at, mut pressed) = ([None; 3], Vec::new());
        while world.winner(TEACHER).is_none() {
            for (student, reaction) in reactions {
                if world.lesson(student).buzzer.is_some() && !pressed.contains(&student) {
                    world.client(student).question_is_on_screen();
                    if world.now >= *seen_at[student].get_or_insert(world.now) + reaction {
                        world.client(student).press_buzzer();
                        pressed.push(student);
                    }
                }
            }
            world.run_for(4);
            assert!(world.now < 60_000, "no winner was named; replay with SEED={seed}");
        }
        let expected = format!("Person {}", reactions[0].0);
        assert_eq!(world.winner(TEACHER), Some(expected), "replay with SEED={seed}");
        upsets += usize::from(pressed[0] != reactions[0].0);
    }
    assert!(
        upsets > 0,
        "the quicker student always pressed first, so the game clock went untested"
    );
}

#[test]
fn a_lesson_runs_the_same_through_an_edge() {
    let mut world = World::with_edges(0, 1, 1).seated(KEYS.view);
    let to = Some(world.person(FAR));
    world.client(TEACHER).present(true);
    world.order(LessonCommand::GivePen { to });
    world.order(LessonCommand::Door { closed: true });
    assert!(world.client(FAR).may_write() && world.lesson(FAR).presenters_view.is_some());
    assert_eq!(world.arrive(KEYS.view, 1), Some(Refusal::DoorClosed));
    world.reload_on(FAR, 0);
    assert_eq!(world.refusal(FAR), None);

    world.reload_on(FAR, 1);
    world.relays[0].running(world.now).unwrap().hub.purge_board(BOARD).unwrap();
    world.run_for(2000);
    assert_eq!(world.refusal(FAR), Some(Refusal::Purged));
}

#[test]
fn a_claim_that_a_page_sees_lapse_is_free_on_the_relay_too() {
    // Each wait puts the lapse at another point between the relay's ticks.
    for wait in [0, 80, 160] {
        let mut world = World::class(KEYS.edit);
        let id = world.client(FAR).new_id();
        world.client(FAR).commit(vec![note(id, 0.0, 0.0, 50.0)]).unwrap();
        world.settle();
        world.run_for(wait);
        world.client(FAR).claim(&[id]);
        world.run_for(300);
        assert!(world.client(NEAR).claimed_by(id).is_some());

        world.partition(&[0]);
        while world.client(NEAR).claimed_by(id).is_some() {
            world.run_for(4);
        }
        world.client(NEAR).claim(&[id]);
        world.run_for(300);
        assert_eq!(world.client(NEAR).claimed_by(id), None);
    }
}

#[test]
fn someone_let_back_in_passes_a_closed_door() {
    let mut world = World::class(KEYS.view);
    let person = world.person(FAR);
    for order in [
        LessonCommand::Remove { person },
        LessonCommand::Door { closed: true },
        LessonCommand::Readmit { person },
    ] {
        world.order(order);
    }
    world.reload_on(FAR, 1);
    assert_eq!(world.refusal(FAR), None);
    assert_eq!(world.arrive(KEYS.view, 1), Some(Refusal::DoorClosed));
}

#[test]
fn the_pen_follows_its_holders_name() {
    let mut world = World::class(KEYS.view);
    let to = Some(world.person(FAR));
    let holder = |world: &mut World| world.lesson(TEACHER).rules.pen.clone().unwrap().name;
    world.order(LessonCommand::GivePen { to });
    world.client(FAR).rename("Ada");
    world.pass();
    assert_eq!(holder(&mut world), "Ada");

    world.order(LessonCommand::GivePen { to: None });
    world.client(FAR).rename("Grace");
    world.pass();
    world.order(LessonCommand::GivePen { to });
    assert_eq!(holder(&mut world), "Grace");
}

#[test]
fn a_second_tab_is_not_another_person() {
    let mut world = World::class(KEYS.view);
    world.browsers.push(Browser::new(BOARD, KEYS.view, TEACHER as u8, 1, world.now));
    world.pass();
    for browser in [TEACHER, FAR] {
        assert_eq!(world.client(browser).roster().0, 3);
    }
}

#[test]
fn a_refused_title_is_told_to_its_sender() {
    for (key, cause) in [(KEYS.view, "edit link"), (KEYS.edit, "read-only")] {
        let mut world = World::class(key);
        let to = Some(world.person(FAR)).filter(|_| key == KEYS.view);
        world.order(LessonCommand::ReadOnly { on: true });
        world.order(LessonCommand::GivePen { to });
        assert!(!world.client(FAR).facts().unwrap().may_retitle());
        world.client(FAR).retitle("Mine");
        world.pass();
        let told = &world.browsers[FAR].declined;
        assert!(matches!(&told[..], [told] if told.contains(cause)), "{told:?}");
        assert_eq!(world.client(TEACHER).facts().unwrap().title, "Simulated");
    }
}
