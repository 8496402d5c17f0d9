//! Copies pages out of a PDF as forms: decrypted, upright, with their annotations drawn in, and with
//! nothing that isn't needed to draw them.

use super::annotations::{self, Look};
use super::syntax::{Body, numbers};
use super::used;
use drawing::file::pdfs::{Forms, PdfObject};
use hayro::hayro_interpret::TransformExt;
use hayro::hayro_syntax::object::{
    Array, Dict, MaybeRef, Name, Object, ObjectIdentifier, Stream, dict_or_stream,
};
use hayro::hayro_syntax::page::{Page, Resources};
use hayro::hayro_syntax::{Filter, Pdf};
use std::collections::BTreeMap;

/// Types of object that lead to other pages, scripts or attachments.
const LEFT_OUT: [&str; 9] = [
    "Catalog",
    "Pages",
    "Page",
    "Annot",
    "Action",
    "Filespec",
    "EmbeddedFile",
    "Metadata",
    "StructElem",
];
/// The starts of keys that hold metadata or a program's own data.
const PRIVATE_KEYS: [&str; 5] = ["Metadata", "PieceInfo", "PTEX.", "LastModified", "StructParent"];
/// A stream's keys that name other files. Its length is written anew.
const DROPPED_FROM_STREAMS: [&str; 8] =
    ["Length", "F", "FFilter", "FDecodeParms", "Ref", "OPI", "AF", "Alternates"];

pub struct Copier<'a> {
    pdf: &'a Pdf,
    forms: Forms,
    places: BTreeMap<ObjectIdentifier, usize>,
    /// Objects that have a place, and have yet to be written there.
    waiting: Vec<(usize, Object<'a>)>,
}

impl<'a> Copier<'a> {
    pub fn new(pdf: &'a Pdf) -> Self {
        Self { pdf, forms: Forms::default(), places: BTreeMap::new(), waiting: Vec::new() }
    }

    pub fn finish(self) -> Forms {
        self.forms
    }

    /// Gives the objects that this added.
    pub fn add_page(&mut self, page: &Page<'a>) -> &[PdfObject] {
        let before = self.forms.objects.len();
        let (crop, content) = (page.intersected_crop_box(), page.page_stream().unwrap_or_default());
        let start =
            format!("<</Subtype/Form/BBox[{}]", numbers(&[crop.x0, crop.y0, crop.x1, crop.y1]));
        // A form of its own, so that whatever state it leaves behind doesn't reach the annotations.
        let mut inner = Body::default();
        inner.put(&start);
        self.resources(&mut inner, page.resources(), content, Vec::new());
        inner.deflated(content);

        let (mut outer, mut calls) = (Body::default(), String::from("/C Do\n"));
        let upright = numbers(&page.initial_transform(false).to_kurbo().as_coeffs());
        outer.put(format_args!("{start}/Matrix[{upright}]/Resources<</XObject<</C"));
        outer.reference(self.add(inner));
        let mut states = String::new();
        for (nth, look) in annotations::of(page).enumerate() {
            match look {
                Look::Given { form, place } => {
                    let Some(form) = self.place_of(form.obj_id()) else { continue };
                    outer.put(format_args!("/A{nth}"));
                    outer.reference(form);
                    calls += &format!("q {} cm /A{nth} Do Q\n", numbers(&place.as_coeffs()));
                }
                Look::Made { state, content } => {
                    states += &format!("/A{nth}<<{state}>>");
                    calls += &format!("q /A{nth} gs {content} Q\n");
                }
            }
        }
        outer.put(format_args!(">>/ExtGState<<{states}>>>>"));
        outer.deflated(calls.as_bytes());
        let ((width, height), form) = (page.render_dimensions(), self.add(outer));
        self.forms.pages.push((form, [width, height].map(f64::from)));

        while let Some((place, object)) = self.waiting.pop() {
            let mut body = Body::default();
            self.value(&mut body, &object);
            self.forms.objects[place] = body.0;
        }
        &self.forms.objects[before..]
    }

    fn add(&mut self, body: Body) -> usize {
        self.forms.objects.push(body.0);
        self.forms.objects.len() - 1
    }

    /// `None` for an object that is missing or is left out.
    fn place_of(&mut self, id: ObjectIdentifier) -> Option<usize> {
        if let Some(&place) = self.places.get(&id) {
            return Some(place);
        }
        let object = self.pdf.xref().get::<Object>(id)?;
        let dict = dict_or_stream(&object).map(|(dict, _)| dict.clone()).unwrap_or_default();
        if is_left_out(&dict) {
            return None;
        }
        let place = self.add(Body::default());
        if dict.get::<Name>("Type").as_deref() == Some(b"OCG") {
            self.forms.layers.push((place, self.is_shown(id).unwrap_or(true)));
        }
        self.places.insert(id, place);
        self.waiting.push((place, object));
        Some(place)
    }

    fn is_shown(&self, layer: ObjectIdentifier) -> Option<bool> {
        let catalog = self.pdf.xref().get::<Dict>(self.pdf.xref().root_id())?;
        let usual = catalog.get::<Dict>("OCProperties")?.get::<Dict>("D")?;
        let lists = |key| {
            let mut listed = usual.get::<Array>(key).into_iter().flat_map(|it| it.raw_iter());
            listed.any(|it| it.as_obj_ref().map(Into::into) == Some(layer))
        };
        let starts_off = usual.get::<Name>("BaseState").as_deref() == Some(b"OFF");
        Some(!lists("OFF") && (lists("ON") || !starts_off))
    }

    fn entry(&mut self, out: &mut Body, entry: &MaybeRef<Object<'a>>) {
        match entry {
            MaybeRef::NotRef(object) => self.value(out, object),
            MaybeRef::Ref(id) => match self.place_of((*id).into()) {
                Some(place) => out.reference(place),
                None => out.put("null"),
            },
        }
    }

    fn value(&mut self, out: &mut Body, object: &Object<'a>) {
        match object {
            Object::Null(_) => out.put("null"),
            Object::Boolean(flag) => out.put(flag),
            Object::Number(number) => out.put(numbers(&[number.as_f64()])),
            Object::String(string) => out.string(string),
            Object::Name(name) => out.name(name),
            Object::Array(array) => self.array(out, array, 0),
            Object::Dict(dict) if is_left_out(dict) => out.put("null"),
            Object::Dict(dict) => {
                self.begin_dict(out, dict, object, &[]);
                out.put(">>");
            }
            Object::Stream(stream) => self.stream(out, stream, object),
        }
    }

    fn array(&mut self, out: &mut Body, array: &Array<'a>, skipped: usize) {
        out.put("[");
        array.raw_iter().skip(skipped).for_each(|entry| self.entry(out, &entry));
        out.put("]");
    }

    fn stream(&mut self, out: &mut Body, stream: &Stream<'a>, object: &Object<'a>) {
        let (dict, filters, data) = (stream.dict(), stream.filters(), stream.raw_data());
        // The data has been decrypted, so a filter that says how is dropped.
        let crypts = usize::from(filters.first() == Some(&Filter::Crypt));
        let is_plain = filters.len() == crypts;
        let rewritten: &[_] = if crypts > 0 || is_plain { &["Filter", "DecodeParms"] } else { &[] };
        self.begin_dict(out, dict, object, &[&DROPPED_FROM_STREAMS[..], rewritten].concat());
        if is_plain {
            return out.deflated(&data);
        }
        for (key, array) in rewritten.iter().filter_map(|key| Some((key, dict.get::<Array>(key)?)))
        {
            out.name(key.as_bytes());
            self.array(out, &array, crypts);
        }
        out.stream(&data);
    }

    fn begin_dict(
        &mut self,
        out: &mut Body,
        dict: &Dict<'a>,
        owner: &Object<'a>,
        dropped: &[&str],
    ) {
        out.put("<<");
        for (key, entry) in dict.entries() {
            let is_private = PRIVATE_KEYS.iter().any(|start| key.starts_with(start.as_bytes()));
            if is_private || dropped.iter().any(|it| *it.as_bytes() == *key) {
                continue;
            } else if *key == *b"Resources" {
                let resources = Resources::new(dict.get(key).unwrap_or_default());
                self.resources(out, &resources, &[], used::content_of(owner));
            } else {
                out.name(&key);
                self.entry(out, &entry);
            }
        }
    }

    /// Writes the entry `Resources`, with those that some content and streams use.
    fn resources(
        &mut self,
        out: &mut Body,
        all: &Resources<'a>,
        content: &[u8],
        streams: Vec<Stream<'a>>,
    ) {
        let kinds = [
            ("ExtGState", all.ext_g_states.clone()),
            ("Font", all.fonts.clone()),
            ("Pattern", all.patterns.clone()),
            ("Properties", all.properties.clone()),
            ("Shading", all.shadings.clone()),
            ("XObject", all.x_objects.clone()),
            ("ColorSpace", all.color_spaces.clone()),
        ];
        let names = used::names(content, streams, &kinds);
        out.put("/Resources<<");
        for (kind, listed) in kinds.iter().filter(|(_, listed)| !listed.is_empty()) {
            out.put(format_args!("/{kind}<<"));
            // A colour space may be used without being named, and shows nothing by itself.
            let is_used = |name: &Name| *kind == "ColorSpace" || names.contains(&**name);
            for name in listed.keys().filter(is_used).collect::<std::collections::BTreeSet<_>>() {
                if let Some(entry) = listed.get_raw(&name) {
                    out.name(&name);
                    self.entry(out, &entry);
                }
            }
            out.put(">>");
        }
        out.put(">>");
    }
}

fn is_left_out(dict: &Dict) -> bool {
    let is = |key, value: &str| dict.get::<Name>(key).as_deref() == Some(value.as_bytes());
    LEFT_OUT.iter().any(|kind| is("Type", kind)) || is("Subtype", "PS") || is("S", "JavaScript")
}
