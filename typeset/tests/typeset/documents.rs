use drawing::Estimate;
use drawing::file::document::{Block, Document};
use protocol::board::{MAX_TEXT_BYTES, Text};
use typeset::{html, markdown};

fn source(document: &Document) -> String {
    let source: Vec<_> = document.blocks.iter().flat_map(Block::sources).collect();
    source.join("\n\n").replace('\u{2060}', "|")
}

#[test]
fn markdown_keeps_its_structure() {
    for (file, expected) in [
        ("Title\n=====\n__b__ *i* ~~s~~ ``a`b``", "# Title\n**b** _i_ ~~s~~ `` a`b ``"),
        ("3. a\n1. b\n   * c\n\n- [x] d", "3. a\n4. b\n  - c\n\n- ☑ d"),
        (
            "[a][1] <b@c.org> [d](e.md)\n\n[1]: <http://f/(g)>",
            "[a](http://f/%28g%29) [b@c.org](mailto:b@c.org) d",
        ),
        ("un**tie**d 2*3*4 &amp; \\*a\\* Vec<T>", "un|**tie**|d 2*3*4 & \\*a\\* Vec<T>"),
        ("$5-$6 and $a_1*b$\n$$\nx\n$$", "\\$5-\\$6 and $a_1*b$\n$$x$$"),
        ("> a\n\n    code\n\n***\n\\# b", "> a\n\n```\ncode\n```\n\n---\n\n\\# b"),
    ] {
        assert_eq!(source(&markdown::read(file.as_bytes()).unwrap()), expected);
    }
}

#[test]
fn html_keeps_its_structure_and_nothing_that_runs() {
    for (given, expected) in [
        (
            "<h2>A\n <i>b</i></h2><ul><li><p>c</p><ol start=4><li>d<li>e</ol></ul>",
            "## A _b_\n\n- c\n  4. d\n  5. e",
        ),
        (
            r#"<b style="font-weight:normal"><span style="font-weight:700">a </span>b</b>"#,
            "**a** b",
        ),
        (
            r#"<style>p{}</style><script>"<b>"</script><a href="javascript:x">a</a> x<sup>2</sup>"#,
            "a x²",
        ),
        ("<pre><code>a &lt; b\n  c</code></pre>d<br>e", "```\na < b\n  c\n```\n\nd\ne"),
        (
            r#"<math><mi>x</mi><annotation encoding="application/x-tex">x_1</annotation></math><span aria-hidden="true">x1</span>"#,
            "$x_1$",
        ),
    ] {
        assert_eq!(source(&html::read(given).unwrap()), expected);
    }
}

#[test]
fn a_table_is_a_block_of_its_own() {
    let rows = [["a", "b"], ["c d", ""]].map(|row| row.map(String::from).to_vec());
    let expected = [Block::Text("x".into()), Block::Table(rows.into()), Block::Text("y".into())];
    assert_eq!(markdown::read(b"x\n\n|a|b|\n|-|-|\n|**c** d|\n\ny").unwrap().blocks, expected);
    let page = "x<table><tr><th>a<th>b<tr><td><p>c</p>d</td> <td></table>y";
    assert_eq!(html::read(page).unwrap().blocks, expected);
}

#[test]
fn a_file_is_read_however_it_was_saved() {
    let utf16: Vec<u8> = "\u{feff}- é\r\n- b".encode_utf16().flat_map(u16::to_le_bytes).collect();
    for file in [&utf16[..], b"- \xe9\r- b", "\u{feff}- \x1b[1mé\x1b[0m\n- b".as_bytes()] {
        assert_eq!(source(&markdown::read(file).unwrap()), "- é\n- b");
    }
    assert!(markdown::read(b" \n").is_err() && markdown::read(b"PK\x03\x04\0\0").is_err());
}

#[test]
fn styled_words_come_through_whatever_characters_they_hold() {
    let pieces = ["a", "1", " ", "*", "_", "~", "`", "$", "\\", "[", "]", "(", ")", "# ", "- "];
    let tags = ["b", "i", "s", "code", "a href=http://x", "span"];
    let pairs = pieces.iter().flat_map(|a| pieces.map(|b| format!("{a}{b}")));
    for (words, (one, other)) in pairs.flat_map(|it| {
        tags.iter().flat_map(|a| tags.map(|b| (*a, b))).map(move |tags| (it.clone(), tags))
    }) {
        let element = |tag: &str| format!("<{tag}>{words}</{}>", tag.split(' ').next().unwrap());
        let page = format!("x{}{}y", element(one), element(other));
        let read = html::read(&page).unwrap().blocks[0].sources().remove(0);
        let shown = Text::from_source(&read).words().replace([' ', '\u{2060}'], "");
        assert_eq!(shown, format!("x{words}{words}y").replace(' ', ""), "{page} as {read}");
    }
}

#[test]
fn a_long_document_becomes_texts_that_each_fit_and_loses_no_word() {
    let file =
        ["word\n\n".repeat(9000), "word* ".repeat(9000), "\n\n```\n".into(), "word\n".repeat(9000)]
            .concat();
    let imported = markdown::read(file.as_bytes()).unwrap().lay_out(b"seed", 0, &Estimate, None);
    let texts: Vec<Text> = imported.changes.iter().filter_map(|it| it.get()).collect();
    assert!(texts.iter().all(|text| text.content.len() < MAX_TEXT_BYTES));
    assert_eq!(texts.iter().map(|it| it.words().matches("word").count()).sum::<usize>(), 27_000);
}
