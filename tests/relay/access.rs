//! Links can be taken away, and one policy covers sockets and HTTP.

use client::Client;
use protocol::board::{BlobId, Key};
use protocol::session::lesson::LessonCommand;
use protocol::session::{Link, Refusal, Role};
use quadboard::remote::{Api, Session};
use tests::people::join;
use tests::relay::{Relay, fails, succeeds};

const EXPORT: &str = "export?format=svg";

fn works(link: &Link) -> bool {
    Api::of_board(link).get("links").is_ok()
}

/// The view link that the holder of a link can pass on.
fn shared_by(link: &Link) -> Link {
    let keys: serde_json::Value = Api::of_board(link).get_json("links").unwrap();
    Link { key: keys["view"].as_str().unwrap().parse().unwrap(), ..link.clone() }
}

async fn order(owner: &mut Session, order: LessonCommand, is_done: impl FnMut(&Client) -> bool) {
    assert!(owner.client.command(order));
    owner.until("the order to be carried out", is_done).await.unwrap();
}

#[tokio::test]
async fn replacing_the_edit_link_ends_all_that_its_holders_knew_and_the_class_stays() {
    let relay = Relay::start();
    let old = relay.new_board();
    let passed_on = shared_by(&old.edit);
    let (mut vandal, mut student) = (join(&passed_on, "V").await, join(&old.view, "S").await);

    let new = Api::links(&old.owner, Some(Role::Edit)).unwrap();
    let ended = vandal.until("the end", |_| false).await.unwrap_err();
    assert_eq!(ended.downcast_ref(), Some(&Refusal::Revoked));
    assert_eq!([&old.edit, &passed_on].map(works), [false; 2]);
    assert_eq!([&old.view, &new.edit, &shared_by(&new.edit)].map(works), [true; 3]);
    student.until("the vandal to have gone", |client| client.roster().0 == 1).await.unwrap();

    let passed_on = shared_by(&new.edit);
    Api::links(&old.owner, Some(Role::View)).unwrap();
    assert_eq!([&old.view, &passed_on, &shared_by(&new.edit)].map(works), [false, false, true]);
}

#[test]
fn a_replaced_owner_link_can_do_nothing_and_has_taught_its_holder_nothing() {
    let mut relay = Relay::start();
    let old = relay.new_board();
    let owner = Key([7; 16]).to_string();
    let asked = serde_json::json!({ "rotate": "owner", "owner": owner });
    let keys: serde_json::Value = Api::of_board(&old.owner).post_json("links", &asked).unwrap();
    assert_eq!(keys["owner"], owner);

    relay.restart();
    let new = Api::links(&Link { key: Key([7; 16]), ..old.owner.clone() }, None).unwrap();
    assert_eq!([&old.owner, &old.edit, &old.view].map(works), [false; 3]);
    assert_eq!([&new.owner, &new.edit, &new.view].map(works), [true; 3]);
    assert!(fails(&["purge", &old.owner.to_string(), "board", "--yes"]).contains("replaced"));

    // Going back to a key that was revoked would lock the owner out.
    let again = serde_json::json!({ "rotate": "owner", "owner": old.owner.key.to_string() });
    assert!(Api::of_board(&new.owner).post_json::<serde_json::Value>("links", &again).is_err());
    assert!(works(&new.owner));
}

#[test]
fn recovering_a_board_ends_the_lost_owner_link_and_no_other() {
    let relay = Relay::start();
    let old = relay.new_board();
    let (data, board) = (relay.data().display().to_string(), old.owner.board.to_string());
    let printed = succeeds(&["recover", "--json", "--data", &data, &board]);
    let new: serde_json::Value = serde_json::from_str(&printed).unwrap();
    assert!(works(&new["owner"].as_str().unwrap().parse().unwrap()));
    assert_eq!([&old.owner, &old.edit, &old.view].map(works), [false, true, true]);
}

#[tokio::test]
async fn the_door_and_removal_hold_over_http_as_they_do_on_a_socket() {
    let relay = Relay::start();
    let links = relay.new_board();
    let (stays, goes) = (Key([1; 16]), Key([2; 16]));
    let mut owner = join(&links.owner, "Teacher").await;
    let _inside = Session::open_as(&links.view, "Stays", stays).await.unwrap();
    let removed = Session::open_as(&links.view, "Goes", goes).await.unwrap();
    let exports = |api: Api| api.get(EXPORT).map(drop).map_err(|error| error.to_string());
    let as_person = |secret| Api::of_board(&links.view).with_person(secret);

    let remove = LessonCommand::Remove { person: removed.client.person() };
    order(&mut owner, remove, |client| client.lesson().roll.removed.len() == 1).await;
    assert!(exports(as_person(goes)).unwrap_err().contains("removed you"));
    assert_eq!(exports(Api::of_board(&links.view)), Ok(()));

    order(&mut owner, LessonCommand::Door { closed: true }, |client| {
        client.lesson().rules.door_closed
    })
    .await;
    for newcomer in [Api::of_board(&links.view), as_person(Key([3; 16]))] {
        assert!(exports(newcomer).unwrap_err().contains("closed it to newcomers"));
    }
    assert_eq!([as_person(stays), Api::of_board(&links.owner)].map(exports), [Ok(()), Ok(())]);
}

#[tokio::test]
async fn only_the_holder_of_the_pen_can_upload_with_a_view_link() {
    let relay = Relay::start();
    let links = relay.new_board();
    let mut owner = join(&links.owner, "Teacher").await;
    let holder = Session::open_as(&links.view, "Holder", Key([1; 16])).await.unwrap();
    let give = LessonCommand::GivePen { to: Some(holder.client.person()) };
    order(&mut owner, give, |client| client.lesson().rules.pen.is_some()).await;

    let (path, api) = (format!("blobs/{}", BlobId::of(b"picture")), Api::of_board(&links.view));
    let uploads =
        |api: Api| api.call("PUT".parse().unwrap(), &path, "image/png", b"picture").is_ok();
    let callers =
        [api.clone(), api.clone().with_person(Key([2; 16])), api.with_person(Key([1; 16]))];
    assert_eq!(callers.map(uploads), [false, false, true]);
}

#[test]
fn images_that_nothing_shows_count_towards_a_boards_size() {
    let relay = Relay::start_with(&["--max-board-size", "100kB"]);
    let links = relay.new_board();
    Api::put_blob(&links.edit, &[1; 60_000]).unwrap();
    let refused = Api::put_blob(&links.edit, &[2; 60_000]).unwrap_err();
    assert!(refused.to_string().contains("limit of 100000 bytes"), "{refused}");
    succeeds(&["purge", &links.owner.to_string(), "deleted", "--yes"]);
    Api::put_blob(&links.edit, &[2; 60_000]).unwrap();
}
