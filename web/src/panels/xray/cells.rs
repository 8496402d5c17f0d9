//! Draws the cells twice: over the board itself, and on a map that also shows what is off screen.

use crate::app::Board;
use crate::browser::{dom, elements, time};
use crate::panels::map::{Map, Outline};
use catalogue::{grouped, tr};
use client::{Client, Event, Holding};
use drawing::geometry::rect_of;
use kurbo::{Point, Rect, Shape, Size, Vec2};
use protocol::board::style::Color;
use protocol::region::{Cell, Region};
use protocol::session::Answer;
use rustc_hash::FxHashMap;
use std::collections::VecDeque;

elements! { xray_complete, xray_layer: Canvas, xray_map: Canvas, xray_overview, xray_stale }

pub fn mount() {
    UI.look_up();
}

// The colours of the legend in xray.css.
const COMPLETE: u32 = 0x12b886;
const OVERVIEW: u32 = 0x4c8dff;
const STALE: u32 = 0xf5a623;
const UNKNOWN: u32 = 0x8a9593;
const UPDATE: u32 = 0xf0368a;

const FLASH_MS: f64 = 700.0;
const MAX_FLASHES: usize = 64;
/// The least that the map spans, in windows across and down.
const MAP_SPAN: (f64, f64) = (4.2, 2.2);

pub struct Cells {
    over_board: Map,
    map: Map,
    /// How each watched region was held in the last frame, and since when.
    holdings: FxHashMap<Region, (Holding, f64)>,
    flashes: VecDeque<(Point, f64)>,
    /// The relays that have viewers in each region, its leader first.
    holders: Vec<(Region, Vec<String>)>,
}

fn tint(rgb: u32, opacity: f64) -> String {
    Color(rgb << 8 | (255.0 * opacity.clamp(0.0, 1.0)) as u32).to_string()
}

fn color(holding: Holding) -> u32 {
    match holding {
        Holding::Complete => COMPLETE,
        Holding::Overview { .. } => OVERVIEW,
        Holding::Stale => STALE,
        Holding::Unknown => UNKNOWN,
    }
}

/// From one down to nothing.
fn fading(since: f64, now: f64) -> f64 {
    (1.0 - (now - since) / FLASH_MS).max(0.0)
}

impl Cells {
    pub fn new() -> Self {
        let (over_board, map) = (Map::new(&UI.xray_layer), Map::new(&UI.xray_map));
        Self {
            over_board,
            map,
            holdings: FxHashMap::default(),
            flashes: VecDeque::new(),
            holders: Vec::new(),
        }
    }

    pub fn handle_event(&mut self, event: &Event) {
        if let Event::Answer { answer: Answer::Holders { regions }, .. } = event {
            self.holders.clone_from(regions);
        }
        // A wipe would put a ring on every stroke that went.
        let Event::Changed { after: Some(area), remote: true, .. } = *event else { return };
        // The objects that come with a join light up their whole cell instead.
        let is_news = self.holdings.iter().any(|(region, (holding, _))| {
            region.contains(Cell::of(area)) && !matches!(holding, Holding::Unknown | Holding::Stale)
        });
        if is_news && self.flashes.len() < MAX_FLASHES {
            self.flashes.push_back((rect_of(area).center(), time::precise()));
        }
    }

    /// Labels cover some of the board, so they come only with the details.
    pub fn paint(&mut self, board: &mut Board, outline: &Outline, has_labels: bool) {
        let now = time::precise();
        let before = std::mem::take(&mut self.holdings);
        self.holdings.extend(board.client.regions().map(|(region, holding)| {
            let unchanged = before.get(&region).filter(|(was, _)| *was == holding);
            (region, unchanged.copied().unwrap_or((holding, now)))
        }));
        self.flashes.retain(|&(_, since)| fading(since, now) > 0.0);
        if !self.flashes.is_empty() || self.deep().any(|(.., since)| fading(since, now) > 0.0) {
            board.request_frame();
        }

        let (theme, camera) = (board.renderer.theme(), board.editor.camera());
        self.over_board.begin(theme);
        self.over_board.camera = camera;
        self.paint_over_board(&board.client, now, has_labels);
        if UI.xray_map.client_width() == 0 {
            return;
        }

        self.map.begin(theme);
        let span =
            Size::new(camera.view().width() * MAP_SPAN.0, camera.view().height() * MAP_SPAN.1);
        self.map.look_at(Rect::from_center_size(camera.centre(), span));
        self.paint_map(board, outline, now);
    }

    /// The watched cells that tile the view. Those above them hold only large objects.
    fn deep(&self) -> impl Iterator<Item = (Region, Holding, f64)> {
        let deep = self.holdings.iter().filter(|(region, _)| region.deep);
        deep.map(|(&region, &(holding, since))| (region, holding, since))
    }

    /// The cells of the watched size that are no longer watched, but whose objects are still held.
    fn left_behind(&self, client: &Client) -> Vec<Cell> {
        let Some(level) = self.deep().next().map(|(region, ..)| region.cell.level()) else {
            return Vec::new();
        };
        let held = client.cached_cells().filter(|(cell, _)| cell.level() <= level);
        let mut cells: Vec<_> = held.map(|(cell, _)| cell.ancestor(level)).collect();
        cells.dedup();
        cells.retain(|&cell| !self.holdings.contains_key(&Region { cell, deep: true }));
        cells
    }

    fn paint_over_board(&self, client: &Client, now: f64, has_labels: bool) {
        let Map { canvas, camera, theme } = &self.over_board;
        canvas.context.set_font("600 11px system-ui, sans-serif");
        for (region, holding, since) in self.deep() {
            let square = rect_of(region.cell.square());
            if !square.overlaps(camera.view()) {
                continue;
            }
            let (shown, rgb) = (self.over_board.rect(square, 0.0).round(), color(holding));
            canvas.fill_rect(shown, &tint(rgb, 0.03 + 0.05 * fading(since, now)));
            canvas.stroke(&(shown + Vec2::new(0.5, 0.5)).to_path(0.1), &tint(rgb, 0.3), 1.0, None);
            if !has_labels {
                continue;
            }

            let mut label = match holding {
                Holding::Complete => {
                    let held = client.cached_cells().filter(|(cell, _)| region.contains(*cell));
                    match held.map(|(_, count)| count).sum::<usize>() {
                        0 => continue,
                        count => tr!("object-count", count),
                    }
                }
                Holding::Overview { .. } => tr!("xray-as-a-picture"),
                Holding::Stale => tr!("xray-stale"),
                Holding::Unknown => tr!("xray-unknown"),
            };
            if let Some((_, relays)) = self.holders.iter().find(|(held, _)| *held == region) {
                label = format!("{label} · {}", relays.join(", "));
            }
            let corner = camera.screen_point(square.origin()).round() + (6.0, 6.0);
            let width = canvas.context.measure_text(&label).map_or(0.0, |text| text.width());
            let pill = Rect::from_origin_size(corner, (width + 14.0, 19.0)).to_rounded_rect(9.5);
            canvas.fill(&pill.to_path(0.1), &theme.paper().to_string());
            canvas.fill(&pill.to_path(0.1), &tint(rgb, 0.3));
            canvas.context.set_fill_style_str(&theme.color(Color::INK).to_string());
            let _ = canvas.context.fill_text(&label, corner.x + 7.0, corner.y + 13.5);
        }
        self.paint_flashes(&self.over_board, 12.0, now);
    }

    fn paint_map(&self, board: &Board, outline: &Outline, now: f64) {
        let (map, client) = (&self.map, &board.client);
        let square = |cell: Cell| map.rect(rect_of(cell.square()), 0.0).round().inset(-0.5);
        map.draw_content(outline, 0.22);
        if let Some((region, ..)) = self.deep().next() {
            let view = drawing::geometry::bounds_of(map.camera.view());
            let line = tint(UNKNOWN, 0.22);
            // The bound matters for the one frame in which a leap of zoom is ahead of the cells.
            for cell in Cell::reaching(region.cell.level(), view).take(4096) {
                let Rect { x0, y0, x1, y1 } = square(cell).inset(0.5);
                map.canvas.fill_rect(Rect::new(x0, y0 - 0.5, x1, y0 + 0.5), &line);
                map.canvas.fill_rect(Rect::new(x0 - 0.5, y0, x0 + 0.5, y1), &line);
            }
        }
        let left_behind = self.left_behind(client);
        for &cell in left_behind.iter().filter(|&&cell| square(cell).width() > 0.0) {
            map.canvas.fill_rect(square(cell), &tint(STALE, 0.45));
        }
        for (region, holding, since) in self.deep() {
            let opacity = 0.55 + 0.45 * fading(since, now);
            map.canvas.fill_rect(square(region.cell), &tint(color(holding), opacity));
        }
        map.draw_people(client);
        self.paint_flashes(map, 7.0, now);

        let ink = map.theme.color(Color::INK);
        let window = map.draw_window(board, ink);
        let context = &map.canvas.context;
        context.set_font("600 10px system-ui, sans-serif");
        context.set_text_align("center");
        context.set_fill_style_str(&ink.to_string());
        let _ = context.fill_text(&tr!("xray-your-screen"), window.center().x, window.y0 - 5.0);
        let count = |rgb| self.deep().filter(|&(_, holding, _)| color(holding) == rgb).count();
        let stale = count(STALE) + left_behind.len();
        for (figure, count) in [
            (&UI.xray_complete, count(COMPLETE)),
            (&UI.xray_overview, count(OVERVIEW)),
            (&UI.xray_stale, stale),
        ] {
            dom::set_text(figure, &grouped(count as u64));
        }
    }

    fn paint_flashes(&self, on: &Map, radius: f64, now: f64) {
        for &(at, since) in &self.flashes {
            let left = fading(since, now);
            let ring = on.dot(at, radius * (1.0 - 0.7 * left * left));
            on.canvas.fill(&ring, &tint(UPDATE, 0.3 * left));
            on.canvas.stroke(&ring, &tint(UPDATE, left), 2.0, None);
        }
    }
}
