use super::*;
use crate::board::{Register, Text};

/// Each span that isn't plain, as `{what it is:its words}`.
fn shown(source: &str) -> String {
    let span = |Span { text, style, link, formula }: &Span| {
        let Style { bold, italic, strike, code } = *style;
        let flags = [bold, italic, strike, code, link.is_some(), formula.is_some()];
        let flags: String = "bisclf".chars().zip(flags).filter(|it| it.1).map(|it| it.0).collect();
        if flags.is_empty() { text.clone() } else { format!("{{{flags}:{text}}}") }
    };
    let line = |line: &Paragraph| line.spans.iter().map(span).collect::<String>();
    parse(source).iter().map(line).collect::<Vec<_>>().join("\n")
}

#[test]
fn marks_format_what_they_enclose() {
    for (source, expected) in [
        ("**a** *b* _c_ ~~d~~ `*e*`", "{b:a} {i:b} {i:c} {s:d} {c:*e*}"),
        ("***a*** **b *c***.", "{bi:a} {b:b }{bi:c}."),
        ("un\u{2060}**tie**\u{2060}d 这是**重点**吗", "un{b:tie}d 这是{b:重点}吗"),
        ("[a **b**](https://x.org/a_(b)).", "{l:a }{bl:b}."),
        ("$a*b*c$, the $n$th, H$_2$O", "{f:$a*b*c$}, the {f:$n$}th, H{f:$_2$}O"),
        ("$$\nx\n$$\n$ \\pi $", "{f:$$\nx\n$$}\n{f:$ \\pi $}"),
        ("```rust\n# *a*\n```\n\\*b\\* \\\\*c*", "{c:# *a*}\n*b* \\{i:c}"),
    ] {
        assert_eq!(shown(source), expected);
    }
    let roles: Vec<_> =
        parse("## a\n  - b\n7) c\n> d\n---").into_iter().map(|it| it.role).collect();
    let item = |marker: &str| Role::Item(marker.into());
    assert_eq!(roles, [Role::Heading(2), item("•"), item("7)"), Role::Quote, Role::Rule]);
}

#[test]
fn what_people_type_without_meaning_a_mark_stays_as_typed() {
    for typed in [
        "$5 and $6",
        "$5-$6, 5$ or 6$, US$5 or CA$ 6",
        "$HOME/$USER",
        "2*3*4 and 2 * 3 * 4 and (a+b)*(c+d)*(e)",
        "x**2 + y**2, f(*args, **kwargs), __init__",
        "a_b_c and *.txt or *.md",
        "    indented\n\n\n\tmore\n",
        "#1 and -5 and C:\\new and \\\\server",
        "a[i](x) and [click](javascript:alert(1))",
        "```\nnever closed",
        "<b>&amp;</b>",
    ] {
        assert_eq!(Text::from_source(typed), Text::new(typed));
    }
}

#[test]
fn any_literal_text_has_a_source_that_shows_it_and_any_source_is_kept() {
    let pieces = [
        "*", "**", "_", "~~", "`", "```", "$", "$$", "\\", "[", "](", "http://a", ")", "# ", "- ",
        "> ", "---", "1. ", " ", "\n", "\n", "a", "é", "5", "\\begin", "\t",
    ];
    let mut rng = fastrand::Rng::with_seed(1);
    for _ in 0..20_000 {
        let text: String = (0..rng.u8(..12)).map(|_| pieces[rng.usize(..pieces.len())]).collect();
        let paragraphs = parse(&escape(&text));
        let is_literal = |it: &Paragraph| Paragraph { role: Role::Plain, ..it.clone() }.is_plain();
        assert!(paragraphs.iter().all(is_literal), "{text:?}");
        assert_eq!(words(&paragraphs).replace('\t', "    "), text.replace('\t', "    "));

        let stored = Text::from_source(&text);
        assert_eq!(Text::decode(&stored.encode()).unwrap().source(), text);
    }
}
