//! What a tool or a command can do: draft, commit, claim, select and ask.
//!
//! It can't reach the pointers, the gesture or the text field. What needs them is [`Deferred`].

use crate::pose::extent_of_all;
use crate::scene::Scene;
use crate::selection::held;
use crate::state::State;
use crate::undo_step::Run;
use crate::{Camera, Request, Tool, consequences};
use catalogue::tr;
use client::{Client, CommitError, MAX_QUERY_IDS};
use drawing::connector;
use drawing::rules::{self, sorted_ids};
use kurbo::Rect;
use protocol::board::style::Font;
use protocol::board::{Change, Groups, Millis, Object, ObjectId, Register, Text};
use protocol::session::{Answer, Query};
use rustc_hash::FxHashMap;
use std::collections::{BTreeSet, VecDeque};

const MAX_REQUESTS: usize = 32;
const MAX_WITH_FORMULAS: usize = 1024;

pub struct Context<'a> {
    pub state: &'a mut State,
    pub effects: &'a mut Effects,
    pub client: &'a mut Client,
    pub now: Millis,
}

/// What has been started, and is for someone else to finish.
#[derive(Default)]
pub struct Effects {
    /// For the page.
    pub requests: VecDeque<Request>,
    /// For when the relay answers, by the number of the question.
    pub on_answer: FxHashMap<u32, Callback>,
    /// For the editor, before it returns to the page.
    pub deferred: VecDeque<Deferred>,
}

type Callback = Box<dyn FnOnce(&mut Context, &Answer)>;

pub enum Deferred {
    /// Opens an object's text. What is typed joins the undo step `step`, if that is still the latest.
    TypeIn { id: ObjectId, step: Option<u64> },
    /// Opens a text that is made only if something is typed.
    TypeNew(Change),
    /// Adds a file's objects, which have found room in `area`.
    Import { changes: Vec<Change>, area: Rect },
    /// Finishes a click that waited for the relay, unless a gesture has begun since.
    Click(Option<ObjectId>),
}

impl Context<'_> {
    pub fn scene(&self) -> Scene<'_> {
        Scene::new(self.state, self.client)
    }

    pub fn camera(&self) -> Camera {
        self.state.viewport.camera()
    }

    /// So many pixels, in board units.
    pub fn pixels(&self, count: f64) -> f64 {
        count / self.camera().zoom()
    }

    pub fn defer(&mut self, work: Deferred) {
        self.effects.deferred.push_back(work);
    }

    /// Drops the draft, and lets go of what it claimed.
    pub fn clear_draft(&mut self) {
        self.state.draft.clear();
        self.client.preview(&[]);
        self.client.claim(&[]);
    }

    /// A new object of the kind that `tool` makes, in the current style.
    pub fn blank(&mut self, tool: Tool) -> Option<Change> {
        let id = self.client.new_id();
        self.state.styles.blank(tool, id, self.scene().style_scale())
    }

    /// Shows changes, here and to others, without making them.
    pub fn draft(&mut self, changes: Vec<Change>) {
        let changes = rules::with_tables(&self.scene(), changes, &*self.state.measure);
        self.state.draft = rules::with_connectors(&self.scene(), changes, &*self.state.measure);
        self.client.preview(&self.state.draft);
    }

    pub fn commit_draft(&mut self) -> bool {
        let draft = std::mem::take(&mut self.state.draft);
        self.commit(draft)
    }

    /// Makes changes and all that follows from them, as one undo step. Says why if it can't.
    pub fn commit(&mut self, changes: Vec<Change>) -> bool {
        self.commit_after(None, changes)
    }

    /// As [`Self::commit`], but joins the undo step numbered `step` if that is still the latest.
    pub fn commit_after(&mut self, step: Option<u64>, changes: Vec<Change>) -> bool {
        if changes.iter().all(Change::is_empty) {
            return false;
        }
        let changes = consequences::with_all(self.scene(), changes);
        let worded =
            changes.iter().filter(|it| it.value(Text::TAG).or(it.value(Font::TAG)).is_some());
        let worded = worded.map(Change::id).collect();
        let made = self.commit_exactly(step, changes);
        if made {
            self.state.undo_step.worded = worded;
        }
        made
    }

    /// Makes these changes and no others. Work that has lost its right to be made is set aside.
    pub fn commit_exactly(&mut self, step: Option<u64>, changes: Vec<Change>) -> bool {
        let changes = consequences::with_placed_crops(self.scene(), changes);
        if self.state.began_writable && self.client.check_writable().is_err() {
            self.client.set_aside(changes);
            return false;
        }
        let has_formula = |text: Text| text.is_markup && text.content.contains('$');
        let ids = changes.iter().filter(|it| it.get().is_some_and(has_formula)).map(Change::id);
        let room = MAX_WITH_FORMULAS.saturating_sub(self.state.with_formulas.len());
        self.state.with_formulas.extend(ids.take(room));
        self.state.undo_step.removed.clear();
        let joins = step == Some(self.state.undo_step.number);
        let made = if joins { self.client.amend(changes) } else { self.client.commit(changes) };
        if let Err(error) = &made {
            self.notice(explain(error));
            return false;
        }
        if !joins {
            self.state.undo_step.advance();
        }
        self.state.undo_step.run = None;
        true
    }

    pub fn commit_in_run(&mut self, run: Run, changes: Vec<Change>) {
        let step = self.state.undo_step.continued_by(run, self.now);
        if self.commit_after(step, changes) {
            self.state.undo_step.run = Some((run, self.now));
        }
    }

    /// Whether someone else is dragging or typing in any of these. If so, the person is told who.
    pub fn is_taken(&mut self, objects: &[Object]) -> bool {
        let ids = sorted_ids(objects);
        let wanted = |id: &ObjectId| ids.binary_search(id).is_ok();
        let Some(claim) = self.client.claims().find(|claim| claim.objects.iter().any(wanted))
        else {
            return false;
        };
        self.notice(tr!("claimed", name = name_or_someone(&claim.name)));
        true
    }

    /// Claims objects for a gesture. Returns false if it must give way to someone else.
    pub fn claim(&mut self, objects: &[Object]) -> bool {
        let free = !self.is_taken(objects);
        if free {
            self.client.claim(&objects.iter().map(Object::id).collect::<Vec<_>>());
        }
        free
    }

    pub fn ask(&mut self, query: Query, then: impl FnOnce(&mut Context, &Answer) + 'static) {
        self.effects.on_answer.insert(self.client.ask(query), Box::new(then));
    }

    /// Asks for objects. `then` gets their ids and whether those are all, unless no answer comes.
    pub fn fetch(
        &mut self,
        query: Query,
        then: impl FnOnce(&mut Context, &[ObjectId], bool) + 'static,
    ) {
        self.ask(query, |cx, answer| {
            if let Answer::Objects { ids, complete } = answer {
                then(cx, ids, *complete);
            }
        });
    }

    pub fn request(&mut self, request: Request) {
        let requests = &mut self.effects.requests;
        if requests.len() < MAX_REQUESTS && requests.back() != Some(&request) {
            requests.push_back(request);
        }
    }

    pub fn notice(&mut self, text: String) {
        self.request(Request::Notice(text));
    }

    /// Selects objects and their groups, and fetches what belongs to them but isn't held.
    pub fn select(&mut self, ids: impl IntoIterator<Item = ObjectId>) {
        let ids: Vec<_> = ids.into_iter().collect();
        let within = self.state.selection.within;
        let is_in = |group, id: &ObjectId| {
            self.client.object(*id).is_some_and(|o| o.get_or_default::<Groups>().0.contains(&group))
        };
        let within = within.filter(|&g| !ids.is_empty() && ids.iter().all(|id| is_in(g, id)));
        self.state.selection.within = within;
        self.state.selection.walk = None;
        self.state.selection.ids = self.scene().with_groups(ids);
        self.state.undo_step.run = None;
        self.state.hover.is_stale = true;
        self.fetch_linked();
    }

    /// Commits new objects and selects them.
    pub fn add(&mut self, changes: Vec<Change>) -> bool {
        let ids: Vec<_> = changes.iter().map(Change::id).collect();
        let made = self.commit(changes);
        if made {
            self.pick_up(ids);
        }
        made
    }

    /// Selects what has just been made, pasted or brought back.
    pub fn pick_up(&mut self, ids: impl IntoIterator<Item = ObjectId>) {
        if !matches!(self.state.tool, Tool::Select | Tool::Lasso) {
            self.state.tool = Tool::Select;
        }
        self.select(ids);
    }

    fn fetch_linked(&mut self) {
        let objects = self.scene().selected();
        let selection = &self.state.selection;
        // A group's members can be anywhere, but the rest lie on what they are linked to.
        let mut ids = BTreeSet::from_iter(objects.iter().filter_map(|o| selection.group_of(o)));
        let contents = self.scene().with_contents(objects.clone());
        ids.extend(contents.iter().filter_map(|it| it.get::<Groups>()?.0.last().copied()));
        if extent_of_all(&objects).is_some_and(|area| self.scene().lacks(area)) {
            ids.extend(objects.iter().filter(|o| connector::is_bindable(o)).map(Object::id));
        }
        let tables = Vec::from_iter(contents.iter().filter(|it| self.scene().lacks_cells_of(it)));
        ids.extend(tables.iter().map(|table| table.id()));
        if !tables.is_empty() && self.client.seat().is_none() {
            return self.notice(tr!("table-partly-loaded"));
        }
        if ids.is_empty() || self.client.seat().is_none() {
            return;
        }
        let (asked_for, ids) =
            (selection.ids.clone(), ids.into_iter().take(MAX_QUERY_IDS).collect());
        self.fetch(Query::Linked { ids }, move |cx, linked, _| {
            if cx.state.selection.ids == asked_for {
                cx.state.selection.linked = linked.to_vec();
                cx.state.selection.ids = cx.scene().with_groups(asked_for);
                cx.state.hover.is_stale = true;
                cx.fetch_far_ends(linked);
            }
        });
    }

    /// A connector's route depends on both its shapes.
    fn fetch_far_ends(&mut self, connectors: &[ObjectId]) {
        let ends = held(self.client, connectors).into_iter().flat_map(|it| connector::targets(&it));
        let far =
            BTreeSet::from_iter(ends.flatten().filter(|&id| self.client.object(id).is_none()));
        if !far.is_empty() {
            let ids = far.into_iter().take(MAX_QUERY_IDS).collect();
            self.fetch(Query::Objects { ids }, |cx, _, _| cx.state.hover.is_stale = true);
        }
    }
}

pub fn name_or_someone(name: &str) -> String {
    if name.is_empty() { tr!("someone") } else { name.into() }
}

pub fn explain(error: &CommitError) -> String {
    match error {
        CommitError::ReadOnly => tr!("refusal-read-only"),
        CommitError::TooLarge(cause) => tr!("edit-too-large", cause = cause.0),
        CommitError::Full => tr!("too-much-unsaved"),
    }
}
