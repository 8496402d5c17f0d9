//! A lesson outlasts each way of losing a connection for a moment.

use crate::browser::{Browser, screen_at};
use crate::lessons::{FAR, NEAR, TEACHER};
use crate::world::{BOARD, KEYS, World};
use protocol::board::Millis;
use protocol::session::Refusal;
use protocol::session::lesson::LessonCommand;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Break {
    Drop,
    Reload,
    /// The page gives up on a connection that its relay still believes in.
    Stall,
    Move,
    /// The page's relay crashes, and stays down until the page has moved.
    Failover,
}

const BREAKS: [Break; 5] = [Break::Drop, Break::Reload, Break::Stall, Break::Move, Break::Failover];

/// Runs a test once for each break in a cluster, and for those that one relay can have.
fn for_each_break(test: impl Fn(World, Break)) {
    for how in BREAKS {
        println!("{how:?} in a cluster");
        test(World::class(KEYS.view), how);
    }
    for how in [Break::Drop, Break::Reload, Break::Stall] {
        println!("{how:?} on one relay");
        let mut world = World::new(0, 1);
        for key in [KEYS.owner, KEYS.view, KEYS.view] {
            world.add_browser(key, 0);
        }
        world.pass();
        test(world, how);
    }
}

impl World {
    fn interrupt(&mut self, browser: usize, how: Break, duration: Millis) {
        let relay = self.browsers[browser].relay;
        if how == Break::Stall {
            self.browsers[browser].wire = None;
        }
        self.disconnect(browser, duration);
        match how {
            Break::Drop | Break::Stall => {}
            Break::Reload => self.browsers[browser].reload(self.now),
            Break::Move => self.browsers[browser].relay = 1 - relay,
            Break::Failover => {
                self.relays[relay].process = None;
                self.browsers[browser].relay = 1 - relay;
            }
        }
    }

    /// Has the teacher give an order, with no wait for those who are away.
    fn order_meanwhile(&mut self, order: LessonCommand) {
        assert!(self.give_order(TEACHER, order));
        self.run_for(300);
    }

    fn recover(&mut self) {
        self.run_for(6000);
        self.heal();
        self.pass();
    }

    fn presenter(&mut self, browser: usize) -> Option<String> {
        self.lesson(browser).presenter.clone().map(|(_, who)| who.name)
    }

    fn hands(&mut self) -> Vec<String> {
        self.roll().into_iter().filter(|row| row.1).map(|row| row.0).collect()
    }
}

#[test]
fn the_class_is_never_without_its_presenter() {
    for_each_break(|mut world, how| {
        world.client(TEACHER).focus_on(Some(screen_at(9000, 0)));
        world.client(TEACHER).present(true);
        world.pass();
        world.interrupt(TEACHER, how, 2000);
        let mut was_waited_for = false;
        for _ in 0..1500 {
            world.run_for(4);
            assert_eq!(world.presenter(FAR).as_deref(), Some("Person 0"));
            assert_eq!(world.lesson(FAR).presenters_view, Some(screen_at(9000, 0)));
            was_waited_for |= world.lesson(FAR).presenter_is_away;
        }
        assert_eq!(was_waited_for, how != Break::Stall);
        assert!(world.lesson(TEACHER).presenting && !world.lesson(FAR).presenter_is_away);

        world.client(TEACHER).present(false);
        world.run_for(500);
        assert_eq!(world.presenter(FAR), None, "the old seat still presents");
    });
}

#[test]
fn a_presenter_who_comes_back_does_not_take_over_from_the_next() {
    for_each_break(|mut world, how| {
        let to = Some(world.person(FAR));
        world.order(LessonCommand::GivePen { to });
        world.client(FAR).present(true);
        world.pass();
        world.interrupt(FAR, how, 1000);
        world.client(TEACHER).present(true);
        world.recover();
        assert_eq!(world.presenter(NEAR).as_deref(), Some("Person 0"));
        assert!(!world.lesson(FAR).presenting);
    });
}

#[test]
fn a_follower_stays_with_someone_who_comes_back_and_after_coming_back() {
    for_each_break(|mut world, how| {
        let seat = world.client(FAR).seat();
        world.client(NEAR).follow(seat);
        world.pass();
        // The second time, the follower is away as well, and returns last.
        for (x, both) in [(7000, false), (14_000, true)] {
            world.interrupt(FAR, how, 200);
            if both {
                world.interrupt(NEAR, Break::Reload, 3000);
            }
            world.recover();
            world.client(FAR).look_at(screen_at(x, 0));
            world.pass();
            let expected = world.client(FAR).seat().zip(Some(Some(screen_at(x, 0))));
            assert_eq!(world.lesson(NEAR).followed, expected);
        }
    });
}

#[test]
fn a_follower_gets_the_view_of_a_leader_who_moved_just_before_their_relay_restarted() {
    let mut times_found = 0;
    for leader_is_later_by in (0..40).step_by(4) {
        let mut world = World::new(0, 1);
        let [leader, follower] = [(); 2].map(|()| world.add_browser(KEYS.view, 0));
        world.pass();
        let seat = world.client(leader).seat();
        world.client(follower).follow(seat);
        world.pass();
        world.client(leader).look_at(screen_at(7000, 0));
        world.run_for(4);
        world.disconnect(follower, 100);
        world.disconnect(leader, 100 + leader_is_later_by);
        world.start_relay(0);
        world.pass();
        if let Some((_, view)) = world.lesson(follower).followed {
            assert_eq!(view, Some(screen_at(7000, 0)));
            times_found += 1;
        }
    }
    assert!(times_found > 0);
}

#[test]
fn a_hand_keeps_its_place_unless_it_is_lowered_meanwhile() {
    for_each_break(|mut world, how| {
        for student in [FAR, NEAR] {
            world.client(student).raise_hand(true);
            world.pass();
        }
        world.interrupt(FAR, how, 1000);
        for _ in 0..30 {
            world.run_for(100);
            assert_eq!(world.hands(), ["Person 2", "Person 1"]);
        }
        world.recover();
        assert!(world.lesson(FAR).hand_raised && world.lesson(TEACHER).away.is_empty());

        let of = Some(world.person(FAR));
        world.interrupt(FAR, Break::Drop, 1000);
        world.interrupt(NEAR, Break::Drop, 1000);
        world.client(NEAR).raise_hand(false);
        world.order_meanwhile(LessonCommand::LowerHand { of });
        world.pass();
        assert_eq!(world.hands(), [""; 0]);
        assert!(!world.lesson(FAR).hand_raised && !world.lesson(NEAR).hand_raised);
    });
}

#[test]
fn hands_keep_their_order_when_the_only_relay_restarts() {
    let mut world = World::new(0, 1);
    for key in [KEYS.owner, KEYS.view, KEYS.view] {
        world.add_browser(key, 0);
    }
    for student in [FAR, NEAR] {
        world.client(student).raise_hand(true);
        world.pass();
    }
    world.interrupt(FAR, Break::Drop, 2000);
    world.relays[0].process = None;
    world.start_relay(0);
    world.pass();
    assert_eq!(world.hands(), ["Person 2", "Person 1"]);
}

#[test]
fn neither_a_closing_door_nor_a_lower_limit_locks_out_someone_who_dropped() {
    for_each_break(|mut world, how| {
        world.order(LessonCommand::Seats { limit: Some(1) });
        world.interrupt(FAR, how, 1000);
        world.order_meanwhile(LessonCommand::Door { closed: true });
        world.recover();
        assert_eq!(world.refusal(FAR), None);
        assert_eq!(world.arrive(KEYS.view, 0), Some(Refusal::DoorClosed));
    });
}

#[test]
fn a_seat_is_kept_for_half_a_minute_but_not_for_someone_removed() {
    let mut world = World::class(KEYS.view);
    world.order(LessonCommand::Seats { limit: Some(2) });
    let newcomers_refusal = |world: &mut World| {
        let newcomer = world.add_browser(KEYS.view, 0);
        world.run_for(1000);
        world.refusal(newcomer)
    };
    world.interrupt(FAR, Break::Drop, 600_000);
    assert_eq!(newcomers_refusal(&mut world), Some(Refusal::Full));
    world.run_for(30_000);
    assert_eq!(newcomers_refusal(&mut world), None);

    let person = world.person(NEAR);
    world.interrupt(NEAR, Break::Drop, 600_000);
    world.run_for(100);
    world.order_meanwhile(LessonCommand::Remove { person });
    assert_eq!(newcomers_refusal(&mut world), None);
}

#[test]
fn the_quicker_student_wins_though_their_press_waits_for_a_connection() {
    for_each_break(|mut world, how| {
        world.open_buzzer();
        world.run_for(100);
        world.client(FAR).press_buzzer();
        world.interrupt(FAR, how, 400);
        world.run_for(100);
        world.client(NEAR).press_buzzer();
        world.recover();
        for browser in [TEACHER, NEAR, FAR] {
            assert_eq!(world.winner(browser).as_deref(), Some("Person 2"));
        }
    });
}

#[test]
fn neither_a_reload_nor_a_new_tab_restarts_the_game_clock() {
    for reloads in [true, false] {
        let mut world = World::class(KEYS.view);
        world.open_buzzer();
        world.client(FAR).question_is_on_screen();
        world.run_for(1000);
        world.interrupt(FAR, Break::Reload, 0);
        if !reloads {
            world.browsers[FAR] = Browser::new(BOARD, KEYS.view, FAR as u8, 1, world.now);
        }
        world.run_for(100);
        world.client(FAR).question_is_on_screen();
        world.client(NEAR).press_buzzer();
        let first = world.lesson(NEAR).reaction_ms;
        while world.lesson(FAR).reaction_ms.is_none() {
            world.run_for(200);
            world.client(FAR).press_buzzer();
        }
        assert!(world.lesson(FAR).reaction_ms > first);
        world.recover();
        assert_eq!(world.winner(TEACHER).as_deref(), Some("Person 1"));
    }
}
