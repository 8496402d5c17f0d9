use super::*;
use drawing::file::delimited;
use drawing::table::pasted;

fn cells_of(imported: &Imported) -> String {
    let mut objects = objects(imported);
    objects.retain(|object| object.get() != Some(Kind::Text));
    pasted::text_of(&objects).unwrap()
}

fn csv(bytes: &[u8]) -> Imported {
    delimited::read(bytes, b"seed", NOW).unwrap()
}

#[test]
fn a_file_is_read_however_a_spreadsheet_saved_it() {
    let utf16 = "\u{feff}Café\tkg\r\na, b\t1,5\r\n".encode_utf16().flat_map(u16::to_le_bytes);
    for file in [
        "Café,kg\n\"a, b\",\"1,5\"".as_bytes(),
        "\u{feff}Café;kg\r\na, b;1,5\r\n".as_bytes(),
        "sep=|\rCafé | kg\ra, b|1,5".as_bytes(),
        "Masses,,\n,,\nCafé,kg,\n\n\"a, b\",\"1,5\",\n,,\n".as_bytes(),
        "\x1b[32mCafé\x1b[0m;kg\na, b;1,5".as_bytes(),
        b"Caf\xe9;kg\na, b;1,5",
        &Vec::from_iter(utf16),
    ] {
        assert_eq!(cells_of(&csv(file)), "Café\tkg\na, b\t1,5", "{}", file.escape_ascii());
    }
    assert_eq!(cells_of(&csv(b"a,\"5\"\" x\ny\"\n=1+1")), "a\t\"5\"\" x\ny\"\n=1+1\t");
    assert_eq!(csv(b"Masses\na,b\n1,2").report.to_string(), "2 elements (1 table, 1 text)");
}

#[test]
fn a_bad_or_large_file_is_refused_with_the_cause() {
    for (file, cause) in [
        ("a,b\n1,\"2\n3,4\n".into(), "line 2 is never closed"),
        ("PK\x03\x04\0\0".into(), "not text"),
        (",,\n\n".into(), "is empty"),
        ("a,b\n".repeat(501), "501 rows by 2 columns"),
        ("a,b\n".repeat(9000), "9,000 rows by 2 columns"),
        (format!("a,{}", "b".repeat(50_000)), "row 1 has over 48 kB"),
    ] {
        let error = delimited::read(file.as_bytes(), b"seed", NOW).unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
}

#[test]
fn a_spreadsheets_cells_are_told_from_writing() {
    for (text, cells) in [
        ("a\tb\r\n1\t2\r\n", "a,b/1,2"),
        ("\tMon\nAnn\t\n", ",Mon/Ann,"),
        ("Mass\t12", "Mass,12"),
        ("a\t\"two\n\"\"lines\"\"\"\nb\tc", "a,two\n\"lines\"/b,c"),
        (
            "\"Hi\" she said\t5\" nail\n\"Quoted\"\t\"open",
            "\"Hi\" she said,5\" nail/\"Quoted\",\"open",
        ),
        ("a\t\"\nb\t\"", "a,\"/b,\""),
    ] {
        let rows = pasted::rows_in(text).unwrap();
        assert_eq!(Vec::from_iter(rows.iter().map(|row| row.join(","))).join("/"), cells);
    }
    for text in [
        "if x:\n\treturn 1\n",
        "\tone();\n\ttwo();",
        "int\ta;\nchar\tb;",
        "a = 1\t// first\nb = 2\t// second",
        "\tIt was a dark night.\n\tIt rained.",
        "1.\tBoil\n2.\tStir",
        "•\tMilk\n•\tTea",
        "Note:\tthe second law holds only in an inertial frame.",
        "no\ntabs",
    ] {
        assert_eq!(pasted::rows_in(text), None, "{text:?}");
    }
}

#[test]
fn files_carry_a_table() {
    let table = csv(b"Item,Mass\nLens,12\n");
    let mut file = Vec::new();
    file::quadboard::write(&held(&table), "", &mut file).unwrap();
    let copy = import(&file);
    assert_ne!(copy.changes[0].id(), table.changes[0].id());
    assert_eq!(cells_of(&copy), "Item\tMass\nLens\t12");

    let elements = exported(&table)["elements"].as_array().unwrap().clone();
    let words = Vec::from_iter(elements.iter().filter_map(|it| it["originalText"].as_str()));
    assert_eq!(words, ["Item", "Mass", "Lens", "12"]);
    let boxes = Vec::from_iter(elements.iter().filter(|it| it["type"] == "rectangle"));
    let are_shaded = Vec::from_iter(boxes.iter().map(|it| it["backgroundColor"] != "transparent"));
    assert_eq!(are_shaded, [false, true, true, false, false]);
    assert!(elements.iter().all(|it| it["groupIds"] == elements[0]["groupIds"]));
    assert_eq!(elements.last().unwrap()["textAlign"], "right");
}
