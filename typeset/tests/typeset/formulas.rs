use super::*;
use drawing::Picture;
use drawing::text::Problem;

#[test]
fn a_fault_is_named_and_pointed_at() {
    for (latex, place, words) in [
        (r"é + \farc{a}{b}", r"\farc", r"no command \farc"),
        (r"\frac{a}{b + 1", "{", "never closed"),
        (r"x^2^3", "^", "Double superscript"),
    ] {
        let Problem { latex, fault } = outlined(&format!("${latex}$")).problems.remove(0);
        assert!(fault.message.contains(words), "{}", fault.message);
        assert_eq!(&latex[fault.at], place);
    }
}

#[test]
fn bombs_are_refused_and_leave_their_source() {
    let doubling: String =
        ('b'..='z').zip('a'..).map(|(b, a)| format!(r"\def\{b}{{\{a}\{a}}}")).collect();
    for bomb in [
        r"\def\a{\a\a}\a".into(),
        format!(r"\def\a{{x}}{doubling}\z"),
        format!(r"\def\a#1{{#1#1#1#1#1#1#1#1}}{}x{}", r"\a{".repeat(12), "}".repeat(12)),
        format!("{}x{}", r"\sqrt{".repeat(500), "}".repeat(500)),
        r"\rule{99999999em}{1em}".into(),
        "x".repeat(9000),
    ] {
        let source = format!("${bomb}$");
        let Outlined { text, problems, .. } = outlined(&source);
        assert_eq!((text.words(), text.outlines.len(), problems.len()), (source, 0, 1));
    }
}

#[test]
fn a_text_keeps_the_outlines_of_its_own_formulas_and_needs_no_typesetter_for_them() {
    let (both, one) = (outlined(r"$x^2$ and $\int y$").text, outlined(r"So $\int y$").text);
    let again = Outlined::new(Text::from_source(r"So $\int y$"), &[&both], None);
    assert_eq!((again.text, again.is_waiting), (one, false));
    assert!(Outlined::new(Text::from_source("$z$"), &[&both], None).is_waiting);
}

#[test]
fn more_formulas_than_a_text_holds_are_left_as_source_and_it_still_fits_an_edit() {
    let source: String = (0..2000).map(|n| format!("$x_{{{n}}}+y$ ")).collect();
    assert!(outlined(&source).problems[0].fault.message.contains("no room"));
    assert!(Change::from(holding(Kind::Note, &source)).check_size().is_ok());
}

#[test]
fn a_note_grows_for_a_tall_formula_and_a_wide_one_shrinks_into_it() {
    let note = holding(Kind::Note, r"$$\sum_{k=1}^n \frac{a_k+b_k+c_k+d_k+e_k+f_k}{\frac12}$$");
    let placement = note.get::<Placement>().unwrap();
    let picture = Picture::of(&note, &Estimate);
    assert!(placement.height > 60.0 && picture.text_runs().count() == 0);
    assert!(picture.extent().unwrap().width() < 205.0);
}

#[test]
fn damaged_outlines_are_painted_without_a_panic() {
    let object = holding(Kind::Text, r"$\sqrt{\frac{a}{\text{ж}}}$");
    let text = object.get::<Text>().unwrap();
    for (at, byte) in (0..text.outlines.len()).flat_map(|at| [(at, 0), (at, 4), (at, 0xff)]) {
        let mut damaged = text.clone();
        damaged.outlines[at] = byte;
        let picture = Picture::of(&object.with(&Change::new(object.id()).set(&damaged)), &Estimate);
        assert!(picture.extent().is_none_or(|extent| extent.is_finite()));
    }
}
