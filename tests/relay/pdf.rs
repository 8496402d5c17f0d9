//! PDFs as slides: importing, pictures of pages, exports, what a view link gets, and bad files.

mod made;
mod real;

use crate::images::fetch;
use base64::{Engine, engine::general_purpose::STANDARD};
use drawing::file;
use drawing::pages::{PageId, PagePiece};
use protocol::board::{Change, Kind, Object, PdfPage, Placement, Text};
use protocol::session::{Answer, Link, Query};
use quadboard::remote::Api;
use std::io::Write;
use std::process::{Command, Output, Stdio};
use tests::cluster::Cluster;
use tests::conditions::{eventually, skip};
use tests::people::{draw, everything, join, via};
use tests::relay::{Relay, binary, succeeds};

const BLUE: [u8; 3] = [0, 0, 255];
const WHITE: [u8; 3] = [255; 3];

fn try_import(link: &Link, file: &[u8], flags: &[&str]) -> Output {
    let mut command = Command::new(binary());
    command.args(["import", &link.to_string(), "-"]).args(flags);
    let piped = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = piped.spawn().unwrap();
    child.stdin.take().unwrap().write_all(file).unwrap();
    child.wait_with_output().unwrap()
}

fn import(link: &Link, file: &[u8], flags: &[&str]) -> String {
    let output = try_import(link, file, flags);
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

#[track_caller]
fn is_refused(link: &Link, file: &[u8], flags: &[&str], words: &str) {
    let Output { status, stderr, .. } = try_import(link, file, flags);
    let said = String::from_utf8_lossy(&stderr);
    assert!(!status.success() && said.contains(words), "{said}");
}

/// From the top down.
async fn pages(link: &Link) -> Vec<Object> {
    let mut pages = everything(link).await;
    pages.retain(|object| object.get() == Some(Kind::Page));
    pages.sort_by_key(|page| page.bounds().map(|it| (it.top(), it.left())));
    pages
}

fn text(page: &Object) -> String {
    page.get_or_default::<Text>().content
}

fn picture_path(page: &Object) -> String {
    PagePiece::whole(PageId::shown_by(page).unwrap(), 8).path()
}

/// The colours of a picture's bottom left and bottom right quarters.
fn colours(file: &[u8]) -> [[u8; 3]; 2] {
    let pixels = image::load_from_memory(file).unwrap().into_rgb8();
    [1, 3].map(|across| pixels.get_pixel(pixels.width() * across / 4, pixels.height() * 3 / 4).0)
}

fn holds(bytes: &[u8], text: &str) -> bool {
    bytes.windows(text.len()).any(|window| window == text.as_bytes())
}

fn has_poppler() -> bool {
    let is_there = Command::new("pdftotext").arg("-v").output().is_ok();
    if !is_there {
        skip("Poppler is not installed");
    }
    is_there
}

fn poppler(program: &str, arguments: &[&str]) -> Vec<u8> {
    let output = Command::new(program).args(arguments).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    output.stdout
}

#[tokio::test]
async fn a_view_link_gets_pictures_of_the_pages_on_the_board_and_nothing_else() {
    let relay = Relay::start();
    let links = relay.new_board();
    let hidden = "/OC /Hidden BDC 1 0 0 rg 200 0 200 150 re f EMC";
    let contents = [
        made::slide("Entropy rises") + hidden,
        made::slide("Answer") + "/X0 Do",
        made::slide("End"),
    ];
    let file = made::with_contents(&contents, &[made::picture(&[0xab; 8])]);
    assert_eq!(import(&links.edit, &file, &["--pages", "1,3"]), "Imported 2 pages\n");
    let pages = pages(&links.view).await;
    assert_eq!(Vec::from_iter(pages.iter().map(text)), ["Entropy rises", "End"]);

    let mut viewer = join(&links.view, "V").await;
    let found = viewer.ask(Query::Search { text: "entropy".into() }).await.unwrap();
    assert_eq!(found, Answer::Objects { ids: vec![pages[0].id()], complete: true });

    let [editor, viewer] = [&links.edit, &links.view].map(Api::of_board);
    let first = picture_path(&pages[0]);
    std::thread::scope(|scope| {
        for _ in 0..8 {
            scope.spawn(|| assert_eq!(colours(&fetch(&viewer, &first)), [BLUE, WHITE]));
        }
    });
    assert_eq!(relay.metric("quadboard_pdf_pictures_drawn_total"), 1.0);

    let blob = format!("blobs/{}", PageId::shown_by(&pages[0]).unwrap().blob);
    let stored = fetch(&editor, &blob);
    assert!(
        stored.starts_with(b"%PDF") && !holds(&stored, "abababab") && !holds(&stored, "Script")
    );
    assert!(viewer.get(&blob).is_err());
    for format in ["quadboard", "excalidraw"] {
        let drawing =
            file::read(&fetch(&viewer, &format!("export?format={format}")), b"", 0).unwrap();
        assert_eq!(drawing.blobs.len(), 2);
        assert!(drawing.blobs.iter().all(|blob| colours(&blob.bytes) == [BLUE, WHITE]));
    }

    let mut author = join(&links.edit, "A").await;
    author.client.commit(vec![Change::delete(pages[0].id())]).unwrap();
    author.saved().await.unwrap();
    assert!(viewer.get(&first).is_err() && editor.get(&first).is_ok());
    let handout = fetch(&viewer, "export?format=pdf");
    assert!(!holds(&handout, "/OCG"), "the handout has the deleted page");

    author.client.commit(vec![Change::delete(pages[1].id())]).unwrap();
    author.saved().await.unwrap();
    succeeds(&["purge", &links.owner.to_string(), "deleted", "--yes"]);
    assert!(editor.get(&first).is_err() && editor.get(&blob).is_err());
}

#[tokio::test]
async fn what_a_page_hides_is_neither_found_nor_in_a_viewers_handout() {
    let relay = Relay::start();
    let links = relay.new_board();
    let secret = "BT /F 12 Tf 250 100 Td (secret) Tj ET";
    let hidden = [
        format!("{secret} 1 1 0 rg 240 90 100 30 re f"),
        format!("1 0 0 1 2000 2000 cm {secret}"),
        format!("0 0 9 9 re W n {secret}"),
        format!("1 g {secret}"),
        format!("/OC /Hidden BDC {secret} EMC"),
        format!("{secret} 20 w 240 104 m 340 104 l S"),
        format!("{secret} 100 0 0 100 240 50 cm /X1 Do"),
        "q 400 0 0 300 0 0 cm /X0 Do Q BT /F 24 Tf 40 240 Td (Question) Tj ET 3 3 90 2 re f".into(),
        "250 50 50 50 re W n 100 0 0 100 250 50 cm /X0 Do".into(),
    ];
    let shown = format!("0 g 240 90 100 30 re f 1 g {}", secret.replace("secret", "plain"));
    let contents = hidden.iter().chain([&shown]).map(|more| made::slide("Question") + more);
    let masked =
        "/Subtype/Image/Width 1/Height 1/BitsPerComponent 8/ColorSpace/DeviceGray/SMask 5 0 R";
    let masked = made::stream(masked, &[0x80]);
    let file = made::with_contents(
        &Vec::from_iter(contents),
        &[made::picture(&[0xab; 8]), masked, made::picture(&[0xff; 8])],
    );
    import(&links.edit, &file, &[]);
    let mut expected = vec!["Question"; hidden.len()];
    expected.push("Question\nplain");
    assert_eq!(Vec::from_iter(pages(&links.view).await.iter().map(text)), expected);
    if !has_poppler() {
        return;
    }

    let handout = relay.folder().join("handout.pdf").display().to_string();
    for (link, pictured) in [(&links.edit, 0), (&links.view, hidden.len())] {
        let bytes = fetch(&Api::of_board(link), "export?format=pdf");
        assert_eq!(holds(&bytes, "abababab"), pictured == 0);
        std::fs::write(&handout, bytes).unwrap();
        let listed = String::from_utf8(poppler("pdfimages", &["-list", &handout])).unwrap();
        let is_of_a_page = |line: &&str| line.contains(" rgb ") && line.contains(" 2048 ");
        assert_eq!(listed.lines().filter(is_of_a_page).count(), pictured, "{listed}");
        let words = String::from_utf8(poppler("pdftotext", &[&handout, "-"])).unwrap();
        assert!(words.split_terminator('\x0c').all(|page| page.contains("Question")));
        assert_eq!(words.contains("secret"), pictured == 0);
    }
}

#[tokio::test]
async fn a_corrected_deck_keeps_its_ink_and_every_export_has_both() {
    let relay = Relay::start();
    let (link, copy) = (relay.new_board().edit, relay.new_board().edit);
    is_refused(&link, &made::deck(&["One"]), &["--replace"], "no deck to replace");
    import(&link, &made::deck(&["One", "Two with a tpyo"]), &[]);
    let before = pages(&link).await;
    let mut teacher = join(&link, "T").await;
    draw(&mut teacher, 900.0, 1300.0);
    let beside = Placement::upright(1400.0, 1300.0, 200.0, 25.0, 0.0);
    let note =
        Change::create(teacher.client.new_id(), Kind::Text, &beside).set(&Text::new("beside"));
    teacher.client.commit(vec![note]).unwrap();
    teacher.saved().await.unwrap();

    let said = import(&link, &made::deck(&["One", "Two with a typo", "Three"]), &["--replace"]);
    assert_eq!(said, "Imported 3 pages: 2 replaced, 1 added\n");
    let after = pages(&link).await;
    assert_eq!((after[1].id(), after[1].bounds()), (before[1].id(), before[1].bounds()));
    assert_eq!((after.len(), everything(&link).await.len()), (3, 8));

    let api = Api::of_board(&link);
    let first = "region=0,0,1280,960";
    assert_eq!(
        colours(&fetch(&api, &format!("export?format=png&scale=0.2&theme=dark&{first}"))),
        [BLUE, WHITE]
    );
    let svg = String::from_utf8(fetch(&api, &format!("export?format=svg&{first}"))).unwrap();
    let data = svg.split_once("data:image/png;base64,").unwrap().1.split_once('"').unwrap().0;
    assert_eq!(colours(&STANDARD.decode(data).unwrap()), [BLUE, WHITE]);
    let tile = fetch(&api, &format!("tiles/{}?deep=true", u64::from(after[0].cell().unwrap())));
    let tile = image::load_from_memory(&tile).unwrap().into_rgb8();
    assert!(tile.pixels().any(|it| it[2] > 200 && it[0] < 50));

    import(&copy, &fetch(&api, "export?format=quadboard"), &[]);
    let copied = pages(&copy).await;
    assert_eq!(text(&copied[1]), "Two with a typo");
    assert_eq!(colours(&fetch(&Api::of_board(&copy), &picture_path(&copied[1]))), [BLUE, WHITE]);

    if has_poppler() {
        let handout = relay.folder().join("handout.pdf").display().to_string();
        succeeds(&["export", &link.to_string(), "-o", &handout]);
        let words = String::from_utf8(poppler("pdftotext", &[&handout, "-"])).unwrap();
        let words = words
            .split_terminator('\x0c')
            .map(|page| Vec::from_iter(page.split_whitespace()).join(" "));
        assert_eq!(Vec::from_iter(words), ["One", "Two with a typo beside", "Three"]);
        let sizes = String::from_utf8(poppler("pdfinfo", &["-l", "3", &handout])).unwrap();
        assert_eq!(sizes.matches(" 400 x 300 pts").count(), 2, "{sizes}");
    }
}

#[tokio::test]
async fn ink_shows_on_a_dark_page_and_a_blank_slide_is_printed_at_the_decks_size() {
    let relay = Relay::start();
    let link = relay.new_board().edit;
    let grounds = ["0.1 g 0 0 400 300 re f", "400 0 0 300 0 0 cm /X0 Do", "", ""].map(String::from);
    import(&link, &made::with_contents(&grounds, &[made::picture(&[20; 8])]), &[]);
    let (pages, mut teacher) = (pages(&link).await, join(&link, "T").await);
    let mut changes = vec![Change::delete(pages[3].id())];
    for page in &pages[..3] {
        let top = page.bounds().unwrap().top() as f64;
        let place = Placement::upright(100.0, top + 100.0, 200.0, 200.0, 2.0);
        changes.push(Change::create(teacher.client.new_id(), Kind::Rectangle, &place));
    }
    teacher.client.commit(changes).unwrap();
    teacher.saved().await.unwrap();

    let api = Api::of_board(&link);
    for (page, theme) in pages[..3].iter().flat_map(|page| [(page, "light"), (page, "dark")]) {
        let region = format!("region=50,{},100,100", page.bounds().unwrap().top() + 150);
        let file = fetch(&api, &format!("export?format=png&theme={theme}&{region}"));
        let greys = image::load_from_memory(&file).unwrap().into_luma8().into_raw();
        assert!(
            greys.iter().max().unwrap() - greys.iter().min().unwrap() > 150,
            "{region} {theme}"
        );
    }
    if has_poppler() {
        let handout = relay.folder().join("handout.pdf").display().to_string();
        succeeds(&["export", &link.to_string(), "-o", &handout]);
        let sizes = String::from_utf8(poppler("pdfinfo", &["-l", "4", &handout])).unwrap();
        assert_eq!(sizes.matches(" 400 x 300 pts").count(), 4, "{sizes}");
    }
}

#[tokio::test]
async fn only_an_owner_replaces_the_owners_deck() {
    let relay = Relay::start();
    let (links, corrected) = (relay.new_board(), made::deck(&["Right"]));
    import(&links.owner, &made::deck(&["Wrong"]), &[]);
    is_refused(&links.edit, &corrected, &["--replace"], "takes the owner link");
    assert_eq!(text(&pages(&links.view).await[0]), "Wrong");
    import(&links.owner, &corrected, &["--replace"]);
    assert_eq!(text(&pages(&links.view).await[0]), "Right");
}

#[tokio::test]
async fn a_large_deck_is_stored_in_parts_and_a_bad_one_changes_nothing() {
    let relay = Relay::start_with(&["--max-image-size", "64KiB", "--max-pdf-seconds", "300"]);
    let links = relay.new_board();
    let (link, good) = (&links.edit, made::deck(&["One", "Two"]));
    is_refused(&links.view, &good, &[], "can't write");
    is_refused(link, &good, &["--pages", "3"], "Choose pages from 1 to 2");
    is_refused(link, &good[..good.len() / 2], &[], "cut short");
    is_refused(link, b"%PDF-1.7\nnothing\n%%EOF", &[], "is damaged");
    is_refused(link, &made::deck(&[""; 1001]), &[], "the limit is 1000");
    let pictures = [20_000, 20_001, 40_000].map(|width| made::picture(&vec![7; width]));
    let large = made::with_contents(
        &[0, 1, 2].map(|nth| format!("/X{nth} Do {}", made::slide("Photo"))),
        &pictures,
    );
    is_refused(link, &large, &[], "Page 3 of the PDF is over this relay's limit");
    if cfg!(target_os = "linux") {
        is_refused(link, &made::bomb(), &[], "1.0 GiB of memory");
    }
    assert_eq!(everything(link).await, []);

    import(link, &large, &["--pages", "-2"]);
    let pages = pages(link).await;
    assert_ne!(PageId::shown_by(&pages[0]), PageId::shown_by(&pages[1]));
    assert_eq!(pages[1].get::<PdfPage>().map(|it| (it.index, it.number)), Some((0, 2)));
    assert_eq!(colours(&fetch(&Api::of_board(link), &picture_path(&pages[1]))), [BLUE, WHITE]);
}

#[tokio::test]
async fn a_pdf_that_never_ends_is_stopped_while_others_draw() {
    let relay = Relay::start_with(&["--max-pdf-seconds", "2"]);
    let link = relay.new_board().edit;
    let stored = PageId { blob: Api::put_blob(&link, &made::endless()).unwrap(), index: 0 };
    let mut artist = join(&link, "A").await;
    let trying = std::thread::spawn(move || {
        is_refused(&link, &made::endless(), &[], "more than 2 seconds");
        let error = Api::of_board(&link).get(&PagePiece::whole(stored, 8).path()).unwrap_err();
        assert!(error.to_string().contains("more than 2 seconds"), "{error}");
    });
    let mut strokes = 0;
    while !trying.is_finished() {
        draw(&mut artist, 0.0, 0.0);
        artist.saved().await.unwrap();
        artist.run_for(std::time::Duration::from_millis(100)).await.unwrap();
        strokes += 1;
    }
    trying.join().unwrap();
    assert!(strokes > 2);
}

#[tokio::test]
async fn a_deck_goes_in_through_an_edge_and_outlives_its_keeper() {
    let mut cluster = Cluster::on_loopback(2);
    let edge = cluster.prepare_on_loopback(&["--edge"]).started();
    cluster.push(edge);
    cluster.await_ring(0..3);
    let links = cluster[0].new_board();
    let [edit, view] = [&links.edit, &links.view].map(|link| via(link, &cluster[2].base));
    import(&edit, &made::deck(&["One", "Two"]), &[]);
    let (pages, api) = (pages(&view).await, Api::of_board(&view));
    assert_eq!(colours(&fetch(&api, &picture_path(&pages[0]))), [BLUE, WHITE]);

    let drew = |relay: &Relay| relay.metric("quadboard_pdf_pictures_drawn_total") > 0.0;
    let keeper = usize::from(drew(&cluster[1]));
    cluster[keeper].kill();
    eventually("the other keeper draws", || api.get(&picture_path(&pages[1])).is_ok());
    assert!(drew(&cluster[1 - keeper]));
}
