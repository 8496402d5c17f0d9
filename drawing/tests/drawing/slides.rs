//! Paper, and what a frame cuts, in every export.

use crate::exports::{rgb, write};
use crate::*;
use drawing::render::{Options, Pixmap, pdf, png, svg};
use drawing::{Theme, slides};
use kurbo::Rect;
use protocol::board::style::{Color, FillColor};
use protocol::board::{Clips, Paper, ParentFrame, Rank, Ruling, Skipped, Text};

const WHITE: [u8; 3] = [0xff; 3];
const RED: [u8; 3] = [0xff, 0, 0];
const OF_BOARD: Paper = Paper { ruling: Ruling::Dotted, color: Color(0xe3f2_ffff) };
const OF_SLIDE: Paper = Paper { ruling: Ruling::Ruled, color: Color(0xfff9_dbff) };

/// A frame of 200 by 200 on top of two red boxes that stick out to its right. The lower has words.
fn slide(style: impl FnOnce(Change) -> Change) -> Vec<Object> {
    let frame = shape(Kind::Frame, [0.0, 0.0, 200.0, 200.0], |it| {
        style(it.set(&protocol::board::ZOrder::top(NOW, 0)))
    });
    let red = |it: Change| it.set(&FillColor(Color(0xff00_00ff))).set(&ParentFrame(frame.id()));
    let bare = shape(Kind::Rectangle, [120.0, 10.0, 140.0, 50.0], red);
    let worded =
        shape(Kind::Rectangle, [120.0, 110.0, 140.0, 50.0], |it| red(it).set(&Text::new("x")));
    vec![bare, worded, frame]
}

fn picture(source: &Held, area: Rect, theme: Theme) -> Pixmap {
    let options = Options { area: Some(area), scale: Some(1.0), theme, ..Options::default() };
    Pixmap::decode_png(&write(png::write, source, &options).0).unwrap()
}

#[test]
fn a_frame_cuts_a_bare_shape_but_no_words_and_an_older_frame_cuts_nothing() {
    let all = Rect::new(0.0, 0.0, 300.0, 200.0);
    let cut = Held::new(slide(|it| it.set(&Clips)), &[]);
    let at = |source: &Held, (x, y)| rgb(&picture(source, all, Theme::Light), x, y);
    assert_eq!([(150, 30), (240, 30), (240, 130)].map(|it| at(&cut, it)), [RED, WHITE, RED]);
    assert_eq!(at(&Held::new(slide(|it| it), &[]), (240, 30)), RED);
    let beside = picture(&cut, Rect::new(230.0, 0.0, 300.0, 200.0), Theme::Light);
    assert_eq!(rgb(&beside, 10, 30), WHITE);
}

#[test]
fn paper_lies_under_everything_in_every_picture() {
    let mut source = Held::new(slide(|it| it.set(&OF_SLIDE)), &[]);
    source.paper = OF_BOARD;
    for theme in [Theme::Light, Theme::Dark] {
        let picture = picture(&source, Rect::new(0.0, 0.0, 300.0, 200.0), theme);
        let shown = |color| <[u8; 3]>::try_from(&theme.color(color).rgba()[..3]).unwrap();
        assert_eq!(rgb(&picture, 20, 20), shown(OF_SLIDE.color));
        assert_ne!(rgb(&picture, 20, 80), shown(OF_SLIDE.color), "no line");
        assert_eq!(rgb(&picture, 150, 40), shown(Color(0xff00_00ff)));
        assert_eq!(rgb(&picture, 260, 80), shown(OF_BOARD.color));
        assert_ne!(rgb(&picture, 280, 80), shown(OF_BOARD.color), "no dot");
    }
    let svg = String::from_utf8(write(svg::write, &source, &Options::default()).0).unwrap();
    let places = ["#e3f2ff", "#fff9db", "#ff0000"].map(|color| svg.find(color).unwrap());
    assert!(places.is_sorted());
    let pdf = |source: &Held| write(pdf::write, source, &Options::default()).0.len();
    assert!(pdf(&source) > pdf(&Held::new(slide(|it| it), &[])));
}

#[test]
fn a_deck_and_its_paper_come_back_from_both_kinds_of_file() {
    let rank = Rank(u64::MAX - 1);
    let mut source = Held::new(slide(|it| it.set(&OF_SLIDE).set(&rank).set(&Skipped)), &[]);
    source.paper = OF_BOARD;
    let (mut ours, mut theirs) = (Vec::new(), Vec::new());
    file::quadboard::write(&source, "", &mut ours).unwrap();
    file::excalidraw::write(&source, "", &Estimate, &mut theirs).unwrap();
    let stand_in: Value = serde_json::from_slice(&theirs).unwrap();
    assert_eq!(stand_in["appState"]["viewBackgroundColor"], "#e3f2ff");
    assert_eq!(stand_in["elements"][0]["backgroundColor"], "#fff9db");
    assert_eq!(stand_in["elements"][1]["type"], "line");
    for imported in [ours, theirs].map(|file| import(&file)) {
        assert_eq!((imported.paper, imported.changes.len()), (Some(OF_BOARD), 3));
        assert_eq!(imported.report.notes(), [""; 0]);
        let objects = objects(&imported);
        let frame = slides::in_order(&objects)[0];
        assert_eq!((frame.get(), frame.get()), (Some(OF_SLIDE), Some(rank)));
        assert_eq!((frame.get(), frame.get::<Clips>()), (Some(Skipped), None));
    }
}
