use super::*;

fn stored(person: &Person, id: ObjectId) -> Text {
    Text { replaces: None, ..person.object(id).get_or_default() }
}

#[test]
fn a_literal_text_keeps_its_meaning_when_it_is_edited() {
    let (mut ann, literal) = (Person::new(), "# of *rows* is $n$");
    let (id, area) = (ann.client.new_id(), Placement::upright(100.0, 100.0, 300.0, 30.0, 0.0));
    ann.client
        .commit(vec![Change::create(id, Kind::Text, &area).set(&Text::new(literal))])
        .unwrap();
    ann.take(Tool::Select);
    ann.double_click((150.0, 110.0));
    let source = ann.editor.text_field(&ann.client).unwrap().content;
    ann.type_text(&format!("{source} now"));
    ann.wait(700);
    assert_eq!(stored(&ann, id), Text::new(format!("{literal} now")));

    ann.type_text(&format!("{source} **now**"));
    ann.key("Escape");
    assert!(stored(&ann, id).is_markup);
    assert_eq!(stored(&ann, id).words(), format!("{literal} now"));
    ann.run(Command::Undo);
    assert_eq!(stored(&ann, id), Text::new(literal));
}

#[test]
fn a_link_in_a_text_opens_and_hides_no_key_to_the_board() {
    let mut ann = Person::new();
    let own = format!("http://relay/b/{}", ann.client.config().board);
    ann.take(Tool::Text);
    ann.click((200.0, 200.0));
    ann.type_text(&format!("[notes](https://example.org) [here]({own}#key={})", Secret([7; 16])));
    ann.key("Escape");
    let content = ann.text(ann.ids()[0]);
    assert!(content.contains(&own) && !content.contains("key="), "{content}");
    ann.run(Command::OpenLink);
    assert!(ann.requests().contains(&Request::OpenLink("https://example.org".into())));
}
