//! The lower layer: everything that nobody is moving, copied to the screen from cached squares.
//!
//! Squares are painted off screen, a little in each frame, and replace what stood in for them only
//! when they are done. So a frame has a bounded cost, and nothing flashes blank.

use super::canvas::Canvas;
use super::scene::Scene;
use super::sliding::Sliding;
use crate::browser::time;
use crate::raster::{Cache, Lens, SIDE, Square};
use drawing::Patches;
use kurbo::{Rect, Size};
use protocol::board::Object;

/// A pan or a zoom counts as going on for this long after its last step.
const REST_MS: f64 = 120.0;
/// How long an old picture stays up while the objects for a new one are being fetched.
const PATIENCE_MS: f64 = 3000.0;
/// How long a first screen waits for all that a square shows, rather than paint it again and again.
const OPENING_PATIENCE_MS: f64 = 700.0;
/// Objects to paint between two looks at the clock.
const BATCH: usize = 48;
/// Without a graphics card, smoothing a stretched window takes more than a frame. After a few such
/// frames, a view that moves goes without smoothing.
const SLOW_FRAME_MS: f64 = 25.0;
const MAX_SLOW_FRAMES: u8 = 4;
/// The machine may only have been busy.
const SLOWNESS_KEPT_MS: f64 = 30_000.0;
const MAX_SPARE_CANVASES: usize = 16;

/// What a square's bitmap shows: so many objects, over a backdrop, with this hash of their look.
#[derive(Clone, Copy, PartialEq)]
struct Contents {
    objects: usize,
    look: u64,
}

struct Job {
    square: Square,
    canvas: Canvas,
    unpainted: std::vec::IntoIter<Object>,
    patches: Patches,
    contents: Contents,
    stale: bool,
}

pub struct Progress {
    pub complete: bool,
    /// False if it is complete, or can only wait for the network.
    pub more_to_paint: bool,
}

pub struct Settled {
    screen: Canvas,
    sliding: Sliding,
    cache: Cache<Canvas, Contents>,
    spare: Vec<Canvas>,
    job: Option<Job>,
    sink: Canvas,
    /// How many frames of a zoom in a row have been slow.
    slow_frames: u8,
    lens: Lens,
    in_view: Vec<Square>,
    moved_at: f64,
    zoomed_at: f64,
    patient_until: f64,
    first_fetch_at: Option<f64>,
}

impl Settled {
    pub fn new(screen: Canvas) -> Self {
        Self {
            sliding: Sliding::over(&screen),
            screen,
            cache: Cache::default(),
            spare: Vec::new(),
            job: None,
            sink: Canvas::new(Size::new(1.0, 1.0), true),
            slow_frames: 0,
            lens: Lens::default(),
            in_view: Vec::new(),
            moved_at: f64::MIN,
            zoomed_at: f64::MIN,
            patient_until: 0.0,
            first_fetch_at: None,
        }
    }

    pub fn screen(&self) -> &Canvas {
        &self.screen
    }

    pub fn bytes(&self) -> usize {
        self.cache.bytes()
    }

    pub fn clear(&mut self) {
        (self.cache, self.job, self.lens) = Default::default();
    }

    pub fn invalidate(&mut self, area: Rect) {
        self.cache.invalidate(area);
        if let Some(job) = &mut self.job {
            job.stale |= job.square.shows(area);
        }
    }

    /// Whether the screen is up to date in an area.
    pub fn is_painted(&self, area: Rect) -> bool {
        let mut touched = self.in_view.iter().filter(|square| square.shows(area));
        touched.all(|&square| self.cache.is_fresh(square))
    }

    /// Paints for about `budget` milliseconds at most, and puts the result on screen.
    pub fn draw(&mut self, lens: Lens, scene: &mut Scene, budget: f64) -> Progress {
        let now = time::precise();
        let before = std::mem::replace(&mut self.lens, lens);
        // One step is a jump. Only a second one soon after it makes a movement.
        let slides = now < self.moved_at + REST_MS && (before != lens || self.sliding.is_shown());
        if before != lens && before != Lens::default() {
            self.note_step(now, before.scale != lens.scale);
        }
        let fetching = scene.is_fetching(lens.view());
        self.first_fetch_at = self.first_fetch_at.or(fetching.then_some(now));
        if before != lens || !fetching {
            self.patient_until = now + PATIENCE_MS;
        }
        let zooming = now < self.zoomed_at + REST_MS;
        let squares = lens.squares(if zooming { lens.passing_scale() } else { lens.scale });
        self.job.take_if(|job| !squares.contains(&job.square));

        // A slow machine has no time to sharpen what the next step of the zoom will stretch anyway.
        let is_slow = self.slow_frames >= MAX_SLOW_FRAMES;
        let hurried = zooming && before != lens && is_slow;
        let can_wait = |square| hurried && self.cache.is_well_covered(square);
        let mut due: Vec<_> =
            squares.iter().filter(|&&s| self.is_due(s, scene, now) && !can_wait(s)).collect();
        due.sort_by_cached_key(|&&square| {
            let underway = self.job.as_ref().is_some_and(|job| job.square == square);
            (!underway, self.cache.get(square).map(|cached| cached.painted_in))
        });
        let deadline = now + budget;
        let painted = due.iter().take_while(|&&&square| self.paint(square, scene, deadline));
        let painted: Vec<_> = painted.map(|&&square| square).collect();
        let more_to_paint = slides || zooming || painted.len() < due.len();

        let paper = scene.theme.color(scene.client.paper().color).to_string();
        if slides {
            self.sliding.show(lens, &stack(&self.cache, &squares), &paper, !is_slow);
        } else {
            let is_outdated = self.sliding.hide() || before != lens;
            self.screen.resize(lens.size);
            for &square in if is_outdated { &squares } else { &painted } {
                self.show(square, &paper);
            }
        }
        for canvas in self.cache.trim(&squares) {
            self.recycle(Some(canvas));
        }
        let complete =
            !slides && !zooming && squares.iter().all(|&square| self.cache.is_fresh(square));
        let spoilt_meanwhile = painted.iter().any(|&square| !self.cache.is_fresh(square));
        self.in_view = squares;
        Progress { complete, more_to_paint: more_to_paint || spoilt_meanwhile }
    }

    fn note_step(&mut self, now: f64, is_zoom: bool) {
        let since = now - std::mem::replace(&mut self.moved_at, now);
        if is_zoom && now - std::mem::replace(&mut self.zoomed_at, now) > SLOWNESS_KEPT_MS {
            self.slow_frames = 0;
        }
        if is_zoom && since < REST_MS && self.slow_frames < MAX_SLOW_FRAMES {
            self.slow_frames = if since > SLOW_FRAME_MS { self.slow_frames + 1 } else { 0 };
        }
    }

    fn is_due(&self, square: Square, scene: &Scene, now: f64) -> bool {
        let opening = self.first_fetch_at.is_some_and(|at| now < at + OPENING_PATIENCE_MS);
        let better_to_wait = || {
            now < self.patient_until
                && scene.is_fetching(square.area())
                && (opening || !self.cache.stand_ins(square).is_empty())
        };
        !self.cache.is_fresh(square) && !better_to_wait()
    }

    /// Works on a square until it is done or the time is up. Returns whether it is done.
    fn paint(&mut self, square: Square, scene: &mut Scene, deadline: f64) -> bool {
        if time::precise() >= deadline {
            return false;
        }
        let underway = self.job.take().filter(|job| job.square == square);
        let Some(mut job) = underway.or_else(|| self.begin(square, scene)) else { return true };
        let lens = square.lens(self.lens.density);
        loop {
            let mut painter = scene.painter(&job.canvas, lens);
            let batch = job.unpainted.by_ref().take(BATCH);
            batch.for_each(|object| painter.object_over(&object, &job.patches));
            self.rasterise(&job.canvas);
            if job.unpainted.len() == 0 {
                let old = self.cache.put(square, Some(job.canvas), job.contents, job.stale);
                self.recycle(old);
                return true;
            }
            if time::precise() >= deadline {
                self.job = Some(job);
                return false;
            }
        }
    }

    /// Finds what a square needs painted. If nothing, the square is done.
    fn begin(&mut self, square: Square, scene: &mut Scene) -> Option<Job> {
        let lens = square.lens(self.lens.density);
        let mut objects = scene.objects(lens);
        let backdrop = scene.backdrop(lens, &mut objects);
        let old = self.cache.get(square);
        let mut contents = Contents { objects: 0, look: backdrop.look.unwrap_or(0) };
        let mut only_added = false;
        for object in &objects {
            only_added |= old.is_some_and(|old| old.contents == contents);
            let look = scene.look(contents.look, object);
            contents = Contents { objects: contents.objects + 1, look };
        }
        if old.is_some_and(|old| old.contents == contents) {
            self.cache.confirm(square);
            return None;
        }
        if backdrop.look.is_none() && objects.is_empty() {
            let old = self.cache.put(square, None, contents, false);
            self.recycle(old);
            return None;
        }

        let canvas = self.spare.pop().unwrap_or_else(|| Canvas::new(lens.size, true));
        let reusable = old.filter(|_| only_added);
        match reusable.and_then(|old| Some((old.bitmap.as_ref()?, old.contents.objects))) {
            // New ink goes on top of the old bitmap, whatever is in that.
            Some((bitmap, painted)) => {
                canvas.set_transform(kurbo::Affine::IDENTITY);
                canvas.copy(bitmap, lens.size.to_rect(), lens.size.to_rect());
                objects.drain(..painted);
            }
            None => scene.paint_backdrop(&canvas, lens, &backdrop),
        }
        let (unpainted, patches) = (objects.into_iter(), backdrop.patches);
        Some(Job { square, canvas, unpainted, patches, contents, stale: false })
    }

    /// Makes the browser do a canvas's queued work now, where the clock can see it.
    fn rasterise(&self, canvas: &Canvas) {
        let pixel = Rect::new(0.0, 0.0, 1.0, 1.0);
        self.sink.copy(canvas, pixel, pixel);
        self.sink.fill_rect(pixel, "#000");
    }

    fn recycle(&mut self, canvas: Option<Canvas>) {
        self.spare.extend(canvas.filter(|_| self.spare.len() < MAX_SPARE_CANVASES));
    }

    /// Copies a square to the screen or, if it has never been painted, whatever resembles it.
    fn show(&self, square: Square, paper: &str) {
        let copy = |source: Square, area: Rect| {
            // Whole pixels, so that neighbours meet without a seam.
            let to = self.lens.rect(area).round();
            match self.cache.get(source).and_then(|cached| cached.bitmap.as_ref()) {
                Some(bitmap) if source == square => {
                    self.screen.copy(bitmap, Rect::new(0.0, 0.0, SIDE, SIDE), to);
                }
                Some(bitmap) => self.screen.copy(bitmap, source.lens(1.0).rect(area), to),
                None => self.screen.fill_rect(to, paper),
            }
        };
        if self.cache.get(square).is_some() {
            return copy(square, square.area());
        }
        let stand_ins = self.cache.stand_ins(square);
        if !square.is_covered_by(&stand_ins) {
            copy(square, square.area());
        }
        for stand_in in stand_ins {
            copy(stand_in, stand_in.area().intersect(square.area()));
        }
    }
}

/// The bitmaps that show some squares, over those that stand in for any that have never been painted.
fn stack<'a>(cache: &'a Cache<Canvas, Contents>, squares: &[Square]) -> Vec<(Square, &'a Canvas)> {
    let with_bitmap = |square: Square| Some((square, cache.get(square)?.bitmap.as_ref()?));
    // A blank square has no bitmap to cover what an old one still shows there.
    let blank = squares.iter().filter(|&&it| cache.get(it).is_some_and(|it| it.bitmap.is_none()));
    let is_true =
        |old: &Square| cache.is_fresh(*old) || !blank.clone().any(|it| it.shows(old.area()));
    let stand_ins = cache.stand_ins_for_missing(squares).into_iter().filter(is_true);
    let all = stand_ins.chain(squares.iter().copied());
    all.filter_map(with_bitmap).collect()
}
