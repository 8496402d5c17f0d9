use crate::{Backbone, Config, Error, Event, Events, Order, wait, wait_timeout};
use protocol::custody::{Application, Custody, Request, Settings};
use protocol::group;
use std::time::{Duration, Instant};

/// How often [`Replica::run_for`] looks for something to try again.
const ROUND: Duration = Duration::from_millis(100);

/// How long a new member looks for others before it begins a world of its own, whose first actions
/// would compete with theirs.
const LOOK_AROUND: Duration = Duration::from_secs(1);

/// A [`Custody`] on a backbone of its own: a member of a replicated world.
///
/// The application's methods run on the caller's thread, inside [`advance`](Self::advance) and
/// [`run_for`](Self::run_for). Call one of them at least a few times a second.
///
/// ```
/// use backbone::{Config, Key, MemberId, Replica};
/// use protocol::custody::{Application, Holding, Region, Settings};
/// use std::time::Duration;
///
/// /// Whoever claims it first keeps it.
/// struct Prize(Vec<u8>);
///
/// impl Application for Prize {
///     fn apply(&mut self, _: Region, _: MemberId, name: &[u8]) {
///         if self.0.is_empty() {
///             self.0 = name.into();
///         }
///     }
///     fn save_region(&self, _: Region) -> Vec<u8> {
///         self.0.clone()
///     }
///     fn load_region(&mut self, _: Region, saved: Option<&[u8]>) {
///         self.0 = saved.unwrap_or_default().into();
///     }
/// }
///
/// let mut config = Config::new(Key::generate(), "player");
/// config.address = Some(([127, 0, 0, 1], 0).into());
/// let mut players = Vec::new();
/// for name in ["ada", "bob"] {
///     let mut replica = Replica::start(config.clone(), Settings::new("race"), Prize(Vec::new()))?;
///     replica.custody_mut().watch([Region::ORIGIN]);
///     players.push((name, replica));
/// }
///
/// while players.iter().any(|(_, replica)| replica.custody().application().0.is_empty()) {
///     for (name, replica) in &mut players {
///         replica.run_for(Duration::from_millis(10))?;
///         let custody = replica.custody_mut();
///         if custody.members().len() == 2 && custody.holding(Region::ORIGIN) == Holding::Complete {
///             custody.act(Region::ORIGIN, name.as_bytes())?;
///         }
///     }
/// }
/// assert_eq!(players[0].1.custody().application().0, players[1].1.custody().application().0);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Replica<A> {
    backbone: Backbone,
    events: Events,
    custody: Custody<A>,
    started: Instant,
    has_met_others: bool,
    /// A request for which the backbone had no room.
    refused: Option<Request>,
}

impl<A: Application> Replica<A> {
    /// Starts a backbone, watching nothing. It joins the world as soon as it meets another member,
    /// or after a second alone.
    pub fn start(config: Config, settings: Settings, application: A) -> Result<Self, Error> {
        let (backbone, events) = Backbone::start(config)?;
        let custody = Custody::new(backbone.id(), settings, application);
        Ok(Self {
            backbone,
            events,
            custody,
            started: Instant::now(),
            has_met_others: false,
            refused: None,
        })
    }

    /// For the id and the status, and for groups and messages of the application's own.
    pub fn backbone(&self) -> &Backbone {
        &self.backbone
    }

    /// For the state, and who holds it.
    pub fn custody(&self) -> &Custody<A> {
        &self.custody
    }

    /// For watching and acting.
    pub fn custody_mut(&mut self) -> &mut Custody<A> {
        &mut self.custody
    }

    /// Sends what is waiting, then waits for one event, applies it and returns it. Dropping the
    /// future loses nothing.
    pub async fn advance(&mut self) -> Result<Event, Error> {
        self.custody.handle_time(self.started.elapsed());
        self.flush()?;
        let event = self.events.recv().await.ok_or(Error::Stopped)?;
        match event.clone() {
            Event::Message(message) => self.custody.handle_event(&group::Event::Message(message)),
            Event::Group(view) => self.custody.handle_event(&group::Event::Group(view)),
            Event::Transfer { payload, .. } => _ = self.custody.handle_transfer(&payload),
            Event::View(view) => self.has_met_others |= view.members.len() > 1,
            _ => {}
        }
        self.flush()?;
        Ok(event)
    }

    /// Blocks for this long, such as a game's frame, applying events as they come.
    pub fn run_for(&mut self, time: Duration) -> Result<(), Error> {
        let started = Instant::now();
        loop {
            let left = time.saturating_sub(started.elapsed());
            wait_timeout(left.min(ROUND), self.advance()).transpose()?;
            if left.is_zero() {
                return Ok(());
            }
        }
    }

    /// Hands over every region that only this member has, for up to `patience`, and shuts down.
    /// Returns whether all were handed over, which they can't be by the last member.
    pub fn retire(mut self, patience: Duration) -> Result<bool, Error> {
        let started = Instant::now();
        self.custody.retire();
        while !self.custody.has_retired() && started.elapsed() < patience {
            self.run_for(ROUND / 10)?;
        }
        wait(self.backbone.shutdown());
        Ok(self.custody.has_retired())
    }

    fn flush(&mut self) -> Result<(), Error> {
        if !self.has_met_others && self.started.elapsed() < LOOK_AROUND {
            return Ok(());
        }
        while let Some(request) = self.refused.take().or_else(|| self.custody.poll_request()) {
            let outcome = match &request {
                Request::Join(group) => self.backbone.join(group),
                Request::Send(group, payload) => {
                    self.backbone.try_send(group, payload.clone(), Order::Agreed)
                }
                Request::Leave(group) => {
                    self.backbone.leave(group);
                    Ok(())
                }
                Request::Transfer(to, payload) => {
                    self.backbone.offer_transfer(*to, payload.clone())
                }
            };
            if let Err(Error::Full) = outcome {
                self.refused = Some(request);
                break;
            }
            outcome?;
        }
        Ok(())
    }
}
