//! Other people's PDFs, from the folder that `QUADBOARD_PDF_FILES` names, with Poppler as the judge.
//!
//! Every page is imported and has its words compared. Three of each file have their pictures
//! compared, or all of them with `ALL_PAGES=1`. That also compares a view link's handout of a long file.

use super::{has_poppler, pages, poppler};
use crate::images::fetch;
use drawing::pages::{PageId, PagePiece};
use image::{RgbImage, imageops};
use quadboard::remote::Api;
use std::collections::BTreeSet;
use std::path::PathBuf;
use tests::conditions::skip;
use tests::relay::{Relay, succeeds};

const PASSWORD: &str = "openpassword";
/// The share of a page's marked squares that may differ.
const TOLERANCE: f64 = 0.03;

fn by_poppler(file: &str, page: usize, like: &RgbImage) -> RgbImage {
    let [page, side] =
        [page + 1, like.width().max(like.height()) as usize].map(|it| it.to_string());
    let flags = ["-upw", PASSWORD, "-cropbox", "-f", &page, "-l", &page, "-scale-to", &side, file];
    let ppm = poppler("pdftoppm", &flags);
    let parts: Vec<_> = ppm.splitn(5, u8::is_ascii_whitespace).collect();
    let [width, height] = [1, 2].map(|at| str::from_utf8(parts[at]).unwrap().parse().unwrap());
    assert!(like.width().abs_diff(width) <= 1 && like.height().abs_diff(height) <= 1);
    RgbImage::from_raw(width, height, parts[4].into()).unwrap()
}

/// In squares of about 8 pixels, since two rasterisers never smooth a letter alike.
fn difference(a: &RgbImage, b: &RgbImage) -> f64 {
    let [a, b] = [a, b].map(|it| imageops::thumbnail(it, a.width() / 8, a.height() / 8));
    let (mut marked, mut differing) = (0, 0);
    for (a, b) in a.pixels().zip(b.pixels()) {
        marked += u32::from(a.0.iter().chain(&b.0).any(|&channel| channel < 245));
        differing += u32::from(a.0.iter().zip(b.0).any(|(a, b)| a.abs_diff(b) > 48));
    }
    f64::from(differing) / f64::from(marked.max(100))
}

fn words(text: &str) -> BTreeSet<&str> {
    text.split_whitespace().collect()
}

#[tokio::test]
async fn real_pdfs_look_and_read_as_poppler_says() {
    let Some(folder) = std::env::var_os("QUADBOARD_PDF_FILES").map(PathBuf::from) else {
        return skip("QUADBOARD_PDF_FILES is not set");
    };
    if !has_poppler() {
        return;
    }
    let (relay, sources) = (
        Relay::start_with(&["--max-pdf-seconds", "300"]),
        std::fs::read_to_string(folder.join("SOURCES.tsv")).unwrap(),
    );
    let [handout, viewers] =
        ["handout.pdf", "viewers.pdf"].map(|name| relay.folder().join(name).display().to_string());
    let (mut files, mut faults) = (0, Vec::new());
    for line in sources.lines().skip(1) {
        let [name, count, ..] = line.split('\t').collect::<Vec<_>>()[..] else { continue };
        let (file, links) = (folder.join(name).display().to_string(), relay.new_board());
        succeeds(&["import", &links.edit.to_string(), &file, "--password", PASSWORD]);
        let (pages, api) = (pages(&links.view).await, Api::of_board(&links.view));
        assert_eq!(pages.len().to_string(), count, "{name}");
        std::fs::write(&handout, fetch(&Api::of_board(&links.edit), "export?format=pdf")).unwrap();

        let is_all = std::env::var_os("ALL_PAGES").is_some();
        // A debug build is slow to make pictures of pages.
        let reader = if is_all || pages.len() < 20 { &links.view } else { &links.edit };
        std::fs::write(&viewers, fetch(&Api::of_board(reader), "export?format=pdf")).unwrap();

        let [theirs, printed] = [&file, &handout].map(|it| {
            String::from_utf8(poppler("pdftotext", &["-upw", PASSWORD, it, "-"])).unwrap()
        });
        assert_eq!(printed.matches('\x0c').count(), pages.len(), "{name}");
        let (mut all, mut in_handout, mut searchable) = (0, 0, 0);
        for ((theirs, printed), page) in theirs.split('\x0c').zip(printed.split('\x0c')).zip(&pages)
        {
            let (theirs, ours) = (words(theirs), super::text(page));
            in_handout += theirs.intersection(&words(printed)).count();
            // Poppler marks the direction of right-to-left words, and gives them backwards.
            let is_found = |word: &str| {
                let word = word.trim_matches(|it| ('\u{202a}'..='\u{202c}').contains(&it));
                ours.contains(word) || word.chars().any(|it| ('\u{590}'..='\u{8ff}').contains(&it))
            };
            searchable += theirs.iter().filter(|word| is_found(word)).count();
            all += theirs.len();
        }

        let sample = BTreeSet::from([0, pages.len() / 2, pages.len() - 1]);
        let (mut worst, mut largest) = ([0f64; 3], 0);
        for (index, page) in pages.iter().enumerate().filter(|it| is_all || sample.contains(&it.0))
        {
            let picture =
                fetch(&api, &PagePiece::whole(PageId::shown_by(page).unwrap(), 10).path());
            let ours = image::load_from_memory(&picture).unwrap().into_rgb8();
            let [original, printed, viewed] =
                [&file, &handout, &viewers].map(|it| by_poppler(it, index, &ours));
            let differences = [&ours, &printed, &viewed].map(|it| difference(it, &original));
            if differences.iter().any(|&it| it > TOLERANCE) {
                faults.push(format!("page {} of {name} differs by {differences:?}", index + 1));
            }
            worst = [0, 1, 2].map(|at| worst[at].max(differences[at]));
            largest = largest.max(picture.len());
        }
        println!(
            "{name}: pictures differ by {worst:.4?}, and take up to {largest} bytes; of {all} words \
             the handout has {in_handout}, and search {searchable}"
        );
        if in_handout < all * 99 / 100 || searchable < all * 9 / 10 {
            faults.push(format!("{name} has lost words"));
        }
        files += 1;
    }
    assert!(files > 0);
    assert_eq!(faults, [""; 0]);
}

#[test]
fn the_comparison_notices_a_missing_line() {
    let lines = |count: u32| {
        RgbImage::from_fn(800, 800, |_, y| {
            image::Rgb([if y % 40 < 4 && y < 40 * count { 0 } else { 255 }; 3])
        })
    };
    assert!(difference(&lines(20), &lines(19)) > TOLERANCE);
}
