//! PDFs for the tests, written by hand.

/// Numbers its objects from 1. The first is the catalogue.
pub fn file_of(objects: &[Vec<u8>]) -> Vec<u8> {
    let (mut file, mut index) = (b"%PDF-1.7\n".to_vec(), String::new());
    for (number, body) in (1..).zip(objects) {
        index += &format!("{:010} 00000 n \n", file.len());
        file.extend([format!("{number} 0 obj\n").as_bytes(), body, b"\nendobj\n"].concat());
    }
    let (count, start) = (objects.len() + 1, file.len());
    let trailer = format!("trailer\n<</Size {count}/Root 1 0 R>>\nstartxref\n{start}\n%%EOF\n");
    [file, format!("xref\n0 {count}\n0000000000 65535 f \n{index}{trailer}").into()].concat()
}

pub fn stream(entries: &str, data: &[u8]) -> Vec<u8> {
    [format!("<<{entries}/Length {}>>\nstream\n", data.len()).as_bytes(), data, b"\nendstream"]
        .concat()
}

/// Pages of 400 by 300 points with these contents. They all share the font `/F` and the `XObject`s,
/// which are `/X0` and up, and objects 3 and up. The file has a script, and a hidden layer `/Hidden`.
pub fn with_contents(contents: &[String], xobjects: &[Vec<u8>]) -> Vec<u8> {
    let (layer, first) = (3 + xobjects.len(), 4 + xobjects.len());
    let kids: Vec<_> = (0..contents.len()).map(|nth| format!("{} 0 R", first + 2 * nth)).collect();
    let names: Vec<_> = (0..xobjects.len()).map(|nth| format!("/X{nth} {} 0 R", nth + 3)).collect();
    let mut objects: Vec<Vec<u8>> = vec![
        format!(
            "<</Type/Catalog/Pages 2 0 R/OpenAction<</S/JavaScript/JS(SCRIPT)>>\
            /OCProperties<</OCGs[{layer} 0 R]/D<</OFF[{layer} 0 R]>>>>>>"
        )
        .into(),
        format!(
            "<</Type/Pages/Count {}/Kids[{}]/MediaBox[0 0 400 300]/Resources<</XObject<<{}>>\
            /Properties<</Hidden {layer} 0 R>>/Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>>>",
            kids.len(),
            kids.join(" "),
            names.concat(),
        )
        .into(),
    ];
    objects.extend_from_slice(xobjects);
    objects.push("<</Type/OCG/Name(Answers)>>".into());
    for content in contents {
        objects
            .push(format!("<</Type/Page/Parent 2 0 R/Contents {} 0 R>>", objects.len() + 2).into());
        objects.push(stream("", content.as_bytes()));
    }
    file_of(&objects)
}

/// Some words over a blue box that fills the bottom left quarter.
pub fn slide(words: &str) -> String {
    format!("0 0 1 rg 0 0 200 150 re f 0 g BT /F 24 Tf 40 240 Td ({words}) Tj ET ")
}

pub fn deck(slides: &[&str]) -> Vec<u8> {
    with_contents(&Vec::from_iter(slides.iter().copied().map(slide)), &[])
}

/// A grey picture one pixel high. Its filter keeps its bytes from being compressed.
pub fn picture(pixels: &[u8]) -> Vec<u8> {
    let entries = "/Subtype/Image/Height 1/BitsPerComponent 8/ColorSpace/DeviceGray";
    let digits: Vec<_> = pixels.iter().map(|byte| format!("{byte:02x}")).collect();
    stream(
        &format!("{entries}/Width {}/Filter/ASCIIHexDecode", pixels.len()),
        digits.concat().as_bytes(),
    )
}

/// Each form draws the next a hundred times.
pub fn endless() -> Vec<u8> {
    let form = |nth: usize| {
        let entries =
            format!("/Subtype/Form/BBox[0 0 9 9]/Resources<</XObject<</N {} 0 R>>>>", nth + 4);
        stream(&entries, if nth < 7 { "/N Do ".repeat(100) } else { String::new() }.as_bytes())
    };
    with_contents(&["/X0 Do".into()], &Vec::from_iter((0..8).map(form)))
}

/// Each filter makes its content 64 times as long, and it comes to 137 GB.
pub fn bomb() -> Vec<u8> {
    // Each filter's data must end with a mark, which the one before it passes on.
    let end = (0..5).fold(vec![128], |end, _| [&[end.len() as u8 - 1], &end[..], &[128]].concat());
    file_of(&[
        "<</Type/Catalog/Pages 2 0 R>>".into(),
        "<</Type/Pages/Count 1/Kids[3 0 R]>>".into(),
        "<</Type/Page/Parent 2 0 R/Contents 4 0 R>>".into(),
        stream(
            &format!("/Filter[{}]", "/RunLengthDecode".repeat(6)),
            &[&[0x81; 2], &end[..]].concat(),
        ),
    ])
}
